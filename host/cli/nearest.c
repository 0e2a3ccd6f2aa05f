#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/monitor.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/output.h"

/* The queries, then the nodes of --plus and of --minus. */
typedef struct {
    gembed_model *embedded; /* NULL, or the rows of --features, among which the queries are */
    uint64_t *nodes;
    size_t query_count;
} named_nodes;

typedef struct {
    pair_output out;
    char device[32];
} printer;

static bool takes_every_query(const cli_settings *settings) {
    return settings->all || (settings->features.count > 0 && settings->operand_count == 1);
}

static bool reads_names(const cli_settings *settings) {
    if (settings->caller) return false;
    if (settings->operand_count == 2 && strcmp(settings->operands[1], "-") == 0) return true;
    return settings->operand_count == 1 && !takes_every_query(settings) && settings->plus.count == 0;
}

static gembed_status check_before_reading(const cli_settings *settings, gembed_error *err) {
    if (settings->search.candidates && !settings->search.children && !settings->search.similar)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--candidates needs --children or --similar");
    if (settings->all && settings->operand_count > 1)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--all takes every node, so name none");
    if (reads_names(settings) && settings->operand_count == 1 && isatty(STDIN_FILENO))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "name a node after MODEL, pipe names in, or pass --all");
    const named_input inputs[] = {{"MODEL", settings->operands[0]},
                                  {"the names", reads_names(settings) ? "-" : NULL},
                                  {"--known", piped_among(files_in(&settings->known))},
                                  {0}};
    gembed_status status = check_new_nodes(settings, inputs, err);
    if (status == GEMBED_OK) status = gembed_read_options_check(&settings->read, err);
    gembed_device_info device = {.struct_size = sizeof device};
    return status == GEMBED_OK ? gembed_device_describe(settings->train.device, &device, err) : status;
}

static const char *nth_name(const cli_settings *settings, const gembed_name_list *piped, size_t query_count,
                            size_t n) {
    if (n < query_count) return piped ? gembed_name_list_at(piped, n) : settings->operands[n + 1];
    n -= query_count;
    return n < settings->plus.count ? settings->plus.items[n]
                                    : settings->minus.items[n - settings->plus.count];
}

static gembed_status find_nodes(const gembed_model *model, const cli_settings *settings,
                                const gembed_monitor *monitor, named_nodes *found, gembed_error *err) {
    gembed_name_list *piped = NULL;
    gembed_status status =
        reads_names(settings) ? gembed_name_list_read("-", &settings->read, monitor, &piped, err) : GEMBED_OK;
    if (status != GEMBED_OK) return status;
    found->query_count = piped ? gembed_name_list_count(piped) : (size_t)settings->operand_count - 1;
    const size_t count = found->query_count + settings->plus.count + settings->minus.count;
    found->nodes = calloc(count + 1, sizeof *found->nodes);
    if (!found->nodes) status = OUT_OF_MEMORY(err, "the names");
    for (size_t n = 0; n < count && status == GEMBED_OK; n++)
        status = gembed_model_require_node(
            found->embedded && n < found->query_count ? found->embedded : model,
            nth_name(settings, piped, found->query_count, n), &found->nodes[n], err);
    gembed_name_list_free(piped);
    return status;
}

static json_t *describe_query(const pair_output *out, const gembed_neighbours *found) {
    json_t *list = json_array();
    for (size_t i = 0; list && i < found->count; i++) {
        json_t *item = json_pack("{ss so so}", "node", gembed_model_node_name(out->model, found->nodes[i]),
                                 "dissimilarity", json_number(found->dissimilarities[i]), "depth",
                                 json_depth(out, found->nodes[i]));
        if (json_array_append_new(list, json_with_name(out, item, "name", found->nodes[i])) == 0) continue;
        json_decref(list);
        return NULL;
    }
    json_t *query = json_pack("{ss so so}", "node", gembed_model_node_name(out->sources, found->query),
                              "depth", json_source_depth(out, found->query), "neighbours", list);
    return json_with_source_name(out, query, "name", found->query);
}

static bool print_neighbours(void *user, const gembed_neighbours *found) {
    printer *self = user;
    const gembed_model *model = self->out.model;
    snprintf(self->device, sizeof self->device, "%s", found->device);
    if (self->out.json) pair_output_item(&self->out, describe_query(&self->out, found));
    for (size_t i = 0; i < found->count && !self->out.json; i++)
        pair_output_row(&self->out,
                        (named_node){gembed_model_node_name(self->out.sources, found->query), found->query},
                        (named_node){gembed_model_node_name(model, found->nodes[i]), found->nodes[i]},
                        found->dissimilarities[i]);
    return self->out.status == GEMBED_OK;
}

static void warn_of_weak_relatives(const gembed_model *model, const gembed_search_options *search,
                                   const gembed_monitor *monitor) {
    gembed_train_options trained, suited;
    gembed_model_options(model, &trained, sizeof trained);
    suited = trained;
    gembed_train_options_task(&suited, GEMBED_TASK_HIERARCHY, NULL);
    if ((search->parents || search->children || search->similar) &&
        (trained.direct_weight <= 1 || 2 * trained.dim < suited.dim))
        monitor_note(monitor, "this model often mistakes another ancestor for a parent; one of --task "
                              "hierarchy, in its default dimensions, seldom does");
}

static gembed_status search(const gembed_model *model, const gembed_graph *known, named_nodes named,
                            const cli_settings *settings, const gembed_monitor *monitor, gembed_error *err) {
    const bool every = takes_every_query(settings);
    const size_t borrowed = named.query_count == 0 && !every; /* the first --plus is then the query */
    gembed_search_options options = settings->search;
    options.known = known;
    options.cosine = settings->cosine;
    options.from = named.embedded;
    options.view = settings->view;
    options.plus = named.nodes + named.query_count + borrowed;
    options.plus_count = settings->plus.count - borrowed;
    options.minus = options.plus + options.plus_count;
    options.minus_count = settings->minus.count;
    options.device = settings->train.device;
    options.threads = settings->train.threads;
    printer self = {pair_output_start(model, settings, "queries", err), ""};
    if (named.embedded) self.out.sources = named.embedded;
    gembed_monitor searching = *monitor;
    if (!settings->caller && is_terminal("-"))
        searching.progress = NULL; /* its line would cut into the rows */
    gembed_error cause;
    gembed_status status = gembed_nearest(model, every ? NULL : named.nodes, named.query_count + borrowed,
                                          &options, &searching, print_neighbours, &self, &cause);
    if (status != GEMBED_OK)
        return self.out.status != GEMBED_OK ? self.out.status : FAILURE(err, status, "%s", cause.message);
    warn_of_weak_relatives(model, &options, monitor);
    if (!settings->json && !settings->caller)
        monitor_note(monitor, "searched on %s; the columns are query, neighbour, dissimilarity%s%s",
                     self.device, self.out.has_depths ? " and the depth of each" : "",
                     pair_output_name_columns(&self.out));
    return pair_output_finish(&self.out, json_pack("{ss}", "device", self.device));
}

static gembed_status run_nearest(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                                 gembed_error *err) {
    gembed_model *model = NULL;
    gembed_graph *known = NULL;
    named_nodes named = {0};
    (void)result;
    gembed_status status = check_before_reading(settings, err);
    if (status == GEMBED_OK) status = open_mapped_model(settings, settings->operands[0], &model, err);
    if (status == GEMBED_OK && settings->features.count > 0)
        status = embed_new_nodes(model, settings, monitor, &named.embedded, NULL, err);
    if (status == GEMBED_OK) status = find_nodes(model, settings, monitor, &named, err);
    if (status == GEMBED_OK && settings->known.count) {
        const gembed_read_options read = read_options_for(model, settings);
        status = read_edge_lists(files_in(&settings->known), &read, monitor, &known, err);
    }
    if (status == GEMBED_OK) status = search(model, known, named, settings, monitor, err);
    free(named.nodes);
    gembed_model_free(named.embedded);
    gembed_graph_free(known);
    return close_mapped_model(settings, model, settings->operands[0], status, err);
}

/* clang-format off */
static const option_group search_options = {"Searching", (const cli_option[]){
    {"neighbours", SETS(OPTION_UINT64, search.k), .letter = 'k', .value_name = "N", .min = 1,
     .help = "how many to find for each query"},
    {"all", SETS(OPTION_FLAG, all), .help = "make every node a query, which gives the k-nearest graph"},
    {"cosine", SETS(OPTION_FLAG, cosine), .help = "compare the vectors' directions; the dissimilarity is minus their cosine"},
    {"plus", SETS(OPTION_TEXT_LIST, plus), .value_name = "NODE",
     .help = "for an analogy, first move each query as from a --minus node to this one; may be repeated"},
    {"minus", SETS(OPTION_TEXT_LIST, minus), .value_name = "NODE", .help = "see --plus; may be repeated"},
    {"view", SETS(OPTION_INT32, view), .value_name = "N", .max = GEMBED_MAX_VIEWS,
     .help = "only this view's nodes; 0 for those with free vectors, such as tags", .automatic = "all"},
    {"parents", SETS(OPTION_FLAG, search.parents),
     .help = "in a hyperbolic model of a hierarchy: the likeliest parents, and then other nodes above the query"},
    {"children", SETS(OPTION_FLAG, search.children), .help = "the nodes whose likely parent it is"},
    {"similar", SETS(OPTION_FLAG, search.similar), .help = "its siblings and then its cousins, without its likely ancestors and descendants"},
    {"candidates", SETS(OPTION_UINT64, search.candidates), .value_name = "N", .min = 1, .automatic = "2048",
     .help = "the nearest nodes among which --children and --similar look; at least four times -k"},
    {"known", SETS(OPTION_TEXT_LIST, known), .file = FILE_READ, .value_name = "EDGES",
     .help = "suggest links: leave out a query's neighbours in this graph, and score the rest as score does"},
    {0}}};
/* clang-format on */

const cli_command nearest_command = {
    .name = "nearest",
    .operands = "MODEL [NODE...]",
    .min_operands = 1,
    .max_operands = INT32_MAX,
    .summary = "find a node's nearest nodes, analogies, or parents and children",
    .description = "Finds the nearest nodes of each NODE, exactly. Without one, it reads names from standard "
                   "input, one a "
                   "line. Each row has the query, a neighbour and their dissimilarity, separated by tabs; "
                   "for a hyperbolic "
                   "model, then the distance of each from the origin, which is its depth in a hierarchy. "
                   "With --features, the queries are that file's rows: those named, or else all.",
    .examples = {"mammals.safetensors dog.n.01 -k 5", "mammals.safetensors lion.n.01 --parents",
                 "lesmis.safetensors Marius --plus Valjean --minus Cosette",
                 "mammals.safetensors --all -k 3 > nearest.tsv"},
    .groups = {&search_options, &new_node_options, &overrule_options, &reading_options, &device_options,
               &thread_options, &common_options},
    .run = run_nearest,
};
