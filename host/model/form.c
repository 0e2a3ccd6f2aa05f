#include "model/form.h"

#include <math.h>

const float *gembed_model_lambda(const gembed_model *model) {
    return model->lambda;
}

double form_largest_weight(const gembed_model *model) {
    double largest = 0;
    for (uint32_t i = 0; i < model->width; i++) largest = fmax(largest, fabs((double)form_weight(model, i)));
    return largest;
}

double form_similarity(const gembed_model *model, const float *x, const float *y) {
    double sum = 0;
    for (uint32_t i = 0; i < model->width; i++)
        sum += (double)form_weight(model, i) * ((double)x[i] * (double)y[i]) +
               (double)form_bias(model, i) * ((double)x[i] + (double)y[i]);
    return sum;
}

void model_query_row(const gembed_model *model, const float *row, float *query) {
    const bool transforms = space_is_bilinear(model->options.space) && !model->lambda;
    for (uint32_t i = 0; i < model->width; i++)
        query[i] = transforms ? form_weight(model, i) * row[i] + form_bias(model, i) : row[i];
}
