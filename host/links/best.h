/* The best of a stream of scored pairs. Ties go to the lower node numbers, so no order of arrival shows. */
#ifndef GEMBED_LINKS_BEST_H
#define GEMBED_LINKS_BEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    double score;
    uint32_t source, target;
} scored_pair;

/* A heap in the caller's array, with the worst pair first. */
typedef struct {
    scored_pair *pairs;
    size_t count, room;
} best_pairs;

static inline bool is_better(scored_pair a, scored_pair b) {
    if (a.score != b.score) return a.score > b.score;
    return a.source != b.source ? a.source < b.source : a.target < b.target;
}

static inline bool best_admits(const best_pairs *best, scored_pair pair) {
    return best->count < best->room || is_better(pair, best->pairs[0]);
}

/* Only for a pair that it admits. */
void best_add(best_pairs *best, scored_pair pair);

/* Best first. It is then no heap. */
void best_sort(best_pairs *best);

void sort_pairs(scored_pair *pairs, size_t count);

#endif
