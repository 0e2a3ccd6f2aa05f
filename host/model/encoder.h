/* A view's map from features to a row of the model: a network, which with one layer is linear. */
#ifndef GEMBED_MODEL_ENCODER_H
#define GEMBED_MODEL_ENCODER_H

#include "data/features.h"
#include "gembed/train.h"

enum { MAX_ENCODER_LAYERS = 9 };

typedef struct {
    uint32_t inputs, outputs;
    float *weights; /* a row of `outputs` numbers for each input */
    float *biases;
} encoder_layer;

/* Features become (x - shift) * scale, then get length 1 if `unit_rows`, and pass through the layers with a
 * ReLU after all but the last. lift_row() then takes the result into the space. A zeroed one is safe to
 * free. */
typedef struct {
    double *shift; /* these two are NULL or have a number for each feature; a sparse view has no shift */
    double *scale;
    bool unit_rows;
    uint32_t layer_count;
    encoder_layer layers[MAX_ENCODER_LAYERS];
    column_names columns; /* of the features that it was trained on */
} view_encoder;

/* Appends a zeroed layer. */
gembed_status encoder_add_layer(view_encoder *encoder, uint32_t inputs, uint32_t outputs, gembed_error *err);

/* Writes a model's row for each row of the features, in double precision on the host, so that a node gets the
 * same vector whenever it is embedded. Sparse features past the encoder's inputs are ignored. Fails if a row
 * is not finite. */
gembed_status encoder_apply(const view_encoder *encoder, const gembed_train_options *options,
                            const feature_matrix *features, int32_t threads, float *rows, gembed_error *err);

void encoder_free(view_encoder *encoder);

#endif
