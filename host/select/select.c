/* The whole selection: split, compare, test the winner, and train it on all edges. */
#include "select/select.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "backend/device.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "data/graph.h"
#include "data/hierarchy.h"
#include "gembed/bound.h"
#include "gembed/select.h"
#include "gembed/split.h"
#include "methods/sgd/plan.h"
#include "methods/sgd/shape.h"
#include "select/candidates.h"
#include "select/compare.h"
#include "select/trial.h"
#include "tasks/links_holdout.h"
#include "tasks/task.h"
#include "tasks/trial.h"

enum { MIN_HELD_OUT = 5 };

static uint32_t root_of(uint32_t *parents, uint32_t node) {
    while (parents[node] != node) node = parents[node] = parents[parents[node]];
    return node;
}

/* Without one of its edges a tree falls in two, and nothing that is left tells where they were joined. */
static gembed_status refuse_forest(const gembed_graph *graph, gembed_error *err) {
    uint32_t *parents = allocate(graph->names.count, sizeof *parents);
    if (!parents) return OUT_OF_MEMORY(err, "the split");
    for (uint32_t node = 0; node < graph->names.count; node++) parents[node] = node;
    bool has_cycle = false;
    for (listed_edge edge = {.graph = graph}; !has_cycle && listed_edge_next(&edge);) {
        const uint32_t source = root_of(parents, edge.ends.source),
                       target = root_of(parents, edge.ends.target);
        has_cycle = source == target;
        parents[source] = target;
    }
    free(parents);
    if (has_cycle) return GEMBED_OK;
    return FAILURE(
        err, GEMBED_ERROR_INPUT,
        "the graph is a tree or a forest, so no held-out edge could be predicted from the others; %s"
        "train on all edges and compare the models with eval",
        graph->info.closure ? "" : "pass --closure if it lists child, parent, or else ");
}

static gembed_status hold_out(const gembed_graph *graph, double fraction, uint64_t seed,
                              const gembed_monitor *monitor, gembed_graph **kept, gembed_graph **held_out,
                              gembed_error *err) {
    const gembed_split_options options = {.struct_size = sizeof options, .fraction = fraction, .seed = seed};
    gembed_status status = gembed_split(graph, &options, monitor, kept, held_out, NULL, err);
    if (status != GEMBED_OK && status != GEMBED_ERROR_INPUT) return status;
    const uint64_t count = status == GEMBED_OK ? (*held_out)->info.edges : 0;
    if (count >= MIN_HELD_OUT) return GEMBED_OK;
    return FAILURE(
        err, GEMBED_ERROR_INPUT,
        "too few edges to compare on: validation and the test need %d each, and one would get %" PRIu64
        "; raise --fraction, or train on all edges and compare the models with eval",
        MIN_HELD_OUT, count);
}

gembed_status holdout_make(const gembed_graph *graph, double fraction, uint64_t seed,
                           const gembed_monitor *monitor, holdout *parts, gembed_error *err) {
    *parts = (holdout){0};
    gembed_status status = refuse_forest(graph, err);
    if (status == GEMBED_OK)
        status = hold_out(graph, fraction, seed, monitor, &parts->kept, &parts->test, err);
    if (status != GEMBED_OK) return status;
    /* Under the same seed the edges keep their random order, so validation takes the next ones in it. */
    return hold_out(parts->kept, fraction / (1 - fraction), seed, monitor, &parts->train, &parts->validation,
                    err);
}

void holdout_free(holdout *parts) {
    gembed_graph_free(parts->train);
    gembed_graph_free(parts->validation);
    gembed_graph_free(parts->kept);
    gembed_graph_free(parts->test);
    *parts = (holdout){0};
}

static gembed_status bound_candidate(const gembed_graph *train, const gembed_train_options *run,
                                     const gembed_monitor *monitor, gembed_candidate *entry,
                                     gembed_error *err) {
    entry->bound_log10 = entry->geometric_bound_log10 = (double)NAN;
    if (!traits_of(entry->space)->has_risk) return GEMBED_OK;
    gembed_train_options setting;
    gembed_bound_setting_init(&setting, sizeof setting);
    setting = options_of_candidate(&setting, entry);
    gembed_bound_options options;
    gembed_bound_options_init(&options, sizeof options);
    options.setting = &setting;
    options.device = run->device;
    options.threads = run->deterministic ? 1 : run->threads; /* LAPACK's rounding follows its threads */
    gembed_bounds bounds = {.struct_size = sizeof bounds};
    const gembed_status status = gembed_bound(train, &options, monitor, &bounds, err);
    if (status != GEMBED_OK) return status;
    entry->bound_log10 = bounds.best.log10;
    entry->bound_vacuous = bounds.best.vacuous;
    entry->geometric_bound_log10 = fmin(bounds.corrected.log10, bounds.metric.log10);
    return GEMBED_OK;
}

/* No bound depends on the dimension. */
static bool copy_from_earlier(ranked_candidate *candidates, uint64_t index) {
    gembed_candidate *own = &candidates[index].shown;
    for (uint64_t i = 0; i < index; i++) {
        const gembed_candidate *other = &candidates[i].shown;
        if (other->space != own->space || other->radius != own->radius) continue;
        own->bound_log10 = other->bound_log10;
        own->bound_vacuous = other->bound_vacuous;
        own->geometric_bound_log10 = other->geometric_bound_log10;
        return true;
    }
    return false;
}

/* Gives each candidate its bounds on the training edges. `run` says on what device. */
static gembed_status bound_candidates(const gembed_graph *train, const gembed_train_options *run,
                                      const gembed_monitor *monitor, gembed_selection *selection,
                                      gembed_error *err) {
    /* Its notes would repeat for each candidate. */
    gembed_monitor progress_only = {.struct_size = sizeof progress_only};
    if (monitor) {
        progress_only.user = monitor->user;
        progress_only.progress = monitor->progress;
    }
    gembed_status status = GEMBED_OK;
    for (uint64_t i = 0; status == GEMBED_OK && i < selection->info.candidates; i++)
        if (!copy_from_earlier(selection->candidates, i))
            status = bound_candidate(train, run, &progress_only, &selection->candidates[i].shown, err);
    return status;
}

/* Run times are estimates, so a small overrun is not worth a warning. */
static const double tolerated_overrun = 1.1;

/* Says once what every run would have said. */
static gembed_status give_training_notes(const gembed_graph *graph, const select_request *request,
                                         const gembed_monitor *monitor, gembed_error *err) {
    device on;
    if (request->train.task != GEMBED_TASK_LINKS) warn_of_unread_hierarchy(graph, monitor);
    if (request->train.task == GEMBED_TASK_CLASSES)
        monitor_note(monitor, "warning: select judges by held-out edges, and sees no classes; check its "
                              "choice with eval --labels");
    const gembed_status status = device_choose(request->train.device, request->train.threads,
                                               graph->names.count >= MIN_NODES_FOR_GPU, monitor, &on, err);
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
    double *precisions = allocate(max_queries(request, parts->test), sizeof *precisions);
    if (!precisions) return OUT_OF_MEMORY(err, "the test");
    stage within =
        stage_begin(rounds->monitor, "testing", info->test_epochs * samples_per_epoch(request, parts->kept));
    gembed_model *model = NULL;
    gembed_train_report run;
    gembed_ranking ranking;
    gembed_status status = record_before_trial(rounds->record, rounds->request);
    if (status == GEMBED_OK)
        status = trial_train(&within, request, &selection->candidates[0].shown, parts->kept,
                             info->test_epochs, &model, &run, err);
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
    /* A ranker takes a run of its own. */
    if (model)
        rounds.final_samples = (request->train.task == GEMBED_TASK_LINKS ? 2 : 1) *
                               full_epochs(request, graph) * samples_per_epoch(request, graph);
    gembed_status status = record_open(&record, graph, request, selection, monitor, err);
    if (request->first_release) shape_as_first_released(&request->train, &graph->info);
    edge_division calibration = {0};
    if (status == GEMBED_OK && request->train.task == GEMBED_TASK_LINKS)
        status = hide_calibration_edges(graph, request->train.seed, &calibration, err);
    if (status == GEMBED_OK)
        status = choose_and_test(calibration.kept ? calibration.kept : graph, &rounds, selection, err);
    edge_division_free(&calibration);
    if (status == GEMBED_OK) status = record_before_trial(&record, request);
    if (status == GEMBED_OK && model) {
        stage within = stage_begin(monitor, "training", rounds.final_samples);
        const gembed_train_options options =
            options_of_candidate(&request->train, &selection->candidates[0].shown);
        status = stage_train(&within, graph, &options, model, NULL, err);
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
    if (graph_refuse_relations(graph, "select", err) != GEMBED_OK) return GEMBED_ERROR_ARGUMENT;
    gembed_status status = select_request_import(options, &request, err);
    if (status == GEMBED_OK) status = task_check_graph(request.train.task, graph, err);
    if (status == GEMBED_OK && model) {
        const select_request released = as_first_released(request);
        if (record_resumes(graph, &released)) request = released;
    }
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
