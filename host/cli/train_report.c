#include "cli/train_report.h"

#include <math.h>

#include "base/monitor.h"

void describe_encoders(const gembed_model *model, const gembed_encoder_report *run, report *result) {
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(model, &info);
    report_count(result, "parameters", run->parameters);
    report_reals(result, "dropout", run->dropout, info.views);
    report_count(result, "batch", run->batch);
    report_count(result, "steps", run->steps);
    report_count_if_any(result, "validation_nodes", run->validation_nodes);
    report_count_if_any(result, "search_steps", run->search_steps);
    report_count_if_any(result, "best_step", run->best_step);
    report_real(result, "validation_auc", run->validation_auc);
    report_count(result, "unlinked_rows", run->unlinked_rows);
    report_views(result, model);
}

static void describe_parts(const gembed_train_report *run, report *result) {
    report_count_if_any(result, "ranks", run->ranks > 1 ? run->ranks : 0);
    report_count_if_any(result, "parts", run->parts);
    report_count_if_any(result, "sweeps", run->sweeps);
    report_count_if_any(result, "resident_bytes", run->resident_bytes);
    report_real(result, "swap_seconds", run->parts ? run->swap_seconds : (double)NAN);
    report traffic = {0};
    if (run->parts) {
        report_count(&traffic, "bus_bytes", run->bus_bytes);
        report_count(&traffic, "sent_bytes", run->sent_bytes);
    }
    report_nest(result, "traffic", &traffic);
}

void describe_phases(const gembed_train_report *run, report *result) {
    report phases = {0};
    for (int32_t phase = 0; gembed_phase_name(phase); phase++)
        report_real(&phases, gembed_phase_name(phase), run->phase_seconds[phase]);
    report_nest(result, "phase_seconds", &phases);
}

void describe_run(const gembed_model *model, const gembed_train_report *run, report *result) {
    gembed_model_info trained = {.struct_size = sizeof trained};
    gembed_model_describe(model, &trained);
    report_count(result, "nodes", run->ranks > 1 ? run->new_nodes : trained.nodes);
    report_count(result, "edges", trained.edges);
    report_count(result, "isolated_nodes", trained.isolated_nodes);
    if (run->new_nodes < trained.nodes) {
        report_count(result, "new_nodes", run->new_nodes);
        report_count(result, "fixed_nodes", run->fixed_nodes);
    } else {
        report_text(result, "new_nodes", NULL);
        report_text(result, "fixed_nodes", NULL);
    }
    report_flag(result, "directed", trained.directed);
    report_flag(result, "closure", trained.closure);
    report_flag(result, "bipartite", trained.bipartite);
    report_model_options(result, model);
    const bool ran = !run->already_finished;
    report_text(result, "device", ran ? run->device : NULL);
    report_text(result, "device_description", ran ? run->device_description : NULL);
    report_count_if_any(result, "threads", run->threads);
    report_count_if_any(result, "in_flight", run->in_flight);
    describe_parts(run, result);
    report_count(result, "samples", run->samples);
    report_count_if_any(result, "resumed_samples", run->resumed_samples);
    report_real(result, "train_seconds", run->seconds);
    report_real(result, "samples_per_second", (double)run->samples / run->seconds);
    report_real(result, "loss", run->loss);
    report_count_if_any(result, "relation_types", trained.relations);
}

void advise_task(const gembed_train_options *options, const gembed_graph *graph,
                 const gembed_monitor *monitor) {
    if (options->init && gembed_model_has_ranker(options->init))
        monitor_note(monitor, "warning: the ranker of --init suits only its own vectors, so this model has "
                              "none; --task links fits one");
    if (options->init && gembed_model_has_placer(options->init))
        monitor_note(monitor, "warning: this model does not keep the placer of --init; for one, train anew "
                              "with --task hierarchy --features");
    if (options->task != GEMBED_TASK_NONE || options->init || options->propagate || options->relations)
        return;
    gembed_graph_info info = {.struct_size = sizeof info};
    gembed_graph_describe(graph, &info);
    if (options->window > 1 || options->preset != GEMBED_PRESET_NONE)
        monitor_note(
            monitor,
            "walks and presets suit node classification, for which --task classes chooses the options");
    else if (gembed_task_suggest(graph) == GEMBED_TASK_HIERARCHY)
        monitor_note(monitor,
                     "this graph's shape suits --task hierarchy, which chooses the options for that job");
    else
        monitor_note(monitor, "this graph's shape suits --task links, which chooses the options to %s",
                     info.bipartite ? "recommend" : "predict new links");
}
