/* The four spaces: distance, direction, step and projection. docs/reference/training.md derives them.
 *
 * A row's first number is its head and the others are its tail. Hyperbolic rows are points (h, z) of the
 * upper half-space, sphere rows are unit vectors with the pole first, and flat rows are plain coordinates. A
 * back end sums over a row in its own way, and everything else is here. */
#ifndef GEMBED_COMMON_SPACES_H
#define GEMBED_COMMON_SPACES_H

#include "common/real.h"
#include "common/train_job.h"

/* Added under square roots, so that coincident points have no direction instead of 0/0. */
#define COINCIDENT_SQUARED 1e-12f
/* The same for antipodal points, where rounding is larger. */
#define ANTIPODAL_SQUARED 1e-6f

/* One coordinate of the vector that leads from one row toward another. */
FORMULA real space_offset(gembed_space space, real from, real to) {
    return space == GEMBED_SPACE_INNER ? to : to - from;
}

/* One coordinate's share of a pair's measure: the squared chord, or the inner product. */
FORMULA real space_term(gembed_space space, real x, real y) {
    return space == GEMBED_SPACE_INNER ? x * y : (y - x) * (y - x);
}

typedef struct {
    real distance; /* minus the inner product in that space */
    real sine;     /* sinh, sin or the distance itself, by curvature; never 0 */
    real versine;  /* cosh - 1, 1 - cos, or 0 */
} separation;

FORMULA separation space_separation(gembed_space space, real measure, real head_x, real head_y) {
    separation pair = {-measure, real_of(1.0f), real_of(0.0f)};
    if (space == GEMBED_SPACE_HYPERBOLIC) {
        pair.versine = measure / (2.0f * head_x * head_y);
        pair.sine = real_sqrt((pair.versine + COINCIDENT_SQUARED) * (pair.versine + 2.0f));
        pair.distance = real_log(1.0f + pair.versine + pair.sine);
    } else if (space == GEMBED_SPACE_EUCLIDEAN) {
        pair.sine = real_sqrt(measure + COINCIDENT_SQUARED);
        pair.distance = pair.sine;
    } else if (space == GEMBED_SPACE_SPHERE) {
        real half_cosine_squared = real_max(1.0f - 0.25f * measure, real_of(ANTIPODAL_SQUARED));
        pair.versine = 0.5f * measure;
        pair.sine = real_sqrt((measure + COINCIDENT_SQUARED) * half_cosine_squared);
        pair.distance = 2.0f * real_asin(real_min(0.5f * real_sqrt(measure), real_of(1.0f)));
    }
    return pair;
}

/* A tangent vector as two weights: one on the offset to the other row, and one that curvature adds. The pulls
 * of several pairs on a row add up. */
typedef struct {
    real along;
    real bend;
} pull;

/* `strength` times minus the gradient of the distance, at the row that is not `head_other`'s. */
FORMULA pull space_pull(gembed_space space, separation pair, real head_other, real strength) {
    real unit = strength / pair.sine;
    pull toward = {space == GEMBED_SPACE_HYPERBOLIC ? unit / head_other : unit, unit * pair.versine};
    return toward;
}

/* One coordinate of a row's weighted offset when it is paired with itself, as `skipgram` allows. Only an
 * inner product then changes with the row, and from both sides. */
FORMULA real space_self_offset(gembed_space space, real own, real strength) {
    return 2.0f * strength * space_offset(space, own, own);
}

/* One coordinate of the tangent vector, from the weighted offsets and the row's own coordinate. */
FORMULA real space_tangent(gembed_space space, real offsets, real bend, real own, real_mask is_head) {
    if (space == GEMBED_SPACE_HYPERBOLIC) return real_select(is_head, offsets + bend, offsets);
    return space == GEMBED_SPACE_SPHERE ? offsets + bend * own : offsets;
}

/* The strength with which one pair moves a row: at most 1, and never past the pair's midpoint. */
FORMULA real space_pair_strength(gembed_space space, separation pair, real strength) {
    strength = real_clamp(strength, -1.0f, 1.0f);
    return space == GEMBED_SPACE_INNER ? strength : real_min(strength, 0.5f * pair.distance);
}

/* A row's new head, and a factor for its tail. */
typedef struct {
    real head;
    real factor;
} row_change;

/* Moves a row along a tangent vector w no longer than 1: the new tail is tail + factor * w. In hyperbolic
 * space this follows the geodesic for asinh |w|; on the sphere, for atan |w| once projected. */
FORMULA row_change space_step(gembed_space space, real head, real tangent_head, real length_squared) {
    row_change step = {head + tangent_head, real_of(1.0f)};
    if (space == GEMBED_SPACE_HYPERBOLIC) {
        step.head = head / (real_sqrt(1.0f + length_squared) - tangent_head);
        step.factor = step.head;
    }
    return step;
}

/* The same for any tangent vector, which counts as no longer than 1. */
FORMULA row_change space_limited_step(gembed_space space, real head, real tangent_head, real length_squared) {
    if (!real_any(length_squared > 1.0f)) return space_step(space, head, tangent_head, length_squared);
    real shortening = 1.0f / real_sqrt(real_max(length_squared, real_of(1.0f)));
    row_change step =
        space_step(space, head, shortening * tangent_head, real_min(length_squared, real_of(1.0f)));
    step.factor *= shortening;
    return step;
}

FORMULA real_mask space_is_outside(gembed_space space, ball limit, real head, real tail_squared) {
    if (space == GEMBED_SPACE_HYPERBOLIC)
        return (head - 1.0f) * (head - 1.0f) + tail_squared > 2.0f * limit.versine * head;
    if (space == GEMBED_SPACE_SPHERE) /* sin(R - r) < 0, which holds its accuracy near both poles */
        return head * limit.sine < real_sqrt(tail_squared) * (1.0f - limit.versine);
    return head * head + tail_squared > limit.sine * limit.sine;
}

/* The point at the radius on the geodesic from the origin to a row outside it. */
FORMULA row_change space_boundary(gembed_space space, ball limit, real head, real tail_squared) {
    row_change edge;
    if (space == GEMBED_SPACE_HYPERBOLIC) {
        real versine = ((head - 1.0f) * (head - 1.0f) + tail_squared) / (2.0f * head);
        real sine = real_sqrt(versine * (versine + 2.0f));
        real cosine = versine + 1.0f;
        float limit_cosine = limit.versine + 1.0f;
        /* sinh(r - R), without the cancellation of its usual form */
        real excess =
            (versine - limit.versine) * (cosine + limit_cosine) / (sine * limit_cosine + cosine * limit.sine);
        /* Far out, the factor must round to exactly 1 or rows drift along the edge. A GPU's fast division
         * gives that for 1 / 1, and not for every x / x. */
        edge.factor = 1.0f / (1.0f + excess * head / limit.sine);
        edge.head = head * sine / limit.sine * edge.factor;
    } else if (space == GEMBED_SPACE_SPHERE) {
        real_mask has_direction = tail_squared > 1e-30f; /* the antipode has none, and goes to the pole */
        edge.head = real_select(has_direction, real_of(1.0f - limit.versine), real_of(1.0f));
        edge.factor = real_select(has_direction, limit.sine / real_sqrt(tail_squared), real_of(0.0f));
    } else {
        edge.factor = limit.sine / real_sqrt(head * head + tail_squared);
        edge.head = head * edge.factor;
    }
    return edge;
}

/* The nearest point of the space within the radius: the new tail is factor * tail. */
FORMULA row_change space_project(gembed_space space, ball limit, real head, real tail_squared) {
    row_change kept = {head, real_of(1.0f)};
    if (space == GEMBED_SPACE_SPHERE) {
        kept.factor = 1.0f / real_sqrt(head * head + tail_squared);
        kept.head = head * kept.factor;
    }
    real_mask outside = space_is_outside(space, limit, head, tail_squared);
    if (!real_any(outside)) return kept;
    row_change edge = space_boundary(space, limit, head, tail_squared);
    row_change projected = {real_select(outside, edge.head, kept.head),
                            real_select(outside, edge.factor, kept.factor)};
    return projected;
}

/* Whether space_project() changes the row. Such a row is stored, never added to: several samples' corrections
 * would add up too, and throw it out on the other side. */
FORMULA real_mask space_projects(gembed_space space, ball limit, real head, real tail_squared) {
    return space == GEMBED_SPACE_SPHERE ? real_of(0.0f) < 1.0f
                                        : space_is_outside(space, limit, head, tail_squared);
}

/* One end of a pair, moved on its own: new tail = tail + factor * tangent of `toward`. */
typedef struct {
    pull toward;
    row_change step;
} pair_move;

FORMULA pair_move space_pair_move(gembed_space space, separation pair, real head, real head_other,
                                  real strength) {
    strength = space_pair_strength(space, pair, strength);
    pair_move move;
    move.toward = space_pull(space, pair, head_other, strength);
    real offset = move.toward.along * space_offset(space, head, head_other);
    real_mask always = real_of(0.0f) < 1.0f;
    real tangent_head = space_tangent(space, offset, move.toward.bend, head, always);
    move.step = space_step(space, head, tangent_head, strength * strength);
    return move;
}

#endif
