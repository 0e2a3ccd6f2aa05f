/* The kernels as host C sees them. Every pointer, also inside a job, is to device memory. Launches go to the
 * default stream and do not wait. */
#ifndef GEMBED_CUDA_LAUNCHERS_H
#define GEMBED_CUDA_LAUNCHERS_H

#include <cuda_runtime_api.h>

#include "common/algebra_job.h"
#include "common/encoder_job.h"
#include "common/relation_maps.h"
#include "common/risk_job.h"
#include "common/roofline_job.h"
#include "common/search_job.h"
#include "common/sync_batch.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    unsigned long long rows_written;
    double loss;       /* synchronous batches add to it millions of times */
    uint32_t has_hubs; /* whether some row's load makes it contended */
} cuda_totals;

enum { STEP_SUM_EXTRAS = 8 }; /* whole sectors */

/* All zeros between synchronous batches. */
typedef struct {
    uint32_t places;      /* 0 for a job without synchronous batches */
    uint32_t *rows;       /* of each place, plus 1 */
    fixed_point *numbers; /* `stride` and STEP_SUM_EXTRAS for each place */
} cuda_step_sums;

/* The maps of relations. A common one has several copies of its sums, so that groups of lanes seldom meet at
 * one. A copy is map_numbers() sums and a count of its samples, all zeros between periods. */
typedef struct {
    float *records;
    const uint32_t *first_copies; /* of each map, and then their number */
    fixed_point *sums;
} cuda_maps;

FORMULA size_t map_copy_numbers(uint32_t width) {
    return map_numbers(width) + 4; /* whole sectors */
}

typedef struct {
    float *rows;        /* padded with zeros to `stride` */
    float *target_rows; /* the context table, or `rows` again */
    uint32_t stride;    /* a multiple of 4 */
    uint32_t *negative_cache;
    float *coefficients;       /* a row of weights and one of biases, padded as the others */
    fixed_point *weight_pulls; /* NULL, or a row that is added to */
    cuda_totals *totals;       /* added to */
    node_pair *trace;          /* NULL, or room for every slot of the range */
    cuda_step_sums sums;
    float *loads;        /* NULL, or one for each row; see contention.h */
    float *target_loads; /* those of the context table, or `loads` again */
    bool prefetches;
    bool general; /* no specialised kernel is to be used */
    float *biases;
    cuda_maps maps;
} cuda_train_state;

/* How many samples of this job the current device can hold at once. */
cudaError_t cuda_train_capacity(const train_job *job, bool general, uint32_t *samples);

/* Adds to the loads, which must be 0. */
cudaError_t cuda_launch_count_loads(const train_job *job, const train_range *range,
                                    const cuda_train_state *state, uint32_t in_flight);

cudaError_t cuda_launch_train(const train_job *job, const train_range *range, const cuda_train_state *state,
                              uint32_t in_flight);

/* Ends a synchronous batch. */
cudaError_t cuda_launch_apply(const train_job *job, const cuda_train_state *state);

/* Ends a period of a job with relations. `end` is the next step. */
cudaError_t cuda_launch_move_maps(const train_job *job, const cuda_maps *maps, uint64_t end);

cudaError_t cuda_launch_stage(const encoder_stage *stage);

cudaError_t cuda_launch_risk(const risk_job *job, const risk_range *range);

cudaError_t cuda_launch_sparse_product(const sparse_product *product);

/* What turns a row's inner products into bounds on keys; see rank_estimate.h. */
typedef struct {
    float size, scale;
} row_summary;

/* Inner products of a run of queries with a run of nodes, and the summaries of all of both. */
typedef struct {
    uint32_t first_query;
    uint32_t query_count;
    uint32_t first_node;
    uint32_t node_count;
    const float *products; /* each query's are together */
    const float *factors;  /* all the queries' rows, as they were multiplied */
    const row_summary *queries;
    const row_summary *nodes;
} product_tile;

/* Summarises rows of the job's kind. If `weighted` is not NULL, they are first written there times the job's
 * weights. */
cudaError_t cuda_launch_summarise(const rank_job *job, const float *rows, uint32_t count, float *weighted,
                                  row_summary *summaries);

cudaError_t cuda_launch_tally(const rank_job *job, const rank_block *block, const product_tile *tile);
cudaError_t cuda_launch_search(const rank_job *job, const search_block *block, const product_tile *tile);

/* Adds the words that it reads to `checksum`. */
cudaError_t cuda_launch_roofline(void *words, const roofline_table *table, const roofline_range *range,
                                 uint32_t multiprocessors, uint32_t *checksum);

#ifdef __cplusplus
}
#endif

#endif
