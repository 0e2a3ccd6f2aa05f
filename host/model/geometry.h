/* Distances between stored rows, in double precision: what is reported, as against what is trained on. */
#ifndef GEMBED_MODEL_GEOMETRY_H
#define GEMBED_MODEL_GEOMETRY_H

#include "gembed/model.h"

/* The distance from the origin: the norm in flat spaces, and the angle from the pole on the sphere. */
double row_depth(gembed_space space, const float *row, uint32_t width);

/* The distance or minus the similarity, in the model's space, of two rows that need not be its own. */
double row_dissimilarity(const gembed_model *model, const float *x, const float *y);

#endif
