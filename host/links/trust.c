#include "links/trust.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "common/random.h"
#include "links/compare.h"
#include "links/link_graph.h"

/* In standard errors. A graph with nothing to predict should very seldom seem to have something. */
static const double clear_of_chance = 3, clear_of_popularity = 2;

uint64_t list_length(const uint32_t *ranks, uint64_t count, uint32_t percent) {
    const uint64_t place = ((count + 1) * percent + 99) / 100;
    return place <= count ? ranks[place - 1] : 0;
}

static double log_beta(double a, double b) {
    int sign = 0;
    return lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
}

double hits_bound(uint64_t hits, uint64_t count, uint64_t future) {
    if (hits == 0) return 0;
    const double a = (double)hits, b = (double)(count - hits + 1), n = (double)future;
    uint64_t least = 0;
    for (double below = 0; least < future; least++) { /* the beta-binomial distribution */
        const double k = (double)least;
        below += exp(log_beta(k + a, n - k + b) - log_beta(a, b) - log_beta(k + 1, n - k + 1)) / (n + 1);
        if (below > 1 - GEMBED_HITS_CONFIDENCE) break;
    }
    return fmax(0, (double)least - 1) / n; /* with more links, rounding could cost a hit */
}

typedef struct {
    uint32_t *ranks;
    uint64_t count, hits;
} rank_sample;

static void sample_add(rank_sample *sample, uint32_t rank) {
    sample->ranks[sample->count++] = rank;
    sample->hits += rank <= 10;
}

/* Of the edges, each taken in one direction. */
typedef struct {
    rank_sample all, trained;    /* the second has those whose ends both have a training edge */
    double shares_before;        /* of the rivals, which at random is uniform */
    double gains, squared_gains; /* in reciprocal rank, over popularity */
} evidence;

/* The two directions of an edge have much the same rank, so they are not two draws. */
static uint64_t arc_to_take(const gembed_graph *tested, link_kind kind, edge_ends *ends, uint64_t seed) {
    const bool turned =
        kind == LINKS_BIPARTITE
            ? side_of_node(&tested->names, ends->source) != SIDE_LEFT
            : kind == LINKS_UNDIRECTED && shuffle_key(seed, join_words(ends->source, ends->target)) >> 63;
    if (turned) *ends = (edge_ends){ends->target, ends->source};
    const adjacency *arcs = &tested->arcs;
    const uint32_t *found = bsearch(&ends->target, arcs->targets + arcs->offsets[ends->source],
                                    adjacency_degree(arcs, ends->source), sizeof *found, compare_nodes);
    return found ? (uint64_t)(found - arcs->targets) : UINT64_MAX;
}

static void gather(const link_ranks *ranks, const gembed_graph *tested, link_kind kind,
                   const uint8_t *is_trained, uint64_t seed, evidence *found) {
    for (listed_edge edge = {.graph = tested}; listed_edge_next(&edge);) {
        const uint64_t arc = arc_to_take(tested, kind, &edge.ends, seed);
        if (arc == UINT64_MAX) continue; /* it runs from right to left */
        const uint32_t halves = ranks->halves[BY_RANKER][arc], rank = 1 + (halves + 1) / 2;
        const uint32_t rivals = ranks->rivals[edge.ends.source];
        sample_add(&found->all, rank);
        if (bit_is_set(is_trained, edge.ends.source) && bit_is_set(is_trained, edge.ends.target))
            sample_add(&found->trained, rank);
        found->shares_before += (halves + 1.0) / (2.0 * rivals + 2);
        const double gain = 2 / (2.0 + halves) - 2 / (2.0 + ranks->halves[BY_POPULARITY][arc]);
        found->gains += gain;
        found->squared_gains += gain * gain;
    }
    qsort(found->all.ranks, found->all.count, sizeof(uint32_t), compare_nodes);
    qsort(found->trained.ranks, found->trained.count, sizeof(uint32_t), compare_nodes);
}

/* The theorem is exact for one of the samples and users can check the other, so a statement must hold for
 * both. */
static uint64_t length_for_both(const evidence *found, uint32_t percent) {
    const uint64_t all = list_length(found->all.ranks, found->all.count, percent);
    const uint64_t trained = list_length(found->trained.ranks, found->trained.count, percent);
    return trained == 0 || trained > all ? trained : all;
}

static gembed_held_out conclude(const link_ranks *ranks, const evidence *found) {
    const gembed_ranking *by = ranks->metrics;
    const uint64_t edges = found->all.count;
    const double count = (double)edges;
    const bool beats_chance = count / 2 - found->shares_before > clear_of_chance * sqrt(count / 12);
    return (gembed_held_out){
        .edges = edges,
        .map = by[BY_RANKER].map,
        .hits_at_10 = by[BY_RANKER].hits_at_10,
        .auc = isnan(by[BY_RANKER].auc) ? 0.5 : by[BY_RANKER].auc,
        .vectors_map = by[BY_VECTORS].map,
        .vectors_hits_at_10 = by[BY_VECTORS].hits_at_10,
        .baseline_map = by[BY_BASELINE].map,
        .baseline_hits_at_10 = by[BY_BASELINE].hits_at_10,
        .popularity_map = by[BY_POPULARITY].map,
        .popularity_hits_at_10 = by[BY_POPULARITY].hits_at_10,
        .hits_at_10_bound = fmin(hits_bound(found->all.hits, edges, edges),
                                 hits_bound(found->trained.hits, found->trained.count, edges)),
        .list_length_50 = length_for_both(found, 50),
        .list_length_80 = length_for_both(found, 80),
        .list_length_90 = length_for_both(found, 90),
        .beats_chance = beats_chance,
        .beats_popularity = beats_chance && found->gains > clear_of_popularity * sqrt(found->squared_gains)};
}

gembed_status measure_held_out(const gembed_model *model, const gembed_graph *known,
                               const gembed_graph *trained, const gembed_graph *tested,
                               const gembed_train_options *run, const gembed_monitor *monitor,
                               gembed_held_out *held_out, gembed_error *err) {
    gembed_eval_options options;
    gembed_eval_options_init(&options, sizeof options);
    options.device = run->device;
    options.threads = run->threads;
    options.known = known;
    link_ranks ranks = {0};
    evidence found = {.all.ranks = allocate(tested->info.edges, sizeof(uint32_t)),
                      .trained.ranks = allocate(tested->info.edges, sizeof(uint32_t))};
    uint8_t *is_trained = adjacency_mark_ends(&trained->arcs);
    const gembed_status status =
        found.all.ranks && found.trained.ranks && is_trained
            ? rank_links(model, tested, &options, ((1 << PREDICTORS) - 1) | BASELINES_WITHHOLD, monitor,
                         &ranks, err)
            : OUT_OF_MEMORY(err, "the calibration");
    if (status == GEMBED_OK) {
        gather(&ranks, tested, link_kind_of(model), is_trained, run->seed, &found);
        *held_out = conclude(&ranks, &found);
    }
    link_ranks_free(&ranks);
    free(found.all.ranks);
    free(found.trained.ranks);
    free(is_trained);
    return status;
}
