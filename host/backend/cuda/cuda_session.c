/* A session on a GPU: products by cuBLAS, eigenpairs by cuSOLVER, and the encoders' stages. */
#include <stdlib.h>

#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/libraries.h"
#include "backend/cuda/staging.h"
#include "base/error.h"
#include "base/memory.h"

typedef struct {
    int32_t ordinal;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
} cuda_session;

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

static gembed_status solver_open(int32_t ordinal, cusolverDnHandle_t *solver, gembed_error *err) {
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

static gembed_status solver_eigenpairs(cusolverDnHandle_t solver, const eigen_job *job, gembed_error *err) {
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

gembed_status cuda_session_open(const device_settings *settings, gpu_library library, bool repeatable,
                                void **session, gembed_error *err) {
    (void)repeatable; /* every session is */
    cuda_session *self = *session = allocate_zeroed(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "linear algebra");
    self->ordinal = settings->ordinal;
    const gembed_status status = blas_open(self->ordinal, &self->blas, err);
    return status == GEMBED_OK && library == GPU_LIBRARY_SOLVER
               ? solver_open(self->ordinal, &self->solver, err)
               : status;
}

/* A progress callback may have made another GPU current. */
static gembed_status select_gpu(const cuda_session *self, gembed_error *err) {
    return cuda_check(cudaSetDevice(self->ordinal), "starting", err);
}

gembed_status cuda_copy(void *session, void *to, const void *from, size_t bytes, copy_direction direction,
                        gembed_error *err) {
    const gembed_status status = select_gpu(session, err);
    if (status != GEMBED_OK) return status;
    const enum cudaMemcpyKind kind =
        direction == COPY_TO_HOST ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice;
    return cuda_check(from ? cudaMemcpy(to, from, bytes, kind) : cudaMemset(to, 0, bytes),
                      direction == COPY_TO_HOST ? "computing" : "taking in the data", err);
}

gembed_status cuda_allocate(void *session, size_t bytes, void **array, gembed_error *err) {
    staging list = {0};
    staging_reserve(&list, array, bytes);
    gembed_status status = select_gpu(session, err);
    if (status == GEMBED_OK) status = staging_commit(&list, err);
    return status == GEMBED_OK ? cuda_copy(session, *array, NULL, bytes, COPY_TO_DEVICE, err) : status;
}

void cuda_release(void *array) {
    cuda_check(cudaFree(array), "freeing memory", NULL);
}

/* To cuBLAS, whose matrices go by columns, each of ours is transposed, so the factors change places. */
gembed_status cuda_multiply(void *session, const panel_product *product, gembed_error *err) {
    const cuda_session *self = session;
    const panel left = product->left, right = product->right, result = product->result;
    const gembed_status status = select_gpu(self, err);
    if (status != GEMBED_OK) return status;
    return blas_check(nvidia.cublasDgemm(self->blas, product->right_transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                                         product->left_transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                                         (int)result.columns, (int)result.rows, (int)product_depth(product),
                                         &product->factor, right.values, (int)right.stride, left.values,
                                         (int)left.stride, &product->kept, result.values, (int)result.stride),
                      err);
}

gembed_status cuda_multiply_floats(void *session, const float_product *product, gembed_error *err) {
    const cuda_session *self = session;
    const float_operand left = product->left, right = product->right;
    const float one = 1.0f, zero = 0.0f;
    const gembed_status status = select_gpu(self, err);
    if (status != GEMBED_OK) return status;
    return blas_check(nvidia.cublasSgemm(self->blas, right.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                                         left.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, (int)product->columns,
                                         (int)product->rows, (int)product->depth, &one, right.values,
                                         (int)right.stride, left.values, (int)left.stride, &zero,
                                         product->result, (int)product->stride),
                      err);
}

gembed_status cuda_run_stage(void *session, const encoder_stage *stage, gembed_error *err) {
    const gembed_status status = select_gpu(session, err);
    return status != GEMBED_OK ? status : cuda_check(cuda_launch_stage(stage), "training the encoders", err);
}

gembed_status cuda_multiply_sparse(void *session, const sparse_product *product, gembed_error *err) {
    const gembed_status status = select_gpu(session, err);
    return status == GEMBED_OK ? cuda_check(cuda_launch_sparse_product(product), "multiplying", err) : status;
}

gembed_status cuda_eigenpairs(void *session, const eigen_job *job, gembed_error *err) {
    const cuda_session *self = session;
    const gembed_status status = select_gpu(self, err);
    return status == GEMBED_OK ? solver_eigenpairs(self->solver, job, err) : status;
}

void cuda_session_close(void *session) {
    cuda_session *self = session;
    if (self->solver) nvidia.cusolverDnDestroy(self->solver);
    if (self->blas) nvidia.cublasDestroy(self->blas);
    free(self);
}
