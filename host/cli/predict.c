#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/monitor.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/held_out.h"
#include "cli/output.h"

typedef struct {
    pair_output out;
    bool pairs; /* of the whole graph */
    char device[32];
} printer;

static bool reads_names(const cli_settings *settings) {
    if (settings->operand_count == 2 && strcmp(settings->operands[1], "-") == 0) return true;
    return settings->operand_count == 1 && !settings->all && !settings->top;
}

static gembed_status check_before_reading(const cli_settings *settings, gembed_error *err) {
    if (settings->known.count == 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "predict needs --known EDGES, the links that there are already");
    if ((settings->all || settings->top) && settings->operand_count > 1)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s takes every node, so name none",
                       settings->all ? "--all" : "--top");
    if (settings->top && IS_GIVEN(settings, predict.k))
        return FAILURE(
            err, GEMBED_ERROR_ARGUMENT,
            "--top counts the pairs of the whole graph and -k those of each node, so give one of them");
    if (reads_names(settings) && settings->operand_count == 1 && isatty(STDIN_FILENO))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "name a node after MODEL, pipe names in, or pass --all or --top N");
    const named_input inputs[] = {{"MODEL", settings->operands[0]},
                                  {"the names", reads_names(settings) ? "-" : NULL},
                                  {"--known", piped_among(files_in(&settings->known))},
                                  {0}};
    gembed_status status = check_standard_input(inputs, err);
    if (status == GEMBED_OK) status = gembed_read_options_check(&settings->read, err);
    gembed_device_info device = {.struct_size = sizeof device};
    return status == GEMBED_OK ? gembed_device_describe(settings->train.device, &device, err) : status;
}

/* In a bipartite model, a bare id is a left-hand node's. */
static gembed_status find_query(const gembed_model *model, bool bipartite, const char *name, uint64_t *node,
                                gembed_error *err) {
    char on_left[sizeof "left:" + GEMBED_MAX_NAME_BYTES + 1];
    if (!bipartite || strncmp(name, "left:", 5) == 0 || strncmp(name, "right:", 6) == 0)
        return gembed_model_require_node(model, name, node, err);
    snprintf(on_left, sizeof on_left, "left:%s", name);
    return gembed_model_require_node(model, on_left, node, err);
}

static gembed_status find_queries(const gembed_model *model, const cli_settings *settings,
                                  const gembed_monitor *monitor, uint64_t **nodes, size_t *count,
                                  gembed_error *err) {
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(model, &info);
    if (settings->read.bipartite && !info.bipartite)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the model was trained without --bipartite; train it again with that");
    if (settings->all || settings->top) return GEMBED_OK;
    gembed_name_list *piped = NULL;
    gembed_status status =
        reads_names(settings) ? gembed_name_list_read("-", &settings->read, monitor, &piped, err) : GEMBED_OK;
    if (status != GEMBED_OK) return status;
    *count = piped ? gembed_name_list_count(piped) : (size_t)settings->operand_count - 1;
    *nodes = calloc(*count + 1, sizeof **nodes);
    if (!*nodes) status = OUT_OF_MEMORY(err, "the names");
    for (size_t i = 0; i < *count && status == GEMBED_OK; i++)
        status =
            find_query(model, info.bipartite,
                       piped ? gembed_name_list_at(piped, i) : settings->operands[i + 1], *nodes + i, err);
    gembed_name_list_free(piped);
    return status;
}

static json_t *describe_list(const printer *self, const gembed_prediction *found) {
    const gembed_model *model = self->out.model;
    const char *query = gembed_model_node_name(model, found->query);
    if (self->pairs)
        return json_pack("{ss ss so}", "source", query, "target",
                         gembed_model_node_name(model, found->nodes[0]), "score",
                         json_number(found->scores[0]));
    json_t *list = json_array();
    for (size_t i = 0; list && i < found->count; i++) {
        json_t *item = json_pack("{ss so}", "node", gembed_model_node_name(model, found->nodes[i]), "score",
                                 json_number(found->scores[i]));
        if (json_array_append_new(list, item) == 0) continue;
        json_decref(list);
        return NULL;
    }
    return json_pack("{ss so}", "node", query, "candidates", list);
}

static bool print_list(void *user, const gembed_prediction *found) {
    printer *self = user;
    const gembed_model *model = self->out.model;
    snprintf(self->device, sizeof self->device, "%s", found->device);
    if (self->out.json) pair_output_item(&self->out, describe_list(self, found));
    for (size_t i = 0; i < found->count && !self->out.json; i++)
        pair_output_row(&self->out, (named_node){gembed_model_node_name(model, found->query), found->query},
                        (named_node){gembed_model_node_name(model, found->nodes[i]), found->nodes[i]},
                        found->scores[i]);
    return self->out.status == GEMBED_OK;
}

static void explain(const gembed_model *model, bool by_ranker, bool json, const gembed_monitor *monitor) {
    gembed_held_out held = {.struct_size = sizeof held};
    if (gembed_model_held_out(model, &held) && !held.beats_chance)
        monitor_note(monitor, "warning: on held-out edges this model could not be told from chance");
    if (json) return;
    monitor_note(monitor, "the columns are query, candidate and score, by %s",
                 by_ranker ? "the model's ranker"
                 : could_have_ranker(model)
                     ? "the vectors alone; train --task links adds a ranker, which does better"
                     : "the vectors alone");
}

static gembed_status predict(const gembed_model *model, const gembed_graph *known, const uint64_t *queries,
                             size_t count, const cli_settings *settings, const gembed_monitor *monitor,
                             gembed_error *err) {
    gembed_predict_options options = settings->predict;
    options.device = settings->train.device;
    options.threads = settings->train.threads;
    options.view = settings->view;
    if (settings->top) options.k = settings->top;
    printer self = {pair_output_start(model, settings->json, settings->top ? "pairs" : "queries", err),
                    settings->top > 0, ""};
    self.out.has_depths = false;
    gembed_monitor predicting = *monitor;
    if (is_terminal("-") && !settings->top) predicting.progress = NULL; /* its line would cut into the rows */
    gembed_error cause;
    const bool by_ranker = gembed_model_has_ranker(model) && !options.vectors_only;
    const gembed_status status =
        settings->top
            ? gembed_predict_top(model, known, &options, &predicting, print_list, &self, &cause)
            : gembed_predict(model, known, queries, count, &options, &predicting, print_list, &self, &cause);
    if (status != GEMBED_OK)
        return self.out.status != GEMBED_OK ? self.out.status : FAILURE(err, status, "%s", cause.message);
    explain(model, by_ranker, settings->json, monitor);
    return pair_output_finish(&self.out, json_pack("{ss ss}", "scored_by", by_ranker ? "ranker" : "vectors",
                                                   "device", self.device));
}

static gembed_status run_predict(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                                 gembed_error *err) {
    gembed_model *model = NULL;
    gembed_graph *known = NULL;
    uint64_t *queries = NULL;
    size_t count = 0;
    (void)result;
    gembed_status status = check_before_reading(settings, err);
    if (status == GEMBED_OK) status = open_mapped_model(settings->operands[0], &model, err);
    if (status == GEMBED_OK) status = find_queries(model, settings, monitor, &queries, &count, err);
    if (status == GEMBED_OK) {
        const gembed_read_options read = read_options_for(model, settings);
        status = read_edge_lists(files_in(&settings->known), &read, monitor, &known, err);
    }
    if (status == GEMBED_OK) status = predict(model, known, queries, count, settings, monitor, err);
    free(queries);
    gembed_graph_free(known);
    return close_mapped_model(model, settings->operands[0], status, err);
}

/* clang-format off */
static const option_group predict_options = {"Predicting", (const cli_option[]){
    {"known", SETS(OPTION_TEXT_LIST, known), .file = FILE_READ, .value_name = "EDGES",
     .help = "the links that there are, which are left out and which the ranker reads; required, and may be repeated"},
    {"links", SETS(OPTION_UINT64, predict.k), .letter = 'k', .value_name = "N", .min = 1, .help = "how many to list for each query"},
    {"all", SETS(OPTION_FLAG, all), .help = "make every node a query; in a bipartite model, every left-hand one"},
    {"top", SETS(OPTION_UINT64, top), .value_name = "N", .min = 1, .automatic = "a list for each query",
     .help = "list the N likeliest pairs of the whole graph"},
    {"vectors-only", SETS(OPTION_FLAG, predict.vectors_only), .help = "leave the model's ranker out"},
    {"exact", SETS(OPTION_FLAG, predict.exact), .help = "by the vectors alone, compare every pair even in a very large job"},
    {"view", SETS(OPTION_INT32, view), .value_name = "N", .max = GEMBED_MAX_VIEWS,
     .help = "only this view's nodes; 0 for those with free vectors, such as tags", .automatic = "all"},
    {0}}};
/* clang-format on */

const cli_command predict_command = {
    .name = "predict",
    .operands = "MODEL --known EDGES [NODE...]",
    .min_operands = 1,
    .max_operands = INT32_MAX,
    .summary = "list the likeliest new links, or recommendations",
    .description =
        "Lists the likeliest links of each NODE that EDGES lacks, best first. Without one, it reads names "
        "from standard input, one a line. Each row has the query, a candidate and a score, separated by "
        "tabs. A model of train --task links scores them by its ranker, and any other by its vectors alone. "
        "A bipartite model lists right-hand nodes for left-hand ones.",
    .examples = {"lesmis.safetensors --known data/lesmis.tsv Valjean -k 5",
                 "lesmis.safetensors --known data/lesmis.tsv --all > links.tsv",
                 "lesmis.safetensors --known data/lesmis.tsv --top 20"},
    .groups = {&predict_options, &overrule_options, &reading_options, &device_options, &thread_options,
               &common_options},
    .run = run_predict,
};
