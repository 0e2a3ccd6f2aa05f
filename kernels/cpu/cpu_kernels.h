/* The CPU kernels: one source, compiled for each instruction set. */
#ifndef GEMBED_CPU_CPU_KERNELS_H
#define GEMBED_CPU_CPU_KERNELS_H

#include <math.h>
#include <stddef.h>

#include "common/roofline_job.h"
#include "common/sync_batch.h"
#include "cpu/scan.h"
#include "cpu/sparse_product.h"

enum { CPU_MAX_IN_FLIGHT = 8 };

/* What one thread's samples of a synchronous batch would do, in their order. */
typedef struct {
    uint32_t count;
    uint32_t *rows;  /* nodes, some with CONTEXT_ROW */
    float *decays;   /* with relations, the steps of the biases */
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

/* One thread's pulls on the maps of the relations. */
typedef struct {
    float *numbers; /* map_numbers() for each map */
    uint8_t *is_used;
    uint32_t *used; /* the maps that have any */
    uint32_t count;
} map_pulls;

/* What training changes. Threads share it without locks. */
typedef struct {
    float *rows;        /* aligned to a cache line, each padded with zeros to a multiple of `lanes` */
    float *target_rows; /* the context table, or `rows` again */
    uint32_t *negative_cache;
    uint32_t in_flight;        /* for each thread */
    float *coefficients;       /* a row of weights and one of biases */
    fixed_point *weight_pulls; /* a row that is this thread's own, and is added to */
    step_log *log;             /* NULL, or where the steps go in place of being taken */
    float *biases;             /* these three are NULL without relations */
    const float *map_records;
    map_pulls *pulls;
} cpu_train_state;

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
    /* Both empty what they take: a thread's pulls, and a map's sums at the end of a period. */
    void (*hand_in)(float *pulls, size_t count, fixed_point *sums);
    void (*move_map)(const train_job *job, uint64_t end, fixed_point *sums, float *record);
    const cpu_scanner *scanner;
    cpu_sparse_multiplier *multiply_sparse;
    /* The roofline's loops, over memory that is aligned to a vector. The first returns the sum of what it
     * read. */
    uint32_t (*visit_rows)(void *words, const roofline_table *table, const roofline_range *range);
    void (*stream_copy)(void *to, const void *from, size_t bytes);
} cpu_kernels;

extern const cpu_kernels cpu_kernels_baseline, cpu_kernels_avx2, cpu_kernels_avx512;

#endif
