/* Training a candidate and ranking with it, as a part of a stage that has one line of progress. */
#ifndef GEMBED_SELECT_TRIAL_H
#define GEMBED_SELECT_TRIAL_H

#include "base/stage.h"
#include "gembed/eval.h"
#include "select/candidates.h"

/* The epochs of a full run on this graph, and the samples in one of them. */
double full_epochs(const select_request *request, const gembed_graph *graph);
double samples_per_epoch(const select_request *request, const gembed_graph *graph);

gembed_status trial_train(stage *within, const select_request *request, const gembed_candidate *candidate,
                          const gembed_graph *graph, double epochs, gembed_model **model,
                          gembed_train_report *report, gembed_error *err);

/* `precisions` is NULL or has room for max_queries. Every model gets the same queries. */
gembed_status trial_rank(stage *within, const select_request *request, const gembed_model *model,
                         const gembed_graph *edges, const gembed_graph *known, gembed_ranking *ranking,
                         double *precisions, gembed_error *err);

size_t max_queries(const select_request *request, const gembed_graph *edges);

#endif
