/* Builds the tables that a sampler draws from. */
#ifndef GEMBED_METHODS_SGD_TABLES_H
#define GEMBED_METHODS_SGD_TABLES_H

#include "common/samplers.h"
#include "data/adjacency.h"

typedef struct {
    uint32_t nodes;
    uint64_t arcs;
    uint64_t edges; /* the length of an epoch: half the arcs if they are undirected */
    bool weighted;
    uint32_t relations;
} graph_size;

static inline graph_size size_of_arcs(const adjacency *arcs, uint64_t edges) {
    return (graph_size){arcs->node_count, adjacency_arc_count(arcs), edges, arcs->weights != NULL, 0};
}

static inline bool is_directed(graph_size size) {
    return size.edges == size.arcs;
}

/* In bytes. */
typedef struct {
    double built;
    double borrowed; /* from the arcs */
    double scratch;  /* while they are built */
} table_sizes;

/* `drawn` is 0 unless they are for a part. */
table_sizes sampling_tables_bytes(graph_size size, uint64_t drawn, const gembed_train_options *options);

/* The tables point into `arcs`, which must outlive them. They are safe to free after a failure. A device that
 * works out the sources from the lists needs none. */
gembed_status sampling_tables_build(const adjacency *arcs, bool directed, bool with_sources,
                                    const gembed_train_options *options, const gembed_monitor *monitor,
                                    sampling_tables *tables, gembed_error *err);

/* Those of a whole graph's tables that need no building. */
sampling_tables sampling_tables_borrowed(const adjacency *arcs);

/* The arcs that are drawn from a part of a graph, which lists more. */
typedef struct {
    uint64_t count;
    uint32_t *sources, *targets;
    double *weights; /* may be NULL */
    double
        *in_degrees; /* of the part's nodes in the whole graph, as its weights are scaled; they are used up */
    uint32_t *maps;  /* NULL without relations */
} drawn_arcs;

/* Takes over the sources, the targets and the maps, and leaves them NULL. The options allow no noise. */
gembed_status sampling_tables_for_part(const adjacency *arcs, drawn_arcs *drawn, bool directed,
                                       const gembed_train_options *options, sampling_tables *tables,
                                       gembed_error *err);

void sampling_tables_free(sampling_tables *tables);

/* 1 for arcs without weights. */
double mean_arc_weight(const adjacency *arcs);

#endif
