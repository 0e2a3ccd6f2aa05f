/* A graph that is a tree, rooted at a centre. */
#ifndef GEMBED_THEORY_TREE_SHAPE_H
#define GEMBED_THEORY_TREE_SHAPE_H

#include "data/graph.h"

typedef struct {
    uint32_t parent; /* the root is its own */
    uint32_t depth;
    uint32_t turn; /* its place among its parent's edges, where the edge toward the root is 0 */
} tree_node;

/* A zeroed one is safe to free. */
typedef struct {
    const adjacency *arcs;
    tree_node *nodes;
    uint32_t *order; /* depth first, from the root */
    uint32_t count;
    uint32_t depth;
} tree_shape;

/* Refuses a graph that is no tree, and names a cycle or a node of a second component. */
gembed_status tree_shape_find(const gembed_graph *graph, tree_shape *tree, gembed_error *err);
void tree_shape_free(tree_shape *tree);

/* The most stars of six edges that share no edge. */
gembed_status tree_count_six_stars(const tree_shape *tree, uint64_t *stars, gembed_error *err);

#endif
