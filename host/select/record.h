/* A selection's checkpoints. One holds the results of the finished trials, and the trial that is running
 * keeps its own beside it. */
#ifndef GEMBED_SELECT_RECORD_H
#define GEMBED_SELECT_RECORD_H

#include "data/graph.h"
#include "select/candidates.h"
#include "store/checkpoint.h"

/* Where a selection stands, apart from its figures. */
typedef struct {
    uint64_t rounds;   /* that are over */
    uint64_t next;     /* in the running round, the candidate to train */
    uint64_t warned;   /* 1 once the budget has cut runs */
    double last_share; /* of a full run, that the latest round's runs take */
    double overhead;   /* the seconds of one run, apart from its steps */
} select_position;

/* A zeroed one is safe to close. It points into itself, so it must not move. */
typedef struct {
    checkpoints saved;
    char trial_output[PATH_MAX];
    gembed_checkpoint_options of_trials;
    uint64_t candidates, max_queries;
    /* As they stood before the running trial, with the candidates in the order of the lists. */
    select_position at;
    uint64_t queries, validation_queries, test_queries, shortened;
    double test[3], *figures, *precisions;
    char device[sizeof((gembed_selection_info *)0)->device];
    double started; /* of the budget, which the time of earlier calls moves back */
    double done;
    bool in_trials;
    gembed_error *err;
} select_record;

/* Whether there is a checkpoint of this very request, which asks to resume it. */
bool record_resumes(const gembed_graph *graph, const select_request *request);

/* Takes the options for checkpoints out of the request, whose trials must never get them. */
gembed_status record_open(select_record *self, const gembed_graph *graph, select_request *request,
                          const gembed_selection *selection, const gembed_monitor *monitor,
                          gembed_error *err);

/* Call once the candidates have room for their precisions. When resuming, it gives them their figures. */
gembed_status record_start(select_record *self, const gembed_graph *validation, select_request *request,
                           gembed_selection *selection, select_position *at);

/* Call between two trials. `selection` must be in the order of the lists. */
void record_take_candidates(select_record *self, const select_request *request,
                            const gembed_selection *selection, select_position at, double done);
void record_take_test(select_record *self, const gembed_selection_info *info);

/* Call before each trial. It writes what was last taken, and lets the request's trials keep checkpoints. */
gembed_status record_before_trial(select_record *self, select_request *request);

/* Takes the selection's status and gives the call's: a cancellation writes a checkpoint. */
gembed_status record_close(select_record *self, gembed_status status);

#endif
