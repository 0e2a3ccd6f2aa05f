/* The whole selection: split, compare, test the winner, and train it on all edges. */
#include "gembed/select.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "backend/device.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "graph/graph.h"
#include "graph/hierarchy.h"
#include "select/bounds.h"
#include "select/compare.h"
#include "select/holdout.h"
#include "select/trial.h"
#include "train/plan.h"

/* Run times are estimates, so a small overrun is not worth a warning. */
static const double tolerated_overrun = 1.1;

/* Says once what every run would have said. */
static gembed_status give_training_notes(const gembed_graph *graph, const select_request *request,
                                         const gembed_monitor *monitor, gembed_error *err) {
    device on;
    hierarchy_hint(graph, monitor);
    const gembed_status status = device_choose(request->train.device, request->train.threads,
                                               graph->names.count >= LEAST_NODES_FOR_GPU, monitor, &on, err);
    if (status != GEMBED_OK || !on.is_gpu) return status;
    gembed_error cause;
    if (on.backend->load_library(GPU_LIBRARY_BLAS, &cause) == GEMBED_OK) return GEMBED_OK;
    if (!device_is_auto(request->train.device)) return FAILURE(err, GEMBED_ERROR_DEVICE, "%s", cause.message);
    monitor_note(monitor, "warning: %s; ranking on the CPU", cause.message);
    return GEMBED_OK;
}

static gembed_status test_winner(const comparison *rounds, const holdout *parts, gembed_selection *selection,
                                 gembed_error *err) {
    const select_request *request = rounds->request;
    gembed_selection_info *info = &selection->info;
    info->test_epochs = rounds->at.last_share * full_epochs(request, parts->kept);
    if (info->test_queries > 0) return GEMBED_OK; /* from a checkpoint */
    double *precisions = allocate(most_queries(request, parts->test), sizeof *precisions);
    if (!precisions) return OUT_OF_MEMORY(err, "the test");
    stage within =
        stage_begin(rounds->monitor, "testing", info->test_epochs * samples_per_epoch(request, parts->kept));
    gembed_model *model = NULL;
    gembed_train_report run;
    gembed_ranking ranking;
    gembed_status status = record_before_trial(rounds->record, rounds->request);
    if (status == GEMBED_OK)
        status = trial_train(&within, request, &selection->field[0].shown, parts->kept, info->test_epochs,
                             &model, &run, err);
    if (status == GEMBED_OK)
        status = trial_rank(&within, request, model, parts->test, parts->kept, &ranking, precisions, err);
    if (status == GEMBED_OK) {
        info->test_queries = ranking.queries;
        info->test_map = ranking.map;
        info->test_map_error = standard_error(precisions, NULL, ranking.queries);
        info->test_auc = ranking.auc;
        snprintf(info->device, sizeof info->device, "%s", run.device);
        record_take_test(rounds->record, info);
    }
    gembed_model_free(model);
    free(precisions);
    return status;
}

/* At random, a target's place among its rivals is uniform, with a variance of 1/12. The two ends of an edge
 * are two queries, but one piece of evidence. */
static void compare_with_chance(gembed_selection_info *info, const gembed_monitor *monitor) {
    info->chance_auc_error = sqrt(1 / (12 * fmin((double)info->test_queries, (double)info->test_edges)));
    info->beats_chance = info->test_auc > 0.5 + 2 * info->chance_auc_error;
    if (!info->beats_chance)
        monitor_note(monitor, "warning: nothing beats chance on the test edges, so the choice means little");
}

static gembed_status choose_and_test(const gembed_graph *graph, comparison *rounds,
                                     gembed_selection *selection, gembed_error *err) {
    const select_request *request = rounds->request;
    holdout parts;
    gembed_status status =
        holdout_make(graph, request->options.fraction, request->train.seed, rounds->monitor, &parts, err);
    if (status == GEMBED_OK) status = give_training_notes(graph, request, rounds->monitor, err);
    if (status == GEMBED_OK) {
        selection->info.train_edges = parts.train->info.edges;
        selection->info.validation_edges = parts.validation->info.edges;
        selection->info.test_edges = parts.test->info.edges;
        rounds->train = parts.train;
        rounds->validation = parts.validation;
        status = bound_candidates(parts.train, &request->train, rounds->monitor, selection, err);
    }
    if (status == GEMBED_OK) status = compare_candidates(rounds, selection, err);
    if (status == GEMBED_OK) status = test_winner(rounds, &parts, selection, err);
    if (status == GEMBED_OK) compare_with_chance(&selection->info, rounds->monitor);
    holdout_free(&parts);
    return status;
}

static gembed_status run_selection(const gembed_graph *graph, select_request *request,
                                   const gembed_monitor *monitor, gembed_selection *selection,
                                   gembed_model **model, gembed_error *err) {
    select_record record;
    comparison rounds = {.request = request, .monitor = monitor, .record = &record};
    if (!model) request->train.checkpoints = NULL;
    if (model) rounds.final_samples = full_epochs(request, graph) * samples_per_epoch(request, graph);
    gembed_status status = record_open(&record, graph, request, selection, monitor, err);
    if (status == GEMBED_OK) status = choose_and_test(graph, &rounds, selection, err);
    if (status == GEMBED_OK) status = record_before_trial(&record, request);
    if (status == GEMBED_OK && model) {
        stage within = stage_begin(monitor, "training", rounds.final_samples);
        gembed_train_report run;
        status = trial_train(&within, request, &selection->field[0].shown, graph, request->train.epochs,
                             model, &run, err);
    }
    selection->info.seconds = clock_seconds() - record.started;
    request->train.checkpoints = NULL;
    status = record_close(&record, status);
    if (status == GEMBED_OK && selection->info.seconds > tolerated_overrun * request->options.budget)
        monitor_note(monitor,
                     "warning: the budget of %g seconds could not be kept: this took %.2f; list fewer "
                     "candidates, or lower --epochs or --queries",
                     request->options.budget, selection->info.seconds);
    return status;
}

gembed_status gembed_select(const gembed_graph *graph, const gembed_select_options *options,
                            const gembed_monitor *monitor, gembed_selection **selection, gembed_model **model,
                            gembed_error *err) {
    select_request request;
    *selection = NULL;
    if (model) *model = NULL;
    gembed_status status = select_request_import(options, &request, err);
    if (status == GEMBED_OK) status = selection_create(&request, monitor, selection, err);
    if (status == GEMBED_OK) status = run_selection(graph, &request, monitor, *selection, model, err);
    if (status == GEMBED_OK) return GEMBED_OK;
    gembed_selection_free(*selection);
    *selection = NULL;
    if (model) {
        gembed_model_free(*model);
        *model = NULL;
    }
    return status;
}
