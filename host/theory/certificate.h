/* What an expected loss is under, with probability 1 - delta, given independent draws of it. */
#ifndef GEMBED_THEORY_CERTIFICATE_H
#define GEMBED_THEORY_CERTIFICATE_H

#include "theory/setting.h"

/* Welford's running moments. Start them at 0. */
typedef struct {
    double count, mean, squared_deviations;
} moments;

static inline void moments_add(moments *seen, double value) {
    const double step = value - seen->mean;
    seen->mean += step / ++seen->count;
    seen->squared_deviations += step * (value - seen->mean);
}

/* Hoeffding (1963), in its relative-entropy form. */
double upper_by_relative_entropy(moments seen, interval range, double delta);

/* Maurer and Pontil (2009), which is tighter where the range is far wider than the spread. */
double upper_by_bernstein(moments seen, interval range, double delta);

/* The first for a bounded loss; otherwise the lesser of the two, each at half of delta. */
double certified_risk(const exact_loss *loss, moments seen, interval range, double delta);

/* The same for all edges of the kind of which the sequences were drawn from only so many. */
double certified_risk_beyond(const exact_loss *loss, moments seen, double edges, interval range,
                             double delta);

#endif
