// The cuSOLVER calls that the back end makes, on LAPACKE. They wait in the queue like any kernel.
#include "memory.h"
#include "runtime.h"

#include <algorithm>
#include <cusolverDn.h>
#include <lapacke.h>
#include <limits>

using namespace cudasim;

struct cusolverDnContext {
    int device;
};

namespace {

cusolverStatus_t solver_call(const std::function<cudaError_t()> &body) {
    const cudaError_t status = runtime_call(body);
    if (status == cudaSuccess) return CUSOLVER_STATUS_SUCCESS;
    return status == cudaErrorMemoryAllocation ? CUSOLVER_STATUS_ALLOC_FAILED
                                               : CUSOLVER_STATUS_EXECUTION_FAILED;
}

cusolverStatus_t check_arguments(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, int lda) {
    if (!handle) return CUSOLVER_STATUS_NOT_INITIALIZED;
    const bool valid = n >= 0 && lda >= std::max(1, n) && uplo != CUBLAS_FILL_MODE_FULL;
    return valid ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INVALID_VALUE;
}

// More than LAPACK's least, so that a caller has to ask.
int workspace_size(int n) {
    return 40 * n + 7;
}

// Of the generalized problem, only what the back end asks for: A x = lambda B x, by index, with vectors.
cusolverStatus_t check_selection(cusolverEigType_t itype, cusolverEigMode_t jobz, cusolverEigRange_t range,
                                 int n, int ldb, int il, int iu) {
    if (itype != CUSOLVER_EIG_TYPE_1 || jobz != CUSOLVER_EIG_MODE_VECTOR || range != CUSOLVER_EIG_RANGE_I)
        fail("this kind of generalized eigenproblem is not simulated");
    const bool valid = ldb >= std::max(1, n) && 1 <= il && il <= iu && iu <= n;
    return valid ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INVALID_VALUE;
}

// Moves `count` items to the front, and spoils the rest, about which cuSOLVER promises nothing.
void keep_only(double *items, size_t total, size_t first, size_t count) {
    std::rotate(items, items + first, items + total);
    std::fill(items + count, items + total, std::numeric_limits<double>::quiet_NaN());
}

} // namespace

cusolverStatus_t cusolverGetProperty(libraryPropertyType type, int *value) {
    *value = type == MAJOR_VERSION   ? CUSOLVER_VER_MAJOR
             : type == MINOR_VERSION ? CUSOLVER_VER_MINOR
                                     : CUSOLVER_VER_PATCH;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle) {
    return solver_call([&] {
        *handle = new cusolverDnContext{current_device()};
        return cudaSuccess;
    });
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
    delete handle;
    return solver_call(synchronize);
}

cusolverStatus_t cusolverDnDsyevd_bufferSize(cusolverDnHandle_t handle, cusolverEigMode_t,
                                             cublasFillMode_t uplo, int n, const double *, int lda,
                                             const double *, int *lwork) {
    if (const cusolverStatus_t refusal = check_arguments(handle, uplo, n, lda)) return refusal;
    return solver_call([&] {
        *lwork = workspace_size(n);
        return cudaSuccess;
    });
}

cusolverStatus_t cusolverDnDsyevd(cusolverDnHandle_t handle, cusolverEigMode_t jobz, cublasFillMode_t uplo,
                                  int n, double *A, int lda, double *W, double *work, int lwork, int *info) {
    if (const cusolverStatus_t refusal = check_arguments(handle, uplo, n, lda)) return refusal;
    if (lwork < workspace_size(n)) return CUSOLVER_STATUS_INVALID_VALUE;
    return solver_call([&] {
        if (handle->device != current_device())
            fail("a cuSOLVER handle is used on another device than its own");
        if (!is_allocated(A, sizeof *A * lda * n) || !is_allocated(W, sizeof *W * n) ||
            !is_allocated(work, sizeof *work * lwork) || !is_allocated(info, sizeof *info))
            fail("a cuSOLVER argument is not within device memory");
        enqueue([=, device = handle->device] {
            open_device_memory(device);
            *info = LAPACKE_dsyev_work(LAPACK_COL_MAJOR, jobz == CUSOLVER_EIG_MODE_VECTOR ? 'V' : 'N',
                                       uplo == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U', n, A, lda, W, work, lwork);
            close_device_memory(device);
            return cudaSuccess;
        });
        return cudaSuccess;
    });
}

cusolverStatus_t cusolverDnDsygvdx_bufferSize(cusolverDnHandle_t handle, cusolverEigType_t itype,
                                              cusolverEigMode_t jobz, cusolverEigRange_t range,
                                              cublasFillMode_t uplo, int n, const double *, int lda,
                                              const double *, int ldb, double, double, int il, int iu, int *,
                                              const double *, int *lwork) {
    if (const cusolverStatus_t refusal = check_arguments(handle, uplo, n, lda)) return refusal;
    if (const cusolverStatus_t refusal = check_selection(itype, jobz, range, n, ldb, il, iu)) return refusal;
    return solver_call([&] {
        *lwork = workspace_size(n) + n;
        return cudaSuccess;
    });
}

cusolverStatus_t cusolverDnDsygvdx(cusolverDnHandle_t handle, cusolverEigType_t itype, cusolverEigMode_t jobz,
                                   cusolverEigRange_t range, cublasFillMode_t uplo, int n, double *A, int lda,
                                   double *B, int ldb, double, double, int il, int iu, int *meig, double *W,
                                   double *work, int lwork, int *info) {
    if (const cusolverStatus_t refusal = check_arguments(handle, uplo, n, lda)) return refusal;
    if (const cusolverStatus_t refusal = check_selection(itype, jobz, range, n, ldb, il, iu)) return refusal;
    if (lwork < workspace_size(n) + n) return CUSOLVER_STATUS_INVALID_VALUE;
    return solver_call([&] {
        if (handle->device != current_device())
            fail("a cuSOLVER handle is used on another device than its own");
        if (!is_allocated(A, sizeof *A * lda * n) || !is_allocated(B, sizeof *B * ldb * n) ||
            !is_allocated(W, sizeof *W * n) || !is_allocated(work, sizeof *work * lwork) ||
            !is_allocated(info, sizeof *info))
            fail("a cuSOLVER argument is not within device memory");
        const size_t first = il - 1, count = iu - first, column = lda;
        *meig = int(count); // on the host
        enqueue([=, device = handle->device] {
            open_device_memory(device);
            *info = LAPACKE_dsygv_work(LAPACK_COL_MAJOR, 1, 'V', uplo == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U',
                                       n, A, lda, B, ldb, W, work, lwork);
            keep_only(W, n, first, count);
            keep_only(A, column * n, column * first, column * count);
            close_device_memory(device);
            return cudaSuccess;
        });
        return cudaSuccess;
    });
}
