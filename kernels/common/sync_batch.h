/* Deterministic training takes its samples in synchronous batches. All the samples of a synchronous batch
 * read the same rows and write none. The steps that they would have taken are summed for each row, in an
 * order or a number format that no thread's timing can change, and the row then takes the sum as one step. */
#ifndef GEMBED_COMMON_SYNC_BATCH_H
#define GEMBED_COMMON_SYNC_BATCH_H

#include "common/train_job.h"

/* Marks a row of the context table. No node's number has this bit. */
#define CONTEXT_ROW 0x80000000U

/* A hub's steps all start from the same stale place, so their sum would overshoot. It gets this many times
 * their mean. */
#define MAX_SUMMED_STEPS 4U

FORMULA float sync_batch_damping(const train_job *job, uint32_t steps) {
    const uint32_t largest = MAX_SUMMED_STEPS * job->shared_negatives;
    return steps > largest ? (float)largest / (float)steps : 1.0f;
}

/* Where a row is first sought among `count` places. */
FORMULA uint32_t row_place(uint32_t row, uint32_t count) {
    return (uint32_t)random_below(row * GOLDEN_STRIDE, count);
}

/* The steps from `first` to the end of its synchronous batch, or of the range. */
FORMULA train_range sync_batch_from(const train_job *job, train_range range, uint64_t first) {
    return range_up_to_multiple(range, first, job->sync_batch);
}

/* Multiples of 2^-32, which add up to the same in any order. They wrap round, and NaN becomes a number. */
typedef unsigned long long fixed_point;

FORMULA fixed_point fixed_of(float value) {
    const float largest = 0x1p24f,
                bounded = value < largest ? (value > -largest ? value : -largest) : largest;
    return (fixed_point)(long long)(bounded * 0x1p32f);
}

FORMULA float float_of(fixed_point sum) {
    return (float)(long long)sum * 0x1p-32f;
}

#endif
