/* Edges as they were listed, before they become a graph. A zeroed list is empty and ready. */
#ifndef GEMBED_GRAPH_EDGE_LIST_H
#define GEMBED_GRAPH_EDGE_LIST_H

#include "gembed/core.h"

typedef struct {
    uint32_t source;
    uint32_t target;
} edge_ends;

typedef struct {
    uint64_t count;
    uint64_t capacity;
    edge_ends *ends;
    double *weights; /* NULL until an edge is given a weight */
} edge_list;

/* Adds an edge with no weight of its own: it weighs 1 if others have weights. */
gembed_status edge_list_add(edge_list *edges, uint32_t source, uint32_t target, gembed_error *err);

gembed_status edge_list_add_weighted(edge_list *edges, uint32_t source, uint32_t target, double weight,
                                     gembed_error *err);

/* Adds `count` edges for the caller to fill in: their weights too, if the list has any or `weighted` is set.
 */
gembed_status edge_list_extend(edge_list *edges, uint64_t count, bool weighted, gembed_error *err);

void edge_list_free(edge_list *edges);

#endif
