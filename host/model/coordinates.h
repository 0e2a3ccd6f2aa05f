/* From the rows that the kernels hold to the coordinates that users ask for. */
#ifndef GEMBED_MODEL_COORDINATES_H
#define GEMBED_MODEL_COORDINATES_H

#include "gembed/export.h"
#include "gembed/model.h"
#include "model/model.h"

/* In double precision, the distance or minus the similarity, in the model's space, of two rows that need not
 * be its own. */
double row_dissimilarity(const gembed_model *model, const float *x, const float *y);

enum { MAX_VECTOR_SIZE = GEMBED_MAX_DIM + 1 };

gembed_status model_check_coords(const gembed_model *model, gembed_coords coords, gembed_error *err);
gembed_status model_require_context(const gembed_model *model, gembed_error *err);

static inline bool keeps_half_space(const gembed_model *model, gembed_coords coords) {
    return coords == GEMBED_COORDS_HALF_SPACE || (coords == GEMBED_COORDS_DEFAULT && model->info.relations);
}

/* A row of either of the model's tables, in coordinates that are already checked. */
void row_vector(const gembed_model *model, const float *row, gembed_coords coords, double *vector);

static inline void model_vector(const gembed_model *model, uint32_t node, gembed_coords coords,
                                double *vector) {
    row_vector(model, model_row(model, node), coords, vector);
}

/* `width` numbers that may be averaged: in hyperbolic space the logarithmic map at the origin, and else the
 * row. */
void model_flat_vector(const gembed_model *model, uint32_t node, double *vector);

double length_of(const double *vector, uint32_t size);

/* A zero vector stays. */
void set_length(double *vector, uint32_t size, double length);

#endif
