/* Loops over rows. A row is `chunks` vectors; the scalars of up to REAL_LANES pairs share one vector.
 *
 * Other threads may write a row at any time, so a row that is to move is copied first: scalars from one
 * version of it are never applied to another. */
#ifndef GEMBED_CPU_ROWS_H
#define GEMBED_CPU_ROWS_H

#include "common/bilinear.h"
#include "common/spaces.h"
#include "cpu/reduce.h"

/* `space`, `is_bilinear`, and `chunks` when it is small, are constants wherever these functions are inlined.
 */
typedef struct {
    gembed_space space;
    uint32_t chunks;
    real *rows;
    real *target_rows;
    ball limit;
    const uint8_t *fixed;
    bool is_bilinear; /* then `space` is the inner product */
    const real *coefficients;
    real *weight_pulls;
} row_table;

FORMULA row_table targets_of(row_table table) {
    table.rows = table.target_rows;
    return table;
}

FORMULA bool is_fixed(row_table table, uint32_t node) {
    return table.fixed && table.fixed[node];
}

FORMULA real *table_row(row_table table, uint32_t node) {
    return table.rows + (size_t)node * table.chunks;
}

FORMULA real_mask head_lane(uint32_t chunk) {
    return lane_numbers() == (chunk == 0 ? 0 : -1);
}

FORMULA void copy_row(row_table table, real *copy, uint32_t node) {
    const real *row = table_row(table, node);
    for (uint32_t chunk = 0; chunk < table.chunks; chunk++) copy[chunk] = row[chunk];
}

FORMULA void prefetch_row(row_table table, uint32_t node) {
    const char *row = (const char *)table_row(table, node);
    _Pragma("GCC unroll 8") for (size_t byte = 0; byte < table.chunks * sizeof(real); byte += 64)
        __builtin_prefetch(row + byte);
}

/* The row that another one steps along: `row` itself, or in a bilinear space its transform, which goes in
 * `room`. */
FORMULA const real *transformed_of(row_table table, const real *row, real *room) {
    if (!table.is_bilinear) return row;
    for (uint32_t chunk = 0; chunk < table.chunks; chunk++)
        room[chunk] = bilinear_transform(table.coefficients[chunk], table.coefficients[table.chunks + chunk],
                                         row[chunk]);
    return room;
}

FORMULA void pull_weights(row_table table, float strength, const real *x, const real *y) {
    for (uint32_t chunk = 0; table.is_bilinear && chunk < table.chunks; chunk++)
        table.weight_pulls[chunk] += bilinear_weight_pull(real_of(strength), x[chunk], y[chunk]);
}

FORMULA real measure_bilinear(row_table table, const real *x, const real *y) {
    real sum = real_of(0.0f);
    for (uint32_t chunk = 0; chunk < table.chunks; chunk++)
        sum += bilinear_term(table.coefficients[chunk], table.coefficients[table.chunks + chunk], x[chunk],
                             y[chunk]);
    return sum;
}

/* The lanes of the result add up to the pair's measure. */
FORMULA real measure_rows(row_table table, const real *x, const real *y) {
    if (table.is_bilinear) return measure_bilinear(table, x, y);
    real sum = space_term(table.space, x[0], y[0]);
    uint32_t chunk = 1;
    for (; chunk + 3 <= table.chunks; chunk += 3) /* one long chain of sums would wait for each */
        sum += space_term(table.space, x[chunk], y[chunk]) +
               space_term(table.space, x[chunk + 1], y[chunk + 1]) +
               space_term(table.space, x[chunk + 2], y[chunk + 2]);
    for (; chunk < table.chunks; chunk++) sum += space_term(table.space, x[chunk], y[chunk]);
    return sum;
}

/* Writes the tail of `row` moved toward `other` into `moved`; the lanes of the result add up to its squared
 * length. `lane` says which of the scalars apply. */
FORMULA real move_tail(row_table table, const pair_move *move, uint32_t lane, const real *row,
                       const real *other, real *moved) {
    const real along = real_of(move->toward.along[lane]), bend = real_of(move->toward.bend[lane]);
    const real factor = real_of(move->step.factor[lane]);
    real squares = real_of(0.0f);
    for (uint32_t chunk = 0; chunk < table.chunks; chunk++) {
        real offset = along * space_offset(table.space, row[chunk], other[chunk]);
        real tangent = space_tangent(table.space, offset, bend, row[chunk], (real_mask){0});
        moved[chunk] = real_select(head_lane(chunk), real_of(0.0f), row[chunk] + factor * tangent);
        squares += moved[chunk] * moved[chunk];
    }
    return squares;
}

FORMULA void store_row(row_table table, uint32_t node, real head, real factor, const real *tail) {
    if (is_fixed(table, node)) return;
    real *row = table_row(table, node);
    row[0] = real_select(head_lane(0), head, factor * tail[0]);
    for (uint32_t chunk = 1; chunk < table.chunks; chunk++) row[chunk] = factor * tail[chunk];
}

/* Moves and projects the anchor. `offsets` is the weighted sum of its offsets, and is overwritten. */
FORMULA void move_anchor(row_table table, uint32_t node, const real *row, real *offsets, real bend) {
    real squares = real_of(0.0f);
    for (uint32_t chunk = 0; chunk < table.chunks; chunk++) {
        offsets[chunk] = space_tangent(table.space, offsets[chunk], bend, row[chunk], head_lane(chunk));
        squares += offsets[chunk] * offsets[chunk];
    }
    row_change step =
        space_limited_step(table.space, real_of(row[0][0]), real_of(offsets[0][0]), lanes_sum(squares));
    squares = real_of(0.0f);
    for (uint32_t chunk = 0; chunk < table.chunks; chunk++) {
        real moved = row[chunk] + step.factor * offsets[chunk];
        offsets[chunk] = real_select(head_lane(chunk), real_of(0.0f), moved);
        squares += offsets[chunk] * offsets[chunk];
    }
    row_change projected = space_project(table.space, table.limit, step.head, lanes_sum(squares));
    store_row(table, node, projected.head, projected.factor, offsets);
}

#endif
