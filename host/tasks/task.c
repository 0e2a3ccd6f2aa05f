#include "tasks/task.h"

#include "base/error.h"
#include "base/sized.h"
#include "data/graph.h"
#include "data/hierarchy.h"
#include "methods/sgd/options.h"
#include "methods/sgd/relation_options.h"
#include "methods/sgd/shape.h"
#include "methods/sgd/train.h"
#include "tasks/links_ranker.h"

gembed_status task_check_graph(gembed_task task, const gembed_graph *graph, gembed_error *err) {
    if (task != GEMBED_TASK_NONE && graph->info.relations)
        return graph_refuse_relations(graph, "--task", err);
    if (task == GEMBED_TASK_HIERARCHY && !graph->info.closure)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--task hierarchy needs a graph that is read with --closure");
    return task == GEMBED_TASK_LINKS ? links_check_graph(graph, err) : GEMBED_OK;
}

static const struct {
    task_trainer *train;
    task_shape *shape;
    task_filler *fill;
} tasks[] = {[GEMBED_TASK_LINKS] = {links_train, links_shape, links_resolve},
             [GEMBED_TASK_CLASSES] = {classes_train, classes_shape, classes_resolve},
             [GEMBED_TASK_HIERARCHY] = {hierarchy_train, hierarchy_shape, hierarchy_resolve}};

void task_fill_for_vectors(gembed_train_options *options, const gembed_graph_info *graph) {
    if (options->task != GEMBED_TASK_NONE) tasks[options->task].fill(options, graph);
    options->task = GEMBED_TASK_NONE;
    options->guarantee = false;
}

void gembed_train_options_task(gembed_train_options *options, gembed_task task, const gembed_graph *graph) {
    gembed_train_options changed;
    gembed_train_options_init(&changed, sizeof changed);
    if (!gembed_task_name(task) || sized_import(&changed, options, NULL) != GEMBED_OK) return;
    changed.task = task;
    tasks[task].shape(&changed, graph ? &graph->info : &(gembed_graph_info){0});
    sized_export(options, &changed);
}

void gembed_train_options_relations(gembed_train_options *options) {
    gembed_train_options changed;
    gembed_train_options_init(&changed, sizeof changed);
    if (sized_import(&changed, options, NULL) != GEMBED_OK) return;
    changed.relations = true;
    changed.space = GEMBED_SPACE_EUCLIDEAN;
    changed.dim = TRIPLE_DIM;
    changed.negatives = TRIPLE_NEGATIVES;
    sized_export(options, &changed);
}

gembed_task gembed_task_suggest(const gembed_graph *graph) {
    if (graph->info.relations) return GEMBED_TASK_NONE;
    return looks_like_hierarchy(graph, NULL) ? GEMBED_TASK_HIERARCHY : GEMBED_TASK_LINKS;
}

gembed_status gembed_train(const gembed_graph *graph, const gembed_train_options *options,
                           const gembed_monitor *monitor, gembed_model **model, gembed_train_report *report,
                           gembed_error *err) {
    gembed_train_options imported;
    *model = NULL;
    gembed_status status = train_options_import(options, &imported, err);
    if (!options && graph->info.relations) gembed_train_options_relations(&imported);
    if (status == GEMBED_OK) status = train_check_graph(graph, &imported, err);
    if (status == GEMBED_OK) status = task_check_graph(imported.task, graph, err);
    if (status != GEMBED_OK) return status;
    task_trainer *train = imported.task != GEMBED_TASK_NONE ? tasks[imported.task].train : train_vectors;
    return train(graph, &imported, monitor, model, report, err);
}
