#include "base/work.h"

#include <math.h>
#include <omp.h>
#include <sys/resource.h>

#include "base/monitor.h"

/* Progress is reported after each slice of tasks. */
enum { GRAIN = 1 << 16, SLICE_TASKS = 4 * MAX_WORK_THREADS, MIN_SHARED_TASKS = 4 };

/* Keys are dealt out in stripes, which spreads the hubs and keeps threads off each other's cache lines. Every
 * thread reads every key, so more than MAX_KEY_THREADS gain nothing. */
enum { STRIPE_KEYS = 64, STRIPES = 64, MAX_KEY_THREADS = 16, KEY_BATCH = 4096 };

static uint64_t min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

uint32_t affordable_threads(int32_t threads) {
    const uint64_t wanted = (uint64_t)(threads > 0 ? threads : omp_get_max_threads());
    struct rlimit cap;
    if (getrlimit(RLIMIT_AS, &cap) != 0) return (uint32_t)wanted;
    return (uint32_t)min(wanted, 1 + cap.rlim_cur / 4 / THREAD_ADDRESS_BYTES);
}

shared_work work_on(int32_t threads) {
    return (shared_work){.threads = (uint32_t)min(affordable_threads(threads), MAX_WORK_THREADS),
                         .grain = GRAIN};
}

void work_watch(shared_work *work, const gembed_monitor *monitor, const char *stage, uint64_t edges,
                uint32_t passes, gembed_error *err) {
    work->monitor = edges >= MIN_SHARED_TASKS * work->grain ? monitor : NULL;
    work->err = err;
    work->progress = (gembed_progress){.stage = stage, .unit = "edges", .total = edges, .loss = NAN};
    work->start_time = clock_seconds();
    work->passes = passes;
    work->passes_done = 0;
}

static void report(shared_work *work, double passes_done) {
    if (!work->monitor || work->status != GEMBED_OK) return;
    work->progress.done = (uint64_t)((double)work->progress.total * fmin(1, passes_done / work->passes));
    work->progress.seconds = clock_seconds() - work->start_time;
    work->status = monitor_progress(work->monitor, &work->progress, work->err);
}

static uint32_t useful_threads(const shared_work *work, uint64_t count) {
    return count >= MIN_SHARED_TASKS * work->grain ? work->threads : 1;
}

task_results work_by_range(shared_work *work, uint64_t count, range_task *task, void *context) {
    const uint64_t grain = work->grain, slice = SLICE_TASKS * grain;
    task_results results = {0};
    for (uint64_t first = 0; first < count && work->status == GEMBED_OK; first += slice) {
        const uint64_t end = min(first + slice, count), tasks = (end - first + grain - 1) / grain;
        double values[SLICE_TASKS];
#pragma omp parallel for schedule(dynamic) num_threads(useful_threads(work, count))
        for (uint64_t i = 0; i < tasks; i++)
            values[i] = task(context, first + i * grain, min(first + (i + 1) * grain, end));
        for (uint64_t i = 0; i < tasks; i++) {
            results.sum += values[i];
            results.largest = fmax(results.largest, values[i]);
        }
        report(work, work->passes_done + (double)end / (double)count);
    }
    work->passes_done++;
    return results;
}

static double find_largest(void *context, uint64_t first, uint64_t end) {
    const double *values = context;
    double largest = 0.0;
    for (uint64_t i = first; i < end; i++) largest = values[i] > largest ? values[i] : largest;
    return largest;
}

double work_largest(shared_work *work, double *values, uint64_t count) {
    return work_by_range(work, count, find_largest, values).largest;
}

static void take_own_keys(key_list list, uint64_t first, uint64_t end, keyed_task *task, void *context) {
    const uint32_t thread = (uint32_t)omp_get_thread_num(), threads = (uint32_t)omp_get_num_threads();
    const uint32_t first_stripe = thread * STRIPES / threads;
    const uint32_t stripes = (thread + 1) * STRIPES / threads - first_stripe;
    uint32_t places[KEY_BATCH];
    for (; first < end; first += KEY_BATCH) {
        const uint32_t *keys = list.keys + first * list.stride;
        const uint32_t batch = (uint32_t)min(KEY_BATCH, end - first);
        size_t count = 0;
        for (uint32_t place = 0; place < batch; place++) { /* a branch here could not be predicted */
            places[count] = place;
            count += keys[place * list.stride] / STRIPE_KEYS % STRIPES - first_stripe < stripes;
        }
        if (count > 0) task(context, first, places, count);
    }
}

void work_by_key(shared_work *work, key_list list, keyed_task *task, void *context) {
    const uint64_t slice = SLICE_TASKS * work->grain;
    for (uint64_t first = 0; first < list.count && work->status == GEMBED_OK; first += slice) {
        const uint64_t end = min(first + slice, list.count);
#pragma omp parallel num_threads(min(useful_threads(work, list.count), MAX_KEY_THREADS))
        take_own_keys(list, first, end, task, context);
        report(work, work->passes_done + (double)end / (double)list.count);
    }
    work->passes_done++;
}

gembed_status work_finish(shared_work *work) {
    report(work, work->passes);
    return work->status;
}
