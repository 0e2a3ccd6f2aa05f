/* What a checkpoint holds of a run that trains encoders, and which run that is. */
#ifndef GEMBED_METHODS_PMVGE_STATE_H
#define GEMBED_METHODS_PMVGE_STATE_H

#include "methods/pmvge/trainer.h"
#include "store/checkpoint.h"

/* The fit may be long if the search has not overfitted. */
enum { SEARCHING, FITTING, FITTING_LONG };

/* How far the run has come, apart from its trainer. */
typedef struct {
    uint64_t fitting; /* one of those */
    uint64_t validation_nodes;
    uint64_t search_steps; /* at the search's latest check */
    uint64_t best_step;
    double min_error, best_error; /* 1 - AUC: the lowest of any check, and that of the best step */
    double final_loss;            /* summed over the fit's last steps */
    double seconds;
} pmvge_state;

run_identity pmvge_identity(const pmvge_plan *plan);

/* `model` is the one of the trainer's parameters. */
gembed_status pmvge_save(checkpoints *saved, pmvge_state *state, pmvge_trainer *trainer,
                         const gembed_model *model, double done);

/* The state says which trainer to open, so the two are restored in turn. */
gembed_status pmvge_restore_state(const checkpoints *saved, pmvge_state *state, gembed_error *err);
gembed_status pmvge_restore_trainer(checkpoints *saved, uint64_t min_step, uint64_t max_step,
                                    pmvge_trainer *trainer);

#endif
