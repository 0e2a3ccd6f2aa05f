#include "methods/cdmca/state.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"

enum { FIT_TENSORS = 3, ITERATE_TENSORS = 4 };

static const char *const PANEL_NAMES[ITERATE_PANELS] = {"checkpoint.basis", "checkpoint.g_basis",
                                                        "checkpoint.h_basis"};

static void list_fits(cdmca_state *state, double *seconds, tensor list[FIT_TENSORS]) {
    list[0] = state_tensor("checkpoint.cv_fits", "U64", 1, &state->fits);
    list[1] = state_tensor("checkpoint.cv_error_sums", "F64", GAMMA_COUNT, state->errors);
    list[2] = state_tensor("checkpoint.seconds", "F64", 1, seconds);
}

static void list_iterate(iterate *solver, tensor list[ITERATE_TENSORS]) {
    list[0] = state_tensor("checkpoint.iterations", "U32", 1, &solver->iterations);
    list[1] = state_tensor("checkpoint.current", "U32", 1, &solver->current);
    list[2] = state_tensor("checkpoint.moves", "U32", 1, &solver->moves);
    list[3] = state_tensor("checkpoint.ritz_values", "F64", solver->width, solver->values);
}

static size_t panel_count(const iterate *solver) {
    size_t count = 0;
    while (count < ITERATE_PANELS && solver->panels[count].rows > 0) count++;
    return count;
}

static bool are_finite(const double *values, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++) finite &= isfinite(values[i]) != 0;
    return finite;
}

static void require(const cdmca_state *state, bool possible) {
    algebra *work = state->work;
    if (work->status == GEMBED_OK && !possible)
        work->status = checkpoints_impossible(&state->saved, work->err);
}

static void restore(const cdmca_state *state, tensor *list, size_t count) {
    algebra *work = state->work;
    if (work->status == GEMBED_OK) work->status = checkpoints_restore(&state->saved, list, count, work->err);
}

void cdmca_state_start(cdmca_state *state, algebra *work, uint64_t all_fits, bool iterates) {
    state->work = work;
    state->all_fits = all_fits;
    state->started = state->last_chance = clock_seconds();
    if (!checkpoints_resuming(&state->saved)) return;
    tensor list[FIT_TENSORS];
    double seconds = 0;
    list_fits(state, &seconds, list);
    restore(state, list, FIT_TENSORS);
    const bool has_more = checkpoints_saved(&state->saved, PANEL_NAMES[0]) != NULL;
    require(state, state->fits <= all_fits && are_finite(state->errors, GAMMA_COUNT) && seconds >= 0 &&
                       isfinite(seconds) && (iterates || !has_more));
    state->started -= seconds;
    if (work->status == GEMBED_OK && !has_more) checkpoints_resumed(&state->saved);
}

bool cdmca_state_restore(cdmca_state *state, uint32_t max_iterations, iterate *solver) {
    if (!checkpoints_resuming(&state->saved)) return false;
    algebra *work = state->work;
    tensor list[ITERATE_TENSORS];
    list_iterate(solver, list);
    restore(state, list, ITERATE_TENSORS);
    require(state, work->status == GEMBED_OK && solver->iterations < max_iterations && solver->current > 0 &&
                       solver->current <= solver->width && solver->moves <= solver->width &&
                       are_finite(solver->values, solver->width));
    const size_t mark = work->held, count = (size_t)solver->panels[0].rows * solver->panels[0].columns;
    double *values = algebra_host_array(work, count, sizeof *values);
    for (size_t i = 0; i < panel_count(solver); i++) {
        tensor item = state_tensor(PANEL_NAMES[i], "F64", count, values);
        restore(state, &item, 1);
        require(state, values && are_finite(values, count));
        algebra_write(work, solver->panels[i], values);
    }
    algebra_release(work, mark);
    if (work->status == GEMBED_OK) checkpoints_resumed(&state->saved);
    return true;
}

static gembed_status diverged(gembed_error *err) {
    return FAILURE(err, GEMBED_ERROR_DIVERGED, "the solver diverged; raise --gamma, or rescale the features");
}

typedef struct {
    const algebra *work;
    const char *on_device;
} panel_source;

static gembed_status read_from_device(const tensor *item, uint64_t start, size_t size, void *piece,
                                      gembed_error *err) {
    const panel_source *from = item->context;
    const gembed_status status =
        from->work->calls->copy(from->work->session, piece, from->on_device + start, size, COPY_TO_HOST, err);
    return status != GEMBED_OK || are_finite(piece, size / sizeof(double)) ? status : diverged(err);
}

typedef struct {
    cdmca_state *state;
    iterate *solver;
} snapshot;

/* The number of iterations is not known beforehand, so only finished fits count as done. */
static gembed_status write_checkpoint(void *context) {
    cdmca_state *state = ((snapshot *)context)->state;
    iterate *solver = ((snapshot *)context)->solver;
    if (!are_finite(state->errors, GAMMA_COUNT) || (solver && !are_finite(solver->values, solver->width)))
        return diverged(state->work->err);
    tensor list[FIT_TENSORS + ITERATE_TENSORS + ITERATE_PANELS];
    panel_source sources[ITERATE_PANELS];
    double seconds = clock_seconds() - state->started;
    list_fits(state, &seconds, list);
    if (solver) list_iterate(solver, list + FIT_TENSORS);
    for (size_t i = 0; solver && i < panel_count(solver); i++) {
        const panel whole = solver->panels[i];
        tensor *item = &list[FIT_TENSORS + ITERATE_TENSORS + i];
        sources[i] = (panel_source){state->work, (const char *)whole.values};
        *item = state_tensor(PANEL_NAMES[i], "F64", (uint64_t)whole.rows * whole.columns, NULL);
        item->source = read_from_device;
        item->context = &sources[i];
    }
    return checkpoints_save(&state->saved, NULL, list,
                            FIT_TENSORS + (solver ? ITERATE_TENSORS + panel_count(solver) : 0),
                            (double)state->fits / ((double)state->all_fits + 1), state->work->err);
}

void cdmca_state_pause(cdmca_state *state, iterate *solver, double residual) {
    algebra *work = state->work;
    if (work->status != GEMBED_OK) return;
    const double now = clock_seconds(), seconds = now - state->started;
    const gembed_progress progress =
        solver && state->fits == state->all_fits
            ? (gembed_progress){"solving", "iterations", solver->iterations, 0, seconds, residual}
            : (gembed_progress){"choosing gamma", "fits", state->fits, state->all_fits, seconds, (double)NAN};
    work->status =
        checkpoints_pause(&state->saved, monitor_progress(state->saved.monitor, &progress, work->err),
                          checkpoints_due(&state->saved, now - state->last_chance), write_checkpoint,
                          &(snapshot){state, solver}, work->err);
    state->last_chance = clock_seconds();
}

void cdmca_state_keep_fits(cdmca_state *state) {
    algebra *work = state->work;
    if (work->status == GEMBED_OK && state->saved.path[0])
        work->status = write_checkpoint(&(snapshot){state, NULL});
}
