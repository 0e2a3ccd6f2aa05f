#include "model/coordinates.h"

#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "common/exact_distance.h"
#include "gembed/search.h"
#include "model/model.h"

double row_dissimilarity(const gembed_model *model, const float *x, const float *y) {
    const gembed_space space = model->options.space;
    if (space_is_bilinear(space)) return 0.0 - bilinear_similarity(model, x, y);
    pair_sums pair = no_pair_sums();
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

const char *gembed_coords_name(int32_t coords) {
    static const char *const names[] = {"poincare", "lorentz", "tangent", "half-space"};
    return (size_t)coords < sizeof names / sizeof *names ? names[coords] : NULL;
}

gembed_status model_check_coords(const gembed_model *model, gembed_coords coords, gembed_error *err) {
    if (coords == GEMBED_COORDS_DEFAULT) return GEMBED_OK;
    if (!gembed_coords_name(coords))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "unknown coordinates %d", coords);
    if (curves_negatively(model->options.space)) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                   "--coords %s is for hyperbolic models, and this one's space is %s",
                   gembed_coords_name(coords), gembed_space_name(model->options.space));
}

gembed_status model_require_context(const gembed_model *model, gembed_error *err) {
    if (model->context) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                   "the model has no context table: it was trained without --context");
}

size_t gembed_model_vector_size(const gembed_model *model, gembed_coords coords) {
    if (model_check_coords(model, coords, NULL) != GEMBED_OK) return 0;
    return (size_t)model->width + (coords == GEMBED_COORDS_LORENTZ);
}

/* The hyperboloid's point is (|row|^2 + 1, |row|^2 - 1, 2z) / 2h, and the ball's is its last part over 1 +
 * x0. It takes doubles: near the rim of the ball, floats cannot tell far-apart points from each other. */
static void from_half_space(const float *row, uint32_t dim, gembed_coords coords, double *vector) {
    double h = (double)row[0];
    double z2 = 0;
    for (uint32_t i = 1; i < dim; i++) z2 += (double)row[i] * (double)row[i];
    double divisor = coords == GEMBED_COORDS_LORENTZ ? 2 * h : (h + 1) * (h + 1) + z2;
    if (coords == GEMBED_COORDS_LORENTZ) *vector++ = (h * h + 1 + z2) / divisor;
    vector[0] = ((h - 1) * (h + 1) + z2) / divisor;
    for (uint32_t i = 1; i < dim; i++) vector[i] = 2 * (double)row[i] / divisor;
}

void row_vector(const gembed_model *model, const float *row, gembed_coords coords, double *vector) {
    if (curves_negatively(model->options.space) && !keeps_half_space(model, coords))
        from_half_space(row, model->width, coords, vector);
    else
        for (uint32_t i = 0; i < model->width; i++) vector[i] = (double)row[i];
    if (coords == GEMBED_COORDS_TANGENT)
        set_length(vector, model->width, row_depth(model->options.space, row, model->width));
}

double length_of(const double *vector, uint32_t size) {
    double squares = 0;
    for (uint32_t i = 0; i < size; i++) squares += vector[i] * vector[i];
    return sqrt(squares);
}

void set_length(double *vector, uint32_t size, double length) {
    const double now = length_of(vector, size);
    for (uint32_t i = 0; now > 0 && i < size; i++) vector[i] *= length / now;
}

void model_flat_vector(const gembed_model *model, uint32_t node, double *vector) {
    const bool hyperbolic = curves_negatively(model->options.space);
    model_vector(model, node, hyperbolic ? GEMBED_COORDS_TANGENT : GEMBED_COORDS_DEFAULT, vector);
}

static gembed_status read_vector(const gembed_model *model, const float *rows, uint64_t node,
                                 gembed_coords coords, double *vector, size_t capacity, gembed_error *err) {
    gembed_status status = model_check_coords(model, coords, err);
    if (status != GEMBED_OK) return status;
    if (node >= model->names.count)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "the model has no node %" PRIu64, node);
    size_t size = gembed_model_vector_size(model, coords);
    if (capacity < size)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "a vector needs room for %zu numbers, not %zu", size,
                       capacity);
    row_vector(model, rows + node * model->width, coords, vector);
    return GEMBED_OK;
}

gembed_status gembed_model_vector(const gembed_model *model, uint64_t node, gembed_coords coords,
                                  double *vector, size_t capacity, gembed_error *err) {
    return read_vector(model, model->rows, node, coords, vector, capacity, err);
}

gembed_status gembed_model_context_vector(const gembed_model *model, uint64_t node, gembed_coords coords,
                                          double *vector, size_t capacity, gembed_error *err) {
    const gembed_status status = model_require_context(model, err);
    return status == GEMBED_OK ? read_vector(model, model->context, node, coords, vector, capacity, err)
                               : status;
}

static gembed_status read_vectors(const gembed_model *model, const float *rows, gembed_coords coords,
                                  double *vectors, size_t capacity, gembed_error *err) {
    const gembed_status status = model_check_coords(model, coords, err);
    if (status != GEMBED_OK) return status;
    const size_t nodes = model->names.count, size = gembed_model_vector_size(model, coords);
    if (!vectors || capacity < nodes * size)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%zu vectors of %zu need room for %zu numbers, not %zu",
                       nodes, size, nodes * size, vectors ? capacity : 0);
    for (size_t node = 0; node < nodes; node++)
        row_vector(model, rows + node * model->width, coords, vectors + node * size);
    return GEMBED_OK;
}

gembed_status gembed_model_vectors(const gembed_model *model, gembed_coords coords, double *vectors,
                                   size_t capacity, gembed_error *err) {
    return read_vectors(model, model->rows, coords, vectors, capacity, err);
}

gembed_status gembed_model_context_vectors(const gembed_model *model, gembed_coords coords, double *vectors,
                                           size_t capacity, gembed_error *err) {
    const gembed_status status = model_require_context(model, err);
    return status == GEMBED_OK ? read_vectors(model, model->context, coords, vectors, capacity, err) : status;
}
