#include "theory/training_edges.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "graph/renumber.h"

static void renumber(const adjacency *arcs, const uint32_t *to_model, adjacency *whole) {
    for (uint32_t node = 0; node < arcs->node_count; node++)
        whole->offsets[to_model[node] + 1] = adjacency_degree(arcs, node);
    for (uint32_t node = 0; node < whole->node_count; node++)
        whole->offsets[node + 1] += whole->offsets[node];
    for (uint64_t arc = 0; arc < adjacency_arc_count(arcs); arc++)
        whole->targets[arc] = to_model[arcs->targets[arc]];
}

/* The checksum counts nodes without an edge, and nodes may have been appended since. So training's nodes may
 * end with the graph's last, or wherever a view ends. */
static bool matches_at_some_end(const gembed_model *model, adjacency whole, uint32_t least) {
    uint32_t tries = GEMBED_MAX_VIEWS + 2;
    for (uint32_t end = least; end <= model->names.count && tries > 0; end++) {
        if (end > least && end < model->names.count &&
            gembed_model_node_view(model, end) == gembed_model_node_view(model, end - 1))
            continue;
        whole.node_count = end;
        if (arcs_checksum(&whole) == model->info.graph_checksum) return true;
        tries--;
    }
    return false;
}

gembed_status are_training_edges(const gembed_model *model, const gembed_graph *graph,
                                 const uint32_t *to_model, bool *same, gembed_error *err) {
    const adjacency *arcs = &graph->arcs;
    *same = model->info.edges == 0 || model->info.edges == graph->info.edges;
    if (!*same || model->info.graph_checksum == 0) return GEMBED_OK;
    adjacency whole = {model->names.count, allocate_zeroed((size_t)model->names.count + 1, sizeof(uint64_t)),
                       allocate(adjacency_arc_count(arcs), sizeof(uint32_t)), arcs->weights};
    const bool has_room = whole.offsets && whole.targets;
    if (has_room) {
        renumber(arcs, to_model, &whole);
        *same = matches_at_some_end(model, whole, to_model[arcs->node_count - 1] + 1);
    }
    free(whole.offsets);
    free(whole.targets);
    return has_room ? GEMBED_OK : OUT_OF_MEMORY(err, "comparing the edges");
}
