/* cuBLAS and cuSOLVER take a gigabyte that training never needs, so each is loaded on first use. */
#ifndef GEMBED_BACKEND_CUDA_LIBRARIES_H
#define GEMBED_BACKEND_CUDA_LIBRARIES_H

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "backend/backend.h"

/* clang-format off */
#define BLAS_FUNCTIONS(X) \
    X(cublasCreate) X(cublasDestroy) X(cublasSetMathMode) X(cublasGetStatusString) X(cublasGetProperty) \
    X(cublasSgemm) X(cublasDgemm)
#define SOLVER_FUNCTIONS(X) \
    X(cusolverDnCreate) X(cusolverDnDestroy) X(cusolverGetProperty) \
    X(cusolverDnDsyevd_bufferSize) X(cusolverDnDsyevd) X(cusolverDnDsygvdx_bufferSize) X(cusolverDnDsygvdx)
/* clang-format on */

#define POINTER_TO(function) __typeof__(function) *(function);
typedef struct {
    BLAS_FUNCTIONS(POINTER_TO)
    SOLVER_FUNCTIONS(POINTER_TO)
} library_functions;

/* A library's functions are here once cuda_load_library() has succeeded for it. */
extern library_functions nvidia;

gembed_status cuda_load_library(gpu_library library, gembed_error *err);

/* Loads both libraries, as far as it can. */
void cuda_library_versions(gpu_versions *versions);

gembed_status blas_check(cublasStatus_t status, gembed_error *err);

/* Loads cuBLAS and starts it on the GPU, which it makes current. If it sets `*handle`, destroy that even
 * after a failure. */
gembed_status blas_open(int32_t ordinal, cublasHandle_t *handle, gembed_error *err);

#endif
