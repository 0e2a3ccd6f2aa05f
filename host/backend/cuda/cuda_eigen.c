#include <stdlib.h>

#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/solver.h"
#include "backend/cuda/staging.h"
#include "base/error.h"
#include "base/memory.h"

typedef struct {
    cusolverDnHandle_t solver;
    eigen_job job; /* its pointers, and the next two, are into the device's memory */
    int *info;
    double *work;
    int work_size;
    int found; /* by the generalized solver, which writes it on the host */
    staging operands, workspace;
} eigenproblem;

static gembed_status solver_check(cusolverStatus_t status, gembed_error *err) {
    if (status == CUSOLVER_STATUS_SUCCESS) return GEMBED_OK;
    return FAILURE(err, status == CUSOLVER_STATUS_ALLOC_FAILED ? GEMBED_ERROR_MEMORY : GEMBED_ERROR_DEVICE,
                   "cuSOLVER failed with status %d", (int)status);
}

gembed_status solver_open(int32_t ordinal, cusolverDnHandle_t *solver, gembed_error *err) {
    cusolverDnHandle_t created = NULL;
    gembed_status status = cuda_load_library(GPU_LIBRARY_SOLVER, err);
    if (status == GEMBED_OK) status = cuda_check(cudaSetDevice(ordinal), "starting", err);
    if (status == GEMBED_OK) status = solver_check(nvidia.cusolverDnCreate(&created), err);
    if (status == GEMBED_OK) *solver = created;
    return status;
}

/* Takes the status of the call that measured it. */
static gembed_status reserve_workspace(eigenproblem *p, cusolverStatus_t measured, gembed_error *err) {
    if (measured != CUSOLVER_STATUS_SUCCESS) return solver_check(measured, err);
    if (p->work_size <= 0) /* it is counted in an int */
        return FAILURE(err, GEMBED_ERROR_DEVICE,
                       "a matrix of order %u is too large for cuSOLVER; use --device cpu", p->job.order);
    staging_reserve(&p->workspace, &p->work, sizeof(double) * p->work_size);
    return staging_commit(&p->workspace, err);
}

static gembed_status solve_ordinary(eigenproblem *p, gembed_error *err) {
    const cusolverEigMode_t mode = p->job.values_only ? CUSOLVER_EIG_MODE_NOVECTOR : CUSOLVER_EIG_MODE_VECTOR;
    const int order = (int)p->job.order;
    const cusolverStatus_t measured = nvidia.cusolverDnDsyevd_bufferSize(
        p->solver, mode, CUBLAS_FILL_MODE_LOWER, order, p->job.matrix, order, p->job.values, &p->work_size);
    const gembed_status status = reserve_workspace(p, measured, err);
    if (status != GEMBED_OK) return status;
    return solver_check(nvidia.cusolverDnDsyevd(p->solver, mode, CUBLAS_FILL_MODE_LOWER, order, p->job.matrix,
                                                order, p->job.values, p->work, p->work_size, p->info),
                        err);
}

static gembed_status solve_generalized(eigenproblem *p, gembed_error *err) {
    const eigen_job *job = &p->job;
    const int order = (int)job->order, first = order - (int)job->count + 1;
    const cusolverStatus_t measured = nvidia.cusolverDnDsygvdx_bufferSize(
        p->solver, CUSOLVER_EIG_TYPE_1, CUSOLVER_EIG_MODE_VECTOR, CUSOLVER_EIG_RANGE_I,
        CUBLAS_FILL_MODE_LOWER, order, job->matrix, order, job->metric, order, 0, 0, first, order, &p->found,
        job->values, &p->work_size);
    const gembed_status status = reserve_workspace(p, measured, err);
    if (status != GEMBED_OK) return status;
    return solver_check(nvidia.cusolverDnDsygvdx(p->solver, CUSOLVER_EIG_TYPE_1, CUSOLVER_EIG_MODE_VECTOR,
                                                 CUSOLVER_EIG_RANGE_I, CUBLAS_FILL_MODE_LOWER, order,
                                                 job->matrix, order, job->metric, order, 0, 0, first, order,
                                                 &p->found, job->values, p->work, p->work_size, p->info),
                        err);
}

static gembed_status read_results(const eigenproblem *p, const eigen_job *job, gembed_error *err) {
    int info = 0;
    cudaError_t status = cudaMemcpy(&info, p->info, sizeof info, cudaMemcpyDeviceToHost);
    if (status == cudaSuccess && info != 0)
        return FAILURE(err, GEMBED_ERROR_DEVICE, "cuSOLVER found no eigenvalues (code %d)", info);
    if (status == cudaSuccess && job->metric && p->found != (int)job->count)
        return FAILURE(err, GEMBED_ERROR_DEVICE, "cuSOLVER found %d eigenvalues of %u", p->found, job->count);
    if (status == cudaSuccess)
        status = cudaMemcpy(job->values, p->job.values, sizeof(double) * job->count, cudaMemcpyDeviceToHost);
    if (status == cudaSuccess && !job->values_only)
        status = cudaMemcpy(job->matrix, p->job.matrix, sizeof(double) * job->count * job->order,
                            cudaMemcpyDeviceToHost);
    return cuda_check(status, "finding an eigenvalue", err);
}

gembed_status solver_eigenpairs(cusolverDnHandle_t solver, const eigen_job *job, gembed_error *err) {
    eigenproblem p = {.solver = solver, .job = *job};
    staging_copy(&p.operands, &p.job.matrix, sizeof(double) * job->order * job->order);
    staging_copy(&p.operands, &p.job.metric, sizeof(double) * job->order * job->order);
    staging_reserve(&p.operands, &p.job.values, sizeof(double) * job->order);
    staging_reserve(&p.operands, &p.info, sizeof(int));
    gembed_status status = staging_commit(&p.operands, err);
    if (status == GEMBED_OK) status = job->metric ? solve_generalized(&p, err) : solve_ordinary(&p, err);
    if (status == GEMBED_OK) status = read_results(&p, job, err);
    staging_free(&p.workspace);
    staging_free(&p.operands);
    return status;
}

/* Reducing the matrix is nearly all of the work, so asking for one eigenvalue would save little. */
gembed_status cuda_largest_eigenvalue(const device_settings *settings, uint32_t order, double *matrix,
                                      double *value, gembed_error *err) {
    double *ascending = allocate(order, sizeof *ascending);
    if (!ascending) return OUT_OF_MEMORY(err, "the eigenvalues");
    const eigen_job job = {
        .order = order, .count = order, .matrix = matrix, .values = ascending, .values_only = true};
    cusolverDnHandle_t solver = NULL;
    gembed_status status = solver_open(settings->ordinal, &solver, err);
    if (status == GEMBED_OK) status = solver_eigenpairs(solver, &job, err);
    if (status == GEMBED_OK) *value = ascending[order - 1];
    if (solver) nvidia.cusolverDnDestroy(solver);
    free(ascending);
    return status;
}
