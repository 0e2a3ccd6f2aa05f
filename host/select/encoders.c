/* Choosing a space and a dimension for encoders, by the AUC of the nodes that early stopping holds out. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "gembed/select.h"
#include "methods/pmvge/plan.h"

static const double usual_validation = 0.15;

typedef struct {
    const gembed_graph *links;
    const gembed_features *const *views;
    size_t view_count;
    gembed_select_options options;
    pmvge_options base;
    const gembed_monitor *monitor;
    gembed_space spaces[SPACE_COUNT];
    gembed_model *best;
    double best_auc;
} encoder_selection;

static gembed_train_options options_of(const encoder_selection *self, size_t candidate) {
    gembed_train_options options = self->base.training;
    options.space = self->options.spaces[candidate / self->options.dim_count];
    options.dim = self->options.dims[candidate % self->options.dim_count];
    options.checkpoints = NULL;
    return options;
}

static gembed_status prepare(encoder_selection *self, const gembed_select_options *theirs,
                             const gembed_encoder_options *encoder, gembed_error *err) {
    gembed_select_options *o = &self->options;
    gembed_select_options_init(o, sizeof *o);
    gembed_checkpoint_options checkpoints;
    gembed_checkpoint_options_init(&checkpoints, sizeof checkpoints);
    gembed_status status = sized_import(o, theirs, err);
    if (status == GEMBED_OK) status = pmvge_options_import(o->train, encoder, &self->base, err);
    if (status == GEMBED_OK) status = sized_import(&checkpoints, self->base.training.checkpoints, err);
    if (status != GEMBED_OK) return status;
    if (o->radius_count || checkpoints.resume || self->base.encoder.validation == 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s does not work with select --features",
                       o->radius_count      ? "--radius"
                       : checkpoints.resume ? "--resume"
                                            : "--validation 0");
    if (self->base.training.deterministic && isfinite(o->budget))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--deterministic needs --budget inf, since a budget lets the clock change the result");
    if ((o->space_count && !o->spaces) || (o->dim_count && !o->dims))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "a list of candidates has a count but is NULL");
    if (isnan(self->base.encoder.validation)) self->base.encoder.validation = usual_validation;
    bool has_one_dim = false; /* too few for a bias */
    for (size_t i = 0; i < o->dim_count; i++) has_one_dim |= o->dims[i] == 1;
    if (o->space_count == 0) { /* the last can stand for the most, so a budget should reach them first */
        o->spaces = self->spaces;
        for (int32_t space = SPACE_COUNT; space-- > 0;)
            if (traits_of(space)->encoders && !(traits_of(space)->biased && has_one_dim))
                self->spaces[o->space_count++] = space;
    }
    if (o->dim_count == 0) {
        o->dims = &self->base.training.dim;
        o->dim_count = 1;
    }
    for (size_t i = 0; i < o->space_count * o->dim_count && status == GEMBED_OK; i++) {
        const gembed_train_options options = options_of(self, i);
        status = gembed_encoder_options_check(&options, &self->base.encoder, err);
    }
    return status;
}

/* Other notes would be about a candidate that may lose. */
static void relay_warning(void *monitor, const char *line) {
    if (strncmp(line, "warning", strlen("warning")) == 0) monitor_note(monitor, "%s", line);
}

static bool relay_progress(void *monitor, const gembed_progress *progress) {
    return monitor_progress(monitor, progress, NULL) == GEMBED_OK;
}

/* What the first candidate says of the data, the others would repeat. */
static gembed_status try_candidate(encoder_selection *self, size_t index, gembed_encoder_candidate *candidate,
                                   gembed_error *err) {
    const gembed_train_options options = options_of(self, index);
    gembed_monitor callers = {.struct_size = sizeof callers};
    gembed_status status = sized_import(&callers, self->monitor, err);
    const gembed_monitor monitor = {sizeof monitor, &callers, index == 0 ? relay_warning : NULL,
                                    relay_progress};
    gembed_model *model = NULL;
    gembed_train_report run = {.struct_size = sizeof run};
    gembed_encoder_report report = {.struct_size = sizeof report, .validation_auc = (double)NAN};
    if (status == GEMBED_OK)
        status = gembed_train_encoders(self->links, self->views, self->view_count, &options,
                                       &self->base.encoder, &monitor, &model, &run, &report, err);
    *candidate = (gembed_encoder_candidate){options.space, options.dim, report.validation_auc,
                                            report.validation_nodes, run.seconds};
    if (status != GEMBED_OK) return status == GEMBED_ERROR_DIVERGED ? GEMBED_OK : status;
    const bool wins = !self->best || report.validation_auc > self->best_auc;
    gembed_model_free(wins ? self->best : model);
    if (wins) self->best = model;
    if (wins) self->best_auc = report.validation_auc;
    if (report.validation_nodes > 0) return GEMBED_OK;
    return FAILURE(
        err, GEMBED_ERROR_INPUT,
        "no view has enough rows with shared features to hold some out, so there is nothing to choose by");
}

gembed_status gembed_select_encoders(const gembed_graph *links, const gembed_features *const *views,
                                     size_t view_count, const gembed_select_options *options,
                                     const gembed_encoder_options *encoder, const gembed_monitor *monitor,
                                     gembed_encoder_candidate_callback each, void *user, gembed_model **model,
                                     gembed_error *err) {
    encoder_selection self = {links, views, view_count, .monitor = monitor};
    gembed_status status = prepare(&self, options, encoder, err);
    const size_t count = self.options.space_count * self.options.dim_count;
    const double started = clock_seconds();
    for (size_t i = 0; i < count && status == GEMBED_OK; i++) {
        if (self.best && clock_seconds() - started > self.options.budget) {
            monitor_note(monitor,
                         "warning: the --budget is spent, so %zu of the %zu candidates were not tried",
                         count - i, count);
            break;
        }
        gembed_encoder_candidate candidate;
        status = try_candidate(&self, i, &candidate, err);
        if (status == GEMBED_OK && each) each(user, &candidate);
    }
    if (status == GEMBED_OK && !self.best)
        status = FAILURE(err, GEMBED_ERROR_DIVERGED, "every candidate diverged; lower --lr");
    if (status != GEMBED_OK) gembed_model_free(self.best);
    *model = status == GEMBED_OK ? self.best : NULL;
    return status;
}
