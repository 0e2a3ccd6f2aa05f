#include "links/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "eval/leaks.h"
#include "eval/metrics.h"
#include "eval/ranking.h"
#include "links/best.h"
#include "links/queries.h"
#include "model/relations.h"

/* The baselines are exact unless one step has more arcs than this. */
enum { BASELINE_ARCS = 1 << 21 };

/* Of RP3beta (Paudel, Christoffel, Newell and Bernstein 2016). */
static const float walk_discount = -0.4f;

typedef struct {
    link_ranks *ranks;
    link_graph graph;
    matched_graph edges;
    uint64_t *queries;
    size_t query_count;
    bool baselines_withhold;
    scored_pair *targets; /* these two are scratch, with a place for each arc */
    uint32_t *tallies;
} link_comparison;

/* One query's targets, against which its rivals are counted. */
typedef struct {
    uint32_t query, count;
    uint64_t first_arc;
    scored_pair *targets; /* a node, and its arc's place after the first */
    uint32_t *tallies;
} target_list;

static target_list targets_of(const link_comparison *self, size_t index) {
    const uint32_t query = (uint32_t)self->queries[index];
    matched_targets each = matched_targets_of(&self->edges, query);
    target_list list = {query, 0, each.arc, self->targets + each.arc, self->tallies + each.arc};
    for (uint32_t node = 0; matched_next(&each, &node);) {
        list.tallies[list.count] = 0;
        list.targets[list.count++] = (scored_pair){0, node, (uint32_t)(each.arc - 1 - list.first_arc)};
    }
    return list;
}

static uint32_t targets_above(const target_list *list, double score, bool or_equal) {
    uint32_t low = 0;
    for (uint32_t high = list->count; low < high;) {
        const uint32_t middle = (low + high) / 2;
        if (list->targets[middle].score > score || (or_equal && list->targets[middle].score == score))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The targets are sorted. A negative count takes nodes out again. */
static void tally(const target_list *list, double score, int64_t count) {
    if (score < list->targets[list->count - 1].score) return;
    const uint32_t first_tied = targets_above(list, score, false),
                   first_behind = targets_above(list, score, true);
    list->tallies[first_tied] += (uint32_t)count;
    if (first_behind < list->count) list->tallies[first_behind] += (uint32_t)count;
}

static void record(const target_list *list, uint32_t *halves) {
    for (uint32_t i = 0, sum = 0; i < list->count; i++) {
        sum += list->tallies[i];
        halves[list->first_arc + list->targets[i].target] = sum;
    }
}

typedef double node_score(const void *context, uint32_t node);

/* Counts the rivals, once every node of the query's possible targets has been tallied. */
static void take_out_others(const link_comparison *self, const target_list *list, node_score *score,
                            const void *context) {
    if (self->graph.kind != LINKS_BIPARTITE) tally(list, score(context, list->query), -1);
    for (uint32_t i = 0; i < list->count; i++) tally(list, list->targets[i].score, -1);
    uint32_t node = 0;
    for (matched_targets each = matched_targets_of(&self->graph.known, list->query);
         matched_next(&each, &node);)
        if (!matched_has_arc(&self->edges, list->query, node)) tally(list, score(context, node), -1);
}

static void score_targets(const target_list *list, node_score *score, const void *context) {
    for (uint32_t i = 0; i < list->count; i++)
        list->targets[i].score = score(context, list->targets[i].source);
    sort_pairs(list->targets, list->count);
}

static double popularity_of(const void *graph, uint32_t node) {
    return link_degree(graph, FOLLOW_IN, node);
}

static void rank_by_popularity(const link_comparison *self, size_t index) {
    const target_list list = targets_of(self, index);
    const node_span all = possible_targets(&self->graph, list.query);
    score_targets(&list, popularity_of, &self->graph);
    for (uint32_t first = 0, end = 0; first < all.count; first = end) { /* a run of one degree at a time */
        const double degree = popularity_of(&self->graph, all.nodes[first]);
        end = first + 1;
        for (uint32_t stride = 1; stride > 0;)
            if (stride <= all.count - end &&
                popularity_of(&self->graph, all.nodes[end + stride - 1]) == degree) {
                end += stride;
                stride *= 2;
            } else {
                stride /= 2;
            }
        tally(&list, degree, end - first);
    }
    take_out_others(self, &list, popularity_of, &self->graph);
    record(&list, self->ranks->halves[BY_POPULARITY]);
}

static const walk_ends *baseline_ends(const shortlist *scratch) {
    return &scratch->walks[scratch->graph->kind == LINKS_BIPARTITE ? 2 : 1];
}

static double baseline_of(const void *context, uint32_t node) {
    const shortlist *scratch = context;
    if (scratch->places[node] == 0) return 0;
    const walk_sums *sums = &baseline_ends(scratch)->sums[scratch->places[node] - 1];
    if (scratch->graph->kind != LINKS_BIPARTITE) return (double)sums->by[BY_LOG];
    return (double)(sums->by[BY_DEGREE] *
                    powf((float)link_degree(scratch->graph, FOLLOW_BOTH, node), walk_discount));
}

static void rank_by_baseline(const link_comparison *self, shortlist *scratch, size_t index) {
    const target_list list = targets_of(self, index);
    const adjacency *arcs = self->graph.arcs[FOLLOW_BOTH];
    const walk_ends *ends = baseline_ends(scratch);
    walks_begin(arcs, list.query, BASELINE_ARCS, scratch->walks);
    for (walk_ends *each = scratch->walks; each < ends; each++)
        walks_extend(arcs, each, BASELINE_ARCS, scratch->places, each + 1);
    for (uint32_t i = 0; i < ends->count; i++) scratch->places[ends->nodes[i]] = i + 1;
    score_targets(&list, baseline_of, scratch);
    for (uint32_t i = 0; i < ends->count; i++) tally(&list, baseline_of(scratch, ends->nodes[i]), 1);
    tally(&list, 0, possible_targets(&self->graph, list.query).count - ends->count);
    take_out_others(self, &list, baseline_of, scratch);
    for (uint32_t i = 0; i < ends->count; i++) scratch->places[ends->nodes[i]] = 0;
    record(&list, self->ranks->halves[BY_BASELINE]);
}

static void rank_by_baselines(void *user, shortlist *scratch, size_t first, size_t index, node_span nearest) {
    const link_comparison *self = user;
    (void)first;
    (void)nearest;
    if (self->ranks->halves[BY_BASELINE]) rank_by_baseline(self, scratch, index);
    if (self->ranks->halves[BY_POPULARITY]) rank_by_popularity(self, index);
}

/* Nodes that are no candidates follow them all, in the order of the vectors. */
static void rank_by_ranker(void *user, shortlist *list, size_t first, size_t index, node_span nearest) {
    const link_comparison *self = user;
    const gembed_model *model = self->graph.model;
    const target_list own = targets_of(self, index);
    (void)first;
    shortlist_gather(list, own.query, nearest);
    shortlist_rank(list, model->ranker);
    const shortlisted *rivals[MAX_CANDIDATES];
    uint32_t rival_count = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const uint32_t node = list->candidates[i].node;
        list->places[node] = i + 1;
        if (!matched_has_arc(&self->edges, own.query, node) &&
            !matched_has_arc(&self->graph.known, own.query, node))
            rivals[rival_count++] = &list->candidates[i];
    }
    for (const scored_pair *target = own.targets; target < own.targets + own.count; target++) {
        const uint64_t arc = own.first_arc + target->target;
        const uint32_t place = list->places[target->source];
        const double score =
            place ? list->candidates[place - 1].score : closeness_of(model, own.query, target->source);
        uint32_t halves = 0;
        for (uint32_t i = 0; i < rival_count; i++) {
            const double other = place ? rivals[i]->score : rivals[i]->closeness;
            halves += (other > score) + (other >= score);
        }
        const uint32_t by_vectors = self->ranks->halves[BY_VECTORS][arc];
        self->ranks->halves[BY_RANKER][arc] =
            place ? halves : 2 * rival_count + (by_vectors > halves ? by_vectors - halves : 0);
    }
    for (uint32_t i = 0; i < list->count; i++) list->places[list->candidates[i].node] = 0;
}

static void average(const link_comparison *self, predictor by, uint64_t k, double started) {
    link_ranks *ranks = self->ranks;
    if (!ranks->halves[by]) return;
    metric_sums sums = {.k = k};
    for (size_t index = 0; index < self->query_count; index++) {
        const target_list list = targets_of(self, index);
        for (uint32_t i = 0; i < list.count; i++)
            list.tallies[i] = ranks->halves[by][list.first_arc + list.targets[i].target];
        qsort(list.tallies, list.count, sizeof *list.tallies, compare_nodes);
        metrics_add(&sums, list.tallies, list.count, ranks->rivals[list.query]);
    }
    ranks->metrics[by] = ranks->metrics[BY_VECTORS];
    metrics_average(&sums, &ranks->metrics[by]);
    ranks->metrics[by].seconds = clock_seconds() - started;
}

static gembed_status run_pass(link_comparison *self, const link_ranker *ranker,
                              const gembed_eval_options *options, const gembed_monitor *monitor,
                              gembed_error *err) {
    const gembed_model *model = self->graph.model;
    const candidate_rule rule = ranker ? ranker->rule : (candidate_rule){BASELINE_ARCS, 0};
    const double started = clock_seconds();
    device on;
    link_graph_close(&self->graph);
    gembed_status status = link_graph_open(model, self->baselines_withhold ? model->ranker : ranker,
                                           options->known, options->threads, &self->graph, err);
    if (status == GEMBED_OK)
        status = device_for_links(model, options->device, options->threads,
                                  rule.nearest ? (double)self->query_count : 0, NULL, &on, err);
    if (status == GEMBED_OK)
        status =
            query_pass_run(&(query_pass){ranker ? "scoring the ranker" : "scoring baselines", &self->graph,
                                         rule, &on, self->queries, self->query_count, MAX_QUERY_BLOCK,
                                         ranker ? rank_by_ranker : rank_by_baselines, NULL, self},
                           monitor, err);
    for (predictor by = BY_RANKER; status == GEMBED_OK && by < PREDICTORS; by++)
        if ((by == BY_RANKER) == (ranker != NULL)) average(self, by, options->k, started);
    return status;
}

static gembed_status rank_otherwise(const gembed_model *model, const gembed_graph *edges,
                                    const gembed_eval_options *options, bool baselines_withhold,
                                    const gembed_monitor *monitor, link_ranks *ranks, gembed_error *err) {
    const uint64_t arcs = adjacency_arc_count(&edges->arcs);
    link_comparison self = {ranks,
                            .graph.model = model,
                            .baselines_withhold = baselines_withhold,
                            .queries = allocate(ranks->metrics[BY_VECTORS].queries, sizeof *self.queries),
                            .targets = allocate(arcs, sizeof *self.targets),
                            .tallies = allocate(arcs, sizeof *self.tallies)};
    gembed_status status = self.queries && self.targets && self.tallies
                               ? match_graph(model, edges, &self.edges, err)
                               : OUT_OF_MEMORY(err, "ranking");
    for (uint32_t node = 0; status == GEMBED_OK && node < model->names.count; node++)
        if (ranks->rivals[node] != NOT_RANKED) self.queries[self.query_count++] = node;
    if (status == GEMBED_OK && ranks->halves[BY_RANKER])
        status = run_pass(&self, model->ranker, options, monitor, err);
    if (status == GEMBED_OK && (ranks->halves[BY_BASELINE] || ranks->halves[BY_POPULARITY]))
        status = run_pass(&self, NULL, options, monitor, err);
    link_graph_close(&self.graph);
    matched_graph_free(&self.edges);
    free(self.queries);
    free(self.targets);
    free(self.tallies);
    return status;
}

static uint32_t *unranked(uint64_t count) {
    uint32_t *places = allocate(count, sizeof *places);
    return places ? memset(places, 0xff, count * sizeof *places) : NULL;
}

gembed_status rank_links(const gembed_model *model, const gembed_graph *edges,
                         const gembed_eval_options *options, unsigned wanted, const gembed_monitor *monitor,
                         link_ranks *ranks, gembed_error *err) {
    *ranks = (link_ranks){.metrics[BY_VECTORS].struct_size = sizeof(gembed_ranking),
                          .rivals = unranked(model->names.count)};
    bool whole = ranks->rivals;
    for (predictor by = BY_VECTORS; whole && by < PREDICTORS; by++)
        if (by == BY_VECTORS || wanted >> by & 1)
            whole = (ranks->halves[by] = unranked(adjacency_arc_count(&edges->arcs)));
    if (!whole) return OUT_OF_MEMORY(err, "ranking");
    const ranking_details details = {.halves = ranks->halves[BY_VECTORS], .rivals = ranks->rivals};
    const gembed_status status =
        evaluate_by_query(model, edges, options, monitor, &ranks->metrics[BY_VECTORS], details, err);
    return status == GEMBED_OK
               ? rank_otherwise(model, edges, options, wanted & BASELINES_WITHHOLD, monitor, ranks, err)
               : status;
}

void link_ranks_free(link_ranks *ranks) {
    for (predictor by = BY_VECTORS; by < PREDICTORS; by++) free(ranks->halves[by]);
    free(ranks->rivals);
}

static gembed_status check_request(const gembed_model *model, const gembed_graph *edges,
                                   const gembed_eval_options *options, unsigned wanted, gembed_error *err) {
    if (!options->known || options->features || options->target_view != GEMBED_DEFAULT)
        return FAILURE(
            err, GEMBED_ERROR_ARGUMENT,
            "the ranker and the baselines need --known, and take neither --features nor --target-view");
    if (wanted >> BY_RANKER & 1 && !model->ranker)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "the model has no ranker; train --task links fits one");
    if (wanted > 1 << BY_VECTORS && link_kind_of(model) == LINKS_BIPARTITE && !edges->info.bipartite)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "the model is bipartite, and a held-out edge does not join its two sides");
    return ranker_check(model, err);
}

gembed_status gembed_evaluate_links(const gembed_model *model, const gembed_graph *edges,
                                    const gembed_eval_options *options, const gembed_monitor *monitor,
                                    gembed_ranking *vectors, gembed_ranking *ranker, gembed_ranking *baseline,
                                    gembed_ranking *popularity, gembed_error *err) {
    if (refuse_triples(model, edges, "ranking plain links", err) != GEMBED_OK) return GEMBED_ERROR_ARGUMENT;
    gembed_ranking *const results[PREDICTORS] = {vectors, ranker, baseline, popularity};
    unsigned wanted = 0;
    for (predictor by = BY_VECTORS; by < PREDICTORS; by++) wanted |= (unsigned)(results[by] != NULL) << by;
    gembed_eval_options settings;
    link_ranks ranks = {0};
    gembed_status status = eval_options_import(options, &settings, err);
    if (status == GEMBED_OK) status = check_request(model, edges, &settings, wanted, err);
    if (status == GEMBED_OK) status = warn_of_other_training(model, edges, settings.known, monitor, err);
    if (status == GEMBED_OK) status = rank_links(model, edges, &settings, wanted, monitor, &ranks, err);
    for (predictor by = BY_VECTORS; status == GEMBED_OK && by < PREDICTORS; by++)
        sized_export(results[by], &ranks.metrics[by]);
    link_ranks_free(&ranks);
    return status;
}
