/* Edge list to graph in linear time, by two counting sorts. Each stage frees the one before it, so the peak
 * is 12 bytes an edge, or 28 with weights. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "data/arc_sort.h"
#include "data/graph.h"

typedef struct {
    gembed_graph *graph;
    edge_list *edges;
    adjacency next; /* what the graph's arcs are being copied into */
} builder;

/* Gives loops and edges of weight 0 a target past the last node. Also turns each undirected edge to run from
 * its lower node, so that `a b` and `b a` are repeats, and marks it if that changed it. */
static double orient_edges(void *context, uint64_t first, uint64_t end) {
    const builder *build = context;
    const edge_list edges = *build->edges;
    gembed_graph_info *info = &build->graph->info;
    uint64_t loops = 0, zeros = 0;
    for (uint64_t edge = first; edge < end; edge++) {
        const edge_ends ends = edges.ends[edge];
        if (ends.source == ends.target || (edges.weights && edges.weights[edge] == 0)) {
            loops += ends.source == ends.target;
            zeros += ends.source != ends.target;
            edges.ends[edge].target = build->graph->names.count;
        } else if (!info->directed) {
            const uint32_t lower = ends.source < ends.target ? ends.source : ends.target;
            const uint32_t higher = ends.source ^ ends.target ^ lower;
            edges.ends[edge] = (edge_ends){lower | (lower != ends.source) * ARC_MARK, higher};
        }
    }
#pragma omp atomic
    info->self_loops_dropped += loops;
#pragma omp atomic
    info->zero_weights_dropped += zeros;
    return 0;
}

static gembed_status group_by_target(const edge_list *edges, uint32_t node_count, shared_work *work,
                                     adjacency *incoming, gembed_error *err) {
    gembed_status status = adjacency_allocate(incoming, node_count + 1, edges->count, edges->weights, err);
    if (status != GEMBED_OK) return status;
    count_keys(work, edge_targets(edges), incoming->offsets + 1);
    adjacency_start_filling(incoming);
    append_reversed_edges(work, edges, incoming);
    incoming->node_count = node_count; /* the last row holds the dropped edges */
    return work->status;
}

static bool same_target(uint32_t a, uint32_t b) {
    return ((a ^ b) & ~ARC_MARK) == 0;
}

static double count_distinct(void *context, uint64_t first, uint64_t end) {
    const builder *build = context;
    const adjacency arcs = build->graph->arcs;
    uint64_t total = 0;
    for (uint64_t node = first; node < end; node++) {
        uint64_t count = arcs.offsets[node + 1] > arcs.offsets[node];
        for (uint64_t arc = arcs.offsets[node] + 1; arc < arcs.offsets[node + 1]; arc++)
            count += !same_target(arcs.targets[arc - 1], arcs.targets[arc]);
        total += build->next.offsets[node + 1] = count;
    }
    return (double)total;
}

/* Returns how many repeats ran the other way. */
static double copy_distinct(void *context, uint64_t first, uint64_t end) {
    const builder *build = context;
    const adjacency arcs = build->graph->arcs, merged = build->next;
    uint64_t other_way = 0;
    for (uint64_t node = first; node < end; node++) {
        const uint64_t start = merged.offsets[node + 1];
        uint64_t kept = start;
        for (uint64_t arc = arcs.offsets[node]; arc < arcs.offsets[node + 1]; arc++) {
            if (kept > start && same_target(merged.targets[kept - 1], arcs.targets[arc])) {
                other_way += merged.targets[kept - 1] != arcs.targets[arc];
                if (arcs.weights) merged.weights[kept - 1] += arcs.weights[arc];
            } else {
                if (arcs.weights) merged.weights[kept] = arcs.weights[arc];
                merged.targets[kept++] = arcs.targets[arc];
            }
        }
        merged.offsets[node + 1] = kept;
    }
    return (double)other_way;
}

static void take_next(builder *build) {
    adjacency_free(&build->graph->arcs);
    build->graph->arcs = build->next;
    build->next = (adjacency){0};
}

static gembed_status merge_repeats(builder *build, shared_work *work, gembed_error *err) {
    gembed_graph *graph = build->graph;
    const uint32_t nodes = graph->arcs.node_count;
    const uint64_t listed = adjacency_arc_count(&graph->arcs);
    /* Room that is never written takes no memory. */
    gembed_status status = adjacency_allocate(&build->next, nodes, listed, graph->arcs.weights, err);
    if (status != GEMBED_OK) return status;
    graph->info.duplicates_merged = listed - (uint64_t)work_by_range(work, nodes, count_distinct, build).sum;
    if (graph->info.duplicates_merged > 0) {
        adjacency_start_filling(&build->next);
        graph->listed_both_ways = (uint64_t)work_by_range(work, nodes, copy_distinct, build).sum;
        take_next(build);
    }
    adjacency_free(&build->next);
    return work->status;
}

/* An item is a byte of marks. */
static double take_marks(void *context, uint64_t first, uint64_t end) {
    const gembed_graph *graph = context;
    uint32_t *targets = graph->arcs.targets;
    const uint64_t edge_count = adjacency_arc_count(&graph->arcs);
    for (uint64_t byte = first; byte < end; byte++) {
        uint8_t marks = 0;
        for (uint64_t edge = 8 * byte; edge < 8 * byte + 8 && edge < edge_count; edge++) {
            bit_set_if(&marks, edge % 8, targets[edge] & ARC_MARK);
            targets[edge] &= ~ARC_MARK;
        }
        graph->reversed[byte] = marks;
    }
    return 0;
}

static double append_own_arcs(void *context, uint64_t first, uint64_t end) {
    const builder *build = context;
    const adjacency arcs = build->graph->arcs, both = build->next;
    for (uint32_t node = (uint32_t)first; node < end; node++) {
        const uint64_t from = arcs.offsets[node], to = both.offsets[node + 1];
        const size_t degree = adjacency_degree(&arcs, node);
        if (both.targets) memcpy(both.targets + to, arcs.targets + from, degree * sizeof *arcs.targets);
        if (both.weights) memcpy(both.weights + to, arcs.weights + from, degree * sizeof *arcs.weights);
        both.offsets[node + 1] += degree;
    }
    return 0;
}

/* All arcs run upwards, so a row's reversed arcs come before its own. */
static void fill_both_ways(builder *build, shared_work *work) {
    append_reversed_arcs(work, &build->graph->arcs, &build->next);
    work_by_range(work, build->next.node_count, append_own_arcs, build);
}

/* The weights go first and alone, so that the old ones are gone before the new targets take memory. */
static gembed_status add_reverse_arcs(builder *build, shared_work *work, gembed_error *err) {
    adjacency *arcs = &build->graph->arcs, *both = &build->next;
    const uint64_t edge_count = adjacency_arc_count(arcs);
    build->graph->reversed = allocate_bits(edge_count);
    if (!build->graph->reversed) return OUT_OF_MEMORY(err, "the edges");
    work_by_range(work, (edge_count + 7) / 8, take_marks, build->graph);
    gembed_status status = adjacency_allocate(both, arcs->node_count, 2 * edge_count, arcs->weights, err);
    if (status != GEMBED_OK) return status;
    for (uint32_t node = 0; node < arcs->node_count; node++)
        both->offsets[node + 1] = adjacency_degree(arcs, node);
    count_keys(work, arc_targets(arcs), both->offsets + 1);
    adjacency_start_filling(both);
    const adjacency whole = *both;
    if (whole.weights) {
        both->targets = NULL;
        fill_both_ways(build, work);
        free(arcs->weights);
        arcs->weights = both->weights = NULL;
        both->targets = whole.targets;
        /* Each cursor is at its row's end, which is where the next row starts. */
        memmove(both->offsets + 1, both->offsets, both->node_count * sizeof *both->offsets);
    }
    fill_both_ways(build, work);
    *both = whole;
    take_next(build);
    return work->status;
}

static gembed_status build_arcs(gembed_graph *graph, edge_list *edges, shared_work *work, gembed_error *err) {
    builder build = {.graph = graph, .edges = edges};
    work_by_range(work, edges->count, orient_edges, &build);
    adjacency incoming = {0};
    gembed_status status = group_by_target(edges, graph->names.count, work, &incoming, err);
    edge_list_free(edges);
    if (status == GEMBED_OK) status = adjacency_transpose_shared(&incoming, work, &graph->arcs, err);
    adjacency_free(&incoming);
    if (status == GEMBED_OK) status = merge_repeats(&build, work, err);
    return status == GEMBED_OK && !graph->info.directed ? add_reverse_arcs(&build, work, err) : status;
}

gembed_status graph_build(name_table *names, edge_list *edges, bool directed, shared_work work,
                          const gembed_monitor *monitor, gembed_graph **graph, gembed_error *err) {
    *graph = NULL;
    gembed_graph *built = allocate_zeroed(1, sizeof *built);
    if (!built) {
        name_table_free(names);
        edge_list_free(edges);
        return OUT_OF_MEMORY(err, "the graph");
    }
    built->names = *names;
    *names = (name_table){0};
    built->info = (gembed_graph_info){.struct_size = sizeof built->info, .directed = directed};
    const uint32_t passes = directed ? 8 : edges->weights ? 13 : 11;
    work_watch(&work, monitor, "building the graph", edges->count, passes, err);
    gembed_status status = build_arcs(built, edges, &work, err);
    if (status == GEMBED_OK) status = graph_measure(built, &work, err);
    if (status == GEMBED_OK) status = work_finish(&work);
    if (status == GEMBED_OK) status = sides_detect(built, err);
    if (status == GEMBED_OK && built->info.total_weight > MAX_TOTAL_WEIGHT)
        status = FAILURE(err, GEMBED_ERROR_INPUT,
                         "the weights add up to more than 1e300; scale them down, or leave them out");
    if (status == GEMBED_OK)
        *graph = built;
    else
        gembed_graph_free(built);
    return status;
}

gembed_status graph_from_edges(name_table *names, edge_list *edges, bool directed, gembed_graph **graph,
                               gembed_error *err) {
    return graph_build(names, edges, directed, work_on(1), NULL, graph, err);
}
