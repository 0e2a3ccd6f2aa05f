/* Learns the maps of relations. Each thread adds up its own pulls, and hands them in after a turn of many
 * samples, so threads never meet at a common relation's sums. The thread that ends a period moves the maps,
 * and the others do not wait for it. */
#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

#include "backend/cpu/cpu_trainer.h"

enum { CACHE_LINE = 64 };

/* What has been handed in for one map. */
typedef struct {
    atomic_bool locked, has_pulls;
    fixed_point numbers[];
} pending_pulls;

static size_t whole_lines(size_t bytes) {
    return (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

static size_t pending_bytes(const train_job *job) {
    return whole_lines(sizeof(pending_pulls) + map_numbers(job->width) * sizeof(fixed_point));
}

static size_t thread_bytes(const train_job *job) {
    return whole_lines(job->relations.maps *
                       (map_numbers(job->width) * sizeof(float) + sizeof(uint32_t) + 1));
}

size_t cpu_relation_bytes(const cpu_trainer *self) {
    return self->job.relations.maps * pending_bytes(&self->job) + self->threads * thread_bytes(&self->job);
}

static pending_pulls *pending_at(const cpu_trainer *self, uint32_t map) {
    return (pending_pulls *)(self->relation_memory + map * pending_bytes(&self->job));
}

static map_pulls pulls_of(const cpu_trainer *self, uint32_t thread) {
    const size_t maps = self->job.relations.maps;
    float *numbers = (float *)(self->relation_memory + maps * pending_bytes(&self->job) +
                               thread * thread_bytes(&self->job));
    uint32_t *used = (uint32_t *)(numbers + maps * map_numbers(self->job.width));
    return (map_pulls){numbers, (uint8_t *)(used + maps), used, 0};
}

static void lock(pending_pulls *pending) {
    while (atomic_exchange_explicit(&pending->locked, true, memory_order_acquire)) sched_yield();
}

static void unlock(pending_pulls *pending) {
    atomic_store_explicit(&pending->locked, false, memory_order_release);
}

static void hand_in(const cpu_trainer *self, map_pulls *pulls) {
    const size_t count = map_numbers(self->job.width);
    for (; pulls->count > 0; pulls->count--) {
        const uint32_t map = pulls->used[pulls->count - 1];
        pending_pulls *pending = pending_at(self, map);
        lock(pending);
        self->kernels->hand_in(pulls->numbers + map * count, count, pending->numbers);
        atomic_store_explicit(&pending->has_pulls, true, memory_order_relaxed);
        unlock(pending);
        pulls->is_used[map] = false;
    }
}

static void move_maps(const cpu_trainer *self, uint64_t end) {
    const train_job *job = &self->job;
    for (uint32_t map = job->relations.fixed_maps; map < job->relations.maps; map++) {
        pending_pulls *pending = pending_at(self, map);
        if (!atomic_load_explicit(&pending->has_pulls, memory_order_relaxed)) continue;
        lock(pending);
        if (atomic_exchange_explicit(&pending->has_pulls, false, memory_order_relaxed))
            self->kernels->move_map(job, end, pending->numbers,
                                    self->given.map_records + map * map_record_floats(job->width));
        unlock(pending);
    }
}

/* In a synchronous batch, floats are added only within the runs of steps that no number of threads divides.
 */
train_totals cpu_take_steps(const cpu_trainer *self, const train_range *range, uint32_t thread, step_log *log,
                            node_pair *trace) {
    cpu_train_state state = self->state;
    state.weight_pulls = cpu_weight_pulls(self, thread);
    state.log = log;
    void *workspace = cpu_workspace(self, thread);
    if (!self->job.relations.maps) return self->kernels->train(&self->job, range, state, workspace, trace);
    map_pulls pulls = pulls_of(self, thread);
    state.pulls = &pulls;
    train_totals totals = {0};
    train_range run = *range;
    for (uint64_t done = 0; done < range->count; done += run.count) {
        run.first = range->first + done;
        run.count = log && range->count - done > STEP_ALIGNMENT ? STEP_ALIGNMENT : range->count - done;
        const train_totals taken = self->kernels->train(&self->job, &run, state, workspace,
                                                        trace ? trace + done * self->job.slots : NULL);
        hand_in(self, &pulls);
        totals.loss += taken.loss;
        totals.rows_written += taken.rows_written;
    }
    return totals;
}

static node_pair *trace_of(const cpu_trainer *self, const train_range *range, const train_range *part,
                           node_pair *trace) {
    return trace ? trace + (part->first - range->first) * self->job.slots : NULL;
}

static train_totals take_synchronous_periods(const cpu_trainer *self, const train_range *range,
                                             node_pair *trace) {
    train_totals totals = {0};
    for (uint64_t first = range->first; first < range->first + range->count;) {
        const train_range period = period_from(&self->job, *range, first);
        const train_totals taken =
            cpu_take_sync_batches(self, &period, trace_of(self, range, &period, trace));
        first += period.count;
        move_maps(self, first);
        totals.loss += taken.loss;
        totals.rows_written += taken.rows_written;
    }
    return totals;
}

train_totals cpu_take_periods(const cpu_trainer *self, const train_range *range, node_pair *trace) {
    if (self->job.sync_batch) return take_synchronous_periods(self, range, trace);
    const uint32_t period = self->job.relations.period;
    uint32_t length = period;
    while (length > STEP_ALIGNMENT && (uint64_t)length * self->threads > period) length /= 2;
    const uint64_t end = range->first + range->count;
    double loss = 0.0;
    uint64_t written = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : loss, written) num_threads(self->threads)
    for (uint64_t start = range->first / length * length; start < end; start += length) {
        const train_range turn =
            range_up_to_multiple(*range, start < range->first ? range->first : start, length);
        const train_totals taken = cpu_take_steps(self, &turn, (uint32_t)omp_get_thread_num(), NULL,
                                                  trace_of(self, range, &turn, trace));
        if (start + length < end && (start + length) % period == 0) move_maps(self, start + length);
        loss += taken.loss;
        written += taken.rows_written;
    }
    move_maps(self, end);
    return (train_totals){loss, written};
}
