/* An output of `bench --json`, read back and checked. */
#ifndef GEMBED_BENCH_SAVED_H
#define GEMBED_BENCH_SAVED_H

#include <jansson.h>

#include "gembed/bench.h"

enum { MAX_SAVED_ROWS = 256 };

typedef struct {
    const char *workload, *unit, *quality_name;
    json_t *parameters;
    double per_second, quality, quality_tolerance;
} saved_row;

/* All of its text belongs to `root`, which the caller releases even after a failure. */
typedef struct {
    const char *label; /* for messages */
    json_t *root;
    gembed_bench_machine machine;
    saved_row rows[MAX_SAVED_ROWS];
    size_t count;
} saved_bench;

/* `saved` starts zeroed. */
gembed_status saved_bench_read(const char *path, saved_bench *saved, gembed_error *err);

/* NULL if it has no such workload. */
const saved_row *saved_bench_find(const saved_bench *saved, const char *workload);

#endif
