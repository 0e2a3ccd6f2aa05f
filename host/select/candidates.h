/* From a caller's options to the list of candidates. */
#ifndef GEMBED_SELECT_CANDIDATES_H
#define GEMBED_SELECT_CANDIDATES_H

#include "select/rules.h"

struct gembed_selection {
    gembed_selection_info info;
    ranked_candidate *candidates; /* info.candidates of them */
};

typedef struct {
    gembed_select_options options; /* its `train` is NULL */
    gembed_train_options train;    /* with the default space, dimension and radius */
    bool first_release;            /* it goes on from a checkpoint of release 0.1.0 */
} select_request;

/* Copies a caller's options (the defaults if NULL) and checks all but the lists' entries. */
gembed_status select_request_import(const gembed_select_options *theirs, select_request *request,
                                    gembed_error *err);

/* With the defaults of release 0.1.0, whose checkpoints go on with them. */
select_request as_first_released(select_request request);

/* Makes a selection whose candidates have no figures yet. Free it even on failure. */
gembed_status selection_create(const select_request *request, const gembed_monitor *monitor,
                               gembed_selection **selection, gembed_error *err);

gembed_train_options options_of_candidate(const gembed_train_options *shared,
                                          const gembed_candidate *candidate);

/* Sets all that a run measures to NaN. */
void clear_scores(gembed_candidate *candidate);

#endif
