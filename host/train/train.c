/* The training run: choice of device, the loop over ranges of steps, progress and cancellation. */
#include <math.h>
#include <stdio.h>

#include "backend/device.h"
#include "base/error.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "graph/graph.h"
#include "graph/hierarchy.h"
#include "graph/renumber.h"
#include "train/defaults.h"
#include "train/options.h"
#include "train/plan.h"
#include "train/rows.h"
#include "train/tables.h"
#include "train/warm_start.h"

/* How long a range should take: short enough to answer an interrupt, long enough to hide a launch. */
static const double range_seconds = 0.1;
/* The reported loss is the mean over this share of the steps, at the end. */
static const double final_share = 0.02;

/* An estimate: with fewer samples in flight, or less work, starting a GPU costs more than it saves. */
static bool gains_from_gpu(const train_plan *plan) {
    return train_plan_concurrency(plan) >= 256 &&
           (double)plan->steps * plan->job.slots * plan->job.width >= 2e9;
}

static gembed_status choose_device(const train_plan *plan, const gembed_monitor *monitor, device *chosen,
                                   gembed_error *err) {
    const gembed_train_options *options = &plan->options;
    gembed_status status =
        device_choose(options->device, options->threads, gains_from_gpu(plan), monitor, chosen, err);
    if (status != GEMBED_OK) return status;
    chosen->settings.in_flight =
        options->in_flight == GEMBED_DEFAULT ? train_plan_concurrency(plan) : (uint32_t)options->in_flight;
    if (options->threads == GEMBED_DEFAULT) {
        /* On a small graph, threads would spend their time taking rows from each other's caches. */
        const uint32_t useful = 1 + plan->job.tables.node_count / 2048;
        chosen->settings.threads =
            (uint32_t)fmin(chosen->settings.threads, fmin(useful, chosen->settings.in_flight));
    }
    return GEMBED_OK;
}

static gembed_status take_all_steps(const train_plan *plan, const device *on, void *trainer,
                                    const gembed_monitor *monitor, gembed_train_report *report,
                                    gembed_error *err) {
    const uint64_t final_step = aligned_steps((1.0 - final_share) * (double)plan->steps);
    const double started = clock_seconds();
    gembed_progress progress = {.stage = "training", .unit = "samples", .total = plan->steps};
    double final_loss = 0.0, length = 1024.0;
    while (progress.done < plan->steps) {
        uint64_t most = aligned_steps(length);
        if (progress.done < final_step && most > final_step - progress.done)
            most = final_step - progress.done;
        const train_range range = train_plan_range(plan, progress.done, most);
        train_totals totals;
        gembed_status status = on->backend->train_run(trainer, &range, &totals, NULL, err);
        if (status != GEMBED_OK) return status;
        if (!isfinite(totals.loss)) return DIVERGED(err);
        if (range.first >= final_step) final_loss += totals.loss;
        report->rows_written += totals.rows_written;
        const double seconds = clock_seconds() - started;
        length = fmax(1024.0,
                      fmin(8.0 * length, (double)range.count * range_seconds / (seconds - progress.seconds)));
        progress.done += range.count;
        progress.seconds = seconds;
        progress.loss = totals.loss / (double)range.count;
        status = monitor_progress(monitor, &progress, err);
        if (status != GEMBED_OK) return status;
    }
    report->samples = plan->steps;
    report->rows_read =
        plan->steps * (plan->job.slots + (plan->job.sampler == GEMBED_SAMPLER_SIMPLE ? plan->job.slots : 1));
    report->seconds = progress.seconds;
    report->loss = final_loss / (double)(plan->steps - final_step);
    return GEMBED_OK;
}

static gembed_status run_plan(const train_plan *plan, const warm_start *start, const gembed_monitor *monitor,
                              gembed_model *model, gembed_train_report *report, gembed_error *err) {
    if (plan->options.space > GEMBED_SPACE_INNER || plan->options.loss == GEMBED_LOSS_POISSON)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "this space or loss cannot train free vectors");
    device on;
    gembed_status status = choose_device(plan, monitor, &on, err);
    if (status != GEMBED_OK) return status;
    rows_start(model, on.settings.threads);
    if (plan->options.init) status = warm_start_place(start, plan->options.init, model, err);
    if (model->context) context_start(model, plan->options.init, on.settings.threads);
    if (status == GEMBED_OK && plan->options.init &&
        model->options.radius < plan->options.init->options.radius)
        status = rows_finish(model, NULL, on.settings.threads, err);
    void *trainer = NULL;
    if (status == GEMBED_OK)
        status = on.backend->train_open(&on.settings, &plan->job, (train_rows){model->rows, model->context},
                                        &trainer, err);
    if (status != GEMBED_OK) return status;
    snprintf(report->device, sizeof report->device, "%s", on.info.name);
    snprintf(report->device_description, sizeof report->device_description, "%s", on.info.description);
    report->threads = on.is_gpu ? 0 : on.settings.threads;
    report->in_flight = on.settings.in_flight;
    status = take_all_steps(plan, &on, trainer, monitor, report, err);
    if (status == GEMBED_OK) status = on.backend->train_read(trainer, err);
    on.backend->train_close(trainer);
    return status == GEMBED_OK ? rows_finish(model, start->fixed, on.settings.threads, err) : status;
}

/* Edges are drawn in proportion to their weights, which flows and counts can spread over many orders of size.
 */
static void warn_of_light_edges(const gembed_graph *graph, const gembed_monitor *monitor) {
    const adjacency *arcs = &graph->arcs;
    if (!arcs->weights) return;
    const double light = mean_arc_weight(arcs) / 100, count = (double)adjacency_arc_count(arcs);
    double share = 0;
    for (uint64_t arc = 0; arc < adjacency_arc_count(arcs); arc++)
        share += (arcs->weights[arc] < light) / count;
    if (share > 0.25)
        monitor_note(
            monitor,
            "warning: %.0f%% of the edges weigh under a hundredth of the mean, so they are seldom drawn; if "
            "they matter, pass --unweighted or flatten the weights, as with a root",
            100 * share);
}

static gembed_status train_graph(const gembed_graph *graph, const gembed_train_options *options,
                                 const warm_start *start, const gembed_monitor *monitor, gembed_model **model,
                                 gembed_train_report *report, gembed_error *err) {
    train_plan plan;
    gembed_status status = train_plan_build(&graph->arcs, graph->info.edges, options, monitor, &plan, err);
    plan.job.fixed = start->fixed;
    if (status == GEMBED_OK && nonarc_count(&graph->arcs) == 0)
        monitor_note(monitor,
                     "warning: every pair of nodes is an edge, so no true negative exists and nothing "
                     "holds the nodes apart");
    warn_of_light_edges(graph, monitor);
    if (start->fixed_count == graph->names.count)
        monitor_note(monitor, "warning: the graph has no new node, so with --freeze nothing will move");
    if (status == GEMBED_OK) status = model_create(&graph->names, options, model, err);
    if (status == GEMBED_OK) (*model)->info.graph_checksum = arcs_checksum(&graph->arcs);
    if (status == GEMBED_OK) status = run_plan(&plan, start, monitor, *model, report, err);
    train_plan_free(&plan);
    report->new_nodes = graph->names.count - (options->init ? options->init->names.count : 0);
    report->fixed_nodes = start->fixed_count;
    return status;
}

gembed_status gembed_train(const gembed_graph *graph, const gembed_train_options *options,
                           const gembed_monitor *monitor, gembed_model **model, gembed_train_report *report,
                           gembed_error *err) {
    gembed_train_options resolved;
    gembed_train_report result = {.struct_size = sizeof result};
    warm_start start = {0};
    *model = NULL;
    gembed_status status = train_options_import(options, &resolved, err);
    if (status != GEMBED_OK) return status;
    hierarchy_hint(graph, monitor);
    train_resolve_defaults(&resolved, &graph->info);
    if (resolved.init) status = warm_start_prepare(graph, &resolved, &start, err);
    if (status == GEMBED_OK)
        status =
            train_graph(start.graph ? start.graph : graph, &resolved, &start, monitor, model, &result, err);
    warm_start_free(&start);
    if (status != GEMBED_OK) {
        gembed_model_free(*model);
        *model = NULL;
        return status;
    }
    (*model)->info.edges = graph->info.edges;
    (*model)->info.samples = result.samples;
    (*model)->info.directed = graph->info.directed;
    (*model)->info.closure = graph->info.closure;
    sized_export(report, &result);
    return GEMBED_OK;
}
