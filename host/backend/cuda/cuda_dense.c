#include <stdlib.h>

#include "backend/cuda/blas.h"
#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/staging.h"
#include "base/error.h"
#include "base/memory.h"

typedef struct {
    int32_t ordinal;
    cublasHandle_t blas;
    dense_matrix matrix; /* with its values on the device */
    double *by_row;      /* vectors with a number for each row */
    double *by_column;
    staging memory;
} cuda_matrix;

gembed_status cuda_dense_open(const device_settings *settings, const dense_matrix *matrix, void **resident,
                              gembed_error *err) {
    cuda_matrix *self = allocate(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "a matrix");
    *self = (cuda_matrix){.ordinal = settings->ordinal, .matrix = *matrix};
    staging_copy(&self->memory, &self->matrix.values, sizeof(double) * matrix->rows * matrix->columns);
    staging_reserve(&self->memory, &self->by_row, sizeof(double) * matrix->rows * matrix->most_vectors);
    staging_reserve(&self->memory, &self->by_column, sizeof(double) * matrix->columns * matrix->most_vectors);
    gembed_status status = blas_open(self->ordinal, &self->blas, err);
    if (status == GEMBED_OK) status = staging_commit(&self->memory, err);
    if (status == GEMBED_OK)
        *resident = self;
    else
        cuda_dense_close(self);
    return status;
}

/* To cuBLAS, whose matrices go by columns, ours is already transposed. */
gembed_status cuda_dense_multiply(void *resident, const dense_product *product, gembed_error *err) {
    const cuda_matrix *self = resident;
    const bool transposed = product->transposed;
    const int rows = (int)self->matrix.rows, columns = (int)self->matrix.columns;
    const int vector_size = transposed ? rows : columns, result_size = transposed ? columns : rows;
    double *vectors = transposed ? self->by_row : self->by_column;
    double *results = transposed ? self->by_column : self->by_row;
    const double one = 1.0, zero = 0.0;
    cudaError_t sent = cudaSetDevice(self->ordinal);
    if (sent == cudaSuccess)
        sent = cudaMemcpy(vectors, product->vectors, sizeof(double) * product->count * vector_size,
                          cudaMemcpyHostToDevice);
    gembed_status status = cuda_check(sent, "multiplying", err);
    if (status == GEMBED_OK)
        status = blas_check(nvidia.cublasDgemm(self->blas, transposed ? CUBLAS_OP_N : CUBLAS_OP_T,
                                               CUBLAS_OP_N, result_size, (int)product->count, vector_size,
                                               &one, self->matrix.values, columns, vectors, vector_size,
                                               &zero, results, result_size),
                            err);
    if (status != GEMBED_OK) return status;
    return cuda_check(cudaMemcpy(product->results, results, sizeof(double) * product->count * result_size,
                                 cudaMemcpyDeviceToHost),
                      "multiplying", err);
}

void cuda_dense_close(void *resident) {
    cuda_matrix *self = resident;
    if (!self) return;
    staging_free(&self->memory);
    if (self->blas) nvidia.cublasDestroy(self->blas);
    free(self);
}
