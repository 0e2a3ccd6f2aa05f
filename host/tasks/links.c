/* --task links: hold out calibration edges, fit the ranker on the rest, measure it, and train the final
 * vectors. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "base/stage.h"
#include "data/hierarchy.h"
#include "links/trust.h"
#include "methods/sgd/train.h"
#include "model/model.h"
#include "schema/options.h"
#include "store/checkpoint.h"
#include "tasks/links_holdout.h"
#include "tasks/links_ranker.h"
#include "tasks/task.h"

enum { MIN_EDGES = 30 };

/* Users' tastes need more dimensions than a graph's communities do. */
enum { USUAL_DIM = 64, BIPARTITE_DIM = 128 };

void links_shape(gembed_train_options *options, const gembed_graph_info *graph) {
    options->space = GEMBED_SPACE_SIPS;
    options->dim = graph->bipartite ? BIPARTITE_DIM : USUAL_DIM;
    options->context = graph->directed && !graph->bipartite;
}

gembed_status links_check_graph(const gembed_graph *graph, gembed_error *err) {
    if (graph->info.closure)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--task links does not work with --closure, whose other edges imply those that it "
                       "holds out; use --task hierarchy, or --directed");
    if (graph->info.edges < MIN_EDGES)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "--task links needs %d edges to hold some out, and the graph has %" PRIu64, MIN_EDGES,
                       graph->info.edges);
    for (listed_edge edge = {.graph = graph};
         graph->info.bipartite && graph->info.directed && listed_edge_next(&edge);)
        if (side_of_node(&graph->names, edge.ends.source) == SIDE_RIGHT)
            return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                           "--task links gives a bipartite graph's edges no direction, and some of these run "
                           "from right to left; drop --directed");
    return GEMBED_OK;
}

static void warn_of_shape(const gembed_graph *graph, const gembed_monitor *monitor) {
    uint64_t mutual = 0;
    for (listed_edge edge = {.graph = graph}; graph->info.directed && listed_edge_next(&edge);)
        mutual += adjacency_has_arc(&graph->arcs, edge.ends.target, edge.ends.source);
    if (mutual > graph->info.edges / 10 * 9)
        monitor_note(
            monitor,
            "warning: nearly every edge is listed in both directions, so a held-out one is given away by its "
            "reverse, and the figures will be too hopeful for a link that is missing both ways; drop "
            "--directed");
    if (looks_like_hierarchy(graph, NULL))
        monitor_note(monitor, "warning: this looks like a hierarchy, which --task hierarchy suits better");
}

typedef struct {
    const gembed_graph *graph;
    gembed_train_options options;
    edge_division calibration;
    gembed_graph *tested; /* of the calibration edges */
    const gembed_monitor *monitor;
    gembed_train_report report;
    gembed_error *err;
} link_run;

static gembed_status hold_out(link_run *self) {
    const gembed_graph *graph = self->graph;
    gembed_status status = hide_calibration_edges(graph, self->options.seed, &self->calibration, self->err);
    if (status == GEMBED_OK)
        status = predictable_edges(graph, self->calibration.hidden, &self->tested, self->err);
    if (status != GEMBED_OK || self->tested->info.edges > 0) return status;
    return FAILURE(
        self->err, GEMBED_ERROR_INPUT,
        "--task links has nothing to measure on: each edge that it held out is some node's only one");
}

static gembed_status withhold(const link_run *self, link_ranker *ranker) {
    const gembed_graph *hidden = self->calibration.hidden;
    free(ranker->withheld);
    ranker->withheld_count = 0;
    ranker->withheld = allocate(hidden->info.edges, sizeof *ranker->withheld);
    if (!ranker->withheld) return OUT_OF_MEMORY(self->err, "the ranker");
    for (listed_edge edge = {.graph = hidden}; listed_edge_next(&edge);)
        ranker->withheld[ranker->withheld_count++] = edge.ends;
    return GEMBED_OK;
}

static gembed_status measure(const link_run *self, gembed_model *model, const gembed_monitor *monitor) {
    gembed_monitor no_notes = monitor ? *monitor : (gembed_monitor){.struct_size = sizeof no_notes};
    no_notes.note = NULL;
    return measure_held_out(model, self->graph, self->calibration.kept, self->tested, &self->options,
                            &no_notes, &model->held_out, self->err);
}

/* The model takes the ranker and any figures of `fitted`, which may be NULL. So do its checkpoints. */
static gembed_status train_last(link_run *self, const gembed_model *fitted, gembed_model **model) {
    const bool guarantee = self->options.guarantee;
    gembed_status status =
        train_vectors_beside(fitted, guarantee ? self->calibration.kept : self->graph, &self->options,
                             self->monitor, model, &self->report, self->err);
    if (status != GEMBED_OK || !guarantee || self->report.already_finished) return status;
    /* The whole graph has shaped it, as `eval` must know to see a leak. */
    model_record_graph(*model, &self->graph->info, arcs_checksum(&self->graph->arcs));
    return measure(self, *model, NULL); /* an interrupt must not cost the run */
}

/* Sets no model where there is nothing of this run to resume. */
static gembed_status resume(link_run *self, gembed_model **model) {
    const gembed_checkpoint_options *theirs = self->options.checkpoints;
    gembed_checkpoint_options ours;
    char path[PATH_MAX];
    gembed_status status = checkpoint_options_import(theirs, &ours, path, self->err);
    if (status != GEMBED_OK || !ours.resume) return status;
    const bool interrupted = access(path, F_OK) == 0;
    if (!interrupted && !gembed_is_model_file(ours.output)) return GEMBED_OK;
    gembed_model *saved = NULL;
    status = gembed_model_map(interrupted ? path : ours.output, &saved, self->err);
    if (status == GEMBED_ERROR_INPUT) status = GEMBED_OK; /* training says what is wrong with a checkpoint */
    link_run again = *self;
    ours.must_resume = 1;
    again.options.checkpoints = &ours;
    if (saved && saved->ranker && is_tried_radius(saved->options.radius))
        fill_real(&again.options.radius, saved->options.radius);
    links_resolve(&again.options, &self->graph->info);
    if (status == GEMBED_OK && (interrupted || (saved && saved->ranker)))
        status = train_last(&again, saved, model);
    self->report = again.report;
    gembed_model_free(saved);
    return status == GEMBED_ERROR_ARGUMENT && !interrupted ? GEMBED_OK : status;
}

static gembed_status start_afresh(link_run *self, gembed_model **model) {
    gembed_model *trial = NULL;
    gembed_status status =
        fit_on_trials(self->calibration.kept, &self->options, self->monitor, &trial, self->err);
    if (status == GEMBED_OK) status = withhold(self, trial->ranker);
    if (status == GEMBED_OK && !self->options.guarantee) {
        status = measure(self, trial, self->monitor);
        trial->ranker->withheld_count = 0;
    }
    /* Its vectors need not be held beside the last ones. */
    const gembed_model fitted = status == GEMBED_OK
                                    ? (gembed_model){.ranker = trial->ranker, .held_out = trial->held_out}
                                    : (gembed_model){0};
    if (fitted.ranker) trial->ranker = NULL;
    gembed_model_free(trial);
    if (status == GEMBED_OK) status = train_last(self, &fitted, model);
    ranker_free(fitted.ranker);
    return status;
}

gembed_status links_train(const gembed_graph *graph, const gembed_train_options *options,
                          const gembed_monitor *monitor, gembed_model **model, gembed_train_report *report,
                          gembed_error *err) {
    link_run self = {graph, *options, .monitor = monitor, .report.struct_size = sizeof self.report,
                     .err = err};
    const double started = clock_seconds();
    warn_of_shape(graph, monitor);
    links_resolve(&self.options, &graph->info);
    gembed_status status = hold_out(&self);
    if (status == GEMBED_OK) status = resume(&self, model);
    if (status == GEMBED_OK && !*model) status = start_afresh(&self, model);
    edge_division_free(&self.calibration);
    gembed_graph_free(self.tested);
    if (status != GEMBED_OK) {
        gembed_model_free(*model);
        *model = NULL;
        return status;
    }
    double others = clock_seconds() - started;
    for (size_t phase = 0; phase < GEMBED_MAX_PHASES; phase++) others -= self.report.phase_seconds[phase];
    self.report.phase_seconds[GEMBED_PHASE_TRIALS] = others;
    sized_export(report, &self.report);
    return GEMBED_OK;
}
