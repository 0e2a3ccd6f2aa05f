#include "methods/pmvge/state.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"

enum { STATE_TENSORS = 8, ARRAYS = 3 };

static const char STEP[] = "checkpoint.step";

run_identity pmvge_identity(const pmvge_plan *plan) {
    const gembed_encoder_options *options = &plan->options.encoder;
    run_identity run = identity_of("train");
    view_set_identify(&plan->views, &run);
    identity_add_options(&run, &plan->options.training);
    identity_drop_unset(&run);
    char layers[GEMBED_MAX_HIDDEN_LAYERS * sizeof ",65536"] = "none";
    for (int i = 0, length = 0; i < options->hidden_layers; i++)
        length += snprintf(layers + length, sizeof layers - (size_t)length, "%s%" PRId32, i ? "," : "",
                           options->hidden_units[i]);
    if (!plan->options.first_release) identity_add(&run, "defaults", "2");
    identity_add(&run, "--hidden", "%s", layers);
    identity_add(&run, "--batch", "%" PRId32, options->batch);
    identity_add(&run, "--scaling", "%s", gembed_scaling_name(options->scaling));
    identity_add(&run, "--validation", "%.15g", options->validation);
    if (!isnan(options->dropout)) identity_add(&run, "--dropout", "%.15g", options->dropout);
    return run;
}

static void list_state(pmvge_state *state, tensor list[STATE_TENSORS]) {
    list[0] = state_tensor("checkpoint.fitting", "U64", 1, &state->fitting);
    list[1] = state_tensor("checkpoint.validation_nodes", "U64", 1, &state->validation_nodes);
    list[2] = state_tensor("checkpoint.search_steps", "U64", 1, &state->search_steps);
    list[3] = state_tensor("checkpoint.best_step", "U64", 1, &state->best_step);
    list[4] = state_tensor("checkpoint.least_error", "F64", 1, &state->min_error);
    list[5] = state_tensor("checkpoint.best_error", "F64", 1, &state->best_error);
    list[6] = state_tensor("checkpoint.final_loss", "F64", 1, &state->final_loss);
    list[7] = state_tensor("checkpoint.seconds", "F64", 1, &state->seconds);
}

/* One of the trainer's arrays that have a number for each parameter. */
typedef struct {
    const char *name;
    float *on_device;
    float min;
    pmvge_trainer *trainer;
} parameter_array;

static void list_arrays(pmvge_trainer *trainer, parameter_array arrays[ARRAYS]) {
    arrays[0] = (parameter_array){"checkpoint.parameters", trainer->parameters, -FLT_MAX, trainer};
    arrays[1] = (parameter_array){"checkpoint.adam_means", trainer->means, -FLT_MAX, trainer};
    arrays[2] = (parameter_array){"checkpoint.adam_squares", trainer->squares, 0, trainer};
}

static bool are_possible(const parameter_array *array, const float *values, size_t count) {
    bool possible = true;
    for (size_t i = 0; i < count; i++) possible &= values[i] >= array->min && values[i] <= FLT_MAX;
    return possible;
}

static gembed_status read_from_device(const tensor *item, uint64_t start, size_t size, void *piece,
                                      gembed_error *err) {
    const parameter_array *array = item->context;
    const gembed_status status =
        pmvge_read(array->trainer, piece, (const char *)array->on_device + start, size);
    return status != GEMBED_OK || are_possible(array, piece, size / sizeof(float)) ? status
                                                                                   : ENCODERS_DIVERGED(err);
}

gembed_status pmvge_save(checkpoints *saved, pmvge_state *state, pmvge_trainer *trainer,
                         const gembed_model *model, double done) {
    tensor list[1 + ARRAYS + STATE_TENSORS] = {state_tensor(STEP, "U64", 1, &trainer->step)};
    parameter_array arrays[ARRAYS];
    list_arrays(trainer, arrays);
    for (size_t i = 0; i < ARRAYS; i++) {
        list[1 + i] = state_tensor(arrays[i].name, "F32", trainer->parameter_count, NULL);
        list[1 + i].source = read_from_device;
        list[1 + i].context = &arrays[i];
    }
    list_state(state, list + 1 + ARRAYS);
    return checkpoints_save(saved, model, list, sizeof list / sizeof *list, done, trainer->err);
}

gembed_status pmvge_restore_state(const checkpoints *saved, pmvge_state *state, gembed_error *err) {
    tensor list[STATE_TENSORS];
    list_state(state, list);
    const gembed_status status = checkpoints_restore(saved, list, STATE_TENSORS, err);
    if (status != GEMBED_OK) return status;
    const bool counts_fit = state->fitting <= FITTING_LONG && state->best_step <= state->search_steps &&
                            (state->best_step > 0) == (state->search_steps > 0) &&
                            (!state->fitting || (state->validation_nodes > 0) == (state->best_step > 0));
    const bool reals_fit = state->min_error >= 0 && state->min_error <= state->best_error &&
                           state->best_error < 2 && isfinite(state->final_loss) && state->seconds >= 0 &&
                           isfinite(state->seconds);
    return counts_fit && reals_fit ? GEMBED_OK : checkpoints_impossible(saved, err);
}

gembed_status pmvge_restore_trainer(checkpoints *saved, uint64_t min_step, uint64_t max_step,
                                    pmvge_trainer *trainer) {
    const size_t count = trainer->parameter_count;
    float *values = allocate(count, sizeof *values);
    if (!values) return OUT_OF_MEMORY(trainer->err, "the encoders");
    tensor item = state_tensor(STEP, "U64", 1, &trainer->step);
    gembed_status status = checkpoints_restore(saved, &item, 1, trainer->err);
    if (status == GEMBED_OK && (trainer->step < min_step || trainer->step > max_step))
        status = checkpoints_impossible(saved, trainer->err);
    parameter_array arrays[ARRAYS];
    list_arrays(trainer, arrays);
    for (const parameter_array *array = arrays; status == GEMBED_OK && array < arrays + ARRAYS; array++) {
        item = state_tensor(array->name, "F32", count, values);
        status = checkpoints_restore(saved, &item, 1, trainer->err);
        if (status == GEMBED_OK)
            status = are_possible(array, values, count)
                         ? pmvge_write(trainer, array->on_device, values, count * sizeof *values)
                         : checkpoints_impossible(saved, trainer->err);
    }
    free(values);
    if (status == GEMBED_OK) checkpoints_resumed(saved);
    return status;
}
