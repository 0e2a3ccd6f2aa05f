/* The run: a search for the number of steps on held-out nodes, and then the fit to all of them. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "graph/renumber.h"
#include "multiview/pmvge_trainer.h"
#include "train/plan.h"

/* The search looks at the held-out links after `first_check` steps, and then ever more seldom. It ends when
 * it has run `patience` times as long as it took to reach its best, and that many steps more. */
static const double first_check = 50, check_growth = 1.2, patience = 1.5, patience_steps = 400;
static const double validation_links = 2048;
/* The most steps on a small graph, with early stopping and without. */
static const double small_search_steps = 4000, small_fit_steps = 2000;
/* The AUC wavers by about this much, and the best step is the last that comes this near to the highest. */
static const double tolerance = 0.003;
/* The fit's rate falls to 0 and it has more links, so it takes longer to go as far. */
static const double refit_factor = 1.5;
/* The reported loss is the mean over this share of the steps, at the end. */
static const double final_share = 0.05;
/* Multiplications between two reads of the loss, in a job that gains from a GPU, and for each thread's step.
 */
static const double work_between_reads = 4e9, gpu_step_work = 1e8, thread_step_work = 3e7;

typedef struct {
    pmvge_plan plan;
    device on;
    const gembed_monitor *monitor;
    gembed_error *err;
    gembed_train_report run;
    gembed_encoder_report report;
} pmvge_run;

typedef struct {
    gembed_progress progress;
    double started;
    double warm_steps, convex_steps;
    bool decays;
} pace;

static gembed_status choose_device(pmvge_run *self) {
    const gembed_train_options *options = &self->plan.options.training;
    const double work = pmvge_step_work(&self->plan);
    const gembed_status status = device_choose(options->device, options->threads, work >= gpu_step_work,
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

static uint64_t steps_in(const pmvge_plan *plan, double epochs) {
    return (uint64_t)fmin(0x1p53, ceil(epochs * (double)plan->views.links->info.edges / plan->links));
}

/* 100 epochs; more on a small graph, and fewer on a large one. */
static uint64_t most_steps(const pmvge_plan *plan, double least) {
    if (!isnan(plan->options.training.epochs)) return steps_in(plan, plan->options.training.epochs);
    const double enough = fmax(50000, (double)steps_in(plan, 5));
    return (uint64_t)fmax(least, fmin(enough, (double)steps_in(plan, 100)));
}

static pace pace_of(const pmvge_plan *plan, const char *stage, uint64_t steps, bool decays) {
    return (pace){{.stage = stage, .unit = "steps", .total = steps},
                  clock_seconds(),
                  plan->options.training.warm_up * (decays ? (double)steps : fmin((double)steps, 1000)),
                  decays ? (double)steps / 3 : (double)INFINITY,
                  decays};
}

/* Gives the mean loss of the steps that it took. */
static gembed_status train_until(const pmvge_run *self, pmvge_trainer *trainer, pace *course, uint64_t end,
                                 double *mean_loss) {
    const gembed_train_options *options = &self->plan.options.training;
    const uint64_t first = trainer->step;
    const uint64_t most = (uint64_t)fmin(100, ceil(work_between_reads / pmvge_step_work(&self->plan)));
    *mean_loss = 0;
    while (trainer->step < end) {
        const uint64_t count = end - trainer->step < most ? end - trainer->step : most;
        for (uint64_t i = 0; i < count; i++) {
            const double step = (double)trainer->step;
            const double left = course->decays ? 1 - step / (double)course->progress.total : 1;
            pmvge_step(trainer,
                       step + 1 < course->convex_steps ? convex_relative(options->loss) : options->loss,
                       options->learning_rate * left *
                           (step + 1 < course->warm_steps ? (step + 1) / course->warm_steps : 1));
        }
        double sum = 0;
        gembed_status status = pmvge_collect_loss(trainer, &sum);
        *mean_loss += sum / (double)(end - first);
        course->progress.done = trainer->step;
        course->progress.seconds = clock_seconds() - course->started;
        course->progress.loss = sum / (double)count;
        if (status == GEMBED_OK) status = monitor_progress(self->monitor, &course->progress, self->err);
        if (status != GEMBED_OK) return status;
    }
    return GEMBED_OK;
}

/* Every check draws the same batches, so that two differ only by what was learned between them. */
static gembed_status validation_error(pmvge_trainer *trainer, double *error) {
    const double batches = ceil(validation_links / trainer->plan->links);
    for (uint64_t batch = 0; (double)batch < batches; batch++) pmvge_validate(trainer, batch);
    const gembed_status status = pmvge_collect_loss(trainer, error);
    *error /= batches;
    return status;
}

static gembed_status watch_validation(pmvge_run *self, pmvge_trainer *trainer) {
    const uint64_t most = most_steps(&self->plan, small_search_steps);
    pace course = pace_of(&self->plan, "searching", most, false);
    double least_error = (double)INFINITY;
    while (trainer->step < most &&
           (double)trainer->step < patience * (double)self->report.best_step + patience_steps) {
        const double step = (double)trainer->step, next = fmax(step + first_check, step * check_growth);
        double error = 0, unused = 0;
        gembed_status status =
            train_until(self, trainer, &course, (uint64_t)fmin(next, (double)most), &unused);
        if (status == GEMBED_OK) status = validation_error(trainer, &error);
        if (status != GEMBED_OK) return status;
        least_error = fmin(least_error, error);
        if (error > least_error + tolerance) continue;
        self->report.best_step = trainer->step;
        self->report.validation_auc = 1 - error;
    }
    self->report.search_steps = trainer->step;
    self->run.seconds += clock_seconds() - course.started;
    return GEMBED_OK;
}

static gembed_status search_steps(pmvge_run *self) {
    const pmvge_plan *plan = &self->plan;
    link_set training = {0}, validation = {0};
    pmvge_trainer trainer = {0};
    uint8_t *held = allocate_zeroed(plan->views.names.count, 1);
    if (!held) return OUT_OF_MEMORY(self->err, "holding out nodes");
    const uint32_t held_count = hold_out_nodes(plan, held);
    gembed_status status = held_count ? link_set_build(plan, held, false, &training, self->err) : GEMBED_OK;
    if (status == GEMBED_OK && held_count) status = link_set_build(plan, held, true, &validation, self->err);
    if (status == GEMBED_OK && training.arc_count && validation.arc_count) {
        self->report.validation_nodes = held_count;
        status = pmvge_open(plan, &self->on, &training, &validation, &trainer, self->err);
        if (status == GEMBED_OK) status = watch_validation(self, &trainer);
    } else if (status == GEMBED_OK) {
        monitor_note(self->monitor, "too few nodes can be held out, so training does not stop early");
    }
    pmvge_close(&trainer);
    link_set_free(&training);
    link_set_free(&validation);
    free(held);
    return status;
}

static uint64_t steps_of_fit(const pmvge_run *self) {
    const gembed_encoder_report *search = &self->report;
    if (!search->validation_nodes) return most_steps(&self->plan, small_fit_steps);
    const double most = (double)most_steps(&self->plan, small_search_steps);
    const uint64_t steps = (uint64_t)fmin(most, refit_factor * (double)search->best_step);
    monitor_note(self->monitor,
                 "%llu held-out nodes reached AUC %.4f at step %llu; fitting all nodes for %llu steps",
                 (unsigned long long)search->validation_nodes, search->validation_auc,
                 (unsigned long long)search->best_step, (unsigned long long)steps);
    return steps;
}

static gembed_status fit(pmvge_run *self, gembed_model *model) {
    const uint64_t steps = self->report.steps = steps_of_fit(self);
    link_set links;
    pmvge_trainer trainer = {0};
    gembed_status status = link_set_build(&self->plan, NULL, false, &links, self->err);
    if (status == GEMBED_OK) status = pmvge_open(&self->plan, &self->on, &links, NULL, &trainer, self->err);
    pace course = pace_of(&self->plan, "training", steps, true);
    if (status == GEMBED_OK)
        status = train_until(self, &trainer, &course, (uint64_t)((1 - final_share) * (double)steps),
                             &self->run.loss);
    if (status == GEMBED_OK) status = train_until(self, &trainer, &course, steps, &self->run.loss);
    self->run.seconds += course.progress.seconds;
    if (status == GEMBED_OK) status = pmvge_fill_model(&trainer, model);
    pmvge_close(&trainer);
    link_set_free(&links);
    return status;
}

static void describe_plan(pmvge_run *self) {
    const pmvge_plan *plan = &self->plan;
    gembed_encoder_report *report = &self->report;
    report->batch = self->run.in_flight = plan->links;
    report->free_nodes = plan->views.names.count - plan->views.first_node[plan->views.count];
    report->parameters = plan->options.training.space == GEMBED_SPACE_WIPS ? plan->options.training.dim : 0;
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

static void describe_fit(pmvge_run *self, gembed_model *model) {
    const gembed_graph *links = self->plan.views.links;
    model->info.method = GEMBED_METHOD_PMVGE;
    model->info.edges = links->info.edges;
    model->info.directed = links->info.directed;
    model->info.closure = links->info.closure;
    model->info.graph_checksum = arcs_checksum(&links->arcs);
    model->info.samples = self->report.steps * self->plan.links;
    if (self->report.validation_nodes || isnan(model->options.epochs))
        model->options.epochs = (double)model->info.samples / (double)links->info.edges;
    self->run.samples = (self->report.search_steps + self->report.steps) * self->plan.links;
    self->run.new_nodes = model->names.count;
}

gembed_status gembed_train_encoders(const gembed_graph *links, const gembed_features *const *views,
                                    size_t view_count, const gembed_train_options *training,
                                    const gembed_encoder_options *options, const gembed_monitor *monitor,
                                    gembed_model **model, gembed_train_report *run,
                                    gembed_encoder_report *report, gembed_error *err) {
    pmvge_run self = {.monitor = monitor,
                      .err = err,
                      .run.struct_size = sizeof self.run,
                      .report = {.struct_size = sizeof self.report, .validation_auc = (double)NAN}};
    pmvge_options imported;
    *model = NULL;
    gembed_status status = pmvge_options_import(training, options, &imported, err);
    if (status == GEMBED_OK)
        status = pmvge_plan_build(links, views, view_count, &imported, monitor, &self.plan, model, err);
    if (status == GEMBED_OK) status = choose_device(&self);
    if (status == GEMBED_OK) describe_plan(&self);
    if (status == GEMBED_OK && self.plan.options.encoder.validation > 0) status = search_steps(&self);
    if (status == GEMBED_OK) status = fit(&self, *model);
    if (status == GEMBED_OK) {
        describe_fit(&self, *model);
        sized_export(run, &self.run);
        sized_export(report, &self.report);
    } else {
        gembed_model_free(*model);
        *model = NULL;
    }
    pmvge_plan_free(&self.plan);
    return status;
}
