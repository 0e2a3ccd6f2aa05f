/* Times a device's loops that only move memory. Each figure is the best of several trials. */
#ifndef GEMBED_TOOLS_BENCH_ROOFLINE_H
#define GEMBED_TOOLS_BENCH_ROOFLINE_H

#include "backend/device.h"
#include "gembed/bench.h"

/* Bytes read and written each second by a copy that is far larger than the cache, as far as
 * `max_bytes` allows. */
gembed_status measure_copy(const device *on, gembed_bench_size size, uint64_t max_bytes,
                           double *bytes_per_second, gembed_error *err);

/* The same for visits to random rows, of which `written_share` are written back. Sets the table's
 * `row_bytes`. */
gembed_status measure_row_loop(const device *on, gembed_bench_size size, roofline_table *table,
                               double written_share, double *bytes_per_second, gembed_error *err);

#endif
