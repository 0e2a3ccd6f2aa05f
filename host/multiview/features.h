#ifndef GEMBED_MULTIVIEW_FEATURES_H
#define GEMBED_MULTIVIEW_FEATURES_H

#include "gembed/features.h"
#include "graph/names.h"
#include "multiview/column_names.h"

/* Dense, row after row; or sparse, in compressed rows whose indices ascend from 0. */
typedef struct {
    uint32_t rows, columns;
    uint64_t *offsets; /* rows + 1 of them; NULL if dense */
    uint32_t *indices;
    double *values;
} feature_matrix;

struct gembed_features {
    name_table names; /* one for each row */
    feature_matrix matrix;
    column_names columns;
    char *label; /* the file's name, for messages */
};

typedef struct {
    uint32_t count;
    const uint32_t *indices; /* NULL if dense */
    const double *values;
} feature_row;

static inline feature_row matrix_row(const feature_matrix *matrix, uint32_t row) {
    if (!matrix->offsets)
        return (feature_row){matrix->columns, NULL, matrix->values + (size_t)row * matrix->columns};
    const uint64_t first = matrix->offsets[row];
    return (feature_row){(uint32_t)(matrix->offsets[row + 1] - first), matrix->indices + first,
                         matrix->values + first};
}

static inline uint64_t matrix_value_count(const feature_matrix *matrix) {
    return matrix->offsets ? matrix->offsets[matrix->rows] : (uint64_t)matrix->rows * matrix->columns;
}

#endif
