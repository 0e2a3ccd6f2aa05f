/* What placing, verifying and reading share: points of MPFR numbers, and their progress. */
#ifndef GEMBED_THEORY_SARKAR_NUMBERS_H
#define GEMBED_THEORY_SARKAR_NUMBERS_H

#include <math.h>
#include <mpfr.h>

#include "base/memory.h"
#include "base/monitor.h"
#include "theory/sarkar.h"

enum { AXES = 3, MAX_DIGITS = 20000, MAX_TOTAL_DIGITS = 1000000000 };

/* A Minkowski product cancels terms of size e^(2R); this many digits are left of it. */
enum { SPARE_DIGITS = 24 };

static inline uint64_t digits_within(double radius) {
    return (uint64_t)ceil(2 * radius / M_LN10) + SPARE_DIGITS;
}

static inline size_t coordinates_in(gembed_coords coords) {
    return coords == GEMBED_COORDS_LORENTZ ? AXES : AXES - 1;
}

/* The cosh of the distance. */
static inline void minkowski_product(mpfr_ptr product, mpfr_srcptr a, mpfr_srcptr b) {
    mpfr_fmma(product, a + 1, b + 1, a + 2, b + 2, MPFR_RNDN);
    mpfr_fms(product, a, b, product, MPFR_RNDN);
}

/* Sets a point of the hyperboloid. False unless the text is one of its upper sheet. */
bool sarkar_parse_point(const char *const *fields, gembed_coords coords, mpfr_ptr point, mpfr_ptr spare);

/* The written digits, and room for rounding errors to add up along a path. */
static inline mpfr_prec_t working_bits(const sarkar_scale *scale) {
    return (mpfr_prec_t)ceil((double)scale->digits * M_LN10 / M_LN2) + 32;
}

/* Zeros in one block that free() releases, or NULL: GMP's own allocator aborts when memory runs out. */
static inline mpfr_ptr allocate_numbers(size_t count, mpfr_prec_t bits) {
    const size_t size = mpfr_custom_get_size(bits);
    mpfr_ptr numbers = allocate(count, sizeof *numbers + size);
    for (size_t i = 0; numbers && i < count; i++) {
        void *significand = (char *)(numbers + count) + i * size;
        mpfr_custom_init(significand, bits);
        (mpfr_custom_init_set)(numbers + i, MPFR_ZERO_KIND, 0, bits, significand);
    }
    return numbers;
}

static inline gembed_status node_progress(const gembed_monitor *monitor, const char *stage, uint32_t done,
                                          uint32_t total, double started, gembed_error *err) {
    if (done % 64 != 0 && done != total) return GEMBED_OK;
    const gembed_progress progress = {stage, "nodes", done, total, clock_seconds() - started, NAN};
    return monitor_progress(monitor, &progress, err);
}

#endif
