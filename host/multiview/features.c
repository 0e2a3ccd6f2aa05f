#include "multiview/features.h"

#include <stdlib.h>

#include "base/sized.h"

void gembed_features_describe(const gembed_features *features, gembed_features_info *info) {
    const feature_matrix *matrix = &features->matrix;
    sized_export(info, &(gembed_features_info){sizeof *info, matrix->rows, matrix->columns,
                                               matrix_value_count(matrix), matrix->offsets != NULL});
}

const char *gembed_features_row_name(const gembed_features *features, uint64_t row) {
    return row < features->names.count ? name_table_name(&features->names, (uint32_t)row) : NULL;
}

void gembed_features_free(gembed_features *features) {
    if (!features) return;
    name_table_free(&features->names);
    free(features->matrix.offsets);
    free(features->matrix.indices);
    free(features->matrix.values);
    free(features->columns.text);
    free(features->label);
    free(features);
}
