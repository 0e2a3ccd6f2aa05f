/* What keeps thousands of samples in flight from spoiling each other's work.
 *
 * A row's load is the number of its steps that are expected to be in flight at once. It is counted before
 * each range, by drawing the samples that come next. A hub's steps are all scored against its old place, so
 * their sum would overshoot, and they are damped. Steps that might meet are added to the row, where a store
 * would erase the others. */
#ifndef GEMBED_COMMON_CONTENTION_H
#define GEMBED_COMMON_CONTENTION_H

#include <math.h>

#include "common/draw_one.h"
#include "common/float_bits.h"

/* The samples that are counted, for each one in flight. */
enum { COUNTED_SAMPLES = 8 };

/* From this load, or with fewer than this many nodes for each sample in flight, stores would lose more than a
 * few steps in a hundred. */
#define CONTENDED_LOAD 0.5f
enum { UNCONTENDED_NODES = 100 };

/* A row keeps between one and two whole steps in flight, and is halfway at this load. Two at every load cost
 * a graph of many moderate hubs a quarter of its precision, and one leaves the top of a large hierarchy
 * behind. */
#define HALFWAY_LOAD 16.0f

/* Past this, steps are dropped at random and not shortened further, which spares the row's cache line. */
#define MIN_DAMPING 0.25f

/* What one counted slot adds to the load of each row that it moves. Under softmax the drawn negatives share
 * one push, and a cached one is there because it takes much of it. Under another loss each may push in
 * full. */
FORMULA float slot_load(const train_job *job, const negative_mix *mix, uint32_t slot) {
    float steps = fminf(1.0f, exact_weight(job, slot));
    if (slot > 0 && job->loss == GEMBED_LOSS_SOFTMAX)
        steps = slot_is_cached(job, mix, slot) ? 0.5f : 1.0f / (float)(job->slots - 1);
    return steps / COUNTED_SAMPLES;
}

/* Samples that share their negatives are taken in turn, so only one of them is in flight, and one is
 * counted. */
FORMULA uint64_t counted_step(const train_job *job, uint64_t first, uint64_t counted) {
    return first + counted * job->shared_negatives;
}

FORMULA bool all_rows_contended(const train_job *job, uint32_t in_flight) {
    return in_flight > 1 && job->tables.node_count < (uint64_t)UNCONTENDED_NODES * in_flight;
}

/* Uniform on (0, 1), and spread evenly over consecutive steps. */
FORMULA float damping_chance(uint64_t step) {
    return random_fraction((uint32_t)step * (uint32_t)(GOLDEN_STRIDE >> 32));
}

/* The factor on a row's step. Its mean is (1 + load / (load + HALFWAY_LOAD)) / load, or 1 if that is less. */
FORMULA float hub_damping(float load, float chance) {
    const float kept = 2.0f * load + HALFWAY_LOAD, all = load * (load + HALFWAY_LOAD);
    if (all <= kept) return 1.0f;
    const float mean = kept / all;
    const float taken = fmaxf(mean, MIN_DAMPING);
    return taken * chance < mean ? taken : 0.0f;
}

/* A step of a half-space row's head is added to its bits, which is about adding to its logarithm. Added as
 * numbers, two steps down could take it past 0. */
FORMULA uint32_t head_bits(float head) {
    return bits_of_float(head);
}

#endif
