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
    const gembed_features *features; /* NULL, or the rows that are the queries */
    bool pairs;                      /* of the whole graph */
    char device[32];
} printer;

static bool reads_names(const cli_settings *settings) {
    if (settings->caller) return false;
    if (settings->operand_count == 2 && strcmp(settings->operands[1], "-") == 0) return true;
    return settings->operand_count == 1 && !settings->all && !settings->top && settings->features.count == 0;
}

static gembed_status check_before_reading(const cli_settings *settings, gembed_error *err) {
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
    gembed_status status = check_new_nodes(settings, inputs, err);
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
    const bool is_display_name = gembed_model_find_node(model, on_left) < 0 &&
                                 gembed_model_find_display_name(model, name, NULL, 0) > 0;
    return gembed_model_require_node(model, is_display_name ? name : on_left, node, err);
}

static gembed_status find_row(const gembed_features *features, const char *name, uint64_t *row,
                              gembed_error *err) {
    const int64_t found = gembed_features_find_row(features, name);
    *row = (uint64_t)found;
    if (found >= 0) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_INPUT, "--features has no row \"%.200s\"", name);
}

static gembed_status check_with_relations(const gembed_model *model, const cli_settings *settings,
                                          gembed_error *err) {
    if (has_relations(model) && !settings->relation)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "this model has relations, so name one, as in --relation \"%.200s\"",
                       gembed_model_relation_name(model, 0));
    if (!has_relations(model))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--relation and --heads need a model of train --relations");
    uint64_t relation = 0;
    const gembed_status status = refuse_with_relations(settings->top                  ? "--top"
                                                       : settings->features.count > 0 ? "--features"
                                                       : settings->directed == 0      ? "--undirected"
                                                                                      : NULL,
                                                       err);
    return status == GEMBED_OK ? gembed_model_require_relation(model, settings->relation, &relation, err)
                               : status;
}

static gembed_status check_with_model(const gembed_model *model, const cli_settings *settings,
                                      gembed_error *err) {
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(model, &info);
    if (info.relations || settings->relation || settings->heads)
        return check_with_relations(model, settings, err);
    if (gembed_model_has_placer(model))
        return settings->top || settings->predict.exact || IS_GIVEN(settings, view) ||
                       IS_GIVEN(settings, feature_view)
                   ? FAILURE(err, GEMBED_ERROR_ARGUMENT,
                             "this model places terms, and takes none of --top, --exact, --view and "
                             "--feature-view")
                   : GEMBED_OK;
    if (settings->features.count > 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--features needs a model of train --task hierarchy --features%s",
                       info.views ? "; with this one, use nearest --features" : "");
    if (settings->known.count == 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "predict needs --known EDGES, the links that there are already");
    if (settings->read.bipartite && !info.bipartite)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the model was trained without --bipartite; train it again with that");
    return GEMBED_OK;
}

/* Leaves `*nodes` NULL for every query. */
static gembed_status find_queries(const gembed_model *model, const gembed_features *features,
                                  const cli_settings *settings, const gembed_monitor *monitor,
                                  uint64_t **nodes, size_t *count, gembed_error *err) {
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(model, &info);
    if (settings->operand_count == 1 && !reads_names(settings)) return GEMBED_OK;
    gembed_name_list *piped = NULL;
    gembed_status status =
        reads_names(settings) ? gembed_name_list_read("-", &settings->read, monitor, &piped, err) : GEMBED_OK;
    if (status != GEMBED_OK) return status;
    *count = piped ? gembed_name_list_count(piped) : (size_t)settings->operand_count - 1;
    *nodes = calloc(*count + 1, sizeof **nodes);
    if (!*nodes) status = OUT_OF_MEMORY(err, "the names");
    for (size_t i = 0; i < *count && status == GEMBED_OK; i++) {
        const char *name = piped ? gembed_name_list_at(piped, i) : settings->operands[i + 1];
        status = features ? find_row(features, name, *nodes + i, err)
                          : find_query(model, info.bipartite, name, *nodes + i, err);
    }
    gembed_name_list_free(piped);
    return status;
}

/* A row of features has the number of its namesake in the model, or one past the last. */
static named_node query_of(const printer *self, const gembed_prediction *found) {
    if (!self->features)
        return (named_node){gembed_model_node_name(self->out.model, found->query), found->query};
    const char *name = gembed_features_row_name(self->features, found->query);
    return (named_node){name, (uint64_t)gembed_model_find_node(self->out.model, name)};
}

static json_t *describe_list(const printer *self, const gembed_prediction *found) {
    const gembed_model *model = self->out.model;
    const named_node query = query_of(self, found);
    if (self->pairs) {
        json_t *pair =
            json_pack("{ss ss so}", "source", query.name, "target",
                      gembed_model_node_name(model, found->nodes[0]), "score", json_number(found->scores[0]));
        pair = json_with_name(&self->out, pair, "source_name", query.number);
        return json_with_name(&self->out, pair, "target_name", found->nodes[0]);
    }
    json_t *list = json_array();
    for (size_t i = 0; list && i < found->count; i++) {
        json_t *item = json_pack("{ss so}", "node", gembed_model_node_name(model, found->nodes[i]), "score",
                                 json_number(found->scores[i]));
        if (json_array_append_new(list, json_with_name(&self->out, item, "name", found->nodes[i])) == 0)
            continue;
        json_decref(list);
        return NULL;
    }
    return json_with_name(&self->out, json_pack("{ss so}", "node", query.name, "candidates", list), "name",
                          query.number);
}

static bool print_list(void *user, const gembed_prediction *found) {
    printer *self = user;
    const gembed_model *model = self->out.model;
    snprintf(self->device, sizeof self->device, "%s", found->device);
    if (self->out.json) pair_output_item(&self->out, describe_list(self, found));
    for (size_t i = 0; i < found->count && !self->out.json; i++)
        pair_output_row(&self->out, query_of(self, found),
                        (named_node){gembed_model_node_name(model, found->nodes[i]), found->nodes[i]},
                        found->scores[i]);
    return self->out.status == GEMBED_OK;
}

static void explain(const pair_output *out, bool by_ranker, bool heads, const gembed_monitor *monitor) {
    const gembed_model *model = out->model;
    gembed_held_out held = {.struct_size = sizeof held};
    if (gembed_model_held_out(model, &held) && !held.beats_chance)
        monitor_note(monitor, "warning: on held-out edges this model could not be told from chance");
    if (out->json || out->caller) return;
    if (has_relations(model)) {
        monitor_note(monitor, "the columns are %s and score%s",
                     heads ? "tail, likely head" : "head, likely tail", pair_output_name_columns(out));
        return;
    }
    if (gembed_model_has_placer(model)) {
        monitor_note(
            monitor,
            "the columns are term, likely parent and %s%s; a term that the model has gets further parents",
            by_ranker ? "the logarithm of its probability" : "cosine", pair_output_name_columns(out));
        return;
    }
    monitor_note(
        monitor, "the columns are query, candidate and score%s, by %s", pair_output_name_columns(out),
        by_ranker                  ? "the model's ranker"
        : could_have_ranker(model) ? "the vectors alone; train --task links adds a ranker, which does better"
                                   : "the vectors alone");
}

static gembed_status predict(const gembed_model *model, const gembed_features *features,
                             const gembed_graph *known, const uint64_t *queries, size_t count,
                             const cli_settings *settings, const gembed_monitor *monitor, gembed_error *err) {
    gembed_predict_options options = settings->predict;
    options.device = settings->train.device;
    options.threads = settings->train.threads;
    options.view = settings->view;
    if (settings->top) options.k = settings->top;
    printer self = {pair_output_start(model, settings, settings->top ? "pairs" : "queries", err), features,
                    settings->top > 0, ""};
    self.out.has_depths = false;
    gembed_monitor predicting = *monitor;
    if (!settings->caller && is_terminal("-") && !settings->top)
        predicting.progress = NULL; /* its line would cut into the rows */
    gembed_error cause;
    const bool places = gembed_model_has_placer(model),
               by_ranker = (places || gembed_model_has_ranker(model)) && !options.vectors_only;
    const gembed_status status =
        places ? gembed_place(model, features, known, queries, count, &options, &predicting, print_list,
                              &self, &cause)
        : settings->relation
            ? gembed_predict_triples(model, known,
                                     (uint64_t)gembed_model_find_relation(model, settings->relation),
                                     settings->heads ? GEMBED_HEADS : GEMBED_TAILS, queries, count, &options,
                                     &predicting, print_list, &self, &cause)
        : settings->top
            ? gembed_predict_top(model, known, &options, &predicting, print_list, &self, &cause)
            : gembed_predict(model, known, queries, count, &options, &predicting, print_list, &self, &cause);
    if (status != GEMBED_OK)
        return self.out.status != GEMBED_OK ? self.out.status : FAILURE(err, status, "%s", cause.message);
    explain(&self.out, by_ranker, settings->heads, monitor);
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
    if (status == GEMBED_OK) status = open_mapped_model(settings, settings->operands[0], &model, err);
    feature_files files = {0};
    if (status == GEMBED_OK) status = check_with_model(model, settings, err);
    if (status == GEMBED_OK) status = read_feature_files(settings, monitor, &files, err);
    if (status == GEMBED_OK)
        status = find_queries(model, files.views[0], settings, monitor, &queries, &count, err);
    if (status == GEMBED_OK && settings->known.count > 0) {
        const gembed_read_options read = read_options_for(model, settings);
        status = read_edge_lists(files_in(&settings->known), &read, monitor, &known, err);
    }
    if (status == GEMBED_OK)
        status = predict(model, files.views[0], known, queries, count, settings, monitor, err);
    feature_files_free(&files);
    free(queries);
    gembed_graph_free(known);
    return close_mapped_model(settings, model, settings->operands[0], status, err);
}

/* clang-format off */
static const option_group predict_options = {"Predicting", (const cli_option[]){
    {"known", SETS(OPTION_TEXT_LIST, known), .file = FILE_READ, .value_name = "EDGES",
     .help = "the links that there are, which are left out and which the ranker reads; required unless the model places terms or has relations, and may be repeated"},
    {"relation", SETS(OPTION_TEXT, relation), .value_name = "NAME", .help = "in a model of --relations, list the tails that this gives each NODE"},
    {"heads", SETS(OPTION_FLAG, heads), .help = "with --relation, each NODE is a tail, and its heads are listed"},
    {"links", SETS(OPTION_UINT64, predict.k), .letter = 'k', .value_name = "N", .min = 1, .help = "how many to list for each query"},
    {"all", SETS(OPTION_FLAG, all), .help = "make every node a query; in a bipartite model, every left-hand one"},
    {"top", SETS(OPTION_UINT64, top), .value_name = "N", .min = 1, .automatic = "a list for each query",
     .help = "list the N likeliest pairs of the whole graph"},
    {"vectors-only", SETS(OPTION_FLAG, predict.vectors_only), .help = "leave the model's ranker out; terms are then placed by plain cosine"},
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
    .summary = "list the likeliest new links, recommendations, or parents of new terms",
    .description =
        "Lists the likeliest links of each NODE that EDGES lacks, best first. Without one, it reads names "
        "from standard input, one a line. Each row has the query, a candidate and a score, separated by "
        "tabs. A model of train --task links scores them by its ranker, and any other by its vectors alone. "
        "A bipartite model lists right-hand nodes for left-hand ones. A model of train --task hierarchy "
        "--features lists likely parents: of the rows of --features, or further ones of its own terms.",
    .examples = {"lesmis.safetensors --known data/lesmis.tsv Valjean -k 5",
                 "lesmis.safetensors --known data/lesmis.tsv --all > links.tsv",
                 "lesmis.safetensors --known data/lesmis.tsv --top 20"},
    .groups = {&predict_options, &new_node_options, &overrule_options, &reading_options, &device_options,
               &thread_options, &common_options},
    .run = run_predict,
};
