/* Loops over rows. A row is `chunks` vectors; the scalars of up to REAL_LANES pairs share one vector.
 *
 * Other threads may write a row at any time, so the rows of a pair that is to move are copied first: its
 * scalars can be huge where they are close, and must not be applied to another version of either. */
#ifndef GEMBED_CPU_ROWS_H
#define GEMBED_CPU_ROWS_H

#include "common/bilinear.h"
#include "common/spaces.h"
#include "cpu/reduce.h"

/* `space`, `is_bilinear`, and `chunks` when it is small, are constants wherever these functions are
 * inlined. */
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

FORMULA row_table as_plain_inner(row_table table) {
    table.space = GEMBED_SPACE_INNER;
    table.is_bilinear = false;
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

/* Half 0 or half 1. Asking for a long row in two goes keeps memory busy for more of the time. */
FORMULA void prefetch_half(row_table table, uint32_t node, uint32_t half) {
    const char *row = (const char *)table_row(table, node);
    const size_t bytes = table.chunks * sizeof(real), middle = (bytes + 127) / 128 * 64;
    for (size_t byte = half ? middle : 0; byte < (half ? bytes : middle); byte += 64)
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

/* Copies a row while it measures it against `other`. */
FORMULA real copy_and_measure(row_table table, real *restrict copy, uint32_t node, const real *other) {
    const real *row = table_row(table, node);
    if (table.is_bilinear) {
        copy_row(table, copy, node);
        return measure_bilinear(table, other, copy);
    }
    real sums[2] = {space_term(table.space, other[0], copy[0] = row[0]), real_of(0.0f)};
    uint32_t chunk = 1;
    for (; chunk + 2 <= table.chunks; chunk += 2)
        UNROLLED for (uint32_t i = 0; i < 2; i++) sums[i] +=
            space_term(table.space, other[chunk + i], copy[chunk + i] = row[chunk + i]);
    if (chunk < table.chunks) sums[0] += space_term(table.space, other[chunk], copy[chunk] = row[chunk]);
    return table.chunks < 3 ? sums[0] : sums[0] + sums[1];
}

/* Writes the first chunk of a moved row, and returns the squares of its tail. */
FORMULA real put_first_chunk(real *row, real moved, float head) {
    const real tail = real_select(head_lane(0), real_of(0.0f), moved);
    row[0] = real_select(head_lane(0), real_of(head), tail);
    return tail * tail;
}

/* Projects rows that have just been written, where they need it: outside the sphere, few do. The lanes of
 * squares[i] add up to the squared length of the tail of row i. */
FORMULA void project_rows(row_table table, uint32_t count, real *const *rows, real heads,
                          const real squares[REAL_LANES]) {
    const real tails = lanes_sum_each(squares);
    uint32_t left = lane_bits(space_projects(table.space, table.limit, heads, tails)) & ((1U << count) - 1);
    if (!left) return;
    const row_change projected = space_project(table.space, table.limit, heads, tails);
    for (; left; left &= left - 1) {
        const int lane = __builtin_ctz(left);
        const real factor = real_of(projected.factor[lane]);
        real *row = rows[lane];
        row[0] = real_select(head_lane(0), real_of(projected.head[lane]), factor * row[0]);
        for (uint32_t chunk = 1; chunk < table.chunks; chunk++) row[chunk] *= factor;
    }
}

/* Moves and projects up to REAL_LANES different rows. Each has a tangent vector, given as its bend and the
 * weighted sum of its offsets, which is overwritten. */
FORMULA void move_rows(row_table table, uint32_t count, real *const *rows, real *const *offsets,
                       const float *bends) {
    real squares[REAL_LANES], heads = real_of(1.0f), tangent_heads = real_of(0.0f);
    UNROLLED for (uint32_t lane = 0; lane < REAL_LANES; lane++) squares[lane] = real_of(0.0f);
    for (size_t lane = 0; lane < count; lane++) {
        const real_mask here = lane_numbers() == (int32_t)lane;
        const real bend = real_of(bends[lane]), *row = rows[lane];
        real *tangent = offsets[lane];
        tangent[0] = space_tangent(table.space, tangent[0], bend, row[0], head_lane(0));
        for (uint32_t chunk = 1; chunk < table.chunks; chunk++)
            tangent[chunk] = space_tangent(table.space, tangent[chunk], bend, row[chunk], (real_mask){0});
        squares[lane] = measure_rows(as_plain_inner(table), tangent, tangent);
        heads = real_select(here, real_of(row[0][0]), heads);
        tangent_heads = real_select(here, real_of(tangent[0][0]), tangent_heads);
    }
    const row_change step = space_limited_step(table.space, heads, tangent_heads, lanes_sum_each(squares));
    for (size_t lane = 0; lane < count; lane++) {
        const real factor = real_of(step.factor[lane]), *tangent = offsets[lane];
        real *row = rows[lane];
        real sum = put_first_chunk(row, row[0] + factor * tangent[0], step.head[lane]);
        for (uint32_t chunk = 1; chunk < table.chunks; chunk++) {
            const real moved = row[chunk] += factor * tangent[chunk];
            sum += moved * moved;
        }
        squares[lane] = sum;
    }
    project_rows(table, count, rows, step.head, squares);
}

#endif
