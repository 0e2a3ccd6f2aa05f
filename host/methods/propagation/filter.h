/* ProNE's band-pass filter (Zhang, Dong, Wang, Tang and Ding, IJCAI 2019), as a polynomial. */
#ifndef GEMBED_METHODS_PROPAGATION_FILTER_H
#define GEMBED_METHODS_PROPAGATION_FILTER_H

/* It is within 5e-5 of the filter, whose values reach 0.65. */
enum { FILTER_DEGREE = 5 };

/* Of the powers of the transition matrix, from the 0th. */
void filter_coefficients(double coefficients[FILTER_DEGREE + 1]);

#endif
