/* Distances in double precision: what is reported, as against what is trained on. */
#ifndef GEMBED_COMMON_EXACT_DISTANCE_H
#define GEMBED_COMMON_EXACT_DISTANCE_H

#include <math.h>

#include "common/formula.h"
#include "gembed/train.h"

/* Sums over two rows. */
typedef struct {
    double product, gaps, sums;
} pair_sums;

FORMULA pair_sums no_pair_sums(void) {
    const pair_sums none = {0.0, 0.0, 0.0};
    return none;
}

FORMULA void pair_sums_add(pair_sums *pair, double a, double b) {
    pair->product += a * b;
    pair->gaps += (a - b) * (a - b);
    pair->sums += (a + b) * (a + b);
}

/* Minus the inner product in that space. These forms lose nothing on nearby or opposite points. */
FORMULA double exact_distance(gembed_space space, pair_sums pair, double head_x, double head_y) {
    if (space == GEMBED_SPACE_HYPERBOLIC) return 2 * asinh(sqrt(pair.gaps / (4 * head_x * head_y)));
    if (space == GEMBED_SPACE_SPHERE) return 2 * atan2(sqrt(pair.gaps), sqrt(pair.sums));
    return space == GEMBED_SPACE_INNER ? 0.0 - pair.product : sqrt(pair.gaps);
}

#endif
