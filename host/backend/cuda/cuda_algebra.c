#include <stdlib.h>

#include "backend/cuda/blas.h"
#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/solver.h"
#include "backend/cuda/staging.h"
#include "base/error.h"
#include "base/memory.h"

typedef struct {
    int32_t ordinal;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
} cuda_engine;

static gembed_status open_engine(const device_settings *settings, void **engine, gembed_error *err) {
    cuda_engine *self = allocate_zeroed(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "linear algebra");
    *engine = self;
    self->ordinal = settings->ordinal;
    const gembed_status status = blas_open(self->ordinal, &self->blas, err);
    return status == GEMBED_OK ? solver_open(self->ordinal, &self->solver, err) : status;
}

/* A progress callback may have made another GPU current. */
static gembed_status select_gpu(const cuda_engine *self, gembed_error *err) {
    return cuda_check(cudaSetDevice(self->ordinal), "starting", err);
}

static gembed_status allocate_array(void *engine, size_t bytes, void **array, gembed_error *err) {
    staging list = {0};
    staging_reserve(&list, array, bytes);
    const gembed_status status = select_gpu(engine, err);
    return status == GEMBED_OK ? staging_commit(&list, err) : status;
}

static void release_array(void *engine, void *array) {
    (void)engine;
    cuda_check(cudaFree(array), "freeing memory", NULL);
}

static gembed_status write_array(void *engine, void *array, const void *content, size_t bytes,
                                 gembed_error *err) {
    const gembed_status status = select_gpu(engine, err);
    if (status != GEMBED_OK) return status;
    return cuda_check(content ? cudaMemcpy(array, content, bytes, cudaMemcpyHostToDevice)
                              : cudaMemset(array, 0, bytes),
                      "taking in the data", err);
}

static gembed_status read_array(void *engine, const void *array, void *content, size_t bytes,
                                gembed_error *err) {
    const gembed_status status = select_gpu(engine, err);
    if (status != GEMBED_OK) return status;
    return cuda_check(cudaMemcpy(content, array, bytes, cudaMemcpyDeviceToHost), "multiplying", err);
}

/* To cuBLAS, whose matrices go by columns, each of ours is transposed, so the factors change places. */
static gembed_status multiply(void *engine, const panel_product *product, gembed_error *err) {
    const cuda_engine *self = engine;
    const panel left = product->left, right = product->right, result = product->result;
    const gembed_status status = select_gpu(self, err);
    if (status != GEMBED_OK) return status;
    return blas_check(nvidia.cublasDgemm(self->blas, CUBLAS_OP_N,
                                         product->transposed ? CUBLAS_OP_T : CUBLAS_OP_N, (int)result.columns,
                                         (int)result.rows, (int)right.rows, &product->factor, right.values,
                                         (int)right.stride, left.values, (int)left.stride, &product->kept,
                                         result.values, (int)result.stride),
                      err);
}

static gembed_status multiply_sparse(void *engine, const sparse_product *product, gembed_error *err) {
    const gembed_status status = select_gpu(engine, err);
    return status == GEMBED_OK ? cuda_check(cuda_launch_sparse_product(product), "multiplying", err) : status;
}

static gembed_status eigenpairs(void *engine, const eigen_job *job, gembed_error *err) {
    const cuda_engine *self = engine;
    const gembed_status status = select_gpu(self, err);
    return status == GEMBED_OK ? solver_eigenpairs(self->solver, job, err) : status;
}

static void close_engine(void *engine) {
    cuda_engine *self = engine;
    if (self->solver) nvidia.cusolverDnDestroy(self->solver);
    if (self->blas) nvidia.cublasDestroy(self->blas);
    free(self);
}

const algebra_calls cuda_algebra = {.open = open_engine,
                                    .allocate = allocate_array,
                                    .release = release_array,
                                    .write = write_array,
                                    .read = read_array,
                                    .multiply = multiply,
                                    .multiply_sparse = multiply_sparse,
                                    .eigenpairs = eigenpairs,
                                    .close = close_engine};
