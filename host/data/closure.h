#ifndef GEMBED_DATA_CLOSURE_H
#define GEMBED_DATA_CLOSURE_H

#include "data/graph.h"

/* Gives each node of a directed graph an arc to every other node that it can reach, and drops the weights.
 * Refuses a result that needs more than `memory_bytes`. After a failure the graph can only be freed. */
gembed_status graph_close(gembed_graph *graph, uint64_t memory_bytes, const gembed_monitor *monitor,
                          gembed_error *err);

#endif
