/* From eigenvectors to a model. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "multiview/cdmca_problem.h"

/* The first linked node that is at least this far out, relative to the furthest, is on the positive side. The
 * furthest itself would not do: symmetric data has one on each side, and rounding would choose. */
static const double SIGN_SHARE = 0.618;

/* What gives a component the right sign, and sum m y^2 = 1. */
static double component_factor(const pencil *p, const double *points, size_t stride) {
    double squares = 0, furthest = 0;
    for (size_t node = 0; node < p->nodes; node++) {
        const double y = points[node * stride];
        squares += p->masses[node] * y * y;
        if (p->masses[node] > 0) furthest = fmax(furthest, fabs(y));
    }
    for (size_t node = 0; node < p->nodes && squares > 0; node++)
        if (p->masses[node] > 0 && fabs(points[node * stride]) >= SIGN_SHARE * furthest)
            return copysign(1 / sqrt(squares), points[node * stride]);
    return 0;
}

static gembed_status make_encoder(const pencil *p, uint32_t view, eigenpairs components,
                                  const double *factors, view_encoder *encoder, gembed_error *err) {
    const feature_matrix *features = p->blocks->features[view];
    const size_t first = p->blocks->first_column[view], dim = components.count;
    const gembed_status status = encoder_add_layer(encoder, features->columns, components.count, err);
    if (status != GEMBED_OK) return status;
    const encoder_layer *layer = &encoder->layers[0];
    double biases[GEMBED_MAX_DIM] = {0};
    for (size_t i = 0; i < features->columns; i++)
        for (size_t k = 0; k < dim; k++) {
            const float weight = layer->weights[i * dim + k] =
                (float)(components.vectors[(first + i) * dim + k] * p->scales[first + i] * factors[k]);
            if (!isfinite(weight))
                return FAILURE(err, GEMBED_ERROR_INPUT,
                               "feature %zu of view %u is too small for its weight to be stored; rescale it",
                               i + 1, view + 1);
            biases[k] -= p->means[first + i] * (double)weight;
        }
    if (features->offsets) {
        for (size_t k = 0; k < dim; k++) layer->biases[k] = (float)biases[k];
        return GEMBED_OK;
    }
    encoder->shift = allocate(features->columns, sizeof(double));
    if (!encoder->shift) return OUT_OF_MEMORY(err, "an encoder");
    memcpy(encoder->shift, p->means + first, features->columns * sizeof(double));
    return GEMBED_OK;
}

static gembed_status start_model(const cdmca_problem *problem, eigenpairs components, double gamma,
                                 gembed_model **model, gembed_error *err) {
    gembed_train_options options;
    gembed_train_options_init(&options, sizeof options);
    options.space = GEMBED_SPACE_EUCLIDEAN;
    options.dim = (int32_t)components.count;
    options.radius = (double)INFINITY;
    options.seed = problem->options.seed;
    const gembed_status status = view_set_model(&problem->views, &options, model, err);
    if (status != GEMBED_OK) return status;
    gembed_model *made = *model;
    made->info.method = GEMBED_METHOD_CDMCA;
    model_record_graph(made, &problem->views.links->info, 0);
    made->gamma = gamma;
    made->eigenvalues = allocate(components.count, sizeof(double));
    if (!made->eigenvalues) return OUT_OF_MEMORY(err, "the model");
    memcpy(made->eigenvalues, components.values, components.count * sizeof(double));
    return GEMBED_OK;
}

void cdmca_make_model(const cdmca_problem *problem, const pencil *p, eigenpairs components, double gamma,
                      gembed_model **model) {
    algebra *work = p->work;
    const size_t dim = components.count;
    double *points = algebra_host_array(work, p->nodes * dim, sizeof *points), factors[GEMBED_MAX_DIM];
    pencil_project(p, components.vectors, components.count, points);
    if (work->status == GEMBED_OK) work->status = start_model(problem, components, gamma, model, work->err);
    if (work->status != GEMBED_OK) return;
    gembed_model *made = *model;
    for (size_t k = 0; k < dim; k++) factors[k] = component_factor(p, points + k, dim);
    const uint32_t *first_node = p->blocks->first_node;
    for (uint32_t view = 0; view < made->info.views && work->status == GEMBED_OK; view++) {
        work->status = make_encoder(p, view, components, factors, &made->encoders[view], work->err);
        if (work->status == GEMBED_OK)
            work->status =
                encoder_apply(&made->encoders[view], &made->options, p->blocks->features[view],
                              problem->options.threads, made->rows + first_node[view] * dim, work->err);
    }
    for (size_t node = first_node[made->info.views]; node < p->nodes; node++)
        for (size_t k = 0; k < dim; k++)
            made->rows[node * dim + k] = (float)(points[node * dim + k] * factors[k]);
}

const double *gembed_model_eigenvalues(const gembed_model *model) {
    return model->eigenvalues;
}

double gembed_model_gamma(const gembed_model *model) {
    return model->eigenvalues ? model->gamma : (double)NAN;
}
