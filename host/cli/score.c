#include <inttypes.h>

#include "base/error.h"
#include "base/monitor.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/output.h"

static named_node look_up(const gembed_model *model, const gembed_name_list *pairs, uint64_t index) {
    const char *name = gembed_name_list_at(pairs, index);
    uint64_t node = (uint64_t)gembed_model_find_node(model, name), called = 0;
    if (node == UINT64_MAX && gembed_model_find_display_name(model, name, &called, 1) == 1)
        return (named_node){gembed_model_node_name(model, called), called};
    return (named_node){name, node};
}

static json_t *describe_pair(const pair_output *out, named_node source, named_node target,
                             double dissimilarity) {
    json_t *pair = json_pack("{ss ss so so so}", "source", source.name, "target", target.name,
                             "dissimilarity", json_number(dissimilarity), "source_depth",
                             json_depth(out, source.number), "target_depth", json_depth(out, target.number));
    pair = json_with_name(out, pair, "source_name", source.number);
    return json_with_name(out, pair, "target_name", target.number);
}

/* Such pairs keep their rows, so that the output lines up with the input. */
static gembed_status count_unknown_pairs(const gembed_model *model, const gembed_name_list *pairs,
                                         const gembed_monitor *monitor, uint64_t *unknown,
                                         gembed_error *err) {
    const uint64_t count = gembed_name_list_count(pairs) / 2;
    gembed_error first;
    for (uint64_t pair = 0; pair < count; pair++) {
        named_node node = look_up(model, pairs, 2 * pair);
        if (node.number != UINT64_MAX) node = look_up(model, pairs, 2 * pair + 1);
        if (node.number == UINT64_MAX && ++*unknown == 1 &&
            gembed_model_require_node(model, node.name, &node.number, &first) == GEMBED_OK)
            error_set(&first, "\"%.200s\" is an id in another case", node.name);
    }
    if (*unknown == 0) return GEMBED_OK;
    if (*unknown == count)
        return FAILURE(err, GEMBED_ERROR_INPUT, "no pair can be scored: %s", first.message);
    monitor_note(monitor, "warning: %" PRIu64 " of %" PRIu64 " pairs have no score; in the first, %s",
                 *unknown, count, first.message);
    return GEMBED_OK;
}

static gembed_status print_scores(const gembed_model *model, const gembed_name_list *pairs, uint64_t unknown,
                                  bool json, gembed_error *err) {
    pair_output out = pair_output_start(model, json, "pairs", err);
    for (uint64_t index = 0; index < gembed_name_list_count(pairs) && out.status == GEMBED_OK; index += 2) {
        const named_node source = look_up(model, pairs, index), target = look_up(model, pairs, index + 1);
        const double dissimilarity = gembed_model_dissimilarity(model, source.number, target.number);
        if (json)
            pair_output_item(&out, describe_pair(&out, source, target, dissimilarity));
        else
            pair_output_row(&out, source, target, dissimilarity);
    }
    return pair_output_finish(&out, json_pack("{sI}", "unknown_pairs", (json_int_t)unknown));
}

/* Pairs are taken in the order of their own columns, unless that decides which side an id is on. */
static gembed_status read_pairs(const gembed_model *model, const cli_settings *settings,
                                const gembed_monitor *monitor, gembed_name_list **pairs, gembed_error *err) {
    const gembed_read_options as_trained = read_options_for(model, settings);
    gembed_read_options read = as_trained.bipartite ? as_trained : settings->read;
    read.default_paths = as_trained.default_paths;
    read.default_relationships = as_trained.default_relationships;
    return gembed_name_list_read_pairs(settings->operands[1], &read, monitor, pairs, err);
}

static gembed_status run_score(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                               gembed_error *err) {
    const named_input inputs[] = {{"MODEL", settings->operands[0]}, {"PAIRS", settings->operands[1]}, {0}};
    gembed_model *model = NULL;
    gembed_name_list *pairs = NULL;
    uint64_t unknown = 0;
    (void)result;
    gembed_status status = check_standard_input(inputs, err);
    if (status == GEMBED_OK) status = gembed_read_options_check(&settings->read, err);
    if (status == GEMBED_OK) status = open_mapped_model(settings->operands[0], &model, err);
    if (status == GEMBED_OK) status = read_pairs(model, settings, monitor, &pairs, err);
    if (status == GEMBED_OK) status = count_unknown_pairs(model, pairs, monitor, &unknown, err);
    if (status == GEMBED_OK) status = print_scores(model, pairs, unknown, settings->json, err);
    gembed_name_list_free(pairs);
    return close_mapped_model(model, settings->operands[0], status, err);
}

const cli_command score_command = {
    .name = "score",
    .operands = "MODEL PAIRS",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "give the dissimilarity of pairs of nodes",
    .description =
        "Reads PAIRS as an edge list and writes a row for each pair, in order: both names and their "
        "distance, or "
        "minus their similarity, separated by tabs. For a hyperbolic model, the distance of each from the "
        "origin follows. A pair with a node that the model lacks gets nan. In a model with a context table, "
        "the "
        "target is its context vector.",
    .examples = {"mammals.safetensors data/mammals-tree.tsv > scores.tsv"},
    .groups = {&reading_options, &thread_options, &common_options},
    .run = run_score,
};
