/* The imbalance nu of a slot: the largest eigenvalue of the sum of P_ij E_ij^2. In Euclidean space that
 * matrix is twice the Laplacian of P + P', and in the others it is diagonal. */
#ifndef GEMBED_THEORY_IMBALANCE_H
#define GEMBED_THEORY_IMBALANCE_H

#include "backend/device.h"
#include "gembed/bound.h"
#include "theory/slot_distribution.h"

/* Up to these node counts the exact value is worth its cubic time. */
enum { MAX_DENSE_NODES_ON_CPU = 1024, MAX_DENSE_NODES_ON_GPU = 4096 };

/* For any space but the Euclidean one. */
gembed_nu imbalance_diagonal(const slot_distribution *distribution, gembed_space space);

gembed_status imbalance_dense(const slot_distribution *distribution, const device *on, gembed_nu *nu,
                              gembed_error *err);

gembed_status imbalance_iterative(const slot_distribution *distribution, uint32_t threads,
                                  const gembed_monitor *monitor, gembed_nu *nu, gembed_error *err);

/* Proposition 1 as printed. It is NaN where the paper's assumptions do not hold. */
double imbalance_closed_form(const gembed_graph *graph, const gembed_train_options *options,
                             bool is_positive);

#endif
