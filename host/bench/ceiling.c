#include "bench/ceiling.h"

#include <math.h>

#include "base/monitor.h"
#include "bench/workloads.h"

enum { COPY_ROW_WORDS = 1024 };

static const struct {
    uint32_t copy_rows, copies, rounds;
    double trial_seconds; /* long enough to hide a launch */
} efforts[BENCH_SIZES] = {{64, 1, 1, 0}, {1 << 18, 8, 3, 0.03}, {1 << 20, 8, 3, 0.05}};

gembed_status measure_copy(const device *on, gembed_bench_size size, uint64_t most_bytes,
                           double *bytes_per_second, gembed_error *err) {
    const double fitting = fmax(2, (double)most_bytes / (COPY_ROW_WORDS * sizeof(uint32_t)));
    ceiling_table table = {.rows = (uint32_t)fmin(efforts[size].copy_rows, fitting), .width = COPY_ROW_WORDS};
    void *ceiling = NULL;
    gembed_status status = on->backend->ceiling_open(&on->settings, &table, &ceiling, err);
    *bytes_per_second = 0;
    for (uint32_t copy = 0; status == GEMBED_OK && copy < efforts[size].copies; copy++) {
        const double started = clock_seconds();
        status = on->backend->ceiling_copy(ceiling, err);
        *bytes_per_second =
            fmax(*bytes_per_second, (double)table.rows * table.row_bytes / (clock_seconds() - started));
    }
    on->backend->ceiling_close(ceiling);
    return status;
}

/* Moves the range on, so that the next trial does not find this one's rows in the cache. */
static gembed_status time_visits(const device *on, void *ceiling, ceiling_range *range, double *seconds,
                                 gembed_error *err) {
    uint32_t checksum = 0;
    const double started = clock_seconds();
    const gembed_status status = on->backend->ceiling_visit(ceiling, range, &checksum, err);
    *seconds = clock_seconds() - started;
    range->first_visit += range->visits;
    range->mark++;
    return status;
}

gembed_status measure_row_loop(const device *on, gembed_bench_size size, ceiling_table *table,
                               double written_share, double *bytes_per_second, gembed_error *err) {
    /* Which is best depends on the row, the table and the processor. */
    static const uint32_t distances[] = {0, 2, 4, 8, 24, CEILING_GROUP};
    const uint32_t choices = size == GEMBED_BENCH_QUICK ? 1 : sizeof distances / sizeof *distances;
    ceiling_range range = {.visits = 16 * CEILING_GROUP,
                           .rewritten = (uint32_t)lround(fmin(1, written_share) * CEILING_GROUP),
                           .mark = 1,
                           .ahead = 8};
    void *ceiling = NULL;
    double seconds = 0;
    gembed_status status = on->backend->ceiling_open(&on->settings, table, &ceiling, err);
    /* The first call may have to load a kernel. */
    if (status == GEMBED_OK) status = time_visits(on, ceiling, &range, &seconds, err);
    /* A trial that another process held up must not end the doubling. */
    for (int long_trials = 0; status == GEMBED_OK && long_trials < 2 && range.visits < 1U << 31;) {
        status = time_visits(on, ceiling, &range, &seconds, err);
        long_trials = seconds < efforts[size].trial_seconds ? 0 : long_trials + 1;
        if (long_trials == 0) range.visits *= 2;
    }
    double best = (double)INFINITY;
    for (uint32_t trial = 0; status == GEMBED_OK && trial < efforts[size].rounds * choices; trial++) {
        range.ahead = distances[trial % choices];
        status = time_visits(on, ceiling, &range, &seconds, err);
        best = fmin(best, seconds);
    }
    on->backend->ceiling_close(ceiling);
    *bytes_per_second =
        range.visits * (1 + (double)range.rewritten / CEILING_GROUP) * table->row_bytes / best;
    return status;
}
