/* The trials of --task links: they choose the radius, and give the ranker its examples. */
#ifndef GEMBED_TASKS_LINKS_RANKER_H
#define GEMBED_TASKS_LINKS_RANKER_H

#include "gembed/train.h"

/* Fills what is automatic, but for a radius that the trials will choose, and the rate that goes with it. */
void links_resolve(gembed_train_options *options, const gembed_graph_info *graph);

bool is_tried_radius(double radius);

/* Completes the options. The model has the ranker, and vectors that have seen most of the graph. */
gembed_status fit_on_trials(const gembed_graph *graph, gembed_train_options *options,
                            const gembed_monitor *monitor, gembed_model **model, gembed_error *err);

#endif
