/* The CPU's loops that only move memory. */
#ifndef GEMBED_CPU_ROOFLINE_H
#define GEMBED_CPU_ROOFLINE_H

#include "cpu/cpu_kernels.h"
#include "cpu/real_vector.h"

typedef uint32_t word_vector __attribute__((vector_size(4 * REAL_LANES), may_alias));

FORMULA void pick_group(uint32_t first_visit, uint32_t rows, uint32_t *picked) {
    for (uint32_t i = 0; i < ROOFLINE_GROUP; i++) picked[i] = roofline_row(first_visit + i, rows);
}

FORMULA uint32_t visit_rows_of(word_vector *words, uint32_t rows, size_t chunks, roofline_range range) {
    uint32_t picked[2 * ROOFLINE_GROUP]; /* this group's rows, and the next one's */
    word_vector sums[2] = {{0}, {0}};
    pick_group(range.first_visit, rows, picked + ROOFLINE_GROUP);
    for (uint32_t done = 0; done < range.visits; done += ROOFLINE_GROUP) {
        for (uint32_t i = 0; i < ROOFLINE_GROUP; i++) picked[i] = picked[ROOFLINE_GROUP + i];
        pick_group(range.first_visit + done + ROOFLINE_GROUP, rows, picked + ROOFLINE_GROUP);
        for (uint32_t i = 0; i < ROOFLINE_GROUP; i++) {
            const char *later = (const char *)(words + picked[i + range.ahead] * chunks);
            if (range.ahead)
                for (size_t byte = 0; byte < chunks * sizeof *words; byte += 64)
                    __builtin_prefetch(later + byte);
            word_vector *row = words + picked[i] * chunks;
            if (i < range.rewritten) {
                for (size_t chunk = 0; chunk < chunks; chunk++) {
                    sums[chunk % 2] += row[chunk];
                    row[chunk] |= range.mark;
                }
            } else {
                for (size_t chunk = 0; chunk < chunks; chunk++) sums[chunk % 2] += row[chunk];
            }
        }
    }
    uint32_t sum = 0;
    for (int lane = 0; lane < REAL_LANES; lane++) sum += sums[0][lane] + sums[1][lane];
    return sum;
}

/* The two sizes that are benchmarked get unrolled loops. */
static uint32_t visit_rows(void *words, const roofline_table *table, const roofline_range *range) {
    if (table->row_bytes == 64) return visit_rows_of(words, table->rows, 64 / sizeof(word_vector), *range);
    if (table->row_bytes == 512) return visit_rows_of(words, table->rows, 512 / sizeof(word_vector), *range);
    return visit_rows_of(words, table->rows, table->row_bytes / sizeof(word_vector), *range);
}

/* An ordinary store would first read the line that it overwrites. */
static void stream_copy(void *to, const void *from, size_t bytes) {
    for (size_t chunk = 0; chunk < bytes / sizeof(real); chunk++) {
#ifdef NATIVE
        NATIVE(stream)((float *)to + chunk * REAL_LANES, (real)((const word_vector *)from)[chunk]);
#else
        ((word_vector *)to)[chunk] = ((const word_vector *)from)[chunk];
#endif
    }
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

#endif
