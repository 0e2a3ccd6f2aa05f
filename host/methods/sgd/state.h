/* How far a run has come: its totals, its progress, and the checkpoints that hold all of it. */
#ifndef GEMBED_METHODS_SGD_STATE_H
#define GEMBED_METHODS_SGD_STATE_H

#include "backend/device.h"
#include "comm/comm.h"
#include "methods/sgd/plan.h"
#include "methods/sgd/relation_fit.h"
#include "model/model.h"
#include "store/checkpoint.h"

/* A bilinear model's weights and biases as the back ends take them, and the learning of lambda.
 *
 * Every sample pulls on lambda, so no kernel writes it. Each thread adds up its pulls over a range of steps,
 * and lambda moves between ranges. Its steps are normalised, and so are the same at any concurrency. */

typedef struct {
    float coefficients[2 * GEMBED_MAX_DIM]; /* the weights, then the biases */
    float pulls[GEMBED_MAX_DIM];
    float
        held_until[GEMBED_MAX_DIM]; /* a share of the run; 0 until the weight is tried with the other sign */
    float *lambda;                  /* the model's, or NULL if nothing is learned */
    uint64_t batch;                 /* the steps from one move of lambda to the next; 0 if it stays */
    double largest, longest;        /* the limits of a weight, and of lambda's length */
    double squares[GEMBED_MAX_DIM], mass; /* decaying sums of the squared pulls, and of 1 */
} bilinear_fit;

/* Gives the model its first lambda, if it has one. Does nothing in a space that is not bilinear. */
void bilinear_fit_start(bilinear_fit *fit, const train_plan *plan, gembed_model *model);

/* Moves lambda by the pulls of a range that has been taken. */
void bilinear_fit_step(bilinear_fit *fit, const train_plan *plan, const train_range *range);

typedef struct {
    train_plan plan;
    comm *comm;
    const name_table *names; /* of all ranks' nodes */
    device on;
    uint32_t threads; /* for work on the host */
    uint64_t cap;     /* on the rows and tables that are trained at once */
    bool in_parts;
    checkpoints saved;
    const gembed_monitor *monitor;
    gembed_error *err;

    /* All that a run changes. The model and the cache are of this rank's nodes. */
    gembed_model *model;
    uint32_t *negative_cache;
    bilinear_fit fit;
    relation_fit maps;
    uint64_t step, rows_written;
    uint64_t final_steps; /* those that the reported loss is the mean of */
    double final_loss, seconds;

    double clock;        /* when `seconds` was last brought up to date */
    double last_seconds; /* of the last range */
    double last_loss;
} train_state;

/* The steps from the next up to `end`, or to where a phase of the run ends before that. */
train_range train_state_range(const train_state *state, uint64_t end);

/* What a back end trains. Before there is a model, it has only the sizes. */
train_memory train_state_memory(train_state *state);

/* Counts a range as taken, and moves lambda. Fails if the run has diverged. */
gembed_status train_state_advance(train_state *state, const train_range *range, const train_totals *totals);

/* Tells the monitor how far the run is. */
gembed_status train_state_report(const train_state *state);

/* Says what to change. */
gembed_status train_state_diverged(const train_state *state);

/* The model's rows and the cache must be up to date. */
gembed_status train_state_save(train_state *state);

/* Writes the finished model of all ranks. */
gembed_status train_state_save_model(train_state *state, const char *path);

/* From the checkpoint or the finished model that was found, into a state that is ready for step 0. */
gembed_status train_state_restore(train_state *state);

#endif
