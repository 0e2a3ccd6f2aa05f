/* What the kernels that train encoders are told. A step is a run of matrix products and of stages. A stage
 * does the same to each of its items, which write to different places, so no result depends on their order.
 *
 * A slot is a place in the batch that holds a node. Every pointer is to the device's memory. A stride is a
 * multiple of ROW_PADDING, and an array may be read, though not written, up to ARRAY_SLACK bytes past its
 * end.
 */
#ifndef GEMBED_COMMON_ENCODER_JOB_H
#define GEMBED_COMMON_ENCODER_JOB_H

#include <stddef.h>

#include "common/lift.h"
#include "common/samplers.h"

enum { ROW_PADDING = 16, ARRAY_SLACK = 128, COLUMN_CHUNK = 32, ADAM_CHUNK = 512 };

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

/* Items: the sources, then the targets that are no link's. */
typedef struct {
    uint64_t seed, step;
    batch_block block;
    const node_pair *arcs;
    alias_table distribution;
    node_pool source_pool, target_pool;
    uint32_t *nodes;
} draw_job;

/* The features of a view's slots that dropout has kept. Zeros pad each slot's to a multiple of 4. */
typedef struct {
    uint32_t *counts;
    uint32_t *indices;
    float *values;
    uint32_t stride;
} kept_features;

/* Items: a view's slots. Dense features have no offsets, indices or counts. */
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

/* Items: a view's slots. */
typedef struct {
    kept_features kept;
    const float *weights, *biases;
    float *outputs, *gradients;
    uint32_t stride;
    bool rectified;
} layer_job;

/* Items: all slots. */
typedef struct {
    lift_rule rule;
    uint32_t stride, slot_stride;
    const float *lambda; /* each coordinate's weight in a product; NULL where there are distances */
    const float *outputs;
    float *points;
    float *facing; /* the points times lambda; or transposed, for distances */
    float *extras; /* what a score takes from one row alone: h, or the bias of `sips` */
    /* Over the pairs that a slot is in, sums of the slope times the other point, 1, and the measure. */
    const float *pulls, *slope_sums, *measure_sums;
    float *gradients;
    float *losses;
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
    uint32_t width, point_stride, slot_stride, stride;
    float inverse_temperature, threshold;
    float link_weight, negative_mass;
    neighbour_lists neighbours;
    const uint32_t *nodes;
    const float *points, *facing, *extras;
    float *measures, *deltas;
    float *slopes; /* by the measure: first of the dissimilarity, then of the loss */
    source_summary *summaries;
    float *slope_sums, *measure_sums, *losses;
} pair_job;

/* Items: runs of COLUMN_CHUNK columns. */
typedef struct {
    uint32_t rows, columns, stride;
    float scale;
    const float *values;
    const float *factors; /* NULL, or one for each value */
    float *sums;
} column_job;

/* Items: runs of ADAM_CHUNK numbers. */
typedef struct {
    size_t count;
    float *parameters, *gradients, *means, *squares;
    float rate, root_correction, kept; /* the first two hold Adam's corrections for its start at 0 */
} adam_job;

typedef struct {
    uint32_t first_feature, next_row;
} row_chain;

typedef struct {
    uint32_t next, slot;
} feature_link;

/* Items: the owners, among whom the rows of a sparse first layer are divided. Each has one row of gradients.
 */
typedef struct {
    adam_job table;
    kept_features kept;
    uint32_t slots, stride, owners;
    const float *output_gradients;
    row_chain *rows;        /* with no features between steps */
    feature_link *features; /* one for each that is kept */
} table_job;

/* X(name, its job's member below, whether an item takes one THREAD or the LANES of a row) */
#define ENCODER_STAGES(X)                                                                                    \
    X(draw_slot, draw, THREAD)                                                                               \
    X(keep_dense, input, LANES)                                                                              \
    X(keep_sparse, input, LANES)                                                                             \
    X(sum_rows, layer, LANES)                                                                                \
    X(activate, layer, LANES)                                                                                \
    X(place_point, point, THREAD)                                                                            \
    X(measure_chords, pairs, LANES)                                                                          \
    X(compare_pairs, pairs, LANES)                                                                           \
    X(rank_link, pairs, LANES)                                                                               \
    X(weigh_pairs, pairs, LANES)                                                                             \
    X(sum_columns, columns, LANES)                                                                           \
    X(pull_point, point, THREAD)                                                                             \
    X(gate_gradient, layer, LANES)                                                                           \
    X(update_table, table, LANES)                                                                            \
    X(update_parameters, adam, LANES)

#define STAGE_KIND(name, member, worker) STAGE_##name,
typedef enum { ENCODER_STAGES(STAGE_KIND) } stage_kind;

typedef struct {
    stage_kind kind;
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
    };
} encoder_stage;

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

#endif
