#ifndef GEMBED_GRAPH_GRAPH_H
#define GEMBED_GRAPH_GRAPH_H

#include "gembed/graph.h"
#include "graph/adjacency.h"
#include "graph/edge_list.h"
#include "graph/names.h"

struct gembed_graph {
    name_table names;
    adjacency arcs; /* an undirected edge is two arcs */
    gembed_graph_info info;
    /* What an undirected graph remembers of how it was listed; listed_edges.h reads it. */
    uint8_t *turned; /* a bit for each edge that first came with its higher node first; may be NULL */
    uint64_t listed_both_ways; /* repeats that ran the other way */
};

/* Leaves room for the sums that samplers form from the weights. */
#define MAX_TOTAL_WEIGHT 1e300

/* Builds a graph: drops loops and zero weights, and merges repeats. Every edge's ends must be in `names`, and
 * no weight may be negative. Takes over both arguments and leaves them empty, even on failure. */
gembed_status graph_build(name_table *names, edge_list *edges, bool directed, shared_work work,
                          const gembed_monitor *monitor, gembed_graph **graph, gembed_error *err);

/* The same on one thread, unwatched. */
gembed_status graph_from_edges(name_table *names, edge_list *edges, bool directed, gembed_graph **graph,
                               gembed_error *err);

/* For a graph of the same edges over other node numbers. */
void graph_copy_reading(gembed_graph *copy, const gembed_graph *graph);

/* Sets the members of `info` that follow from the arcs and from `info.directed`. */
gembed_status graph_measure(gembed_graph *graph, shared_work *work, gembed_error *err);

#endif
