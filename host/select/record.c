#include "select/record.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "data/graph.h"
#include "select/rules.h"
#include "select/trial.h"

#define SHOWN(member) offsetof(ranked_candidate, shown.member)

/* A candidate's row of figures: these, none of them negative, and then whether it is dropped and tied. */
static const size_t reals[] = {
    SHOWN(epochs), SHOWN(map),          SHOWN(map_error), SHOWN(auc),
    SHOWN(behind), SHOWN(behind_error), SHOWN(train_map), offsetof(ranked_candidate, seconds_per_epoch)};
enum { DROPPED = sizeof reals / sizeof *reals, TIED, FIGURES, TENSORS = 14 };

/* No file holds a NaN. */
static const double unknown = -1;

static double stored(double value) {
    return isnan(value) ? unknown : value;
}

static double restored(double value) {
    return value == unknown ? (double)NAN : value;
}

static void identify_list(run_identity *run, const char *name, const void *values, size_t count,
                          size_t size) {
    identity_add(run, name, "%zu, %08" PRIx32, count, checksum_add(0, values, count * size));
}

static run_identity identify(const gembed_graph *graph, const select_request *request) {
    const gembed_select_options *options = &request->options;
    run_identity run = identity_of("select");
    identity_add_graph(&run, "edges", "nodes", graph, arcs_checksum(&graph->arcs));
    /* The other defaults differ among the candidates. */
    gembed_train_options shared = request->train;
    if (shared.sampler == GEMBED_SAMPLER_DEFAULT) shared.sampler = GEMBED_SAMPLER_AUTO;
    identity_add_options(&run, &shared);
    identity_drop_unset(&run);
    if (graph->info.directed && !request->first_release) identity_add(&run, "defaults", "2");
    identify_list(&run, "values of --space", options->spaces, options->space_count, sizeof *options->spaces);
    identify_list(&run, "values of --dim", options->dims, options->dim_count, sizeof *options->dims);
    identify_list(&run, "values of --radius", options->radii, options->radius_count, sizeof *options->radii);
    identity_add(&run, "--budget", "%.15g", options->budget);
    identity_add(&run, "--fraction", "%.15g", options->fraction);
    identity_add(&run, "--queries", "%" PRIu64, options->queries);
    return run;
}

bool record_resumes(const gembed_graph *graph, const select_request *request) {
    checkpoints saved;
    const bool resumes = checkpoints_open(&saved, request->train.checkpoints, identify(graph, request), NULL,
                                          NULL, NULL) == GEMBED_OK &&
                         checkpoints_resuming(&saved);
    checkpoints_close(&saved);
    return resumes;
}

gembed_status record_open(select_record *self, const gembed_graph *graph, select_request *request,
                          const gembed_selection *selection, const gembed_monitor *monitor,
                          gembed_error *err) {
    *self = (select_record){.candidates = selection->info.candidates, .started = clock_seconds(), .err = err};
    const gembed_checkpoint_options *options = request->train.checkpoints;
    request->train.checkpoints = NULL;
    /* The winner is the very model that training would make, so no file is a selection's finished one. */
    gembed_model *finished = NULL;
    gembed_status status =
        checkpoints_open(&self->saved, options, identify(graph, request), monitor, &finished, err);
    gembed_model_free(finished);
    if (status != GEMBED_OK || !self->saved.path[0]) return status;
    status = checkpoints_of_trials(&self->saved.options, &self->of_trials, self->trial_output, err);
    self->of_trials.resume = checkpoints_resuming(&self->saved);
    return status;
}

static void list_state(select_record *self, double *seconds, tensor state[TENSORS]) {
    const tensor all[TENSORS] = {
        state_tensor("checkpoint.rounds", "U64", 1, &self->at.rounds),
        state_tensor("checkpoint.next_candidate", "U64", 1, &self->at.next),
        state_tensor("checkpoint.runs_cut", "U64", 1, &self->at.warned),
        state_tensor("checkpoint.run_share", "F64", 1, &self->at.last_share),
        state_tensor("checkpoint.overhead", "F64", 1, &self->at.overhead),
        state_tensor("checkpoint.seconds", "F64", 1, seconds),
        state_tensor("checkpoint.shortened", "U64", 1, &self->shortened),
        state_tensor("checkpoint.queries", "U64", 1, &self->queries),
        state_tensor("checkpoint.validation_queries", "U64", 1, &self->validation_queries),
        state_tensor("checkpoint.test_queries", "U64", 1, &self->test_queries),
        state_tensor("checkpoint.test_figures", "F64", 3, self->test),
        state_tensor("checkpoint.test_device", "U8", sizeof self->device, self->device),
        state_tensor("checkpoint.figures", "F64", self->candidates * FIGURES, self->figures),
        state_tensor("checkpoint.precisions", "F64", self->candidates * self->max_queries, self->precisions)};
    memcpy(state, all, sizeof all);
}

static bool are_figures(const double *values, size_t count) {
    bool possible = true;
    for (size_t i = 0; i < count; i++)
        possible &= values[i] == unknown || (values[i] >= 0 && isfinite(values[i]));
    return possible;
}

static bool is_possible(const select_record *self, double seconds) {
    const select_position at = self->at;
    return at.next < self->candidates && at.last_share > 0 && at.last_share <= 1 && isfinite(at.overhead) &&
           seconds >= 0 && isfinite(seconds) && self->validation_queries <= self->max_queries &&
           !self->device[sizeof self->device - 1] && are_figures(self->test, 3) &&
           are_figures(self->figures, self->candidates * FIGURES) &&
           are_figures(self->precisions, self->candidates * self->max_queries);
}

static void give_figures(const select_record *self, gembed_selection *selection) {
    for (size_t i = 0; i < self->candidates; i++) {
        ranked_candidate *each = &selection->candidates[i];
        const double *row = self->figures + i * FIGURES;
        for (size_t k = 0; k < DROPPED; k++) *(double *)((char *)each + reals[k]) = restored(row[k]);
        each->shown.map_gap = each->shown.train_map - each->shown.map;
        each->shown.dropped = row[DROPPED] != 0;
        each->shown.tied = row[TIED] != 0;
        memcpy(each->precisions, self->precisions + i * self->max_queries,
               self->max_queries * sizeof(double));
    }
    gembed_selection_info *info = &selection->info;
    info->shortened = self->shortened != 0;
    info->validation_queries = self->validation_queries;
    info->test_queries = self->test_queries;
    info->test_map = restored(self->test[0]);
    info->test_map_error = restored(self->test[1]);
    info->test_auc = restored(self->test[2]);
    memcpy(info->device, self->device, sizeof info->device);
}

gembed_status record_start(select_record *self, const gembed_graph *validation, select_request *request,
                           gembed_selection *selection, select_position *at) {
    if (!self->saved.path[0]) return GEMBED_OK;
    self->max_queries = max_queries(request, validation);
    self->figures = allocate(self->candidates, FIGURES * sizeof(double));
    self->precisions = allocate(self->candidates, self->max_queries * sizeof(double));
    if (!self->figures || !self->precisions) return OUT_OF_MEMORY(self->err, "the candidates");
    if (!checkpoints_resuming(&self->saved)) return GEMBED_OK;
    tensor state[TENSORS];
    double seconds = 0;
    list_state(self, &seconds, state);
    const gembed_status status = checkpoints_restore(&self->saved, state, TENSORS, self->err);
    if (status != GEMBED_OK) return status;
    give_figures(self, selection);
    request->options.queries = self->queries;
    if (!is_possible(self, seconds) || max_queries(request, validation) > self->max_queries ||
        count_running(selection->candidates, self->candidates) == 0)
        return checkpoints_impossible(&self->saved, self->err);
    *at = self->at;
    self->started -= seconds;
    return GEMBED_OK;
}

void record_take_candidates(select_record *self, const select_request *request,
                            const gembed_selection *selection, select_position at, double done) {
    if (!self->saved.path[0]) return;
    for (size_t i = 0; i < self->candidates; i++) {
        const ranked_candidate *each = &selection->candidates[i];
        double *row = self->figures + i * FIGURES;
        for (size_t k = 0; k < DROPPED; k++)
            row[k] = stored(*(const double *)((const char *)each + reals[k]));
        row[DROPPED] = each->shown.dropped;
        row[TIED] = each->shown.tied;
        memcpy(self->precisions + i * self->max_queries, each->precisions,
               self->max_queries * sizeof(double));
    }
    self->at = at;
    self->queries = request->options.queries;
    self->validation_queries = selection->info.validation_queries;
    self->shortened = selection->info.shortened;
    self->done = done;
}

void record_take_test(select_record *self, const gembed_selection_info *info) {
    self->test_queries = info->test_queries;
    self->test[0] = stored(info->test_map);
    self->test[1] = stored(info->test_map_error);
    self->test[2] = stored(info->test_auc);
    memcpy(self->device, info->device, sizeof self->device);
}

static gembed_status write_checkpoint(void *context) {
    select_record *self = context;
    tensor state[TENSORS];
    double seconds = clock_seconds() - self->started;
    list_state(self, &seconds, state);
    return checkpoints_save(&self->saved, NULL, state, TENSORS, self->done, self->err);
}

gembed_status record_before_trial(select_record *self, select_request *request) {
    if (!self->saved.path[0]) return GEMBED_OK;
    /* Only this call's first trial can have been cut. */
    if (self->in_trials) self->of_trials.resume = false;
    self->in_trials = true;
    request->train.checkpoints = &self->of_trials;
    const gembed_status status = self->saved.options.seconds > 0 ? write_checkpoint(self) : GEMBED_OK;
    if (status != GEMBED_OK || self->of_trials.resume) return status;
    return gembed_checkpoint_remove(self->trial_output, self->err);
}

gembed_status record_close(select_record *self, gembed_status status) {
    if (self->in_trials)
        status = status == GEMBED_OK
                     ? gembed_checkpoint_remove(self->trial_output, self->err)
                     : checkpoints_pause(&self->saved, status, false, write_checkpoint, self, self->err);
    checkpoints_close(&self->saved);
    free(self->figures);
    free(self->precisions);
    return status;
}
