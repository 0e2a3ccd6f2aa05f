#include "select/compare.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "select/rules.h"
#include "select/trial.h"

/* A run of under a ninth of the full length says little about how the full one ends. */
enum { MAX_SHORT_ROUNDS = 2 };
static const char *const round_names[MAX_SHORT_ROUNDS + 1] = {"last round", "second round", "first round"};

static const double probe_share = 0.05, max_probe_samples = 1e6;
/* What the budget cannot shorten a run below, as a share of a full one. */
static const double min_share = 0.01;
/* The comparison gets this share of the budget even if the final run needs all of it. */
static const double min_budget_share = 0.5;
static const double ranking_budget_share = 0.3, min_queries = 200;

static gembed_status score(comparison *self, stage *within, ranked_candidate *one, double epochs,
                           uint64_t *queries, gembed_error *err) {
    const double started = clock_seconds();
    gembed_model *model = NULL;
    gembed_train_report run;
    gembed_ranking held_out, seen;
    gembed_status status =
        trial_train(within, self->request, &one->shown, self->train, epochs, &model, &run, err);
    if (status == GEMBED_OK)
        status = trial_rank(within, self->request, model, self->validation, self->train, &held_out,
                            one->precisions, err);
    if (status == GEMBED_OK)
        status = trial_rank(within, self->request, model, self->train, self->validation, &seen, NULL, err);
    gembed_model_free(model);
    if (status != GEMBED_OK) return status;
    *queries = held_out.queries;
    one->shown.epochs = epochs;
    one->shown.map = held_out.map;
    one->shown.map_error = standard_error(one->precisions, NULL, held_out.queries);
    one->shown.auc = held_out.auc;
    one->shown.train_map = seen.map;
    one->shown.map_gap = seen.map - held_out.map;
    one->seconds_per_epoch = run.seconds / epochs;
    self->ranking_seconds = held_out.seconds + seen.seconds;
    /* A resumed run's time includes that of earlier calls. */
    self->at.overhead += fmax(0, clock_seconds() - started - run.seconds) / (double)within->runs;
    return GEMBED_OK;
}

/* Times a brief run in the highest dimension, whose speed stands for every candidate's until it has run. */
static gembed_status probe_speed(comparison *self, gembed_selection *selection, gembed_error *err) {
    ranked_candidate probe = selection->candidates[0];
    for (uint64_t i = 1; i < selection->info.candidates; i++)
        if (selection->candidates[i].shown.dim > probe.shown.dim) probe = selection->candidates[i];
    const double epoch = samples_per_epoch(self->request, self->train);
    const double epochs =
        fmin(probe_share * full_epochs(self->request, self->train), max_probe_samples / epoch);
    stage within = stage_begin(self->monitor, "timing", epochs * epoch);
    const gembed_status status =
        score(self, &within, &probe, epochs, &selection->info.validation_queries, err);
    for (uint64_t i = 0; i < selection->info.candidates; i++)
        selection->candidates[i].seconds_per_epoch = probe.seconds_per_epoch;
    return status == GEMBED_ERROR_DIVERGED ? GEMBED_OK : status;
}

/* Measures the speeds, and takes fewer queries where ranking would use up the budget. */
static gembed_status prepare_for_budget(comparison *self, gembed_selection *selection, int later,
                                        gembed_error *err) {
    gembed_select_options *options = &self->request->options;
    const double wanted = (double)max_queries(self->request, self->validation),
                 timed = fmin(wanted, min_queries);
    options->queries = (uint64_t)timed;
    const gembed_status status = probe_speed(self, selection, err);
    const double per_query = self->ranking_seconds / timed;
    const double runs = planned_runs(selection->candidates, selection->info.candidates, later);
    const double queries =
        fmax(timed, fmin(wanted, floor(ranking_budget_share * options->budget / runs / per_query)));
    options->queries = (uint64_t)queries;
    self->at.overhead += (queries - timed) * per_query;
    selection->info.shortened = queries < wanted;
    if (status == GEMBED_OK && queries < wanted)
        monitor_note(self->monitor,
                     "the budget allows %.0f query nodes in each ranking, which widens the uncertainty",
                     queries);
    return status;
}

static double scale_within_budget(const comparison *self, const gembed_selection *selection, int later) {
    const size_t count = selection->info.candidates;
    const double budget = self->request->options.budget;
    const double final_seconds = self->final_samples / samples_per_epoch(self->request, self->train) *
                                 mean_seconds_per_epoch(selection->candidates, count);
    const double seconds =
        fmax(budget - final_seconds, min_budget_share * budget) - (clock_seconds() - self->record->started);
    return affordable_scale(selection->candidates, count, later,
                            (allowance){full_epochs(self->request, self->train), self->at.overhead, seconds});
}

static void note_shortening(comparison *self, gembed_selection *selection, double scale) {
    if (scale >= 1 || self->at.warned) return;
    self->at.warned = 1;
    selection->info.shortened = true;
    monitor_note(self->monitor,
                 "warning: the budget cuts runs to about %.0f%% of their length, and short runs favour some "
                 "spaces; raise --budget or list fewer candidates",
                 100 * fmax(scale, min_share));
}

/* The rounds, the test and the run on all edges count alike. */
static void take_record(const comparison *self, const gembed_selection *selection, int rounds) {
    const double done = (double)self->at.rounds + (double)self->at.next / (double)selection->info.candidates;
    record_take_candidates(self->record, self->request, selection, self->at, done / (rounds + 2));
}

static gembed_status run_trial(comparison *self, gembed_selection *selection, stage *within, double epochs,
                               gembed_error *err) {
    ranked_candidate *each = &selection->candidates[self->at.next];
    gembed_status status = record_before_trial(self->record, self->request);
    if (status == GEMBED_OK)
        status = score(self, within, each, epochs, &selection->info.validation_queries, err);
    if (status != GEMBED_ERROR_DIVERGED ||
        count_running(selection->candidates, selection->info.candidates) == 1)
        return status;
    each->shown.dropped = true;
    each->shown.epochs = (double)NAN;
    clear_scores(&each->shown);
    monitor_note(self->monitor, "warning: dropping %s with dimension %d and radius %g, which diverged",
                 gembed_space_name(each->shown.space), each->shown.dim, each->shown.radius);
    return GEMBED_OK;
}

/* Each run starts afresh, because the learning rate and the sampler follow the share of it that is done. */
static gembed_status run_round(comparison *self, gembed_selection *selection, int first, int later,
                               gembed_error *err) {
    const size_t count = selection->info.candidates, running = count_running(selection->candidates, count);
    const double epochs = self->at.last_share * full_epochs(self->request, self->train);
    const double samples = epochs * samples_per_epoch(self->request, self->train);
    stage within =
        stage_begin(self->monitor, round_names[later == first && later > 0 ? MAX_SHORT_ROUNDS : later],
                    (double)running * samples);
    within.runs = running;
    within.earlier_samples =
        (uint64_t)fmin((double)count_running(selection->candidates, self->at.next) * samples, 0x1p63);
    for (; self->at.next < count; self->at.next++) {
        if (selection->candidates[self->at.next].shown.dropped) continue;
        take_record(self, selection, first + 1);
        const gembed_status status = run_trial(self, selection, &within, epochs, err);
        if (status != GEMBED_OK) return status;
    }
    self->at.next = 0;
    return GEMBED_OK;
}

/* False if the round's runs could be no longer than the last ones, and so would add nothing to them. */
static bool plan_round(comparison *self, gembed_selection *selection, int later) {
    const double scale = scale_within_budget(self, selection, later);
    note_shortening(self, selection, scale);
    const double share = fmax(min_share, scale * round_share(later));
    if (!(share > self->at.last_share)) return false;
    self->at.last_share = share;
    self->at.overhead = 0;
    return true;
}

static gembed_status prepare(comparison *self, gembed_selection *selection, int first, gembed_error *err) {
    for (ranked_candidate *each = selection->candidates;
         each < selection->candidates + selection->info.candidates; each++) {
        each->precisions = allocate_zeroed(max_queries(self->request, self->validation), sizeof(double));
        if (!each->precisions) return OUT_OF_MEMORY(err, "the candidates");
    }
    checkpoints *saved = &self->record->saved;
    const gembed_status status =
        record_start(self->record, self->validation, self->request, selection, &self->at);
    if (status != GEMBED_OK) return status;
    if (!checkpoints_resuming(saved))
        return isfinite(self->request->options.budget) ? prepare_for_budget(self, selection, first, err)
                                                       : GEMBED_OK;
    const uint64_t rounds = (uint64_t)first + 1;
    if (self->at.rounds > rounds || (self->at.rounds < rounds && selection->info.test_queries > 0))
        return checkpoints_impossible(saved, err);
    checkpoints_resumed(saved);
    return GEMBED_OK;
}

gembed_status compare_candidates(comparison *self, gembed_selection *selection, gembed_error *err) {
    ranked_candidate *candidates = selection->candidates;
    const size_t count = selection->info.candidates;
    const int first = short_rounds(candidates, count, MAX_SHORT_ROUNDS);
    bool planned = checkpoints_resuming(&self->record->saved); /* a checkpoint is from within its round */
    gembed_status status = prepare(self, selection, first, err);
    if (status != GEMBED_OK) return status;
    for (int later = first - (int)self->at.rounds; later >= 0; later--, self->at.rounds++, planned = false) {
        if (planned || plan_round(self, selection, later))
            status = run_round(self, selection, first, later, err);
        if (status != GEMBED_OK) return status;
        compare_with_leader(candidates, count, selection->info.validation_queries);
        if (later > 0) drop_poor_ones(candidates, count, !selection->info.shortened);
    }
    take_record(self, selection, first + 1);
    put_in_order(candidates, count);
    return GEMBED_OK;
}
