#ifndef GEMBED_METHODS_SGD_TRAIN_H
#define GEMBED_METHODS_SGD_TRAIN_H

#include "gembed/train.h"

/* Refuses a graph and options of which only one has relations. */
gembed_status train_check_graph(const gembed_graph *graph, const gembed_train_options *options,
                                gembed_error *err);

/* The descent of gembed_train(), with nothing that a task adds. The options have been imported. */
gembed_status train_vectors(const gembed_graph *graph, const gembed_train_options *options,
                            const gembed_monitor *monitor, gembed_model **model, gembed_train_report *report,
                            gembed_error *err);

/* The same for a model that, like its checkpoints, has the ranker and the figures of `fitted`. */
gembed_status train_vectors_beside(const gembed_model *fitted, const gembed_graph *graph,
                                   const gembed_train_options *options, const gembed_monitor *monitor,
                                   gembed_model **model, gembed_train_report *report, gembed_error *err);

#endif
