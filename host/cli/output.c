#include "cli/output.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "cli/console.h"
#include "cli/files.h"
#include "cli/settings.h"

enum { TSV_FIELD_BYTES = 2 * GEMBED_MAX_NAME_BYTES + 4 };

/* A node's name as a field of a table. It is quoted only where a reader would otherwise get another name, so
 * that `cut` and `awk` see the rest as given. */
static inline const char *tsv_field(const char *name, char quoted[TSV_FIELD_BYTES]) {
    if (!strpbrk(name, "\t\r\n") && name[0] != '"' && name[0] != ' ' && name[strlen(name) - 1] != ' ')
        return name;
    char *end = quoted;
    *end++ = '"';
    for (; *name; *end++ = *name++)
        if (*name == '"') *end++ = '"';
    memcpy(end, "\"", sizeof "\"");
    return quoted;
}

pair_output pair_output_start(const gembed_model *model, const cli_settings *settings, const char *list_key,
                              gembed_error *err) {
    gembed_train_options options;
    gembed_model_options(model, &options, sizeof options);
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(model, &info);
    return (pair_output){model,
                         model,
                         gembed_space_name(options.space),
                         (describe_space(options.space).curvature < 0),
                         info.display_names > 0,
                         settings->json,
                         list_key,
                         0,
                         GEMBED_OK,
                         err,
                         settings->caller};
}

static void note_failure(pair_output *out, bool had_memory) {
    if (out->status != GEMBED_OK) return;
    if (ferror(stdout))
        out->status = FAILURE(out->err, GEMBED_ERROR_IO, "cannot write standard output: %s", strerror(errno));
    else if (!had_memory)
        out->status = OUT_OF_MEMORY(out->err, "the result");
}

static void print_name(const char *name) {
    char quoted[TSV_FIELD_BYTES];
    fputs(tsv_field(name, quoted), stdout);
}

/* It comes from someone else's ontology and is for reading, so a spreadsheet must not run it as a formula. */
static void print_display_name(const char *name) {
    char marked[GEMBED_MAX_NAME_BYTES + sizeof "'"];
    putchar('\t');
    if (!name) return;
    const char first = name[strspn(name, " ")];
    snprintf(marked, sizeof marked, "%s%s", first && strchr("=+-@", first) ? "'" : "", name);
    print_name(marked);
}

const char *pair_output_name_columns(const pair_output *out) {
    return out->has_display_names ? ", then both display names" : "";
}

static void end_row(pair_output *out, named_node source, named_node target) {
    if (out->has_display_names) {
        print_display_name(gembed_model_display_name(out->sources, source.number));
        print_display_name(gembed_model_display_name(out->model, target.number));
    }
    putchar('\n');
    note_failure(out, true);
}

static void give_row(pair_output *out, named_node source, named_node target, const char *relation,
                     const double values[2]) {
    const bool has_depths = out->has_depths && !relation;
    const result_row row = {{source.name, target.name},
                            {out->sources == out->model ? source.number : UINT64_MAX, target.number},
                            relation,
                            {values[0], values[1]},
                            {has_depths ? gembed_model_depth(out->sources, source.number) : (double)NAN,
                             has_depths ? gembed_model_depth(out->model, target.number) : (double)NAN}};
    if (!out->caller->take_row(out->caller->user, &row)) out->status = OUT_OF_MEMORY(out->err, "the result");
}

void pair_output_row(pair_output *out, named_node source, named_node target, double dissimilarity) {
    if (out->caller) {
        give_row(out, source, target, NULL, (double[]){dissimilarity, (double)NAN});
        return;
    }
    print_name(source.name);
    putchar('\t');
    print_name(target.name);
    printf("\t%.9g", dissimilarity);
    if (out->has_depths)
        printf("\t%.6g\t%.6g", gembed_model_depth(out->sources, source.number),
               gembed_model_depth(out->model, target.number));
    end_row(out, source, target);
}

void triple_output_row(pair_output *out, named_node head, const char *relation, named_node tail,
                       const double scores[2]) {
    if (out->caller) {
        give_row(out, head, tail, relation, scores);
        return;
    }
    const char *const names[] = {head.name, relation, tail.name};
    for (size_t i = 0; i < 3; i++) {
        print_name(names[i]);
        putchar('\t');
    }
    printf("%.9g\t%.9g", scores[0], scores[1]);
    end_row(out, head, tail);
}

json_t *json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_source_depth(const pair_output *out, uint64_t node) {
    return out->has_depths ? json_number(gembed_model_depth(out->sources, node)) : json_null();
}

json_t *json_depth(const pair_output *out, uint64_t node) {
    return out->has_depths ? json_number(gembed_model_depth(out->model, node)) : json_null();
}

static json_t *with_name(const pair_output *out, json_t *item, const char *key, const char *name) {
    if (!out->has_display_names ||
        json_object_set_new(item, key, name ? json_string(name) : json_null()) == 0)
        return item;
    json_decref(item);
    return NULL;
}

json_t *json_with_source_name(const pair_output *out, json_t *item, const char *key, uint64_t node) {
    return with_name(out, item, key, gembed_model_display_name(out->sources, node));
}

json_t *json_with_name(const pair_output *out, json_t *item, const char *key, uint64_t node) {
    return with_name(out, item, key, gembed_model_display_name(out->model, node));
}

static void print_json(pair_output *out, json_t *value, size_t flags) {
    note_failure(out, value && json_dumpf(value, stdout, JSON_REAL_PRECISION(DBL_DIG) | flags) == 0);
    json_decref(value);
}

static void open_list(const pair_output *out) {
    printf("{\"space\": \"%s\", \"%s\": [", out->space, out->list_key);
}

void pair_output_item(pair_output *out, json_t *item) {
    if (out->items++ == 0)
        open_list(out);
    else
        fputs(", ", stdout);
    print_json(out, item, 0);
}

gembed_status pair_output_finish(pair_output *out, json_t *summary) {
    if (!out->json || out->status != GEMBED_OK) {
        json_decref(summary);
        return out->status;
    }
    if (out->items == 0) open_list(out);
    fputs("], ", stdout);
    print_json(out, summary, JSON_EMBED);
    puts("}");
    return out->status;
}

static const char *output_path(const cli_settings *settings) {
    return settings->output ? settings->output : "-";
}

gembed_status check_vector_output(const cli_settings *settings, gembed_export_files *files,
                                  gembed_error *err) {
    const char *path = output_path(settings);
    interrupts_defer(true);
    gembed_status status = gembed_export_check(path, &settings->export, files, err);
    interrupts_defer(false);
    if (status != GEMBED_OK) return status;
    if (settings->labels && files->format != GEMBED_EXPORT_PROJECTOR)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--labels is for --format projector");
    status = check_output(settings, path, files->binary ? OUTPUT_BINARY : OUTPUT_TEXT, err);
    return status == GEMBED_OK && *files->names_path
               ? check_output(settings, files->names_path, OUTPUT_TEXT, err)
               : status;
}

static void describe_export(const gembed_model *model, const cli_settings *settings,
                            const gembed_export_files *files, report *result) {
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(model, &info);
    report_count(result, "nodes", info.nodes);
    report_count(result, "vector_size", gembed_model_vector_size(model, settings->export.coords));
    report_text(result, "format", gembed_export_format_name(files->format));
    report_flag(result, "context", settings->export.context);
    report_text(result, "vectors_file", settings->output);
    report_text(result, "names_file", *files->names_path ? files->names_path : NULL);
    report_text(result, "relations_file",
                info.relations && *files->relations_path ? files->relations_path : NULL);
    report_text(result, "biases_file", info.relations && *files->relations_path ? files->biases_path : NULL);
}

gembed_status write_vectors(const gembed_model *model, const gembed_labels *labels,
                            const cli_settings *settings, const gembed_export_files *files,
                            const gembed_monitor *monitor, report *result, gembed_error *err) {
    const char *path = output_path(settings);
    gembed_export_options options = settings->export;
    options.threads = settings->train.threads;
    options.labels = labels;
    if (has_relations(model) && *files->relations_path) {
        gembed_status status = check_output(settings, files->relations_path, OUTPUT_TEXT, err);
        if (status == GEMBED_OK) status = check_output(settings, files->biases_path, OUTPUT_TEXT, err);
        if (status != GEMBED_OK) return status;
    }
    gembed_monitor watcher = *monitor;
    if (is_terminal(path)) watcher.progress = NULL; /* its line would cut into the rows */
    if (!is_standard_output(path)) describe_export(model, settings, files, result);
    prepare_to_write(path);
    return gembed_export(model, path, &options, &watcher, err);
}

/* clang-format off */
const option_group format_options = {"The format", (const cli_option[]){
    {"format", SETS(OPTION_CHOICE, export.format), .value_name = "NAME",
     .choice_name = gembed_export_format_name, .help = "the file's format",
     .automatic = "npy for .npy, word2vec for .vec, .w2v and .emb, word2vec-bin for .bin, else tsv"},
    {"coords", SETS(OPTION_CHOICE, export.coords), .value_name = "NAME", .choice_name = gembed_coords_name,
     .help = "the coordinates of a hyperbolic model", .automatic = "poincare; with relations, half-space"},
    {0}}};
/* clang-format on */
