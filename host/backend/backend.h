/* A back end is one table of coarse calls. Schedules, progress and metrics are written once, above it. */
#ifndef GEMBED_BACKEND_BACKEND_H
#define GEMBED_BACKEND_BACKEND_H

#include "common/ceiling_job.h"
#include "common/risk_job.h"
#include "common/search_job.h"
#include "common/train_job.h"
#include "gembed/device.h"

/* The CUDA module exports its table under this name. It must come from the same release as the library. */
#define BACKEND_MODULE_SYMBOL "gembed_cuda_backend"

typedef struct {
    int32_t ordinal;    /* which GPU */
    uint32_t threads;   /* for work on the host */
    uint32_t in_flight; /* the most samples at once; `train_open` sets it to what it will use */
} device_settings;

typedef struct algebra_calls algebra_calls; /* algebra_calls.h */
typedef struct bay_calls bay_calls;         /* bay_calls.h */

/* Without padding. */
typedef struct {
    float *vectors;
    float *context; /* NULL, or the rows of the nodes as targets */
    /* With `sips`, `ipds` and `wips`, a row of weights and one of biases, which each run reads afresh. */
    const float *form;
    /* NULL, or a row that each run sets to its sum of form_weight_pull() over the pairs that moved. */
    float *weight_pulls;
    uint32_t *negative_cache; /* the job's `cached_negatives` for each node */
} train_rows;

/* Row after row, in double precision. */
typedef struct {
    uint32_t rows, columns;
    const double *values;
    uint32_t most_vectors; /* in one product */
} dense_matrix;

/* The matrix, or its transpose, times each of `count` vectors that lie one after another. */
typedef struct {
    bool transposed;
    uint32_t count;
    const double *vectors;
    double *results;
} dense_product;

/* What a job needs on a GPU besides the driver. Each includes the one before. */
typedef enum { GPU_LIBRARY_NONE, GPU_LIBRARY_BLAS, GPU_LIBRARY_SOLVER } gpu_library;

typedef struct {
    int driver, runtime; /* of CUDA, as 1000 * major + 10 * minor; the driver's is the latest that it runs */
    int blas[3], solver[3]; /* major, minor and patch; zeros for a library that does not load */
} gpu_versions;

typedef struct encoder_backend encoder_backend;

typedef struct {
    const char *version;
    /* Fails, saying why, where there is no device. */
    gembed_status (*count_devices)(int32_t *count, gembed_error *err);
    /* Fills all of `info` but its name. Fails for a device that cannot run the kernels. */
    gembed_status (*describe)(int32_t ordinal, gembed_device_info *info, gembed_error *err);
    /* These four are for a GPU. No two cards have the same `id`. */
    gembed_status (*identify)(const device_settings *settings, uint64_t *id, gembed_error *err);
    gembed_status (*free_memory)(const device_settings *settings, uint64_t *bytes, gembed_error *err);
    /* A call that needs a library loads it anyway. This tells beforehand whether it can. */
    gembed_status (*load_library)(gpu_library library, gembed_error *err);
    gembed_status (*read_versions)(gpu_versions *versions, gembed_error *err);

    /* What a trainer takes of the device's memory, besides the job's tables, which it does not look at. */
    uint64_t (*train_bytes)(const device_settings *settings, const train_job *job, bool context);
    /* The job's tables and the rows must outlive the trainer, which may train the rows where they are. */
    gembed_status (*train_open)(device_settings *settings, const train_job *job, train_rows rows,
                                void **trainer, gembed_error *err);
    /* Takes the steps. `trace`, if not NULL, gets every slot drawn. */
    gembed_status (*train_run)(void *trainer, const train_range *range, train_totals *totals,
                               node_pair *trace, gembed_error *err);
    /* Brings the rows and the cache that it was opened with up to date. */
    gembed_status (*train_read)(void *trainer, gembed_error *err);
    void (*train_close)(void *trainer);
    const bay_calls *bays;
    const encoder_backend *encoders;

    /* Keeps a copy of the matrix on the device. */
    gembed_status (*dense_open)(const device_settings *settings, const dense_matrix *matrix, void **resident,
                                gembed_error *err);
    gembed_status (*dense_multiply)(void *resident, const dense_product *product, gembed_error *err);
    void (*dense_close)(void *resident);
    /* Of a symmetric matrix, which it may overwrite. */
    gembed_status (*largest_eigenvalue)(const device_settings *settings, uint32_t order, double *matrix,
                                        double *value, gembed_error *err);
    const algebra_calls *algebra;

    /* The job's rows must outlive the ranker. */
    gembed_status (*rank_open)(const device_settings *settings, const rank_job *job, void **ranker,
                               gembed_error *err);
    /* Tallies every node, the query included, into zeroed tallies. */
    gembed_status (*rank_run)(void *ranker, const rank_block *block, gembed_error *err);
    gembed_status (*rank_search)(void *ranker, const search_block *block, gembed_error *err);
    void (*rank_close)(void *ranker);

    /* The job's arrays must outlive the assessor. */
    gembed_status (*risk_open)(const device_settings *settings, const risk_job *job, void **assessor,
                               gembed_error *err);
    gembed_status (*risk_run)(void *assessor, const risk_range *range, gembed_error *err);
    void (*risk_close)(void *assessor);

    gembed_status (*ceiling_open)(const device_settings *settings, ceiling_table *table, void **ceiling,
                                  gembed_error *err);
    /* Copies the first half of the rows over the second. This and the next return when the work is done. */
    gembed_status (*ceiling_copy)(void *ceiling, gembed_error *err);
    /* Gives the sum of all the words that it read, modulo 2^32. */
    gembed_status (*ceiling_visit)(void *ceiling, const ceiling_range *range, uint32_t *checksum,
                                   gembed_error *err);
    void (*ceiling_close)(void *ceiling);
} backend;

#endif
