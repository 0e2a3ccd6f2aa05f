#include "tools/bench/roofline.h"

#include <math.h>

#include "base/monitor.h"
#include "tools/bench/workloads.h"

enum { COPY_ROW_WORDS = 1024 };

static const struct {
    uint32_t copy_rows, copies, rounds;
    double trial_seconds; /* long enough to hide a launch */
} efforts[BENCH_SIZES] = {{64, 1, 1, 0}, {1 << 18, 8, 3, 0.03}, {1 << 20, 8, 3, 0.05}};

gembed_status measure_copy(const device *on, gembed_bench_size size, uint64_t max_bytes,
                           double *bytes_per_second, gembed_error *err) {
    const double fitting = fmax(2, (double)max_bytes / (COPY_ROW_WORDS * sizeof(uint32_t)));
    roofline_table table = {.rows = (uint32_t)fmin(efforts[size].copy_rows, fitting),
                            .width = COPY_ROW_WORDS};
    void *roofline = NULL;
    gembed_status status = on->backend->roofline_open(&on->settings, &table, &roofline, err);
    *bytes_per_second = 0;
    for (uint32_t copy = 0; status == GEMBED_OK && copy < efforts[size].copies; copy++) {
        const double started = clock_seconds();
        status = on->backend->roofline_copy(roofline, err);
        *bytes_per_second =
            fmax(*bytes_per_second, (double)table.rows * table.row_bytes / (clock_seconds() - started));
    }
    on->backend->roofline_close(roofline);
    return status;
}

/* Moves the range on, so that the next trial does not find this one's rows in the cache. */
static gembed_status time_visits(const device *on, void *roofline, roofline_range *range, double *seconds,
                                 gembed_error *err) {
    uint32_t checksum = 0;
    const double started = clock_seconds();
    const gembed_status status = on->backend->roofline_visit(roofline, range, &checksum, err);
    *seconds = clock_seconds() - started;
    range->first_visit += range->visits;
    range->mark++;
    return status;
}

gembed_status measure_row_loop(const device *on, gembed_bench_size size, roofline_table *table,
                               double written_share, double *bytes_per_second, gembed_error *err) {
    /* Which is best depends on the row, the table and the processor. */
    static const uint32_t distances[] = {0, 2, 4, 8, 24, ROOFLINE_GROUP};
    const uint32_t choices = size == GEMBED_BENCH_QUICK ? 1 : sizeof distances / sizeof *distances;
    roofline_range range = {.visits = 16 * ROOFLINE_GROUP,
                            .rewritten = (uint32_t)lround(fmin(1, written_share) * ROOFLINE_GROUP),
                            .mark = 1,
                            .ahead = 8};
    void *roofline = NULL;
    double seconds = 0;
    gembed_status status = on->backend->roofline_open(&on->settings, table, &roofline, err);
    /* The first call may have to load a kernel. */
    if (status == GEMBED_OK) status = time_visits(on, roofline, &range, &seconds, err);
    /* A trial that another process held up must not end the doubling. */
    for (int long_trials = 0; status == GEMBED_OK && long_trials < 2 && range.visits < 1U << 31;) {
        status = time_visits(on, roofline, &range, &seconds, err);
        long_trials = seconds < efforts[size].trial_seconds ? 0 : long_trials + 1;
        if (long_trials == 0) range.visits *= 2;
    }
    double best = (double)INFINITY;
    for (uint32_t trial = 0; status == GEMBED_OK && trial < efforts[size].rounds * choices; trial++) {
        range.ahead = distances[trial % choices];
        status = time_visits(on, roofline, &range, &seconds, err);
        best = fmin(best, seconds);
    }
    on->backend->roofline_close(roofline);
    *bytes_per_second =
        range.visits * (1 + (double)range.rewritten / ROOFLINE_GROUP) * table->row_bytes / best;
    return status;
}
