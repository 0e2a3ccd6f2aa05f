#include <stdlib.h>
#include <string.h>

#include "backend/cuda/cuda_trainer.h"
#include "base/error.h"
#include "base/memory.h"

enum { SECTOR_FLOATS = 8 };             /* the GPU moves memory in aligned runs of 32 bytes */
enum { PREFETCH_FROM_BYTES = 8 << 20 }; /* a smaller table stays in L2 */
enum { FORM_ROWS = 4 };                 /* weights, biases, and pulls of twice the size */

/* Between the host's unpadded rows and the device's padded ones. */
static cudaError_t copy_rows(const cuda_trainer *self, void *to, const void *from,
                             enum cudaMemcpyKind direction) {
    const size_t width = self->job.width * sizeof(float), stride = self->state.stride * sizeof(float);
    const size_t nodes = self->job.tables.node_count;
    if (width == stride) return cudaMemcpy(to, from, nodes * width, direction);
    const bool staging_in = direction == cudaMemcpyHostToDevice;
    return cudaMemcpy2D(to, staging_in ? stride : width, from, staging_in ? width : stride, width, nodes,
                        direction);
}

static size_t cache_bytes(const train_job *job) {
    return (size_t)job->tables.node_count * job->cached_negatives * sizeof(uint32_t);
}

static size_t sum_bytes(const cuda_train_state *state) {
    return (size_t)state->sums.places * (state->stride + STEP_SUM_EXTRAS) * sizeof(fixed_point);
}

/* Lists all that a trainer writes. */
static void reserve_state(const train_job *job, bool context, cuda_train_state *state, staging *list) {
    const size_t nodes = job->tables.node_count, in_wave = (size_t)job->wave * rows_in_a_sample(job),
                 rows = context ? 2 * nodes : nodes, moved = in_wave < rows ? in_wave : rows;
    state->stride = (job->width + SECTOR_FLOATS - 1) / SECTOR_FLOATS * SECTOR_FLOATS;
    state->prefetches = rows * state->stride * sizeof(float) > PREFETCH_FROM_BYTES;
    state->sums.places = (uint32_t)(2 * moved); /* the longest search sets the length of a wave */
    staging_reserve(list, &state->rows, nodes * state->stride * sizeof(float));
    if (context) staging_reserve(list, &state->target_rows, nodes * state->stride * sizeof(float));
    if (space_is_bilinear(job->space)) /* with the weight pulls after it */
        staging_reserve(list, &state->form, (size_t)FORM_ROWS * state->stride * sizeof(float));
    staging_reserve(list, &state->loads, job->wave ? 0 : rows * sizeof *state->loads);
    staging_reserve(list, &state->totals, sizeof *state->totals);
    staging_reserve(list, &state->negative_cache, cache_bytes(job));
    staging_reserve(list, &state->sums.rows, state->sums.places * sizeof *state->sums.rows);
    staging_reserve(list, &state->sums.numbers, sum_bytes(state));
}

uint64_t cuda_train_bytes(const device_settings *settings, const train_job *job, bool context) {
    (void)settings;
    cuda_train_state state = {0};
    staging list = {0};
    reserve_state(job, context, &state, &list);
    return staging_bytes(&list);
}

gembed_status cuda_trainer_prepare(cuda_trainer *self, device_settings *settings, const train_job *job,
                                   train_rows rows, bool context, gembed_error *err) {
    const char *kernels = getenv("GEMBED_CUDA_KERNELS");
    const bool general = kernels && strcmp(kernels, "general") == 0;
    if (kernels && *kernels && !general && strcmp(kernels, "specialised") != 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "GEMBED_CUDA_KERNELS must be specialised or general, not \"%s\"", kernels);
    uint32_t capacity = 0;
    cudaError_t started = cudaSetDevice(settings->ordinal);
    if (started == cudaSuccess) started = cuda_train_capacity(job, general, &capacity);
    if (started != cudaSuccess) return cuda_check(started, "loading the training kernel", err);
    if (settings->in_flight > capacity) settings->in_flight = capacity;
    *self = (cuda_trainer){.ordinal = settings->ordinal,
                           .in_flight = settings->in_flight,
                           .job = *job,
                           .given = rows,
                           .state.general = general,
                           .load_count = (size_t)job->tables.node_count * (context ? 2 : 1)};
    if (job->wave) settings->in_flight = job->wave;
    reserve_state(job, context, &self->state, &self->memory);
    return GEMBED_OK;
}

gembed_status cuda_trainer_commit(cuda_trainer *self, gembed_error *err) {
    cuda_train_state *state = &self->state;
    const gembed_status status = staging_commit(&self->memory, err);
    if (status != GEMBED_OK) return status;
    const size_t padded = state->stride == self->job.width
                              ? 0
                              : (size_t)self->job.tables.node_count * state->stride * sizeof(float);
    const struct {
        void *memory;
        size_t bytes;
    } zeroed[] = {{state->rows, padded},
                  {state->target_rows, padded},
                  {state->sums.rows, state->sums.places * sizeof *state->sums.rows},
                  {state->sums.numbers, sum_bytes(state)}};
    cudaError_t queued = cudaSuccess;
    for (size_t i = 0; queued == cudaSuccess && i < sizeof zeroed / sizeof *zeroed; i++)
        if (zeroed[i].memory && zeroed[i].bytes) queued = cudaMemset(zeroed[i].memory, 0, zeroed[i].bytes);
    if (state->loads) state->target_loads = state->loads + (state->target_rows ? self->load_count / 2 : 0);
    if (!state->target_rows) state->target_rows = state->rows;
    if (self->given.weight_pulls)
        state->weight_pulls = (fixed_point *)(state->form + (size_t)2 * state->stride);
    return cuda_check(queued, "taking in the vectors", err);
}

static gembed_status stage_job(cuda_trainer *self, gembed_error *err) {
    const cuda_train_state *state = &self->state;
    staging_copy(&self->memory, &self->job.fixed, self->job.tables.node_count);
    staging_copy_tables(&self->memory, &self->job.tables);
    const gembed_status status = cuda_trainer_commit(self, err);
    if (status != GEMBED_OK) return status;
    cudaError_t copied = copy_rows(self, state->rows, self->given.vectors, cudaMemcpyHostToDevice);
    if (copied == cudaSuccess && self->given.context)
        copied = copy_rows(self, state->target_rows, self->given.context, cudaMemcpyHostToDevice);
    if (copied == cudaSuccess && state->negative_cache)
        copied = cudaMemcpy(state->negative_cache, self->given.negative_cache, cache_bytes(&self->job),
                            cudaMemcpyHostToDevice);
    return cuda_check(copied, "taking in the vectors", err);
}

gembed_status cuda_train_open(device_settings *settings, const train_job *job, train_rows rows,
                              void **trainer, gembed_error *err) {
    cuda_trainer *self = allocate_zeroed(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "the trainer");
    gembed_status status = cuda_trainer_prepare(self, settings, job, rows, rows.context != NULL, err);
    if (status == GEMBED_OK) status = stage_job(self, err);
    if (status == GEMBED_OK)
        *trainer = self;
    else
        cuda_train_close(self);
    return status;
}

/* It also clears the weight pulls. */
static cudaError_t send_form(const cuda_trainer *self) {
    const size_t width = self->job.width * sizeof(float), stride = self->state.stride * sizeof(float);
    const cudaError_t status = cudaMemset(self->state.form, 0, FORM_ROWS * stride);
    if (status != cudaSuccess) return status;
    return cudaMemcpy2D(self->state.form, stride, self->given.form, width, width, 2, cudaMemcpyHostToDevice);
}

/* Loads are counted for each range, since they follow the phase of the run, the cache and the resident parts.
 */
static cudaError_t launch_at_once(const cuda_trainer *self, const train_range *range,
                                  cuda_train_state state) {
    const uint32_t in_flight = range->count < self->in_flight ? (uint32_t)range->count : self->in_flight;
    if (in_flight <= 1) return cuda_launch_train(&self->job, range, &state, 1);
    cudaError_t status = cudaMemset(state.loads, 0, self->load_count * sizeof *state.loads);
    if (status == cudaSuccess) status = cuda_launch_count_loads(&self->job, range, &state, in_flight);
    return status == cudaSuccess ? cuda_launch_train(&self->job, range, &state, in_flight) : status;
}

static cudaError_t launch_waves(const cuda_trainer *self, const train_range *range, cuda_train_state state) {
    cudaError_t status = cudaSuccess;
    for (uint64_t first = range->first; status == cudaSuccess && first < range->first + range->count;) {
        const train_range wave = wave_from(&self->job, *range, first);
        status = cuda_launch_train(&self->job, &wave, &state,
                                   wave.count < self->in_flight ? (uint32_t)wave.count : self->in_flight);
        if (status == cudaSuccess) status = cuda_launch_settle(&self->job, &state);
        if (state.trace) state.trace += wave.count * self->job.slots;
        first += wave.count;
    }
    return status;
}

static cudaError_t read_weight_pulls(const cuda_trainer *self) {
    fixed_point pulls[GEMBED_MAX_DIM] = {0};
    const cudaError_t status =
        cudaMemcpy(pulls, self->state.weight_pulls, self->job.width * sizeof *pulls, cudaMemcpyDeviceToHost);
    for (uint32_t i = 0; i < self->job.width; i++) self->given.weight_pulls[i] = float_of(pulls[i]);
    return status;
}

cudaError_t cuda_trainer_start(const cuda_trainer *self, const train_range *range, node_pair *trace) {
    cuda_train_state state = self->state;
    state.trace = trace;
    cudaError_t status = cudaSetDevice(self->ordinal);
    if (status == cudaSuccess) status = cudaMemset(state.totals, 0, sizeof *state.totals);
    if (status == cudaSuccess && state.form) status = send_form(self);
    if (status != cudaSuccess) return status;
    return self->job.wave ? launch_waves(self, range, state) : launch_at_once(self, range, state);
}

cudaError_t cuda_trainer_finish(const cuda_trainer *self, train_totals *totals) {
    cuda_totals sums = {0};
    cudaError_t status = cudaMemcpy(&sums, self->state.totals, sizeof sums, cudaMemcpyDeviceToHost);
    if (status == cudaSuccess && self->state.weight_pulls) status = read_weight_pulls(self);
    *totals = (train_totals){sums.loss, sums.rows_written};
    return status;
}

gembed_status cuda_train_run(void *trainer, const train_range *range, train_totals *totals, node_pair *trace,
                             gembed_error *err) {
    const cuda_trainer *self = trainer;
    const size_t trace_bytes = range->count * self->job.slots * sizeof *trace;
    node_pair *on_device = NULL;
    staging traced = {0};
    gembed_status status = trace ? cuda_check(cudaSetDevice(self->ordinal), "training", err) : GEMBED_OK;
    if (status == GEMBED_OK && trace) {
        staging_reserve(&traced, &on_device, trace_bytes);
        status = staging_commit(&traced, err);
    }
    if (status == GEMBED_OK) status = cuda_check(cuda_trainer_start(self, range, on_device), "training", err);
    if (status == GEMBED_OK) status = cuda_check(cuda_trainer_finish(self, totals), "training", err);
    if (status == GEMBED_OK && trace)
        status =
            cuda_check(cudaMemcpy(trace, on_device, trace_bytes, cudaMemcpyDeviceToHost), "training", err);
    staging_free(&traced);
    return status;
}

gembed_status cuda_train_read(void *trainer, gembed_error *err) {
    const cuda_trainer *self = trainer;
    cudaError_t status = cudaSetDevice(self->ordinal);
    if (status == cudaSuccess)
        status = copy_rows(self, self->given.vectors, self->state.rows, cudaMemcpyDeviceToHost);
    if (status == cudaSuccess && self->given.context)
        status = copy_rows(self, self->given.context, self->state.target_rows, cudaMemcpyDeviceToHost);
    if (status == cudaSuccess && self->state.negative_cache)
        status = cudaMemcpy(self->given.negative_cache, self->state.negative_cache, cache_bytes(&self->job),
                            cudaMemcpyDeviceToHost);
    return cuda_check(status, "returning the vectors", err);
}

void cuda_train_close(void *trainer) {
    cuda_trainer *self = trainer;
    if (self) staging_free(&self->memory);
    free(self);
}
