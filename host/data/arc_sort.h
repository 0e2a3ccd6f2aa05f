/* The passes of a stable counting sort of arcs into rows, for many threads. */
#ifndef GEMBED_DATA_ARC_SORT_H
#define GEMBED_DATA_ARC_SORT_H

#include "base/work.h"
#include "data/adjacency.h"

/* Adds 1 to `counts[key]` for each key, whatever its mark. */
void count_keys(shared_work *work, key_list list, uint64_t *counts);

/* Both do adjacency_append for each arc in turn, from its target to its source. The second leaves out the
 * targets or the weights if `rows` has none, and moves an arc's mark to its new target. */
void append_reversed_edges(shared_work *work, const edge_list *edges, adjacency *rows);
void append_reversed_arcs(shared_work *work, const adjacency *arcs, adjacency *rows);

static inline key_list edge_targets(const edge_list *edges) {
    return (key_list){edges->count ? &edges->ends->target : NULL, sizeof(edge_ends) / sizeof(uint32_t),
                      edges->count};
}

static inline key_list arc_targets(const adjacency *arcs) {
    return (key_list){arcs->targets, 1, adjacency_arc_count(arcs)};
}

#endif
