#include "data/adjacency.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "common/samplers.h"
#include "data/arc_sort.h"

static bool grow(edge_list *edges, uint64_t needed) {
    uint64_t capacity = needed + needed / 2 + 1024;
    edge_ends *ends = reallocate(edges->ends, capacity, sizeof *ends);
    if (!ends) return false;
    edges->ends = ends;
    if (edges->weights) {
        double *weights = reallocate(edges->weights, capacity, sizeof *weights);
        if (!weights) return false;
        edges->weights = weights;
    }
    if (edges->relations) {
        uint32_t *relations = reallocate(edges->relations, capacity, sizeof *relations);
        if (!relations) return false;
        edges->relations = relations;
    }
    edges->capacity = capacity;
    return true;
}

gembed_status edge_list_extend(edge_list *edges, uint64_t count, bool weighted, gembed_error *err) {
    const uint64_t total = edges->count + count;
    if (total > edges->capacity && !grow(edges, total)) return OUT_OF_MEMORY(err, "the edges");
    if (weighted && !edges->weights) {
        edges->weights = allocate(edges->capacity, sizeof *edges->weights);
        if (!edges->weights) return OUT_OF_MEMORY(err, "the edges");
        for (uint64_t edge = 0; edge < edges->count; edge++) edges->weights[edge] = 1;
    }
    edges->count = total;
    return GEMBED_OK;
}

static gembed_status add(edge_list *edges, edge_ends ends, double weight, bool weighted, gembed_error *err) {
    gembed_status status = edge_list_extend(edges, 1, weighted, err);
    if (status != GEMBED_OK) return status;
    edges->ends[edges->count - 1] = ends;
    if (edges->weights) edges->weights[edges->count - 1] = weight;
    return GEMBED_OK;
}

gembed_status edge_list_add(edge_list *edges, uint32_t source, uint32_t target, gembed_error *err) {
    return add(edges, (edge_ends){source, target}, 1, false, err);
}

gembed_status edge_list_add_weighted(edge_list *edges, uint32_t source, uint32_t target, double weight,
                                     gembed_error *err) {
    return add(edges, (edge_ends){source, target}, weight, true, err);
}

gembed_status edge_list_hold_triples(edge_list *edges, gembed_error *err) {
    if (!edges->relations) edges->relations = allocate(edges->capacity, sizeof *edges->relations);
    return edges->relations ? GEMBED_OK : OUT_OF_MEMORY(err, "the edges");
}

gembed_status edge_list_add_triple(edge_list *edges, edge_ends ends, uint32_t relation, gembed_error *err) {
    gembed_status status = edge_list_hold_triples(edges, err);
    if (status == GEMBED_OK) status = add(edges, ends, 1, false, err);
    if (status == GEMBED_OK) edges->relations[edges->count - 1] = relation;
    return status;
}

void edge_list_free(edge_list *edges) {
    free(edges->relations);
    free(edges->ends);
    free(edges->weights);
    *edges = (edge_list){0};
}

gembed_status adjacency_allocate(adjacency *arcs, uint32_t node_count, uint64_t arc_count, bool weighted,
                                 gembed_error *err) {
    *arcs = (adjacency){.node_count = node_count};
    arcs->offsets = allocate_table((size_t)node_count + 1, sizeof *arcs->offsets);
    arcs->targets = allocate_table(arc_count, sizeof *arcs->targets);
    if (weighted) arcs->weights = allocate_table(arc_count, sizeof *arcs->weights);
    if (arcs->offsets && arcs->targets && (arcs->weights || !weighted)) return GEMBED_OK;
    adjacency_free(arcs);
    return OUT_OF_MEMORY(err, "the edges");
}

void adjacency_start_filling(adjacency *arcs) {
    uint64_t start = 0;
    for (uint32_t node = 0; node < arcs->node_count; node++) {
        uint64_t count = arcs->offsets[node + 1];
        arcs->offsets[node + 1] = start;
        start += count;
    }
}

uint32_t adjacency_source(const adjacency *arcs, uint64_t arc) {
    uint32_t low = 0, high = arcs->node_count;
    while (high - low > 1) {
        const uint32_t middle = low + (high - low) / 2;
        if (arcs->offsets[middle] <= arc)
            low = middle;
        else
            high = middle;
    }
    return low;
}

gembed_status adjacency_transpose_shared(const adjacency *arcs, shared_work *work, adjacency *transposed,
                                         gembed_error *err) {
    uint64_t arc_count = adjacency_arc_count(arcs);
    gembed_status status = adjacency_allocate(transposed, arcs->node_count, arc_count, arcs->weights, err);
    if (status != GEMBED_OK) return status;
    count_keys(work, arc_targets(arcs), transposed->offsets + 1);
    adjacency_start_filling(transposed);
    append_reversed_arcs(work, arcs, transposed);
    if (work->status != GEMBED_OK) adjacency_free(transposed);
    return work->status;
}

gembed_status adjacency_transpose(const adjacency *arcs, adjacency *transposed, gembed_error *err) {
    shared_work alone = work_on(1);
    return adjacency_transpose_shared(arcs, &alone, transposed, err);
}

gembed_status adjacency_reverse(const adjacency *arcs, adjacency *reversed, gembed_error *err) {
    adjacency unweighted = *arcs;
    unweighted.weights = NULL;
    return adjacency_transpose(&unweighted, reversed, err);
}

uint8_t *adjacency_mark_ends(const adjacency *arcs) {
    uint8_t *marks = allocate_bits(arcs->node_count);
    for (uint32_t node = 0; marks && node < arcs->node_count; node++)
        bit_set_if(marks, node, adjacency_degree(arcs, node) > 0);
    for (uint64_t arc = 0; marks && arc < adjacency_arc_count(arcs); arc++)
        bit_set_if(marks, arcs->targets[arc], true);
    return marks;
}

void adjacency_free(adjacency *arcs) {
    free(arcs->offsets);
    free(arcs->targets);
    free(arcs->weights);
    free(arcs->maps);
    *arcs = (adjacency){0};
}

bool adjacency_has_arc(const adjacency *arcs, uint32_t source, uint32_t target) {
    const uint32_t degree = adjacency_degree(arcs, source);
    return degree > 0 && sorted_contains(arcs->targets + arcs->offsets[source], degree, target);
}
