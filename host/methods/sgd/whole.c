#include "methods/sgd/whole.h"

#include <math.h>

#include "base/pace.h"
#include "base/page_toucher.h"
#include "methods/sgd/whole_set_up.h"

/* Enough to hide a launch. Only very long samples, with few in flight, need a shorter range. */
enum { USUAL_MIN_STEPS = 1024 };

typedef struct {
    train_state *state;
    void *trainer;
    page_toucher toucher; /* of the model's rows, if the device made the first ones */
} whole_run;

static gembed_status read_back(whole_run *run, bool with_cache) {
    train_state *state = run->state;
    node_tables tables = train_state_memory(state).tables;
    if (!with_cache) tables.rows[TABLE_NEGATIVE_CACHE] = NULL;
    page_toucher_stop(&run->toucher);
    return train_read_tables(state->on.backend, run->trainer, &tables, state->plan.size.nodes, state->err);
}

static gembed_status write_checkpoint(void *context) {
    whole_run *run = context;
    const gembed_status status = read_back(run, true);
    return status == GEMBED_OK ? train_state_save(run->state) : status;
}

/* Timing sets `length`, so it may only choose among places where a cut changes nothing. */
static train_range next_range(const train_state *state, uint64_t length) {
    const train_job *job = &state->plan.job;
    const uint64_t step = state->step,
                   unit = (uint64_t)fmax(STEP_ALIGNMENT, fmax(job->sync_batch, job->relations.period));
    return train_state_range(state, state->fit.batch ? step + state->fit.batch
                                                     : (step + length + unit - 1) / unit * unit);
}

static gembed_status take_all_steps(whole_run *run) {
    train_state *state = run->state;
    const uint64_t steps = state->plan.steps,
                   brief = train_plan_brief_steps(&state->plan, state->on.settings.in_flight);
    const double interval = state->saved.options.seconds;
    pace lengths = pace_of(interval > 0 ? fmin(PACE_SECONDS, interval / 4) : PACE_SECONDS,
                           brief < USUAL_MIN_STEPS ? brief : USUAL_MIN_STEPS, steps);
    /* Lambda moves after each batch, so timing may not size those. A GPU with few samples in flight is far
     * slower than the CPU that their usual length suits. */
    if (state->on.is_gpu && state->fit.batch > brief) state->fit.batch = brief;
    gembed_status status = GEMBED_OK;
    state->clock = clock_seconds();
    while (status == GEMBED_OK && state->step < steps) {
        const train_range range = next_range(state, pace_begin(&lengths, steps - state->step));
        train_totals totals;
        status = train_take_range(state->on.backend, run->trainer, &range, &totals, NULL, state->err);
        pace_end(&lengths, range.count);
        if (status == GEMBED_OK) status = train_state_advance(state, &range, &totals);
        if (status != GEMBED_OK) return status;
        const bool due = state->step < steps && checkpoints_due(&state->saved, lengths.seconds);
        status = checkpoints_pause(&state->saved, train_state_report(state), due, write_checkpoint, run,
                                   state->err);
    }
    return status;
}

gembed_status train_whole(train_state *state, const adjacency *arcs, bool has_rows, phase_clock *phases) {
    const gembed_model *model = state->model;
    void *const points[] = {model->rows, model->context};
    whole_run run = {.state = state};
    gembed_status status = whole_set_up(state, arcs, has_rows, phases, &run.trainer);
    if (status == GEMBED_OK && !has_rows)
        page_toucher_start(&run.toucher, points, sizeof points / sizeof *points,
                           (size_t)model->names.count * model->width * sizeof(float));
    if (status == GEMBED_OK) status = take_all_steps(&run);
    phase_end(phases, GEMBED_PHASE_TRAINING);
    if (status == GEMBED_OK) status = read_back(&run, false);
    page_toucher_stop(&run.toucher);
    state->on.backend->train_close(run.trainer);
    return status;
}
