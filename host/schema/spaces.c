#include "schema/spaces.h"

#include <math.h>

#include "base/sized.h"

static const double unit_length_tolerance = 1e-3;

static ball flat_ball(double radius) {
    return (ball){(float)radius, 0.0f};
}

static double flat_depth(double head, double tail_squared) {
    return sqrt(head * head + tail_squared);
}

static ball half_space_ball(double radius) {
    return (ball){(float)sinh(radius), (float)(2 * sinh(radius / 2) * sinh(radius / 2))};
}

static double half_space_depth(double head, double tail_squared) {
    return 2 * asinh(sqrt(((head - 1) * (head - 1) + tail_squared) / (4 * head)));
}

static const char *half_space_fault(const float *row, uint32_t width) {
    (void)width;
    return row[0] <= 0 ? "lies outside the half-space" : NULL;
}

static ball sphere_ball(double radius) {
    return (ball){radius < M_PI ? (float)sin(radius) : 0.0f, (float)(2 * sin(radius / 2) * sin(radius / 2))};
}

static double sphere_depth(double head, double tail_squared) {
    return atan2(sqrt(tail_squared), head);
}

static const char *sphere_fault(const float *row, uint32_t width) {
    const double squares = (double)row[0] * (double)row[0] + row_tail_squared(row, width);
    return fabs(squares - 1) > unit_length_tolerance ? "is not of unit length" : NULL;
}

/* clang-format off */
static const geometry flat = {"cartesian", 0, 0, 0, HUGE_VAL, HUGE_VAL, flat_ball, flat_depth, NULL};
static const geometry half_space = {"half-space", -1, 0, 1, HUGE_VAL, 16, half_space_ball, half_space_depth, half_space_fault};
static const geometry sphere = {"unit-vector", 1, 1, 1, M_PI, HUGE_VAL, sphere_ball, sphere_depth, sphere_fault};

static const encoder_defaults flat_encoders = {HUGE_VAL, {1, 1, 1}, 0};

/* `sgd` is {radius, softmax, separable losses, nodes for each sample in flight}, where a loss has {rate, temperature, threshold} for undirected and then directed graphs.
 *
 * Undirected defaults were tuned on held-out links, and directed ones on reconstructing hierarchies, which
 * wants sharper losses and smaller steps. The samples in flight are what bench/concurrency.py shows to be
 * safe. */
const space_traits space_table[SPACE_COUNT] = {
    [GEMBED_SPACE_HYPERBOLIC] = {"hyperbolic", "in hyperbolic space", &half_space,
        .has_risk = true, .has_theorem = true, .has_relations = true,
        .sgd = {14, {{0.3, 0.35, 0}, {0.8, 0.28, 0}}, {{0.5, 2, 6}, {0.08, 2.5, 25}}, 4},
        .encoders = &(const encoder_defaults){14, {0.5, 0.2, 0.8}, 0}},
    [GEMBED_SPACE_EUCLIDEAN] = {"euclidean", "in Euclidean space", &flat,
        .has_risk = true, .has_theorem = true, .has_relations = true,
        .sgd = {14, {{0.25, 0.55, 0}, {0.2, 0.3, 0}}, {{0.5, 2, 4}, {0.05, 2, 2}}, 4},
        .encoders = &flat_encoders},
    [GEMBED_SPACE_SPHERE] = {"sphere", "on a sphere", &sphere,
        .has_risk = true, .has_theorem = true,
        .sgd = {M_PI, {{0.4, 0.18, 0}, {0.15, 0.08, 0}}, {{0.5, 0.15, 0.2}, {0.05, 0.05, 0.04}}, 32},
        .encoders = &(const encoder_defaults){M_PI, {0.4, 0.4, 0.4}, 0}},
    [GEMBED_SPACE_INNER] = {"inner", "in inner-product space", &flat,
        .similarity = true, .decays = true, .has_risk = true, .has_theorem = true,
        .sgd = {1.5, {{0.7, 0.38, 0}, {0.1, 0.04, 0}}, {{0.4, 0.2, -1.7}, {0.1, 0.04, -1}}, 16},
        .encoders = &(const encoder_defaults){HUGE_VAL, {1, 1, 1}, -2}},
    [GEMBED_SPACE_SIPS] = {"sips", "in shifted inner-product space", &flat,
        .similarity = true, .biased = true, .has_risk = true,
        .sgd = {2, {{0.5, 0.3, 0}, {0.2, 0.07, 0}}, {{0.4, 0.25, -2.2}, {0.1, 0.07, -1.8}}, 0},
        .encoders = &flat_encoders},
    [GEMBED_SPACE_IPDS] = {"ipds", "in indefinite inner-product space", &flat,
        .similarity = true, .indefinite = true, .has_risk = true,
        .sgd = {1.5, {{0.1, 0.8, 0}, {0.3, 0.04, 0}}, {{0.08, 0.4, -1.7}, {0.1, 0.04, -0.5}}, 0},
        .encoders = &flat_encoders},
    [GEMBED_SPACE_WIPS] = {"wips", "in weighted inner-product space", &flat,
        .similarity = true, .weighted = true, .has_risk = true,
        .sgd = {1.5, {{0.7, 0.22, 0}, {0.3, 0.04, 0}}, {{0.4, 0.15, -1.3}, {0.1, 0.04, -0.5}}, 0},
        .encoders = &flat_encoders},
};
/* clang-format on */

const gembed_space cosine_space = GEMBED_SPACE_INNER;

double row_tail_squared(const float *row, uint32_t width) {
    enum { SUMS = 8 }; /* one would wait for each addition */
    double sums[SUMS] = {0}, total = 0.0;
    size_t i = 1;
    for (; i + SUMS <= width; i += SUMS)
        for (size_t k = 0; k < SUMS; k++) sums[k] += (double)row[i + k] * (double)row[i + k];
    for (size_t k = 0; k < SUMS; k++) total += sums[k];
    for (; i < width; i++) total += (double)row[i] * (double)row[i];
    return total;
}

double row_depth(gembed_space space, const float *row, uint32_t width) {
    return geometry_of(space)->depth((double)row[0], row_tail_squared(row, width));
}

const char *gembed_space_name(int32_t space) {
    return space >= 0 && space < SPACE_COUNT ? space_table[space].name : NULL;
}

bool gembed_space_describe(int32_t space, gembed_space_info *info) {
    if (!gembed_space_name(space)) return false;
    const space_traits *traits = &space_table[space];
    sized_export(info, &(gembed_space_info){sizeof *info, traits->name, traits->geometry->diameter,
                                            traits->geometry->curvature, traits->similarity,
                                            traits->encoders != NULL, traits->has_theorem});
    return true;
}
