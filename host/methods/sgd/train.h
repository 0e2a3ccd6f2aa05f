#ifndef GEMBED_METHODS_SGD_TRAIN_H
#define GEMBED_METHODS_SGD_TRAIN_H

#include "gembed/train.h"

/* The descent of gembed_train(), with nothing that a task adds. The options have been imported. */
gembed_status train_vectors(const gembed_graph *graph, const gembed_train_options *options,
                            const gembed_monitor *monitor, gembed_model **model, gembed_train_report *report,
                            gembed_error *err);

#endif
