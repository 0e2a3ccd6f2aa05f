// The cuBLAS calls that the back end makes, as plain loops that wait in the queue like any kernel.
#include "memory.h"
#include "runtime.h"

#include <algorithm>
#include <cublas_v2.h>

using namespace cudasim;

struct cublasContext {
    int device;
};

namespace {

cublasStatus_t blas_call(const std::function<cudaError_t()> &body) {
    const cudaError_t status = runtime_call(body);
    if (status == cudaSuccess) return CUBLAS_STATUS_SUCCESS;
    if (status == cudaErrorInvalidValue) return CUBLAS_STATUS_INVALID_VALUE;
    return status == cudaErrorMemoryAllocation ? CUBLAS_STATUS_ALLOC_FAILED : CUBLAS_STATUS_EXECUTION_FAILED;
}

// A column-major matrix as an operand: `rows` by `columns` after the operation.
template <typename Number>
struct Operand {
    const Number *values;
    size_t leading, rows, columns;
    bool transposed;

    size_t stored_rows() const {
        return transposed ? columns : rows;
    }
    void check_on_device() const {
        const size_t span = leading * ((transposed ? rows : columns) - 1) + stored_rows();
        if (!is_allocated(values, span * sizeof(Number))) fail("a cuBLAS matrix is not within device memory");
    }
    Number at(size_t row, size_t column) const {
        return transposed ? values[row * leading + column] : values[column * leading + row];
    }
};

template <typename Number>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n,
                    int k, const Number *alpha, const Number *A, int lda, const Number *B, int ldb,
                    const Number *beta, Number *C, int ldc) {
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    if (std::min({m, n, k, lda - 1, ldb - 1, ldc - 1}) < 0) return CUBLAS_STATUS_INVALID_VALUE;
    const Operand<Number> a = {A, size_t(lda), size_t(m), size_t(k), transa != CUBLAS_OP_N};
    const Operand<Number> b = {B, size_t(ldb), size_t(k), size_t(n), transb != CUBLAS_OP_N};
    const Operand<Number> c = {C, size_t(ldc), size_t(m), size_t(n), false};
    return blas_call([&] {
        if (handle->device != current_device())
            fail("a cuBLAS handle is used on another device than its own");
        for (const Operand<Number> &matrix : {a, b, c}) {
            if (matrix.leading < matrix.stored_rows()) return cudaErrorInvalidValue;
            if (matrix.rows && matrix.columns) matrix.check_on_device();
        }
        enqueue([=, scale = *alpha, kept = *beta, device = handle->device] {
            open_device_memory(device);
            for (size_t column = 0; column < c.columns; column++) {
                for (size_t row = 0; row < c.rows; row++) {
                    Number sum = 0; // backwards, since nothing may rely on the order of the sum
                    for (size_t i = a.columns; i-- > 0;) sum += a.at(row, i) * b.at(i, column);
                    C[column * c.leading + row] = scale * sum + (kept == 0 ? 0 : kept * c.at(row, column));
                }
            }
            close_device_memory(device);
            return cudaSuccess;
        });
        return cudaSuccess;
    });
}

} // namespace

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    return blas_call([&] {
        *handle = new cublasContext{current_device()};
        return cudaSuccess;
    });
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    delete handle;
    return blas_call(synchronize);
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t) {
    return handle ? blas_call([] { return cudaSuccess; }) : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value) {
    *value = type == MAJOR_VERSION   ? CUBLAS_VER_MAJOR
             : type == MINOR_VERSION ? CUBLAS_VER_MINOR
                                     : CUBLAS_VER_PATCH;
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status) {
    return status == CUBLAS_STATUS_SUCCESS ? "success" : "a simulated cuBLAS failure";
}

cublasStatus_t cublasDgemm(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m,
                           int n, int k, const double *alpha, const double *A, int lda, const double *B,
                           int ldb, const double *beta, double *C, int ldc) {
    return gemm(handle, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc);
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m,
                           int n, int k, const float *alpha, const float *A, int lda, const float *B, int ldb,
                           const float *beta, float *C, int ldc) {
    return gemm(handle, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc);
}
