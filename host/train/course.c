#include "train/course.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "io/model_file.h"
#include "io/spread.h"
#include "model/form.h"
#include "model/row_check.h"
#include "train/rows.h"

static const double final_share = 0.02;

enum { MOST_STATE_TENSORS = 12 };

/* Where the steps start that the reported loss is the mean of. */
static uint64_t final_step(const train_course *course) {
    return aligned_steps((1.0 - final_share) * (double)course->plan.steps);
}

train_range course_range(const train_course *course, uint64_t end) {
    if (course->step < final_step(course) && end > final_step(course)) end = final_step(course);
    return train_plan_range(&course->plan, course->step, end - course->step);
}

train_memory course_memory(train_course *course) {
    train_memory memory = {node_tables_of(&course->plan.job, course->plan.options.context),
                           space_is_bilinear(course->plan.job.space) ? course->fit.form : NULL,
                           course->fit.lambda ? course->fit.pulls : NULL, 0};
    if (!course->model) return memory;
    memory.tables.rows[TABLE_VECTORS] = course->model->rows;
    memory.tables.rows[TABLE_CONTEXT] = course->model->context;
    memory.tables.rows[TABLE_NEGATIVE_CACHE] = course->negative_cache;
    return memory;
}

gembed_status course_diverged(const train_course *course) {
    const gembed_train_options *options = &course->plan.options;
    return FAILURE(course->err, GEMBED_ERROR_DIVERGED,
                   "training diverged after %.1f%% of the run; lower --lr from %g, or set a %s --radius",
                   100 * (double)course->step / (double)course->plan.steps, options->learning_rate,
                   isinf(options->radius) ? "finite" : "smaller");
}

gembed_status course_advance(train_course *course, const train_range *range, const train_totals *totals) {
    if (!isfinite(totals->loss)) return course_diverged(course);
    form_fit_step(&course->fit, &course->plan, range);
    course->step += range->count;
    course->rows_written += totals->rows_written;
    if (course->step > final_step(course)) {
        course->final_steps += range->count;
        course->final_loss += totals->loss;
    }
    course->last_loss = totals->loss / (double)range->count;
    course->last_seconds = clock_seconds() - course->clock;
    course->clock += course->last_seconds;
    course->seconds += course->last_seconds;
    return GEMBED_OK;
}

gembed_status course_report(const train_course *course) {
    const gembed_progress progress = {"training",         "samples",       course->step,
                                      course->plan.steps, course->seconds, course->last_loss};
    return monitor_progress(course->monitor, &progress, course->err);
}

static size_t cache_entries(const train_course *course) {
    return (size_t)course->model->names.count * course->plan.job.cached_negatives;
}

/* What a checkpoint holds beside the model and the cache. */
static size_t list_state(train_course *course, tensor state[MOST_STATE_TENSORS]) {
    form_fit *fit = &course->fit;
    const uint32_t width = course->model->width;
    size_t count = 0;
    state[count++] = state_tensor("checkpoint.step", "U64", 1, &course->step);
    state[count++] = state_tensor("checkpoint.rows_written", "U64", 1, &course->rows_written);
    state[count++] = state_tensor("checkpoint.final_steps", "U64", 1, &course->final_steps);
    state[count++] = state_tensor("checkpoint.final_loss", "F64", 1, &course->final_loss);
    state[count++] = state_tensor("checkpoint.seconds", "F64", 1, &course->seconds);
    if (!fit->lambda) return count;
    state[count++] = state_tensor("checkpoint.lambda_held_until", "F32", width, fit->held_until);
    state[count++] = state_tensor("checkpoint.lambda_squares", "F64", width, fit->squares);
    state[count++] = state_tensor("checkpoint.lambda_mass", "F64", 1, &fit->mass);
    return count;
}

static spread_set node_tensors(train_course *course, bool for_checkpoint) {
    const node_tables tables = course_memory(course).tables;
    const uint64_t nodes = course->plan.size.nodes;
    spread_set set = {course->team, course->plan.size.nodes, .count = 0};
    for (int table = 0; table < NODE_TABLES; table++) {
        const node_table_traits traits = node_table_at(table);
        const uint64_t items = tables.row_bytes[table] / traits.item_bytes;
        if (items == 0 || !traits.is_trained || !(traits.holds_points || for_checkpoint)) continue;
        set.tensors[set.count++] = node_table_tensor((node_table)table, nodes, items, tables.rows[table]);
    }
    return set;
}

typedef struct {
    train_course *course;
    const char *path; /* NULL for a checkpoint */
} destination;

static gembed_status write_whole(void *context, const tensor *rows, size_t count) {
    train_course *course = ((const destination *)context)->course;
    const char *path = ((const destination *)context)->path;
    gembed_model whole = *course->model;
    whole.names = *course->names;
    whole.rows = whole.context = NULL;
    if (path) return model_file_write(&whole, &(tensor_set){NULL, (tensor *)rows, count}, path, course->err);
    tensor state[MOST_STATE_TENSORS];
    size_t listed = list_state(course, state);
    for (size_t i = 0; i < count; i++) state[listed++] = rows[i];
    return checkpoints_save(&course->saved, &whole, state, listed,
                            (double)course->step / (double)course->plan.steps, course->err);
}

static gembed_status save_to(train_course *course, const char *path) {
    if (model_check_rows(course->model, "", GEMBED_ERROR_DIVERGED, NULL) != GEMBED_OK)
        return course_diverged(course);
    spread_set set = node_tensors(course, path == NULL);
    return spread_write(&set, write_whole, &(destination){course, path}, course->err);
}

gembed_status course_save(train_course *course) {
    rows_mend(course->model, course->on.settings.threads);
    course->model->info.samples = course->step;
    const gembed_status status = save_to(course, NULL);
    course->clock = course->saved.saved_at = clock_seconds();
    return status;
}

gembed_status course_save_model(train_course *course, const char *path) {
    return save_to(course, path);
}

static bool is_possible(const train_course *course) {
    bool possible = course->step <= course->plan.steps && course->final_steps <= course->step;
    for (size_t i = 0; i < cache_entries(course); i++)
        possible = possible && course->negative_cache[i] < course->plan.size.nodes;
    return possible && model_check_rows(course->model, "", GEMBED_ERROR_INPUT, NULL) == GEMBED_OK;
}

gembed_status course_restore(train_course *course) {
    gembed_model *model = course->model;
    const bool finished = course->saved.finished;
    tensor state[MOST_STATE_TENSORS];
    size_t count = finished ? 0 : list_state(course, state);
    if (model->lambda) state[count++] = state_tensor("lambda", "F32", model->width, model->lambda);
    spread_set rows = node_tensors(course, !finished);
    gembed_status status = checkpoints_restore(&course->saved, state, count, course->err);
    if (status == GEMBED_OK) status = spread_restore(&rows, &course->saved, course->err);
    if (status != GEMBED_OK) return status;
    if (!is_possible(course)) return checkpoints_impossible(&course->saved, course->err);
    for (uint32_t i = 0; model->lambda && i < model->width; i++) course->fit.form[i] = model->lambda[i];
    if (finished)
        course->step = course->plan.steps;
    else
        checkpoints_resumed(&course->saved);
    return GEMBED_OK;
}
