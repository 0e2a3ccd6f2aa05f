/* The CPU kernels: one source, compiled for each instruction set. */
#ifndef GEMBED_CPU_CPU_KERNELS_H
#define GEMBED_CPU_CPU_KERNELS_H

#include <math.h>
#include <stddef.h>

#include "common/rank_job.h"
#include "common/roofline_job.h"
#include "common/sync_batch.h"

enum { CPU_MAX_IN_FLIGHT = 8 };

/* What one thread's samples of a synchronous batch would do, in their order. */
typedef struct {
    uint32_t count;
    uint32_t *rows; /* nodes, some with CONTEXT_ROW */
    float *decays;
    float *tangents; /* laid out as rows are */
    uint32_t change_count;
    cache_change *changes;
} step_log;

typedef struct {
    float *tangent;
    uint32_t row, steps;
    float decay;
} step_sum;

enum { SYNC_BATCH_PLACES_PER_STEP = 3 };

/* One thread's part in ending a synchronous batch. */
typedef struct {
    const step_log *logs;
    uint32_t log_count, owner; /* there are as many owners as logs */
    step_sum *sums;            /* room for all the steps, and one more */
    uint32_t *places;
} sync_batch_share;

/* What training changes. Threads share it without locks. */
typedef struct {
    float *rows;        /* aligned to a cache line, each padded with zeros to a multiple of `lanes` */
    float *target_rows; /* the context table, or `rows` again */
    uint32_t *negative_cache;
    uint32_t in_flight;        /* for each thread */
    float *coefficients;       /* a row of weights and one of biases */
    fixed_point *weight_pulls; /* a row that is this thread's own, and is added to */
    step_log *log;             /* NULL, or where the steps go in place of being taken */
} cpu_train_state;

/* `panels` holds the rows in groups of `lanes`, transposed: a vector for each coordinate, then one of
 * panel_scale(). It is aligned to a cache line. */
typedef struct cpu_scan {
    uint32_t first_query;
    uint32_t query_count;
    const float *queries; /* this and `cutoffs` start at `first_query` */
    float *cutoffs;       /* `visit` may lower them */
    /* `low` and `high` enclose the node's key. */
    void (*visit)(const struct cpu_scan *scan, uint32_t query, uint32_t node, float low, float high);
    const void *context;
} cpu_scan;

/* What a scan needs of a row beside its coordinates: 1 / h, or its length, which bounds a product's rounding.
 */
static inline float panel_scale(const rank_job *job, const float *row) {
    if (job->space == GEMBED_SPACE_HYPERBOLIC) return 1.0f / row[0];
    double squares = 0.0;
    for (uint32_t i = 0; i < job->width; i++) squares += (double)row[i] * (double)row[i];
    return job->space == GEMBED_SPACE_INNER ? (float)sqrt(squares) : 1.0f;
}

typedef struct {
    const char *name;
    uint32_t lanes;
    /* The size of one thread's `workspace`, which must start zeroed and aligned to a cache line. */
    size_t (*train_workspace_bytes)(const train_job *job);
    /* Takes the steps in order. `trace`, if not NULL, gets every slot. */
    train_totals (*train)(const train_job *job, const train_range *range, cpu_train_state state,
                          void *workspace, node_pair *trace);
    /* Takes the logged steps of the rows that the thread owns. It overwrites their tangents. */
    void (*apply)(const train_job *job, cpu_train_state state, const sync_batch_share *share,
                  void *workspace);
    /* Visits, for each query, every node whose rank key may be no more than the query's cutoff. */
    void (*scan)(const rank_job *job, const float *panels, const cpu_scan *scan);
    /* The roofline's loops, over memory that is aligned to a vector. The first returns the sum of what it
     * read. */
    uint32_t (*visit_rows)(void *words, const roofline_table *table, const roofline_range *range);
    void (*stream_copy)(void *to, const void *from, size_t bytes);
} cpu_kernels;

extern const cpu_kernels cpu_kernels_baseline, cpu_kernels_avx2, cpu_kernels_avx512;

#endif
