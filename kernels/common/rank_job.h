/* Exact ranking: how many nodes lie closer to a query than each of its targets.
 *
 * "Closer" is decided by rank_key() alone, in double precision. A back end may estimate keys in any faster
 * way, as long as it computes the key itself wherever its error bound leaves the order in doubt. Files that
 * call rank_key() are compiled without fused multiply-add, so that it gives the same bits everywhere. */
#ifndef GEMBED_COMMON_RANK_JOB_H
#define GEMBED_COMMON_RANK_JOB_H

#include <math.h>
#include <stddef.h>

#include "common/formula.h"
#include "gembed/train.h"

/* A model's rows, without padding. */
typedef struct {
    gembed_space space;
    uint32_t width;
    uint32_t node_count;
    const float *rows;
    const float *weights;    /* NULL, or one for each term of an inner product */
    const uint32_t *members; /* NULL, or which of the rows each node has */
    const double *biases;    /* NULL, or rank_bias() of each node; not with `members` */
} rank_job;

FORMULA const float *rank_row(const rank_job *job, uint32_t node) {
    return job->rows + (size_t)(job->members ? job->members[node] : node) * job->width;
}

typedef struct {
    uint32_t query_count;
    const float *queries;    /* a row for each; there is at least one */
    const uint64_t *offsets; /* query_count + 1 of them, from 0, into the three arrays below */
    const double *keys;      /* of each query's targets, ascending; at least one */
    /* The same, rounded. A float that is above or below one of these is so against the key itself. */
    const float *rounded_keys;
    /* Summed up to a target's place, they give twice the nodes that are closer plus those that tie. */
    uint32_t *tallies;
} rank_block;

/* A coordinate of a row, times its weight, exactly. */
FORMULA double rank_weighted(const rank_job *job, const float *row, uint32_t i) {
    return job->weights ? (double)job->weights[i] * (double)row[i] : (double)row[i];
}

/* Whether the key is a product or a squared chord, which the back ends estimate as in rank_estimate.h. In
 * any other space they compute every key. */
FORMULA bool rank_is_estimated(gembed_space space) {
    return space == GEMBED_SPACE_HYPERBOLIC || space == GEMBED_SPACE_EUCLIDEAN ||
           space == GEMBED_SPACE_SPHERE || space == GEMBED_SPACE_INNER;
}

/* What stands in a key for a length that is taken off a node's distances. A hyperbolic key is then
 * e^distance, since a logarithm would not give the same bits everywhere. */
FORMULA double rank_bias(gembed_space space, double length) {
    return space == GEMBED_SPACE_HYPERBOLIC ? exp(-length) : -length;
}

FORMULA double biased_key(gembed_space space, double squared_chord, double heads, double bias) {
    if (space != GEMBED_SPACE_HYPERBOLIC) return sqrt(squared_chord) + bias;
    const double versine = squared_chord / (2.0 * heads);
    return (1.0 + versine + sqrt(versine * (versine + 2.0))) * bias;
}

/* For one query, this grows with the distance to the node, less any bias. */
FORMULA double rank_key(const rank_job *job, const float *x, uint32_t node) {
    const float *y = rank_row(job, node);
    double sum = 0.0;
    if (job->space == GEMBED_SPACE_INNER) {
        for (uint32_t i = 0; i < job->width; i++) sum -= (double)x[i] * rank_weighted(job, y, i);
        return sum;
    }
    for (uint32_t i = 0; i < job->width; i++) {
        const double gap = (double)y[i] - (double)x[i];
        sum += gap * gap;
    }
    if (job->biases) return biased_key(job->space, sum, (double)x[0] * (double)y[0], job->biases[node]);
    return job->space == GEMBED_SPACE_HYPERBOLIC ? sum / (double)y[0] : sum;
}

/* Sets `place` to the length of the run at the start of `keys` whose members are `relation` to `bound`. There
 * is at least one key. No branch depends on them, since none could be predicted. */
#define COUNT_KEYS(place, keys, count, relation, bound)                                                      \
    do {                                                                                                     \
        (place) = 0;                                                                                         \
        for (uint32_t left = (count); left > 1; left -= left / 2)                                            \
            (place) += (uint32_t)((keys)[(place) + left / 2 - 1] relation(bound)) * (left / 2);              \
        (place) += (keys)[place] relation(bound);                                                            \
    } while (0)

/* A node adds 1 to the tallies at each of these two places, unless it is past the query's last target. */
typedef struct {
    uint32_t first_tied;
    uint32_t first_farther;
} rank_places;

FORMULA uint32_t rank_target_count(const rank_block *block, uint32_t query) {
    return (uint32_t)(block->offsets[query + 1] - block->offsets[query]);
}

FORMULA rank_places rank_places_of(const rank_block *block, uint32_t query, double key) {
    const double *keys = block->keys + block->offsets[query];
    const uint32_t count = rank_target_count(block, query);
    rank_places places;
    COUNT_KEYS(places.first_tied, keys, count, <, key);
    COUNT_KEYS(places.first_farther, keys, count, <=, key);
    return places;
}

FORMULA rank_places rank_node(const rank_job *job, const rank_block *block, uint32_t query, uint32_t node) {
    return rank_places_of(block, query, rank_key(job, block->queries + (size_t)query * job->width, node));
}

/* Whether `low` and `high`, which enclose a node's key unless `low` is NaN, show it to tie with none of the
 * targets. Both of its places are then `*place`. */
FORMULA bool rank_is_settled(const float *rounded_keys, uint32_t count, float low, float high,
                             uint32_t *place) {
    uint32_t below;
    COUNT_KEYS(below, rounded_keys, count, <, low);
    *place = below;
    return below == count || rounded_keys[below] > high;
}

/* Adds a node to the tallies, or with a `change` of -1 takes it out again. Not for concurrent use. */
FORMULA void rank_tally(const rank_block *block, uint32_t query, rank_places places, int32_t change) {
    const uint64_t first = block->offsets[query], count = block->offsets[query + 1] - first;
    if (places.first_tied < count) block->tallies[first + places.first_tied] += (uint32_t)change;
    if (places.first_farther < count) block->tallies[first + places.first_farther] += (uint32_t)change;
}

#endif
