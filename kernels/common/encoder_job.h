/* What the kernels that train encoders are told. A step is a list of tasks, which is made once for a run. A
 * task does the same to each of its items, and no result depends on their order. A stage is the tasks that a
 * back end takes at once, which on a GPU is one launch.
 *
 * A slot is a place in the batch that holds a node. Every pointer is to the device's memory. A stride is a
 * multiple of ROW_PADDING, and an array may be read, though not written, up to ARRAY_SLACK bytes past its
 * end. */
#ifndef GEMBED_COMMON_ENCODER_JOB_H
#define GEMBED_COMMON_ENCODER_JOB_H

#include <stddef.h>

#include "common/lift.h"
#include "common/samplers.h"

enum { ROW_PADDING = 16, ARRAY_SLACK = 128, COLUMN_CHUNK = 32, TILE_HEIGHT = 64, TILE_WIDTH = 32 };

/* How many of a GPU's threads work on one item. On a CPU it is always one. */
enum { THREADS_OF_GROUP = 8, THREADS_OF_WARP = 32, THREADS_OF_BLOCK = 128 };

#define ADAM_MEAN_KEPT 0.9f
#define ADAM_SQUARE_KEPT 0.999f

#define STREAM_BATCH ((random_stream)16)
#define STREAM_DROPOUT ((random_stream)17)
#define STREAM_WEIGHTS ((random_stream)18)
#define STREAM_HELD_OUT ((random_stream)19)

/* The slots of a pair of views. The first `links` of both sides are the ends of links, and the others are
 * drawn uniformly. Every source is scored against every target. */
typedef struct {
    uint32_t links;
    uint32_t first_source, sources;
    uint32_t first_target, targets;
} batch_block;

typedef struct {
    const uint32_t *nodes;
    uint32_t count;
} node_pool;

/* A long sum with a small result is cut into parts, which are written `stride` numbers apart. The task that
 * reads them adds them up in order. */
typedef struct {
    uint32_t count;
    size_t stride;
} sum_parts;

/* Items: the slots of one side of a block. */
typedef struct {
    uint64_t seed, step;
    batch_block block;
    bool of_targets;
    const node_pair *arcs;
    alias_table distribution;
    node_pool pool;
    uint32_t *nodes;
} draw_job;

/* The features of a view's slots that dropout has kept. Zeros pad each slot's to a multiple of 4. */
typedef struct {
    uint32_t *counts;
    uint32_t *indices;
    float *values;
    uint32_t stride;
} kept_features;

/* Items: the slots of one side of a block. Dense features have no offsets, indices or counts. */
typedef struct {
    uint64_t seed, step;
    uint32_t first_slot, first_node;
    uint32_t dropped; /* out of 2^32 */
    float gain;
    const uint32_t *nodes;
    const uint64_t *offsets;
    const uint32_t *indices;
    const float *values;
    kept_features kept;
} input_job;

/* Items: the runs of `chunk` columns in each of a view's slots. */
typedef struct {
    kept_features kept;
    const float *weights, *biases;
    float *outputs, *gradients;
    uint32_t stride, chunk;
    bool rectified;
} layer_job;

/* Items: all slots. */
typedef struct {
    lift_rule rule;
    uint32_t stride, slot_stride;
    const float *lambda; /* each coordinate's weight in a product; NULL where there are distances */
    float *outputs;
    float *points;
    float *facing; /* the points times lambda; for distances, the points transposed, or NULL */
    float *extras; /* what a score takes from one row alone: h, or the bias of `sips` */
    /* Over the pairs that a slot is in, sums of the slope times the other point, 1, and the measure. */
    float *pulls;
    const float *slope_sums, *measure_sums;
    uint32_t parts; /* of those three and of the outputs, each with a row for every slot */
    float *gradients;
    double *losses;
} point_job;

/* Of the pairs in one source's softmax, or in its part of the Poisson mean. */
typedef struct {
    float min_delta, total, weight;
} source_summary;

/* Items: the sources of a block. Matrices have a row for each, and the other arrays are by slot. */
typedef struct {
    batch_block block;
    gembed_space space;
    gembed_loss loss;
    bool distances, squared, ranking;
    bool uniform_only; /* the other links' targets are no negatives */
    uint32_t width, point_stride, slot_stride, stride;
    float inverse_temperature, threshold;
    float link_weight, negative_mass;
    neighbour_lists neighbours;
    const uint32_t *nodes;
    const float *points, *facing, *extras;
    float *measures, *deltas;
    float *slopes; /* by the measure: first of the dissimilarity, then of the loss */
    source_summary *summaries;
    float *slope_sums, *measure_sums;
    double *losses;
} pair_job;

/* Items: the runs of COLUMN_CHUNK columns in each part of the rows. */
typedef struct {
    uint32_t rows, columns, stride;
    float scale;
    const float *values;
    const float *factors; /* NULL, or one for each value */
    float *sums;
    sum_parts parts;
} column_job;

typedef struct {
    float rate, root_correction; /* these hold Adam's corrections for its start at 0 */
    float kept;                  /* by weight decay */
} adam_rates;

typedef enum { PARAMETERS_OF_LAYERS, PARAMETERS_OF_LAMBDA, PARAMETERS_OF_FREE_NODES } parameter_kind;

/* Items: runs of `chunk` numbers. */
typedef struct {
    size_t count;
    uint32_t chunk;
    parameter_kind kind;
    float *parameters, *gradients, *means, *squares;
    sum_parts parts; /* of the gradients */
    adam_rates rates;
} adam_job;

/* A CPU finds the batch's features of each row of a sparse first layer by chaining them. */
typedef struct {
    uint32_t first_feature, next_row;
} row_chain;

typedef struct {
    uint32_t next, slot;
} feature_link;

typedef struct {
    uint32_t owners;
    row_chain *rows;        /* with no features between steps */
    feature_link *features; /* one for each that is kept */
} feature_chains;

/* A GPU sorts them by row and then by slot. */
typedef struct {
    uint32_t slot;
    float value;
} feature_entry;

typedef struct {
    uint32_t row, start, count;
} row_segment;

typedef struct {
    uint32_t segments, entries;
} index_totals;

typedef struct {
    uint32_t *counts, *starts; /* by row; the counts are 0 between steps */
    uint32_t *ranks;           /* of each kept feature among its row's, in no fixed order */
    index_totals *totals;
    row_segment *segments; /* of the rows that the batch has, in no fixed order */
    feature_entry *unsorted, *sorted;
} feature_index;

/* The update of a sparse first layer. Each of its tasks says what its items are. */
typedef struct {
    adam_job table;
    kept_features kept;
    uint32_t slots, stride;
    uint32_t workers; /* the items among which a GPU divides the batch's rows, whose number only it knows */
    const float *output_gradients;
    feature_chains chains;
    feature_index index;
} table_job;

/* Stored row after row. */
typedef struct {
    const float *values;
    uint32_t stride;
    bool transposed;
} float_operand;

/* A result of `rows` by `columns` numbers, each a sum of `depth` terms. */
typedef struct {
    uint32_t rows, columns, depth;
    float_operand left, right;
    float *result;
    uint32_t stride;
} float_product;

/* Items: the tiles of each part of the result. One in several parts is neither rectified nor gated. */
typedef struct {
    float_product product;
    sum_parts parts;
    bool chords;         /* it sums squared differences in place of products */
    bool rectified;      /* after the biases */
    const float *biases; /* NULL, or one for each column */
    const float *gates;  /* NULL, or the outputs that the result is the gradient of */
} product_job;

FORMULA uint32_t chunks_in(uint32_t count, uint32_t chunk) {
    return (count + chunk - 1) / chunk;
}

/* X(name, its job's member below, the THREADS_OF_ that an item takes) */
#define SHARED_TASKS(X)                                                                                      \
    X(draw_slot, draw, WARP)                                                                                 \
    X(keep_dense, input, WARP)                                                                               \
    X(keep_sparse, input, WARP)                                                                              \
    X(sum_rows, layer, WARP)                                                                                 \
    X(activate, layer, WARP)                                                                                 \
    X(place_point, point, GROUP)                                                                             \
    X(compare_pairs, pairs, BLOCK)                                                                           \
    X(rank_link, pairs, BLOCK)                                                                               \
    X(weigh_pairs, pairs, BLOCK)                                                                             \
    X(sum_columns, columns, WARP)                                                                            \
    X(pull_point, point, GROUP)                                                                              \
    X(gate_gradient, layer, WARP)                                                                            \
    X(update_parameters, adam, WARP)
#define CPU_TASKS(X) X(measure_chords, pairs, WARP) X(update_owned_rows, table, WARP)
#define GPU_TASKS(X)                                                                                         \
    X(multiply_tile, product, BLOCK)                                                                         \
    X(count_features, table, WARP)                                                                           \
    X(place_rows, table, WARP)                                                                               \
    X(scatter_features, table, WARP)                                                                         \
    X(sort_rows, table, WARP)                                                                                \
    X(update_rows, table, WARP)
#define ALL_TASKS(X) GPU_TASKS(X) SHARED_TASKS(X) CPU_TASKS(X)

#define TASK_KIND(name, member, worker) TASK_##name,
typedef enum { ALL_TASKS(TASK_KIND) } task_kind;

typedef struct {
    task_kind kind;
    uint32_t items;
    size_t item_size; /* about how many numbers an item goes through */
    union {
        draw_job draw;
        input_job input;
        layer_job layer;
        point_job point;
        pair_job pairs;
        column_job columns;
        adam_job adam;
        table_job table;
        product_job product;
    };
    /* Its thread blocks in a GPU's launch. Tasks with the same blocks are fused: an item of one may read what
     * that item of the one before wrote. Others must not depend on each other. */
    uint32_t first_block, end_block;
} encoder_task;

/* All that changes from step to step. */
typedef struct {
    uint64_t step;
    gembed_loss loss;
    adam_rates layers, lambda, free_nodes;
} step_values;

FORMULA adam_rates rates_of(const step_values *now, parameter_kind kind) {
    adam_rates rates = now->layers;
    if (kind == PARAMETERS_OF_LAMBDA) rates = now->lambda;
    if (kind == PARAMETERS_OF_FREE_NODES) rates = now->free_nodes;
    return rates;
}

/* Completes a back end's own copy of a task. */
FORMULA void task_set_step(encoder_task *task, const step_values *now) {
    const task_kind kind = task->kind;
    if (kind == TASK_draw_slot) task->draw.step = now->step;
    if (kind == TASK_keep_dense || kind == TASK_keep_sparse) task->input.step = now->step;
    if (kind == TASK_compare_pairs || kind == TASK_weigh_pairs) task->pairs.loss = now->loss;
    if (kind == TASK_update_parameters) task->adam.rates = rates_of(now, task->adam.kind);
    if (kind == TASK_update_owned_rows || kind == TASK_update_rows)
        task->table.table.rates = rates_of(now, task->table.table.kind);
}

typedef struct {
    const encoder_task *tasks;
    uint32_t count, blocks;
    uint32_t kinds; /* a bit for each kind among the tasks */
    step_values now;
} encoder_stage;

#endif
