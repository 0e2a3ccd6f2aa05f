/* A test of a device, which needs no data. docs/guides/gpu.md says what each check does. */
#ifndef GEMBED_CHECK_H
#define GEMBED_CHECK_H

#include "gembed/bench.h"

typedef struct gembed_check gembed_check;

typedef struct {
    size_t struct_size;
    const char *only;   /* names with commas between; NULL for all */
    const char *device; /* NULL for "auto": the first GPU where there is a driver, and otherwise the CPU */
    int32_t threads;
    gembed_bench_size size; /* quick or standard */
} gembed_check_options;

typedef enum {
    GEMBED_CHECK_PASSED = 0,
    GEMBED_CHECK_FAILED = 1, /* its figure is past the limit, or no number */
    GEMBED_CHECK_ERROR = 2,  /* it could not run to its end */
    GEMBED_CHECK_SKIPPED = 3 /* on the CPU, where it would compare some code with itself */
} gembed_check_outcome;

/* Text that is not known, or does not apply, is empty. */
typedef struct {
    size_t struct_size;
    char device[32];
    char device_description[256];
    uint64_t memory_bytes;
    char driver[32];      /* its release, such as "580.65.06" */
    char driver_cuda[32]; /* the latest CUDA that the driver runs */
    char cuda_runtime[32], cublas[32], cusolver[32];
    double copy_bytes_per_second; /* read and written together; NaN unless training was timed */
    double seconds;
    uint32_t rows;
    bool gpu_checked;
    bool passed; /* at least one check passed, and every other passed or was skipped */
} gembed_check_info;

/* Its text lasts as long as the result. What does not apply is NULL, NaN or 0. */
typedef struct {
    size_t struct_size;
    const char *name;
    gembed_check_outcome outcome;
    const char *detail; /* one line on why it did not pass */
    /* "difference", the largest from the CPU's baseline kernels, which may not be above the limit; or "map"
     * or "auc", which may not be below it. */
    const char *measure;
    double value, limit;
    uint32_t cases; /* that were compared */
    /* Of a timed workload, as in gembed_bench_row. */
    const char *unit;
    double per_second, bytes_per_second;
    uint64_t nodes;
    uint32_t in_flight;
} gembed_check_row;

/* The names that the command line uses. Values count up from 0; NULL past the last. */
GEMBED_API const char *gembed_check_name(int32_t check);
GEMBED_API const char *gembed_check_outcome_name(int32_t outcome);

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_check_options_init(gembed_check_options *options, size_t size);

/* Runs the checks in the order of their numbers. One that fails does not stop the others or change the
 * status, so look at `passed`. The call itself fails where the device cannot be used at all. `options` may be
 * NULL. */
GEMBED_API gembed_status gembed_check_run(const gembed_check_options *options, const gembed_monitor *monitor,
                                          gembed_check **check, gembed_error *err);

GEMBED_API void gembed_check_describe(const gembed_check *check, gembed_check_info *info);

/* False past the last row. */
GEMBED_API bool gembed_check_row_at(const gembed_check *check, uint32_t index, gembed_check_row *row);

GEMBED_API void gembed_check_free(gembed_check *check);

#endif
