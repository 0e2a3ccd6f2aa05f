#include "backend/cuda/blas.h"

#include "backend/cuda/cuda_backend.h"
#include "base/error.h"

gembed_status blas_check(cublasStatus_t status, gembed_error *err) {
    if (status == CUBLAS_STATUS_SUCCESS) return GEMBED_OK;
    return FAILURE(err, status == CUBLAS_STATUS_ALLOC_FAILED ? GEMBED_ERROR_MEMORY : GEMBED_ERROR_DEVICE,
                   "cuBLAS failed: %s", nvidia.cublasGetStatusString(status));
}

gembed_status blas_open(int32_t ordinal, cublasHandle_t *blas, gembed_error *err) {
    cublasHandle_t created = NULL;
    gembed_status status = cuda_load_library(GPU_LIBRARY_BLAS, err);
    if (status == GEMBED_OK) status = cuda_check(cudaSetDevice(ordinal), "starting", err);
    if (status == GEMBED_OK) status = blas_check(nvidia.cublasCreate(&created), err);
    if (status != GEMBED_OK) return status;
    *blas = created;
    /* Error bounds need true double precision, and not an emulation that the environment asks for. */
    return blas_check(nvidia.cublasSetMathMode(created, CUBLAS_PEDANTIC_MATH), err);
}
