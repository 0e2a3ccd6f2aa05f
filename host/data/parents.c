#include "data/parents.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory_limit.h"
#include "data/closure.h"

/* The node with more ancestors comes first, so in a closure a node comes before its own. */
static int compare_depths(const void *first, const void *second, void *arcs) {
    const uint32_t a = adjacency_degree(arcs, *(const uint32_t *)first),
                   b = adjacency_degree(arcs, *(const uint32_t *)second);
    return a != b ? compare_nodes(&b, &a) : compare_nodes(first, second);
}

static void mark_row(const adjacency *arcs, uint32_t node, uint32_t *order, uint32_t *implied_for,
                     uint8_t *direct) {
    const uint32_t degree = adjacency_degree(arcs, node), *targets = arcs->targets + arcs->offsets[node];
    memcpy(order, targets, degree * sizeof *order);
    qsort_r(order, degree, sizeof *order, compare_depths, (void *)arcs);
    for (const uint32_t *parent = order; parent < order + degree; parent++) {
        /* The nodes of a cycle would imply each other's ways out of it. */
        if (implied_for[*parent] == node + 1 || adjacency_has_arc(arcs, *parent, node)) continue;
        for (uint64_t arc = arcs->offsets[*parent]; arc < arcs->offsets[*parent + 1]; arc++)
            if (arcs->targets[arc] != *order) implied_for[arcs->targets[arc]] = node + 1;
    }
    for (uint32_t i = 0; i < degree; i++)
        bit_set_if(direct, arcs->offsets[node] + i, implied_for[targets[i]] != node + 1);
}

uint8_t *mark_direct_arcs(const adjacency *arcs) {
    uint8_t *direct = allocate_bits(adjacency_arc_count(arcs));
    uint32_t *order = allocate(arcs->node_count, sizeof *order);
    uint32_t *implied_for = allocate_zeroed(arcs->node_count, sizeof *implied_for);
    const bool whole = direct && order && implied_for;
    for (uint32_t node = 0; whole && node < arcs->node_count; node++)
        mark_row(arcs, node, order, implied_for, direct);
    free(order);
    free(implied_for);
    if (whole) return direct;
    free(direct);
    return NULL;
}

gembed_status graph_of_parents(const gembed_graph *graph, gembed_graph **parents, gembed_error *err) {
    uint8_t *direct = mark_direct_arcs(&graph->arcs);
    const gembed_status status =
        direct ? graph_of_marked(graph, direct, true, parents, err) : OUT_OF_MEMORY(err, "the parents");
    free(direct);
    return status;
}

static gembed_status join_graphs(const gembed_graph *larger, const gembed_graph *other, gembed_graph **both,
                                 gembed_error *err) {
    name_table names = {0};
    edge_list edges = {0};
    gembed_status status = name_table_copy(&larger->names, &names, err);
    for (int i = 0; i < 2; i++)
        for (listed_edge edge = {.graph = i ? other : larger};
             status == GEMBED_OK && listed_edge_next(&edge);)
            status = edge_list_add(&edges, edge.ends.source, edge.ends.target, err);
    if (status == GEMBED_OK) status = graph_from_edges(&names, &edges, true, both, err);
    name_table_free(&names);
    edge_list_free(&edges);
    return status;
}

gembed_status graph_of_new_parents(const gembed_graph *graph, const gembed_graph *known,
                                   gembed_graph **parents, gembed_error *err) {
    gembed_graph *own = NULL, *both = NULL;
    gembed_status status = graph_renumber(graph, &known->names, NULL, &own, err);
    if (status == GEMBED_OK) status = join_graphs(own, known, &both, err);
    if (status == GEMBED_OK) status = graph_close(both, memory_limit(), NULL, err);
    uint8_t *direct = status == GEMBED_OK ? mark_direct_arcs(&both->arcs) : NULL;
    uint8_t *marks = direct ? allocate_bits(both->info.edges) : NULL;
    if (status == GEMBED_OK && !marks) status = OUT_OF_MEMORY(err, "the parents");
    for (listed_edge edge = {.graph = both}; status == GEMBED_OK && listed_edge_next(&edge);)
        bit_set_if(marks, edge.number,
                   bit_is_set(direct, edge.number) &&
                       adjacency_has_arc(&own->arcs, edge.ends.source, edge.ends.target));
    if (status == GEMBED_OK) status = graph_of_marked(both, marks, true, parents, err);
    free(direct);
    free(marks);
    gembed_graph_free(own);
    gembed_graph_free(both);
    return status;
}

double *weigh_direct_arcs(const adjacency *arcs, double weight, double *total) {
    uint8_t *direct = mark_direct_arcs(arcs);
    double *weights = direct ? allocate(adjacency_arc_count(arcs), sizeof *weights) : NULL;
    *total = 0;
    for (uint64_t arc = 0; weights && arc < adjacency_arc_count(arcs); arc++)
        *total += weights[arc] = bit_is_set(direct, arc) ? weight : 1;
    free(direct);
    return weights;
}
