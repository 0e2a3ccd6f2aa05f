/* How far a run has come: its totals, its progress, and the checkpoints that hold all of it. */
#ifndef GEMBED_TRAIN_COURSE_H
#define GEMBED_TRAIN_COURSE_H

#include "backend/device.h"
#include "cluster/team.h"
#include "io/checkpoint.h"
#include "train/form_fit.h"

typedef struct {
    train_plan plan;
    team *team;
    const name_table *names; /* of all ranks' nodes */
    device on;
    uint32_t threads; /* for work on the host */
    uint64_t cap;     /* on the rows and tables that are trained at once */
    bool in_parts;
    checkpoints saved;
    const gembed_monitor *monitor;
    gembed_error *err;

    /* All that a run changes. The model and the cache are of this rank's nodes. */
    gembed_model *model;
    uint32_t *negative_cache;
    form_fit fit;
    uint64_t step, rows_written;
    uint64_t final_steps; /* those that the reported loss is the mean of */
    double final_loss, seconds;

    double clock;        /* when `seconds` was last brought up to date */
    double last_seconds; /* of the last range */
    double last_loss;
} train_course;

/* The steps from the next up to `end`, or to where a phase of the run ends before that. */
train_range course_range(const train_course *course, uint64_t end);

/* What a back end trains. Before there is a model, it has only the sizes. */
train_memory course_memory(train_course *course);

/* Counts a range as taken, and moves lambda. Fails if the run has diverged. */
gembed_status course_advance(train_course *course, const train_range *range, const train_totals *totals);

/* Tells the monitor how far the run is. */
gembed_status course_report(const train_course *course);

/* Says what to change. */
gembed_status course_diverged(const train_course *course);

/* The model's rows and the cache must be up to date. */
gembed_status course_save(train_course *course);

/* Writes the finished model of all ranks. */
gembed_status course_save_model(train_course *course, const char *path);

/* From the checkpoint or the finished model that was found, into a course that is ready for step 0. */
gembed_status course_restore(train_course *course);

#endif
