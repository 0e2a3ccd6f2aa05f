/* The map from a network's output v into the space and within the radius, with its derivative. As in
 * spaces.h, it gives a row a new head and a factor for its tail, and both depend only on the head and on
 * |tail|^2.
 *
 *   hyperbolic  the point of the hyperboloid above v, once v is shortened to sinh R if it is longer
 *   sphere      the direction of v + (1, 0, ...), moved to the angle R if it lies past it
 *   others      v, shortened to R if it is longer */
#ifndef GEMBED_COMMON_LIFT_H
#define GEMBED_COMMON_LIFT_H

#include <math.h>

#include "common/formula.h"
#include "gembed/train.h"

typedef struct {
    gembed_space space;
    uint32_t width;
    double longest; /* of v: R, or sinh R; on the sphere, sin R */
    double cosine;  /* of R, on the sphere */
} lift_rule;

/* The radius shrinks by more than rounding a row to single precision can add. */
static inline lift_rule lift_rule_of(const gembed_train_options *options, uint32_t width) {
    const bool sphere = options->space == GEMBED_SPACE_SPHERE;
    const double margin = sphere || options->space == GEMBED_SPACE_HYPERBOLIC ? 1e-6 : 0;
    const double radius = sphere && options->radius >= M_PI ? M_PI : options->radius * (1 - 1e-6) - margin;
    const double longest = sphere                                      ? sin(radius)
                           : options->space == GEMBED_SPACE_HYPERBOLIC ? sinh(radius)
                                                                       : radius;
    const lift_rule rule = {options->space, width, longest, sphere ? cos(radius) : 0};
    return rule;
}

/* A number with its derivatives by the head and by |tail|^2. */
typedef struct {
    double value, by_head, by_tail;
} dual;

/* f(x), given f's value and slope there. */
FORMULA dual dual_map(dual x, double value, double slope) {
    const dual mapped = {value, slope * x.by_head, slope * x.by_tail};
    return mapped;
}

/* x + factor * y */
FORMULA dual dual_add(dual x, double factor, dual y) {
    const dual sum = {x.value + factor * y.value, x.by_head + factor * y.by_head,
                      x.by_tail + factor * y.by_tail};
    return sum;
}

FORMULA dual dual_times(dual x, dual y) {
    const dual product = {x.value * y.value, x.by_head * y.value + x.value * y.by_head,
                          x.by_tail * y.value + x.value * y.by_tail};
    return product;
}

FORMULA dual dual_over(dual x, dual y) {
    return dual_times(x, dual_map(y, 1 / y.value, -1 / (y.value * y.value)));
}

/* Never quite 0, so that the origin needs no case of its own. */
FORMULA dual dual_root(dual x) {
    const double root = sqrt(x.value + 1e-16);
    return dual_map(x, root, 0.5 / root);
}

typedef struct {
    dual head, factor;
} lifted;

FORMULA lifted lift_to_sphere(const lift_rule *rule, dual head, dual tail_squared) {
    const dual one = {1, 0, 0}, raised = dual_add(head, 1, one);
    const dual shrink = dual_over(one, dual_root(dual_add(tail_squared, 1, dual_times(raised, raised))));
    const lifted inside = {dual_times(raised, shrink), shrink};
    if (inside.head.value >= rule->cosine) return inside;
    const lifted edge = {{rule->cosine, 0, 0},
                         dual_over(dual_map(one, rule->longest, 0), dual_root(tail_squared))};
    return edge;
}

/* The point (sqrt(1 + |u|^2), u) of the hyperboloid has 1 / h = sqrt(1 + |u|^2) - u_0, and z = h times u's
 * tail. A far point's distance grows as log |v|, so a step of the weights moves it no more than a near
 * one. */
FORMULA lifted lift_to_half_space(lifted flat, dual tail_squared) {
    const dual one = {1, 0, 0};
    const dual rest = dual_add(one, 1, dual_times(tail_squared, dual_times(flat.factor, flat.factor)));
    const dual time = dual_root(dual_add(rest, 1, dual_times(flat.head, flat.head)));
    const dual height = flat.head.value > 0 ? dual_over(dual_add(time, 1, flat.head), rest)
                                            : dual_over(one, dual_add(time, -1, flat.head));
    const lifted point = {height, dual_times(height, flat.factor)};
    return point;
}

FORMULA lifted lift_at(const lift_rule *rule, double first, double other_squares) {
    const dual head = {first, 1, 0}, tail_squared = {other_squares, 0, 1}, one = {1, 0, 0};
    if (rule->space == GEMBED_SPACE_SPHERE) return lift_to_sphere(rule, head, tail_squared);
    const dual length = dual_root(dual_add(tail_squared, 1, dual_times(head, head)));
    const dual factor =
        length.value <= rule->longest ? one : dual_over(dual_map(one, rule->longest, 0), length);
    const lifted flat = {dual_times(head, factor), factor};
    return rule->space == GEMBED_SPACE_HYPERBOLIC ? lift_to_half_space(flat, tail_squared) : flat;
}

/* `row` may be `output`. Returns whether the row is finite. */
FORMULA bool lift_output(const lift_rule *rule, const float *output, float *row) {
    double tail_squared = 0;
    for (uint32_t i = 1; i < rule->width; i++) tail_squared += (double)output[i] * (double)output[i];
    const lifted point = lift_at(rule, (double)output[0], tail_squared);
    row[0] = (float)point.head.value;
    for (uint32_t i = 1; i < rule->width; i++) row[i] = (float)(point.factor.value * (double)output[i]);
    float zero = 0.0f;
    for (uint32_t i = 0; i < rule->width; i++) zero += 0.0f * row[i];
    return zero == 0.0f;
}

#endif
