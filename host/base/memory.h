/* All of the library's own allocations. Each returns NULL on failure or overflow, never for a count of 0, and
 * is released with free(). */
#ifndef GEMBED_BASE_MEMORY_H
#define GEMBED_BASE_MEMORY_H

#include <stddef.h>

void *allocate(size_t count, size_t size);
void *allocate_zeroed(size_t count, size_t size);

/* Leaves `block` as it was on failure. */
void *reallocate(void *block, size_t count, size_t size);

/* For tables read at random: zeroed, aligned to a cache line, and on huge pages when large. A large
 * one takes memory only as it is used. */
void *allocate_table(size_t count, size_t size);

#endif
