#include "theory/certificate.h"

static double relative_entropy(double p, double q) {
    return (p > 0 ? p * log(p / q) : 0.0) + (p < 1 ? (1 - p) * (log1p(-p) - log1p(-q)) : 0.0);
}

double upper_by_relative_entropy(moments seen, interval range, double delta) {
    const double span = range.most - range.least;
    if (span <= 0) return range.least;
    const double p = fmin(1, fmax(0, (seen.mean - range.least) / span)), allowed = -log(delta) / seen.count;
    double low = p, high = 1;
    for (int halvings = 0; halvings < 200; halvings++) {
        const double middle = (low + high) / 2;
        *(relative_entropy(p, middle) <= allowed ? &low : &high) = middle;
    }
    return range.least + span * high;
}

double upper_by_bernstein(moments seen, interval range, double delta) {
    if (seen.count < 2) return range.most;
    const double variance = seen.squared_deviations / (seen.count - 1), confidence = log(2 / delta);
    return seen.mean + sqrt(2 * variance * confidence / seen.count) +
           7 * (range.most - range.least) * confidence / (3 * (seen.count - 1));
}

double certified_risk(const exact_loss *loss, moments seen, interval range, double delta) {
    if (loss->zero_one || loss->kind == GEMBED_LOSS_SIGMOID || loss->kind == GEMBED_LOSS_RAMP)
        return upper_by_relative_entropy(seen, range, delta);
    return fmin(upper_by_relative_entropy(seen, range, delta / 2),
                upper_by_bernstein(seen, range, delta / 2));
}

/* Given its edge, a sequence's expected loss is within the range. The first bound is on the mean of those
 * over the edges at hand, and the second takes that mean as one of independent draws. */
double certified_risk_beyond(const exact_loss *loss, moments seen, double edges, interval range,
                             double delta) {
    const moments over_edges = {.count = edges, .mean = certified_risk(loss, seen, range, delta / 2)};
    return upper_by_relative_entropy(over_edges, range, delta / 2);
}
