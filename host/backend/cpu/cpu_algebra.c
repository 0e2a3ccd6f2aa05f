#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>
#include <string.h>

#include "backend/algebra_calls.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/linear_algebra.h"
#include "base/error.h"
#include "base/memory.h"

enum { PREFETCH_ENTRIES = 8, LINE_DOUBLES = 8, LEAST_SHARED_PRODUCTS = 1 << 18 };

typedef struct {
    uint32_t threads;
    __typeof__(cblas_dgemm) *multiply;
    __typeof__(LAPACKE_dsyevd) *solve_ordinary;
    __typeof__(LAPACKE_dsygvd) *solve_all;
    __typeof__(LAPACKE_dsygvx) *solve_some;
} cpu_engine;

static gembed_status open_engine(const device_settings *settings, void **engine, gembed_error *err) {
    cpu_engine *self = allocate(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "linear algebra");
    *engine = self;
    const uint32_t threads = self->threads = settings->threads;
    gembed_status status = linear_algebra_find("cblas_dgemm", threads, &self->multiply, err);
    if (status == GEMBED_OK)
        status = linear_algebra_find("LAPACKE_dsyevd", threads, &self->solve_ordinary, err);
    if (status == GEMBED_OK) status = linear_algebra_find("LAPACKE_dsygvd", threads, &self->solve_all, err);
    if (status == GEMBED_OK) status = linear_algebra_find("LAPACKE_dsygvx", threads, &self->solve_some, err);
    return status;
}

static gembed_status allocate_array(void *engine, size_t bytes, void **array, gembed_error *err) {
    (void)engine;
    *array = allocate_table(bytes, 1);
    return *array ? GEMBED_OK : OUT_OF_MEMORY(err, "a matrix");
}

static void release_array(void *engine, void *array) {
    (void)engine;
    free(array);
}

static gembed_status write_array(void *engine, void *array, const void *content, size_t bytes,
                                 gembed_error *err) {
    (void)engine, (void)err;
    if (content)
        memcpy(array, content, bytes);
    else
        memset(array, 0, bytes);
    return GEMBED_OK;
}

static gembed_status read_array(void *engine, const void *array, void *content, size_t bytes,
                                gembed_error *err) {
    return write_array(engine, content, array, bytes, err);
}

static gembed_status multiply(void *engine, const panel_product *product, gembed_error *err) {
    (void)err;
    const cpu_engine *self = engine;
    const panel left = product->left, right = product->right, result = product->result;
    self->multiply(CblasRowMajor, product->transposed ? CblasTrans : CblasNoTrans, CblasNoTrans,
                   (int)result.rows, (int)result.columns, (int)right.rows, product->factor, left.values,
                   (int)left.stride, right.values, (int)right.stride, product->kept, result.values,
                   (int)result.stride);
    return GEMBED_OK;
}

static void multiply_row(const sparse_product *product, uint32_t row, uint64_t last_entry) {
    const uint32_t columns = product->result.columns;
    double *restrict sums = product->result.values + (size_t)row * product->result.stride;
    if (!product->adds) memset(sums, 0, columns * sizeof *sums);
    const uint64_t end = sparse_row_start(&product->left, row + 1);
    for (uint64_t entry = sparse_row_start(&product->left, row); entry < end; entry++) {
        if (entry + PREFETCH_ENTRIES < last_entry) {
            const double *later = sparse_partner(product, entry + PREFETCH_ENTRIES);
            for (uint32_t i = 0; i < columns; i += LINE_DOUBLES) __builtin_prefetch(later + i);
        }
        const double value = sparse_value(&product->left, entry), *partner = sparse_partner(product, entry);
        for (uint32_t i = 0; i < columns; i++) sums[i] += value * partner[i];
    }
}

/* Rows are handed out in small runs, because those of frequent words are far longer than the rest. */
static gembed_status multiply_sparse(void *engine, const sparse_product *product, gembed_error *err) {
    (void)err;
    const cpu_engine *self = engine;
    const uint32_t rows = product->result.rows;
    const uint64_t end = sparse_row_start(&product->left, rows);
    const uint64_t products = (end - sparse_row_start(&product->left, 0)) * product->result.columns;
#pragma omp parallel for num_threads(self->threads)                                                          \
    schedule(dynamic, 64) if (products >= LEAST_SHARED_PRODUCTS)
    for (uint32_t row = 0; row < rows; row++) multiply_row(product, row, end);
    return GEMBED_OK;
}

static lapack_int solve_for_few(const cpu_engine *self, const eigen_job *job) {
    const lapack_int order = (lapack_int)job->order;
    double *vectors = allocate(job->count, job->order * sizeof *vectors);
    lapack_int *failed = allocate(job->order, sizeof *failed), found = 0, info = LAPACK_WORK_MEMORY_ERROR;
    if (vectors && failed)
        info = self->solve_some(LAPACK_COL_MAJOR, 1, 'V', 'I', 'L', order, job->matrix, order, job->metric,
                                order, 0, 0, order - (lapack_int)job->count + 1, order, 0, &found,
                                job->values, vectors, order, failed);
    if (info == 0 && found != (lapack_int)job->count) info = 1;
    if (info == 0) memcpy(job->matrix, vectors, sizeof *vectors * job->count * job->order);
    free(vectors);
    free(failed);
    return info;
}

/* Divide and conquer is the faster where many vectors are wanted, and costs little on a small matrix. */
static lapack_int solve(const cpu_engine *self, const eigen_job *job) {
    const lapack_int order = (lapack_int)job->order;
    if (!job->metric)
        return self->solve_ordinary(LAPACK_COL_MAJOR, job->values_only ? 'N' : 'V', 'L', order, job->matrix,
                                    order, job->values);
    if (job->order > 100 && job->count <= job->order / 4) return solve_for_few(self, job);
    const lapack_int info = self->solve_all(LAPACK_COL_MAJOR, 1, 'V', 'L', order, job->matrix, order,
                                            job->metric, order, job->values);
    const size_t unwanted = job->order - job->count;
    memmove(job->values, job->values + unwanted, sizeof(double) * job->count);
    memmove(job->matrix, job->matrix + unwanted * job->order, sizeof(double) * job->count * job->order);
    return info;
}

static gembed_status eigenpairs(void *engine, const eigen_job *job, gembed_error *err) {
    const lapack_int info = solve(engine, job);
    if (info == LAPACK_WORK_MEMORY_ERROR) return OUT_OF_MEMORY(err, "the eigenvectors");
    return info == 0 ? GEMBED_OK
                     : FAILURE(err, GEMBED_ERROR_DEVICE, "LAPACK found no eigenvectors (code %d)", (int)info);
}

const algebra_calls cpu_algebra = {.open = open_engine,
                                   .allocate = allocate_array,
                                   .release = release_array,
                                   .write = write_array,
                                   .read = read_array,
                                   .multiply = multiply,
                                   .multiply_sparse = multiply_sparse,
                                   .eigenpairs = eigenpairs,
                                   .close = free};
