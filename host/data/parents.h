/* The direct edges of a hierarchy whose arcs run from a node to its ancestors, or to some of them. */
#ifndef GEMBED_DATA_PARENTS_H
#define GEMBED_DATA_PARENTS_H

#include "data/graph.h"

/* A bit for each arc, set unless another target of its source has an arc to the same node. A node that has
 * arcs keeps one, even on a cycle. NULL if memory runs out. */
uint8_t *mark_direct_arcs(const adjacency *arcs);

/* The same nodes, with those arcs. */
gembed_status graph_of_parents(const gembed_graph *graph, gembed_graph **parents, gembed_error *err);

/* The edges of `graph` that are direct among its own and those of `known`, over the nodes of both. */
gembed_status graph_of_new_parents(const gembed_graph *graph, const gembed_graph *known,
                                   gembed_graph **parents, gembed_error *err);

/* Weights for a closure's arcs, which the caller frees: `weight` for the direct ones, and 1 for the rest.
 * NULL if memory runs out. */
double *weigh_direct_arcs(const adjacency *arcs, double weight, double *total);

#endif
