/* Loops that move memory and compute nothing, to find how fast a device could train at best. */
#ifndef GEMBED_COMMON_ROOFLINE_JOB_H
#define GEMBED_COMMON_ROOFLINE_JOB_H

#include "common/formula.h"

/* Visits to rows come in groups of this many. */
#define ROOFLINE_GROUP 64U

/* A table of 32-bit words that starts as zeros. */
typedef struct {
    uint32_t rows;
    uint32_t width;
    uint32_t
        row_bytes; /* `roofline_open` sets it: the width, padded as the device pads a row that it trains */
} roofline_table;

typedef struct {
    uint32_t first_visit; /* this and `visits` are multiples of ROOFLINE_GROUP; visit numbers wrap round */
    uint32_t visits;      /* at most 2^31 */
    uint32_t rewritten;   /* so many rows at the start of each group are written back */
    uint32_t mark;        /* bits that a rewrite sets in every word, so that a race loses nothing */
    uint32_t ahead;       /* a CPU prefetches the row of a visit this much later, up to ROOFLINE_GROUP */
} roofline_range;

/* By the finaliser of MurmurHash3, which is cheap enough not to be what is measured. */
FORMULA uint32_t roofline_row(uint32_t visit, uint32_t rows) {
    visit = (visit ^ visit >> 16) * 0x85EBCA6BU;
    visit = (visit ^ visit >> 13) * 0xC2B2AE35U;
    return (uint32_t)((uint64_t)(visit ^ visit >> 16) * rows >> 32);
}

#endif
