#ifndef GEMBED_CPU_SPARSE_PRODUCT_H
#define GEMBED_CPU_SPARSE_PRODUCT_H

#include "common/algebra_job.h"

/* Computes the result's rows from `first` up to `end`. */
typedef void cpu_sparse_multiplier(const sparse_product *product, uint32_t first, uint32_t end);

#define SPARSE_MULTIPLIER_OF(kernels) SPARSE_MULTIPLIER_NAMED(kernels)
#define SPARSE_MULTIPLIER_NAMED(kernels) kernels##_multiply_sparse

#endif
