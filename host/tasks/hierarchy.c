/* A hierarchy: its closure with the direct edges weighted, so that parents can be told from other ancestors.
 */
#include "gembed/hierarchy.h"
#include "base/error.h"
#include "data/graph.h"
#include "methods/sgd/options.h"
#include "methods/sgd/shape.h"
#include "methods/sgd/train.h"
#include "model/model.h"
#include "placing/placer_fit.h"
#include "tasks/task.h"

enum { DIM = 32 };

void hierarchy_shape(gembed_train_options *options, const gembed_graph_info *graph) {
    (void)graph;
    options->dim = DIM;
}

gembed_status hierarchy_train(const gembed_graph *graph, const gembed_train_options *options,
                              const gembed_monitor *monitor, gembed_model **model,
                              gembed_train_report *report, gembed_error *err) {
    gembed_train_options filled = *options;
    hierarchy_resolve(&filled, &graph->info);
    return train_vectors(graph, &filled, monitor, model, report, err);
}

/* The placer comes first, since it is quick and has no checkpoint. */
gembed_status gembed_train_placer(const gembed_graph *graph, const gembed_features *features,
                                  const gembed_train_options *options, const gembed_monitor *monitor,
                                  gembed_model **model, gembed_train_report *report, gembed_error *err) {
    gembed_train_options imported;
    term_placer *placer = NULL;
    *model = NULL;
    gembed_status status = train_options_import(options, &imported, err);
    if (status == GEMBED_OK && (imported.task != GEMBED_TASK_HIERARCHY || imported.init))
        status = FAILURE(err, GEMBED_ERROR_ARGUMENT, "placing terms needs --task hierarchy, without --init");
    if (status == GEMBED_OK) status = task_check_graph(imported.task, graph, err);
    if (status == GEMBED_OK) status = placer_fit(graph, features, &imported, monitor, &placer, err);
    if (status == GEMBED_OK) status = hierarchy_train(graph, &imported, monitor, model, report, err);
    placer_free(status == GEMBED_OK ? (*model)->placer : placer);
    if (status == GEMBED_OK) (*model)->placer = placer;
    return status;
}
