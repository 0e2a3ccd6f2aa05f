#include "links/link_graph.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"

static int compare_ends(const void *first, const void *second) {
    const edge_ends *a = first, *b = second;
    return a->source != b->source ? compare_nodes(&a->source, &b->source)
                                  : compare_nodes(&a->target, &b->target);
}

static edge_ends ordered(edge_ends ends, bool directed) {
    return directed || ends.source < ends.target ? ends : (edge_ends){ends.target, ends.source};
}

static gembed_status list_seen(const link_graph *graph, const link_ranker *ranker, const gembed_graph *known,
                               edge_list *edges, gembed_error *err) {
    const bool directed = graph->kind == LINKS_DIRECTED;
    const size_t count = ranker ? ranker->withheld_count : 0;
    edge_ends *withheld = allocate(count, sizeof *withheld);
    if (!withheld) return OUT_OF_MEMORY(err, "the known edges");
    for (size_t i = 0; i < count; i++) withheld[i] = ordered(ranker->withheld[i], directed);
    qsort(withheld, count, sizeof *withheld, compare_ends);
    gembed_status status = GEMBED_OK;
    for (uint32_t source = 0, target = 0; status == GEMBED_OK && source < graph->model->names.count; source++)
        for (matched_targets each = matched_targets_of(&graph->known, source);
             status == GEMBED_OK && matched_next(&each, &target);) {
            if (!directed && !known->info.directed && target < source) continue;
            const edge_ends ends = ordered((edge_ends){source, target}, directed);
            if (!bsearch(&ends, withheld, count, sizeof *withheld, compare_ends))
                status = edge_list_add(edges, ends.source, ends.target, err);
        }
    free(withheld);
    return status;
}

static gembed_status build(const link_graph *graph, edge_list *edges, bool directed, int32_t threads,
                           gembed_graph **built, gembed_error *err) {
    name_table names = {0};
    const gembed_status status = name_table_copy(&graph->model->names, &names, err);
    return status == GEMBED_OK ? graph_build(&names, edges, directed, work_on(threads), NULL, built, err)
                               : status;
}

static gembed_status add_directions(link_graph *graph, int32_t threads, gembed_error *err) {
    gembed_status status = adjacency_reverse(&graph->seen->arcs, &graph->reversed, err);
    if (status == GEMBED_OK) status = graph_undirected(graph->seen, threads, &graph->undirected, err);
    if (status != GEMBED_OK) return status;
    graph->arcs[FOLLOW_BOTH] = &graph->undirected->arcs;
    graph->arcs[FOLLOW_IN] = &graph->reversed;
    return GEMBED_OK;
}

static bool is_right(const link_graph *graph, uint32_t node) {
    return side_of_node(&graph->model->names, node) == SIDE_RIGHT;
}

static int compare_popularity(const void *first, const void *second, void *context) {
    const uint32_t a = link_degree(context, FOLLOW_IN, *(const uint32_t *)first);
    const uint32_t b = link_degree(context, FOLLOW_IN, *(const uint32_t *)second);
    return a != b ? compare_nodes(&b, &a) : compare_nodes(first, second);
}

static gembed_status sort_by_popularity(link_graph *graph, gembed_error *err) {
    const uint32_t count = graph->model->names.count;
    uint32_t *nodes = graph->by_popularity = allocate(count, sizeof *nodes);
    if (!nodes) return OUT_OF_MEMORY(err, "the known edges");
    for (uint32_t node = 0, last = count; node < count; node++)
        nodes[graph->kind == LINKS_BIPARTITE && is_right(graph, node) ? graph->right_count++ : --last] = node;
    qsort_r(nodes, graph->right_count, sizeof *nodes, compare_popularity, graph);
    qsort_r(nodes + graph->right_count, count - graph->right_count, sizeof *nodes, compare_popularity, graph);
    return GEMBED_OK;
}

gembed_status link_graph_open(const gembed_model *model, const link_ranker *ranker, const gembed_graph *known,
                              int32_t threads, link_graph *graph, gembed_error *err) {
    *graph = (link_graph){.kind = link_kind_of(model), .model = model};
    if (ranker && graph->kind == LINKS_DIRECTED && !known->info.directed)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the model's ranker needs the directions of the known edges; drop --undirected");
    edge_list edges = {0};
    gembed_status status = match_graph(model, known, &graph->known, err);
    if (status == GEMBED_OK) status = list_seen(graph, ranker, known, &edges, err);
    if (status == GEMBED_OK)
        status = build(graph, &edges, graph->kind == LINKS_DIRECTED, threads, &graph->seen, err);
    edge_list_free(&edges);
    if (status != GEMBED_OK) return status;
    if (graph->kind == LINKS_BIPARTITE && !graph->seen->info.bipartite)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "the model is bipartite, and a known edge joins two nodes of one side");
    for (arc_direction way = FOLLOW_BOTH; way < DIRECTIONS; way++) graph->arcs[way] = &graph->seen->arcs;
    if (graph->kind == LINKS_DIRECTED) status = add_directions(graph, threads, err);
    return status == GEMBED_OK ? sort_by_popularity(graph, err) : status;
}

void link_graph_close(link_graph *graph) {
    matched_graph_free(&graph->known);
    gembed_graph_free(graph->seen);
    gembed_graph_free(graph->undirected);
    adjacency_free(&graph->reversed);
    free(graph->by_popularity);
    *graph = (link_graph){0};
}

bool link_is_seen(const link_graph *graph, uint32_t query, uint32_t node) {
    return node == query || adjacency_has_arc(graph->arcs[FOLLOW_OUT], query, node);
}

node_span possible_targets(const link_graph *graph, uint32_t query) {
    if (graph->kind == LINKS_BIPARTITE && !is_right(graph, query))
        return (node_span){graph->by_popularity, graph->right_count};
    return (node_span){graph->by_popularity + graph->right_count,
                       graph->model->names.count - graph->right_count};
}
