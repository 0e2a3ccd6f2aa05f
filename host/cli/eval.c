#include "base/error.h"
#include "base/monitor.h"
#include "cli/command.h"
#include "cli/eval_triples.h"
#include "cli/files.h"

static bool asks_for_ranking(const cli_settings *settings) {
    return settings->operand_count >= 2 || (settings->known.count && settings->features.count == 0) ||
           settings->queries || IS_GIVEN(settings, eval.k) || settings->no_baselines ||
           settings->eval.cosine || settings->eval.new_targets || IS_GIVEN(settings, view) ||
           IS_GIVEN(settings, directed) || IS_GIVEN(settings, closure);
}

static gembed_status check_task(const cli_settings *settings, gembed_error *err) {
    if (settings->labels && asks_for_ranking(settings))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--labels takes no EDGES, --known, --queries, -k, --no-baselines, --cosine, "
                       "--new-targets, --target-view, or "
                       "option on direction; "
                       "rank edges in a run of their own");
    if (settings->labels && settings->features.count > 0 &&
        (IS_GIVEN(settings, classify.train_fraction) || IS_GIVEN(settings, classify.repeats)))
        return FAILURE(
            err, GEMBED_ERROR_ARGUMENT,
            "with --features the new nodes are the test nodes, so leave out --train-fraction and --repeats");
    if (IS_GIVEN(settings, feature_view) && settings->features.count == 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--view is that of --features FILE; to rank one view's nodes, pass --target-view");
    if (settings->labels) return gembed_classify_options_check(&settings->classify, err);
    if (IS_GIVEN(settings, classify.train_fraction) || IS_GIVEN(settings, classify.repeats) ||
        IS_GIVEN(settings, classify.regularization) || settings->classify.normalize)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--train-fraction, --repeats, --regularization and --normalize need --labels FILE");
    if (settings->operand_count < 2)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "too few arguments; usage: " PROGRAM " eval %s",
                       eval_command.operands);
    return GEMBED_OK;
}

static gembed_status check_before_reading(const cli_settings *settings, gembed_error *err) {
    const named_input inputs[] = {{"MODEL", settings->operands[0]},
                                  {"EDGES", piped_among(operands_from(settings, 1))},
                                  {"--known", piped_among(files_in(&settings->known))},
                                  {"--labels", settings->labels},
                                  {0}};
    gembed_status status = check_task(settings, err);
    if (status == GEMBED_OK) status = check_new_nodes(settings, inputs, err);
    if (status == GEMBED_OK) status = gembed_read_options_check(&settings->read, err);
    if (status != GEMBED_OK || !settings->train.device) return status;
    gembed_device_info device = {.struct_size = sizeof device};
    return gembed_device_describe(settings->train.device, &device, err);
}

static void describe_ranking(const gembed_graph *graph, const gembed_ranking *ranking, uint64_t k,
                             report *result) {
    gembed_graph_info info = {.struct_size = sizeof info};
    gembed_graph_describe(graph, &info);
    report_real(result, "mean_rank", ranking->mean_rank);
    report_real(result, "map", ranking->map);
    report_real(result, "mrr", ranking->mrr);
    report_real(result, "hits_at_1", ranking->hits_at_1);
    report_real(result, "hits_at_10", ranking->hits_at_10);
    report_real(result, "auc", ranking->auc);
    report_count(result, "queries", ranking->queries);
    report_count(result, "pairs", ranking->pairs);
    report_count(result, "unknown_nodes", ranking->unknown_nodes);
    report_flag(result, "directed", info.directed);
    report_flag(result, "closure", info.closure);
    report_text(result, "device", ranking->device);
    report_real(result, "eval_seconds", ranking->seconds);
    report_count(result, "k", k);
    report_real(result, "recall_at_k", ranking->recall_at_k);
    report_real(result, "precision_at_k", ranking->precision_at_k);
    report_real(result, "ndcg_at_k", ranking->ndcg_at_k);
}

static void describe_other(const char *by, const gembed_ranking *ranking, report *result) {
    const char *const names[] = {"map", "hits_at_10", "recall_at_k", "precision_at_k", "ndcg_at_k"};
    const double values[] = {ranking->map, ranking->hits_at_10, ranking->recall_at_k, ranking->precision_at_k,
                             ranking->ndcg_at_k};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        char key[64];
        snprintf(key, sizeof key, "%s_%s", by, names[i]);
        report_real(result, key, values[i]);
    }
}

/* The first figures are those of what `predict` would list. */
static gembed_status score_edges(const gembed_model *model, const gembed_graph *graph,
                                 const gembed_eval_options *options, bool no_baselines,
                                 const gembed_monitor *monitor, report *result, gembed_error *err) {
    gembed_ranking vectors = {.struct_size = sizeof vectors}, ranker = vectors, baseline = vectors,
                   popularity = vectors;
    const bool predicts = options->known && !options->features && options->target_view == GEMBED_DEFAULT;
    const bool by_ranker = predicts && !options->cosine && gembed_model_has_ranker(model),
               baselines = predicts && !no_baselines;
    const double started = clock_seconds();
    const gembed_status status =
        by_ranker || baselines
            ? gembed_evaluate_links(model, graph, options, monitor, &vectors, by_ranker ? &ranker : NULL,
                                    baselines ? &baseline : NULL, baselines ? &popularity : NULL, err)
            : gembed_evaluate(model, graph, options, monitor, &vectors, err);
    if (status != GEMBED_OK) return status;
    ranker.seconds = clock_seconds() - started;
    describe_ranking(graph, by_ranker ? &ranker : &vectors, options->k, result);
    report_text(result, "scored_by", by_ranker ? "ranker" : options->cosine ? "cosine" : "vectors");
    if (by_ranker) describe_other("vectors", &vectors, result);
    if (baselines) describe_other(gembed_model_baseline_name(model), &baseline, result);
    if (baselines) describe_other("popularity", &popularity, result);
    if (!options->known && !options->cosine && gembed_model_has_ranker(model))
        monitor_note(monitor,
                     "without --known these are the vectors' scores; the ranker needs the training edges");
    return GEMBED_OK;
}

static gembed_status score_parents(const gembed_model *model, const gembed_graph *graph,
                                   const gembed_eval_options *options, const gembed_monitor *monitor,
                                   report *result, gembed_error *err) {
    gembed_parent_ranking parents = {.struct_size = sizeof parents};
    const gembed_status status = gembed_evaluate_parents(model, graph, options, monitor, &parents, err);
    if (status != GEMBED_OK) return status;
    const bool alone = options->features && gembed_model_has_placer(model);
    if (alone && parents.queries == 0)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "no directed edge runs from a row of --features to a term of the model");
    report_real(result, "parent_hits_at_1", parents.hits_at_1);
    report_real(result, "parent_hits_at_10", parents.hits_at_10);
    report_real(result, "cosine_parent_hits_at_1", parents.cosine_hits_at_1);
    report_real(result, "cosine_parent_hits_at_10", parents.cosine_hits_at_10);
    if (alone) report_count(result, "queries", parents.queries);
    if (alone) report_count(result, "unknown_nodes", parents.skipped);
    return GEMBED_OK;
}

static gembed_status rank_edges(const gembed_model *model, const gembed_features *features,
                                const cli_settings *settings, const gembed_monitor *monitor, report *result,
                                gembed_error *err) {
    gembed_eval_options options = settings->eval;
    options.device = settings->train.device;
    options.threads = settings->train.threads;
    options.features = features;
    options.feature_view = settings->feature_view;
    options.target_view = settings->view;
    options.queries = settings->queries;
    options.seed = settings->train.seed;
    const gembed_read_options as_trained = read_options_for(model, settings);
    gembed_read_options read = as_trained;
    /* The closure of held-out edges alone would join whichever of them happen to meet. */
    const bool places = features && gembed_model_has_placer(model);
    if ((settings->known.count || places) && settings->closure == GEMBED_DEFAULT) read.closure = false;
    gembed_graph *graph = NULL;
    gembed_graph *known = NULL;
    const bool by_vectors = options.cosine || options.new_targets;
    if (places && by_vectors)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "this model places terms, and takes neither --cosine nor --new-targets");
    const char *for_plain_edges = settings->directed == 0      ? "--undirected"
                                  : options.cosine             ? "--cosine"
                                  : options.new_targets        ? "--new-targets"
                                  : IS_GIVEN(settings, eval.k) ? "-k"
                                                               : NULL;
    gembed_status status = read.relations ? refuse_with_relations(for_plain_edges, err) : GEMBED_OK;
    if (status == GEMBED_OK)
        status = read_edge_lists(operands_from(settings, 1), &read, monitor, &graph, err);
    if (status == GEMBED_OK && settings->known.count)
        status = read_edge_lists(files_in(&settings->known), &as_trained, monitor, &known, err);
    options.known = known;
    if (status == GEMBED_OK && read.relations)
        status = score_triples(model, graph, &options, monitor, result, err);
    if (status == GEMBED_OK && !read.relations && !places)
        status = score_edges(model, graph, &options, settings->no_baselines, monitor, result, err);
    if (status == GEMBED_OK && !read.relations && !by_vectors)
        status = score_parents(model, graph, &options, monitor, result, err);
    gembed_graph_free(known);
    gembed_graph_free(graph);
    return status;
}

static void describe_classification(const gembed_classify_options *options,
                                    const gembed_classification *scores, report *result) {
    report_real(result, "micro_f1", scores->micro_f1);
    report_real(result, "macro_f1", scores->macro_f1);
    report_real(result, "micro_f1_std", scores->micro_f1_std);
    report_real(result, "macro_f1_std", scores->macro_f1_std);
    report_count(result, "repeats", (uint64_t)options->repeats);
    report_count(result, "labels", scores->labels);
    report_flag(result, "multi_label", scores->multi_label);
    report_count(result, "train_nodes", scores->train_nodes);
    report_count(result, "test_nodes", scores->test_nodes);
    report_count(result, "unknown_nodes", scores->unknown_nodes);
    report_text(result, "device", scores->device);
    report_real(result, "eval_seconds", scores->seconds);
}

static gembed_status classify_nodes(const gembed_model *model, const gembed_features *features,
                                    const cli_settings *settings, const gembed_monitor *monitor,
                                    report *result, gembed_error *err) {
    gembed_classify_options options = settings->classify;
    options.device = settings->train.device;
    options.threads = settings->train.threads;
    options.seed = settings->train.seed;
    options.features = features;
    options.feature_view = settings->feature_view;
    if (features) options.repeats = 1;
    gembed_labels *labels = NULL;
    gembed_graph *known = NULL;
    gembed_classification scores = {.struct_size = sizeof scores};
    gembed_status status = gembed_labels_read(settings->labels, &settings->read, monitor, &labels, err);
    gembed_read_options as_edges = settings->read;
    as_edges.columns = NULL; /* those are the labels' */
    as_edges.default_columns = gembed_model_columns(model);
    as_edges.default_paths = gembed_model_paths(model);
    as_edges.default_relationships = gembed_model_relationships(model);
    if (status == GEMBED_OK && settings->known.count)
        status = read_edge_lists(files_in(&settings->known), &as_edges, monitor, &known, err);
    options.known = known;
    if (status == GEMBED_OK) status = gembed_classify(model, labels, &options, monitor, &scores, err);
    if (status == GEMBED_OK) describe_classification(&options, &scores, result);
    gembed_graph_free(known);
    gembed_labels_free(labels);
    return status;
}

static gembed_status run_eval(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                              gembed_error *err) {
    gembed_model *model = NULL;
    feature_files files = {0};
    gembed_status status = check_before_reading(settings, err);
    if (status == GEMBED_OK) status = open_mapped_model(settings, settings->operands[0], &model, err);
    if (status == GEMBED_OK) status = read_feature_files(settings, monitor, &files, err);
    if (status == GEMBED_OK)
        status = (settings->labels ? classify_nodes : rank_edges)(model, files.views[0], settings, monitor,
                                                                  result, err);
    feature_files_free(&files);
    return close_mapped_model(settings, model, settings->operands[0], status, err);
}

/* clang-format off */
static const option_group ranking_options = {"Ranking", (const cli_option[]){
    {"known", SETS(OPTION_TEXT_LIST, known), .file = FILE_READ, .value_name = "EDGES",
     .help = "for link prediction: the training edges, whose ends do not compete with a held-out target; may be repeated"},
    {"queries", SETS(OPTION_UINT64, queries), .value_name = "N", .min = 1,
     .help = "rank the targets of a random sample of N nodes", .automatic = "all"},
    {"list-length", SETS(OPTION_UINT64, eval.k), .letter = 'k', .value_name = "N", .min = 1,
     .help = "the k of recall, precision and NDCG"},
    {"cosine", SETS(OPTION_FLAG, eval.cosine), .help = "rank by the cosine of the vectors, without any ranker"},
    {"new-targets", SETS(OPTION_FLAG, eval.new_targets),
     .help = "rank the rows of --features for the model's nodes, as in a search from a tag to images"},
    {"no-baselines", SETS(OPTION_FLAG, no_baselines),
     .help = "with --known, save the time of scoring Adamic-Adar or a three-step walk, and popularity"},
    {"target-view", SETS(OPTION_INT32, view), .value_name = "N", .max = GEMBED_MAX_VIEWS,
     .help = "rank only this view's nodes; 0 for those with free vectors", .automatic = "all"},
    {0}}};

static const option_group classify_options = {"Classifying", (const cli_option[]){
    {"labels", SETS(OPTION_TEXT, labels), .file = FILE_READ, .value_name = "FILE",
     .help = "node, label rows to predict, in place of EDGES; --columns is then NODE,LABEL"},
    {"train-fraction", SETS(OPTION_REAL, classify.train_fraction), .value_name = "F", .above_min = true,
     .max = 1, .help = "the share of the labelled nodes to learn from"},
    {"repeats", SETS(OPTION_INT32, classify.repeats), .value_name = "N", .min = 1,
     .help = "how many random choices of those nodes are averaged"},
    {"normalize", SETS(OPTION_FLAG, classify.normalize), .help = "give every vector length 1, which suits inner products"},
    {"regularization", SETS(OPTION_REAL, classify.regularization), .value_name = "L", .above_min = true,
     .help = "the weight of the classifier's L2 penalty"},
    {0}}};
/* clang-format on */

const cli_command eval_command = {
    .name = "eval",
    .operands = "MODEL EDGES...|--labels FILE",
    .min_operands = 1,
    .max_operands = INT32_MAX,
    .summary = "score a model by reconstruction, link prediction or classification",
    .description =
        "Ranks the target of each edge in EDGES among all of MODEL's nodes, by distance from its source. A "
        "perfect reconstruction has a mean_rank of 1 and a map of 1. With --known, EDGES are held-out edges: "
        "they are taken as listed, and only the known ones follow the model's --closure. A model's ranker is "
        "then scored beside its vectors and the baselines. With --labels, fits logistic regression to the "
        "vectors of some nodes and scores it on the others. Nodes are matched by name; those that the model "
        "lacks are counted and not scored. With --features, their rows are embedded first, and only those "
        "that the model or the --known edges lack are tested. For a model of --relations, it gives filtered "
        "ranks of both ends of each triple, in all and for each relation.",
    .examples = {"mammals.safetensors data/mammals.tsv", "mammals.safetensors data/mammals.tsv --json",
                 "karate.safetensors --labels data/karate-labels.tsv"},
    .groups = {&ranking_options, &classify_options, &new_node_options, &new_node_view_options,
               &overrule_options, &reading_options, &device_options, &thread_options, &seed_options,
               &common_options},
    .run = run_eval,
};
