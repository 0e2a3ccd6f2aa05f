/* A rank's share of a graph: every name, and the arcs that leave its own nodes. Its info is the whole
 * graph's, but for `max_degree`. */
#ifndef GEMBED_DATA_SHARD_H
#define GEMBED_DATA_SHARD_H

#include "comm/comm.h"
#include "data/graph.h"

/* Empties `listed`, and adds to `kept` the arcs that are this rank's. */
gembed_status shard_sift(const comm *ranks, bool directed, edge_list *listed, edge_list *kept,
                         gembed_error *err);

/* For a directed graph that was built from those arcs. */
gembed_status shard_add_up(comm *ranks, bool directed, gembed_graph *graph, gembed_error *err);

/* Drops the other ranks' arcs from those of a whole graph that training draws. */
void shard_cut(const comm *ranks, gembed_graph *graph);

/* What arcs_checksum() gives for the whole graph. */
gembed_status shard_checksum(comm *ranks, const adjacency *arcs, uint64_t *checksum, gembed_error *err);

#endif
