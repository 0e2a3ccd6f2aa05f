#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

void *allocate(size_t count, size_t size) {
    return reallocate(NULL, count, size);
}

void *allocate_zeroed(size_t count, size_t size) {
    return calloc(count ? count : 1, size);
}

void *reallocate(void *block, size_t count, size_t size) {
    return reallocarray(block, count ? count : 1, size);
}

void *allocate_table(size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count ? count : 1, size, &bytes)) return NULL;
    void *block = NULL;
    if (posix_memalign(&block, bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE, bytes) != 0) return NULL;
    if (bytes < HUGE_PAGE) return memset(block, 0, bytes);
    madvise(block, bytes, MADV_HUGEPAGE);
    /* Dropped pages come back as zeros when first touched, which spreads the cost over the threads that fill
     * the table. */
    size_t dropped = bytes - bytes % HUGE_PAGE;
    if (madvise(block, dropped, MADV_DONTNEED) != 0) dropped = 0;
    memset((char *)block + dropped, 0, bytes - dropped);
    return block;
}
