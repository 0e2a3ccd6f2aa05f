#include <inttypes.h>
#include <math.h>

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

/* Whether the model has the name at `index`, where `width` names are a row. If not, `why` may be told. */
static bool has_name(const gembed_model *model, const gembed_name_list *rows, uint64_t width, uint64_t index,
                     gembed_error *why) {
    const char *name = gembed_name_list_at(rows, index);
    uint64_t number = 0;
    if (width == 3 && index % 3 == 1)
        return gembed_model_find_relation(model, name) >= 0 ||
               (why && gembed_model_require_relation(model, name, &number, why) == GEMBED_OK);
    if (look_up(model, rows, index).number != UINT64_MAX) return true;
    if (why && gembed_model_require_node(model, name, &number, why) == GEMBED_OK)
        error_set(why, "\"%.200s\" is an id in another case", name);
    return false;
}

static gembed_status report_rows(const gembed_monitor *monitor, const char *stage, uint64_t done,
                                 uint64_t total, gembed_error *err) {
    enum { ROWS_BETWEEN_REPORTS = 1 << 14 };
    if (done == 0 || done % ROWS_BETWEEN_REPORTS) return GEMBED_OK;
    return monitor_progress(monitor, &(gembed_progress){stage, "rows", done, total, 0, (double)NAN}, err);
}

/* Such rows are kept, so that the output lines up with the input. */
static gembed_status count_unknown_rows(const gembed_model *model, const gembed_name_list *rows,
                                        const gembed_monitor *monitor, uint64_t *unknown, gembed_error *err) {
    const uint64_t width = has_relations(model) ? 3 : 2, count = gembed_name_list_count(rows) / width;
    const char *kind = width == 3 ? "triple" : "pair";
    gembed_error first = {""};
    for (uint64_t row = 0; row < count; row++) {
        bool known = true;
        for (uint64_t place = 0; known && place < width; place++)
            known = has_name(model, rows, width, row * width + place, *unknown ? NULL : &first);
        *unknown += !known;
        if (report_rows(monitor, "matching", row, count, err) != GEMBED_OK) return GEMBED_CANCELLED;
    }
    if (*unknown == 0) return GEMBED_OK;
    if (*unknown == count)
        return FAILURE(err, GEMBED_ERROR_INPUT, "no %s can be scored: %s", kind, first.message);
    monitor_note(monitor, "warning: %" PRIu64 " of %" PRIu64 " %ss have no score; in the first, %s", *unknown,
                 count, kind, first.message);
    return GEMBED_OK;
}

static gembed_status print_triples(const gembed_model *model, const gembed_name_list *triples,
                                   uint64_t unknown, const cli_settings *settings,
                                   const gembed_monitor *monitor, gembed_error *err) {
    pair_output out = pair_output_start(model, settings, "triples", err);
    for (uint64_t index = 0; index < gembed_name_list_count(triples) && out.status == GEMBED_OK; index += 3) {
        out.status = report_rows(monitor, "scoring", index / 3, gembed_name_list_count(triples) / 3, err);
        if (out.status != GEMBED_OK) break;
        const named_node head = look_up(model, triples, index), tail = look_up(model, triples, index + 2);
        const char *relation = gembed_name_list_at(triples, index + 1);
        const uint64_t number = (uint64_t)gembed_model_find_relation(model, relation);
        const double scores[] = {
            gembed_model_triple_score(model, head.number, number, tail.number, GEMBED_TAILS),
            gembed_model_triple_score(model, head.number, number, tail.number, GEMBED_HEADS)};
        if (!out.json) {
            triple_output_row(&out, head, relation, tail, scores);
            continue;
        }
        json_t *item =
            json_pack("{ss ss ss so so}", "head", head.name, "relation", relation, "tail", tail.name,
                      "tail_score", json_number(scores[0]), "head_score", json_number(scores[1]));
        item = json_with_name(&out, item, "head_name", head.number);
        pair_output_item(&out, json_with_name(&out, item, "tail_name", tail.number));
    }
    return pair_output_finish(&out, json_pack("{sI}", "unknown_triples", (json_int_t)unknown));
}

static gembed_status print_scores(const gembed_model *model, const gembed_name_list *pairs, uint64_t unknown,
                                  const cli_settings *settings, const gembed_monitor *monitor,
                                  gembed_error *err) {
    pair_output out = pair_output_start(model, settings, "pairs", err);
    for (uint64_t index = 0; index < gembed_name_list_count(pairs) && out.status == GEMBED_OK; index += 2) {
        out.status = report_rows(monitor, "scoring", index / 2, gembed_name_list_count(pairs) / 2, err);
        if (out.status != GEMBED_OK) break;
        const named_node source = look_up(model, pairs, index), target = look_up(model, pairs, index + 1);
        const double dissimilarity = gembed_model_dissimilarity(model, source.number, target.number);
        if (out.json)
            pair_output_item(&out, describe_pair(&out, source, target, dissimilarity));
        else
            pair_output_row(&out, source, target, dissimilarity);
    }
    return pair_output_finish(&out, json_pack("{sI}", "unknown_pairs", (json_int_t)unknown));
}

/* Pairs are taken in the order of their own columns, unless that decides which side an id is on, or
 * they are triples. */
static gembed_status read_pairs(const gembed_model *model, const cli_settings *settings,
                                const gembed_monitor *monitor, gembed_name_list **pairs, gembed_error *err) {
    const gembed_read_options as_trained = read_options_for(model, settings);
    if (as_trained.relations && !has_relations(model))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "the model was trained without --relations");
    gembed_read_options read = as_trained.bipartite || as_trained.relations ? as_trained : settings->read;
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
    if (status == GEMBED_OK) status = open_mapped_model(settings, settings->operands[0], &model, err);
    if (status == GEMBED_OK) status = read_pairs(model, settings, monitor, &pairs, err);
    if (status == GEMBED_OK) status = count_unknown_rows(model, pairs, monitor, &unknown, err);
    if (status == GEMBED_OK)
        status = (has_relations(model) ? print_triples : print_scores)(
            model, pairs, unknown, settings, settings->caller ? monitor : NULL, err);
    gembed_name_list_free(pairs);
    return close_mapped_model(settings, model, settings->operands[0], status, err);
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
        "target is its context vector. For a model of --relations, PAIRS holds triples, and a row has the "
        "three names, the score of the tail and that of the head; higher is likelier.",
    .examples = {"mammals.safetensors data/mammals-tree.tsv > scores.tsv"},
    .groups = {&reading_options, &thread_options, &common_options},
    .run = run_score,
};
