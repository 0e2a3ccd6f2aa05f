/* A view's features as its network takes them: scaled, in single precision, and sparse where that pays. */
#ifndef GEMBED_METHODS_PMVGE_INPUTS_H
#define GEMBED_METHODS_PMVGE_INPUTS_H

#include "common/encoder_job.h"
#include "gembed/encoder.h"
#include "model/encoder.h"

typedef struct {
    uint32_t rows, columns;
    uint32_t stride;   /* of a dense row, or room for the longest sparse one */
    uint64_t *offsets; /* NULL if dense */
    uint32_t *indices;
    float *values;
    double dropout;
    bool unit_rows;
} view_inputs;

typedef enum { FEW_FEATURES, MANY_WORDS, MANY_MEASUREMENTS } feature_kind;

static inline uint32_t padded(uint32_t count) {
    return (count + ROW_PADDING - 1) / ROW_PADDING * ROW_PADDING;
}

static inline size_t inputs_value_count(const view_inputs *inputs) {
    return inputs->offsets ? inputs->offsets[inputs->rows] : (size_t)inputs->rows * inputs->stride;
}

feature_kind inputs_kind(const gembed_features *features, const uint8_t *trained);

/* Chooses the scaling, which it records in `encoder`, and the dropout from the rows that are `trained`. The
 * inputs are safe to free after a failure. */
gembed_status inputs_prepare(const gembed_features *features, const uint8_t *trained,
                             const gembed_encoder_options *options, double measurement_dropout,
                             view_encoder *encoder, view_inputs *inputs, gembed_error *err);

/* A feature of its own for each free node, which makes a linear layer's rows their vectors. */
gembed_status inputs_for_free_nodes(uint32_t count, view_inputs *inputs, gembed_error *err);

/* False where each feature marks a single row, so that nothing learned carries over to another. */
bool inputs_generalise(const gembed_features *features);

void inputs_free(view_inputs *inputs);

#endif
