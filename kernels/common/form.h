/* `sips`, `ipds` and `wips`: a similarity that sums weight x y + bias (x + y) over the coordinates. A row
 * steps as it would under an inner product with the other row's image. */
#ifndef GEMBED_COMMON_FORM_H
#define GEMBED_COMMON_FORM_H

#include "common/real.h"
#include "common/space_list.h"

/* One coordinate of the similarity's gradient at the row that is not `other`. */
FORMULA real form_image(real weight, real bias, real other) {
    return weight * other + bias;
}

FORMULA real form_term(real weight, real bias, real x, real y) {
    return x * form_image(weight, bias, y) + bias * y;
}

/* What a pair adds to the pull on a coordinate's weight. */
FORMULA real form_weight_pull(real strength, real x, real y) {
    return strength * x * y;
}

#endif
