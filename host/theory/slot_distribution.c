#include "theory/slot_distribution.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "methods/sgd/tables.h"

static void fill_marginal(const slot_distribution *distribution, const adjacency *arcs, double *marginal) {
    for (uint32_t node = 0; node < arcs->node_count; node++) {
        double chance = distribution->nonarc_chance * (arcs->node_count - 1 - adjacency_degree(arcs, node));
        for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++)
            chance += chance_of_arc(distribution, arcs, arc);
        marginal[node] = chance;
    }
}

static void draw_by_kind(slot_distribution *distribution, double arc_odds, double nonarc_odds) {
    const adjacency *arcs = &distribution->graph->arcs;
    const double total =
        arc_odds * (double)adjacency_arc_count(arcs) + nonarc_odds * (double)adjacency_nonarc_count(arcs);
    distribution->arc_chance = arc_odds / total;
    /* In a complete graph it would only cancel out of each sum, at a loss of precision. */
    distribution->nonarc_chance = adjacency_nonarc_count(arcs) ? nonarc_odds / total : 0;
    fill_marginal(distribution, arcs, distribution->source);
    fill_marginal(distribution, distribution->incoming, distribution->target);
}

static void draw_by_popularity(slot_distribution *distribution, const slot_distribution *positive,
                               double alpha) {
    const uint32_t nodes = distribution->graph->arcs.node_count;
    double max = 0, total = 0;
    distribution->independent = true;
    distribution->source = positive->source;
    for (uint32_t node = 0; node < nodes; node++) max = fmax(max, positive->target[node]);
    for (uint32_t node = 0; node < nodes; node++) {
        distribution->target[node] = pow(positive->target[node] / max, alpha);
        total += distribution->target[node];
    }
    for (uint32_t node = 0; node < nodes; node++) distribution->target[node] /= total;
}

gembed_status slot_distributions_build(const gembed_graph *graph, const gembed_train_options *options,
                                       slot_distributions *distributions, gembed_error *err) {
    const size_t nodes = graph->arcs.node_count;
    double *marginals = allocate(4 * nodes, sizeof *marginals);
    *distributions = (slot_distributions){.marginals = marginals};
    if (!marginals) return OUT_OF_MEMORY(err, "the sampler's chances");
    const bool directed = graph->info.directed;
    gembed_status status =
        directed ? adjacency_transpose(&graph->arcs, &distributions->transposed, err) : GEMBED_OK;
    if (status != GEMBED_OK) return status;
    const adjacency *incoming = directed ? &distributions->transposed : &graph->arcs;
    distributions->positive = (slot_distribution){graph, incoming, marginals, marginals + nodes,
                                                  .follows_weights = graph->arcs.weights != NULL};
    distributions->negative =
        (slot_distribution){graph, incoming, marginals + 2 * nodes, .target = marginals + 3 * nodes};
    draw_by_kind(&distributions->positive, 1, options->noise_positive);
    if (options->sampler == GEMBED_SAMPLER_SKIPGRAM)
        draw_by_popularity(&distributions->negative, &distributions->positive, options->alpha);
    else
        draw_by_kind(&distributions->negative, options->noise_negative, 1);
    return GEMBED_OK;
}

void slot_distributions_free(slot_distributions *distributions) {
    adjacency_free(&distributions->transposed);
    free(distributions->marginals);
    *distributions = (slot_distributions){0};
}

void slot_distribution_fill_chances(const slot_distribution *distribution, double *matrix) {
    const adjacency *arcs = &distribution->graph->arcs;
    const size_t nodes = arcs->node_count;
    for (size_t i = 0; i < nodes; i++) {
        double *row = matrix + i * nodes;
        for (size_t j = 0; j < nodes; j++)
            row[j] = distribution->independent ? distribution->source[i] * distribution->target[j]
                                               : distribution->nonarc_chance;
        for (uint64_t arc = arcs->offsets[i]; !distribution->independent && arc < arcs->offsets[i + 1]; arc++)
            row[arcs->targets[arc]] = chance_of_arc(distribution, arcs, arc);
        if (!distribution->independent) row[i] = 0;
    }
}

static double root_sum(const double *chances, uint32_t count) {
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) sum += sqrt(chances[i]);
    return sum;
}

/* Over the pairs that hold this node, by merging its outgoing and incoming arcs. */
static double root_sum_at(const slot_distribution *distribution, uint32_t node) {
    const adjacency *out = &distribution->graph->arcs, *in = distribution->incoming;
    uint64_t leaving = out->offsets[node], arriving = in->offsets[node];
    uint32_t strangers = out->node_count - 1;
    double sum = 0;
    for (; leaving < out->offsets[node + 1] || arriving < in->offsets[node + 1]; strangers--) {
        const uint32_t to = leaving < out->offsets[node + 1] ? out->targets[leaving] : UINT32_MAX;
        const uint32_t from = arriving < in->offsets[node + 1] ? in->targets[arriving] : UINT32_MAX;
        const double forth =
            to <= from ? chance_of_arc(distribution, out, leaving++) : distribution->nonarc_chance;
        const double back =
            from <= to ? chance_of_arc(distribution, in, arriving++) : distribution->nonarc_chance;
        sum += sqrt(forth + back);
    }
    return sum + strangers * sqrt(2 * distribution->nonarc_chance);
}

double slot_distribution_root_sum(const slot_distribution *distribution) {
    const uint32_t nodes = distribution->graph->arcs.node_count;
    if (distribution->independent)
        return root_sum(distribution->source, nodes) * root_sum(distribution->target, nodes);
    double sum = 0;
    for (uint32_t node = 0; node < nodes; node++) sum += root_sum_at(distribution, node);
    return sum / 2;
}
