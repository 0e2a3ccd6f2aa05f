/* `real`, the number type of the formulas, with its few operations. A CUDA thread and host code use one
 * float. The CPU back end defines REAL_LANES and gets a vector of floats, one for each pair of nodes. */
#ifndef GEMBED_COMMON_REAL_H
#define GEMBED_COMMON_REAL_H

#include "common/formula.h"

#ifdef REAL_LANES
#include "cpu/real_vector.h"
#else
#include <math.h>

typedef float real;
typedef bool real_mask; /* what comparing two reals gives */

FORMULA real real_of(float value) {
    return value;
}

FORMULA real real_select(real_mask condition, real chosen, real otherwise) {
    return condition ? chosen : otherwise;
}

FORMULA bool real_any(real_mask condition) {
    return condition;
}

FORMULA real real_min(real a, real b) {
    return fminf(a, b);
}

FORMULA real real_max(real a, real b) {
    return fmaxf(a, b);
}

FORMULA real real_sqrt(real x) {
    return sqrtf(x);
}

FORMULA real real_log(real x) {
    return logf(x);
}

FORMULA real real_exp(real x) {
    return expf(x);
}

FORMULA real real_asin(real x) {
    return asinf(x);
}
#endif

FORMULA real real_clamp(real x, float smallest, float largest) {
    return real_min(real_max(x, real_of(smallest)), real_of(largest));
}

FORMULA real real_abs(real x) {
    return real_max(x, -x);
}

#endif
