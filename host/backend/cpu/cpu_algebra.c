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
enum { TILE_ROWS = 256, LEAST_PART_DEPTH = 2048, MOST_PARTS = 16, MOST_PART_NUMBERS = 1 << 18 };

typedef struct {
    uint32_t threads;
    bool in_tiles;
    __typeof__(cblas_dgemm) *multiply;
    __typeof__(LAPACKE_dsyevd) *solve_ordinary;
    __typeof__(LAPACKE_dsygvd) *solve_all;
    __typeof__(LAPACKE_dsygvx) *solve_some;
} cpu_engine;

static gembed_status open_engine(const device_settings *settings, void **engine, gembed_error *err) {
    cpu_engine *self = allocate_zeroed(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "linear algebra");
    *engine = self;
    uint32_t threads = self->threads = settings->threads;
    gembed_status status = linear_algebra_find("cblas_dgemm", &self->multiply, err);
    if (status == GEMBED_OK) status = linear_algebra_find("LAPACKE_dsyevd", &self->solve_ordinary, err);
    if (status == GEMBED_OK) status = linear_algebra_find("LAPACKE_dsygvd", &self->solve_all, err);
    if (status == GEMBED_OK) status = linear_algebra_find("LAPACKE_dsygvx", &self->solve_some, err);
    return status == GEMBED_OK ? linear_algebra_use_threads(THREADS_WITHIN_BLAS, &threads, err) : status;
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

/* BLAS cuts its sums by its number of threads. So it gets one, and OpenMP shares out tiles of a fixed size.
 */
static gembed_status fix_order(void *engine, gembed_error *err) {
    cpu_engine *self = engine;
    self->in_tiles = true;
    return linear_algebra_use_threads(THREADS_CALLING_BLAS, &self->threads, err);
}

/* The product's rows from `row`, and its sums' terms from `term` up to `end`. */
static void multiply_part(const cpu_engine *self, const panel_product *product, size_t row, size_t term,
                          size_t end, double kept, panel result) {
    const panel left = product->left, right = product->right;
    self->multiply(CblasRowMajor, product->transposed ? CblasTrans : CblasNoTrans, CblasNoTrans,
                   (int)result.rows, (int)result.columns, (int)(end - term), product->factor,
                   left.values + (product->transposed ? term * left.stride + row : row * left.stride + term),
                   (int)left.stride, right.values + term * right.stride, (int)right.stride, kept,
                   result.values, (int)result.stride);
}

/* A small result has too few tiles to share, so its long sums are cut into parts, which are added in order.
 */
static gembed_status multiply_in_parts(const cpu_engine *self, const panel_product *product, size_t parts,
                                       gembed_error *err) {
    const panel result = product->result;
    const size_t numbers = (size_t)result.rows * result.columns, depth = product->right.rows;
    double *sums = allocate(parts, numbers * sizeof *sums);
    if (!sums) return OUT_OF_MEMORY(err, "a matrix");
#pragma omp parallel for num_threads(self->threads) schedule(dynamic)
    for (size_t part = 0; part < parts; part++)
        multiply_part(self, product, 0, depth * part / parts, depth * (part + 1) / parts, 0,
                      (panel){sums + part * numbers, result.rows, result.columns, result.columns});
    for (size_t i = 0; i < numbers; i++) {
        double *total = result.values + i / result.columns * result.stride + i % result.columns;
        *total = product->kept == 0 ? 0 : product->kept * *total;
        for (size_t part = 0; part < parts; part++) *total += sums[part * numbers + i];
    }
    free(sums);
    return GEMBED_OK;
}

static gembed_status multiply(void *engine, const panel_product *product, gembed_error *err) {
    const cpu_engine *self = engine;
    const panel result = product->result;
    const size_t depth = product->right.rows, parts = depth / LEAST_PART_DEPTH;
    if (self->in_tiles && parts > 1 && (size_t)result.rows * result.columns <= MOST_PART_NUMBERS)
        return multiply_in_parts(self, product, parts < MOST_PARTS ? parts : MOST_PARTS, err);
    if (!self->in_tiles || result.rows <= TILE_ROWS) {
        multiply_part(self, product, 0, 0, depth, product->kept, result);
        return GEMBED_OK;
    }
#pragma omp parallel for num_threads(self->threads) schedule(dynamic)
    for (size_t row = 0; row < result.rows; row += TILE_ROWS) {
        const uint32_t rows = result.rows - row < TILE_ROWS ? (uint32_t)(result.rows - row) : TILE_ROWS;
        multiply_part(self, product, row, 0, depth, product->kept,
                      (panel){result.values + row * result.stride, rows, result.columns, result.stride});
    }
    return GEMBED_OK;
}

static void prefetch_partner(const sparse_product *product, uint64_t entry) {
    const double *partner = sparse_partner(product, entry);
    for (uint32_t i = 0; i < product->result.columns; i += LINE_DOUBLES) __builtin_prefetch(partner + i);
}

/* Four entries at a time, so that the sums are loaded and stored a quarter as often. */
static void multiply_row(const sparse_product *product, uint32_t row, uint64_t last_entry) {
    const size_t columns = product->result.columns;
    double *sums = product->result.values + (size_t)row * product->result.stride;
    if (!product->adds) memset(sums, 0, columns * sizeof *sums);
    const uint64_t end = sparse_row_start(&product->left, row + 1);
    uint64_t entry = sparse_row_start(&product->left, row);
    for (; entry + 4 <= end; entry += 4) {
        const double *partners[4];
        double values[4];
        for (uint64_t j = 0; j < 4; j++) {
            partners[j] = sparse_partner(product, entry + j);
            values[j] = sparse_value(&product->left, entry + j);
            if (entry + j + PREFETCH_ENTRIES < last_entry)
                prefetch_partner(product, entry + j + PREFETCH_ENTRIES);
        }
#pragma omp simd
        for (size_t i = 0; i < columns; i++)
            sums[i] += (values[0] * partners[0][i] + values[1] * partners[1][i]) +
                       (values[2] * partners[2][i] + values[3] * partners[3][i]);
    }
    for (; entry < end; entry++) {
        const double value = sparse_value(&product->left, entry), *partner = sparse_partner(product, entry);
#pragma omp simd
        for (size_t i = 0; i < columns; i++) sums[i] += value * partner[i];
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
                                   .close = free,
                                   .fix_order = fix_order};
