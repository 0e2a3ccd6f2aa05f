/* A CDMCA run's checkpoints: the finished fits of cross-validation, and the solve that is being iterated. */
#ifndef GEMBED_METHODS_CDMCA_STATE_H
#define GEMBED_METHODS_CDMCA_STATE_H

#include "backend/algebra.h"
#include "store/checkpoint.h"

enum { GAMMA_COUNT = 10, ITERATE_PANELS = 3 };

typedef struct {
    checkpoints saved;
    algebra *work;
    uint64_t fits, all_fits;    /* of cross-validation: those that are over, and all */
    double errors[GAMMA_COUNT]; /* their sums */
    double started;             /* moved back by the time of earlier calls */
    double last_chance;         /* to write a checkpoint */
} cdmca_state;

/* All that the iterative solver carries from one iteration to the next. */
typedef struct {
    uint32_t iterations, current, moves;
    uint32_t width;
    double *values;               /* `width` of them, on the host */
    panel panels[ITERATE_PANELS]; /* the basis, and G and H times it; those that are used come first */
} iterate;

/* Starts the clock, and restores cross-validation. If `iterates`, the checkpoint may hold more. */
void cdmca_state_start(cdmca_state *state, algebra *work, uint64_t all_fits, bool iterates);

/* False if there is nothing to resume. */
bool cdmca_state_restore(cdmca_state *state, uint32_t max_iterations, iterate *solver);

/* Reports progress, and writes a checkpoint if one is due or that cancels. `solver` is NULL between two
 * fits. */
void cdmca_state_pause(cdmca_state *state, iterate *solver, double residual);

/* Writes one whether or not it is due, before work that offers no chance. */
void cdmca_state_keep_fits(cdmca_state *state);

#endif
