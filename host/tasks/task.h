/* What a model is for. Each task has its own file, and task.c lists them. */
#ifndef GEMBED_TASKS_TASK_H
#define GEMBED_TASKS_TASK_H

#include "gembed/train.h"

/* Sets the options that have no automatic value: the space, the dimension and the like. `graph` may be
 * zeroed. */
typedef void task_shape(gembed_train_options *options, const gembed_graph_info *graph);

/* gembed_train(), with imported options. */
typedef gembed_status task_trainer(const gembed_graph *graph, const gembed_train_options *options,
                                   const gembed_monitor *monitor, gembed_model **model,
                                   gembed_train_report *report, gembed_error *err);

/* Fills the automatic options. */
typedef void task_filler(gembed_train_options *options, const gembed_graph_info *graph);

/* The options of a plain run that trains the task's vectors, and nothing else of it. */
task_filler task_fill_for_vectors;

/* Refuses a graph that the task cannot take. */
gembed_status task_check_graph(gembed_task task, const gembed_graph *graph, gembed_error *err);
gembed_status links_check_graph(const gembed_graph *graph, gembed_error *err);

task_filler classes_resolve;
task_shape links_shape, classes_shape, hierarchy_shape;
task_trainer links_train, classes_train, hierarchy_train;

#endif
