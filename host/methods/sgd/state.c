#include "methods/sgd/state.h"

#include <math.h>

#include "base/error.h"
#include "base/finite.h"
#include "base/monitor.h"
#include "methods/sgd/rows.h"
#include "model/model.h"
#include "store/model_file.h"
#include "store/model_relations.h"
#include "store/sharded.h"

static const double negative_share = 0.4, first_size = 0.75, faded_size = 0.3, faded_pull = 0.1;
static const double moves_in_a_run = 512, first_move = 0.05, retention = 0.9;
/* Shares of the run. While the rows grow from the origin, the first coordinate to do so would take all the
 * weight. */
static const double learning_start = 0.2, turning_start = 0.3, turning_end = 0.6, holding_share = 0.2;
/* A batch is a range, which must be long enough to hide a launch and short enough to answer an interrupt. */
static const double min_batch = 1024, max_numbers_in_a_batch = 0x1p28, min_numbers_in_a_slot = 16;

static uint64_t batch_of(const train_plan *plan) {
    const double numbers = plan->job.slots * fmax(plan->job.width, min_numbers_in_a_slot);
    return aligned_steps(
        fmax(min_batch, fmin((double)plan->steps / moves_in_a_run, max_numbers_in_a_batch / numbers)));
}

static double length_of(const float *values, uint32_t count) {
    double squares = 0;
    for (uint32_t i = 0; i < count; i++) squares += (double)values[i] * (double)values[i];
    return sqrt(squares);
}

void bilinear_fit_start(bilinear_fit *fit, const train_plan *plan, gembed_model *model) {
    const gembed_model *earlier = plan->options.init;
    const uint32_t width = model->width, positive = width - (uint32_t)lround(negative_share * width);
    *fit = (bilinear_fit){0};
    if (!space_is_bilinear(model->options.space)) return;
    for (uint32_t i = 0; i < width; i++) {
        if (model->lambda)
            model->lambda[i] =
                earlier ? earlier->lambda[i] : (float)(i < positive ? first_size : -first_size);
        fit->coefficients[i] = bilinear_weight(model, i);
        fit->coefficients[width + i] = bilinear_bias(model, i);
    }
    if (!model->lambda || plan->options.freeze) return;
    fit->lambda = model->lambda;
    fit->batch = batch_of(plan);
    /* Larger weights would do what longer rows do, and so get round the radius. Under a limit on their length
     * they compete, and one that only fits noise fades. */
    fit->largest = fmax(1, bilinear_largest_weight(model));
    fit->longest = fmax(first_size * sqrt(width), length_of(model->lambda, width));
}

/* A coordinate of the wrong sign shrinks, and then nothing would pull its weight across 0. So a weight that
 * fades, or is hardly pulled, is given the other sign, once, and is held there while its coordinate grows
 * again. */
static double moved_weight(bilinear_fit *fit, uint32_t i, double usual_pull, double done, bool may_turn) {
    const double weight = (double)fit->lambda[i];
    if (done < (double)fit->held_until[i]) return copysign(first_size, weight);
    const double moved = weight + first_move * (1 - done) * (double)fit->pulls[i] / usual_pull;
    const bool faded =
        fabs(moved) < faded_size || sqrt(fit->squares[i] / fit->mass) < faded_pull * usual_pull;
    if (!faded || !may_turn || fit->held_until[i] > 0) return fmax(-fit->largest, fmin(fit->largest, moved));
    fit->held_until[i] = (float)(done + holding_share);
    return copysign(first_size, -weight);
}

void bilinear_fit_step(bilinear_fit *fit, const train_plan *plan, const train_range *range) {
    const uint32_t width = plan->job.width;
    const double done = ((double)range->first + (double)range->count / 2) / (double)plan->steps;
    if (!fit->lambda) return;
    double squares = 0;
    fit->mass = retention * fit->mass + 1;
    for (uint32_t i = 0; i < width; i++) {
        fit->squares[i] = retention * fit->squares[i] + (double)fit->pulls[i] * (double)fit->pulls[i];
        squares += fit->squares[i];
    }
    if (done < learning_start || !(squares > 0)) return;
    const double usual_pull = sqrt(squares / width / fit->mass);
    const bool may_turn = done > turning_start && done < turning_end && !plan->options.init;
    for (uint32_t i = 0; i < width; i++)
        fit->lambda[i] = (float)moved_weight(fit, i, usual_pull, done, may_turn);
    const float shrink = (float)fmin(1, fit->longest / length_of(fit->lambda, width));
    for (uint32_t i = 0; i < width; i++) fit->coefficients[i] = fit->lambda[i] *= shrink;
}

static const double final_share = 0.02;

enum { MAX_STATE_TENSORS = 12 };

/* Where the steps start that the reported loss is the mean of. */
static uint64_t final_step(const train_state *state) {
    return aligned_steps((1.0 - final_share) * (double)state->plan.steps);
}

train_range train_state_range(const train_state *state, uint64_t end) {
    if (state->step < final_step(state) && end > final_step(state)) end = final_step(state);
    return train_plan_range(&state->plan, state->step, end - state->step);
}

train_memory train_state_memory(train_state *state) {
    train_memory memory = {node_tables_of(&state->plan.job, state->plan.options.context),
                           space_is_bilinear(state->plan.job.space) ? state->fit.coefficients : NULL,
                           state->fit.lambda ? state->fit.pulls : NULL,
                           0,
                           state->maps.records,
                           state->maps.sizes};
    if (!state->model) return memory;
    memory.tables.rows[TABLE_VECTORS] = state->model->rows;
    memory.tables.rows[TABLE_CONTEXT] = state->model->context;
    memory.tables.rows[TABLE_NEGATIVE_CACHE] = state->negative_cache;
    memory.tables.rows[TABLE_BIASES] = state->model->biases;
    return memory;
}

gembed_status train_state_diverged(const train_state *state) {
    const gembed_train_options *options = &state->plan.options;
    return FAILURE(state->err, GEMBED_ERROR_DIVERGED,
                   "training diverged after %.1f%% of the run; lower --lr from %g, or set a %s --radius",
                   100 * (double)state->step / (double)state->plan.steps, options->learning_rate,
                   isinf(options->radius) ? "finite" : "smaller");
}

gembed_status train_state_advance(train_state *state, const train_range *range, const train_totals *totals) {
    if (!isfinite(totals->loss)) return train_state_diverged(state);
    bilinear_fit_step(&state->fit, &state->plan, range);
    state->step += range->count;
    state->rows_written += totals->rows_written;
    if (state->step > final_step(state)) {
        state->final_steps += range->count;
        state->final_loss += totals->loss;
    }
    state->last_loss = totals->loss / (double)range->count;
    state->last_seconds = clock_seconds() - state->clock;
    state->clock += state->last_seconds;
    state->seconds += state->last_seconds;
    return GEMBED_OK;
}

gembed_status train_state_report(const train_state *state) {
    const gembed_progress progress = {"training",        "samples",      state->step,
                                      state->plan.steps, state->seconds, state->last_loss};
    return monitor_progress(state->monitor, &progress, state->err);
}

static size_t cache_entries(const train_state *state) {
    return (size_t)state->model->names.count * state->plan.job.cached_negatives;
}

/* What a checkpoint holds beside the model and the cache. */
static size_t list_state(train_state *state, tensor tensors[MAX_STATE_TENSORS]) {
    bilinear_fit *fit = &state->fit;
    const uint32_t width = state->model->width;
    size_t count = 0;
    tensors[count++] = state_tensor("checkpoint.step", "U64", 1, &state->step);
    tensors[count++] = state_tensor("checkpoint.rows_written", "U64", 1, &state->rows_written);
    tensors[count++] = state_tensor("checkpoint.final_steps", "U64", 1, &state->final_steps);
    tensors[count++] = state_tensor("checkpoint.final_loss", "F64", 1, &state->final_loss);
    tensors[count++] = state_tensor("checkpoint.seconds", "F64", 1, &state->seconds);
    if (state->maps.records)
        tensors[count++] =
            state_tensor("checkpoint.map_records", "F32", state->maps.count, state->maps.records);
    if (!fit->lambda) return count;
    tensors[count++] = state_tensor("checkpoint.lambda_held_until", "F32", width, fit->held_until);
    tensors[count++] = state_tensor("checkpoint.lambda_squares", "F64", width, fit->squares);
    tensors[count++] = state_tensor("checkpoint.lambda_mass", "F64", 1, &fit->mass);
    return count;
}

static sharded_tensors node_tensors(train_state *state, bool for_checkpoint) {
    const node_tables tables = train_state_memory(state).tables;
    const uint64_t nodes = state->plan.size.nodes;
    sharded_tensors set = {state->comm, state->plan.size.nodes, .count = 0};
    for (int table = 0; table < NODE_TABLES; table++) {
        const node_table_traits traits = node_table_at(table);
        const uint64_t items = tables.row_bytes[table] / traits.item_bytes;
        if (items == 0 || !traits.is_trained || !(traits.is_in_model || for_checkpoint)) continue;
        set.tensors[set.count++] = node_table_tensor((node_table)table, nodes, items, tables.rows[table]);
    }
    return set;
}

typedef struct {
    train_state *state;
    const char *path; /* NULL for a checkpoint */
} destination;

static gembed_status write_whole(void *context, const tensor *rows, size_t count) {
    train_state *state = ((const destination *)context)->state;
    const char *path = ((const destination *)context)->path;
    gembed_model whole = *state->model;
    whole.names = *state->names;
    whole.rows = whole.context = whole.biases = NULL;
    if (path) return model_file_write(&whole, &(tensor_set){NULL, (tensor *)rows, count}, path, state->err);
    tensor tensors[MAX_STATE_TENSORS];
    size_t listed = list_state(state, tensors);
    for (size_t i = 0; i < count; i++) tensors[listed++] = rows[i];
    return checkpoints_save(&state->saved, &whole, tensors, listed,
                            (double)state->step / (double)state->plan.steps, state->err);
}

static gembed_status save_to(train_state *state, const char *path) {
    if (model_check_rows(state->model, "", GEMBED_ERROR_DIVERGED, NULL) != GEMBED_OK)
        return train_state_diverged(state);
    sharded_tensors set = node_tensors(state, path == NULL);
    return sharded_write(&set, write_whole, &(destination){state, path}, state->err);
}

gembed_status train_state_save(train_state *state) {
    rows_mend(state->model, state->on.settings.threads);
    relation_fit_store(&state->maps, state->model);
    state->model->info.samples = state->step;
    const gembed_status status = save_to(state, NULL);
    state->clock = state->saved.saved_at = clock_seconds();
    return status;
}

gembed_status train_state_save_model(train_state *state, const char *path) {
    return save_to(state, path);
}

static bool is_possible(const train_state *state) {
    bool possible = state->step <= state->plan.steps && state->final_steps <= state->step &&
                    all_finite(state->maps.records, state->maps.count);
    for (size_t i = 0; i < cache_entries(state); i++)
        possible = possible && state->negative_cache[i] < state->plan.size.nodes;
    return possible && model_check_rows(state->model, "", GEMBED_ERROR_INPUT, NULL) == GEMBED_OK;
}

gembed_status train_state_restore(train_state *state) {
    gembed_model *model = state->model;
    const bool finished = state->saved.finished;
    tensor tensors[MAX_STATE_TENSORS];
    size_t count = finished ? 0 : list_state(state, tensors);
    if (model->lambda) tensors[count++] = state_tensor("lambda", "F32", model->width, model->lambda);
    if (model->maps) tensors[count++] = relation_maps_tensor(model);
    sharded_tensors rows = node_tensors(state, !finished);
    gembed_status status = checkpoints_restore(&state->saved, tensors, count, state->err);
    if (status == GEMBED_OK) status = sharded_restore(&rows, &state->saved, state->err);
    if (status != GEMBED_OK) return status;
    if (!is_possible(state)) return checkpoints_impossible(&state->saved, state->err);
    for (uint32_t i = 0; model->lambda && i < model->width; i++)
        state->fit.coefficients[i] = model->lambda[i];
    if (finished)
        state->step = state->plan.steps;
    else
        checkpoints_resumed(&state->saved);
    return GEMBED_OK;
}
