/* All of the library's own allocations. Each returns NULL on failure or overflow, never for a count of 0, and
 * is released with free(). */
#ifndef GEMBED_BASE_MEMORY_H
#define GEMBED_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void *allocate(size_t count, size_t size);
void *allocate_zeroed(size_t count, size_t size);

/* Leaves `block` as it was on failure. */
void *reallocate(void *block, size_t count, size_t size);

/* For tables read at random: zeroed, aligned to a cache line, and on huge pages when large. A large
 * one takes memory only as it is used. */
void *allocate_table(size_t count, size_t size);

/* All clear. NULL if memory runs out. */
static inline uint8_t *allocate_bits(uint64_t count) {
    return (uint8_t *)allocate_zeroed(count / 8 + 1, 1);
}

static inline void bit_set_if(uint8_t *bits, uint64_t index, bool condition) {
    bits[index / 8] |= (uint8_t)(condition << index % 8);
}

static inline bool bit_is_set(const uint8_t *bits, uint64_t index) {
    return bits[index / 8] >> index % 8 & 1;
}

#endif
