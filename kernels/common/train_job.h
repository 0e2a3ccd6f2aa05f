/* What a training kernel is told. Both back ends take the same steps for the same job:
 *
 *   1. Draw the sample's slots and measure every pair.
 *   2. Turn the dissimilarities into a loss and a strength for each slot, and thin the weak ones.
 *   3. In slot order, read each remaining pair's target afresh, then move and project it. With `simple` the
 *      source moves with it; otherwise the pulls on the anchor add up, and it moves last. */
#ifndef GEMBED_COMMON_TRAIN_JOB_H
#define GEMBED_COMMON_TRAIN_JOB_H

#include "common/schedule.h"
#include "common/space_list.h"
#include "common/walks.h"

/* The radius R, as sinh R and cosh R - 1, as sin R and 1 - cos R, or as R and 0. */
typedef struct {
    float sine;
    float versine;
} ball;

/* Zeroed for a job without relations; see triples.h. */
typedef struct {
    uint32_t maps;
    uint32_t fixed_maps; /* the first ones, which stay as they are */
    uint32_t period;     /* the steps from one move of the maps to the next, a power of 2 */
} relation_rule;

/* The settings that hold for a whole run. */
typedef struct {
    gembed_space space;
    uint32_t width; /* numbers in a row */
    ball limit;
    bool squared;     /* the loss takes the squared distance */
    bool bf16;        /* a GPU holds the rows so; see bf16.h */
    gembed_loss loss; /* at the end of the run; each range names its own */
    gembed_sampler sampler;
    uint32_t positives;
    uint32_t slots;
    uint32_t cached_negatives;    /* kept for each node */
    uint64_t positive_arc_chance; /* out of 2^32 */
    uint64_t negative_arc_chance;
    shuffle fixed_sample; /* of count 0 when every step draws a fresh sequence */
    float min_strength;
    float load_weight;         /* how much a load counts in damping; see contention.h */
    float negative_weight;     /* with `skipgram` or relations */
    uint32_t shared_negatives; /* the samples that have the same ones; a power of 2 */
    float weight_decay;
    walk_rule walks;
    uint32_t sync_batch; /* 0, or the samples in each, a power of 2; see sync_batch.h */
    uint64_t seed;
    rate_schedule schedule;
    const uint8_t *fixed; /* NULL, or for each node whether its row is never written */
    sampling_tables tables;
    relation_rule relations;
} train_job;

FORMULA uint32_t rows_in_a_sample(const train_job *job) {
    return job->slots + (job->sampler == GEMBED_SAMPLER_SIMPLE ? job->slots : 1);
}

/* A slot of a `simple` or `skipgram` sequence. `anchor` is the source of its slot 0. */
FORMULA node_pair draw_exact_slot(const train_job *job, uint32_t slot, uint32_t anchor, random_block random) {
    const bool is_positive = slot < job->positives;
    if (is_positive || job->sampler == GEMBED_SAMPLER_SIMPLE)
        return draw_noisy_pair(&job->tables, is_positive,
                               is_positive ? job->positive_arc_chance : job->negative_arc_chance, random);
    node_pair pair = {anchor, draw_skipgram_negative(&job->tables, random)};
    return pair;
}

/* The step whose `skipgram` negatives this one has. */
FORMULA uint64_t step_of_negatives(const train_job *job, uint64_t step) {
    return step & ~(uint64_t)(job->shared_negatives - 1);
}

FORMULA float exact_weight(const train_job *job, uint32_t slot) {
    return slot < job->positives ? 1.0f : job->negative_weight;
}

/* With relations, a sample's random choices are hashes of this, which is cheaper than a block for every four.
 */
FORMULA uint64_t triple_key(const train_job *job, uint64_t step) {
    const random_block random = philox(job->seed, STREAM_TRAINING, step_of_negatives(job, step), 0);
    return join_words(random.word[0], random.word[1]);
}

enum { ANCHOR_SLOT = 1 };

/* For a slot after the anchor's. */
FORMULA uint32_t triple_negative(const train_job *job, uint64_t key, uint32_t slot) {
    return (uint32_t)random_below(scramble(key + slot * GOLDEN_STRIDE), job->tables.node_count);
}

/* A negative that is the positive is masked. */
FORMULA float triple_weight(const train_job *job, uint32_t slot, uint32_t node, uint32_t positive) {
    if (slot > 0 && node == positive) return 0.0f;
    return slot > ANCHOR_SLOT ? job->negative_weight : 1.0f;
}

/* For thinning. */
FORMULA uint32_t triple_word(uint64_t key, uint64_t step) {
    return (uint32_t)(scramble(~key + step * GOLDEN_STRIDE) >> 32);
}

/* Weight decay: a pair that pulls takes this share off both its rows. */
FORMULA float pair_decay(const train_job *job, schedule_values now, float strength) {
    return now.rate * job->weight_decay * (strength > 0.0f ? 1.0f : job->negative_weight);
}

FORMULA float kept_after(float decay) {
    return decay < 1.0f ? 1.0f - decay : 0.0f;
}

/* One thread gives the same result however a run is cut into ranges, if they start at multiples of this. */
enum { STEP_ALIGNMENT = 64 };

/* Consecutive steps that share their loss and their kinds of negative. */
typedef struct {
    uint64_t first;
    uint64_t count;
    gembed_loss loss;
    negative_mix mix;
} train_range;

/* The steps from `first` up to the next multiple of `unit`, or to the end of the range. */
FORMULA train_range range_up_to_multiple(train_range range, uint64_t first, uint32_t unit) {
    const uint64_t left = range.first + range.count - first, to_next = unit - first % unit;
    range.first = first;
    range.count = left < to_next ? left : to_next;
    return range;
}

/* Sums over the steps of a range. */
typedef struct {
    double loss;
    uint64_t rows_written;
} train_totals;

#endif
