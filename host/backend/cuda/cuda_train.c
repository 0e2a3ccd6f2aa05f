#include <stdlib.h>

#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/staging.h"
#include "base/error.h"
#include "base/memory.h"

enum { SECTOR_FLOATS = 8 }; /* the GPU moves memory in aligned runs of 32 bytes */

typedef struct {
    int32_t ordinal;
    uint32_t in_flight;
    train_job job; /* with its tables on the device */
    train_rows given;
    cuda_train_state state;
    staging memory;
} cuda_trainer;

/* Between the host's unpadded rows and the device's padded ones. */
static cudaError_t copy_rows(const cuda_trainer *self, void *to, const void *from,
                             enum cudaMemcpyKind direction) {
    const size_t width = self->job.width * sizeof(float), stride = self->state.stride * sizeof(float);
    const size_t nodes = self->job.tables.node_count;
    if (width == stride) return cudaMemcpy(to, from, nodes * width, direction);
    const bool staging_in = direction == cudaMemcpyHostToDevice;
    cudaError_t status = staging_in ? cudaMemset(to, 0, nodes * stride) : cudaSuccess;
    if (status != cudaSuccess) return status;
    return cudaMemcpy2D(to, staging_in ? stride : width, from, staging_in ? width : stride, width, nodes,
                        direction);
}

static gembed_status stage_job(cuda_trainer *self, gembed_error *err) {
    const size_t nodes = self->job.tables.node_count, cached = nodes * self->job.cached_negatives;
    uint32_t *cache = allocate(cached, sizeof *cache);
    if (!cache) return OUT_OF_MEMORY(err, "the cache of hard negatives");
    empty_negative_cache(cache, self->job.tables.node_count, self->job.cached_negatives);
    self->state.negative_cache = cached ? cache : NULL;
    self->state.stride = (self->job.width + SECTOR_FLOATS - 1) / SECTOR_FLOATS * SECTOR_FLOATS;
    staging_reserve(&self->memory, &self->state.rows, nodes * self->state.stride * sizeof(float));
    if (self->given.context)
        staging_reserve(&self->memory, &self->state.target_rows, nodes * self->state.stride * sizeof(float));
    if (self->given.form) /* with the weight pulls after it */
        staging_reserve(&self->memory, &self->state.form, (size_t)3 * self->state.stride * sizeof(float));
    staging_reserve(&self->memory, &self->state.totals, sizeof *self->state.totals);
    staging_copy(&self->memory, &self->state.negative_cache, cached * sizeof *cache);
    staging_copy(&self->memory, &self->job.fixed, nodes);
    staging_copy_tables(&self->memory, &self->job.tables);
    gembed_status status = staging_commit(&self->memory, err);
    free(cache);
    if (status != GEMBED_OK) return status;
    if (!self->given.context) self->state.target_rows = self->state.rows;
    if (self->given.weight_pulls)
        self->state.weight_pulls = self->state.form + (size_t)2 * self->state.stride;
    cudaError_t copied = copy_rows(self, self->state.rows, self->given.vectors, cudaMemcpyHostToDevice);
    if (copied == cudaSuccess && self->given.context)
        copied = copy_rows(self, self->state.target_rows, self->given.context, cudaMemcpyHostToDevice);
    return cuda_check(copied, "taking in the vectors", err);
}

gembed_status cuda_train_open(device_settings *settings, const train_job *job, train_rows rows,
                              void **trainer, gembed_error *err) {
    uint32_t capacity = 0;
    cudaError_t started = cudaSetDevice(settings->ordinal);
    if (started == cudaSuccess) started = cuda_train_capacity(job, &capacity);
    if (started != cudaSuccess) return cuda_check(started, "loading the training kernel", err);
    if (settings->in_flight > capacity) settings->in_flight = capacity;
    cuda_trainer *self = allocate(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "the trainer");
    *self = (cuda_trainer){
        .ordinal = settings->ordinal, .in_flight = settings->in_flight, .job = *job, .given = rows};
    gembed_status status = stage_job(self, err);
    if (status == GEMBED_OK)
        *trainer = self;
    else
        cuda_train_close(self);
    return status;
}

/* It also clears the weight pulls. */
static cudaError_t send_form(const cuda_trainer *self) {
    const size_t width = self->job.width * sizeof(float), stride = self->state.stride * sizeof(float);
    const cudaError_t status = cudaMemset(self->state.form, 0, 3 * stride);
    if (status != cudaSuccess) return status;
    return cudaMemcpy2D(self->state.form, stride, self->given.form, width, width, 2, cudaMemcpyHostToDevice);
}

static cudaError_t run_range(const cuda_trainer *self, const train_range *range,
                             const cuda_train_state *state, train_totals *totals) {
    cuda_totals sums = {0};
    cudaError_t status = cudaMemset(state->totals, 0, sizeof sums);
    if (status == cudaSuccess && state->form) status = send_form(self);
    if (status == cudaSuccess) status = cuda_launch_train(&self->job, range, state, self->in_flight);
    if (status == cudaSuccess) status = cudaMemcpy(&sums, state->totals, sizeof sums, cudaMemcpyDeviceToHost);
    if (status == cudaSuccess && state->weight_pulls)
        status = cudaMemcpy(self->given.weight_pulls, state->weight_pulls, self->job.width * sizeof(float),
                            cudaMemcpyDeviceToHost);
    *totals = (train_totals){(double)sums.loss, sums.rows_written};
    return status;
}

gembed_status cuda_train_run(void *trainer, const train_range *range, train_totals *totals, node_pair *trace,
                             gembed_error *err) {
    const cuda_trainer *self = trainer;
    const size_t trace_bytes = range->count * self->job.slots * sizeof *trace;
    cuda_train_state state = self->state;
    staging traced = {0};
    gembed_status status = cuda_check(cudaSetDevice(self->ordinal), "training", err);
    if (status == GEMBED_OK && trace) {
        staging_reserve(&traced, &state.trace, trace_bytes);
        status = staging_commit(&traced, err);
    }
    if (status == GEMBED_OK) status = cuda_check(run_range(self, range, &state, totals), "training", err);
    if (status == GEMBED_OK && trace)
        status =
            cuda_check(cudaMemcpy(trace, state.trace, trace_bytes, cudaMemcpyDeviceToHost), "training", err);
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
    return cuda_check(status, "returning the vectors", err);
}

void cuda_train_close(void *trainer) {
    cuda_trainer *self = trainer;
    if (self) staging_free(&self->memory);
    free(self);
}
