#ifndef GEMBED_BACKEND_CUDA_BLAS_H
#define GEMBED_BACKEND_CUDA_BLAS_H

#include "backend/cuda/libraries.h"

gembed_status blas_check(cublasStatus_t status, gembed_error *err);

/* Loads cuBLAS and starts it on the GPU, which it makes current. If it sets `*blas`, destroy that even after
 * a failure. */
gembed_status blas_open(int32_t ordinal, cublasHandle_t *blas, gembed_error *err);

#endif
