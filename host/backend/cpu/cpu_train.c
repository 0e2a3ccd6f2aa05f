#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cpu/cpu_trainer.h"
#include "base/error.h"
#include "base/memory.h"

/* Threads take this many steps at a time, so that all are at the same point of the schedule. */
enum { STEPS_PER_TURN = 16 * STEP_ALIGNMENT, WORKSPACE_ALIGNMENT = 128, CACHE_LINE = 64 };
/* The rows of the samples in flight, and of as many that are on their way, should fit the first cache. */
enum { BYTES_IN_FLIGHT = 12 << 10 };

static size_t round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

static size_t table_stride(const cpu_trainer *self, int table) {
    return node_table_stride(&self->given.tables, table, self->stride);
}

static void copy_rows(const cpu_trainer *self, char *to, size_t to_stride, const char *from,
                      size_t from_stride, size_t count) {
    const size_t row = to_stride < from_stride ? to_stride : from_stride;
    if (to == from) return;
#pragma omp parallel for num_threads(self->threads) if (count * row > 1 << 20)
    for (size_t i = 0; i < count; i++) memcpy(to + i * to_stride, from + i * from_stride, row);
}

/* The given rows where they need no padding, and otherwise a copy. Without rows, zeros. */
static char *padded_rows(const cpu_trainer *self, int table) {
    char *rows = self->given.tables.rows[table];
    const size_t stride = table_stride(self, table), row = self->given.tables.row_bytes[table];
    if (rows && stride == row && (!node_table_at(table).holds_points || (uintptr_t)rows % CACHE_LINE == 0))
        return rows;
    char *padded = allocate_table(self->job.tables.node_count, stride);
    if (padded && rows) copy_rows(self, padded, stride, rows, row, self->job.tables.node_count);
    return padded;
}

/* In a synchronous batch no sample sees another's step, so there it only sets how far a thread looks
 * ahead. */
static uint32_t in_flight_for_each_thread(const cpu_trainer *self, uint32_t in_all) {
    if (self->job.relations.maps) return 1;
    const double fitting =
        (double)BYTES_IN_FLIGHT / (double)((self->job.slots + 1) * self->stride * sizeof(float));
    const double share = self->job.sync_batch ? CPU_MAX_IN_FLIGHT : (double)in_all / self->threads;
    return (uint32_t)fmax(1, fmin(fmin(CPU_MAX_IN_FLIGHT, fitting), share));
}

static cpu_trainer sized_trainer(const cpu_kernels *kernels, const device_settings *settings,
                                 const train_job *job, const train_memory *memory) {
    cpu_trainer self = {.kernels = kernels,
                        .job = *job,
                        .given = *memory,
                        .stride = round_up(job->width, kernels->lanes),
                        .threads = settings->threads};
    self.pull_bytes = round_up(self.stride * sizeof(fixed_point), WORKSPACE_ALIGNMENT);
    self.workspace_bytes =
        self.pull_bytes + round_up(kernels->train_workspace_bytes(job), WORKSPACE_ALIGNMENT);
    self.state.in_flight = in_flight_for_each_thread(&self, settings->in_flight);
    return self;
}

/* The threads' own room is not resident, or the number of parts would depend on theirs. */
train_footprint cpu_train_bytes(const device_settings *settings, const train_job *job,
                                const train_memory *memory) {
    const cpu_kernels *kernels = NULL;
    cpu_choose_kernels(&kernels, NULL); /* a device that was chosen has them */
    const cpu_trainer self = sized_trainer(kernels, settings, job, memory);
    train_footprint needs = {0, self.threads * self.workspace_bytes + cpu_sync_batch_bytes(&self) +
                                    cpu_relation_bytes(&self)};
    for (int table = 0; table < NODE_TABLES; table++) {
        const uint64_t bytes = job->tables.node_count * table_stride(&self, table);
        needs.resident += bytes;
        if (!memory->job_bytes && table_stride(&self, table) != memory->tables.row_bytes[table])
            needs.on_host += bytes;
    }
    return needs;
}

gembed_status cpu_train_load_job(void *trainer, const train_job *job, uint64_t offset, gembed_error *err) {
    (void)offset, (void)err;
    ((cpu_trainer *)trainer)->loaded = *job;
    return GEMBED_OK;
}

void cpu_train_use_job(void *trainer) {
    cpu_trainer *self = trainer;
    self->job = self->loaded;
    self->job.fixed = (const uint8_t *)self->tables[TABLE_FROZEN];
}

gembed_status cpu_train_open(device_settings *settings, const train_job *job, const train_memory *memory,
                             void **trainer, gembed_error *err) {
    const cpu_kernels *kernels = NULL;
    gembed_status status = cpu_choose_kernels(&kernels, err);
    if (status != GEMBED_OK) return status;
    cpu_trainer *self = *trainer = allocate(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "the trainer");
    *self = sized_trainer(kernels, settings, job, memory);
    settings->in_flight = job->sync_batch ? job->sync_batch : self->state.in_flight * self->threads;
    bool has_room = true;
    for (int table = 0; has_room && table < NODE_TABLES; table++) {
        if (!memory->tables.row_bytes[table]) continue;
        self->tables[table] = padded_rows(self, table);
        has_room = self->tables[table] != NULL;
    }
    self->state.rows = (float *)self->tables[TABLE_VECTORS];
    self->state.target_rows =
        self->tables[TABLE_CONTEXT] ? (float *)self->tables[TABLE_CONTEXT] : self->state.rows;
    self->state.negative_cache = (uint32_t *)self->tables[TABLE_NEGATIVE_CACHE];
    self->state.biases = (float *)self->tables[TABLE_BIASES];
    self->state.map_records = memory->map_records;
    self->relation_memory = allocate_table(cpu_relation_bytes(self), 1);
    self->state.coefficients = allocate_table(2, self->stride * sizeof(float));
    self->workspaces = allocate_table(self->threads, self->workspace_bytes);
    self->sync_batch_memory = allocate_table(cpu_sync_batch_bytes(self), 1);
    if (!has_room || !self->state.coefficients || !self->workspaces || !self->sync_batch_memory ||
        !self->relation_memory)
        return OUT_OF_MEMORY(err, "the vectors being trained");
    self->job.fixed = (const uint8_t *)self->tables[TABLE_FROZEN];
    return GEMBED_OK;
}

gembed_status cpu_train_exchange(void *trainer, const row_exchange *exchange, gembed_error *err) {
    (void)err;
    const cpu_trainer *self = trainer;
    const size_t stride = table_stride(self, exchange->table),
                 row = self->given.tables.row_bytes[exchange->table];
    char *own = self->tables[exchange->table] + exchange->first * stride;
    copy_rows(self, exchange->to_host, row, own, stride, exchange->leaving);
    copy_rows(self, own, stride, exchange->from_host, row, exchange->arriving);
    return GEMBED_OK;
}

gembed_status cpu_train_wait(void *trainer, gembed_error *err) {
    (void)trainer, (void)err;
    return GEMBED_OK;
}

gembed_status cpu_train_copy(void *trainer, row_range rows, copy_direction direction, void *on_host,
                             gembed_error *err) {
    const row_exchange exchange = one_way(rows, direction, on_host);
    return cpu_train_exchange(trainer, &exchange, err);
}

gembed_status cpu_train_rotate(void *trainer, row_range rows, uint32_t moved, gembed_error *err) {
    const cpu_trainer *self = trainer;
    const size_t stride = table_stride(self, rows.table), front = moved * stride,
                 back = (rows.count - moved) * stride;
    char *first = self->tables[rows.table] + rows.first * stride, *waiting = allocate(front, 1);
    if (!waiting) return OUT_OF_MEMORY(err, "the rows being swapped");
    memcpy(waiting, first, front);
    memmove(first, first + front, back);
    memcpy(first + back, waiting, front);
    free(waiting);
    return GEMBED_OK;
}

gembed_status cpu_train_pin(void *trainer, size_t bytes, void **buffer, gembed_error *err) {
    *buffer = ((cpu_trainer *)trainer)->pinned = allocate_table(bytes, 1);
    return *buffer ? GEMBED_OK : OUT_OF_MEMORY(err, "the rows being swapped");
}

static void collect_weight_pulls(const cpu_trainer *self, float *sums) {
    for (uint32_t i = 0; i < self->job.width; i++) {
        fixed_point sum = 0;
        for (uint32_t thread = 0; thread < self->threads; thread++) {
            sum += cpu_weight_pulls(self, thread)[i];
            cpu_weight_pulls(self, thread)[i] = 0;
        }
        sums[i] = float_of(sum);
    }
}

static train_totals take_turns(const cpu_trainer *self, const train_range *range, node_pair *trace) {
    double loss = 0.0;
    uint64_t written = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : loss, written) num_threads(self->threads)
    for (uint64_t done = 0; done < range->count; done += STEPS_PER_TURN) {
        train_range turn = *range;
        turn.first += done;
        turn.count = range->count - done < STEPS_PER_TURN ? range->count - done : STEPS_PER_TURN;
        const train_totals taken = cpu_take_steps(self, &turn, (uint32_t)omp_get_thread_num(), NULL,
                                                  trace ? trace + done * self->job.slots : NULL);
        loss += taken.loss;
        written += taken.rows_written;
    }
    return (train_totals){loss, written};
}

gembed_status cpu_train_start(void *trainer, const train_range *range, node_pair *trace, gembed_error *err) {
    (void)err;
    cpu_trainer *self = trainer;
    for (size_t row = 0; self->given.coefficients && row < 2; row++)
        memcpy(self->state.coefficients + row * self->stride,
               self->given.coefficients + row * self->job.width, self->job.width * sizeof(float));
    self->totals = self->job.relations.maps ? cpu_take_periods(self, range, trace)
                   : self->job.sync_batch   ? cpu_take_sync_batches(self, range, trace)
                                            : take_turns(self, range, trace);
    if (self->given.weight_pulls) collect_weight_pulls(self, self->given.weight_pulls);
    return GEMBED_OK;
}

gembed_status cpu_train_finish(void *trainer, train_totals *totals, gembed_error *err) {
    (void)err;
    *totals = ((const cpu_trainer *)trainer)->totals;
    return GEMBED_OK;
}

void cpu_train_close(void *trainer) {
    cpu_trainer *self = trainer;
    if (!self) return;
    for (int table = 0; table < NODE_TABLES; table++)
        if (self->tables[table] != self->given.tables.rows[table]) free(self->tables[table]);
    free(self->pinned);
    free(self->sync_batch_memory);
    free(self->relation_memory);
    free(self->state.coefficients);
    free(self->workspaces);
    free(self);
}
