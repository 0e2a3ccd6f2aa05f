/* The two ways to train: alone on a graph, and together on a file. */
#include "methods/sgd/train.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "comm/comm.h"
#include "data/display_names.h"
#include "data/graph.h"
#include "data/shard.h"
#include "methods/propagation/propagation.h"
#include "methods/sgd/defaults.h"
#include "methods/sgd/new_leaves.h"
#include "methods/sgd/options.h"
#include "methods/sgd/partition/parts.h"
#include "methods/sgd/placement.h"
#include "methods/sgd/radial.h"
#include "methods/sgd/rows.h"
#include "methods/sgd/shape.h"
#include "methods/sgd/state.h"
#include "methods/sgd/warm_start.h"
#include "methods/sgd/whole.h"
#include "methods/sgd/whole_set_up.h"
#include "model/model.h"
#include "model/relations.h"
#include "read/graph_read.h"

/* One run of training free vectors, by one process or by several ranks. */

typedef struct {
    comm *comm;
    const gembed_graph *graph; /* this rank's share */
    adjacency *spent;          /* NULL, or its arcs, to be freed once they are not needed */
    const char *output;        /* NULL, or where to save the model */
    const gembed_monitor *monitor;
    phase_clock phases;
    const gembed_model *fitted; /* NULL, or a model whose ranker and figures this one takes */
} train_setting;

typedef struct {
    train_setting setting;
    warm_start start;
    uint64_t checksum; /* of the arcs */
    train_state state;
    partitioned_job parts;
    propagation_plan propagation;
    gembed_train_report report;
} training;

/* Edges are drawn in proportion to their weights, which flows and counts can spread over many orders of
 * size. */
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

static void warn_of_idle_work(const gembed_graph *graph, const train_state *state, const warm_start *start) {
    if (!graph->info.relations && nonarc_count(state->plan.size.nodes, state->plan.size.arcs) == 0)
        monitor_note(state->monitor,
                     "warning: every pair of nodes is an edge, so no true negative exists and nothing "
                     "holds the nodes apart");
    warn_of_light_edges(graph, state->monitor);
    if (lacks_earlier_triples(graph, state->plan.options.init))
        monitor_note(
            state->monitor, "warning: the --init model saw far more triples than these, so %s",
            state->plan.options.freeze
                ? "new nodes may rank too high as answers; list the earlier triples too if you have them"
                : "it will forget some; list the earlier triples too, or pass --freeze");
    if (start->fixed_count == graph->names.count &&
        state->plan.job.relations.fixed_maps == state->plan.job.relations.maps)
        monitor_note(state->monitor,
                     "warning: the graph has no new node, so with --freeze nothing will move");
}

static gembed_status start_rows(train_state *state, const adjacency *arcs, const warm_start *start) {
    gembed_model *model = state->model;
    const gembed_model *earlier = state->plan.options.init;
    const uint32_t threads = state->on.settings.threads;
    rows_start(model, state->comm->place.rank, state->comm->place.size, threads);
    gembed_status status = earlier ? warm_start_place(start, earlier, model, state->err) : GEMBED_OK;
    if (model->options.start == GEMBED_START_RADIAL) status = radial_start(arcs, model, state->err);
    if (model->context && earlier) context_start(model, earlier, threads);
    if (status == GEMBED_OK && earlier && model->options.radius < earlier->options.radius &&
        !rows_finish(model, NULL, threads))
        return train_state_diverged(state);
    const size_t places = state->plan.job.cached_negatives;
    for (size_t entry = 0; entry < model->names.count * places;
         entry++) /* an empty place holds its own node */
        state->negative_cache[entry] = comm_own_node(state->comm, (uint32_t)(entry / places));
    return status;
}

static gembed_status create_share(const train_state *state, gembed_model **model) {
    const name_table *all = state->names;
    if (state->comm->place.size == 1) return model_create(all, &state->plan.options, model, state->err);
    name_table own = {0};
    gembed_status status = GEMBED_OK;
    for (uint32_t node = state->comm->place.rank, index = 0; status == GEMBED_OK && node < all->count;
         node += state->comm->place.size)
        status = name_table_intern(&own, name_table_name(all, node), name_table_length(all, node), &index,
                                   state->err);
    if (status == GEMBED_OK) status = display_names_take(&own, all, state->err);
    if (status == GEMBED_OK) status = model_create(&own, &state->plan.options, model, state->err);
    name_table_free(&own);
    return status;
}

static gembed_status start_state(training *self) {
    train_state *state = &self->state;
    gembed_model *share = NULL;
    gembed_status status = create_share(state, &share);
    if (status != GEMBED_OK) return status;
    state->model = share;
    gembed_model_info *info = &state->model->info;
    model_record_graph(state->model, &self->setting.graph->info, self->checksum);
    const gembed_model *earlier = state->plan.options.init;
    if (earlier && model_edges_seen(earlier) > info->edges) info->earlier_edges = model_edges_seen(earlier);
    status = relations_start(self->setting.graph, earlier, share, state->err);
    if (status == GEMBED_OK) status = relation_fit_open(&state->maps, self->setting.graph, share, state->err);
    if (status == GEMBED_OK && state->comm->place.size == 1)
        status = shape_mark_roots(self->setting.graph, earlier, state->monitor, share, state->err);
    if (status != GEMBED_OK) return status;
    const gembed_model *fitted = self->setting.fitted;
    if (fitted && fitted->ranker) {
        share->held_out = fitted->held_out;
        share->ranker = ranker_copy(fitted->ranker);
        if (!share->ranker) return OUT_OF_MEMORY(state->err, "the ranker");
    }
    state->negative_cache = allocate_table(
        (size_t)state->model->names.count * state->plan.job.cached_negatives, sizeof(uint32_t));
    if (!state->negative_cache) return OUT_OF_MEMORY(state->err, "the cache of hard negatives");
    bilinear_fit_start(&state->fit, &state->plan, state->model);
    if (checkpoints_resuming(&state->saved))
        status = train_state_restore(state);
    else if (!device_starts_rows(state))
        status = start_rows(state, &self->setting.graph->arcs, &self->start);
    info->samples = self->report.resumed_samples = state->step;
    return status == GEMBED_OK ? comm_same(state->comm, state->step, "checkpoint", state->err) : status;
}

static void describe_run(training *self) {
    const train_state *state = &self->state;
    const device *on = &state->on;
    gembed_train_report *report = &self->report;
    snprintf(report->device, sizeof report->device, "%s", on->info.name);
    snprintf(report->device_description, sizeof report->device_description, "%s", on->info.description);
    report->threads = on->is_gpu ? 0 : on->settings.threads;
    report->in_flight = on->settings.in_flight;
    report->samples = state->step;
    report->rows_read = state->step * rows_in_a_sample(&state->plan.job);
    report->rows_written = state->rows_written;
    report->seconds = state->seconds;
    report->loss = state->final_loss / (double)state->final_steps;
    report->parts = self->parts.layout.parts;
    report->sweeps = self->parts.layout.sweeps;
    report->resident_bytes = self->parts.layout.device_bytes;
    report->swap_seconds = self->parts.swap_seconds;
    report->bus_bytes = self->parts.bus_bytes;
    report->sent_bytes = self->parts.sent_bytes;
}

static gembed_status save_model(training *self) {
    train_state *state = &self->state;
    const gembed_status status = train_state_save_model(state, self->setting.output);
    if (state->comm->place.size > 1) state->model->run_checksum = 0; /* a share is not the run's result */
    if (status != GEMBED_OK || state->comm->place.rank > 0) return status;
    return gembed_checkpoint_remove(state->saved.options.output, state->err);
}

static gembed_status prepare_propagation(training *self) {
    const train_state *state = &self->state;
    if (!state->plan.options.propagate) return GEMBED_OK;
    if (self->start.fixed_count > 0)
        monitor_note(state->monitor,
                     "warning: %" PRIu64
                     " nodes of the --init model have no edge here, so propagation leaves them "
                     "out of step with the others; give the earlier edges too",
                     (uint64_t)self->start.fixed_count);
    return propagation_prepare(self->setting.graph, &state->plan.options, state->on.is_gpu,
                               placement_model_bytes(state), state->monitor, &self->propagation, state->err);
}

static gembed_status write_checkpoint(void *state) {
    return train_state_save(state);
}

/* Propagation takes the rows as a checkpoint holds them, so a run that is resumed from there gives the same
 * bytes. */
static gembed_status finish_rows(training *self) {
    train_state *state = &self->state;
    const uint32_t threads = state->on.settings.threads;
    relation_fit_store(&state->maps, state->model);
    if (!relations_are_sound(state->model)) return train_state_diverged(state);
    if (state->plan.options.start == GEMBED_START_RADIAL)
        radial_finish(&self->setting.graph->arcs, state->model);
    const gembed_model *earlier = state->plan.options.init;
    if (lacks_earlier_triples(self->setting.graph, earlier)) relations_cap_new_biases(earlier, state->model);
    if (earlier &&
        settle_new_leaves(self->setting.graph, earlier->names.count, state->model, state->err) != GEMBED_OK)
        return GEMBED_ERROR_MEMORY;
    if (!state->plan.options.propagate)
        return rows_finish(state->model, self->start.fixed, threads) ? GEMBED_OK
                                                                     : train_state_diverged(state);
    rows_mend(state->model, threads);
    if (model_check_rows(state->model, "", GEMBED_ERROR_DIVERGED, NULL) != GEMBED_OK)
        return train_state_diverged(state);
    const gembed_status status =
        propagate(&self->propagation, self->setting.graph, state->monitor, state->model, state->err);
    return checkpoints_pause(&state->saved, status, false, write_checkpoint, state, state->err);
}

static gembed_status take_all_ranges(training *self) {
    train_state *state = &self->state;
    const gembed_graph *graph = self->setting.graph;
    warn_of_idle_work(graph, state, &self->start);
    phase_clock *phases = &self->setting.phases;
    phase_end(phases, GEMBED_PHASE_PLANNING);
    gembed_status status = state->in_parts
                               ? parts_prepare(&self->parts, state, graph)
                               : placement_check_host(state, placement_whole_bytes(state), state->err);
    if (state->in_parts && self->setting.spent) adjacency_free(self->setting.spent);
    phase_end(phases, GEMBED_PHASE_TABLES);
    const bool has_rows = !device_starts_rows(state);
    if (status == GEMBED_OK) status = start_state(self);
    phase_end(phases, GEMBED_PHASE_STARTING);
    if (status == GEMBED_OK)
        status = state->in_parts ? parts_train(&self->parts, state)
                                 : train_whole(state, &graph->arcs, has_rows, phases);
    if (state->in_parts) phase_end(phases, GEMBED_PHASE_TRAINING);
    parts_free(&self->parts);
    if (status == GEMBED_OK) status = finish_rows(self);
    if (status != GEMBED_OK) return status;
    state->model->info.samples = state->step;
    checkpoints_seal(&state->saved, state->model);
    describe_run(self);
    phase_end(phases, GEMBED_PHASE_FINISHING);
    if (!self->setting.output) return GEMBED_OK;
    status = save_model(self);
    phase_end(phases, GEMBED_PHASE_SAVING);
    return status;
}

static gembed_status outline(training *self, const gembed_train_options *options) {
    const gembed_graph *graph = self->setting.graph;
    const uint64_t edges = graph->info.edges;
    const graph_size size = {graph->names.count, graph->info.directed ? edges : 2 * edges, edges,
                             graph->info.weighted, (uint32_t)graph->info.relations};
    const gembed_status status = train_plan_outline(size, options, &self->state.plan, self->state.err);
    self->state.plan.job.fixed = self->start.fixed;
    return status;
}

/* Walks that the caller asked for are an obstacle. These came from a preset, or from the earlier model. */
static gembed_status drop_walks(training *self) {
    gembed_train_options options = self->state.plan.options;
    monitor_note(self->state.monitor,
                 "warning: walks cannot cross parts, so the positives are the edges, as with --window 1");
    options.window = 1;
    options.p = options.q = 1;
    return outline(self, &options);
}

static gembed_status open_checkpoints(training *self) {
    train_state *state = &self->state;
    run_identity run = identity_of("train");
    gembed_graph identified = *self->setting.graph;
    identified.info.closure &= !state->plan.options.init; /* as in the checkpoints of release 0.1.0 */
    identity_add_graph(&run, "edges", "nodes", &identified, self->checksum);
    identity_add_options(&run, &state->plan.options);
    gembed_status status =
        checkpoints_open(&state->saved, state->plan.options.checkpoints, run, state->monitor,
                         state->comm->place.size == 1 ? &state->model : NULL, state->err);
    if (status == GEMBED_OK)
        status =
            comm_same(state->comm, identity_checksum(&state->saved.run), "edges and options", state->err);
    if (status == GEMBED_OK)
        status = comm_same(state->comm, state->saved.path[0] != '\0', "place for checkpoints", state->err);
    return status == GEMBED_OK ? comm_same(state->comm, state->saved.finished, "model file", state->err)
                               : status;
}

static gembed_status plan_and_train(training *self, const gembed_train_options *options,
                                    const char *obstacle) {
    train_state *state = &self->state;
    gembed_status status = outline(self, options);
    if (status == GEMBED_OK) status = place_job(state, obstacle, state->err);
    if (status == GEMBED_OK && state->in_parts && options->window > 1) status = drop_walks(self);
    adjacency as_read = self->setting.graph->arcs; /* other commands must recognise the graph */
    if (options->direct_weight > 1) as_read.weights = NULL;
    self->checksum = self->setting.graph->triples.checksum;
    if (status == GEMBED_OK && !options->relations)
        status = shard_checksum(state->comm, &as_read, &self->checksum, state->err);
    if (status == GEMBED_OK) status = open_checkpoints(self);
    if (status == GEMBED_OK && !state->saved.finished) status = prepare_propagation(self);
    if (status != GEMBED_OK) return status;
    if (!state->saved.finished) return take_all_ranges(self);
    if (!state->model) status = start_state(self);
    if (status == GEMBED_OK) self->report = finished_report(state->model);
    phase_end(&self->setting.phases, GEMBED_PHASE_STARTING);
    return status;
}

/* `options` have been imported. The model holds this rank's nodes. */
static gembed_status train_run(const train_setting *setting, const gembed_train_options *options,
                               gembed_model **model, gembed_train_report *report, gembed_error *err) {
    training self = {*setting, .state = {.comm = setting->comm, .monitor = setting->monitor, .err = err},
                     .report.struct_size = sizeof self.report};
    gembed_train_options resolved = *options;
    const bool share = setting->comm->place.size > 1;
    gembed_status status = options->relations
                               ? GEMBED_OK
                               : shape_defaults(setting->graph, share, setting->monitor, &resolved, err);
    train_resolve_defaults(&resolved, &setting->graph->info);
    if (status == GEMBED_OK && resolved.init)
        status = warm_start_prepare(setting->graph, &resolved, &self.start, err);
    if (self.start.graph) self.setting.graph = self.start.graph;
    gembed_graph drawn = *self.setting.graph;
    const bool weighs = status == GEMBED_OK && resolved.direct_weight > 1 && !drawn.arcs.weights;
    if (weighs) status = shape_weigh(&drawn, &resolved, err);
    drawn.arcs = *graph_drawn_arcs(&drawn);
    drawn.info.directed &= !options->relations; /* a triple has an arc each way, as an undirected edge has */
    if (weighs || options->relations) self.setting.graph = &drawn;
    if (status == GEMBED_OK && self.setting.graph->info.isolated_nodes > 0)
        monitor_note(setting->monitor,
                     "%" PRIu64 " of the %" PRIu64
                     " nodes have no edge%s, so their vectors say nothing about them",
                     self.setting.graph->info.isolated_nodes, self.setting.graph->info.nodes,
                     options->guarantee ? " that is not held out" : "");
    self.state.names = &self.setting.graph->names;
    if (status == GEMBED_OK) status = plan_and_train(&self, &resolved, obstacle_to_parts(options));
    self.report.new_nodes = self.state.names->count - (resolved.init ? resolved.init->names.count : 0);
    self.report.fixed_nodes = self.start.fixed_count;
    self.report.ranks = setting->comm->place.size;
    memcpy(self.report.phase_seconds, self.setting.phases.seconds, sizeof self.report.phase_seconds);
    if (status == GEMBED_OK) {
        *model = self.state.model;
        sized_export(report, &self.report);
    } else {
        gembed_model_free(self.state.model);
    }
    free(self.state.negative_cache);
    checkpoints_close(&self.state.saved);
    train_plan_free(&self.state.plan);
    if (weighs) free(drawn.arcs.weights);
    relation_fit_free(&self.state.maps);
    warm_start_free(&self.start);
    return status;
}

gembed_status train_vectors_beside(const gembed_model *fitted, const gembed_graph *graph,
                                   const gembed_train_options *options, const gembed_monitor *monitor,
                                   gembed_model **model, gembed_train_report *report, gembed_error *err) {
    comm alone;
    comm_of_one(&alone);
    *model = NULL;
    return train_run(
        &(train_setting){&alone, graph, .monitor = monitor, .phases = phase_clock_start(), .fitted = fitted},
        options, model, report, err);
}

gembed_status train_check_graph(const gembed_graph *graph, const gembed_train_options *options,
                                gembed_error *err) {
    if (options->relations == (graph->info.relations > 0)) return GEMBED_OK;
    return FAILURE(
        err, GEMBED_ERROR_ARGUMENT, "%s",
        options->relations ? "the options are for triples, and the graph was read without relations"
        : options->init    ? "the --init model was trained without --relations, which cannot change"
                           : "the graph has relations; call gembed_train_options_relations() for them");
}

static bool may_resume_first_release(const gembed_graph *graph, const gembed_train_options *options) {
    return graph->info.directed && !options->relations && options->task == GEMBED_TASK_NONE &&
           resumes_with_nonzero(options->checkpoints,
                                options->dim <= MAX_RADIAL_DIM ? "dim" : "hard_negatives") &&
           !resumes_with_nonzero(options->checkpoints, "start");
}

gembed_status train_vectors(const gembed_graph *graph, const gembed_train_options *options,
                            const gembed_monitor *monitor, gembed_model **model, gembed_train_report *report,
                            gembed_error *err) {
    if (may_resume_first_release(graph, options)) {
        gembed_checkpoint_options only_resuming;
        char path[PATH_MAX];
        gembed_train_options released = *options;
        shape_as_first_released(&released, &graph->info);
        released.checkpoints = &only_resuming;
        gembed_status status = checkpoint_options_import(options->checkpoints, &only_resuming, path, err);
        only_resuming.must_resume = 1;
        if (status == GEMBED_OK)
            status = train_vectors_beside(NULL, graph, &released, monitor, model, report, err);
        if (status != GEMBED_ERROR_ARGUMENT) return status;
    }
    return train_vectors_beside(NULL, graph, options, monitor, model, report, err);
}

static bool reads_standard_input(const char *edges, const gembed_read_options *reading) {
    gembed_read_options ours = {.struct_size = sizeof ours};
    sized_import(&ours, reading, NULL); /* the reader will report a fault */
    for (size_t i = 0; i < ours.more_file_count; i++)
        if (strcmp(ours.more_files[i], "-") == 0) return true;
    return strcmp(edges, "-") == 0 || (ours.names && strcmp(ours.names, "-") == 0);
}

static gembed_status check_for_ranks(const comm *ranks, bool piped, const gembed_train_options *options,
                                     gembed_error *err) {
    const char *obstacle = obstacle_to_parts(options);
    if (piped)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--mpi needs the edges in a file that every rank can read");
    if (options->init)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--init does not work with --mpi; one process can take it, with --memory");
    if (options->propagate || options->task == GEMBED_TASK_LINKS || options->task == GEMBED_TASK_CLASSES)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "%s needs the whole graph in one process, so it does not work with --mpi",
                       options->task == GEMBED_TASK_CLASSES ? "--task classes"
                       : options->propagate                 ? "--propagate"
                                                            : "--task links");
    if (obstacle && ranks->place.size > 1)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "%s needs the whole graph at once, so it does not work with --mpi", obstacle);
    device unused;
    return device_choose_nth(options->device, ranks->place.local_rank, options->threads, false, NULL, &unused,
                             err);
}

/* A closure's direct edges show only in the whole of it, which every rank reads anyway. Triples are read
 * whole too. */
static gembed_status read_share(comm *ranks, const char *edges, const gembed_read_options *reading,
                                gembed_train_options *options, const gembed_monitor *monitor,
                                gembed_graph **graph, gembed_error *err) {
    const bool is_task = options->task == GEMBED_TASK_HIERARCHY;
    const bool whole = is_task || options->direct_weight > 1 || options->relations;
    gembed_status status = graph_read_shard(whole ? NULL : ranks, edges, reading, monitor, graph, err);
    if (status == GEMBED_OK) status = train_check_graph(*graph, options, err);
    if (status != GEMBED_OK || !whole) return status;
    if (is_task) hierarchy_resolve(options, &(*graph)->info);
    if (ranks->place.size == 1) return GEMBED_OK;
    status = shape_weigh(*graph, options, err);
    if (status == GEMBED_OK) shard_cut(ranks, *graph);
    return status;
}

gembed_status gembed_cluster_train(gembed_cluster *cluster, const char *edges, const char *output,
                                   const gembed_read_options *reading, const gembed_train_options *options,
                                   const gembed_monitor *monitor, gembed_model **share,
                                   gembed_train_report *report, gembed_error *err) {
    gembed_train_options imported;
    gembed_graph *graph = NULL;
    *share = NULL;
    gembed_status status = train_options_import(options, &imported, err);
    if (status == GEMBED_OK)
        status = check_for_ranks(cluster, reads_standard_input(edges, reading), &imported, err);
    if (status == GEMBED_OK && cluster->place.rank == 0) status = gembed_check_output(output, err);
    status = comm_agree(cluster, status, err);
    phase_clock phases = phase_clock_start();
    if (status == GEMBED_OK) status = read_share(cluster, edges, reading, &imported, monitor, &graph, err);
    phase_end(&phases, GEMBED_PHASE_READING);
    /* A lone rank reads its arcs again for what a hierarchy needs. */
    if (status == GEMBED_OK)
        status =
            train_run(&(train_setting){cluster, graph,
                                       cluster->place.size == 1 && graph->info.directed ? NULL : &graph->arcs,
                                       output, monitor, phases, NULL},
                      &imported, share, report, err);
    gembed_graph_free(graph);
    status = gembed_cluster_agree(cluster, status, err);
    if (status == GEMBED_OK) return GEMBED_OK;
    gembed_model_free(*share);
    *share = NULL;
    return status;
}
