#include "tools/plot/forest.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"

gembed_status forest_create(uint32_t count, forest *trees, gembed_error *err) {
    *trees = (forest){allocate(count, sizeof *trees->nodes), allocate(count, sizeof *trees->order), count, 0};
    if (!trees->nodes || !trees->order) return OUT_OF_MEMORY(err, "the picture's branches");
    for (uint32_t node = 0; node < count; node++) trees->nodes[node] = (forest_node){node, 0, 1};
    return GEMBED_OK;
}

/* The order is filled from its end, with each node once its children are. Until then, `level` counts the
 * children that it waits for. */
bool forest_measure(forest *trees) {
    forest_node *nodes = trees->nodes;
    for (uint32_t node = 0; node < trees->count; node++)
        nodes[nodes[node].parent].level += nodes[node].parent != node;
    uint32_t first = trees->count;
    for (uint32_t node = 0; node < trees->count; node++)
        if (nodes[node].level == 0) trees->order[--first] = node;
    for (uint32_t i = trees->count; i-- > first;) {
        const uint32_t node = trees->order[i], parent = nodes[node].parent;
        trees->root_count += parent == node;
        if (parent == node) continue;
        nodes[parent].size += nodes[node].size;
        if (--nodes[parent].level == 0) trees->order[--first] = parent;
    }
    for (uint32_t i = first; i < trees->count; i++) {
        const uint32_t node = trees->order[i];
        if (nodes[node].parent != node) nodes[node].level = nodes[nodes[node].parent].level + 1;
    }
    return first == 0;
}

typedef struct {
    uint32_t level, rank, node;
} turn;

static int compare_turns(const void *first, const void *second) {
    const turn *a = first, *b = second;
    if (a->level != b->level) return compare_nodes(&a->level, &b->level);
    return a->rank != b->rank ? compare_nodes(&a->rank, &b->rank) : compare_nodes(&a->node, &b->node);
}

typedef struct {
    uint32_t leaves;
    uint32_t next; /* where the wedge of its next child begins, in leaves */
} wedge;

/* The last wedge is the whole circle. */
static void share_wedges(const forest *trees, const turn *turns, wedge *wedges, double *angles) {
    wedge *circle = wedges + trees->count;
    for (uint32_t i = trees->count; i-- > 0;) {
        const uint32_t node = turns[i].node, parent = trees->nodes[node].parent;
        if (wedges[node].leaves == 0) wedges[node].leaves = turns[i].rank > 0;
        (parent == node ? circle : wedges + parent)->leaves += wedges[node].leaves;
    }
    for (uint32_t i = 0; i < trees->count; i++) {
        const uint32_t node = turns[i].node, parent = trees->nodes[node].parent;
        wedge *own = wedges + node, *above = parent == node ? circle : wedges + parent;
        own->next = above->next;
        above->next += own->leaves;
        angles[node] = 2 * M_PI * (own->next + own->leaves / 2.0) / circle->leaves;
    }
}

double *forest_angles(const forest *trees, const uint32_t *ranks) {
    turn *turns = allocate(trees->count, sizeof *turns);
    wedge *wedges = allocate_zeroed((size_t)trees->count + 1, sizeof *wedges);
    double *angles = turns && wedges ? allocate(trees->count, sizeof *angles) : NULL;
    if (angles) {
        for (uint32_t node = 0; node < trees->count; node++)
            turns[node] = (turn){trees->nodes[node].level, ranks[node], node};
        qsort(turns, trees->count, sizeof *turns, compare_turns);
        share_wedges(trees, turns, wedges, angles);
    }
    free(turns);
    free(wedges);
    return angles;
}

void forest_free(forest *trees) {
    free(trees->nodes);
    free(trees->order);
    *trees = (forest){0};
}
