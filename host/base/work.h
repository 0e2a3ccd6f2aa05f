/* Passes over many items, shared among threads, with progress and cancellation on the calling thread. No
 * result depends on the number of threads, and a small pass starts none. */
#ifndef GEMBED_BASE_WORK_H
#define GEMBED_BASE_WORK_H

#include "gembed/core.h"

enum { MAX_WORK_THREADS = 64 };

/* A thread reserves 8 MiB of addresses for its stack and 64 for its heap. */
enum { THREAD_ADDRESS_BYTES = 72 << 20 };

/* `threads`, or all for GEMBED_DEFAULT. OpenMP ends the process if one cannot start, so under `ulimit -v` the
 * threads get a quarter of the addresses. */
uint32_t affordable_threads(int32_t threads);

typedef struct {
    uint32_t threads;
    uint64_t grain;       /* the items in one task: a multiple of 64, so that tasks can own words of bits */
    gembed_status status; /* once it is GEMBED_CANCELLED, passes do nothing */
    const gembed_monitor *monitor;
    gembed_error *err;
    gembed_progress progress;
    double start_time;
    uint32_t passes, passes_done;
} shared_work;

/* Of the values that a pass's tasks return, none of them negative. The sum is formed in their order. */
typedef struct {
    double sum, largest;
} task_results;

/* Handles the items from `first` up to `end`. */
typedef double range_task(void *context, uint64_t first, uint64_t end);

/* Handles the items `first + places[i]`, which ascend. */
typedef void keyed_task(void *context, uint64_t first, const uint32_t *places, size_t count);

/* Item i has the key `keys[i * stride]`. */
typedef struct {
    const uint32_t *keys;
    size_t stride;
    uint64_t count;
} key_list;

/* Takes all threads unless `threads` is positive. */
shared_work work_on(int32_t threads);

/* Reports the passes that follow, about `passes` of them, as one stage over `edges` edges, unless those are
 * few. A cancellation's message goes to `err`. */
void work_watch(shared_work *work, const gembed_monitor *monitor, const char *stage, uint64_t edges,
                uint32_t passes, gembed_error *err);

task_results work_by_range(shared_work *work, uint64_t count, range_task *task, void *context);

/* One pass, over values that are not negative. */
double work_largest(shared_work *work, double *values, uint64_t count);

/* Gives all items with the same key to the same thread, in their order, so that it can write to what the key
 * stands for without a lock. Ignores the top bit of a key. */
void work_by_key(shared_work *work, key_list list, keyed_task *task, void *context);

/* Reports that the stage is complete. Returns the status. */
gembed_status work_finish(shared_work *work);

#endif
