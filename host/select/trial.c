#include "select/trial.h"

#include "data/graph.h"
#include "eval/ranking.h"
#include "methods/sgd/defaults.h"
#include "tasks/task.h"
#include "tasks/trial.h"

/* A share of a very short run could be under what training accepts. */
static const double min_epochs = 1e-9;

double full_epochs(const select_request *request, const gembed_graph *graph) {
    gembed_train_options options = request->train;
    task_fill_for_vectors(&options, &graph->info);
    train_resolve_defaults(&options, &graph->info);
    return options.epochs;
}

double samples_per_epoch(const select_request *request, const gembed_graph *graph) {
    return (double)(request->train.fixed_samples ? request->train.fixed_samples : graph->info.edges);
}

gembed_status trial_train(stage *within, const select_request *request, const gembed_candidate *candidate,
                          const gembed_graph *graph, double epochs, gembed_model **model,
                          gembed_train_report *report, gembed_error *err) {
    gembed_train_options options = options_of_candidate(&request->train, candidate);
    options.epochs = epochs < min_epochs ? min_epochs : epochs;
    task_fill_for_vectors(&options, &graph->info);
    *report = (gembed_train_report){.struct_size = sizeof *report};
    return stage_train(within, graph, &options, model, report, err);
}

gembed_status trial_rank(stage *within, const select_request *request, const gembed_model *model,
                         const gembed_graph *edges, const gembed_graph *known, gembed_ranking *ranking,
                         double *precisions, gembed_error *err) {
    const gembed_monitor relay = stage_monitor(within);
    const gembed_eval_options options = {.struct_size = sizeof options,
                                         .device = request->train.device,
                                         .threads = request->train.threads,
                                         .known = known,
                                         .target_view = GEMBED_DEFAULT,
                                         .queries = request->options.queries,
                                         .seed = request->train.seed};
    *ranking = (gembed_ranking){.struct_size = sizeof *ranking};
    return evaluate_by_query(model, edges, &options, &relay, ranking,
                             (ranking_details){.precisions = precisions}, err);
}

size_t max_queries(const select_request *request, const gembed_graph *edges) {
    const uint64_t asked = request->options.queries;
    return asked && asked < edges->names.count ? asked : edges->names.count;
}
