/* The chance of each ordered pair in a positive and in a negative slot, held in memory linear in the
 * edges. */
#ifndef GEMBED_THEORY_SLOT_DISTRIBUTION_H
#define GEMBED_THEORY_SLOT_DISTRIBUTION_H

#include "data/graph.h"
#include "gembed/train.h"

typedef struct {
    const gembed_graph *graph;
    /* The arcs by their target. In an undirected graph these are its own. */
    const adjacency *incoming;
    double *source, *target; /* each node's chance of being that end */
    /* The two ends are independent, and may be one node. Otherwise the chance goes by the kind of pair. */
    bool independent;
    bool follows_weights;
    double arc_chance; /* for an arc of the mean weight */
    double nonarc_chance;
} slot_distribution;

typedef struct {
    slot_distribution positive, negative;
    adjacency transposed;
    double *marginals;
} slot_distributions;

/* For resolved options. The distributions point into the graph and into themselves, and are safe to free
 * after a failure. */
gembed_status slot_distributions_build(const gembed_graph *graph, const gembed_train_options *options,
                                       slot_distributions *distributions, gembed_error *err);
void slot_distributions_free(slot_distributions *distributions);

/* `arcs` are the graph's or the incoming ones. */
static inline double chance_of_arc(const slot_distribution *distribution, const adjacency *arcs,
                                   uint64_t arc) {
    if (!distribution->follows_weights) return distribution->arc_chance;
    const gembed_graph_info *info = &distribution->graph->info;
    return distribution->arc_chance * (double)info->edges * (arcs->weights[arc] / info->total_weight);
}

/* Writes the chance of every ordered pair, at source * nodes + target. */
void slot_distribution_fill_chances(const slot_distribution *distribution, double *matrix);

/* The sum, over the pairs, of the square root of their chance. A pair and its reverse have one dissimilarity,
 * so they count as one unless the ends are independent. */
double slot_distribution_root_sum(const slot_distribution *distribution);

#endif
