/* `sips`, `ipds` and `wips` are one form: the sum over the coordinates of weight x y + bias (x + y). */
#ifndef GEMBED_MODEL_FORM_H
#define GEMBED_MODEL_FORM_H

#include "model/model.h"

/* 1 for the last coordinate of `sips`, and otherwise 0. */
static inline float form_bias(const gembed_model *model, uint32_t coordinate) {
    return traits_of(model->options.space)->biased && coordinate + 1 == model->width ? 1.0f : 0.0f;
}

static inline float form_weight(const gembed_model *model, uint32_t coordinate) {
    if (model->lambda) return model->lambda[coordinate];
    if (coordinate + (uint32_t)model->options.negative_dims >= model->width) return -1.0f;
    return 1.0f - form_bias(model, coordinate);
}

/* The largest size of a weight. */
double form_largest_weight(const gembed_model *model);

double form_similarity(const gembed_model *model, const float *x, const float *y);

/* Writes what a ranking takes for the query `row`, which `query` may be. With `sips` and `ipds`, its inner
 * product with a row is their similarity, less the query's own bias. Otherwise it is a copy: lambda would
 * round it, and so goes in the job. */
void model_query_row(const gembed_model *model, const float *row, float *query);

#endif
