#include "graph/sides.h"

#include <stdlib.h>

#include "base/bits.h"
#include "base/error.h"

gembed_status sides_detect(gembed_graph *graph, gembed_error *err) {
    const name_table *names = &graph->names;
    const adjacency *arcs = &graph->arcs;
    for (uint32_t node = 0; node < names->count; node++)
        if (side_of_node(names, node) == SIDE_NONE) return GEMBED_OK;
    uint8_t *is_left = allocate_bits(names->count);
    if (!is_left) return OUT_OF_MEMORY(err, "the graph");
    for (uint32_t node = 0; node < names->count; node++)
        bit_set_if(is_left, node, side_of_node(names, node) == SIDE_LEFT);
    bool all_cross = true;
    for (uint32_t node = 0; node < names->count && all_cross; node++)
        for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++)
            all_cross &= bit_is_set(is_left, node) != bit_is_set(is_left, arcs->targets[arc]);
    free(is_left);
    graph->info.bipartite = all_cross;
    return GEMBED_OK;
}
