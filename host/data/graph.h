#ifndef GEMBED_DATA_GRAPH_H
#define GEMBED_DATA_GRAPH_H

#include <string.h>

#include "base/memory.h"
#include "data/adjacency.h"
#include "data/names.h"
#include "gembed/graph.h"

/* Zeroed in a graph without relations. */
typedef struct {
    name_table relations;
    uint64_t *sizes; /* the triples of each */
    adjacency arcs;  /* two for each triple, one from either end */
    uint64_t checksum;
} triple_set;

struct gembed_graph {
    name_table names;
    adjacency arcs;     /* an undirected edge is two arcs */
    triple_set triples; /* with relations; `arcs` then joins heads to tails, and `info` counts the triples */
    gembed_graph_info info;
    /* What an undirected graph remembers of how it was listed; listed_edge_next() reads it. */
    uint8_t *reversed; /* a bit for each edge that first came with its higher node first; may be NULL */
    uint64_t listed_both_ways; /* repeats that ran the other way */
    name_table offered;        /* all of a file of display names, for nodes that join the graph later */
};

/* The arcs that training draws. */
static inline const adjacency *graph_drawn_arcs(const gembed_graph *graph) {
    return graph->info.relations ? &graph->triples.arcs : &graph->arcs;
}

/* For a job that has no use for relations. `graph` may be NULL. */
gembed_status graph_refuse_relations(const gembed_graph *graph, const char *job, gembed_error *err);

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

/* Gives the display names that the graph knows to the same ids in another table. */
gembed_status graph_give_display_names(const gembed_graph *graph, name_table *names, gembed_error *err);

/* Sets the members of `info` that follow from the arcs and from `info.directed`. */
gembed_status graph_measure(gembed_graph *graph, shared_work *work, gembed_error *err);

/* Goes through a graph's edges, each once and in the direction in which it was first listed. */

/* Start as `{.graph = graph}`. */
typedef struct {
    const gembed_graph *graph;
    edge_ends ends;
    uint32_t relation; /* of a triple */
    uint64_t number;   /* from 0 */
    uint64_t next_arc, next_number;
    uint32_t row;
} listed_edge;

/* False after the last. */
static inline bool listed_edge_next(listed_edge *edge) {
    const gembed_graph *graph = edge->graph;
    const adjacency *arcs = graph_drawn_arcs(graph);
    while (edge->next_arc < adjacency_arc_count(arcs)) {
        while (edge->next_arc == arcs->offsets[edge->row + 1]) edge->row++;
        const uint32_t map = arcs->maps ? arcs->maps[edge->next_arc] : 0,
                       other = arcs->targets[edge->next_arc++];
        if (map % 2 || (!graph->info.directed && other < edge->row)) continue;
        edge->relation = map / 2;
        edge->number = edge->next_number++;
        const bool reversed = graph->reversed && bit_is_set(graph->reversed, edge->number);
        edge->ends = reversed ? (edge_ends){other, edge->row} : (edge_ends){edge->row, other};
        return true;
    }
    return false;
}

/* Only for a weighted graph. */
static inline double listed_edge_weight(const listed_edge *edge) {
    return edge->graph->arcs.weights[edge->next_arc - 1];
}

/* The same edges over the nodes of `names`, in their order, and then any others of the graph. The same
 * goes for `relations`, if the graph has any. */
gembed_status graph_renumber(const gembed_graph *graph, const name_table *names, const name_table *relations,
                             gembed_graph **renumbered, gembed_error *err);

/* The same nodes, with the edges whose bit, by their number as listed, is `wanted`. */
gembed_status graph_of_marked(const gembed_graph *graph, const uint8_t *marks, bool wanted,
                              gembed_graph **part, gembed_error *err);

/* The same nodes and edges, without directions and without weights. */
gembed_status graph_undirected(const gembed_graph *graph, int32_t threads, gembed_graph **undirected,
                               gembed_error *err);

/* Of the node numbers, the weights and the maps: a CRC-32 plus 1, so that 0 can mean unknown. */
uint64_t arcs_checksum(const adjacency *arcs);

/* The two sides of a bipartite graph. A node's name tells its side, so every file that holds names keeps
 * it. */

typedef enum { SIDE_NONE, SIDE_LEFT, SIDE_RIGHT } graph_side;

enum { SIDE_PREFIX_BYTES = sizeof "right:" - 1 };

static inline const char *side_prefix(graph_side which) {
    return which == SIDE_LEFT ? "left:" : which == SIDE_RIGHT ? "right:" : "";
}

static inline graph_side side_of(const char *name, size_t length) {
    if (length > 5 && memcmp(name, "left:", 5) == 0) return SIDE_LEFT;
    return length > 6 && memcmp(name, "right:", 6) == 0 ? SIDE_RIGHT : SIDE_NONE;
}

static inline graph_side side_of_node(const name_table *names, uint32_t node) {
    return side_of(name_table_name(names, node), name_table_length(names, node));
}

static inline size_t side_prefix_length(const char *name, size_t length) {
    return strlen(side_prefix(side_of(name, length)));
}

/* Writes the prefix that a name on this side needs: none if it has one, as in the files that `split`
 * writes. */
static inline char *side_put_prefix(char *at, const char *name, size_t length, graph_side own) {
    const char *prefix = side_of(name, length) == SIDE_NONE ? side_prefix(own) : "";
    return (char *)mempcpy(at, prefix, strlen(prefix));
}

/* Sets `info.bipartite`. */
gembed_status sides_detect(gembed_graph *graph, gembed_error *err);

#endif
