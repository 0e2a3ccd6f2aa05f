#include "graph/graph.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/sized.h"
#include "graph/arc_sort.h"

static double total_weight(const adjacency *arcs, bool directed) {
    long double total = 0;
    for (uint32_t node = 0; node < arcs->node_count; node++)
        for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++)
            if (directed || node < arcs->targets[arc]) total += (long double)arcs->weights[arc];
    return (double)total;
}

gembed_status graph_measure(gembed_graph *graph, shared_work *work, gembed_error *err) {
    const adjacency *arcs = &graph->arcs;
    gembed_graph_info *info = &graph->info;
    uint64_t *in_degrees = allocate_table(arcs->node_count, sizeof *in_degrees);
    if (!in_degrees) return OUT_OF_MEMORY(err, "the graph");
    uint64_t arc_count = adjacency_arc_count(arcs);
    if (info->directed) count_keys(work, arc_targets(arcs), in_degrees);
    info->isolated_nodes = 0;
    info->max_degree = 0;
    for (uint32_t node = 0; node < arcs->node_count; node++) {
        uint64_t degree = (uint64_t)adjacency_degree(arcs, node) + in_degrees[node];
        info->isolated_nodes += degree == 0;
        if (degree > info->max_degree) info->max_degree = degree;
    }
    free(in_degrees);
    info->nodes = arcs->node_count;
    info->edges = info->directed ? arc_count : arc_count / 2;
    info->weighted = arcs->weights != NULL;
    info->total_weight = arcs->weights ? total_weight(arcs, info->directed) : (double)info->edges;
    return work->status;
}

void graph_copy_reading(gembed_graph *copy, const gembed_graph *graph) {
    copy->info.closure = graph->info.closure;
    copy->info.unweighted = graph->info.unweighted;
    copy->info.integer_ids = graph->info.integer_ids;
    memcpy(copy->info.columns, graph->info.columns, sizeof copy->info.columns);
}

void gembed_graph_describe(const gembed_graph *graph, gembed_graph_info *info) {
    sized_export(info, &graph->info);
}

const char *gembed_graph_node_name(const gembed_graph *graph, uint64_t node) {
    return node < graph->names.count ? name_table_name(&graph->names, (uint32_t)node) : NULL;
}

void gembed_graph_free(gembed_graph *graph) {
    if (!graph) return;
    name_table_free(&graph->names);
    adjacency_free(&graph->arcs);
    free(graph->turned);
    free(graph);
}
