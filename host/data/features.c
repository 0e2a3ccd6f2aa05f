#include "data/features.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/sized.h"

const char *column_name_at(const column_names *names, uint32_t column) {
    const char *name = names->text;
    for (; column > 0; column--) name = column_name_after(name);
    return name;
}

gembed_status column_names_copy(const column_names *names, column_names *copy, gembed_error *err) {
    *copy = (column_names){0};
    if (!names->text) return GEMBED_OK;
    char *text = allocate(names->bytes, 1);
    if (!text) return OUT_OF_MEMORY(err, "the columns' names");
    *copy = (column_names){memcpy(text, names->text, names->bytes), names->bytes};
    return GEMBED_OK;
}

bool column_names_are_valid(const column_names *names, uint32_t columns) {
    size_t count = 0;
    for (size_t at = 0; at < names->bytes; at++) count += names->text[at] == '\0';
    return count > 0 && count == columns && names->text[names->bytes - 1] == '\0' &&
           utf8_valid_prefix(names->text, names->bytes) == names->bytes;
}

bool column_names_count_up(const column_names *names) {
    unsigned next = names->text[0] == '1';
    for (const char *name = names->text; name < names->text + names->bytes; name = column_name_after(name)) {
        char number[sizeof "4294967295"];
        snprintf(number, sizeof number, "%u", next++);
        if (strcmp(name, number) != 0) return false;
    }
    return true;
}

void gembed_features_describe(const gembed_features *features, gembed_features_info *info) {
    const feature_matrix *matrix = &features->matrix;
    sized_export(info, &(gembed_features_info){sizeof *info, matrix->rows, matrix->columns,
                                               matrix_value_count(matrix), matrix->offsets != NULL});
}

const char *gembed_features_row_name(const gembed_features *features, uint64_t row) {
    return row < features->names.count ? name_table_name(&features->names, (uint32_t)row) : NULL;
}

int64_t gembed_features_find_row(const gembed_features *features, const char *name) {
    return name_table_find(&features->names, name, strlen(name));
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

gembed_status matrix_one_hot(uint32_t count, feature_matrix *matrix, gembed_error *err) {
    *matrix = (feature_matrix){count, count, allocate_zeroed(count + 1ULL, sizeof(uint64_t)),
                               allocate(count, sizeof(uint32_t)), allocate(count, sizeof(double))};
    if (!matrix->offsets || !matrix->indices || !matrix->values) return OUT_OF_MEMORY(err, "a one-hot view");
    for (uint32_t row = 0; row < count; row++) {
        matrix->offsets[row + 1] = row + 1;
        matrix->indices[row] = row;
        matrix->values[row] = 1;
    }
    return GEMBED_OK;
}

bool matrix_is_one_hot(const feature_matrix *matrix) {
    if (!matrix->offsets) return false;
    for (uint32_t row = 0; row < matrix->rows; row++)
        if (matrix->offsets[row + 1] != row + 1ULL || matrix->values[row] != matrix->values[0]) return false;
    return true;
}
