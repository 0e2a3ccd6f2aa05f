#include "data/labels.h"

#include <stdlib.h>

static int compare_pairs(const void *first, const void *second) {
    const edge_ends *a = first, *b = second;
    if (a->source != b->source) return a->source < b->source ? -1 : 1;
    return (a->target > b->target) - (a->target < b->target);
}

gembed_status labels_assign(gembed_labels *labels, edge_list *pairs, gembed_error *err) {
    adjacency *rows = &labels->labels_of;
    gembed_status status = adjacency_allocate(rows, labels->nodes.count, pairs->count, false, err);
    if (status != GEMBED_OK) return status;
    qsort(pairs->ends, pairs->count, sizeof *pairs->ends, compare_pairs);
    uint64_t kept = 0;
    for (uint64_t i = 0; i < pairs->count; i++) {
        if (i > 0 && compare_pairs(&pairs->ends[i - 1], &pairs->ends[i]) == 0) continue;
        rows->targets[kept++] = pairs->ends[i].target;
        rows->offsets[pairs->ends[i].source + 1] = kept;
    }
    return GEMBED_OK;
}

void gembed_labels_free(gembed_labels *labels) {
    if (!labels) return;
    name_table_free(&labels->nodes);
    name_table_free(&labels->labels);
    adjacency_free(&labels->labels_of);
    free(labels);
}
