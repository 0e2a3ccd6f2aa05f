/* The cases that compare ranking, search and risks, on a model in each space. */
#include "gembed/eval.h"
#include "gembed/relations.h"
#include "gembed/risk.h"
#include "gembed/search.h"
#include "tools/check/family.h"
#include "tools/check/inputs.h"

typedef gembed_status scorer(const trial *given, const gembed_graph *graph, const gembed_model *model,
                             answer *out, gembed_error *err);

static gembed_status score_model(const trial *given, uint32_t nodes, scorer *score, answer *out,
                                 gembed_error *err) {
    const uint32_t index = given->index;
    gembed_train_options options;
    gembed_train_options_init(&options, sizeof options);
    options.space = (gembed_space)index;
    options.dim = index % 2 ? 37 : 10;
    options.sampler = index % 2 ? GEMBED_SAMPLER_SIMPLE : GEMBED_SAMPLER_SKIPGRAM;
    options.loss = (gembed_loss)(index % (GEMBED_LOSS_RAMP + 1));
    options.negatives = 2;
    options.temperature = 1;
    options.context = traits_of(options.space)->decays;
    answer_label(out, "%s, d=%d", gembed_space_name((int32_t)index), options.dim);
    gembed_graph *graph = NULL;
    gembed_model *model = NULL;
    gembed_status status = input_graph(nodes, 3 * nodes, index % 3 == 0, given->seed, &graph, err);
    if (status == GEMBED_OK) status = input_model(graph, &options, given->seed, &model, err);
    if (status == GEMBED_OK) status = score(given, graph, model, out, err);
    gembed_model_free(model);
    gembed_graph_free(graph);
    return status;
}

/* The first case spans several of a GPU's tiles each way. */
static uint32_t nodes_to_rank(const trial *given) {
    return given->quick ? 24 : given->index == 0 ? 4500 : 600;
}

static gembed_status rank(const trial *given, const gembed_graph *graph, const gembed_model *model,
                          answer *out, gembed_error *err) {
    gembed_eval_options options;
    gembed_eval_options_init(&options, sizeof options);
    options.device = given->on->info.name;
    options.threads = 1;
    gembed_ranking ranking = {.struct_size = sizeof ranking};
    const gembed_status status = gembed_evaluate(model, graph, &options, NULL, &ranking, err);
    answer_add_doubles(out, (double[]){ranking.mean_rank, ranking.map, ranking.mrr, ranking.auc}, 4);
    return status;
}

static gembed_status run_ranking(const trial *given, answer *out, gembed_error *err) {
    return score_model(given, nodes_to_rank(given), rank, out, err);
}

/* Ranks are exact, so only the sums over them round. */
const family ranking_family = {run_ranking, SPACE_COUNT, .tolerance = 1e-9};

static bool add_neighbours(void *out, const gembed_neighbours *found) {
    for (size_t i = 0; i < found->count; i++) answer_add(out, (double)found->nodes[i]);
    answer_add_doubles(out, found->dissimilarities, found->count);
    return true;
}

static gembed_status search(const trial *given, const gembed_graph *graph, const gembed_model *model,
                            answer *out, gembed_error *err) {
    gembed_search_options options;
    gembed_search_options_init(&options, sizeof options);
    options.device = given->on->info.name;
    options.threads = 1;
    options.k = given->index == 1 ? 40 : 3;
    options.known = given->index % 2 ? graph : NULL;
    options.parents = curves_negatively(model->options.space);
    return gembed_nearest(model, NULL, 0, &options, NULL, add_neighbours, out, err);
}

static gembed_status run_search(const trial *given, answer *out, gembed_error *err) {
    return score_model(given, nodes_to_rank(given), search, out, err);
}

const family search_family = {run_search, SPACE_COUNT, .tolerance = 1e-9};

static bool add_answers(void *out, const gembed_prediction *found) {
    for (size_t i = 0; i < found->count; i++) answer_add(out, (double)found->nodes[i]);
    return true;
}

static gembed_status run_triple_ranking(const trial *given, answer *out, gembed_error *err) {
    gembed_train_options options;
    gembed_train_options_init(&options, sizeof options);
    const gembed_space curved = options.space;
    gembed_train_options_relations(&options);
    if (given->index % 2) options.space = curved;
    options.dim = given->index < 2 ? 10 : 37;
    answer_label(out, "%s, d=%d", gembed_space_name((int32_t)options.space), options.dim);
    gembed_eval_options scoring;
    gembed_eval_options_init(&scoring, sizeof scoring);
    gembed_predict_options listing;
    gembed_predict_options_init(&listing, sizeof listing);
    scoring.device = listing.device = given->on->info.name;
    scoring.threads = listing.threads = 1;
    listing.k = 3;
    gembed_triple_ranking ranking = {.struct_size = sizeof ranking};
    gembed_graph *graph = NULL;
    gembed_model *model = NULL;
    gembed_status status =
        input_triples(nodes_to_rank(given), nodes_to_rank(given), 3, given->seed, &graph, err);
    if (status == GEMBED_OK) status = input_model(graph, &options, given->seed, &model, err);
    if (status == GEMBED_OK)
        status = gembed_evaluate_triples(model, graph, &scoring, NULL, &ranking, NULL, NULL, err);
    answer_add_doubles(out, (double[]){ranking.mean_rank, ranking.tail_mrr, ranking.head_mrr}, 3);
    if (status == GEMBED_OK)
        status = gembed_predict_triples(model, graph, 0, GEMBED_HEADS, NULL, 0, &listing, NULL, add_answers,
                                        out, err);
    gembed_model_free(model);
    gembed_graph_free(graph);
    return status;
}

const family triple_ranking_family = {run_triple_ranking, 4, .tolerance = 1e-9};

static gembed_status measure_risk(const trial *given, const gembed_graph *graph, const gembed_model *model,
                                  answer *out, gembed_error *err) {
    gembed_bound_options options;
    gembed_bound_options_init(&options, sizeof options);
    options.device = given->on->info.name;
    options.threads = 1;
    gembed_risk risk = {.struct_size = sizeof risk};
    const gembed_status status =
        gembed_measure_risk(model, graph, &options, given->quick ? 200 : 20000, NULL, &risk, err);
    answer_add_doubles(out, (double[]){risk.risk_estimate, risk.expected_risk}, 2);
    return status;
}

/* On so small a graph the expected risk is exact, which takes a kernel of its own. */
static gembed_status run_risks(const trial *given, answer *out, gembed_error *err) {
    trial own = *given;
    while (!traits_of((gembed_space)own.index)->has_risk) own.index = (own.index + 1) % SPACE_COUNT;
    return score_model(&own, given->quick ? 16 : 100, measure_risk, out, err);
}

const family risks_family = {run_risks, SPACE_COUNT, 1e-8, .same_on_any_cpu = true};
