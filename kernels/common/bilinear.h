/* `sips`, `ipds` and `wips`: a similarity that sums weight x y + bias (x + y) over the coordinates. A row
 * steps as it would under an inner product with the other row, transformed. */
#ifndef GEMBED_COMMON_BILINEAR_H
#define GEMBED_COMMON_BILINEAR_H

#include "common/real.h"
#include "common/space_list.h"

/* One coordinate of the similarity's gradient at the row that is not `other`. */
FORMULA real bilinear_transform(real weight, real bias, real other) {
    return weight * other + bias;
}

FORMULA real bilinear_term(real weight, real bias, real x, real y) {
    return x * bilinear_transform(weight, bias, y) + bias * y;
}

/* What a pair adds to the pull on a coordinate's weight. */
FORMULA real bilinear_weight_pull(real strength, real x, real y) {
    return strength * x * y;
}

#endif
