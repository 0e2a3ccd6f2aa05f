#include "parts/parts.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "parts/dock.h"

/* The numbers that a rank touches between two chances to stop: about a second's worth on a GPU or on one
 * thread. They do not follow the clock or the threads, so that a deterministic run is always cut in the same
 * places. */
static const double gpu_leg_numbers = 0x1p37, cpu_leg_numbers = 0x1p29, least_numbers_in_a_slot = 16;
/* But at least this many samples for each resident row. Guests are swapped for every leg, and the next visit
 * is prepared during the first. */
static const uint64_t least_leg_samples = 4;

static const berth nowhere;

typedef struct {
    train_course *course;
    parted_job *job;
    itinerary route;
    dock dock;
    berth last, now, next;
    bool homes_are_current;
} parted_run;

gembed_status parts_prepare(parted_job *job, train_course *course, const gembed_graph *graph) {
    gembed_status status = home_measure(&job->home, course->team, graph, course->threads, course->err);
    if (status == GEMBED_OK) status = layout_choose(course, &job->home, graph, &job->layout, course->err);
    if (status != GEMBED_OK) return status;
    monitor_note(course->monitor, "training in %u parts and %u sweeps, with %.3g MB resident at a time",
                 job->layout.parts, job->layout.sweeps, (double)job->layout.device_bytes / 1e6);
    status = home_seat(&job->home, graph, job->layout.parts, course->err);
    if (job->layout.guests > 0) return status;
    free(job->home.seats);
    job->home.seats = NULL;
    return status;
}

static gembed_status prepare_next(parted_run *run, uint64_t step) {
    run->next.bay = (run->now.bay + 1) % run->job->layout.bays;
    const gembed_status status = itinerary_find(&run->route, step, &run->next.at, run->course->err);
    return status == GEMBED_OK ? dock_load_edges(&run->dock, &run->route.grid, &run->next) : status;
}

/* While the device trains, the other bay is emptied and filled again. */
static gembed_status work_ahead(parted_run *run) {
    if (run->job->layout.bays == 1 || run->next.at.round.pairs) return GEMBED_OK;
    gembed_status status = dock_put_back(&run->dock, &run->last, &run->now, MOVE_OVERLAPPED);
    run->last = nowhere;
    if (status != GEMBED_OK || run->now.at.end == run->course->plan.steps) return status;
    status = prepare_next(run, run->now.at.end);
    return status == GEMBED_OK ? dock_fetch(&run->dock, &run->now, &run->next, MOVE_OVERLAPPED) : status;
}

static gembed_status bring_homes_up_to_date(parted_run *run) {
    if (run->homes_are_current) return GEMBED_OK;
    run->homes_are_current = true;
    return dock_put_back(&run->dock, &run->now, &nowhere, MOVE_ALL);
}

static bool has_guests(const train_course *course) {
    return course->plan.job.cached_negatives > 0 && course->step >= course->plan.late_step;
}

static gembed_status swap_rows(parted_run *run) {
    if (has_guests(run->course)) return bring_homes_up_to_date(run); /* each leg fetches its own */
    gembed_status status =
        run->homes_are_current ? GEMBED_OK : dock_put_back(&run->dock, &run->now, &run->next, MOVE_BETWEEN);
    if (status == GEMBED_OK) status = dock_keep(&run->dock, &run->now, &run->next);
    return status == GEMBED_OK ? dock_fetch(&run->dock, &run->now, &run->next, MOVE_BETWEEN) : status;
}

static gembed_status change_visit(parted_run *run) {
    gembed_status status = run->next.at.round.pairs ? GEMBED_OK : prepare_next(run, run->course->step);
    if (status == GEMBED_OK) status = swap_rows(run);
    run->last = run->now;
    run->now = run->next;
    run->next = nowhere;
    return status;
}

/* A guest comes from its home, and its moves go to its home. So with guests, no row stays in a bay between
 * legs. */
static gembed_status invite_guests(parted_run *run) {
    gembed_status status = bring_homes_up_to_date(run);
    if (status == GEMBED_OK) status = dock_fetch(&run->dock, &nowhere, &run->now, MOVE_ALL);
    return status == GEMBED_OK ? dock_invite_guests(&run->dock, &run->now) : status;
}

static gembed_status send_guests_home(parted_run *run) {
    const gembed_status status = bring_homes_up_to_date(run);
    return status == GEMBED_OK ? dock_send_guests_home(&run->dock, &run->now) : status;
}

static gembed_status timed(parted_run *run, gembed_status (*swap)(parted_run *)) {
    const double started = clock_seconds();
    const gembed_status status = swap(run);
    run->job->swap_seconds += clock_seconds() - started;
    return status;
}

static train_range next_leg(const parted_run *run) {
    const train_course *course = run->course;
    const train_job *job = &course->plan.job;
    const double numbers = (course->on.is_gpu ? gpu_leg_numbers : cpu_leg_numbers) * course->team->place.size;
    const uint64_t wanted =
        course->fit.batch ? course->fit.batch
                          : (uint64_t)(numbers / (job->slots * fmax(job->width, least_numbers_in_a_slot)));
    const uint64_t least = least_leg_samples * run->job->layout.nodes * course->team->place.size,
                   most = wanted > least ? wanted : least;
    return course_range(course,
                        run->now.at.end - course->step < most ? run->now.at.end : course->step + most);
}

static gembed_status add_up_ranks(train_course *course, bool trained, train_totals *totals) {
    double sums[2 + GEMBED_MAX_DIM] = {totals->loss, (double)totals->rows_written};
    const uint32_t pulls = course->fit.lambda ? course->plan.job.width : 0;
    for (uint32_t i = 0; trained && i < pulls; i++) sums[2 + i] = (double)course->fit.pulls[i];
    const gembed_status status = team_sum(course->team, sums, 2 + pulls, course->err);
    *totals = (train_totals){sums[0], (uint64_t)sums[1]};
    for (uint32_t i = 0; i < pulls; i++) course->fit.pulls[i] = (float)sums[2 + i];
    return status;
}

static gembed_status take_leg(parted_run *run) {
    train_course *course = run->course;
    const train_range leg = next_leg(run), own = visit_share(&run->now.at, leg);
    const bool guests = has_guests(course);
    void *bay = run->dock.bays[run->now.bay];
    train_totals totals = {0};
    gembed_status status = guests ? timed(run, invite_guests) : GEMBED_OK;
    if (status == GEMBED_OK && own.count) status = run->dock.calls->train_start(bay, &own, NULL, course->err);
    run->homes_are_current = false;
    if (status == GEMBED_OK) status = timed(run, work_ahead);
    if (status == GEMBED_OK && own.count) status = run->dock.calls->train_finish(bay, &totals, course->err);
    if (status == GEMBED_OK) status = add_up_ranks(course, own.count > 0, &totals);
    if (status == GEMBED_OK && guests) status = timed(run, send_guests_home);
    return status == GEMBED_OK ? course_advance(course, &leg, &totals) : status;
}

static gembed_status write_checkpoint(void *context) {
    parted_run *run = context;
    const gembed_status status = bring_homes_up_to_date(run);
    return status == GEMBED_OK ? course_save(run->course) : status;
}

/* One rank's signal or clock decides for all. */
static gembed_status pause(parted_run *run) {
    train_course *course = run->course;
    double votes[] = {course_report(course) != GEMBED_OK,
                      course->step < course->plan.steps &&
                          checkpoints_due(&course->saved, course->last_seconds)};
    gembed_status status = team_sum(course->team, votes, 2, course->err);
    if (status == GEMBED_OK && votes[0] > 0)
        status = FAILURE(course->err, GEMBED_CANCELLED, "interrupted while training");
    return checkpoints_pause(&course->saved, status, votes[1] > 0, write_checkpoint, run, course->err);
}

gembed_status parts_train(parted_job *job, train_course *course) {
    parted_run run = {.course = course, .job = job, .homes_are_current = true};
    gembed_status status = itinerary_open(&run.route, &job->home, &job->layout, &course->plan, course->err);
    if (status == GEMBED_OK) status = dock_open(&run.dock, course, &job->home, &job->layout);
    course->clock = clock_seconds();
    while (status == GEMBED_OK && course->step < course->plan.steps) {
        if (course->step >= run.now.at.end) status = timed(&run, change_visit);
        if (status == GEMBED_OK) status = take_leg(&run);
        if (status == GEMBED_OK) status = pause(&run);
    }
    if (status == GEMBED_OK) status = timed(&run, bring_homes_up_to_date);
    dock_close(&run.dock);
    itinerary_close(&run.route);
    return status;
}
