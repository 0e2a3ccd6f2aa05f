/* The losses, and the strength with which each pair of a sample pulls. A strength is the loss's derivative by
 * the pair's dissimilarity, times the temperature; positive strengths attract. */
#ifndef GEMBED_COMMON_LOSSES_H
#define GEMBED_COMMON_LOSSES_H

#include "common/real.h"
#include "gembed/train.h"

/* Stands for the dissimilarity of a masked slot when the least one is sought. */
#define FAR_AWAY 1e30f

/* The Poisson loss holds for means up to e^4, and no pair's strength is greater than that. */
#define POISSON_MAX_LOG_MEAN 4.0f
#define POISSON_MAX_MEAN 54.59815f

FORMULA real dissimilarity(bool squared, real distance) {
    return squared ? distance * distance : distance;
}

/* Its derivative by the distance. */
FORMULA real dissimilarity_slope(bool squared, real distance) {
    return squared ? 2.0f * distance : real_of(1.0f);
}

/* A slot's term in the softmax, relative to the sample's nearest pair so that none overflows. */
FORMULA real softmax_term(real weight, real delta, real min_delta, float inverse_temperature) {
    return weight * real_exp(real_min((min_delta - delta) * inverse_temperature, real_of(0.0f)));
}

FORMULA real softmax_strength(real term, real total, real_mask is_positive) {
    return real_select(is_positive, total - term, -term) / total;
}

FORMULA real softmax_loss(real total, real positive_delta, real min_delta, float inverse_temperature) {
    return real_log(total) + (positive_delta - min_delta) * inverse_temperature;
}

typedef struct {
    real loss;
    real strength;
} slot_loss;

/* A separable loss: g(x) for a positive pair and g(-x) for a negative one, with x = (delta - threshold) / t.
 * The Poisson loss is x and e^-x instead; past the largest mean the first is flat and the second straight. */
FORMULA slot_loss separable_loss(gembed_loss loss, real weight, real delta, float threshold,
                                 float inverse_temperature, real_mask is_positive) {
    const real zero = real_of(0.0f), one = real_of(1.0f);
    real sign = real_select(is_positive, one, -one);
    real x = sign * (delta - threshold) * inverse_temperature;
    real value, slope;
    if (loss == GEMBED_LOSS_HINGE) {
        value = real_max(1.0f + x, zero);
        slope = real_select(x > -1.0f, one, zero);
    } else if (loss == GEMBED_LOSS_RAMP) {
        value = real_clamp(1.0f + x, 0.0f, 1.0f);
        slope = real_select(real_abs(x + 0.5f) < 0.5f, one, zero);
    } else if (loss == GEMBED_LOSS_POISSON) {
        real excess = -sign * x - POISSON_MAX_LOG_MEAN;
        real mean = POISSON_MAX_MEAN * real_exp(real_min(excess, zero));
        value = real_select(is_positive, real_max(x, real_of(-POISSON_MAX_LOG_MEAN)),
                            mean + POISSON_MAX_MEAN * real_max(excess, zero));
        slope = real_select(is_positive, real_select(excess < 0.0f, one, zero), mean);
    } else {
        real decay = real_exp(-real_abs(x));
        real larger = 1.0f / (1.0f + decay);
        real sigmoid = real_select(x > 0.0f, larger, decay * larger);
        value = loss == GEMBED_LOSS_SIGMOID ? sigmoid : real_max(x, zero) - real_log(larger);
        slope = loss == GEMBED_LOSS_SIGMOID ? decay * larger * larger : sigmoid;
    }
    /* Minima and maxima drop a NaN, and the loss is how divergence is noticed. */
    slot_loss slot = {weight * value + 0.0f * x, weight * sign * slope};
    return slot;
}

/* Most negatives pull too weakly to be worth a write. A strength under `smallest` is raised to it with
 * probability strength / smallest and dropped otherwise, which keeps its mean. `chance` is uniform on (0,
 * 1). */
FORMULA real thin_strength(real strength, float smallest, real chance) {
    real size = real_abs(strength);
    real raised = real_max(size, real_of(smallest));
    return real_select(size > smallest * chance, real_select(strength < 0.0f, -raised, raised),
                       real_of(0.0f));
}

#endif
