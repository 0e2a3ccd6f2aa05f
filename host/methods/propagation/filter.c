#include "methods/propagation/filter.h"

#include <math.h>

static const double mu = 0.2, theta = 0.5;

/* Of an eigenvalue of the transition matrix, from -1 to 1. */
static double response(double eigenvalue) {
    const double shifted = 1 - eigenvalue - mu;
    return 1 - exp(-theta * (shifted * shifted / 2 - 1));
}

/* The paper expands the exponential in the square of the shifted Laplacian, which takes 18 products.
 * Interpolating it at Chebyshev points in the eigenvalue itself needs far fewer. */
void filter_coefficients(double coefficients[FILTER_DEGREE + 1]) {
    double points[FILTER_DEGREE + 1];
    for (int i = 0; i <= FILTER_DEGREE; i++) {
        points[i] = cos(M_PI * (i + 0.5) / (FILTER_DEGREE + 1));
        coefficients[i] = response(points[i]);
    }
    /* Newton's divided differences, and then his form multiplied out. */
    for (int order = 1; order <= FILTER_DEGREE; order++)
        for (int i = FILTER_DEGREE; i >= order; i--)
            coefficients[i] = (coefficients[i] - coefficients[i - 1]) / (points[i] - points[i - order]);
    for (int point = FILTER_DEGREE - 1; point >= 0; point--)
        for (int i = point; i < FILTER_DEGREE; i++) coefficients[i] -= points[point] * coefficients[i + 1];
}
