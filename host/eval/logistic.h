/* L2-regularised logistic regression for several labels at once, on one matrix of features. */
#ifndef GEMBED_EVAL_LOGISTIC_H
#define GEMBED_EVAL_LOGISTIC_H

#include "backend/algebra.h"

typedef struct {
    const device *on;
    const resident_matrix *features; /* the last column is all ones, and its weight is not regularised */
    uint32_t rows, columns;
    uint32_t label_count;
    const bool *has_label; /* `rows` of them for each label */
    double regularization;
    /* Called between steps, so that the caller can report progress and cancel. */
    gembed_status (*pause)(void *context, gembed_error *err);
    void *context;
} logistic_problem;

/* Gives each label `columns` weights, and counts the labels that stopped short of their optimum. A label that
 * no row has, or that all have, has none: it gets the lowest or highest score there is. */
gembed_status logistic_fit(const logistic_problem *problem, double *weights, uint32_t *unconverged,
                           gembed_error *err);

#endif
