#include <cblas.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/linear_algebra.h"
#include "backend/encoder_backend.h"
#include "base/error.h"
#include "base/memory.h"

/* BLAS gets one thread, or its own would fight OpenMP's for the cores. OpenMP shares out tiles of a fixed
 * size, so the thread count changes no bit. */
enum { TILE_ROWS = 192, TILE_COLUMNS = 128, NUMBERS_PER_THREAD = 1 << 15, PRODUCTS_PER_THREAD = 1 << 19 };

typedef struct {
    cpu_stage_runner *run_items;
    __typeof__(cblas_sgemm) *sgemm;
    uint32_t threads;
    char *memory;
} cpu_session;

static uint32_t lesser(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static uint32_t useful_threads(const cpu_session *self, uint32_t tasks, double shares) {
    return (uint32_t)fmax(1, fmin(lesser(self->threads, tasks), shares));
}

static gembed_status open_session(const device_settings *settings, size_t bytes, void **session,
                                  char **memory, gembed_error *err) {
    cpu_session *self = *session = allocate_zeroed(1, sizeof *self);
    if (self) *memory = self->memory = allocate_table(bytes, 1);
    if (!self || !self->memory) return OUT_OF_MEMORY(err, "training the encoders");
    self->threads = settings->threads;
    const cpu_kernels *kernels = NULL;
    gembed_status status = cpu_choose_kernels(&kernels, err);
    if (status != GEMBED_OK) return status;
    self->run_items = cpu_stages_of(kernels);
    status = linear_algebra_find("cblas_sgemm", (void *)&self->sgemm, err);
    return status == GEMBED_OK ? linear_algebra_use_threads(THREADS_CALLING_BLAS, &self->threads, err)
                               : status;
}

static gembed_status copy(void *session, void *to, const void *from, size_t bytes, gembed_error *err) {
    (void)session;
    (void)err;
    memcpy(to, from, bytes);
    return GEMBED_OK;
}

static uint32_t team_for(const cpu_session *self, const float_product *product, uint32_t tiles) {
    const double shares = (double)product->rows * product->columns * product->depth / PRODUCTS_PER_THREAD;
    return useful_threads(self, tiles, shares) > 1 ? self->threads : 1;
}

static gembed_status multiply(void *session, const float_product *product, gembed_error *err) {
    (void)err;
    const cpu_session *self = session;
    const float_operand left = product->left, right = product->right;
    const uint32_t across = (product->columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
    const uint32_t tiles = (product->rows + TILE_ROWS - 1) / TILE_ROWS * across;
#pragma omp parallel for schedule(dynamic) num_threads(team_for(self, product, tiles))
    for (uint32_t tile = 0; tile < tiles; tile++) {
        const uint32_t row = tile / across * TILE_ROWS, column = tile % across * TILE_COLUMNS;
        self->sgemm(CblasRowMajor, left.transposed ? CblasTrans : CblasNoTrans,
                    right.transposed ? CblasTrans : CblasNoTrans, (int)lesser(TILE_ROWS, product->rows - row),
                    (int)lesser(TILE_COLUMNS, product->columns - column), (int)product->depth, 1.0f,
                    left.values + (size_t)row * (left.transposed ? 1 : left.stride), (int)left.stride,
                    right.values + (size_t)column * (right.transposed ? right.stride : 1), (int)right.stride,
                    0.0f, product->result + (size_t)row * product->stride + column, (int)product->stride);
    }
    return GEMBED_OK;
}

/* The team is all or one, since OpenMP ends and starts threads when its size changes. */
static gembed_status run(void *session, const encoder_stage *stage, gembed_error *err) {
    (void)err;
    const cpu_session *self = session;
    const uint64_t items = stage->items;
    const uint32_t parts =
        useful_threads(self, stage->items, (double)items * (double)stage->item_size / NUMBERS_PER_THREAD);
#pragma omp parallel for num_threads(parts > 1 ? self->threads : 1)
    for (uint32_t part = 0; part < parts; part++)
        self->run_items(stage, (uint32_t)(items * part / parts), (uint32_t)(items * (part + 1) / parts));
    return GEMBED_OK;
}

static void close_session(void *session) {
    cpu_session *self = session;
    if (self) free(self->memory);
    free(self);
}

const encoder_backend cpu_encoder_backend = {open_session, copy, copy, multiply, run, close_session};
