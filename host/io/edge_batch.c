#include "io/edge_batch.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "graph/sides.h"

enum { FIRST_ROWS = 256, INTERNED_AT_ONCE = 512 };

static bool resize_numbers(uint32_t **numbers, size_t count) {
    uint32_t *resized = reallocate(*numbers, count, sizeof *resized);
    if (resized) *numbers = resized;
    return resized;
}

static bool grow_rows(edge_batch *batch) {
    const size_t capacity = batch->row_capacity ? 2 * batch->row_capacity : FIRST_ROWS;
    double *weights = reallocate(batch->weights, capacity, sizeof *weights);
    if (weights) batch->weights = weights;
    if (!weights || !resize_numbers(&batch->starts, 2 * capacity + 1) ||
        !resize_numbers(&batch->places, 2 * capacity) || !resize_numbers(&batch->nodes, 2 * capacity))
        return false;
    batch->starts[0] = 0;
    batch->row_capacity = capacity;
    return true;
}

static bool grow_bytes(edge_batch *batch, size_t needed) {
    char *bytes = reallocate(batch->bytes, 2 * needed, 1);
    if (!bytes) return false;
    batch->bytes = bytes;
    batch->byte_capacity = 2 * needed;
    return true;
}

static char *put_name(const edge_batch *batch, char *at, table_field name, side own) {
    if (batch->bipartite) at = side_put_prefix(at, name.text, name.length, own);
    return mempcpy(at, name.text, name.length);
}

gembed_status edge_batch_add(edge_batch *batch, table_field source, table_field target,
                             const edge_weight *weight, gembed_error *err) {
    if (batch->rows == batch->row_capacity && !grow_rows(batch)) return OUT_OF_MEMORY(err, "reading");
    uint32_t *starts = batch->starts + 2 * batch->rows;
    const size_t most = (size_t)starts[0] + source.length + target.length + (size_t)2 * SIDE_PREFIX_BYTES;
    if (most > batch->byte_capacity && !grow_bytes(batch, most)) return OUT_OF_MEMORY(err, "reading");
    const side first = source.length > 0 ? SIDE_LEFT : SIDE_RIGHT,
               second = target.length > 0 ? SIDE_RIGHT : SIDE_LEFT;
    starts[1] = (uint32_t)(put_name(batch, batch->bytes + starts[0], source.length ? source : target, first) -
                           batch->bytes);
    starts[2] =
        (uint32_t)(put_name(batch, batch->bytes + starts[1], target.length ? target : source, second) -
                   batch->bytes);
    batch->weights[batch->rows++] = weight ? weight->value : -1;
    batch->edges += weight != NULL;
    batch->weighted |= weight && weight->given;
    return GEMBED_OK;
}

/* Moves the new names to the front, so that the step that one thread takes reads nothing else. */
void edge_batch_find(edge_batch *batch, const name_table *names) {
    name_table_find_many(names, batch->bytes, batch->starts, 2 * batch->rows, batch->nodes);
    size_t missing = 0;
    for (uint32_t place = 0; place < 2 * batch->rows; place++) {
        if (batch->nodes[place] != UNKNOWN_NAME) continue;
        const uint32_t start = batch->starts[place], length = batch->starts[place + 1] - start;
        memmove(batch->bytes + batch->starts[missing], batch->bytes + start, length);
        batch->starts[missing + 1] = batch->starts[missing] + length;
        batch->places[missing++] = place;
    }
    batch->missing = missing;
}

gembed_status edge_batch_intern(edge_batch *batch, name_table *names, gembed_error *err) {
    uint32_t nodes[INTERNED_AT_ONCE];
    for (size_t first = 0; first < batch->missing; first += INTERNED_AT_ONCE) {
        const size_t left = batch->missing - first, count = left < INTERNED_AT_ONCE ? left : INTERNED_AT_ONCE;
        gembed_status status =
            name_table_intern_many(names, batch->bytes, batch->starts + first, count, nodes, err);
        if (status != GEMBED_OK) return status;
        for (size_t i = 0; i < count; i++) batch->nodes[batch->places[first + i]] = nodes[i];
    }
    return GEMBED_OK;
}

void edge_batch_write(const edge_batch *batch, const edge_list *edges, uint64_t first) {
    for (size_t row = 0; row < batch->rows; row++) {
        if (batch->weights[row] < 0) continue;
        if (edges->weights) edges->weights[first] = batch->weights[row];
        edges->ends[first++] = (edge_ends){batch->nodes[2 * row], batch->nodes[2 * row + 1]};
    }
}

gembed_status edge_batch_flush(edge_batch *batch, name_table *names, edge_list *edges, gembed_error *err) {
    const uint64_t first = edges->count;
    gembed_status status =
        name_table_intern_many(names, batch->bytes, batch->starts, 2 * batch->rows, batch->nodes, err);
    if (status == GEMBED_OK) status = edge_list_extend(edges, batch->edges, batch->weighted, err);
    if (status == GEMBED_OK) edge_batch_write(batch, edges, first);
    edge_batch_clear(batch);
    return status;
}

void edge_batch_clear(edge_batch *batch) {
    batch->rows = batch->edges = batch->missing = 0;
    batch->weighted = false;
}

void edge_batch_free(edge_batch *batch) {
    free(batch->bytes);
    free(batch->starts);
    free(batch->places);
    free(batch->nodes);
    free(batch->weights);
    *batch = (edge_batch){0};
}
