/* Builds the tables that a sampler draws from. */
#ifndef GEMBED_TRAIN_TABLES_H
#define GEMBED_TRAIN_TABLES_H

#include "common/samplers.h"
#include "graph/adjacency.h"

/* The tables point into `arcs`, which must outlive them. They are safe to free after a failure. */
gembed_status sampling_tables_build(const adjacency *arcs, bool directed, const gembed_train_options *options,
                                    const gembed_monitor *monitor, sampling_tables *tables,
                                    gembed_error *err);

void sampling_tables_free(sampling_tables *tables);

/* 1 for arcs without weights. */
double mean_arc_weight(const adjacency *arcs);

/* The ordered pairs of different nodes that are no arc. */
static inline uint64_t nonarc_count(const adjacency *arcs) {
    return (uint64_t)arcs->node_count * (arcs->node_count - 1) - adjacency_arc_count(arcs);
}

#endif
