#include "data/arc_sort.h"

/* Appending misses the cache twice in a row: the row's cursor, then the place that it points to. Both are
 * fetched this many arcs ahead. */
enum { CURSOR_LEAD = 48, PLACE_LEAD = 24 };

typedef struct {
    key_list list;
    adjacency rows;
    uint64_t *cursors;
    const edge_list *edges;
    const adjacency *arcs;
} sort_pass;

static uint32_t row_of(const sort_pass *pass, uint64_t item) {
    return pass->list.keys[item * pass->list.stride] & ~ARC_MARK;
}

static void count_some(void *context, uint64_t first, const uint32_t *places, size_t count) {
    const sort_pass pass = *(sort_pass *)context;
    for (size_t i = 0; i < count; i++) {
        if (i + CURSOR_LEAD < count)
            __builtin_prefetch(&pass.cursors[row_of(&pass, first + places[i + CURSOR_LEAD])], 1);
        pass.cursors[row_of(&pass, first + places[i])]++;
    }
}

void count_keys(shared_work *work, key_list list, uint64_t *counts) {
    work_by_key(work, list, count_some, &(sort_pass){.list = list, .cursors = counts});
}

/* Takes the next place in the row of the first of `left` items. */
static inline uint64_t take_place(const sort_pass *pass, uint64_t first, const uint32_t *places,
                                  size_t left) {
    if (left > CURSOR_LEAD) __builtin_prefetch(&pass->cursors[row_of(pass, first + places[CURSOR_LEAD])], 1);
    if (left > PLACE_LEAD) {
        const uint64_t later = pass->cursors[row_of(pass, first + places[PLACE_LEAD])];
        if (pass->rows.targets) __builtin_prefetch(&pass->rows.targets[later], 1);
        if (pass->rows.weights) __builtin_prefetch(&pass->rows.weights[later], 1);
    }
    return pass->cursors[row_of(pass, first + places[0])]++;
}

static void append_some_edges(void *context, uint64_t first, const uint32_t *places, size_t count) {
    const sort_pass pass = *(sort_pass *)context;
    const edge_list edges = *pass.edges;
    for (size_t i = 0; i < count; i++) {
        const uint64_t edge = first + places[i], place = take_place(&pass, first, places + i, count - i);
        pass.rows.targets[place] = edges.ends[edge].source;
        if (pass.rows.weights) pass.rows.weights[place] = edges.weights[edge];
    }
}

void append_reversed_edges(shared_work *work, const edge_list *edges, adjacency *rows) {
    sort_pass pass = {edge_targets(edges), *rows, rows->offsets + 1, .edges = edges};
    work_by_key(work, pass.list, append_some_edges, &pass);
}

static void append_some_arcs(void *context, uint64_t first, const uint32_t *places, size_t count) {
    const sort_pass pass = *(sort_pass *)context;
    const adjacency arcs = *pass.arcs;
    uint32_t source = adjacency_source(&arcs, first + places[0]);
    for (size_t i = 0; i < count; i++) {
        const uint64_t arc = first + places[i], place = take_place(&pass, first, places + i, count - i);
        while (arcs.offsets[source + 1] <= arc) source++;
        if (pass.rows.targets) pass.rows.targets[place] = source | (arcs.targets[arc] & ARC_MARK);
        if (pass.rows.weights) pass.rows.weights[place] = arcs.weights[arc];
    }
}

void append_reversed_arcs(shared_work *work, const adjacency *arcs, adjacency *rows) {
    sort_pass pass = {arc_targets(arcs), *rows, rows->offsets + 1, .arcs = arcs};
    work_by_key(work, pass.list, append_some_arcs, &pass);
}
