/* The operands of linear algebra in double precision. Their pointers are to the device's memory. */
#ifndef GEMBED_COMMON_ALGEBRA_JOB_H
#define GEMBED_COMMON_ALGEBRA_JOB_H

#include <stddef.h>

#include "common/formula.h"

/* A matrix or a part of one, row after row. */
typedef struct {
    double *values;
    uint32_t rows, columns;
    uint32_t stride; /* from one row to the next */
} panel;

/* Compressed rows. Without offsets and indices it is diagonal, and without values its entries are 1. */
typedef struct {
    const uint64_t *offsets;
    const uint32_t *indices;
    const double *values;
} sparse_matrix;

/* result = left * right, added to what it held if `adds`. */
typedef struct {
    sparse_matrix left; /* with as many rows as the result */
    panel right, result;
    bool adds;
} sparse_product;

FORMULA uint64_t sparse_row_start(const sparse_matrix *matrix, uint32_t row) {
    return matrix->offsets ? matrix->offsets[row] : row;
}

FORMULA double sparse_value(const sparse_matrix *matrix, uint64_t entry) {
    return matrix->values ? matrix->values[entry] : 1.0;
}

/* The row of the right operand that an entry multiplies. */
FORMULA const double *sparse_partner(const sparse_product *product, uint64_t entry) {
    const uint64_t row = product->left.offsets ? product->left.indices[entry] : entry;
    return product->right.values + row * product->right.stride;
}

#endif
