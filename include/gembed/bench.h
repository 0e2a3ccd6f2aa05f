/* Fixed workloads that measure a device. docs/guides/bench.md says what each figure means. */
#ifndef GEMBED_BENCH_H
#define GEMBED_BENCH_H

#include "gembed/core.h"

typedef struct gembed_bench gembed_bench;
typedef struct gembed_bench_comparison gembed_bench_comparison;

typedef enum { GEMBED_BENCH_QUICK = 0, GEMBED_BENCH_STANDARD = 1, GEMBED_BENCH_LARGE = 2 } gembed_bench_size;

typedef struct {
    size_t struct_size;
    const char *workloads; /* names with commas between; NULL for all */
    const char *device;    /* NULL for "auto", which takes a GPU if there is one */
    int32_t threads;
    gembed_bench_size size;
} gembed_bench_options;

typedef struct {
    size_t struct_size;
    char device[32];
    char device_description[256];
    char processor[256];          /* the host's; empty if the system does not say */
    double copy_bytes_per_second; /* read and written together */
    uint32_t threads;             /* on the host */
    uint32_t rows;
} gembed_bench_info;

/* Its text lasts as long as the library. What does not apply is NULL, NaN or 0. */
typedef struct {
    size_t struct_size;
    const char *workload;
    /* What was asked, which is the same on every device. */
    const char *space, *sampler, *loss;
    uint64_t nodes, edges, seed;
    double epochs, learning_rate, negative_weight;
    uint32_t dim, negatives, queries;
    bool context;
    /* What was measured. */
    const char *unit; /* what `count` counts: "samples", "pairs" or "eigenvalues" */
    uint64_t count;
    double seconds;
    uint64_t rows_read, rows_written;
    double bytes_per_second;
    double row_loop_bytes_per_second; /* of a loop that only moves as many random rows */
    uint32_t row_bytes;               /* with the device's padding */
    uint32_t threads, in_flight;
    const char *quality_name; /* "auc", "map" or "nu" */
    double quality;
    double quality_tolerance; /* two right answers differ by no more */
} gembed_bench_row;

/* The names that the command line uses. Values count up from 0; NULL past the last. */
GEMBED_API const char *gembed_bench_size_name(int32_t size);
GEMBED_API const char *gembed_bench_workload_name(int32_t workload);
GEMBED_API const char *gembed_bench_workload_summary(int32_t workload);

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_bench_options_init(gembed_bench_options *options, size_t size);

/* Runs each workload once, in the order of their numbers. `options` may be NULL. */
GEMBED_API gembed_status gembed_bench_run(const gembed_bench_options *options, const gembed_monitor *monitor,
                                          gembed_bench **bench, gembed_error *err);

GEMBED_API void gembed_bench_describe(const gembed_bench *bench, gembed_bench_info *info);

/* False past the last row. */
GEMBED_API bool gembed_bench_row_at(const gembed_bench *bench, uint32_t index, gembed_bench_row *row);

GEMBED_API void gembed_bench_free(gembed_bench *bench);

/* In the two structs below, text is the files' own and lasts as long as the comparison. */
typedef struct {
    size_t struct_size;
    const char *version, *device, *device_description;
    const char *processor; /* may be NULL */
    double copy_bytes_per_second;
    uint64_t threads;
} gembed_bench_machine;

typedef struct {
    size_t struct_size;
    const char *workload;
    const char *left_out; /* why the two cannot be compared; when NULL, the rest is set */
    const char *unit, *quality_name;
    double per_second[2];
    double quality[2]; /* NaN where a run gave no number */
    bool quality_differs;
} gembed_bench_pair;

/* Reads two outputs of `gembed-gpu bench --json`, plain or gzipped; "-" is standard input. Fails if they have
 * no workload in common. */
GEMBED_API gembed_status gembed_bench_compare(const char *first_path, const char *second_path,
                                              gembed_bench_comparison **comparison, gembed_error *err);

/* Where the first or the second file was measured. */
GEMBED_API void gembed_bench_machine_of(const gembed_bench_comparison *comparison, bool second,
                                        gembed_bench_machine *machine);

/* There is one for each workload of either file. False past the last. */
GEMBED_API bool gembed_bench_pair_at(const gembed_bench_comparison *comparison, size_t index,
                                     gembed_bench_pair *pair);

GEMBED_API void gembed_bench_comparison_free(gembed_bench_comparison *comparison);

#endif
