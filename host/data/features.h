#ifndef GEMBED_DATA_FEATURES_H
#define GEMBED_DATA_FEATURES_H

#include <string.h>

#include "data/names.h"
#include "gembed/core.h"
#include "gembed/features.h"

/* What a header calls the columns of a view's features. */

/* A name for each column, end to end, each with its NUL. A name may be empty or repeated. A zeroed one says
 * that the columns have no names. */
typedef struct {
    char *text;
    size_t bytes;
} column_names;

static inline const char *column_name_after(const char *name) {
    return name + strlen(name) + 1;
}

const char *column_name_at(const column_names *names, uint32_t column);

gembed_status column_names_copy(const column_names *names, column_names *copy, gembed_error *err);

/* Whether the text is that of so many names, in UTF-8. */
bool column_names_are_valid(const column_names *names, uint32_t columns);

/* Whether they are 0, 1, 2... or 1, 2, 3..., and so tell no more than the columns' places do. */
bool column_names_count_up(const column_names *names);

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

/* A feature for each row. Its arrays are to be freed after a failure too. */
gembed_status matrix_one_hot(uint32_t count, feature_matrix *matrix, gembed_error *err);

/* Whether each row has one value, and each is the same. */
bool matrix_is_one_hot(const feature_matrix *matrix);

#endif
