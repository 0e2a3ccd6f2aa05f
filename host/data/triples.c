#include "data/triples.h"

#include <stdlib.h>

#include "base/error.h"
#include "common/random.h"
#include "gembed/relations.h"

typedef struct {
    const uint64_t *offsets;
    uint64_t *keys; /* of each arc: its map, and then its target */
} row_sort;

static int compare_keys(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static double sort_rows(void *context, uint64_t first, uint64_t end) {
    const row_sort *rows = context;
    for (const uint64_t *offset = rows->offsets + first; offset < rows->offsets + end; offset++)
        qsort(rows->keys + offset[0], offset[1] - offset[0], sizeof *rows->keys, compare_keys);
    return 0;
}

static void list_both_ways(const edge_list *edges, adjacency *arcs, uint64_t *keys) {
    uint64_t *cursors = arcs->offsets + 1;
    for (const edge_ends *ends = edges->ends; ends < edges->ends + edges->count; ends++) {
        cursors[ends->source]++;
        cursors[ends->target]++;
    }
    adjacency_start_filling(arcs);
    for (uint64_t edge = 0; edge < edges->count; edge++) {
        const edge_ends ends = edges->ends[edge];
        keys[cursors[ends.source]++] = join_words(2 * edges->relations[edge], ends.target);
        keys[cursors[ends.target]++] = join_words(2 * edges->relations[edge] + 1, ends.source);
    }
}

static void keep_distinct(const uint64_t *keys, triple_set *set) {
    adjacency *arcs = &set->arcs;
    uint64_t kept = 0;
    for (uint64_t node = 0, first = 0; node < arcs->node_count; node++) {
        const uint64_t end = arcs->offsets[node + 1];
        for (uint64_t arc = first; arc < end; arc++) {
            if (arc > first && keys[arc] == keys[arc - 1]) continue;
            const uint32_t map = arcs->maps[kept] = (uint32_t)(keys[arc] >> 32);
            arcs->targets[kept++] = (uint32_t)keys[arc];
            set->sizes[map / 2] += map % 2;
        }
        first = end;
        arcs->offsets[node + 1] = kept;
    }
}

static gembed_status build_set(triple_set *set, uint32_t nodes, const edge_list *edges, shared_work *work,
                               gembed_error *err) {
    gembed_status status = adjacency_allocate(&set->arcs, nodes, 2 * edges->count, false, err);
    uint64_t *keys = allocate_table(2 * edges->count, sizeof *keys);
    set->arcs.maps = allocate_table(2 * edges->count, sizeof *set->arcs.maps);
    set->sizes = allocate_zeroed(set->relations.count, sizeof *set->sizes);
    if (!keys || !set->arcs.maps || !set->sizes) status = OUT_OF_MEMORY(err, "the edges");
    if (status == GEMBED_OK) {
        list_both_ways(edges, &set->arcs, keys);
        work_by_range(work, nodes, sort_rows, &(row_sort){set->arcs.offsets, keys});
        keep_distinct(keys, set);
        set->checksum = arcs_checksum(&set->arcs);
    }
    free(keys);
    return status;
}

static void measure_triples(gembed_graph *graph, uint64_t listed) {
    const adjacency *arcs = &graph->triples.arcs;
    gembed_graph_info *info = &graph->info;
    info->relations = graph->triples.relations.count;
    info->edges = adjacency_arc_count(arcs) / 2;
    info->total_weight = (double)info->edges;
    info->duplicates_merged = listed - info->edges;
    info->self_loops_dropped = info->isolated_nodes = info->max_degree = 0;
    info->bipartite = false;
    for (uint32_t node = 0; node < arcs->node_count; node++) {
        info->isolated_nodes += adjacency_degree(arcs, node) == 0;
        if (adjacency_degree(arcs, node) > info->max_degree) info->max_degree = adjacency_degree(arcs, node);
    }
}

gembed_status graph_build_triples(name_table *names, name_table *relations, edge_list *edges,
                                  shared_work work, const gembed_monitor *monitor, gembed_graph **graph,
                                  gembed_error *err) {
    const uint64_t listed = edges->count;
    triple_set set = {.relations = *relations};
    *relations = (name_table){0};
    *graph = NULL;
    gembed_status status = build_set(&set, names->count, edges, &work, err);
    if (status == GEMBED_OK) status = graph_build(names, edges, true, work, monitor, graph, err);
    if (status == GEMBED_OK) {
        (*graph)->triples = set;
        measure_triples(*graph, listed);
        return GEMBED_OK;
    }
    triple_set_free(&set);
    name_table_free(names);
    edge_list_free(edges);
    return status;
}

void triple_set_free(triple_set *set) {
    name_table_free(&set->relations);
    adjacency_free(&set->arcs);
    free(set->sizes);
}

static uint64_t first_arc_from(const adjacency *arcs, uint32_t anchor, uint32_t map) {
    uint64_t low = arcs->offsets[anchor];
    for (uint64_t high = arcs->offsets[anchor + 1]; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        if (arcs->maps[middle] < map)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

answer_list answers_of(const gembed_graph *graph, uint32_t anchor, uint32_t map) {
    if (!graph) return (answer_list){NULL, 0};
    const adjacency *arcs = &graph->triples.arcs;
    const uint64_t first = first_arc_from(arcs, anchor, map);
    return (answer_list){arcs->targets + first, (uint32_t)(first_arc_from(arcs, anchor, map + 1) - first)};
}

const char *gembed_graph_relation_name(const gembed_graph *graph, uint64_t relation) {
    return relation < graph->info.relations ? name_table_name(&graph->triples.relations, (uint32_t)relation)
                                            : NULL;
}
