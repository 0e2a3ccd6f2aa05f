/* A trainer's memory, and the ways in and out of it. Copies run beside the kernels of the default stream. */
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/cuda_maps.h"
#include "base/error.h"
#include "base/memory.h"
#include "cuda/set_up.h"

enum { SECTOR_FLOATS = 8 };             /* the GPU moves memory in aligned runs of 32 bytes */
enum { PREFETCH_FROM_BYTES = 8 << 20 }; /* a smaller table stays in L2 */

enum { TABLE_ALIGNMENT = 16 };
_Static_assert((TABLE_ARRAYS + 1) * TABLE_ALIGNMENT <= SAMPLING_TABLE_SLACK, "the caller leaves this much");

static size_t table_stride(const cuda_trainer *self, int table) {
    return node_table_stride(&self->given.tables, table, self->state.stride);
}

static bool holds_bf16(const cuda_trainer *self, int table) {
    return self->job.bf16 && node_table_at(table).holds_points;
}

static bool is_padded(const cuda_trainer *self, int table) {
    return table_stride(self, table) * (holds_bf16(self, table) ? 2 : 1) !=
           self->given.tables.row_bytes[table];
}

static size_t sum_bytes(const cuda_train_state *state) {
    return (size_t)state->sums.places * (state->stride + STEP_SUM_EXTRAS) * sizeof(fixed_point);
}

/* Lists all but the sampling tables. */
static void reserve_state(cuda_trainer *self) {
    const train_job *job = &self->job;
    cuda_train_state *state = &self->state;
    staging *list = &self->memory;
    const size_t nodes = job->tables.node_count,
                 in_sync_batch = (size_t)job->sync_batch * rows_in_a_sample(job),
                 rows = self->given.tables.row_bytes[TABLE_CONTEXT] ? 2 * nodes : nodes,
                 moved = in_sync_batch < rows ? in_sync_batch : rows;
    self->load_count = rows;
    const uint32_t floats = job->bf16 ? (job->width + 1) / 2 : job->width; /* whose room a row takes */
    state->stride = (floats + SECTOR_FLOATS - 1) / SECTOR_FLOATS * SECTOR_FLOATS;
    state->prefetches = rows * state->stride * sizeof(float) > PREFETCH_FROM_BYTES;
    state->sums.places = (uint32_t)(2 * moved); /* the longest probe sets how long a batch takes */
    for (int table = 0; table < NODE_TABLES; table++)
        staging_reserve(list, &self->tables[table], nodes * table_stride(self, table));
    if (space_is_bilinear(job->space)) /* with the weight pulls after it */
        staging_reserve(list, &state->coefficients, (size_t)COEFFICIENT_ROWS * state->stride * sizeof(float));
    staging_reserve(list, &state->loads, job->sync_batch ? 0 : rows * sizeof *state->loads);
    staging_reserve(list, &state->totals, sizeof *state->totals);
    staging_reserve(list, &state->sums.rows, state->sums.places * sizeof *state->sums.rows);
    staging_reserve(list, &state->sums.numbers, sum_bytes(state));
    cuda_maps_reserve(self);
}

train_footprint cuda_train_bytes(const device_settings *settings, const train_job *job,
                                 const train_memory *memory) {
    (void)settings;
    cuda_trainer sized = {.job = *job, .given = *memory};
    reserve_state(&sized);
    return (train_footprint){staging_bytes(&sized.memory), 0};
}

static gembed_status choose_kernels(cuda_trainer *self, device_settings *settings, gembed_error *err) {
    const char *kernels = getenv("GEMBED_CUDA_KERNELS");
    self->state.general = kernels && strcmp(kernels, "general") == 0;
    if (kernels && *kernels && !self->state.general && strcmp(kernels, "specialised") != 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "GEMBED_CUDA_KERNELS must be specialised or general, not \"%s\"", kernels);
    if (self->state.general && self->job.bf16)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--precision bf16 does not work with GEMBED_CUDA_KERNELS=general");
    uint32_t capacity = 0;
    cudaError_t started = cudaSetDevice(settings->ordinal);
    if (started == cudaSuccess) started = cuda_train_capacity(&self->job, self->state.general, &capacity);
    /* A launch is one period, and a warp takes the samples that share their negatives. */
    if (self->job.relations.maps && !self->job.sync_batch)
        capacity = lesser(capacity, self->job.relations.period / self->job.shared_negatives);
    self->in_flight = lesser(settings->in_flight, capacity);
    settings->in_flight = self->job.sync_batch ? self->job.sync_batch : self->in_flight;
    return cuda_check(started, "loading the training kernel", err);
}

/* Points the kernels' state at the memory, and zeroes the rows' padding, the biases and the sums. */
static cudaError_t start_state(cuda_trainer *self) {
    cuda_train_state *state = &self->state;
    const size_t nodes = self->job.tables.node_count;
    state->rows = (float *)self->tables[TABLE_VECTORS];
    state->target_rows = self->tables[TABLE_CONTEXT] ? (float *)self->tables[TABLE_CONTEXT] : state->rows;
    state->negative_cache = (uint32_t *)self->tables[TABLE_NEGATIVE_CACHE];
    state->biases = (float *)self->tables[TABLE_BIASES];
    self->job.fixed = (const uint8_t *)self->tables[TABLE_FROZEN];
    if (state->loads) state->target_loads = state->loads + self->load_count - nodes;
    if (self->given.weight_pulls)
        state->weight_pulls = (fixed_point *)(state->coefficients + (size_t)2 * state->stride);
    cudaError_t status = cudaSuccess;
    for (int table = 0; status == cudaSuccess && table < NODE_TABLES; table++)
        if (is_padded(self, table) || (table == TABLE_BIASES && state->biases))
            status = cudaMemset(self->tables[table], 0, nodes * table_stride(self, table));
    if (status == cudaSuccess && state->sums.places)
        status = cudaMemset(state->sums.rows, 0, state->sums.places * sizeof *state->sums.rows);
    if (status == cudaSuccess && state->sums.places)
        status = cudaMemset(state->sums.numbers, 0, sum_bytes(state));
    return status == cudaSuccess ? cudaDeviceSynchronize()
                                 : status; /* the copies would not wait for the zeroing */
}

/* Lists the sampling tables or the room for them, and opens the way for copies. */
static cudaError_t prepare_copies(cuda_trainer *self, uint32_t threads) {
    if (self->given.job_bytes) {
        staging_reserve(&self->memory, &self->job_room, self->given.job_bytes);
        return row_copier_open(&self->copier);
    }
    staging_copy_tables(&self->memory, &self->job.tables);
    self->memory.through = self->added_tables.through = &self->chunks;
    return chunked_copier_open(&self->chunks, staging_bytes(&self->memory), threads);
}

gembed_status cuda_train_open(device_settings *settings, const train_job *job, const train_memory *memory,
                              void **trainer, gembed_error *err) {
    cuda_trainer *self = *trainer = allocate(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "the trainer");
    *self = (cuda_trainer){settings->ordinal, .job = *job, .given = *memory};
    gembed_status status = choose_kernels(self, settings, err);
    if (status != GEMBED_OK) return status;
    reserve_state(self);
    status = cuda_check(prepare_copies(self, settings->threads), "taking in the data", err);
    if (status == GEMBED_OK) status = staging_commit(&self->memory, err);
    if (status == GEMBED_OK) status = cuda_maps_start(self, err);
    if (status == GEMBED_OK) status = cuda_check(start_state(self), "taking in the vectors", err);
    for (node_table table = 0; status == GEMBED_OK && table < NODE_TABLES; table++)
        if (self->tables[table] && memory->tables.rows[table])
            status = cuda_train_copy(self, (row_range){table, 0, job->tables.node_count}, COPY_TO_DEVICE,
                                     memory->tables.rows[table], err);
    return status;
}

gembed_status cuda_train_add_tables(void *trainer, const sampling_tables *tables, gembed_error *err) {
    cuda_trainer *self = trainer;
    sampling_tables *own = &self->job.tables;
    const neighbour_lists lists = own->out;
    const bool is_own_reverse = tables->in.offsets == tables->out.offsets;
    *own = *tables;
    own->sources = own->targets = NULL;
    own->out = (neighbour_lists){0};
    if (is_own_reverse) own->in = own->out;
    staging_copy_tables(&self->added_tables, own);
    staging_reserve(&self->added_tables, &own->sources, own->listed_arcs * sizeof *own->sources);
    own->out = lists;
    own->targets = lists.nodes;
    if (is_own_reverse) own->in = lists;
    gembed_status status = cuda_check(cudaSetDevice(self->ordinal), "taking in the data", err);
    if (status == GEMBED_OK) status = staging_commit(&self->added_tables, err);
    if (status != GEMBED_OK) return status;
    const cudaError_t listed = cuda_launch_list_sources(own, (uint32_t *)own->sources);
    return cuda_check(listed == cudaSuccess ? cudaDeviceSynchronize() : listed, "listing the edges", err);
}

gembed_status cuda_train_start_rows(void *trainer, const first_rows *rule, gembed_error *err) {
    const cuda_trainer *self = trainer;
    cudaError_t status = cudaSetDevice(self->ordinal);
    if (status == cudaSuccess) status = cuda_launch_start_rows(rule, &self->job, &self->state);
    return cuda_check(status == cudaSuccess ? cudaDeviceSynchronize() : status, "starting the vectors", err);
}

/* After a failure too, so that no copy outlives its host memory. */
static gembed_status wait_for_copies(const cuda_trainer *self, cudaError_t queued, gembed_error *err) {
    const cudaError_t done = row_copier_wait(&self->copier);
    return cuda_check(queued == cudaSuccess ? done : queued, "copying the vectors", err);
}

gembed_status cuda_train_load_job(void *trainer, const train_job *job, uint64_t offset, gembed_error *err) {
    cuda_trainer *self = trainer;
    self->loaded = *job;
    self->loaded.fixed = (const uint8_t *)self->tables[TABLE_FROZEN];
    staging arrays = {0};
    staging_copy_tables(&arrays, &self->loaded.tables);
    offset = (offset + TABLE_ALIGNMENT - 1) / TABLE_ALIGNMENT * TABLE_ALIGNMENT;
    if (offset + staging_bytes(&arrays) + TABLE_ALIGNMENT * arrays.count > self->given.job_bytes)
        return FAILURE(err, GEMBED_ERROR_MEMORY,
                       "the edges of the resident parts do not fit the GPU memory kept for them");
    cudaError_t status = cudaSetDevice(self->ordinal);
    if (status == cudaSuccess)
        status = staging_pack(&arrays, self->job_room + offset, TABLE_ALIGNMENT, self->copier.to_device);
    return wait_for_copies(self, status, err);
}

void cuda_train_use_job(void *trainer) {
    cuda_trainer *self = trainer;
    self->job = self->loaded;
}

static device_table table_of(const cuda_trainer *self, node_table table) {
    return (device_table){self->tables[table], table_stride(self, table),
                          self->given.tables.row_bytes[table]};
}

gembed_status cuda_train_exchange(void *trainer, const row_exchange *exchange, gembed_error *err) {
    const cuda_trainer *self = trainer;
    cudaError_t status = cudaSetDevice(self->ordinal);
    if (status == cudaSuccess)
        status = row_copier_exchange(&self->copier, table_of(self, exchange->table), exchange);
    return status == cudaSuccess ? GEMBED_OK : wait_for_copies(self, status, err);
}

gembed_status cuda_train_wait(void *trainer, gembed_error *err) {
    return wait_for_copies(trainer, cudaSuccess, err);
}

static gembed_status copy_in_chunks(const cuda_trainer *self, row_range rows, copy_direction direction,
                                    void *on_host, gembed_error *err) {
    const device_table table = table_of(self, rows.table);
    const copied_rows copied = {table.rows + rows.first * table.stride,
                                on_host,
                                rows.count,
                                table.stride,
                                table.host_stride,
                                holds_bf16(self, rows.table)};
    cudaError_t status = cudaSetDevice(self->ordinal);
    if (status == cudaSuccess) status = chunked_copy(&self->chunks, &copied, direction);
    return cuda_check(status, "copying the vectors", err);
}

gembed_status cuda_train_copy(void *trainer, row_range rows, copy_direction direction, void *on_host,
                              gembed_error *err) {
    if (!((const cuda_trainer *)trainer)->given.job_bytes)
        return copy_in_chunks(trainer, rows, direction, on_host, err);
    const row_exchange exchange = one_way(rows, direction, on_host);
    const gembed_status status = cuda_train_exchange(trainer, &exchange, err);
    return status == GEMBED_OK ? cuda_train_wait(trainer, err) : status;
}

gembed_status cuda_train_rotate(void *trainer, row_range rows, uint32_t moved, gembed_error *err) {
    const cuda_trainer *self = trainer;
    cudaError_t status = cudaSetDevice(self->ordinal);
    if (status == cudaSuccess) status = rotate_device_rows(table_of(self, rows.table), rows, moved);
    return cuda_check(status, "moving the vectors", err);
}

gembed_status cuda_train_pin(void *trainer, size_t bytes, void **buffer, gembed_error *err) {
    cuda_trainer *self = trainer;
    cudaError_t status = cudaSetDevice(self->ordinal);
    if (status == cudaSuccess) status = cudaMallocHost(buffer, bytes);
    if (status == cudaSuccess) self->pinned = *buffer;
    return cuda_check(status, "pinning host memory", err);
}

void cuda_train_close(void *trainer) {
    cuda_trainer *self = trainer;
    if (!self) return;
    row_copier_close(&self->copier);
    chunked_copier_close(&self->chunks);
    staging_free(&self->traced);
    staging_free(&self->added_tables);
    staging_free(&self->memory);
    if (self->pinned) cuda_check(cudaFreeHost(self->pinned), "freeing memory", NULL);
    free(self);
}
