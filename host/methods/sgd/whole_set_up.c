#include "methods/sgd/whole_set_up.h"

#include "base/error.h"
#include "base/side_task.h"
#include "methods/sgd/rows.h"

enum { OVERLAP_FROM_ARCS = 1 << 16 }; /* fewer are not worth a thread */

bool device_starts_rows(const train_state *state) {
    return state->on.backend->train_start_rows && !state->in_parts &&
           !starts_laid_out(&state->plan.options) && !checkpoints_resuming(&state->saved);
}

/* It shares nothing that building the tables writes. */
typedef struct {
    device *on;
    train_job job;
    train_memory memory;
    void **trainer;
    gembed_status status;
    gembed_error err;
} opening;

static void *open_trainer(void *context) {
    opening *self = context;
    self->status = self->on->backend->train_open(&self->on->settings, &self->job, &self->memory,
                                                 self->trainer, &self->err);
    return NULL;
}

/* The lists of arcs, and any rows, go to the device while the host builds the other tables. */
static gembed_status open_while_building(train_state *state, const adjacency *arcs, bool has_rows,
                                         phase_clock *phases, void **trainer) {
    opening early = {&state->on, state->plan.job, train_state_memory(state), .trainer = trainer};
    early.job.tables = sampling_tables_borrowed(arcs);
    for (int table = 0; !has_rows && table < NODE_TABLES; table++) early.memory.tables.rows[table] = NULL;
    side_task beside = {0};
    const bool overlaps =
        adjacency_arc_count(arcs) >= OVERLAP_FROM_ARCS && side_task_start(&beside, open_trainer, &early);
    const gembed_status status = train_plan_add_tables(&state->plan, arcs, false, state->monitor, state->err);
    phase_end(phases, GEMBED_PHASE_TABLES);
    side_task_wait(&beside);
    if (status != GEMBED_OK) return status;
    if (!overlaps) open_trainer(&early);
    if (early.status != GEMBED_OK) return FAILURE(state->err, early.status, "%s", early.err.message);
    return state->on.backend->train_add_tables(*trainer, &state->plan.job.tables, state->err);
}

static gembed_status build_and_open(train_state *state, const adjacency *arcs, phase_clock *phases,
                                    void **trainer) {
    const gembed_status status = train_plan_add_tables(&state->plan, arcs, true, state->monitor, state->err);
    phase_end(phases, GEMBED_PHASE_TABLES);
    if (status != GEMBED_OK) return status;
    const train_memory memory = train_state_memory(state);
    return state->on.backend->train_open(&state->on.settings, &state->plan.job, &memory, trainer, state->err);
}

gembed_status whole_set_up(train_state *state, const adjacency *arcs, bool has_rows, phase_clock *phases,
                           void **trainer) {
    const backend *calls = state->on.backend;
    gembed_status status = calls->train_add_tables
                               ? open_while_building(state, arcs, has_rows, phases, trainer)
                               : build_and_open(state, arcs, phases, trainer);
    phase_end(phases, GEMBED_PHASE_STAGING);
    if (status != GEMBED_OK || has_rows) return status;
    const first_rows rule = first_rows_of(&state->plan.options);
    status = calls->train_start_rows(*trainer, &rule, state->err);
    phase_end(phases, GEMBED_PHASE_STARTING);
    return status;
}
