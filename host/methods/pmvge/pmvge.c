/* The run: a search for the number of steps on held-out nodes, and then the fit to all of them. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/pace.h"
#include "base/sized.h"
#include "data/graph.h"
#include "methods/pmvge/state.h"
#include "methods/sgd/plan.h"

/* The search looks at the held-out links after `first_check` steps, and then ever more seldom. It ends when
 * it has run `patience` times as long as it took to reach its best, and that many steps more. */
static const double first_check = 50, check_growth = 1.2, patience = 1.5, patience_steps = 400;
static const double validation_links = 2048;
/* The most steps on a small graph, with early stopping and without. */
static const double small_search_steps = 4000, small_fit_steps = 2000;
/* The AUC wavers by about this much. On a small graph, the best step is the last that comes this near to the
 * highest. */
static const double tolerance = 0.003;
/* On a larger one a level AUC would then keep the search going for minutes, so a step must lower the error, 1
 * - AUC, by a share. */
static const double large_graph_links = 10000, min_gain = 0.05;
/* A search has overfitted if it ends with this many times the best step's error, and the tolerance more. */
static const double overfitted = 1.25;
/* The fit's rate falls to 0 and it has more links, so it takes longer to go as far. */
static const double refit_factor = 1.5;
/* At a constant rate the AUC levels off long before a falling one has done all it can. So on a large graph
 * the fit takes at least these epochs: the first after a search that has overfitted, and otherwise the
 * second. */
static const double min_epochs[] = {[FITTING] = 2, [FITTING_LONG] = 10};
/* The reported loss is the mean over this share of the steps, at the end. */
static const double final_share = 0.05;
/* Multiplications in a step that gains from a GPU, and for each thread's share of one. */
static const double gpu_step_work = 1e8, thread_step_work = 3e7;

enum { MAX_STEPS_BETWEEN_READS = 100 };

typedef struct {
    pmvge_plan plan;
    device on;
    const gembed_monitor *monitor;
    gembed_error *err;
    checkpoints saved;
    pmvge_state state;
    pmvge_trainer trainer; /* the search's, and then the fit's */
    gembed_model *model;
    gembed_train_report run;
    gembed_encoder_report report;
    /* Of the search or the fit, whichever is running. */
    uint64_t steps, final_step;
    bool has_overfitted;
    pace between_reads;
    double started; /* in the state's time */
    double clock;   /* when that time was last brought up to date */
} pmvge_run;

static gembed_status choose_device(pmvge_run *self) {
    const gembed_train_options *options = &self->plan.options.training;
    const double work = pmvge_step_work(&self->plan);
    const gembed_status status =
        device_choose_with(GPU_LIBRARY_BLAS, options->device, options->threads, work >= gpu_step_work,
                           self->monitor, &self->on, self->err);
    if (status != GEMBED_OK) return status;
    uint32_t *threads = &self->on.settings.threads;
    if (options->threads == GEMBED_DEFAULT) *threads = (uint32_t)fmin(*threads, 1 + work / thread_step_work);
    snprintf(self->run.device, sizeof self->run.device, "%s", self->on.info.name);
    snprintf(self->run.device_description, sizeof self->run.device_description, "%s",
             self->on.info.description);
    self->run.threads = self->on.is_gpu ? 0 : *threads;
    return GEMBED_OK;
}

static uint64_t max_steps(const pmvge_plan *plan, double min) {
    const double epochs = plan->options.training.epochs;
    return isnan(epochs) ? (uint64_t)fmax(min, (double)pmvge_usual_steps(plan))
                         : pmvge_steps_in(plan, epochs);
}

static void describe_model(const pmvge_run *self) {
    const gembed_graph *links = self->plan.views.links;
    gembed_model *model = self->model;
    model->info.method = GEMBED_METHOD_PMVGE;
    model_record_graph(model, &links->info, arcs_checksum(&links->arcs));
    model->info.samples = self->trainer.step * self->plan.links;
    if (self->state.validation_nodes || isnan(self->plan.options.training.epochs))
        model->options.epochs = (double)model->info.samples / (double)links->info.edges;
}

/* Nobody knows how long a search will be, so it counts as half of the run, and as going to its limit. */
static gembed_status write_checkpoint(void *context) {
    pmvge_run *self = context;
    const double share = (double)self->trainer.step / (double)self->steps;
    const double done =
        self->state.validation_nodes ? ((self->state.fitting != SEARCHING) + share) / 2 : share;
    describe_model(self);
    gembed_status status = pmvge_fill_model(&self->trainer, self->model);
    if (status == GEMBED_OK)
        status = pmvge_save(&self->saved, &self->state, &self->trainer, self->model, done);
    self->clock = clock_seconds();
    return status;
}

static gembed_status report_and_pause(pmvge_run *self, double loss) {
    const double seconds = clock_seconds() - self->clock;
    self->clock += seconds;
    self->state.seconds += seconds;
    const gembed_progress progress = {self->state.fitting ? "training" : "searching",
                                      "steps",
                                      self->trainer.step,
                                      self->steps,
                                      self->state.seconds - self->started,
                                      loss};
    const bool due = self->trainer.step < self->steps && checkpoints_due(&self->saved, seconds);
    return checkpoints_pause(&self->saved, monitor_progress(self->monitor, &progress, self->err), due,
                             write_checkpoint, self, self->err);
}

static void take_step(pmvge_run *self) {
    const gembed_train_options *options = &self->plan.options.training;
    const bool decays = self->state.fitting;
    const double step = (double)self->trainer.step, steps = (double)self->steps;
    const double warm_steps = options->warm_up * (decays ? steps : fmin(steps, 1000));
    const bool stands_in = !decays || step + 1 < steps / 3;
    const double decay = decays ? 1 - step / steps : 1,
                 warmth = step + 1 < warm_steps ? (step + 1) / warm_steps : 1;
    pmvge_step(&self->trainer, stands_in ? convex_relative(options->loss) : options->loss,
               options->learning_rate * decay * warmth);
}

static gembed_status train_until(pmvge_run *self, uint64_t end) {
    pmvge_trainer *trainer = &self->trainer;
    gembed_status status = GEMBED_OK;
    while (status == GEMBED_OK && trainer->step < end) {
        const uint64_t count = pace_begin(&self->between_reads, end - trainer->step);
        for (uint64_t i = 0; i < count; i++) take_step(self);
        double sum = 0;
        status = pmvge_collect_loss(trainer, &sum);
        pace_end(&self->between_reads, count);
        if (trainer->step > self->final_step) self->state.final_loss += sum;
        if (status == GEMBED_OK) status = report_and_pause(self, sum / (double)count);
    }
    return status;
}

static uint64_t next_check(const pmvge_run *self) {
    const double last = (double)self->state.search_steps;
    return (uint64_t)fmin(fmax(last + first_check, last * check_growth), (double)self->steps);
}

/* `validation` is NULL for the fit. */
static gembed_status open_trainer(pmvge_run *self, const link_set *training, const link_set *validation) {
    const pmvge_state *state = &self->state;
    gembed_status status =
        pmvge_open(&self->plan, &self->on, training, validation, &self->trainer, self->err);
    if (status == GEMBED_OK && checkpoints_resuming(&self->saved)) {
        status = pmvge_restore_trainer(&self->saved, validation ? state->search_steps : 0,
                                       validation ? next_check(self) : self->steps, &self->trainer);
        self->run.resumed_samples =
            ((validation ? 0 : state->search_steps) + self->trainer.step) * self->plan.links;
    }
    /* A resumed fit takes the search's share of the time from its share of the steps. */
    const double earlier = validation ? 0 : (double)state->search_steps;
    self->started = state->seconds * earlier / fmax(1, earlier + (double)self->trainer.step);
    self->clock = clock_seconds();
    self->between_reads = pace_of(PACE_SECONDS, 1, MAX_STEPS_BETWEEN_READS);
    return status;
}

/* Every check draws the same batches, so that two differ only by what was learned between them. */
static gembed_status validation_error(pmvge_trainer *trainer, double *error) {
    const double batches = ceil(validation_links / trainer->plan->links);
    for (uint64_t batch = 0; (double)batch < batches; batch++) pmvge_validate(trainer, batch);
    const gembed_status status = pmvge_collect_loss(trainer, error);
    *error /= batches;
    return status;
}

static bool is_large(const pmvge_plan *plan) {
    return (double)plan->views.links->info.edges >= large_graph_links && !plan->options.first_release;
}

static gembed_status watch_validation(pmvge_run *self) {
    pmvge_state *state = &self->state;
    while (state->search_steps < self->steps &&
           (double)state->search_steps < patience * (double)state->best_step + patience_steps) {
        double error = 0;
        gembed_status status = train_until(self, next_check(self));
        if (status == GEMBED_OK) status = validation_error(&self->trainer, &error);
        if (status != GEMBED_OK) return status;
        state->search_steps = self->trainer.step;
        state->min_error = fmin(state->min_error, error);
        self->has_overfitted = error > overfitted * state->best_error + tolerance;
        const bool is_best = is_large(&self->plan) ? error < (1 - min_gain) * state->best_error
                                                   : error <= state->min_error + tolerance;
        if (!is_best && state->best_step > 0) continue;
        state->best_step = state->search_steps;
        state->best_error = error;
    }
    return GEMBED_OK;
}

static gembed_status search_steps(pmvge_run *self) {
    const pmvge_plan *plan = &self->plan;
    link_set training = {0}, validation = {0};
    uint8_t *held = allocate_zeroed(plan->views.names.count, 1);
    if (!held) return OUT_OF_MEMORY(self->err, "holding out nodes");
    uint32_t held_count = 0;
    gembed_status status = hold_out_nodes(plan, held, &held_count, self->err);
    if (status == GEMBED_OK && held_count) status = link_set_build(plan, held, false, &training, self->err);
    if (status == GEMBED_OK && held_count) status = link_set_build(plan, held, true, &validation, self->err);
    if (status == GEMBED_OK && training.arc_count && validation.arc_count) {
        self->state.validation_nodes = held_count;
        self->steps = self->final_step = max_steps(plan, small_search_steps);
        status = open_trainer(self, &training, &validation);
        if (status == GEMBED_OK) status = watch_validation(self);
    } else if (status == GEMBED_OK) {
        monitor_note(self->monitor, "too few nodes can be held out, so training does not stop early");
    }
    pmvge_close(&self->trainer);
    link_set_free(&training);
    link_set_free(&validation);
    free(held);
    return status;
}

static uint64_t steps_of_fit(const pmvge_run *self) {
    const pmvge_state *search = &self->state;
    if (!search->validation_nodes) return max_steps(&self->plan, small_fit_steps);
    const double max = (double)max_steps(&self->plan, small_search_steps);
    const double min =
        is_large(&self->plan) ? (double)pmvge_steps_in(&self->plan, min_epochs[search->fitting]) : 0;
    const uint64_t steps = (uint64_t)fmin(max, fmax(min, refit_factor * (double)search->best_step));
    monitor_note(self->monitor,
                 "%llu held-out nodes reached AUC %.4f at step %llu; fitting all nodes for %llu steps",
                 (unsigned long long)search->validation_nodes, 1 - search->best_error,
                 (unsigned long long)search->best_step, (unsigned long long)steps);
    return steps;
}

static gembed_status fit(pmvge_run *self) {
    if (checkpoints_resuming(&self->saved) && !self->state.fitting)
        return checkpoints_impossible(&self->saved, self->err);
    if (!self->state.fitting) self->state.fitting = self->has_overfitted ? FITTING : FITTING_LONG;
    self->steps = steps_of_fit(self);
    self->final_step = (uint64_t)((1 - final_share) * (double)self->steps);
    link_set links;
    gembed_status status = link_set_build(&self->plan, NULL, false, &links, self->err);
    if (status == GEMBED_OK) status = open_trainer(self, &links, NULL);
    if (status == GEMBED_OK) status = train_until(self, self->final_step);
    if (status == GEMBED_OK) status = train_until(self, self->steps);
    if (status == GEMBED_OK) status = pmvge_fill_model(&self->trainer, self->model);
    if (status == GEMBED_OK) describe_model(self);
    pmvge_close(&self->trainer);
    link_set_free(&links);
    return status;
}

static void describe_plan(pmvge_run *self) {
    const pmvge_plan *plan = &self->plan;
    gembed_encoder_report *report = &self->report;
    report->batch = self->run.in_flight = plan->links;
    report->free_nodes = plan->views.names.count - plan->views.first_node[plan->views.count];
    report->parameters = traits_of(plan->options.training.space)->weighted ? plan->options.training.dim : 0;
    for (uint32_t node = 0; node < plan->views.names.count; node++)
        report->unlinked_rows += !plan->trained[node];
    for (uint32_t view = 0; view < plan->views.count; view++)
        report->dropout[view] = plan->groups[view].inputs.dropout;
    for (const node_group *group = plan->groups; group < plan->groups + plan->group_count; group++)
        for (uint32_t i = 0; i < group->layers; i++)
            report->parameters += ((uint64_t)group->widths[i] + !group->is_free) * group->widths[i + 1];
    if (report->free_nodes)
        monitor_note(self->monitor,
                     "%llu of the links' nodes are in no view, such as \"%.100s\"; they get free vectors",
                     (unsigned long long)report->free_nodes,
                     name_table_name(&plan->views.names, plan->views.first_node[plan->views.count]));
    if (report->unlinked_rows)
        monitor_note(self->monitor,
                     "the links do not name %llu rows of features; they are embedded and not trained on",
                     (unsigned long long)report->unlinked_rows);
}

static void describe_run(pmvge_run *self) {
    const pmvge_state *state = &self->state;
    self->report.validation_nodes = state->validation_nodes;
    self->report.search_steps = state->search_steps;
    self->report.best_step = state->best_step;
    if (state->validation_nodes) self->report.validation_auc = 1 - state->best_error;
    self->run.samples = (state->search_steps + self->steps) * self->plan.links;
    self->run.new_nodes = self->model->names.count;
    self->run.seconds = state->seconds;
    self->run.loss = state->final_loss / (double)(self->steps - self->final_step);
}

static gembed_status search_and_fit(pmvge_run *self) {
    gembed_status status = self->on.backend ? GEMBED_OK : choose_device(self);
    if (status == GEMBED_OK) status = pmvge_check_fits(&self->plan, &self->on, self->err);
    if (status == GEMBED_OK && checkpoints_resuming(&self->saved))
        status = pmvge_restore_state(&self->saved, &self->state, self->err);
    if (status == GEMBED_OK && self->plan.options.encoder.validation > 0 && !self->state.fitting)
        status = search_steps(self);
    if (status == GEMBED_OK) status = fit(self);
    if (status != GEMBED_OK) return status;
    checkpoints_seal(&self->saved, self->model);
    describe_run(self);
    return GEMBED_OK;
}

/* Whether the run that is to be resumed, or its finished model, has this batch. Any other mismatch is left
 * for the real opening to report. */
static gembed_status try_batch(pmvge_run *self, int32_t batch, bool *found) {
    checkpoints saved;
    gembed_error cause;
    pmvge_plan_set_batch(&self->plan, batch, self->model);
    const gembed_status status = checkpoints_open(&saved, self->plan.options.training.checkpoints,
                                                  pmvge_identity(&self->plan), NULL, NULL, &cause);
    *found = status == GEMBED_OK && checkpoints_resuming(&saved);
    checkpoints_close(&saved);
    return status == GEMBED_ERROR_MEMORY ? FAILURE(self->err, status, "%s", cause.message) : GEMBED_OK;
}

/* A resumed run keeps its default batch on any device, and a new one takes its device's. */
static gembed_status choose_batch(pmvge_run *self) {
    pmvge_plan *plan = &self->plan;
    if (plan->gpu_batch == plan->cpu_batch) return GEMBED_OK;
    gembed_checkpoint_options wanted;
    gembed_checkpoint_options_init(&wanted, sizeof wanted);
    gembed_status status = sized_import(&wanted, plan->options.training.checkpoints, self->err);
    bool found = false;
    if (status == GEMBED_OK && wanted.resume) status = try_batch(self, plan->gpu_batch, &found);
    if (status == GEMBED_OK && wanted.resume && !found) status = try_batch(self, plan->cpu_batch, &found);
    if (status != GEMBED_OK || found) return status;
    status = choose_device(self);
    if (status == GEMBED_OK && self->on.is_gpu) pmvge_plan_set_batch(plan, plan->gpu_batch, self->model);
    return status;
}

static gembed_status finish_run(pmvge_run *self) {
    gembed_model *finished = NULL;
    gembed_status status = choose_batch(self);
    if (status == GEMBED_OK)
        status = checkpoints_open(&self->saved, self->plan.options.training.checkpoints,
                                  pmvge_identity(&self->plan), self->monitor, &finished, self->err);
    if (status != GEMBED_OK) return status;
    describe_plan(self);
    if (!finished) return search_and_fit(self);
    gembed_model_free(self->model);
    self->model = finished;
    self->run = finished_report(finished);
    return GEMBED_OK;
}

static gembed_status train_with(const pmvge_options *options, const gembed_graph *links,
                                const gembed_features *const *views, size_t view_count,
                                const gembed_monitor *monitor, gembed_model **model, gembed_train_report *run,
                                gembed_encoder_report *report, gembed_error *err) {
    pmvge_run self = {.monitor = monitor,
                      .err = err,
                      .state = {.min_error = 1, .best_error = 1},
                      .run.struct_size = sizeof self.run,
                      .report = {.struct_size = sizeof self.report, .validation_auc = (double)NAN}};
    gembed_status status =
        pmvge_plan_build(links, views, view_count, options, monitor, &self.plan, &self.model, err);
    if (status == GEMBED_OK) status = finish_run(&self);
    if (status == GEMBED_OK) {
        *model = self.model;
        self.report.steps = self.model->info.samples / self.plan.links;
        sized_export(run, &self.run);
        sized_export(report, &self.report);
    } else {
        gembed_model_free(self.model);
    }
    checkpoints_close(&self.saved);
    pmvge_plan_free(&self.plan);
    return status;
}

gembed_status gembed_train_encoders(const gembed_graph *links, const gembed_features *const *views,
                                    size_t view_count, const gembed_train_options *training,
                                    const gembed_encoder_options *options, const gembed_monitor *monitor,
                                    gembed_model **model, gembed_train_report *run,
                                    gembed_encoder_report *report, gembed_error *err) {
    pmvge_options imported;
    *model = NULL;
    gembed_status status = pmvge_options_import(training, options, &imported, err);
    if (status != GEMBED_OK) return status;
    status = train_with(&imported, links, views, view_count, monitor, model, run, report, err);
    gembed_checkpoint_options strict;
    if (!may_be_first_release(status, imported.training.checkpoints, &strict)) return status;
    imported.first_release = true;
    imported.training.checkpoints = &strict;
    gembed_error cause;
    const gembed_status again =
        train_with(&imported, links, views, view_count, monitor, model, run, report, &cause);
    return again == GEMBED_OK               ? GEMBED_OK
           : again == GEMBED_ERROR_ARGUMENT ? status
                                            : FAILURE(err, again, "%s", cause.message);
}
