/* A session on the CPU: products by BLAS, eigenpairs by LAPACK, and the encoders' stages. */
#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/linear_algebra.h"
#include "base/error.h"
#include "base/memory.h"

enum { SPARSE_RUN_ROWS = 64, MIN_SHARED_PRODUCTS = 1 << 18 };
enum {
    FLOAT_TILE_ROWS = 192,
    FLOAT_TILE_COLUMNS = 128,
    NUMBERS_PER_THREAD = 1 << 15,
    PRODUCTS_PER_THREAD = 1 << 19
};
enum { TILE_ROWS = 256, MIN_PART_DEPTH = 2048, MAX_PARTS = 16, MAX_PART_NUMBERS = 1 << 18 };

/* BLAS cuts its sums by its number of threads. So in a repeatable session it gets one, and OpenMP shares out
 * tiles of a fixed size. */
typedef struct {
    uint32_t threads;
    bool in_tiles;
    cpu_stage_runner *run_items;
    cpu_sparse_multiplier *multiply_sparse;
    __typeof__(cblas_sgemm) *sgemm;
    __typeof__(cblas_dgemm) *multiply;
    __typeof__(LAPACKE_dsyevd) *solve_ordinary;
    __typeof__(LAPACKE_dsygvd) *solve_all;
    __typeof__(LAPACKE_dsygvx) *solve_some;
} cpu_session;

gembed_status cpu_session_open(const device_settings *settings, gpu_library library, bool repeatable,
                               void **session, gembed_error *err) {
    (void)library;
    const cpu_kernels *kernels = NULL;
    gembed_status status = cpu_choose_kernels(&kernels, err);
    if (status != GEMBED_OK) return status;
    cpu_session *self = *session = allocate(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "linear algebra");
    *self = (cpu_session){settings->threads, repeatable, .run_items = cpu_stages_of(kernels),
                          .multiply_sparse = kernels->multiply_sparse};
    status = linear_algebra_find("cblas_sgemm", &self->sgemm, err);
    if (status == GEMBED_OK) status = linear_algebra_find("cblas_dgemm", &self->multiply, err);
    if (status == GEMBED_OK) status = linear_algebra_find("LAPACKE_dsyevd", &self->solve_ordinary, err);
    if (status == GEMBED_OK) status = linear_algebra_find("LAPACKE_dsygvd", &self->solve_all, err);
    if (status == GEMBED_OK) status = linear_algebra_find("LAPACKE_dsygvx", &self->solve_some, err);
    if (status != GEMBED_OK) return status;
    uint32_t within_blas = self->threads;
    return repeatable ? linear_algebra_use_threads(THREADS_CALLING_BLAS, &self->threads, err)
                      : linear_algebra_use_threads(THREADS_WITHIN_BLAS, &within_blas, err);
}

void cpu_session_close(void *session) {
    free(session);
}

gembed_status cpu_allocate(void *session, size_t bytes, void **array, gembed_error *err) {
    (void)session;
    *array = allocate_table(bytes, 1);
    return *array ? GEMBED_OK : OUT_OF_MEMORY(err, "a matrix");
}

void cpu_release(void *array) {
    free(array);
}

gembed_status cpu_copy(void *session, void *to, const void *from, size_t bytes, copy_direction direction,
                       gembed_error *err) {
    (void)session, (void)direction, (void)err;
    if (from)
        memcpy(to, from, bytes);
    else
        memset(to, 0, bytes);
    return GEMBED_OK;
}

/* The product's part from `row` and `column`, and its sums' terms from `term` up to `end`. */
static void multiply_part(const cpu_session *self, const panel_product *product, size_t row, size_t column,
                          size_t term, size_t end, double kept, panel result) {
    const panel left = product->left, right = product->right;
    self->multiply(
        CblasRowMajor, product->left_transposed ? CblasTrans : CblasNoTrans,
        product->right_transposed ? CblasTrans : CblasNoTrans, (int)result.rows, (int)result.columns,
        (int)(end - term), product->factor,
        left.values + (product->left_transposed ? term * left.stride + row : row * left.stride + term),
        (int)left.stride,
        right.values +
            (product->right_transposed ? column * right.stride + term : term * right.stride + column),
        (int)right.stride, kept, result.values, (int)result.stride);
}

/* Waking the threads costs more than a small product. */
static bool is_worth_sharing(const panel_product *product) {
    return (double)product->result.rows * product->result.columns * product_depth(product) >=
           4.0 * PRODUCTS_PER_THREAD;
}

/* A small result has too few tiles to share, so its long sums are cut into parts, which are added in
 * order. */
static gembed_status multiply_in_parts(const cpu_session *self, const panel_product *product, size_t parts,
                                       gembed_error *err) {
    const panel result = product->result;
    const size_t numbers = (size_t)result.rows * result.columns, depth = product_depth(product);
    double *sums = allocate(parts, numbers * sizeof *sums);
    if (!sums) return OUT_OF_MEMORY(err, "a matrix");
#pragma omp parallel for num_threads(self->threads) schedule(dynamic) if (is_worth_sharing(product))
    for (size_t part = 0; part < parts; part++)
        multiply_part(self, product, 0, 0, depth * part / parts, depth * (part + 1) / parts, 0,
                      (panel){sums + part * numbers, result.rows, result.columns, result.columns});
    for (size_t i = 0; i < numbers; i++) {
        double *total = result.values + i / result.columns * result.stride + i % result.columns;
        *total = product->kept == 0 ? 0 : product->kept * *total;
        for (size_t part = 0; part < parts; part++) *total += sums[part * numbers + i];
    }
    free(sums);
    return GEMBED_OK;
}

gembed_status cpu_multiply(void *session, const panel_product *product, gembed_error *err) {
    const cpu_session *self = session;
    const panel result = product->result;
    const size_t depth = product_depth(product), parts = depth / MIN_PART_DEPTH;
    if (self->in_tiles && parts > 1 && (size_t)result.rows * result.columns <= MAX_PART_NUMBERS)
        return multiply_in_parts(self, product, parts < MAX_PARTS ? parts : MAX_PARTS, err);
    if (!self->in_tiles) {
        multiply_part(self, product, 0, 0, 0, depth, product->kept, result);
        return GEMBED_OK;
    }
    const uint32_t wide = product->right_transposed ? TILE_ROWS : result.columns,
                   across = (result.columns + wide - 1) / wide;
    const uint32_t tiles = (result.rows + TILE_ROWS - 1) / TILE_ROWS * across;
#pragma omp parallel for num_threads(self->threads)                                                          \
    schedule(dynamic) if (tiles > 1 && is_worth_sharing(product))
    for (uint32_t tile = 0; tile < tiles; tile++) {
        const uint32_t row = tile / across * TILE_ROWS, column = tile % across * wide;
        multiply_part(self, product, row, column, 0, depth, product->kept,
                      (panel){result.values + (size_t)row * result.stride + column,
                              lesser(TILE_ROWS, result.rows - row), lesser(wide, result.columns - column),
                              result.stride});
    }
    return GEMBED_OK;
}

/* Rows are handed out in small runs, because those of frequent words are far longer than the rest. */
gembed_status cpu_multiply_sparse(void *session, const sparse_product *product, gembed_error *err) {
    (void)err;
    const cpu_session *self = session;
    const uint32_t rows = product->result.rows;
    const uint64_t end = sparse_row_start(&product->left, rows);
    const uint64_t products = (end - sparse_row_start(&product->left, 0)) * product->result.columns;
#pragma omp parallel for num_threads(self->threads) schedule(dynamic) if (products >= MIN_SHARED_PRODUCTS)
    for (uint32_t row = 0; row < rows; row += SPARSE_RUN_ROWS)
        self->multiply_sparse(product, row, lesser(rows, row + SPARSE_RUN_ROWS));
    return GEMBED_OK;
}

static lapack_int solve_for_few(const cpu_session *self, const eigen_job *job) {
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
static lapack_int solve(const cpu_session *self, const eigen_job *job) {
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

gembed_status cpu_eigenpairs(void *session, const eigen_job *job, gembed_error *err) {
    const lapack_int info = solve(session, job);
    if (info == LAPACK_WORK_MEMORY_ERROR) return OUT_OF_MEMORY(err, "the eigenvectors");
    return info == 0 ? GEMBED_OK
                     : FAILURE(err, GEMBED_ERROR_DEVICE, "LAPACK found no eigenvectors (code %d)", (int)info);
}

static uint32_t useful_threads(const cpu_session *self, uint32_t tasks, double shares) {
    return (uint32_t)fmax(1, fmin(lesser(self->threads, tasks), shares));
}

static uint32_t threads_for(const cpu_session *self, const float_product *product, uint32_t tiles) {
    const double shares = (double)product->rows * product->columns * product->depth / PRODUCTS_PER_THREAD;
    return useful_threads(self, tiles, shares) > 1 ? self->threads : 1;
}

gembed_status cpu_multiply_floats(void *session, const float_product *product, gembed_error *err) {
    (void)err;
    const cpu_session *self = session;
    const float_operand left = product->left, right = product->right;
    const uint32_t across = (product->columns + FLOAT_TILE_COLUMNS - 1) / FLOAT_TILE_COLUMNS;
    const uint32_t tiles = (product->rows + FLOAT_TILE_ROWS - 1) / FLOAT_TILE_ROWS * across;
#pragma omp parallel for schedule(dynamic) num_threads(threads_for(self, product, tiles))
    for (uint32_t tile = 0; tile < tiles; tile++) {
        const uint32_t row = tile / across * FLOAT_TILE_ROWS, column = tile % across * FLOAT_TILE_COLUMNS;
        self->sgemm(CblasRowMajor, left.transposed ? CblasTrans : CblasNoTrans,
                    right.transposed ? CblasTrans : CblasNoTrans,
                    (int)lesser(FLOAT_TILE_ROWS, product->rows - row),
                    (int)lesser(FLOAT_TILE_COLUMNS, product->columns - column), (int)product->depth, 1.0f,
                    left.values + (size_t)row * (left.transposed ? 1 : left.stride), (int)left.stride,
                    right.values + (size_t)column * (right.transposed ? right.stride : 1), (int)right.stride,
                    0.0f, product->result + (size_t)row * product->stride + column, (int)product->stride);
    }
    return GEMBED_OK;
}

/* It takes all threads or one, since OpenMP ends and starts threads when their number changes. */
static void run_task(const cpu_session *self, const encoder_task *task, const step_values *now) {
    const uint64_t items = task->items;
    const uint32_t parts =
        useful_threads(self, task->items, (double)items * (double)task->item_size / NUMBERS_PER_THREAD);
    if (parts == 1) {
        self->run_items(task, now, 0, task->items);
        return;
    }
#pragma omp parallel for num_threads(self->threads)
    for (uint32_t part = 0; part < parts; part++)
        self->run_items(task, now, (uint32_t)(items * part / parts), (uint32_t)(items * (part + 1) / parts));
}

gembed_status cpu_run_stage(void *session, const encoder_stage *stage, gembed_error *err) {
    (void)err;
    for (uint32_t i = 0; i < stage->count; i++) run_task(session, &stage->tasks[i], &stage->now);
    return GEMBED_OK;
}
