/* Launches a trainer's ranges of steps, on the default stream. */
#include "backend/cuda/cuda_maps.h"

/* It also clears the weight pulls. */
static cudaError_t send_coefficients(const cuda_trainer *self) {
    const size_t width = self->job.width * sizeof(float), stride = self->state.stride * sizeof(float);
    const cudaError_t status = cudaMemset(self->state.coefficients, 0, COEFFICIENT_ROWS * stride);
    if (status != cudaSuccess) return status;
    return cudaMemcpy2D(self->state.coefficients, stride, self->given.coefficients, width, width, 2,
                        cudaMemcpyHostToDevice);
}

static uint32_t in_flight_in(const cuda_trainer *self, const train_range *range) {
    return range->count < self->in_flight ? (uint32_t)range->count : self->in_flight;
}

/* Loads are counted for each range, since they follow the phase of the run, the cache and the resident
 * parts. */
static cudaError_t count_loads(const cuda_trainer *self, const train_range *range) {
    const cuda_train_state *state = &self->state;
    if (self->job.sync_batch || in_flight_in(self, range) <= 1) return cudaSuccess;
    const cudaError_t status = cudaMemset(state->loads, 0, self->load_count * sizeof *state->loads);
    return status == cudaSuccess
               ? cuda_launch_count_loads(&self->job, range, state, in_flight_in(self, range))
               : status;
}

static cudaError_t launch_sync_batches(const cuda_trainer *self, const train_range *range,
                                       cuda_train_state state) {
    cudaError_t status = cudaSuccess;
    for (uint64_t first = range->first; status == cudaSuccess && first < range->first + range->count;) {
        const train_range sync_batch = sync_batch_from(&self->job, *range, first);
        status = cuda_launch_train(&self->job, &sync_batch, &state, in_flight_in(self, &sync_batch));
        if (status == cudaSuccess) status = cuda_launch_apply(&self->job, &state);
        if (state.trace) state.trace += sync_batch.count * self->job.slots;
        first += sync_batch.count;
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

static cudaError_t launch_steps(const cuda_trainer *self, const train_range *range, cuda_train_state state) {
    return self->job.sync_batch ? launch_sync_batches(self, range, state)
                                : cuda_launch_train(&self->job, range, &state, in_flight_in(self, range));
}

static cudaError_t launch_periods(const cuda_trainer *self, const train_range *range,
                                  cuda_train_state state) {
    cudaError_t status = cuda_maps_copy(self, COPY_TO_DEVICE);
    for (uint64_t first = range->first; status == cudaSuccess && first < range->first + range->count;) {
        const train_range period = period_from(&self->job, *range, first);
        first += period.count;
        status = launch_steps(self, &period, state);
        if (status == cudaSuccess) status = cuda_launch_move_maps(&self->job, &state.maps, first);
        if (state.trace) state.trace += period.count * self->job.slots;
    }
    return status;
}

static cudaError_t launch(const cuda_trainer *self, const train_range *range) {
    cuda_train_state state = self->state;
    state.trace = self->trace ? self->device_trace : NULL;
    cudaError_t status = cudaMemset(state.totals, 0, sizeof *state.totals);
    if (status == cudaSuccess && state.coefficients) status = send_coefficients(self);
    if (status == cudaSuccess) status = count_loads(self, range);
    if (status != cudaSuccess) return status;
    return (self->job.relations.maps ? launch_periods : launch_steps)(self, range, state);
}

gembed_status cuda_train_start(void *trainer, const train_range *range, node_pair *trace, gembed_error *err) {
    cuda_trainer *self = trainer;
    self->trace = trace;
    if (trace)
        staging_reserve(&self->traced, &self->device_trace, range->count * self->job.slots * sizeof *trace);
    gembed_status status = cuda_check(cudaSetDevice(self->ordinal), "training", err);
    if (status == GEMBED_OK && trace) status = staging_commit(&self->traced, err);
    return status == GEMBED_OK ? cuda_check(launch(self, range), "training", err) : status;
}

gembed_status cuda_train_finish(void *trainer, train_totals *totals, gembed_error *err) {
    cuda_trainer *self = trainer;
    cuda_totals sums = {0};
    cudaError_t status = cudaMemcpy(&sums, self->state.totals, sizeof sums, cudaMemcpyDeviceToHost);
    if (status == cudaSuccess && self->state.weight_pulls) status = read_weight_pulls(self);
    if (status == cudaSuccess) status = cuda_maps_copy(self, COPY_TO_HOST);
    if (status == cudaSuccess && self->trace)
        status =
            cudaMemcpy(self->trace, self->device_trace, staging_bytes(&self->traced), cudaMemcpyDeviceToHost);
    staging_free(&self->traced);
    *totals = (train_totals){sums.loss, sums.rows_written};
    return cuda_check(status, "training", err);
}
