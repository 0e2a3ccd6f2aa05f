/* A model's form as the back ends take it, and the learning of lambda.
 *
 * Every sample pulls on lambda, so no kernel writes it. Each thread adds up its pulls over a range of steps,
 * and lambda moves between ranges. Its steps are normalised, and so are the same at any concurrency. */
#ifndef GEMBED_TRAIN_FORM_FIT_H
#define GEMBED_TRAIN_FORM_FIT_H

#include "model/model.h"
#include "train/plan.h"

typedef struct {
    float form[2 * GEMBED_MAX_DIM]; /* the weights, then the biases */
    float pulls[GEMBED_MAX_DIM];
    float
        held_until[GEMBED_MAX_DIM]; /* a share of the run; 0 until the weight is tried with the other sign */
    float *lambda;                  /* the model's, or NULL if nothing is learned */
    uint64_t batch;                 /* the steps from one move of lambda to the next; 0 if it stays */
    double largest, longest;        /* the limits of a weight, and of lambda's length */
    double squares[GEMBED_MAX_DIM], mass; /* decaying sums of the squared pulls, and of 1 */
} form_fit;

/* Gives the model its first lambda, if it has one. Does nothing in a space without a form. */
void form_fit_start(form_fit *fit, const train_plan *plan, gembed_model *model);

/* Moves lambda by the pulls of a range that has been taken. */
void form_fit_step(form_fit *fit, const train_plan *plan, const train_range *range);

#endif
