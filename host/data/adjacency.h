/* Arcs in compressed rows. Each row is sorted, with no repeat and no loop. */
#ifndef GEMBED_DATA_ADJACENCY_H
#define GEMBED_DATA_ADJACENCY_H

#include "base/work.h"
#include "gembed/core.h"

/* Edges as they were listed, before they become a graph. A zeroed list is empty and ready. */

typedef struct {
    uint32_t source;
    uint32_t target;
} edge_ends;

typedef struct {
    uint64_t count;
    uint64_t capacity;
    edge_ends *ends;
    double *weights;     /* NULL until an edge is given a weight */
    uint32_t *relations; /* NULL unless all the edges are triples */
} edge_list;

/* Adds an edge with no weight of its own: it weighs 1 if others have weights. */
gembed_status edge_list_add(edge_list *edges, uint32_t source, uint32_t target, gembed_error *err);

gembed_status edge_list_add_weighted(edge_list *edges, uint32_t source, uint32_t target, double weight,
                                     gembed_error *err);

gembed_status edge_list_add_triple(edge_list *edges, edge_ends ends, uint32_t relation, gembed_error *err);

/* Makes an empty list one of triples. */
gembed_status edge_list_hold_triples(edge_list *edges, gembed_error *err);

/* Adds `count` edges for the caller to fill in: their weights too, if the list has any or `weighted` is
 * set. */
gembed_status edge_list_extend(edge_list *edges, uint64_t count, bool weighted, gembed_error *err);

void edge_list_free(edge_list *edges);

typedef struct {
    uint32_t node_count;
    uint64_t *offsets; /* node_count + 1 of them */
    uint32_t *targets;
    double *weights; /* one for each arc, or NULL when all are 1 */
    /* NULL, or each arc's map; see common/relation_maps.h. A row is then sorted by map and then by target,
     * and may have loops. */
    uint32_t *maps;
} adjacency;

/* No node's number has this bit, so a graph that is being built can mark an arc in its target. */
#define ARC_MARK 0x80000000U

/* The same arcs turned round, without their weights. */
gembed_status adjacency_reverse(const adjacency *arcs, adjacency *reversed, gembed_error *err);

/* The same, with their weights. `arcs` may have unsorted rows and repeats: the result's rows are sorted, and
 * its repeats keep their order. An arc keeps its mark. */
gembed_status adjacency_transpose(const adjacency *arcs, adjacency *transposed, gembed_error *err);
gembed_status adjacency_transpose_shared(const adjacency *arcs, shared_work *work, adjacency *transposed,
                                         gembed_error *err);

/* The node whose row holds this arc, by bisection. */
uint32_t adjacency_source(const adjacency *arcs, uint64_t arc);

/* A counting sort: allocate, count each row's arcs in `offsets[row + 1]`, start filling, then append them
 * all. Between the last two steps `offsets[row + 1]` is where the row's next arc goes. */
gembed_status adjacency_allocate(adjacency *arcs, uint32_t node_count, uint64_t arc_count, bool weighted,
                                 gembed_error *err);
void adjacency_start_filling(adjacency *arcs);

static inline void adjacency_append(adjacency *arcs, uint32_t source, uint32_t target, double weight) {
    uint64_t arc = arcs->offsets[source + 1]++;
    arcs->targets[arc] = target;
    if (arcs->weights) arcs->weights[arc] = weight;
}

/* A bit for each node, set if an arc starts or ends there. NULL if memory runs out. */
uint8_t *adjacency_mark_ends(const adjacency *arcs);

void adjacency_free(adjacency *arcs);

/* The order of a row, for qsort and bsearch. */
static inline int compare_nodes(const void *first, const void *second) {
    const uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

static inline uint64_t adjacency_arc_count(const adjacency *arcs) {
    return arcs->offsets[arcs->node_count];
}

/* The ordered pairs of different nodes that are no arc. */
static inline uint64_t nonarc_count(uint32_t nodes, uint64_t arcs) {
    return (uint64_t)nodes * (nodes - 1) - arcs;
}

static inline uint64_t adjacency_nonarc_count(const adjacency *arcs) {
    return nonarc_count(arcs->node_count, adjacency_arc_count(arcs));
}

static inline uint32_t adjacency_degree(const adjacency *arcs, uint32_t node) {
    return (uint32_t)(arcs->offsets[node + 1] - arcs->offsets[node]);
}

bool adjacency_has_arc(const adjacency *arcs, uint32_t source, uint32_t target);

#endif
