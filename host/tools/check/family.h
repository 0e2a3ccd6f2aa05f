/* A family of kernels or library calls, and its comparison with the CPU's baseline kernels. */
#ifndef GEMBED_TOOLS_CHECK_FAMILY_H
#define GEMBED_TOOLS_CHECK_FAMILY_H

#include "backend/device.h"
#include "gembed/check.h"

/* One run of one case. The same trial on two devices must give the same numbers, but for rounding. */
typedef struct {
    const device *on;
    uint32_t index; /* of the case */
    uint64_t seed;
    double nudge; /* a factor close to 1 for the temperature; see `has_thresholds` */
    bool quick;
} trial;

/* The numbers that a trial gave. A zeroed one is empty and ready. */
typedef struct {
    double *values;
    size_t count, capacity;
    bool incomplete; /* memory ran out */
    char label[128]; /* of the case, for messages */
} answer;

void answer_add(answer *out, double value);
void answer_add_doubles(answer *out, const double *values, size_t count);
void answer_label(answer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

typedef struct {
    gembed_status (*run)(const trial *given, answer *out, gembed_error *err);
    uint32_t cases;
    double tolerance;     /* absolute */
    bool same_on_any_cpu; /* no instruction set has code of its own for it */
    bool needs_gpu;       /* no CPU has code for it, and the baseline's answer is the ideal one */
    /* Rounding can put a sample on the other side of a threshold. So a seed is used only if the baseline's
     * own answer withstands a nudge that is larger than rounding. */
    bool has_thresholds;
} family;

extern const family recipe_family, skipgram_family, additions_family, bf16_family, set_up_family,
    general_family, draws_family, sync_batches_family, parts_family, ranking_family, search_family,
    risks_family, encoders_family, products_family, eigenvalues_family, cdmca_dense_family,
    cdmca_iterative_family, rooflines_family, triples_family, triple_ranking_family;

typedef struct {
    gembed_check_options options;
    device on;
    const gembed_monitor *monitor; /* it cancels, and hears no notes */
    double copy_bytes_per_second;  /* NaN until it is measured */
} check_setup;

/* Fills in the row. `err` gets its detail, also with GEMBED_OK if it did not pass. */
gembed_status family_compare(const check_setup *setup, const family *tested, gembed_check_row *row,
                             gembed_error *err);

#endif
