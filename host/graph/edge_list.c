#include "graph/edge_list.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"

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

void edge_list_free(edge_list *edges) {
    free(edges->ends);
    free(edges->weights);
    *edges = (edge_list){0};
}
