#include "train/run.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "graph/hierarchy.h"
#include "graph/share.h"
#include "parts/parts.h"
#include "train/defaults.h"
#include "train/placement.h"
#include "train/rows.h"
#include "train/warm_start.h"
#include "train/whole.h"

typedef struct {
    train_setting setting;
    warm_start start;
    uint64_t checksum; /* of the arcs */
    train_course course;
    parted_job parts;
    gembed_train_report report;
} training;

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

static void warn_of_idle_work(const gembed_graph *graph, const train_course *course,
                              const warm_start *start) {
    if (nonarc_count(course->plan.size.nodes, course->plan.size.arcs) == 0)
        monitor_note(course->monitor,
                     "warning: every pair of nodes is an edge, so no true negative exists and nothing "
                     "holds the nodes apart");
    warn_of_light_edges(graph, course->monitor);
    if (start->fixed_count == graph->names.count)
        monitor_note(course->monitor,
                     "warning: the graph has no new node, so with --freeze nothing will move");
}

static gembed_status start_rows(train_course *course, const warm_start *start) {
    gembed_model *model = course->model;
    const gembed_model *earlier = course->plan.options.init;
    const uint32_t threads = course->on.settings.threads;
    rows_start(model, course->team->place.rank, course->team->place.size, threads);
    const gembed_status status = earlier ? warm_start_place(start, earlier, model, course->err) : GEMBED_OK;
    if (model->context) context_start(model, earlier, threads);
    if (status == GEMBED_OK && earlier && model->options.radius < earlier->options.radius &&
        !rows_finish(model, NULL, threads))
        return course_diverged(course);
    const size_t places = course->plan.job.cached_negatives;
    for (size_t entry = 0; entry < model->names.count * places;
         entry++) /* an empty place holds its own node */
        course->negative_cache[entry] = team_own_node(course->team, (uint32_t)(entry / places));
    return status;
}

static gembed_status create_share(const train_course *course, gembed_model **model) {
    const name_table *all = course->names;
    if (course->team->place.size == 1) return model_create(all, &course->plan.options, model, course->err);
    name_table own = {0};
    gembed_status status = GEMBED_OK;
    for (uint32_t node = course->team->place.rank, index = 0; status == GEMBED_OK && node < all->count;
         node += course->team->place.size)
        status = name_table_intern(&own, name_table_name(all, node), name_table_length(all, node), &index,
                                   course->err);
    if (status == GEMBED_OK) status = model_create(&own, &course->plan.options, model, course->err);
    name_table_free(&own);
    return status;
}

static gembed_status start_course(training *self) {
    train_course *course = &self->course;
    gembed_model *share = NULL;
    gembed_status status = create_share(course, &share);
    if (status != GEMBED_OK) return status;
    course->model = share;
    gembed_model_info *info = &course->model->info;
    model_record_graph(course->model, &self->setting.graph->info, self->checksum);
    const gembed_model *earlier = course->plan.options.init;
    if (earlier && model_edges_seen(earlier) > info->edges) info->earlier_edges = model_edges_seen(earlier);
    course->negative_cache = allocate_table(
        (size_t)course->model->names.count * course->plan.job.cached_negatives, sizeof(uint32_t));
    if (!course->negative_cache) return OUT_OF_MEMORY(course->err, "the cache of hard negatives");
    form_fit_start(&course->fit, &course->plan, course->model);
    status = checkpoints_resuming(&course->saved) ? course_restore(course) : start_rows(course, &self->start);
    info->samples = self->report.resumed_samples = course->step;
    return status == GEMBED_OK ? team_same(course->team, course->step, "checkpoint", course->err) : status;
}

static void describe_course(training *self) {
    const train_course *course = &self->course;
    const device *on = &course->on;
    gembed_train_report *report = &self->report;
    snprintf(report->device, sizeof report->device, "%s", on->info.name);
    snprintf(report->device_description, sizeof report->device_description, "%s", on->info.description);
    report->threads = on->is_gpu ? 0 : on->settings.threads;
    report->in_flight = on->settings.in_flight;
    report->samples = course->step;
    report->rows_read = course->step * rows_in_a_sample(&course->plan.job);
    report->rows_written = course->rows_written;
    report->seconds = course->seconds;
    report->loss = course->final_loss / (double)course->final_steps;
    report->parts = self->parts.layout.parts;
    report->sweeps = self->parts.layout.sweeps;
    report->resident_bytes = self->parts.layout.device_bytes;
    report->swap_seconds = self->parts.swap_seconds;
}

static gembed_status save_model(training *self) {
    train_course *course = &self->course;
    const gembed_status status = course_save_model(course, self->setting.output);
    if (course->team->place.size > 1) course->model->run_checksum = 0; /* a share is not the run's result */
    if (status != GEMBED_OK || course->team->place.rank > 0) return status;
    return gembed_checkpoint_remove(course->saved.options.output, course->err);
}

static gembed_status take_course(training *self) {
    train_course *course = &self->course;
    const gembed_graph *graph = self->setting.graph;
    warn_of_idle_work(graph, course, &self->start);
    gembed_status status = course->in_parts
                               ? parts_prepare(&self->parts, course, graph)
                               : placement_check_host(course, placement_whole_bytes(course), course->err);
    if (course->in_parts && self->setting.spent) adjacency_free(self->setting.spent);
    if (status == GEMBED_OK) status = start_course(self);
    if (status == GEMBED_OK)
        status = course->in_parts ? parts_train(&self->parts, course) : train_whole(course, &graph->arcs);
    parts_free(&self->parts);
    if (status != GEMBED_OK) return status;
    if (!rows_finish(course->model, self->start.fixed, course->on.settings.threads))
        return course_diverged(course);
    course->model->info.samples = course->step;
    checkpoints_seal(&course->saved, course->model);
    describe_course(self);
    return self->setting.output ? save_model(self) : GEMBED_OK;
}

static gembed_status outline(training *self, const gembed_train_options *options) {
    const gembed_graph *graph = self->setting.graph;
    const uint64_t edges = graph->info.edges;
    const graph_size size = {graph->names.count, graph->info.directed ? edges : 2 * edges, edges,
                             graph->info.weighted};
    const gembed_status status = train_plan_outline(size, options, &self->course.plan, self->course.err);
    self->course.plan.job.fixed = self->start.fixed;
    return status;
}

/* Walks that the caller asked for are an obstacle. These came from a preset, or from the earlier model. */
static gembed_status drop_walks(training *self) {
    gembed_train_options options = self->course.plan.options;
    monitor_note(self->course.monitor,
                 "warning: walks cannot cross parts, so the positives are the edges, as with --window 1");
    options.window = 1;
    options.p = options.q = 1;
    return outline(self, &options);
}

static gembed_status open_checkpoints(training *self) {
    train_course *course = &self->course;
    run_identity run = identity_of("train");
    gembed_graph identified = *self->setting.graph;
    identified.info.closure &= !course->plan.options.init; /* as in the checkpoints of release 0.1.0 */
    identity_add_graph(&run, "edges", "nodes", &identified, self->checksum);
    identity_add_options(&run, &course->plan.options);
    gembed_status status =
        checkpoints_open(&course->saved, course->plan.options.checkpoints, run, course->monitor,
                         course->team->place.size == 1 ? &course->model : NULL, course->err);
    if (status == GEMBED_OK)
        status =
            team_same(course->team, identity_checksum(&course->saved.run), "edges and options", course->err);
    if (status == GEMBED_OK)
        status = team_same(course->team, course->saved.path[0] != '\0', "place for checkpoints", course->err);
    return status == GEMBED_OK ? team_same(course->team, course->saved.finished, "model file", course->err)
                               : status;
}

static gembed_status plan_and_train(training *self, const gembed_train_options *options,
                                    const char *obstacle) {
    train_course *course = &self->course;
    gembed_status status = outline(self, options);
    if (status == GEMBED_OK) status = place_job(course, obstacle, course->err);
    if (status == GEMBED_OK && course->in_parts && options->window > 1) status = drop_walks(self);
    if (status == GEMBED_OK)
        status = share_checksum(course->team, &self->setting.graph->arcs, &self->checksum, course->err);
    if (status == GEMBED_OK) status = open_checkpoints(self);
    if (status != GEMBED_OK) return status;
    if (!course->saved.finished) return take_course(self);
    if (!course->model) status = start_course(self);
    if (status == GEMBED_OK) self->report = finished_report(course->model);
    return status;
}

gembed_status train_run(const train_setting *setting, const gembed_train_options *options,
                        gembed_model **model, gembed_train_report *report, gembed_error *err) {
    training self = {*setting, .course = {.team = setting->team, .monitor = setting->monitor, .err = err},
                     .report.struct_size = sizeof self.report};
    gembed_train_options resolved = *options;
    if (setting->team->place.size == 1) hierarchy_hint(setting->graph, setting->monitor);
    train_resolve_defaults(&resolved, &setting->graph->info);
    gembed_status status =
        resolved.init ? warm_start_prepare(setting->graph, &resolved, &self.start, err) : GEMBED_OK;
    if (self.start.graph) self.setting.graph = self.start.graph;
    if (status == GEMBED_OK && self.setting.graph->info.isolated_nodes > 0)
        monitor_note(setting->monitor,
                     "%" PRIu64 " of the %" PRIu64
                     " nodes have no edge, so their vectors say nothing about them",
                     self.setting.graph->info.isolated_nodes, self.setting.graph->info.nodes);
    self.course.names = &self.setting.graph->names;
    if (status == GEMBED_OK) status = plan_and_train(&self, &resolved, obstacle_to_parts(options));
    self.report.new_nodes = self.course.names->count - (resolved.init ? resolved.init->names.count : 0);
    self.report.fixed_nodes = self.start.fixed_count;
    self.report.ranks = setting->team->place.size;
    if (status == GEMBED_OK) {
        *model = self.course.model;
        sized_export(report, &self.report);
    } else {
        gembed_model_free(self.course.model);
    }
    free(self.course.negative_cache);
    checkpoints_close(&self.course.saved);
    train_plan_free(&self.course.plan);
    warm_start_free(&self.start);
    return status;
}
