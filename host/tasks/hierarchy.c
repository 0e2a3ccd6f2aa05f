/* A hierarchy: its closure with the direct edges weighted, so that parents can be told from other ancestors.
 */
#include <math.h>

#include "base/error.h"
#include "data/graph.h"
#include "gembed/hierarchy.h"
#include "methods/sgd/options.h"
#include "methods/sgd/train.h"
#include "model/model.h"
#include "placing/placer_fit.h"
#include "schema/options.h"
#include "tasks/task.h"

enum { DIM = 32 };
/* Few dimensions have no room to set parents apart, and lose other ancestors by trying. */
enum { MIN_DIM_FOR_PARENTS = 16 };
static const double direct_weight = 60, direct_weight_in_few_dims = 3, temperature = 0.2, rate = 1.1;
static const double usual_epochs = 300, min_epochs = 20, max_epochs = 2000;
static const double small_graph_steps = 1.5e7, large_graph_steps = 1e8, steps_per_node = 1000;

void hierarchy_shape(gembed_train_options *options, const gembed_graph_info *graph) {
    (void)graph;
    options->dim = DIM;
}

void hierarchy_resolve(gembed_train_options *options, const gembed_graph_info *graph) {
    const double edges = (double)graph->edges;
    const double enough = fmax(large_graph_steps, steps_per_node * (double)graph->nodes);
    const double usual = fmax(usual_epochs, fmin(max_epochs, ceil(small_graph_steps / edges)));
    fill_real(&options->direct_weight,
              options->dim >= MIN_DIM_FOR_PARENTS ? direct_weight : direct_weight_in_few_dims);
    if (curves_negatively(options->space) && options->loss == GEMBED_LOSS_SOFTMAX && options->power != 2 &&
        !options->init && isnan(options->radius) && train_options_sampler(options) == GEMBED_SAMPLER_AUTO) {
        fill_real(&options->temperature, temperature);
        fill_real(&options->learning_rate, rate);
    }
    if (!options->fixed_samples)
        fill_real(&options->epochs, fmax(min_epochs, fmin(usual, ceil(enough / edges))));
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
    if (status == GEMBED_OK)
        (*model)->placer = placer;
    else
        placer_free(placer);
    return status;
}
