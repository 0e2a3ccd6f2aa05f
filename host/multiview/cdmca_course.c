#include "multiview/cdmca_course.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"

enum { FIT_TENSORS = 3, ITERATE_TENSORS = 4 };

static const char *const PANEL_NAMES[ITERATE_PANELS] = {"checkpoint.basis", "checkpoint.g_basis",
                                                        "checkpoint.h_basis"};

static void list_fits(cdmca_course *course, double *seconds, tensor list[FIT_TENSORS]) {
    list[0] = state_tensor("checkpoint.cv_fits", "U64", 1, &course->fits);
    list[1] = state_tensor("checkpoint.cv_error_sums", "F64", GAMMA_COUNT, course->errors);
    list[2] = state_tensor("checkpoint.seconds", "F64", 1, seconds);
}

static void list_iterate(iterate *state, tensor list[ITERATE_TENSORS]) {
    list[0] = state_tensor("checkpoint.iterations", "U32", 1, &state->iterations);
    list[1] = state_tensor("checkpoint.current", "U32", 1, &state->current);
    list[2] = state_tensor("checkpoint.moves", "U32", 1, &state->moves);
    list[3] = state_tensor("checkpoint.ritz_values", "F64", state->width, state->values);
}

static bool are_finite(const double *values, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++) finite &= isfinite(values[i]) != 0;
    return finite;
}

static void require(const cdmca_course *course, bool possible) {
    algebra *work = course->work;
    if (work->status == GEMBED_OK && !possible)
        work->status = checkpoints_impossible(&course->saved, work->err);
}

static void restore(const cdmca_course *course, tensor *list, size_t count) {
    algebra *work = course->work;
    if (work->status == GEMBED_OK) work->status = checkpoints_restore(&course->saved, list, count, work->err);
}

void cdmca_course_start(cdmca_course *course, algebra *work, uint64_t all_fits, bool iterates) {
    course->work = work;
    course->all_fits = all_fits;
    course->started = course->last_chance = clock_seconds();
    if (!checkpoints_resuming(&course->saved)) return;
    tensor list[FIT_TENSORS];
    double seconds = 0;
    list_fits(course, &seconds, list);
    restore(course, list, FIT_TENSORS);
    const bool has_more = checkpoints_saved(&course->saved, PANEL_NAMES[0]) != NULL;
    require(course, course->fits <= all_fits && are_finite(course->errors, GAMMA_COUNT) && seconds >= 0 &&
                        isfinite(seconds) && (iterates || !has_more));
    course->started -= seconds;
    if (work->status == GEMBED_OK && !has_more) checkpoints_resumed(&course->saved);
}

bool cdmca_course_restore(cdmca_course *course, uint32_t most_iterations, iterate *state) {
    if (!checkpoints_resuming(&course->saved)) return false;
    algebra *work = course->work;
    tensor list[ITERATE_TENSORS];
    list_iterate(state, list);
    restore(course, list, ITERATE_TENSORS);
    require(course, work->status == GEMBED_OK && state->iterations < most_iterations && state->current > 0 &&
                        state->current <= state->width && state->moves <= state->width &&
                        are_finite(state->values, state->width));
    const size_t mark = work->held, count = (size_t)state->panels[0].rows * state->panels[0].columns;
    double *values = algebra_host_array(work, count, sizeof *values);
    for (size_t i = 0; i < ITERATE_PANELS; i++) {
        tensor item = state_tensor(PANEL_NAMES[i], "F64", count, values);
        restore(course, &item, 1);
        require(course, values && are_finite(values, count));
        algebra_write(work, state->panels[i], values);
    }
    algebra_release(work, mark);
    if (work->status == GEMBED_OK) checkpoints_resumed(&course->saved);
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
    cdmca_course *course;
    iterate *state;
} snapshot;

/* The number of iterations is not known beforehand, so only finished fits count as done. */
static gembed_status write_checkpoint(void *context) {
    cdmca_course *course = ((snapshot *)context)->course;
    iterate *state = ((snapshot *)context)->state;
    if (!are_finite(course->errors, GAMMA_COUNT) || (state && !are_finite(state->values, state->width)))
        return diverged(course->work->err);
    tensor list[FIT_TENSORS + ITERATE_TENSORS + ITERATE_PANELS];
    panel_source sources[ITERATE_PANELS];
    double seconds = clock_seconds() - course->started;
    list_fits(course, &seconds, list);
    if (state) list_iterate(state, list + FIT_TENSORS);
    for (size_t i = 0; state && i < ITERATE_PANELS; i++) {
        const panel whole = state->panels[i];
        tensor *item = &list[FIT_TENSORS + ITERATE_TENSORS + i];
        sources[i] = (panel_source){course->work, (const char *)whole.values};
        *item = state_tensor(PANEL_NAMES[i], "F64", (uint64_t)whole.rows * whole.columns, NULL);
        item->source = read_from_device;
        item->context = &sources[i];
    }
    return checkpoints_save(&course->saved, NULL, list, state ? sizeof list / sizeof *list : FIT_TENSORS,
                            (double)course->fits / ((double)course->all_fits + 1), course->work->err);
}

void cdmca_course_pause(cdmca_course *course, iterate *state, double residual) {
    algebra *work = course->work;
    if (work->status != GEMBED_OK) return;
    const double now = clock_seconds(), seconds = now - course->started;
    const gembed_progress progress =
        state && course->fits == course->all_fits
            ? (gembed_progress){"solving", "iterations", state->iterations, 0, seconds, residual}
            : (gembed_progress){"choosing gamma", "fits",  course->fits,
                                course->all_fits, seconds, (double)NAN};
    work->status =
        checkpoints_pause(&course->saved, monitor_progress(course->saved.monitor, &progress, work->err),
                          checkpoints_due(&course->saved, now - course->last_chance), write_checkpoint,
                          &(snapshot){course, state}, work->err);
    course->last_chance = clock_seconds();
}

void cdmca_course_keep_fits(cdmca_course *course) {
    algebra *work = course->work;
    if (work->status == GEMBED_OK && course->saved.path[0])
        work->status = write_checkpoint(&(snapshot){course, NULL});
}
