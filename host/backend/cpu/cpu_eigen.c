#include <lapacke.h>
#include <stdlib.h>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/linear_algebra.h"
#include "base/error.h"
#include "base/memory.h"

gembed_status cpu_largest_eigenvalue(const device_settings *settings, uint32_t order, double *matrix,
                                     double *value, gembed_error *err) {
    __typeof__(LAPACKE_dsyev) *solve = NULL;
    uint32_t threads = settings->threads;
    gembed_status status = linear_algebra_find("LAPACKE_dsyev", &solve, err);
    if (status == GEMBED_OK) status = linear_algebra_use_threads(THREADS_WITHIN_BLAS, &threads, err);
    if (status != GEMBED_OK) return status;
    double *ascending = allocate(order, sizeof *ascending);
    if (!ascending) return OUT_OF_MEMORY(err, "the eigenvalues");
    const lapack_int info =
        solve(LAPACK_COL_MAJOR, 'N', 'L', (lapack_int)order, matrix, (lapack_int)order, ascending);
    if (info == 0) *value = ascending[order - 1];
    free(ascending);
    if (info == LAPACK_WORK_MEMORY_ERROR) return OUT_OF_MEMORY(err, "the eigenvalues");
    return info == 0 ? GEMBED_OK
                     : FAILURE(err, GEMBED_ERROR_DEVICE, "LAPACK found no eigenvalues (code %d)", (int)info);
}
