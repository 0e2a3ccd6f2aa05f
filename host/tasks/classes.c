/* Node classification: a short DeepWalk with one table, and then spectral propagation. */
#include <math.h>

#include "data/graph.h"
#include "methods/sgd/defaults.h"
#include "methods/sgd/train.h"
#include "schema/options.h"
#include "tasks/task.h"

/* Each node gets this many samples, times the root of the mean degree. A small graph gets more. */
static const double samples_per_node = 200, small_graph_samples = 1e6, min_epochs = 5, max_epochs = 2000;
/* The decay removes the directions that only fit chance edges, which weigh more where a node has few. */
static const double decay_times_degree = 0.8, min_decay = 0.008, max_decay = 0.04;
/* Walks average some of that chance away, but a short run on a dense graph learns more from the edges
 * alone. */
static const double min_decay_without_walks = 0.025, short_run_epochs = 15, dense_degree = 15;
/* A pair's inner product must reach 1 before it counts as an edge, which most helps short runs. */
static const double threshold = -1;
/* In a smaller job, threads take rows from each other's caches: two can double the CPU time and save none. */
static const double min_nodes_for_threads = 16384, min_samples_for_threads = 3e7;

void classes_shape(gembed_train_options *options, const gembed_graph_info *graph) {
    (void)graph;
    gembed_train_options_preset(options, GEMBED_PRESET_DEEPWALK);
    options->context = false;
    options->propagate = true;
}

static bool may_drop_walks(const gembed_train_options *options) {
    return options->preset == GEMBED_PRESET_DEEPWALK && isnan(options->p) && isnan(options->q);
}

void classes_resolve(gembed_train_options *options, const gembed_graph_info *graph) {
    if (!preset_applies(options) || graph->edges == 0) return;
    const double edges = (double)graph->edges, linked = (double)(graph->nodes - graph->isolated_nodes);
    const double degree = 2 * edges / linked;
    const double samples = fmax(small_graph_samples, samples_per_node * sqrt(degree) * linked);
    if (!options->fixed_samples)
        fill_real(&options->epochs, fmax(min_epochs, fmin(max_epochs, ceil(samples / edges))));
    if (linked < min_nodes_for_threads && options->epochs * edges < min_samples_for_threads)
        fill_integer(&options->threads, 1);
    if (options->init) return; /* it has set the scale of the loss */
    fill_real(&options->threshold, threshold);
    if (options->epochs <= short_run_epochs && degree >= dense_degree && may_drop_walks(options))
        fill_integer(&options->window, 1);
    const double least = options->window == 1 ? min_decay_without_walks : min_decay;
    const double decay = fmax(least, fmin(max_decay, decay_times_degree / degree));
    if (!isfinite(options->radius)) fill_real(&options->weight_decay, round(1000 * decay) / 1000);
}

gembed_status classes_train(const gembed_graph *graph, const gembed_train_options *options,
                            const gembed_monitor *monitor, gembed_model **model, gembed_train_report *report,
                            gembed_error *err) {
    gembed_train_options filled = *options;
    classes_resolve(&filled, &graph->info);
    return train_vectors(graph, &filled, monitor, model, report, err);
}
