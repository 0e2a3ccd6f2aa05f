#ifndef GEMBED_EVAL_RANKING_H
#define GEMBED_EVAL_RANKING_H

#include "gembed/eval.h"

/* Each array is the caller's, and may be NULL. Entries of what was not ranked stay as they are. */
typedef struct {
    double *precisions; /* each query's average precision, in the model's order of nodes */
    uint32_t *halves;   /* for each arc of the edges, as metrics_add() takes them */
    uint32_t *rivals;   /* for each node of the model */
} ranking_details;

gembed_status eval_options_import(const gembed_eval_options *theirs, gembed_eval_options *options,
                                  gembed_error *err);

/* gembed_evaluate, without the search for leaks. */
gembed_status evaluate_by_query(const gembed_model *model, const gembed_graph *edges,
                                const gembed_eval_options *options, const gembed_monitor *monitor,
                                gembed_ranking *ranking, ranking_details details, gembed_error *err);

#endif
