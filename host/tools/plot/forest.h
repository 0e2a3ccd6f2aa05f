/* A hierarchy in which each node keeps one parent. */
#ifndef GEMBED_TOOLS_PLOT_FOREST_H
#define GEMBED_TOOLS_PLOT_FOREST_H

#include "data/adjacency.h"

typedef struct {
    uint32_t parent; /* a root is its own */
    uint32_t level;
    uint32_t size; /* of its branch, itself included */
} forest_node;

/* A zeroed one is safe to free. */
typedef struct {
    forest_node *nodes;
    uint32_t *order; /* parents before their children */
    uint32_t count, root_count;
} forest;

/* Every node starts as a root. The caller sets the parents, and then calls forest_measure. */
gembed_status forest_create(uint32_t count, forest *trees, gembed_error *err);

/* Fills in the rest. False if the parents form a cycle. */
bool forest_measure(forest *trees);

/* The middle of each node's wedge, which its children share by their leaves and in the order of `ranks`. A
 * node of rank 0 takes no room itself. The caller frees them. NULL if memory runs out. */
double *forest_angles(const forest *trees, const uint32_t *ranks);

void forest_free(forest *trees);

#endif
