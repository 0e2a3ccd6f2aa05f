#include "methods/sgd/train.h"
#include "tasks/task.h"

void classes_shape(gembed_train_options *options, const gembed_graph_info *graph) {
    (void)graph;
    gembed_train_options_preset(options, GEMBED_PRESET_DEEPWALK);
}

gembed_status classes_train(const gembed_graph *graph, const gembed_train_options *options,
                            const gembed_monitor *monitor, gembed_model **model, gembed_train_report *report,
                            gembed_error *err) {
    return train_vectors(graph, options, monitor, model, report, err);
}
