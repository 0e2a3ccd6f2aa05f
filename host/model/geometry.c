#include "model/geometry.h"

#include <math.h>

#include "common/exact_distance.h"
#include "gembed/search.h"
#include "model/form.h"

double row_depth(gembed_space space, const float *row, uint32_t width) {
    const double head = (double)row[0];
    double tail_squared = 0.0;
    for (uint32_t i = 1; i < width; i++) tail_squared += (double)row[i] * (double)row[i];
    if (space == GEMBED_SPACE_HYPERBOLIC)
        return 2 * asinh(sqrt(((head - 1) * (head - 1) + tail_squared) / (4 * head)));
    return space == GEMBED_SPACE_SPHERE ? atan2(sqrt(tail_squared), head) : sqrt(head * head + tail_squared);
}

double row_dissimilarity(const gembed_model *model, const float *x, const float *y) {
    const gembed_space space = model->options.space;
    if (space_has_form(space)) return 0.0 - form_similarity(model, x, y);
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
