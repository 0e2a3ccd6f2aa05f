#include "data/graph.h"

#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/sized.h"
#include "data/arc_sort.h"
#include "data/display_names.h"
#include "data/triples.h"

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
    memcpy(copy->info.paths, graph->info.paths, sizeof copy->info.paths);
    memcpy(copy->info.relationships, graph->info.relationships, sizeof copy->info.relationships);
}

gembed_status graph_give_display_names(const gembed_graph *graph, name_table *names, gembed_error *err) {
    gembed_status status = display_names_take(names, &graph->offered, err);
    for (uint32_t node = 0; status == GEMBED_OK && node < graph->names.count; node++) {
        const char *id = name_table_name(&graph->names, node), *given = display_name_of(&graph->names, node);
        const size_t length = name_table_length(&graph->names, node);
        const int64_t own = given ? name_table_find(names, id, length) : -1;
        if (own < 0) continue;
        /* The end of a path is only a name for want of a better one. */
        const bool ends_path =
            *graph->info.paths && strlen(given) <= length && strcmp(id + length - strlen(given), given) == 0;
        if (!ends_path || !display_name_of(names, (uint64_t)own))
            status = display_name_take(names, (uint32_t)own, &graph->names, node, err);
    }
    return status;
}

void gembed_graph_describe(const gembed_graph *graph, gembed_graph_info *info) {
    gembed_graph_info ours = graph->info;
    ours.display_names = graph->names.shown.count;
    sized_export(info, &ours);
}

const char *gembed_graph_node_name(const gembed_graph *graph, uint64_t node) {
    return node < graph->names.count ? name_table_name(&graph->names, (uint32_t)node) : NULL;
}

const char *gembed_graph_display_name(const gembed_graph *graph, uint64_t node) {
    return display_name_of(&graph->names, node);
}

gembed_status gembed_graph_set_display_names(gembed_graph *graph, const char *const *names, size_t count,
                                             gembed_error *err) {
    const gembed_status status = display_names_import(&graph->names, names, count, err);
    if (status == GEMBED_OK) name_table_free(&graph->offered);
    return status;
}

void gembed_graph_free(gembed_graph *graph) {
    if (!graph) return;
    name_table_free(&graph->offered);
    name_table_free(&graph->names);
    adjacency_free(&graph->arcs);
    triple_set_free(&graph->triples);
    free(graph->reversed);
    free(graph);
}

void gembed_graph_edges(const gembed_graph *graph, int64_t *sources, int64_t *targets, double *weights,
                        int64_t *relations) {
    for (listed_edge edge = {.graph = graph}; listed_edge_next(&edge);) {
        sources[edge.number] = edge.ends.source;
        targets[edge.number] = edge.ends.target;
        if (weights) weights[edge.number] = graph_drawn_arcs(graph)->weights ? listed_edge_weight(&edge) : 1;
        if (relations) relations[edge.number] = edge.relation;
    }
}

gembed_status graph_refuse_relations(const gembed_graph *graph, const char *job, gembed_error *err) {
    if (!graph || !graph->info.relations) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s does not work with --relations", job);
}

/* Adds a graph's edge to a list, with these ends and this relation. */
static gembed_status add_listed(edge_list *edges, const listed_edge *edge, edge_ends ends, uint32_t relation,
                                gembed_error *err) {
    if (edge->graph->info.relations) return edge_list_add_triple(edges, ends, relation, err);
    return edge->graph->arcs.weights
               ? edge_list_add_weighted(edges, ends.source, ends.target, listed_edge_weight(edge), err)
               : edge_list_add(edges, ends.source, ends.target, err);
}

/* Takes over the three lists, for a graph of the same kind as `like`. */
static gembed_status build_like(const gembed_graph *like, name_table *names, name_table *relations,
                                edge_list *edges, gembed_graph **graph, gembed_error *err) {
    return like->info.relations ? graph_build_triples(names, relations, edges, work_on(1), NULL, graph, err)
                                : graph_from_edges(names, edges, like->info.directed, graph, err);
}

/* Gives a table of the `first` names and then the other `own` ones, and the numbers that the own ones have
 * there. */
static gembed_status join_names(const name_table *first, const name_table *own, uint32_t max,
                                const char *what, name_table *all, uint32_t **numbers, gembed_error *err) {
    *numbers = allocate(own->count, sizeof **numbers);
    gembed_status status = *numbers ? name_table_copy(first, all, err) : OUT_OF_MEMORY(err, "matching names");
    for (uint32_t i = 0; i < own->count && status == GEMBED_OK; i++)
        status =
            name_table_intern(all, name_table_name(own, i), name_table_length(own, i), *numbers + i, err);
    if (status != GEMBED_OK || all->count <= max) return status;
    return FAILURE(err, GEMBED_ERROR_INPUT, "with the model's, there are more than %u %s", max, what);
}

gembed_status graph_renumber(const gembed_graph *graph, const name_table *names, const name_table *relations,
                             gembed_graph **renumbered, gembed_error *err) {
    name_table all_names = {0}, all_relations = {0};
    uint32_t *nodes = NULL, *kinds = NULL;
    edge_list edges = {0};
    gembed_status status = join_names(names, &graph->names, MAX_NODES, "nodes", &all_names, &nodes, err);
    if (status == GEMBED_OK && graph->info.relations)
        status = join_names(relations, &graph->triples.relations, GEMBED_MAX_RELATIONS, "relations",
                            &all_relations, &kinds, err);
    for (listed_edge edge = {.graph = graph}; status == GEMBED_OK && listed_edge_next(&edge);)
        status = add_listed(&edges, &edge, (edge_ends){nodes[edge.ends.source], nodes[edge.ends.target]},
                            kinds ? kinds[edge.relation] : 0, err);
    free(nodes);
    free(kinds);
    if (status == GEMBED_OK) status = graph_give_display_names(graph, &all_names, err);
    if (status == GEMBED_OK) status = build_like(graph, &all_names, &all_relations, &edges, renumbered, err);
    if (status == GEMBED_OK) graph_copy_reading(*renumbered, graph);
    name_table_free(&all_names);
    name_table_free(&all_relations);
    edge_list_free(&edges);
    return status;
}

uint64_t arcs_checksum(const adjacency *arcs) {
    const size_t count = adjacency_arc_count(arcs);
    uint32_t crc = checksum_add(0, arcs->offsets, ((size_t)arcs->node_count + 1) * sizeof *arcs->offsets);
    crc = checksum_add(crc, arcs->targets, count * sizeof *arcs->targets);
    if (arcs->weights) crc = checksum_add(crc, arcs->weights, count * sizeof *arcs->weights);
    if (arcs->maps) crc = checksum_add(crc, arcs->maps, count * sizeof *arcs->maps);
    return (uint64_t)crc + 1;
}

gembed_status graph_undirected(const gembed_graph *graph, int32_t threads, gembed_graph **undirected,
                               gembed_error *err) {
    name_table names = {0};
    edge_list edges = {0};
    gembed_status status = name_table_copy(&graph->names, &names, err);
    for (listed_edge edge = {.graph = graph}; status == GEMBED_OK && listed_edge_next(&edge);)
        status = edge_list_add(&edges, edge.ends.source, edge.ends.target, err);
    if (status == GEMBED_OK)
        status = graph_build(&names, &edges, false, work_on(threads), NULL, undirected, err);
    name_table_free(&names);
    edge_list_free(&edges);
    return status;
}

gembed_status graph_of_marked(const gembed_graph *graph, const uint8_t *marks, bool wanted,
                              gembed_graph **part, gembed_error *err) {
    name_table names = {0}, relations = {0};
    edge_list edges = {0};
    gembed_status status = name_table_copy(&graph->names, &names, err);
    if (status == GEMBED_OK && graph->info.relations)
        status = name_table_copy(&graph->triples.relations, &relations, err);
    for (listed_edge edge = {.graph = graph}; status == GEMBED_OK && listed_edge_next(&edge);)
        if (bit_is_set(marks, edge.number) == wanted)
            status = add_listed(&edges, &edge, edge.ends, edge.relation, err);
    if (status == GEMBED_OK) status = build_like(graph, &names, &relations, &edges, part, err);
    name_table_free(&relations);
    if (status == GEMBED_OK) memcpy((*part)->info.columns, graph->info.columns, sizeof graph->info.columns);
    name_table_free(&names);
    edge_list_free(&edges);
    return status;
}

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
