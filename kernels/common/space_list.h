/* The spaces that the training kernels are compiled for, on both back ends. */
#ifndef GEMBED_COMMON_SPACE_LIST_H
#define GEMBED_COMMON_SPACE_LIST_H

#include "common/formula.h"
#include "gembed/train.h"

/* Each has kernels of its own, and its formulas in spaces.h. */
#define EACH_KERNEL_SPACE(X)                                                                                 \
    X(GEMBED_SPACE_HYPERBOLIC)                                                                               \
    X(GEMBED_SPACE_EUCLIDEAN)                                                                                \
    X(GEMBED_SPACE_SPHERE)                                                                                   \
    X(GEMBED_SPACE_INNER)

/* These share one family of kernels, which bilinear.h describes. */
FORMULA bool space_is_bilinear(gembed_space space) {
    return space == GEMBED_SPACE_SIPS || space == GEMBED_SPACE_IPDS || space == GEMBED_SPACE_WIPS;
}

/* Stands for them all where kernels are instantiated. */
#define BILINEAR_SPACES GEMBED_SPACE_WIPS

/* The space whose formulas step, project and rank the rows. */
FORMULA gembed_space kernel_space(gembed_space space) {
    return space_is_bilinear(space) ? GEMBED_SPACE_INNER : space;
}

#endif
