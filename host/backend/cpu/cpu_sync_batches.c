/* Shares the synchronous batches of a deterministic job among threads; kernels/cpu/sync_batch.h says what
 * each does.
 *
 * A synchronous batch has two phases, each with a task for every thread. A thread takes its own task and then
 * any that is still free. A barrier would wait in every phase for a thread that the system has put aside,
 * which on a busy machine makes a run many times slower. */
#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

#include "backend/cpu/cpu_trainer.h"

enum { CACHE_LINE = 64 };

typedef struct {
    _Alignas(CACHE_LINE) atomic_uint_fast64_t count;
} shared_counter;

typedef struct {
    shared_counter *claims; /* for each task, the phases in which it has been taken */
    step_log *logs;
    step_log whole; /* each task's log is the part of it that its samples could fill */
    size_t max_steps;
    step_sum *sums;
    uint32_t *places;
    size_t bytes;
} sync_batch_layout;

/* With no memory it only counts. */
static void *carve(const cpu_trainer *self, sync_batch_layout *layout, size_t bytes) {
    char *block = self->sync_batch_memory ? self->sync_batch_memory + layout->bytes : NULL;
    layout->bytes += (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    return block;
}

static sync_batch_layout lay_out(const cpu_trainer *self) {
    const size_t steps = (size_t)self->job.sync_batch * rows_in_a_sample(&self->job);
    sync_batch_layout w = {.max_steps = steps + 1};
    w.claims = carve(self, &w, self->threads * sizeof *w.claims);
    w.logs = carve(self, &w, self->threads * sizeof *w.logs);
    w.whole.rows = carve(self, &w, steps * sizeof *w.whole.rows);
    w.whole.decays = carve(self, &w, steps * sizeof *w.whole.decays);
    w.whole.tangents = carve(self, &w, steps * self->stride * sizeof(float));
    w.whole.changes = carve(self, &w, self->job.sync_batch * sizeof *w.whole.changes);
    w.sums = carve(self, &w, self->threads * w.max_steps * sizeof *w.sums);
    w.places = carve(self, &w, self->threads * w.max_steps * SYNC_BATCH_PLACES_PER_STEP * sizeof *w.places);
    return w;
}

size_t cpu_sync_batch_bytes(const cpu_trainer *self) {
    return self->job.sync_batch ? lay_out(self).bytes : 0;
}

/* Where a task's samples start in the synchronous batch. The kernels' batches are the same for any number of
 * tasks. */
static uint64_t first_sample(const train_range *sync_batch, uint32_t task, uint32_t tasks) {
    const uint64_t batches = (sync_batch->count + STEP_ALIGNMENT - 1) / STEP_ALIGNMENT;
    const uint64_t first = batches * task / tasks * STEP_ALIGNMENT;
    return first < sync_batch->count ? first : sync_batch->count;
}

typedef struct {
    const cpu_trainer *trainer;
    const sync_batch_layout *layout;
    const train_range *range;
    node_pair *trace;
    uint32_t thread;
} sync_batch_worker;

static train_totals score_part(const sync_batch_worker *worker, uint64_t sync_batch_number, uint32_t task) {
    const cpu_trainer *self = worker->trainer;
    const train_range *range = worker->range;
    const uint64_t start = (range->first / self->job.sync_batch + sync_batch_number) * self->job.sync_batch;
    const train_range sync_batch =
        sync_batch_from(&self->job, *range, sync_batch_number ? start : range->first);
    const uint64_t before = first_sample(&sync_batch, task, self->threads),
                   step = before * rows_in_a_sample(&self->job);
    const train_range part = {sync_batch.first + before,
                              first_sample(&sync_batch, task + 1, self->threads) - before, sync_batch.loss,
                              sync_batch.mix};
    const step_log whole = worker->layout->whole;
    step_log log = {.rows = whole.rows + step,
                    .decays = whole.decays + step,
                    .tangents = whole.tangents + step * self->stride,
                    .changes = whole.changes + before};
    const train_totals taken =
        cpu_take_steps(self, &part, worker->thread, &log,
                       worker->trace ? worker->trace + (part.first - range->first) * self->job.slots : NULL);
    worker->layout->logs[task] = log;
    return taken;
}

static void apply_part(const sync_batch_worker *worker, uint32_t task) {
    const cpu_trainer *self = worker->trainer;
    const sync_batch_layout *layout = worker->layout;
    const size_t first = worker->thread * layout->max_steps;
    const sync_batch_share share = {layout->logs, self->threads, task, layout->sums + first,
                                    layout->places + first * SYNC_BATCH_PLACES_PER_STEP};
    self->kernels->apply(&self->job, self->state, &share, cpu_workspace(self, worker->thread));
}

static bool claim(shared_counter *claims, uint_fast64_t phase) {
    return claims->count == phase && atomic_compare_exchange_strong(&claims->count, &phase, phase + 1);
}

train_totals cpu_take_sync_batches(const cpu_trainer *self, const train_range *range, node_pair *trace) {
    const sync_batch_layout layout = lay_out(self);
    const uint32_t tasks = self->threads, sync_batch = self->job.sync_batch;
    const uint64_t phases = 2 * ((range->first % sync_batch + range->count + sync_batch - 1) / sync_batch);
    if (!layout.claims || tasks == 0) __builtin_unreachable(); /* an open trainer has both */
    shared_counter done = {0};
    double loss = 0.0;
    uint64_t written = 0;
    for (uint32_t task = 0; task < tasks; task++) layout.claims[task].count = 0;
#pragma omp parallel reduction(+ : loss, written) num_threads(tasks)
    {
        const sync_batch_worker worker = {self, &layout, range, trace, (uint32_t)omp_get_thread_num()};
        for (uint64_t phase; (phase = done.count / tasks) < phases;) {
            for (uint32_t i = 0; i < tasks; i++) {
                const uint32_t task = (worker.thread + i) % tasks;
                if (!claim(&layout.claims[task], phase)) continue;
                if (phase % 2 == 0) {
                    const train_totals taken = score_part(&worker, phase / 2, task);
                    loss += taken.loss;
                    written += taken.rows_written;
                } else {
                    apply_part(&worker, task);
                }
                done.count++;
            }
            while (done.count / tasks == phase) sched_yield();
        }
    }
    return (train_totals){loss, written};
}
