#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "gembed/embed.h"
#include "model/column_match.h"
#include "model/derive.h"
#include "model/model.h"
#include "model/node_names.h"

static bool has_max_names(const gembed_model *model, uint32_t view, const name_table *names) {
    uint64_t found = 0;
    for (uint32_t row = 0; row < names->count; row++)
        found += model_find_in_view(model, view, name_table_name(names, row)) >= 0;
    return 2 * found > names->count;
}

/* Sparse rows do not tell their width, but a view that was centred had dense ones. */
static gembed_status fit_views(const gembed_model *model, const gembed_features *features, column_fit *fits,
                               column_fit *best, gembed_error *err) {
    *best = COLUMNS_UNFIT;
    for (uint32_t view = 0; view < model->info.views; view++) {
        const gembed_status status = columns_fit(&model->encoders[view], features, &fits[view], err);
        if (status != GEMBED_OK) return status;
        if (features->matrix.offsets && model->encoders[view].shift) fits[view] = COLUMNS_UNFIT;
        if (fits[view] > *best) *best = fits[view];
    }
    return GEMBED_OK;
}

static gembed_status refuse_width(const gembed_model *model, const gembed_features *features,
                                  gembed_error *err) {
    char widths[GEMBED_MAX_VIEWS * sizeof ", 4294967295"];
    for (uint32_t view = 0, used = 0; view < model->info.views; view++)
        used += snprintf(widths + used, sizeof widths - used, "%s%" PRIu32, view ? ", " : "",
                         model->encoders[view].layers[0].inputs);
    return FAILURE(err, GEMBED_ERROR_INPUT,
                   "%s: the rows have %" PRIu32 " features, and the model's views take %s", features->label,
                   features->matrix.columns, widths);
}

/* A view whose columns have other names counts only if all do. Among the rest the rows' names decide, and
 * then the columns'. */
static gembed_status infer_view(const gembed_model *model, const gembed_features *features, uint32_t *view,
                                gembed_error *err) {
    column_fit fits[GEMBED_MAX_VIEWS], best;
    const gembed_status status = fit_views(model, features, fits, &best, err);
    if (status != GEMBED_OK) return status;
    if (best == COLUMNS_UNFIT && !features->matrix.offsets) return refuse_width(model, features, err);
    const column_fit min = best > COLUMNS_RENAMED ? COLUMNS_AMONG_MORE : COLUMNS_MISPLACED;
    uint32_t suited = 0, named = 0, by_names = 0;
    for (uint32_t each = 1; each <= model->info.views; each++) {
        if (fits[each - 1] < min) continue;
        if (fits[each - 1] == best || best <= COLUMNS_RENAMED) {
            suited++;
            *view = each;
        }
        if (!has_max_names(model, each, &features->names)) continue;
        named++;
        by_names = each;
    }
    if (named == 1) *view = by_names;
    if (suited == 1 || named == 1) return GEMBED_OK;
    return FAILURE(
        err, GEMBED_ERROR_ARGUMENT,
        "%s: the rows could be of several views; say which with --feature-view, from 1 to %" PRIu32,
        features->label, model->info.views);
}

/* Checks that there is the view that was `asked` for; or, for GEMBED_DEFAULT, finds the only one that the
 * features can belong to. */
static gembed_status choose_view(const gembed_model *model, const gembed_features *features, int32_t asked,
                                 uint32_t *view, gembed_error *err) {
    if (model->placer)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "a model of --task hierarchy has no encoder; predict --features lists the likely "
                       "parents of new terms");
    if (model->info.views == 0)
        return FAILURE(
            err, GEMBED_ERROR_INPUT,
            "the model has no encoder, so it cannot place nodes by their features; train it with --features");
    if (asked == GEMBED_DEFAULT && model->info.views > 1) return infer_view(model, features, view, err);
    *view = asked == GEMBED_DEFAULT ? 1 : (uint32_t)asked;
    if (*view < 1 || *view > model->info.views)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the features cannot be of view %d: the model's views are 1 to %" PRIu32, asked,
                       model->info.views);
    return GEMBED_OK;
}

/* Features that were rounded on the way count as the same. */
static const double SAME_VECTOR_TOLERANCE = 1e-4;

static uint64_t count_ignored(const view_encoder *encoder, const feature_matrix *matrix) {
    uint64_t ignored = 0;
    for (uint64_t at = 0; matrix->offsets && at < matrix_value_count(matrix); at++) {
        const uint32_t index = matrix->indices[at];
        ignored += index >= encoder->layers[0].inputs || (encoder->scale && encoder->scale[index] == 0);
    }
    return ignored;
}

static bool same_vector(const float *a, const float *b, uint32_t width) {
    double gap = 0, size = 0;
    for (uint32_t i = 0; i < width; i++) {
        gap = fmax(gap, fabs((double)a[i] - (double)b[i]));
        size = fmax(size, fabs((double)a[i]));
    }
    return gap <= SAME_VECTOR_TOLERANCE * size;
}

static gembed_status add_name(const gembed_model *model, const char *name, name_table *names,
                              gembed_embed_report *report, gembed_error *err) {
    char qualified[QUALIFIED_NAME_BYTES];
    if (model_has_name(model, name)) {
        name = qualify_name(report->view, name, qualified);
        report->renamed_nodes++;
    }
    const uint32_t expected = names->count;
    uint32_t node = 0;
    if (strlen(name) > MAX_NAME_BYTES || expected == MAX_NODES)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "\"%.100s\" passes the limit of %d bytes a name, or of %d nodes", name, MAX_NAME_BYTES,
                       MAX_NODES);
    const gembed_status status = name_table_intern(names, name, strlen(name), &node, err);
    if (status != GEMBED_OK || node == expected) return status;
    return FAILURE(err, GEMBED_ERROR_INPUT, "two nodes would be named \"%.100s\"; rename one", name);
}

/* Copies the model's rows, and then the embedded ones that it lacks. */
static void fill_rows(const gembed_model *model, const gembed_model *embedded, uint32_t view,
                      const gembed_monitor *monitor, gembed_model *whole) {
    const size_t width = model->width;
    uint32_t next = model->names.count, differing = 0;
    const char *example = NULL;
    memcpy(whole->rows, model->rows, next * width * sizeof(float));
    memcpy(whole->node_views, model->node_views, next);
    for (uint32_t row = 0; row < embedded->names.count; row++) {
        const char *name = name_table_name(&embedded->names, row);
        const int64_t old = model_find_in_view(model, view, name);
        if (old < 0) {
            memcpy(whole->rows + next * width, model_row(embedded, row), width * sizeof(float));
            whole->node_views[next++] = (uint8_t)view;
        } else if (!same_vector(model_row(model, (uint32_t)old), model_row(embedded, row), model->width) &&
                   differing++ == 0) {
            example = name;
        }
    }
    if (differing > 0)
        monitor_note(monitor,
                     "warning: %" PRIu32
                     " of the rows, such as \"%.100s\", have the name of a node of the view but "
                     "other features; the model's vectors are kept, so rename the rows to add them",
                     differing, example);
}

static gembed_status append(const gembed_model *model, const gembed_model *embedded,
                            const gembed_monitor *monitor, gembed_model **whole, gembed_embed_report *report,
                            gembed_error *err) {
    name_table names = {0};
    gembed_status status = name_table_copy(&model->names, &names, err);
    for (uint32_t row = 0; row < embedded->names.count && status == GEMBED_OK; row++) {
        const char *name = name_table_name(&embedded->names, row);
        if (model_find_in_view(model, report->view, name) < 0)
            status = add_name(model, name, &names, report, err);
    }
    if (status == GEMBED_OK) status = model_derive(model, &names, whole, err);
    name_table_free(&names);
    if (status != GEMBED_OK) return status;
    if (report->new_nodes < report->rows)
        monitor_note(monitor,
                     "the model already has %" PRIu64 " of the %" PRIu64 " rows; they keep their vectors",
                     report->rows - report->new_nodes, report->rows);
    if (report->renamed_nodes > 0)
        monitor_note(monitor,
                     "%" PRIu64 " of the rows have the name of a node outside view %" PRIu32
                     "; they are named %" PRIu32 ":NAME",
                     report->renamed_nodes, report->view, report->view);
    fill_rows(model, embedded, report->view, monitor, *whole);
    return GEMBED_OK;
}

static gembed_status embed_rows(const gembed_model *model, const gembed_features *features, int32_t threads,
                                const gembed_monitor *monitor, gembed_model *embedded,
                                gembed_embed_report *report, gembed_error *err) {
    const view_encoder *encoder = &model->encoders[report->view - 1];
    memset(embedded->node_views, (int)report->view, features->names.count);
    for (uint32_t row = 0; row < features->names.count; row++)
        report->new_nodes +=
            model_find_in_view(model, report->view, name_table_name(&features->names, row)) < 0;
    feature_matrix arranged;
    gembed_status status = columns_arrange(encoder, report->view, features, monitor, &arranged, err);
    const feature_matrix *inputs = arranged.values ? &arranged : &features->matrix;
    const uint64_t given = matrix_value_count(&features->matrix);
    if (status == GEMBED_OK && inputs->offsets)
        report->ignored_values = given - matrix_value_count(inputs) + count_ignored(encoder, inputs);
    if (report->ignored_values > 0)
        monitor_note(monitor,
                     "%s: %" PRIu64 " of the %" PRIu64
                     " values are of features that training never saw; they are ignored",
                     features->label, report->ignored_values, given);
    if (status == GEMBED_OK)
        status = encoder_apply(encoder, &model->options, inputs, threads, embedded->rows, err);
    free(arranged.offsets);
    free(arranged.indices);
    free(arranged.values);
    return status;
}

void gembed_embed_options_init(gembed_embed_options *options, size_t size) {
    sized_init(options, size,
               &(gembed_embed_options){
                   .struct_size = sizeof *options, .view = GEMBED_DEFAULT, .threads = GEMBED_DEFAULT});
}

gembed_status gembed_embed(const gembed_model *model, const gembed_features *features,
                           const gembed_embed_options *options, const gembed_monitor *monitor,
                           gembed_model **result, gembed_embed_report *report, gembed_error *err) {
    gembed_embed_options ours;
    gembed_embed_options_init(&ours, sizeof ours);
    gembed_embed_report done = {.struct_size = sizeof done, .rows = features->names.count};
    gembed_model *embedded = NULL;
    *result = NULL;
    gembed_status status = sized_import(&ours, options, err);
    if (status == GEMBED_OK) status = choose_view(model, features, ours.view, &done.view, err);
    if (status == GEMBED_OK && ours.view == GEMBED_DEFAULT && model->info.views > 1)
        monitor_note(monitor, "%s: taken as view %" PRIu32, features->label, done.view);
    if (status == GEMBED_OK && matrix_value_count(&features->matrix) == 0)
        monitor_note(monitor,
                     "warning: %s has only names, so every row gets the same vector; a one-hot view's nodes "
                     "are in the model already",
                     features->label);
    if (status == GEMBED_OK) status = model_derive(model, &features->names, &embedded, err);
    if (status == GEMBED_OK)
        status = embed_rows(model, features, ours.threads, monitor, embedded, &done, err);
    if (status == GEMBED_OK && ours.append) status = append(model, embedded, monitor, result, &done, err);
    if (status == GEMBED_OK) sized_export(report, &done);
    if (status == GEMBED_OK && !ours.append)
        *result = embedded;
    else
        gembed_model_free(embedded);
    return status;
}
