/* The transition matrix of a random walk that ignores direction and may stay where it is. */
#ifndef GEMBED_METHODS_PROPAGATION_TRANSITIONS_H
#define GEMBED_METHODS_PROPAGATION_TRANSITIONS_H

#include "data/graph.h"

static inline uint64_t transition_count(const gembed_graph *graph) {
    return 2 * graph->info.edges + graph->names.count;
}

/* With B = A + I, or A + A' + I if the graph is directed, and A's weights scaled to a mean of 1: `degrees`
 * gets the sums of B's rows, and `matrix` the rows divided by them. Its rows are unsorted, and may repeat a
 * node. */
gembed_status transitions_build(const gembed_graph *graph, adjacency *matrix, double *degrees,
                                gembed_error *err);

#endif
