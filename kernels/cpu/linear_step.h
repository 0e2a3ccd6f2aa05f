/* Moving the rows of a sample when the space is the inner product with no radius. A row's step is then a
 * multiple of the other row, whatever their product has become, so nothing is measured again or projected and
 * each row passes through the registers once. */
#ifndef GEMBED_CPU_LINEAR_STEP_H
#define GEMBED_CPU_LINEAR_STEP_H

#include "cpu/step.h"

typedef struct {
    const real *from;
    real *to; /* scratch for a row that is fixed */
    float on_anchor, on_target, kept;
} linear_move;

enum { LINEAR_BLOCK = 4 };

/* Moves `size` chunks of every target, and notes their pull on the anchor. Returns its squares. */
FORMULA real move_linear_block(const linear_move *moves, uint32_t count, const real *anchor, float on_itself,
                               uint32_t first, uint32_t size, real *pulls) {
    real x[LINEAR_BLOCK], sums[LINEAR_BLOCK], squares = real_of(0.0f);
    UNROLLED for (uint32_t i = 0; i < size; i++) {
        x[i] = anchor[first + i];
        sums[i] = space_self_offset(GEMBED_SPACE_INNER, x[i], real_of(on_itself));
    }
    for (uint32_t k = 0; k < count; k++) {
        const linear_move move = moves[k];
        UNROLLED for (uint32_t i = 0; i < size; i++) {
            const real y = move.from[first + i];
            sums[i] += move.on_anchor * y;
            move.to[first + i] = move.kept * y + move.on_target * x[i];
        }
    }
    UNROLLED for (uint32_t i = 0; i < size; i++) {
        pulls[first + i] = sums[i];
        squares += sums[i] * sums[i];
    }
    return squares;
}

FORMULA void move_linear(row_table table, const train_job *job, moment now, const sample *s,
                         const uint32_t *moving, uint32_t count, linear_move *moves) {
    const uint32_t source = s->sources[0];
    real *anchor = table_row(table, source);
    float on_itself = 0.0f, anchor_decay = 0.0f;
    uint32_t listed = 0;
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t target = s->targets[moving[k]];
        const float strength = ((const float *)s->strengths)[moving[k]];
        const float decay = pair_decay(job, now, strength);
        real *row = table_row(targets_of(table), target);
        anchor_decay += decay;
        if (row == anchor) {
            on_itself += strength;
            continue;
        }
        const separation unused = {0};
        moves[listed++] = (linear_move){row, is_fixed(table, target) ? s->moved : row, strength,
                                        space_pair_strength(GEMBED_SPACE_INNER, unused, real_of(strength))[0],
                                        kept_after(decay)};
    }
    real squares = real_of(0.0f);
    uint32_t chunk = 0;
    for (; chunk + LINEAR_BLOCK <= table.chunks; chunk += LINEAR_BLOCK)
        squares +=
            move_linear_block(moves, listed, anchor, on_itself, chunk, LINEAR_BLOCK, s->anchor_offsets);
    for (; chunk < table.chunks; chunk++)
        squares += move_linear_block(moves, listed, anchor, on_itself, chunk, 1, s->anchor_offsets);
    if (count == 0 || is_fixed(table, source)) return;
    const real zero = real_of(0.0f), kept = real_of(kept_after(anchor_decay));
    const real factor = space_limited_step(GEMBED_SPACE_INNER, zero, zero, lanes_sum(squares)).factor;
    _Pragma("GCC unroll 4") for (chunk = 0; chunk < table.chunks; chunk++) anchor[chunk] =
        kept * anchor[chunk] + factor * s->anchor_offsets[chunk];
}

#endif
