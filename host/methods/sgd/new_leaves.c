#include "methods/sgd/new_leaves.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "data/hierarchy.h"
#include "gembed/search.h"
#include "methods/sgd/rows.h"

/* About how far a trained leaf lies beyond its parent. */
static const double usual_step = 1.5;

typedef struct {
    double depth, leaf_depths;
    uint32_t leaves; /* among the earlier nodes whose deepest ancestor it is */
    bool has_child;
} node_facts;

static node_facts *parent_of(const adjacency *arcs, node_facts *facts, uint32_t node) {
    node_facts *deepest = NULL;
    for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++)
        if (!deepest || facts[arcs->targets[arc]].depth > deepest->depth)
            deepest = &facts[arcs->targets[arc]];
    return deepest;
}

gembed_status settle_new_leaves(const gembed_graph *graph, uint32_t earlier, gembed_model *model,
                                gembed_error *err) {
    if (!curves_negatively(model->options.space) || model->context || !graph->info.directed ||
        !(graph->info.closure || is_nearly_transitive(graph)))
        return GEMBED_OK;
    const adjacency *arcs = &graph->arcs;
    node_facts *facts = allocate_zeroed(arcs->node_count, sizeof *facts);
    if (!facts) return OUT_OF_MEMORY(err, "the new leaves");
    double mean_depth = 0; /* most nodes are leaves */
    for (uint32_t node = 0; node < arcs->node_count; node++) {
        facts[node].depth = gembed_model_depth(model, node);
        mean_depth += node < earlier ? facts[node].depth / earlier : 0;
    }
    for (uint64_t arc = 0; arc < adjacency_arc_count(arcs); arc++) facts[arcs->targets[arc]].has_child = true;
    for (uint32_t node = 0; node < arcs->node_count; node++) { /* the earlier ones come first */
        node_facts *parent = facts[node].has_child ? NULL : parent_of(arcs, facts, node);
        if (parent && node < earlier) {
            parent->leaves++;
            parent->leaf_depths += facts[node].depth;
        } else if (parent) {
            const double usual = fmax(mean_depth, parent->depth + usual_step);
            const double depth = parent->leaves ? parent->leaf_depths / parent->leaves : usual;
            if (depth < facts[node].depth)
                row_limit_depth(model, node, depth > parent->depth ? depth : fmin(usual, facts[node].depth));
        }
    }
    free(facts);
    return GEMBED_OK;
}
