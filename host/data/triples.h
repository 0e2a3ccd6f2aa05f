/* Graphs whose edges have relations. */
#ifndef GEMBED_DATA_TRIPLES_H
#define GEMBED_DATA_TRIPLES_H

#include "data/graph.h"

/* graph_build() for a list of triples, which keeps loops and merges repeats. It takes over `relations` too,
 * which must have one at least. */
gembed_status graph_build_triples(name_table *names, name_table *relations, edge_list *edges,
                                  shared_work work, const gembed_monitor *monitor, gembed_graph **graph,
                                  gembed_error *err);

void triple_set_free(triple_set *set);

/* The nodes that a map leads to from one node, ascending. */
typedef struct {
    const uint32_t *nodes;
    uint32_t count;
} answer_list;

/* Empty for a NULL graph. */
answer_list answers_of(const gembed_graph *graph, uint32_t anchor, uint32_t map);

#endif
