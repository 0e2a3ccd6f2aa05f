#include "store/run_identity.h"

#include <inttypes.h>
#include <locale.h>
#include <string.h>

#include "base/checksum.h"
#include "base/error.h"
#include "data/display_names.h"
#include "model/relations.h"
#include "schema/options.h"
#include "store/model_metadata.h"

static const char PREFIX[] = "checkpoint.run.";

enum { NAME_BYTES = 96, MAX_NAMED = 4 };

run_identity identity_of(const char *command) {
    return (run_identity){json_pack("{s:s}", "commands", command)};
}

void identity_add(run_identity *run, const char *name, const char *format, ...) {
    locale_t c_locale = run->values ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : (locale_t)0;
    json_t *value = NULL;
    if (c_locale) {
        const locale_t callers_locale = uselocale(c_locale);
        va_list arguments;
        va_start(arguments, format);
        value = json_vsprintf(format, arguments);
        va_end(arguments);
        uselocale(callers_locale);
        freelocale(c_locale);
    }
    if (json_object_set_new(run->values, name, value) != 0) identity_free(run);
}

uint32_t names_checksum(const name_table *names) {
    return checksum_add(0, names->bytes, names->offsets[names->count]);
}

static uint32_t display_checksum(const name_table *names) {
    uint32_t crc = 0;
    for (uint32_t node = 0; node < names->count; node++) {
        const char *text = display_name_of(names, node);
        crc = checksum_add(crc, text ? text : "", text ? strlen(text) + 1 : 1);
    }
    return crc;
}

static uint32_t rows_checksum(const gembed_model *model) {
    const size_t bytes = (size_t)model->names.count * model->width * sizeof(float);
    uint32_t crc = checksum_add(names_checksum(&model->names), model->rows, bytes);
    if (model->context) crc = checksum_add(crc, model->context, bytes);
    if (model->biases) {
        crc = checksum_add(crc, model->biases, model->names.count * sizeof(float));
        crc = checksum_add(crc, model->maps,
                           2 * model->info.relations * MAP_ROWS * model->width * sizeof(float));
    }
    return model->lambda ? checksum_add(crc, model->lambda, model->width * sizeof(float)) : crc;
}

void identity_add_options(run_identity *run, const gembed_train_options *options) {
    json_t *strings = model_metadata_format_options(options);
    if (!strings) identity_free(run);
    for (const gembed_option *option = train_schema; option->name; option++) {
        const char *text = json_string_value(json_object_get(strings, option->name));
        if (option->type == GEMBED_OPTION_BOOL && option->recording != GEMBED_RECORDED_NEVER &&
            option_is_set(option, options))
            text = "true";
        char flag[NAME_BYTES];
        snprintf(flag, sizeof flag, "--%s", option->flag);
        if (text) identity_add(run, flag, "%s", text);
    }
    json_decref(strings);
    if (options->init) identity_add(run, "vectors of --init", "%08" PRIx32, rows_checksum(options->init));
}

void identity_drop_unset(run_identity *run) {
    const char *name = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(run->values, next, name, value) {
        const char *text = json_string_value(value);
        /* Of the options, only a threshold can really be -1. */
        if (strcmp(text, "nan") == 0 || (strcmp(text, "-1") == 0 && strcmp(name, "--threshold") != 0))
            json_object_del(run->values, name);
    }
}

void identity_add_graph(run_identity *run, const char *edges, const char *nodes, const gembed_graph *graph,
                        uint64_t arcs) {
    if (graph->info.directed) identity_add(run, "--directed", "true");
    if (graph->info.closure) identity_add(run, "--closure", "true");
    identity_add(run, edges, "%" PRIu64 ", %" PRIx64, graph->info.edges, arcs);
    identity_add(run, nodes, "%" PRIu32 ", %08" PRIx32, graph->names.count, names_checksum(&graph->names));
    if (graph->info.relations)
        identity_add(run, "relations", "%08" PRIx32, names_checksum(&graph->triples.relations));
    if (graph->names.shown.count > 0) /* or a finished model would keep the old ones */
        identity_add(run, "display names", "%08" PRIx32, display_checksum(&graph->names));
}

/* A sum, so that the order in which they were added does not count. */
uint64_t identity_checksum(const run_identity *run) {
    uint64_t sum = 1;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(run->values, name, value) {
        const uint64_t crc = checksum_add(checksum_add(0, name, strlen(name) + 1), json_string_value(value),
                                          json_string_length(value));
        sum += crc * (crc >> 8 | 1); /* CRCs are linear, so two changes to plain ones could cancel */
    }
    return sum;
}

static const char *stored_key(const char *name, char key[sizeof PREFIX + NAME_BYTES]) {
    snprintf(key, sizeof PREFIX + NAME_BYTES, "%s%s", PREFIX, name);
    return key;
}

bool identity_store(const run_identity *run, json_t *metadata) {
    const char *name = NULL;
    json_t *value = NULL;
    char key[sizeof PREFIX + NAME_BYTES];
    json_object_foreach(run->values, name, value) {
        if (json_object_set(metadata, stored_key(name, key), value) != 0) return false;
    }
    return true;
}

typedef struct {
    char text[600];
    size_t count;
} differences;

static void note_difference(differences *found, const char *name, const json_t *then, const json_t *now) {
    if (json_equal(then, now) || found->count++ >= MAX_NAMED) return;
    const size_t length = strlen(found->text), room = sizeof found->text - length;
    const char *comma = length ? ", " : "";
    if (name[0] == '-')
        snprintf(found->text + length, room, "%s%.40s was %.40s and is %.40s", comma, name,
                 then ? json_string_value(then) : "not set", now ? json_string_value(now) : "not set");
    else
        snprintf(found->text + length, room, "%sthe %.60s differ", comma, name);
}

gembed_status identity_compare(const run_identity *run, json_t *metadata, const char *label,
                               gembed_error *err) {
    differences found = {"", 0};
    const char *name = NULL;
    json_t *value = NULL;
    char key[sizeof PREFIX + NAME_BYTES];
    /* Flags that were dropped come first, since defaults change with them. */
    json_object_foreach(metadata, name, value) {
        if (strncmp(name, PREFIX, strlen(PREFIX)) == 0 &&
            !json_object_get(run->values, name + strlen(PREFIX)))
            note_difference(&found, name + strlen(PREFIX), value, NULL);
    }
    json_object_foreach(run->values, name, value) {
        note_difference(&found, name, json_object_get(metadata, stored_key(name, key)), value);
    }
    if (found.count == 0) return GEMBED_OK;
    return FAILURE(
        err, GEMBED_ERROR_ARGUMENT,
        "%s is from another run: %s%s; repeat that run's command, or drop --resume to start afresh", label,
        found.text, found.count > MAX_NAMED ? ", and more" : "");
}

void identity_free(run_identity *run) {
    json_decref(run->values);
    run->values = NULL;
}
