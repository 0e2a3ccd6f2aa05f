/* A run on a part of a graph, within a stage. */
#ifndef GEMBED_TASKS_TRIAL_H
#define GEMBED_TASKS_TRIAL_H

#include "base/stage.h"
#include "gembed/train.h"

/* gembed_train(). A checkpoint that another trial left is removed. */
gembed_status stage_train(stage *within, const gembed_graph *graph, const gembed_train_options *options,
                          gembed_model **model, gembed_train_report *report, gembed_error *err);

#endif
