#include "graph/adjacency.h"

#include <stdlib.h>

#include "base/bits.h"
#include "base/error.h"
#include "base/memory.h"
#include "graph/arc_sort.h"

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
    *arcs = (adjacency){0};
}
