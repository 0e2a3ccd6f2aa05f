#include "train/whole.h"

#include <math.h>

#include "base/monitor.h"

/* How long a range should take: short enough to answer an interrupt, long enough to hide a launch. */
static const double range_seconds = 0.1, least_range_steps = 1024;

typedef struct {
    train_course *course;
    void *trainer;
} whole_run;

static gembed_status read_back(const whole_run *run) {
    train_course *course = run->course;
    const train_memory memory = course_memory(course);
    return train_read_tables(course->on.backend, run->trainer, &memory.tables, course->plan.size.nodes,
                             course->err);
}

static gembed_status write_checkpoint(void *context) {
    const whole_run *run = context;
    const gembed_status status = read_back(run);
    return status == GEMBED_OK ? course_save(run->course) : status;
}

/* Timing sets `length`, so it may only choose among places where a cut changes nothing. */
static train_range next_range(const train_course *course, double length) {
    const uint64_t step = course->step,
                   unit = course->plan.job.wave > STEP_ALIGNMENT ? course->plan.job.wave : STEP_ALIGNMENT;
    return course_range(course, course->fit.batch ? step + course->fit.batch
                                                  : (step + (uint64_t)length + unit - 1) / unit * unit);
}

static gembed_status take_all_steps(whole_run *run) {
    train_course *course = run->course;
    const double interval = course->saved.options.seconds;
    const double wanted_seconds = interval > 0 ? fmin(range_seconds, interval / 4) : range_seconds;
    gembed_status status = GEMBED_OK;
    course->clock = clock_seconds();
    for (double length = least_range_steps; status == GEMBED_OK && course->step < course->plan.steps;) {
        const train_range range = next_range(course, length);
        train_totals totals;
        status = train_take_range(course->on.backend, run->trainer, &range, &totals, NULL, course->err);
        if (status == GEMBED_OK) status = course_advance(course, &range, &totals);
        if (status != GEMBED_OK) return status;
        length = fmax(least_range_steps,
                      fmin(8 * length, (double)range.count * wanted_seconds / course->last_seconds));
        const bool due = course->step < course->plan.steps && checkpoints_due(&course->saved, wanted_seconds);
        status =
            checkpoints_pause(&course->saved, course_report(course), due, write_checkpoint, run, course->err);
    }
    return status;
}

gembed_status train_whole(train_course *course, const adjacency *arcs) {
    const backend *calls = course->on.backend;
    whole_run run = {course, NULL};
    gembed_status status = train_plan_add_tables(&course->plan, arcs, course->monitor, course->err);
    const train_memory memory = course_memory(course);
    if (status == GEMBED_OK)
        status =
            calls->train_open(&course->on.settings, &course->plan.job, &memory, &run.trainer, course->err);
    if (status == GEMBED_OK) status = take_all_steps(&run);
    if (status == GEMBED_OK) status = read_back(&run);
    calls->train_close(run.trainer);
    return status;
}
