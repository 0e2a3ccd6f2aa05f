#include "methods/sgd/train.h"
#include "tasks/task.h"

void links_shape(gembed_train_options *options, const gembed_graph_info *graph) {
    options->space = GEMBED_SPACE_SIPS;
    options->dim = 64;
    options->context = graph->directed && !graph->bipartite;
}

gembed_status links_train(const gembed_graph *graph, const gembed_train_options *options,
                          const gembed_monitor *monitor, gembed_model **model, gembed_train_report *report,
                          gembed_error *err) {
    return train_vectors(graph, options, monitor, model, report, err);
}
