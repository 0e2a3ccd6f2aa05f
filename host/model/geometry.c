#include "model/geometry.h"

#include <math.h>

#include "common/exact_distance.h"
#include "gembed/search.h"
#include "model/form.h"

double row_dissimilarity(const gembed_model *model, const float *x, const float *y) {
    const gembed_space space = model->options.space;
    if (space_is_bilinear(space)) return 0.0 - form_similarity(model, x, y);
    pair_sums pair = {0};
    for (uint32_t i = 0; i < model->width; i++) pair_sums_add(&pair, (double)x[i], (double)y[i]);
    return exact_distance(space, pair, (double)x[0], (double)y[0]);
}

double gembed_model_dissimilarity(const gembed_model *model, uint64_t source, uint64_t target) {
    if (source >= model->names.count || target >= model->names.count) return (double)NAN;
    return row_dissimilarity(model, model_row(model, (uint32_t)source),
                             model_target_row(model, (uint32_t)target));
}

double gembed_model_depth(const gembed_model *model, uint64_t node) {
    if (node >= model->names.count) return (double)NAN;
    return row_depth(model->options.space, model_row(model, (uint32_t)node), model->width);
}
