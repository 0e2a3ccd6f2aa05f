/* Exact ranking: how many nodes lie closer to a query than each of its targets.
 *
 * "Closer" is decided by rank_key() alone, in double precision. A back end may estimate keys in any faster
 * way, as long as it computes the key itself wherever its error bound leaves the order in doubt. Files that
 * call rank_key() are compiled without fused multiply-add, so that it gives the same bits everywhere. */
#ifndef GEMBED_COMMON_RANK_JOB_H
#define GEMBED_COMMON_RANK_JOB_H

#include <stddef.h>

#include "common/formula.h"
#include "gembed/train.h"

/* A model's rows, without padding. */
typedef struct {
    gembed_space space;
    uint32_t width;
    uint32_t node_count;
    const float *rows;
    const float *weights; /* NULL, or one for each term of an inner product */
} rank_job;

typedef struct {
    uint32_t query_count;
    const float *queries;    /* a row for each; there is at least one */
    const uint64_t *offsets; /* query_count + 1 of them, from 0, into the two arrays below */
    const double *keys;      /* of each query's targets, ascending; at least one */
    /* Summed up to a target's place, they give twice the nodes that are closer plus those that tie. */
    uint32_t *tallies;
} rank_block;

/* A coordinate of a node's row, times its weight, exactly. Estimates are to take rows in this form. */
FORMULA double rank_weighted(const rank_job *job, const float *row, uint32_t i) {
    return job->weights ? (double)job->weights[i] * (double)row[i] : (double)row[i];
}

/* Whether the key is a product or a squared chord, which the back ends estimate from dot products. In any
 * other space they compute every key. */
FORMULA bool rank_is_estimated(gembed_space space) {
    return space == GEMBED_SPACE_HYPERBOLIC || space == GEMBED_SPACE_EUCLIDEAN ||
           space == GEMBED_SPACE_SPHERE || space == GEMBED_SPACE_INNER;
}

/* For one query, this grows with the distance to the node. */
FORMULA double rank_key(const rank_job *job, const float *x, uint32_t node) {
    const float *y = job->rows + (size_t)node * job->width;
    double sum = 0.0;
    for (uint32_t i = 0; i < job->width; i++) {
        double gap = (double)y[i] - (double)x[i];
        sum += job->space == GEMBED_SPACE_INNER ? -(double)x[i] * rank_weighted(job, y, i) : gap * gap;
    }
    return job->space == GEMBED_SPACE_HYPERBOLIC ? sum / (double)y[0] : sum;
}

/* The number of keys below `key`, or up to it when `inclusive`. */
FORMULA uint32_t keys_before(const double *keys, uint32_t count, double key, bool inclusive) {
    uint32_t first = 0;
    for (; count > 1; count -= count / 2) {
        double middle = keys[first + count / 2 - 1];
        first += (inclusive ? middle <= key : middle < key) ? count / 2 : 0;
    }
    return first + (inclusive ? keys[first] <= key : keys[first] < key);
}

/* A node adds 1 to the tallies at each of these two places, unless it is past the query's last target. */
typedef struct {
    uint32_t first_tied;
    uint32_t first_farther;
} rank_places;

/* `low` and `high` enclose the node's key. */
FORMULA rank_places rank_node(const rank_job *job, const rank_block *block, uint32_t query, uint32_t node,
                              double low, double high) {
    const double *keys = block->keys + block->offsets[query];
    const uint32_t count = (uint32_t)(block->offsets[query + 1] - block->offsets[query]);
    const uint32_t place = keys_before(keys, count, low, false);
    rank_places places = {place, place};
    if (place == count || keys[place] > high) return places;
    const double key = rank_key(job, block->queries + (size_t)query * job->width, node);
    places.first_tied = keys_before(keys, count, key, false);
    places.first_farther = keys_before(keys, count, key, true);
    return places;
}

/* Adds a node to the tallies, or with a `change` of -1 takes it out again. Not for concurrent use. */
FORMULA void rank_tally(const rank_block *block, uint32_t query, rank_places places, int32_t change) {
    const uint64_t first = block->offsets[query], count = block->offsets[query + 1] - first;
    if (places.first_tied < count) block->tallies[first + places.first_tied] += (uint32_t)change;
    if (places.first_farther < count) block->tallies[first + places.first_farther] += (uint32_t)change;
}

#endif
