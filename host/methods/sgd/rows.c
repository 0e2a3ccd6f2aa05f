#include "methods/sgd/rows.h"

#include <float.h>
#include <string.h>

#include "base/finite.h"
#include "model/coordinates.h"
#include "model/model.h"

/* Free inner products grow in proportion to themselves, and would spend a short run on leaving 0. */
static const double start_radius = 1e-3, free_start_radius = 0.1;
enum { PARALLEL_FROM_NODES = 20000 };
/* Large enough to survive rounding at the default radius. */
static const double neighbour_distance = 0.1;
/* In a unit vector's squared length: more than rounding gives, and less than a model file allows. */
static const double mixed_length_error = 5e-4;

static double uniform_direction(uint64_t seed, uint32_t node, uint32_t width, float *row) {
    const uint64_t key = direction_key(seed, node);
    int16_t drawn[GEMBED_MAX_DIM + 4];
    for (size_t quad = 0; 4 * quad < width; quad++) {
        const uint64_t bits = uniform_quad(key, (uint32_t)quad);
        memcpy(drawn + 4 * quad, &bits, sizeof bits);
    }
    uint64_t squares = 0;
    for (size_t i = 0; i < width; i++) squares += (uint32_t)(drawn[i] * drawn[i]);
    const unit_scale unit = direction_scale(drawn[0], (double)squares - drawn[0] * drawn[0]);
    for (size_t i = 0; i < width; i++) row[i] = unit.scale * (float)drawn[i];
    return unit.tail;
}

/* A vector of length 1. Returns the length of its tail. */
static double random_direction(uint64_t seed, uint32_t node, uint32_t width, float *row) {
    if (width >= NEARLY_ROUND_WIDTH) return uniform_direction(seed, node, width, row);
    row_quad quads[NEARLY_ROUND_WIDTH / 4];
    for (uint32_t quad = 0; 4 * quad < width; quad++) quads[quad] = normal_quad(seed, node, width, quad);
    memcpy(row, quads, width * sizeof *row);
    const unit_scale unit = direction_scale(row[0], row_tail_squared(row, width));
    for (size_t i = 0; i < width; i++) row[i] *= unit.scale;
    return unit.tail;
}

static void change_row(float *row, uint32_t width, row_change change) {
    row[0] = change.head;
    if (change.factor == 1.0f) return;
    for (size_t i = 1; i < width; i++) row[i] *= change.factor;
}

first_rows first_rows_of(const gembed_train_options *options) {
    const gembed_space space = options->space;
    const bool unbounded = traits_of(space)->similarity && isinf(options->radius);
    return (first_rows){.space = space,
                        .width = row_width(space, options->dim),
                        .seed = options->seed,
                        .origin_head = geometry_of(space)->origin_head,
                        .length =
                            (float)(unbounded ? free_start_radius : fmin(start_radius, options->radius / 2)),
                        .spreads = curves_positively(space),
                        .radius = options->radius};
}

void rows_start(gembed_model *model, uint32_t first, uint32_t stride, uint32_t threads) {
    const first_rows rule = first_rows_of(&model->options);
#pragma omp parallel for num_threads(threads) if (model->names.count > PARALLEL_FROM_NODES)
    for (uint32_t node = 0; node < model->names.count; node++) {
        float *row = model->rows + (size_t)node * model->width;
        const double tail = random_direction(rule.seed, first + node * stride, model->width, row);
        change_row(row, model->width, first_row_change(&rule, row[0], tail));
        if (model->context)
            memcpy(model->context + (size_t)node * model->width, row, model->width * sizeof *row);
    }
}

void context_start(gembed_model *model, const gembed_model *earlier, uint32_t threads) {
    const uint32_t known = earlier->names.count;
#pragma omp parallel for num_threads(threads) if (model->names.count > PARALLEL_FROM_NODES)
    for (size_t node = 0; node < model->names.count; node++)
        memcpy(model->context + node * model->width,
               (node < known ? earlier->context : model->rows) + node * model->width,
               model->width * sizeof(float));
}

static void project_row(gembed_space space, ball limit, float *row, uint32_t width) {
    change_row(row, width, space_project(space, limit, row[0], (float)row_tail_squared(row, width)));
}

void row_start_beside(gembed_model *model, uint32_t node, uint32_t other) {
    const gembed_space space = model->options.space;
    const float length = (float)(neighbour_distance * fmin(1, model->options.radius)),
                *from = model_row(model, other);
    float *row = model->rows + (size_t)node * model->width;
    random_direction(model->options.seed, node, model->width, row);
    const row_change step = space_step(space, from[0], length * row[0], length * length);
    row[0] = step.head;
    for (uint32_t i = 1; i < model->width; i++) row[i] = from[i] + step.factor * length * row[i];
    project_row(space, ball_of(space, model->options.radius), row, model->width);
}

void row_limit_depth(gembed_model *model, uint32_t node, double depth) {
    project_row(model->options.space, ball_of(model->options.space, depth),
                model->rows + (size_t)node * model->width, model->width);
}

void row_follow(gembed_space space, ball limit, uint32_t width, const float *from, const float *to,
                float *row) {
    const size_t bytes = width * sizeof *row;
    if (memcmp(from, to, bytes) == 0) return;
    if (memcmp(from, row, bytes) == 0) {
        memcpy(row, to, bytes);
        return;
    }
    const float scale = curves_negatively(space) ? row[0] / from[0] : 1.0f; /* keeps the move's length */
    for (uint32_t i = 0; i < width; i++) row[i] += scale * (to[i] - from[i]);
    if (curves_negatively(space)) row[0] = scale * to[0];
    project_row(space, limit, row, width);
}

/* Returns whether the row is now finite and within the radius. */
static bool finish_row(gembed_space space, double radius, ball limit, float *row, uint32_t width) {
    if (isinf(radius)) return all_finite(row, width);
    const float head = row[0];
    const double tail = row_tail_squared(row, width);
    const row_change change = space_project(space, limit, head, (float)tail);
    const bool stays = change.head == head && change.factor == 1.0f;
    if (!stays) change_row(row, width, change);
    double depth = stays ? geometry_of(space)->depth((double)head, tail) : row_depth(space, row, width);
    for (int bit = 0; bit < FLT_MANT_DIG - 1 && depth > radius; bit++) {
        project_row(space, ball_of(space, radius * (1.0 - ldexp((double)FLT_EPSILON, bit))), row, width);
        depth = row_depth(space, row, width);
    }
    return depth <= radius;
}

bool rows_finish(gembed_model *model, const uint8_t *fixed, uint32_t threads) {
    const gembed_space space = model->options.space;
    const double radius = model->options.radius;
    const ball limit = ball_of(space, radius);
    bool sound = true;
#pragma omp parallel for num_threads(threads) reduction(&& : sound) if (model->names.count > PARALLEL_FROM_NODES)
    for (size_t node = 0; node < model->names.count; node++) {
        if (fixed && fixed[node]) continue;
        const size_t first = node * model->width;
        sound = sound && finish_row(space, radius, limit, model->rows + first, model->width) &&
                (!model->context || finish_row(space, radius, limit, model->context + first, model->width));
    }
    return sound;
}

void rows_mend(gembed_model *model, uint32_t threads) {
    if (!curves_positively(model->options.space)) return; /* elsewhere any mixture is a point */
    const ball limit = ball_of(model->options.space, model->options.radius);
    float *const tables[] = {model->rows, model->context, NULL};
    for (float *const *rows = tables; *rows; rows++) {
#pragma omp parallel for num_threads(threads) if (model->names.count > PARALLEL_FROM_NODES)
        for (size_t node = 0; node < model->names.count; node++) {
            float *row = *rows + node * model->width;
            if (fabs(row_tail_squared(row, model->width) + (double)(row[0] * row[0]) - 1) >
                mixed_length_error)
                project_row(model->options.space, limit, row, model->width);
        }
    }
}
