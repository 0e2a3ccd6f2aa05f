/* What a model is for. Each task has its own file, and task.c lists them. */
#ifndef GEMBED_TASKS_TASK_H
#define GEMBED_TASKS_TASK_H

#include "gembed/train.h"

/* Sets the options that have no automatic value: the space, the dimension and the like. `graph` may be
 * zeroed.
 */
typedef void task_shape(gembed_train_options *options, const gembed_graph_info *graph);

/* gembed_train(), with imported options. */
typedef gembed_status task_trainer(const gembed_graph *graph, const gembed_train_options *options,
                                   const gembed_monitor *monitor, gembed_model **model,
                                   gembed_train_report *report, gembed_error *err);

task_shape links_shape, classes_shape;
task_trainer links_train, classes_train;

#endif
