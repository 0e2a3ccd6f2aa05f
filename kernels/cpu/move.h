/* Moving the rows of the samples in flight. A sample has few pairs that move, so those of all the samples
 * share the vectors of scalars. */
#ifndef GEMBED_CPU_MOVE_H
#define GEMBED_CPU_MOVE_H

#include <string.h>

#include "cpu/cpu_kernels.h"
#include "cpu/rows.h"

/* The pairs that move, in order. The arrays may be read REAL_LANES entries past either end. */
typedef struct {
    uint32_t count;
    uint32_t *sources; /* with an anchor, its sample's place in the microbatch */
    uint32_t *targets;
    float *strengths;
} move_list;

/* Room for rows: one for each place in the microbatch, or for each lane. */
typedef struct {
    real *anchors;
    real *anchor_offsets;
    real *source_copies;
    real *target_copies;
    real *moved;
    real *source_transformed;
    real *target_transformed;
} move_room;

FORMULA real_mask load_nodes(const uint32_t *nodes) {
    real_mask loaded;
    memcpy(&loaded, nodes, sizeof loaded);
    return loaded;
}

/* How many pairs from `first` on can move at once: up to the first that shares a row with an earlier one. */
FORMULA uint32_t pairs_without_clash(const move_list *list, bool anchored, uint32_t first) {
    const uint32_t *sources = list->sources + first, *targets = list->targets + first;
    const real_mask source = load_nodes(sources), target = load_nodes(targets);
    real_mask stops = lane_numbers() >= (int32_t)(list->count - first);
    UNROLLED for (int32_t back = 1; back < REAL_LANES; back++) {
        const real_mask earlier_source = load_nodes(sources - back),
                        earlier_target = load_nodes(targets - back);
        real_mask clash = target == earlier_target;
        if (!anchored)
            clash |= (source == earlier_target) | (target == earlier_source) | (source == earlier_source);
        stops |= clash & (lane_numbers() >= back);
    }
    return (uint32_t)__builtin_ctz(lane_bits(stops) | 1U << REAL_LANES);
}

/* Moves one end of each of `count` pairs toward the other. */
FORMULA void move_ends(row_table table, uint32_t count, const pair_move *move, const uint32_t *nodes,
                       const real *rows, const real *const *others, real *moved) {
    real squares[REAL_LANES];
    UNROLLED for (uint32_t lane = 0; lane < REAL_LANES; lane++) squares[lane] = real_of(0.0f);
    for (size_t lane = 0; lane < count; lane++)
        squares[lane] = move_tail(table, move, (uint32_t)lane, rows + lane * table.chunks, others[lane],
                                  moved + lane * table.chunks);
    row_change projected = space_project(table.space, table.limit, move->step.head, lanes_sum_each(squares));
    for (size_t lane = 0; lane < count; lane++)
        store_row(table, nodes[lane], real_of(projected.head[lane]), real_of(projected.factor[lane]),
                  moved + lane * table.chunks);
}

/* Moves the targets of `count` pairs, and their sources or else adds to the anchors' offsets and bends. */
FORMULA void move_group(row_table table, bool anchored, const move_list *list, uint32_t first, uint32_t count,
                        const move_room *room, float *bends) {
    const uint32_t *sources = list->sources + first, *targets = list->targets + first;
    const real *xs[REAL_LANES], *ys[REAL_LANES];
    real measures[REAL_LANES], source_heads = real_of(1.0f), target_heads = real_of(1.0f), strengths;
    real source_transformed_heads = source_heads, target_transformed_heads = target_heads;
    UNROLLED for (uint32_t lane = 0; lane < REAL_LANES; lane++) measures[lane] = real_of(0.0f);
    for (size_t lane = 0; lane < count; lane++) {
        const real_mask here = lane_numbers() == (int32_t)lane;
        real *x = anchored ? room->anchors + (size_t)sources[lane] * table.chunks
                           : room->source_copies + lane * table.chunks;
        real *y = room->target_copies + lane * table.chunks;
        if (!anchored) copy_row(table, x, sources[lane]);
        copy_row(targets_of(table), y, targets[lane]);
        measures[lane] = measure_rows(table, x, y);
        source_heads = real_select(here, real_of(x[0][0]), source_heads);
        target_heads = real_select(here, real_of(y[0][0]), target_heads);
        xs[lane] = transformed_of(table, x, room->source_transformed + lane * table.chunks);
        ys[lane] = transformed_of(table, y, room->target_transformed + lane * table.chunks);
        source_transformed_heads = table.is_bilinear
                                       ? real_select(here, real_of(xs[lane][0][0]), source_transformed_heads)
                                       : source_heads;
        target_transformed_heads = table.is_bilinear
                                       ? real_select(here, real_of(ys[lane][0][0]), target_transformed_heads)
                                       : target_heads;
        pull_weights(table, list->strengths[first + lane], x, y);
    }
    memcpy(&strengths, list->strengths + first, sizeof strengths);
    const separation pairs =
        space_separation(table.space, lanes_sum_each(measures), source_heads, target_heads);
    pair_move move = space_pair_move(table.space, pairs, target_heads, source_transformed_heads, strengths);
    move_ends(targets_of(table), count, &move, targets, room->target_copies, xs, room->moved);
    if (!anchored) {
        move = space_pair_move(table.space, pairs, source_heads, target_transformed_heads, strengths);
        move_ends(table, count, &move, sources, room->source_copies, ys, room->moved);
        return;
    }
    const pull on_anchor = space_pull(table.space, pairs, target_heads, strengths);
    for (size_t lane = 0; lane < count; lane++) {
        real *offsets = room->anchor_offsets + (size_t)sources[lane] * table.chunks;
        const real along = real_of(on_anchor.along[lane]), *x = xs[lane], *y = ys[lane];
        for (uint32_t chunk = 0; chunk < table.chunks; chunk++)
            offsets[chunk] += along * space_offset(table.space, x[chunk], y[chunk]);
        bends[sources[lane]] += on_anchor.bend[lane];
    }
}

/* The sources of the samples in flight, where each has one. */
typedef struct {
    uint32_t count;
    uint32_t moving; /* a bit for each */
    uint32_t nodes[CPU_MAX_IN_FLIGHT];
    float on_itself[CPU_MAX_IN_FLIGHT]; /* the strength of its pairs with its own row */
} anchor_list;

FORMULA void move_pairs(row_table table, bool anchored, const move_list *list, const anchor_list *anchors,
                        const move_room *room) {
    float bends[CPU_MAX_IN_FLIGHT] = {0};
    for (size_t place = 0; anchored && place < anchors->count; place++) {
        real *anchor = room->anchors + place * table.chunks,
             *offsets = room->anchor_offsets + place * table.chunks;
        const real on_itself = real_of(anchors->on_itself[place]);
        copy_row(table, anchor, anchors->nodes[place]);
        const real *transformed = transformed_of(table, anchor, offsets);
        for (uint32_t chunk = 0; chunk < table.chunks; chunk++)
            offsets[chunk] = space_self_offset(table.space, transformed[chunk], on_itself);
        pull_weights(table, anchors->on_itself[place], anchor, anchor);
    }
    for (uint32_t first = 0, count = 0; first < list->count; first += count) {
        count = pairs_without_clash(list, anchored, first);
        move_group(table, anchored, list, first, count, room, bends);
    }
    for (uint32_t left = anchored ? anchors->moving : 0; left; left &= left - 1) {
        const size_t place = (size_t)__builtin_ctz(left);
        real *anchor = room->anchors + place * table.chunks;
        copy_row(table, anchor, anchors->nodes[place]); /* again: it may have moved as a target */
        move_anchor(table, anchors->nodes[place], anchor, room->anchor_offsets + place * table.chunks,
                    real_of(bends[place]));
    }
}

#endif
