/* Bounds on rank_key() from sums in single precision.
 *
 * Let u = 2^-24, X = |x|^2 and Y = |y|^2. If no term of a sum passes through more than n roundings, the sum
 * errs by at most nu / (1 - nu) of the sum of the terms' sizes, in any order and with or without fused
 * multiply-add. For the widest row, all that is of second order in u, and rank_key()'s own error, come to
 * less than u.
 *
 *   x.y                   errs by nu |x||y|. Weighting x and forming a bound add u each.
 *   the sum of (x - y)^2  errs by (n + 2)u of itself. Forming a bound, 1 / h and scaling add u each.
 *   X + Y - 2 x.y         errs by 2nu (X + Y), as 2|x||y| <= X + Y. Adding X and Y costs u of X + Y, and the
 *                         four later steps 2u each, since the result is at most 2(X + Y).
 *
 * So (n + 8)u covers the first two, and twice that the third. Underflow loses at most 2^-126 in a step, even
 * where it flushes to zero, which RANK_FLOOR covers. A row for which something could overflow gets bounds of
 * NaN, and every use of a bound is written so that a NaN leaves the order in doubt. */
#ifndef GEMBED_COMMON_RANK_ESTIMATE_H
#define GEMBED_COMMON_RANK_ESTIMATE_H

#include "common/real.h"
#include "gembed/train.h"

#define RANK_FLOOR 0x1p-90f

typedef struct {
    real low, high;
} key_bounds;

/* For sums in which a term is rounded at most this often. A row's width will do for any order. */
FORMULA float rank_rounding(uint32_t roundings) {
    return (float)(roundings + 8) * 0x1p-24f;
}

/* What bounds_from_product() needs of a row: its length for an inner product, and otherwise the square. */
FORMULA float rank_size(gembed_space space, float squares) {
    if (!(squares <= 0x1p120f)) return NAN;
    return space == GEMBED_SPACE_INNER ? sqrtf(squares + RANK_FLOOR) : squares;
}

/* What turns a node's squared chord into its key. It keeps RANK_FLOOR above what underflow loses. */
FORMULA float rank_scale(gembed_space space, float head) {
    if (space != GEMBED_SPACE_HYPERBOLIC) return 1.0f;
    return head >= 0x1p-100f && head <= 0x1p30f ? 1.0f / head : NAN;
}

FORMULA key_bounds scaled_bounds(real estimate, real error, real scale) {
    const key_bounds bounds = {(estimate - error) * scale, (estimate + error) * scale};
    return bounds;
}

/* A chord that is short beside its rows cancels, as between neighbours far out in hyperbolic space. */
FORMULA key_bounds bounds_from_product(gembed_space space, float rounding, real product, real query_size,
                                       real node_size, real scale) {
    if (space == GEMBED_SPACE_INNER)
        return scaled_bounds(-product, rounding * query_size * node_size, real_of(1.0f));
    const real squares = query_size + node_size;
    return scaled_bounds(squares - 2.0f * product, 2.0f * rounding * squares + RANK_FLOOR, scale);
}

/* From the sum of squared differences, which takes twice the arithmetic and never cancels. If it has
 * overflowed, the bounds are NaN and infinity. */
FORMULA key_bounds bounds_from_gaps(float rounding, real gaps, real scale) {
    return scaled_bounds(gaps, rounding * gaps + RANK_FLOOR, scale);
}

FORMULA real biased_estimate(gembed_space space, real key, real query_scale, real bias) {
    key = real_select(key < 0.0f, real_of(0.0f), key);
    if (space != GEMBED_SPACE_HYPERBOLIC) return real_sqrt(key) + bias;
    const real versine = 0.5f * key * query_scale;
    return (1.0f + versine + real_sqrt(versine * (versine + 2.0f))) * bias;
}

/* From bounds on the key without a bias to those on biased_key(). Its steps err by under 32u of its terms,
 * even with a GPU's quick division and root. `query_scale` is the query's rank_scale(). */
FORMULA key_bounds biased_bounds(gembed_space space, key_bounds plain, real query_scale, double node_bias) {
    const float rounded = (float)node_bias;
    const real bias = real_of(space == GEMBED_SPACE_HYPERBOLIC && rounded < 0x1p-60f ? NAN : rounded);
    const real low = biased_estimate(space, plain.low, query_scale, bias),
               high = biased_estimate(space, plain.high, query_scale, bias);
    const real error = 0x1p-19f * (real_abs(high) + 2.0f * real_abs(bias)) + RANK_FLOOR;
    const key_bounds bounds = {low - error, high + error};
    return bounds;
}

#endif
