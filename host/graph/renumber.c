#include "graph/renumber.h"

#include <stdlib.h>

#include "base/checksum.h"
#include "base/error.h"
#include "base/memory.h"

static gembed_status renumber_edges(const gembed_graph *graph, name_table *names, edge_list *edges,
                                    gembed_error *err) {
    const adjacency *arcs = &graph->arcs;
    uint32_t *numbers = allocate(arcs->node_count, sizeof *numbers);
    gembed_status status = numbers ? GEMBED_OK : OUT_OF_MEMORY(err, "matching names");
    for (uint32_t node = 0; node < arcs->node_count && status == GEMBED_OK; node++)
        status = name_table_intern(names, name_table_name(&graph->names, node),
                                   name_table_length(&graph->names, node), &numbers[node], err);
    if (status == GEMBED_OK && names->count > MAX_NODES)
        status =
            FAILURE(err, GEMBED_ERROR_INPUT, "with the model's, there are more than %d nodes", MAX_NODES);
    for (uint32_t node = 0; node < arcs->node_count && status == GEMBED_OK; node++) {
        for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1] && status == GEMBED_OK;
             arc++) {
            if (!graph->info.directed && arcs->targets[arc] < node) continue;
            const uint32_t source = numbers[node], target = numbers[arcs->targets[arc]];
            status = arcs->weights ? edge_list_add_weighted(edges, source, target, arcs->weights[arc], err)
                                   : edge_list_add(edges, source, target, err);
        }
    }
    free(numbers);
    return status;
}

gembed_status graph_renumber(const gembed_graph *graph, name_table *names, gembed_graph **renumbered,
                             gembed_error *err) {
    edge_list edges = {0};
    gembed_status status = renumber_edges(graph, names, &edges, err);
    if (status == GEMBED_OK) status = graph_from_edges(names, &edges, graph->info.directed, renumbered, err);
    if (status == GEMBED_OK) graph_copy_reading(*renumbered, graph);
    name_table_free(names);
    edge_list_free(&edges);
    return status;
}

uint64_t arcs_checksum(const adjacency *arcs) {
    const size_t count = adjacency_arc_count(arcs);
    uint32_t crc = checksum_add(0, arcs->offsets, ((size_t)arcs->node_count + 1) * sizeof *arcs->offsets);
    crc = checksum_add(crc, arcs->targets, count * sizeof *arcs->targets);
    if (arcs->weights) crc = checksum_add(crc, arcs->weights, count * sizeof *arcs->weights);
    return (uint64_t)crc + 1;
}
