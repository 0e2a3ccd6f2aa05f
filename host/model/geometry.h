/* Distances between stored rows, in double precision: what is reported, as against what is trained on. */
#ifndef GEMBED_MODEL_GEOMETRY_H
#define GEMBED_MODEL_GEOMETRY_H

#include "gembed/model.h"

/* The distance or minus the similarity, in the model's space, of two rows that need not be its own. */
double row_dissimilarity(const gembed_model *model, const float *x, const float *y);

#endif
