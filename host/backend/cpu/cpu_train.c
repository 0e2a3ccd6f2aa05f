#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cpu/cpu_backend.h"
#include "base/error.h"
#include "base/memory.h"

/* Threads take this many steps at a time, so that all are at the same point of the schedule. */
enum { STEPS_PER_TURN = 16 * STEP_ALIGNMENT, WORKSPACE_ALIGNMENT = 128, CACHE_LINE = 64 };
/* The rows of the samples in flight, and of as many that are on their way, should fit the first cache. */
enum { BYTES_IN_FLIGHT = 8 << 10 };

typedef struct {
    const cpu_kernels *kernels;
    train_job job;
    train_rows given;
    cpu_train_state state;
    size_t stride; /* floats from one row to the next */
    uint32_t threads;
    char *workspaces;
    size_t workspace_bytes; /* for each thread, with its row of weight pulls first */
    size_t pull_bytes;
} cpu_trainer;

static size_t round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

static void copy_rows(const cpu_trainer *self, float *to, size_t to_stride, const float *from,
                      size_t from_stride) {
    if (to == from) return;
#pragma omp parallel for num_threads(self->threads)
    for (size_t node = 0; node < self->job.tables.node_count; node++)
        memcpy(to + node * to_stride, from + node * from_stride, self->job.width * sizeof(float));
}

/* The rows themselves where they need no padding, and otherwise a copy. */
static float *padded_rows(const cpu_trainer *self, float *rows) {
    if (self->stride == self->job.width && (uintptr_t)rows % CACHE_LINE == 0) return rows;
    float *padded = allocate_table(self->job.tables.node_count, self->stride * sizeof(float));
    if (padded) copy_rows(self, padded, self->stride, rows, self->job.width);
    return padded;
}

static uint32_t in_flight_for_each_thread(const cpu_trainer *self, uint32_t in_all) {
    const double fitting =
        (double)BYTES_IN_FLIGHT / (double)((self->job.slots + 1) * self->stride * sizeof(float));
    return (uint32_t)fmax(1, fmin(fmin(CPU_MOST_IN_FLIGHT, fitting), (double)in_all / self->threads));
}

gembed_status cpu_train_open(device_settings *settings, const train_job *job, train_rows rows, void **trainer,
                             gembed_error *err) {
    const cpu_kernels *kernels = NULL;
    gembed_status status = cpu_choose_kernels(&kernels, err);
    if (status != GEMBED_OK) return status;
    cpu_trainer *self = allocate_zeroed(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "the trainer");
    const size_t nodes = job->tables.node_count;
    *self =
        (cpu_trainer){.kernels = kernels,
                      .job = *job,
                      .given = rows,
                      .stride = round_up(job->width, kernels->lanes),
                      .threads = settings->threads,
                      .workspace_bytes = round_up(kernels->train_workspace_bytes(job), WORKSPACE_ALIGNMENT)};
    self->pull_bytes = round_up(self->stride * sizeof(float), WORKSPACE_ALIGNMENT);
    self->workspace_bytes += self->pull_bytes;
    self->state.in_flight = in_flight_for_each_thread(self, settings->in_flight);
    settings->in_flight = self->state.in_flight * self->threads;
    self->state.rows = padded_rows(self, rows.vectors);
    self->state.target_rows = rows.context ? padded_rows(self, rows.context) : self->state.rows;
    self->state.negative_cache = allocate_table(nodes * job->cached_negatives, sizeof(uint32_t));
    self->state.form = allocate_table(2, self->stride * sizeof(float));
    self->workspaces = allocate_table(self->threads, self->workspace_bytes);
    if (!self->state.rows || !self->state.target_rows || !self->state.negative_cache || !self->state.form ||
        !self->workspaces) {
        cpu_train_close(self);
        return OUT_OF_MEMORY(err, "the vectors being trained");
    }
    empty_negative_cache(self->state.negative_cache, job->tables.node_count, job->cached_negatives);
    *trainer = self;
    return GEMBED_OK;
}

static char *workspace_of(const cpu_trainer *self, size_t thread) {
    return self->workspaces + thread * self->workspace_bytes;
}

static void collect_weight_pulls(const cpu_trainer *self, float *sums) {
    memset(sums, 0, self->job.width * sizeof *sums);
    for (uint32_t thread = 0; thread < self->threads; thread++) {
        float *pulls = (float *)workspace_of(self, thread);
        for (uint32_t i = 0; i < self->job.width; i++) sums[i] += pulls[i];
        memset(pulls, 0, self->pull_bytes);
    }
}

gembed_status cpu_train_run(void *trainer, const train_range *range, train_totals *totals, node_pair *trace,
                            gembed_error *err) {
    (void)err;
    const cpu_trainer *self = trainer;
    double loss = 0.0;
    uint64_t written = 0;
    for (size_t row = 0; self->given.form && row < 2; row++)
        memcpy(self->state.form + row * self->stride, self->given.form + row * self->job.width,
               self->job.width * sizeof(float));
#pragma omp parallel for schedule(dynamic) reduction(+ : loss, written) num_threads(self->threads)
    for (uint64_t done = 0; done < range->count; done += STEPS_PER_TURN) {
        train_range turn = *range;
        turn.first += done;
        turn.count = range->count - done < STEPS_PER_TURN ? range->count - done : STEPS_PER_TURN;
        char *workspace = workspace_of(self, (size_t)omp_get_thread_num());
        cpu_train_state state = self->state;
        state.weight_pulls = (float *)workspace;
        const train_totals taken =
            self->kernels->train(&self->job, &turn, state, workspace + self->pull_bytes,
                                 trace ? trace + done * self->job.slots : NULL);
        loss += taken.loss;
        written += taken.rows_written;
    }
    if (self->given.weight_pulls) collect_weight_pulls(self, self->given.weight_pulls);
    *totals = (train_totals){loss, written};
    return GEMBED_OK;
}

gembed_status cpu_train_read(void *trainer, gembed_error *err) {
    (void)err;
    const cpu_trainer *self = trainer;
    copy_rows(self, self->given.vectors, self->job.width, self->state.rows, self->stride);
    if (self->given.context)
        copy_rows(self, self->given.context, self->job.width, self->state.target_rows, self->stride);
    return GEMBED_OK;
}

void cpu_train_close(void *trainer) {
    cpu_trainer *self = trainer;
    if (!self) return;
    if (self->state.target_rows != self->state.rows && self->state.target_rows != self->given.context)
        free(self->state.target_rows);
    if (self->state.rows != self->given.vectors) free(self->state.rows);
    free(self->state.negative_cache);
    free(self->state.form);
    free(self->workspaces);
    free(self);
}
