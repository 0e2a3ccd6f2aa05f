#include <stdlib.h>

#include "backend/cuda/blas.h"
#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/staging.h"
#include "backend/encoder_backend.h"
#include "base/error.h"
#include "base/memory.h"

static const char doing[] = "training the encoders";

typedef struct {
    int32_t ordinal;
    cublasHandle_t blas;
    staging memory;
} cuda_session;

/* A progress callback may have made another GPU current since the last call. */
static gembed_status select_device(const cuda_session *self, gembed_error *err) {
    return cuda_check(cudaSetDevice(self->ordinal), doing, err);
}

static gembed_status open_session(const device_settings *settings, size_t bytes, void **session,
                                  char **memory, gembed_error *err) {
    cuda_session *self = *session = allocate_zeroed(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, doing);
    self->ordinal = settings->ordinal;
    staging_reserve(&self->memory, (void *)memory, bytes);
    gembed_status status = blas_open(settings->ordinal, &self->blas, err);
    if (status == GEMBED_OK) status = staging_commit(&self->memory, err);
    return status == GEMBED_OK ? cuda_check(cudaMemset(*memory, 0, bytes), doing, err) : status;
}

static gembed_status write_bytes(void *session, void *to, const void *from, size_t bytes, gembed_error *err) {
    const gembed_status status = select_device(session, err);
    return status != GEMBED_OK ? status
                               : cuda_check(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice), doing, err);
}

static gembed_status read_bytes(void *session, void *to, const void *from, size_t bytes, gembed_error *err) {
    const gembed_status status = select_device(session, err);
    return status != GEMBED_OK ? status
                               : cuda_check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost), doing, err);
}

/* cuBLAS goes by columns, so it sees every matrix transposed and gets the operands the other way round. */
static gembed_status multiply(void *session, const float_product *product, gembed_error *err) {
    const cuda_session *self = session;
    const float_operand left = product->left, right = product->right;
    const float one = 1.0f, zero = 0.0f;
    const gembed_status status = select_device(self, err);
    if (status != GEMBED_OK) return status;
    return blas_check(nvidia.cublasSgemm(self->blas, right.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                                         left.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, (int)product->columns,
                                         (int)product->rows, (int)product->depth, &one, right.values,
                                         (int)right.stride, left.values, (int)left.stride, &zero,
                                         product->result, (int)product->stride),
                      err);
}

static gembed_status run(void *session, const encoder_stage *stage, gembed_error *err) {
    const gembed_status status = select_device(session, err);
    return status != GEMBED_OK ? status : cuda_check(cuda_launch_stage(stage), doing, err);
}

static void close_session(void *session) {
    cuda_session *self = session;
    if (!self) return;
    staging_free(&self->memory);
    if (self->blas) nvidia.cublasDestroy(self->blas);
    free(self);
}

const encoder_backend cuda_encoder_backend = {open_session, write_bytes, read_bytes,
                                              multiply,     run,         close_session};
