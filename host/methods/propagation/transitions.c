#include "methods/propagation/transitions.h"

static void count_entries(const gembed_graph *graph, adjacency *matrix) {
    const adjacency *arcs = &graph->arcs;
    for (uint32_t node = 0; node < arcs->node_count; node++)
        matrix->offsets[node + 1] = 1 + (uint64_t)adjacency_degree(arcs, node);
    for (uint64_t arc = 0; graph->info.directed && arc < adjacency_arc_count(arcs); arc++)
        matrix->offsets[arcs->targets[arc] + 1]++;
}

static void append_entries(const gembed_graph *graph, adjacency *matrix) {
    const adjacency *arcs = &graph->arcs;
    const uint64_t count = adjacency_arc_count(arcs);
    double total = 0;
    for (uint64_t arc = 0; arcs->weights && arc < count; arc++) total += arcs->weights[arc];
    for (uint32_t node = 0; node < arcs->node_count; node++) {
        adjacency_append(matrix, node, node, 1);
        for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++) {
            const double weight = arcs->weights ? arcs->weights[arc] / total * (double)count : 1;
            adjacency_append(matrix, node, arcs->targets[arc], weight);
            if (graph->info.directed) adjacency_append(matrix, arcs->targets[arc], node, weight);
        }
    }
}

gembed_status transitions_build(const gembed_graph *graph, adjacency *matrix, double *degrees,
                                gembed_error *err) {
    const gembed_status status =
        adjacency_allocate(matrix, graph->names.count, transition_count(graph), true, err);
    if (status != GEMBED_OK) return status;
    count_entries(graph, matrix);
    adjacency_start_filling(matrix);
    append_entries(graph, matrix);
    for (uint32_t node = 0; node < matrix->node_count; node++) {
        const uint64_t first = matrix->offsets[node], end = matrix->offsets[node + 1];
        double sum = 0;
        for (uint64_t entry = first; entry < end; entry++) sum += matrix->weights[entry];
        for (uint64_t entry = first; entry < end; entry++) matrix->weights[entry] /= sum;
        degrees[node] = sum;
    }
    return GEMBED_OK;
}
