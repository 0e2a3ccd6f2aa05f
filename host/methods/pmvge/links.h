/* The arcs and nodes that batches are drawn from, for training or for validation. */
#ifndef GEMBED_METHODS_PMVGE_LINKS_H
#define GEMBED_METHODS_PMVGE_LINKS_H

#include "methods/pmvge/plan.h"

typedef struct {
    uint64_t first; /* among the set's arcs */
    alias_table distribution;
    double share; /* of the set's weight; a block with none is left out of the step */
} block_arcs;

/* A zeroed one is safe to free. */
typedef struct {
    uint32_t block_count;
    block_arcs *blocks;
    uint64_t arc_count;
    node_pair *arcs;
    uint32_t *pool; /* the nodes that may be negatives, group after group */
    uint32_t first_in_pool[MAX_GROUPS_OF_NODES + 1];
} link_set;

/* Marks the nodes that are held out, in views that are large enough and whose features generalise, and
 * counts them. `held` starts zeroed. */
gembed_status hold_out_nodes(const pmvge_plan *plan, uint8_t *held, uint32_t *total, gembed_error *err);

/* For training, all that touches no held node; `held` may be NULL. For validation, the arcs of the held
 * nodes, which all count alike, against every node. */
gembed_status link_set_build(const pmvge_plan *plan, const uint8_t *held, bool validation, link_set *links,
                             gembed_error *err);

void link_set_free(link_set *links);

#endif
