#include "tools/export/names.h"

#include <inttypes.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

#include "base/error.h"
#include "base/monitor.h"
#include "data/display_names.h"
#include "data/labels.h"
#include "model/node_names.h"
#include "text/name_field.h"

enum { BYTE_ORDER_MARK = 0xFEFF };

static bool is_blank(const char *name) {
    ucs4_t character = 0;
    for (const uint8_t *at = (const uint8_t *)name; (at = u8_next(&character, at));)
        if (!uc_is_property_white_space(character) && character != BYTE_ORDER_MARK) return false;
    return true;
}

/* `name` itself where the format can hold it. */
static const char *spell(const export_plan *plan, const char *name, char spelling[NAME_FIELD_BYTES]) {
    const char *barred = plan->format->barred_in_names;
    if (!barred) return name_field(name, plan->format->separator, spelling);
    /* The projector skips a blank line, which would give every later point its neighbour's name. */
    if (plan->options.format == GEMBED_EXPORT_PROJECTOR && is_blank(name)) return "_";
    if (!strpbrk(name, barred)) return name;
    memcpy(spelling, name, strlen(name) + 1);
    for (char *at = spelling; (at = strpbrk(at, barred));) *at = '_';
    return spelling;
}

static gembed_status add_changed_name(const export_plan *plan, const name_table *names, const char *name,
                                      const char *spelled, name_table *changed, gembed_error *err) {
    size_t length = strlen(spelled);
    uint32_t number = 0;
    if (name_table_find(names, spelled, length) < 0 && name_table_find(changed, spelled, length) < 0)
        return name_table_intern(changed, spelled, length, &number, err);
    return FAILURE(err, GEMBED_ERROR_INPUT,
                   "%s cannot hold the white space in \"%.200s\", and \"%.200s\" would name two nodes; "
                   "rename one, or use --format tsv",
                   plan->format->name, name, spelled);
}

static gembed_status check_distinct(const export_plan *plan, const name_table *names,
                                    const gembed_monitor *monitor, gembed_error *err) {
    name_table changed = {0};
    gembed_status status = GEMBED_OK;
    for (uint32_t node = 0; status == GEMBED_OK && node < names->count; node++) {
        char spelling[NAME_FIELD_BYTES];
        const char *name = name_table_name(names, node);
        const char *spelled = spell(plan, name, spelling);
        if (spelled != name) status = add_changed_name(plan, names, name, spelled, &changed, err);
    }
    if (status == GEMBED_OK && changed.count)
        monitor_note(monitor,
                     "%s cannot hold the white space in %" PRIu32 " of the names; it is written as _, as in "
                     "\"%.200s\"",
                     plan->format->name, changed.count, name_table_name(&changed, 0));
    name_table_free(&changed);
    return status;
}

static gembed_status check_labels(const gembed_labels *labels, const gembed_model *model,
                                  const gembed_monitor *monitor, gembed_error *err) {
    const name_table *names = &model->names;
    uint32_t labelled = 0;
    for (uint32_t node = 0; node < names->count; node++)
        labelled += model_node_among(model, node, &labels->nodes) >= 0;
    if (labelled == 0)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "the labels name none of the model's nodes, such as \"%.200s\"",
                       name_table_name(names, 0));
    if (labelled < names->count || labelled < labels->nodes.count)
        monitor_note(monitor,
                     "nodes without a label: %" PRIu32 "; labelled nodes that the model lacks: %" PRIu32,
                     names->count - labelled, labels->nodes.count - labelled);
    return GEMBED_OK;
}

gembed_status export_check_names(const export_plan *plan, const gembed_model *model,
                                 const gembed_monitor *monitor, gembed_error *err) {
    const name_table *names = &model->names;
    gembed_status status =
        plan->format->barred_in_names ? check_distinct(plan, names, monitor, err) : GEMBED_OK;
    if (status != GEMBED_OK || !plan->options.labels) return status;
    return check_labels(plan->options.labels, model, monitor, err);
}

static gembed_status write_text(output_file *file, const char *text, gembed_error *err) {
    return output_file_write(file, text, strlen(text), err);
}

gembed_status export_write_name(const export_plan *plan, const char *name, output_file *file,
                                gembed_error *err) {
    char spelling[NAME_FIELD_BYTES];
    return write_text(file, spell(plan, name, spelling), err);
}

/* A cell that lists the node's labels. The projector takes an empty one as a missing value. */
static gembed_status write_labels(const export_plan *plan, int64_t node, output_file *file,
                                  gembed_error *err) {
    gembed_status status = write_text(file, "\t", err);
    if (node < 0) return status;
    const gembed_labels *labels = plan->options.labels;
    const uint64_t *row = labels->labels_of.offsets + node;
    for (uint64_t at = row[0]; status == GEMBED_OK && at < row[1]; at++) {
        const char *label = name_table_name(&labels->labels, labels->labels_of.targets[at]);
        if (at > row[0]) status = write_text(file, ", ", err);
        if (status == GEMBED_OK) status = export_write_name(plan, label, file, err);
    }
    return status;
}

/* The id stands in for a missing one, so that the column can label every point. */
static gembed_status write_display_name(const export_plan *plan, const name_table *names, uint32_t node,
                                        output_file *file, gembed_error *err) {
    const char *shown = display_name_of(names, node);
    const gembed_status status = write_text(file, "\t", err);
    return status == GEMBED_OK
               ? export_write_name(plan, shown ? shown : name_table_name(names, node), file, err)
               : status;
}

gembed_status export_write_names_file(const export_plan *plan, const gembed_model *model, output_file *file,
                                      gembed_error *err) {
    const name_table *names = &model->names;
    const gembed_labels *labels = plan->options.labels;
    /* The projector takes the first line as a header exactly when it holds a tab. */
    const bool displays = plan->options.format == GEMBED_EXPORT_PROJECTOR && names->shown.count > 0;
    const char *header =
        displays ? (labels ? "name\tlabel\tdisplay_name\n" : "name\tdisplay_name\n") : "name\tlabel\n";
    gembed_status status = labels || displays ? write_text(file, header, err) : GEMBED_OK;
    for (uint32_t node = 0; status == GEMBED_OK && node < names->count; node++) {
        status = export_write_name(plan, name_table_name(names, node), file, err);
        if (status == GEMBED_OK && labels)
            status = write_labels(plan, model_node_among(model, node, &labels->nodes), file, err);
        if (status == GEMBED_OK && displays) status = write_display_name(plan, names, node, file, err);
        if (status == GEMBED_OK) status = write_text(file, "\n", err);
    }
    return status;
}
