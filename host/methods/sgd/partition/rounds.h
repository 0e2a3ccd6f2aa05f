/* The order of a sweep. In each round every rank trains two parts that no other rank has, and over the sweep
 * every two parts meet once. */
#ifndef GEMBED_METHODS_SGD_PARTITION_ROUNDS_H
#define GEMBED_METHODS_SGD_PARTITION_ROUNDS_H

#include "gembed/core.h"

enum { MAX_PARTS = 1024 };

/* Where a rank keeps a part from the round before, that one is first. */
typedef struct {
    uint32_t part[2];
} part_pair;

static inline uint32_t round_count(uint32_t parts, uint32_t ranks) {
    return parts * (parts - 1) / 2 / ranks;
}

/* A pair for each rank, round after round, or NULL if memory runs out. With several ranks, `parts` is a
 * multiple of twice their number. */
part_pair *rounds_of(uint32_t parts, uint32_t ranks);

#endif
