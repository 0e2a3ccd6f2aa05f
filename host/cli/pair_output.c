#include "cli/pair_output.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/tsv.h"
#include "cli/settings.h"

pair_output pair_output_start(const gembed_model *model, bool json, const char *list_key, gembed_error *err) {
    gembed_train_options options;
    gembed_model_options(model, &options, sizeof options);
    return (pair_output){model,
                         model,
                         gembed_space_name(options.space),
                         describe_space(options.space).curvature < 0,
                         json,
                         list_key,
                         0,
                         GEMBED_OK,
                         err};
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

void pair_output_row(pair_output *out, named_node source, named_node target, double dissimilarity) {
    print_name(source.name);
    putchar('\t');
    print_name(target.name);
    printf("\t%.9g", dissimilarity);
    if (out->has_depths)
        printf("\t%.6g\t%.6g", gembed_model_depth(out->sources, source.number),
               gembed_model_depth(out->model, target.number));
    putchar('\n');
    note_failure(out, true);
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
