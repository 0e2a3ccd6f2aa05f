#include "methods/pmvge/inputs.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"

/* Features count as words if there are this many, and a row has under this share of them. */
enum { WIDE_COLUMNS = 32 };
static const double word_share = 0.2;

static const char doing[] = "scaling the features";

static uint32_t column_of(feature_row row, uint32_t at) {
    return row.indices ? row.indices[at] : at;
}

static uint32_t count_nonzeros(feature_row row) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < row.count; at++) count += row.values[at] != 0;
    return count;
}

static double mean_nonzeros(const feature_matrix *matrix, const uint8_t *trained) {
    double nonzeros = 0, rows = 0;
    for (uint32_t row = 0; row < matrix->rows; row++) {
        if (trained && !trained[row]) continue;
        nonzeros += count_nonzeros(matrix_row(matrix, row));
        rows++;
    }
    return nonzeros / fmax(1, rows);
}

bool inputs_generalise(const gembed_features *features) {
    const feature_matrix *matrix = &features->matrix;
    return matrix->columns < matrix->rows || mean_nonzeros(matrix, NULL) > 1;
}

/* Of a column's values about its shift, by Welford's method. Without a shift the mean stays 0. */
typedef struct {
    double mean, squares, min, max;
} column_summary;

/* Columns get the same range, and a mean variance of 1. Equal variances would magnify a column that is seldom
 * other than 0. A constant one gets the scale 0. */
static gembed_status scale_columns(const feature_matrix *matrix, const uint8_t *trained, bool centred,
                                   view_encoder *encoder, gembed_error *err) {
    column_summary *columns = allocate_zeroed(matrix->columns, sizeof *columns);
    double *scale = encoder->scale = allocate(matrix->columns, sizeof *scale);
    if (centred) encoder->shift = allocate(matrix->columns, sizeof *encoder->shift);
    const bool has_room = columns && scale && (encoder->shift || !centred);
    double rows = 0, variances = 0, varying = 0;
    for (uint32_t number = 0; has_room && number < matrix->rows; number++) {
        if (!trained[number]) continue;
        const feature_row row = matrix_row(matrix, number);
        rows++;
        for (uint32_t at = 0; at < row.count; at++) {
            column_summary *column = &columns[column_of(row, at)];
            const double value = row.values[at], gap = value - column->mean;
            if (centred) column->mean += gap / rows;
            column->squares += gap * (value - column->mean);
            column->min = centred && rows == 1 ? value : fmin(column->min, value);
            column->max = centred && rows == 1 ? value : fmax(column->max, value);
        }
    }
    for (uint32_t i = 0; has_room && i < matrix->columns; i++) {
        const double deviation = sqrt(columns[i].squares / rows), range = columns[i].max - columns[i].min;
        scale[i] = deviation > 0 && range > 0 ? 1 / range : 0;
        if (centred) encoder->shift[i] = columns[i].mean;
        if (isinf(deviation)) scale[i] = (double)NAN; /* which the conversion reports */
        variances += pow(deviation * scale[i], 2);
        varying += scale[i] > 0;
    }
    for (uint32_t i = 0; has_room && varying > 0 && i < matrix->columns; i++)
        scale[i] *= sqrt(varying / variances);
    free(columns);
    return has_room ? GEMBED_OK : OUT_OF_MEMORY(err, doing);
}

static double scaled_value(const view_encoder *encoder, feature_row row, uint32_t at) {
    const uint32_t column = column_of(row, at);
    return (row.values[at] - (encoder->shift ? encoder->shift[column] : 0)) *
           (encoder->scale ? encoder->scale[column] : 1);
}

/* Returns whether single precision holds it. */
static bool convert_row(const view_encoder *encoder, feature_row row, uint32_t number, view_inputs *inputs) {
    double squares = 0;
    for (uint32_t at = 0; at < row.count; at++)
        squares += scaled_value(encoder, row, at) * scaled_value(encoder, row, at);
    const double factor = encoder->unit_rows && squares > 0 ? 1 / sqrt(squares) : 1;
    if (!(squares * factor * factor < 1e60)) return false;
    size_t end = inputs->offsets ? inputs->offsets[number] : (size_t)number * inputs->stride;
    for (uint32_t at = 0; at < row.count; at++) {
        if (inputs->offsets && row.values[at] == 0) continue;
        if (inputs->offsets) inputs->indices[end] = column_of(row, at);
        inputs->values[end++] = (float)(factor * scaled_value(encoder, row, at));
    }
    return true;
}

static gembed_status lay_out(const feature_matrix *matrix, bool sparse, view_inputs *inputs,
                             gembed_error *err) {
    inputs->stride = padded(sparse ? 1 : matrix->columns);
    if (sparse) {
        inputs->offsets = allocate_zeroed((size_t)matrix->rows + 1, sizeof *inputs->offsets);
        if (!inputs->offsets) return OUT_OF_MEMORY(err, doing);
        for (uint32_t row = 0; row < matrix->rows; row++) {
            const uint32_t count = count_nonzeros(matrix_row(matrix, row));
            inputs->offsets[row + 1] = inputs->offsets[row] + count;
            if (count > inputs->stride) inputs->stride = padded(count);
        }
        inputs->indices = allocate(inputs_value_count(inputs), sizeof *inputs->indices);
    }
    inputs->values = allocate_zeroed(inputs_value_count(inputs), sizeof *inputs->values);
    return inputs->values && (inputs->indices || !sparse) ? GEMBED_OK : OUT_OF_MEMORY(err, doing);
}

static bool are_words(const feature_matrix *matrix, double nonzeros) {
    return matrix->columns >= WIDE_COLUMNS && nonzeros < word_share * matrix->columns;
}

static feature_kind kind_of(const feature_matrix *matrix, double nonzeros) {
    if (nonzeros < 4 || matrix->columns < WIDE_COLUMNS) return FEW_FEATURES;
    return are_words(matrix, nonzeros) ? MANY_WORDS : MANY_MEASUREMENTS;
}

feature_kind inputs_kind(const gembed_features *features, const uint8_t *trained) {
    return kind_of(&features->matrix, mean_nonzeros(&features->matrix, trained));
}

/* The more words a row has, the more of them it can spare, and the more easily it is learned by heart. */
static double default_dropout(const feature_matrix *matrix, double nonzeros, double of_measurements) {
    const feature_kind kind = kind_of(matrix, nonzeros);
    if (kind == MANY_WORDS) return fmin(0.8, round(20 * nonzeros / (nonzeros + 20)) / 20);
    return kind == MANY_MEASUREMENTS ? of_measurements : 0;
}

gembed_status inputs_prepare(const gembed_features *features, const uint8_t *trained,
                             const gembed_encoder_options *options, double measurement_dropout,
                             view_encoder *encoder, view_inputs *inputs, gembed_error *err) {
    const feature_matrix *matrix = &features->matrix;
    const double nonzeros = mean_nonzeros(matrix, trained);
    const bool words = are_words(matrix, nonzeros);
    const gembed_scaling usual = words ? GEMBED_SCALING_UNIT : GEMBED_SCALING_COLUMNS;
    const gembed_scaling scaling = options->scaling == GEMBED_SCALING_AUTO ? usual : options->scaling;
    const bool sparse = matrix->offsets || (words && scaling != GEMBED_SCALING_COLUMNS);
    *inputs = (view_inputs){matrix->rows, matrix->columns,
                            .dropout = isnan(options->dropout)
                                           ? default_dropout(matrix, nonzeros, measurement_dropout)
                                           : options->dropout};
    inputs->unit_rows = encoder->unit_rows = scaling == GEMBED_SCALING_UNIT;
    gembed_status status = lay_out(matrix, sparse, inputs, err);
    if (status == GEMBED_OK && scaling == GEMBED_SCALING_COLUMNS)
        status = scale_columns(matrix, trained, !sparse, encoder, err);
    for (uint32_t row = 0; row < matrix->rows && status == GEMBED_OK; row++)
        if (!convert_row(encoder, matrix_row(matrix, row), row, inputs))
            status =
                FAILURE(err, GEMBED_ERROR_INPUT, "%s: the features of \"%.100s\" are too large; rescale them",
                        features->label, name_table_name(&features->names, row));
    return status;
}

gembed_status inputs_for_free_nodes(uint32_t count, view_inputs *inputs, gembed_error *err) {
    *inputs = (view_inputs){count,
                            count,
                            padded(1),
                            .offsets = allocate_zeroed((size_t)count + 1, sizeof(uint64_t)),
                            .indices = allocate(count, sizeof(uint32_t)),
                            .values = allocate(count, sizeof(float))};
    if (!inputs->offsets || !inputs->indices || !inputs->values) return OUT_OF_MEMORY(err, "the free nodes");
    for (uint32_t node = 0; node < count; node++) {
        inputs->offsets[node + 1] = node + 1;
        inputs->indices[node] = node;
        inputs->values[node] = 1;
    }
    return GEMBED_OK;
}

void inputs_free(view_inputs *inputs) {
    free(inputs->offsets);
    free(inputs->indices);
    free(inputs->values);
    *inputs = (view_inputs){0};
}
