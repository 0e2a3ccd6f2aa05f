#include "model/encoder.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/work.h"
#include "common/lift.h"

gembed_status encoder_add_layer(view_encoder *encoder, uint32_t inputs, uint32_t outputs, gembed_error *err) {
    encoder_layer *layer = &encoder->layers[encoder->layer_count++];
    *layer = (encoder_layer){inputs, outputs, allocate_zeroed(inputs, outputs * sizeof(float)),
                             allocate_zeroed(outputs, sizeof(float))};
    return layer->weights && layer->biases ? GEMBED_OK : OUT_OF_MEMORY(err, "an encoder");
}

static void add_input(const encoder_layer *layer, uint32_t input, double value, double *restrict outputs) {
    const float *weights = layer->weights + (size_t)input * layer->outputs;
    for (uint32_t i = 0; value != 0 && i < layer->outputs; i++) outputs[i] += value * (double)weights[i];
}

static void apply_first_layer(const view_encoder *encoder, feature_row row, double *outputs) {
    const encoder_layer *layer = &encoder->layers[0];
    double squares = 0;
    for (uint32_t i = 0; i < layer->outputs; i++) outputs[i] = 0;
    for (uint32_t input = 0, at = 0; input < layer->inputs; input++) {
        if (!encoder->shift && at == row.count) break;
        if (!encoder->shift && row.indices) input = row.indices[at]; /* the zeros between add nothing */
        if (input >= layer->inputs) break;
        double value = at < row.count && (!row.indices || row.indices[at] == input) ? row.values[at++] : 0;
        if (encoder->shift) value -= encoder->shift[input];
        if (encoder->scale) value *= encoder->scale[input];
        squares += value * value;
        add_input(layer, input, value, outputs);
    }
    const double scale = encoder->unit_rows && squares > 0 ? 1 / sqrt(squares) : 1;
    for (uint32_t i = 0; i < layer->outputs; i++) outputs[i] = scale * outputs[i] + (double)layer->biases[i];
}

/* Returns whether the row is finite. */
static bool lift_row(const gembed_train_options *options, const double *outputs, uint32_t width, float *row) {
    const lift_rule rule = lift_rule_of(options, width);
    for (uint32_t i = 0; i < width; i++) row[i] = (float)outputs[i];
    return lift_output(&rule, row, row);
}

gembed_status encoder_apply(const view_encoder *encoder, const gembed_train_options *options,
                            const feature_matrix *features, int32_t threads, float *rows, gembed_error *err) {
    const uint32_t width = encoder->layers[encoder->layer_count - 1].outputs,
                   workers = work_on(threads).threads;
    size_t widest = 0;
    for (uint32_t i = 0; i < encoder->layer_count; i++)
        if (encoder->layers[i].outputs > widest) widest = encoder->layers[i].outputs;
    double *room = allocate(workers, 2 * widest * sizeof *room);
    if (!room) return OUT_OF_MEMORY(err, "embedding the features");
    bool finite = true;
#pragma omp parallel for num_threads(workers) reduction(&& : finite) if (features->rows > 256)
    for (uint32_t row = 0; row < features->rows; row++) {
        double *values = room + 2 * widest * (size_t)omp_get_thread_num(), *next = values + widest;
        apply_first_layer(encoder, matrix_row(features, row), values);
        for (const encoder_layer *layer = encoder->layers + 1; layer < encoder->layers + encoder->layer_count;
             layer++) {
            double *const inputs = values;
            for (uint32_t i = 0; i < layer->outputs; i++) next[i] = (double)layer->biases[i];
            for (uint32_t i = 0; i < layer->inputs; i++)
                add_input(layer, i, inputs[i] < 0 ? 0 : inputs[i], next);
            values = next;
            next = inputs;
        }
        finite = lift_row(options, values, width, rows + (size_t)row * width) && finite;
    }
    free(room);
    return finite ? GEMBED_OK
                  : FAILURE(err, GEMBED_ERROR_INPUT,
                            "some features are so large that their vector is not finite");
}

void encoder_free(view_encoder *encoder) {
    free(encoder->shift);
    free(encoder->scale);
    free(encoder->columns.text);
    for (uint32_t i = 0; i < encoder->layer_count; i++) {
        free(encoder->layers[i].weights);
        free(encoder->layers[i].biases);
    }
    *encoder = (view_encoder){0};
}
