/* The flat array of parameters before the first step and after the last. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "model/form.h"
#include "multiview/pmvge_trainer.h"

/* The first scores should lie near 0, most of all for the Poisson loss. Rows of length 1 give small outputs
 * anyway, and gain from a full start, whose random projection keeps what the links do not teach. */
static const double output_start = 0.1, free_start = 0.1;

static void start_layer(const gembed_train_options *options, const node_group *group, uint32_t number,
                        size_t first, float *parameters) {
    const uint32_t inputs = group->widths[number], outputs = group->widths[number + 1];
    const bool starts_small =
        number + 1 == group->layers && (options->loss == GEMBED_LOSS_POISSON || !group->inputs.unit_rows);
    const double usual = sqrt(6.0 / inputs) * (starts_small ? output_start : 1);
    const float bound = (float)(group->is_free ? free_start : usual);
    for (size_t input = 0, row = first; input < inputs; input++, row += padded(outputs)) {
        random_block random = {{0}};
        for (uint32_t i = 0; i < outputs; i++) {
            if (i % 4 == 0) random = philox(options->seed, STREAM_WEIGHTS, row, i / 4);
            parameters[row + i] = bound * (2 * random_fraction(random.word[i % 4]) - 1);
        }
    }
}

void pmvge_start_parameters(const pmvge_trainer *self, float *parameters) {
    const pmvge_plan *plan = self->plan;
    gembed_model form = {.options = plan->options.training, .width = (uint32_t)plan->options.training.dim};
    /* Lambda seldom crosses 0, so it starts with both signs. */
    if (traits_of(form.options.space)->weighted) form.options.negative_dims = (2 * form.options.dim + 2) / 5;
    for (uint32_t i = 0; i < form.width; i++) parameters[i] = form_weight(&form, i);
    for (uint32_t group = 0; group < plan->group_count; group++)
        for (uint32_t layer = 0; layer < plan->groups[group].layers; layer++)
            start_layer(&form.options, &plan->groups[group], layer, self->groups[group].layers[layer].weights,
                        parameters);
}

static gembed_status copy_layers(const node_group *group, const device_group *placed, const float *parameters,
                                 view_encoder *encoder, gembed_error *err) {
    for (uint32_t i = 0; i < group->layers; i++) {
        const uint32_t inputs = group->widths[i], outputs = group->widths[i + 1];
        const gembed_status status =
            i < encoder->layer_count ? GEMBED_OK : encoder_add_layer(encoder, inputs, outputs, err);
        if (status != GEMBED_OK) return status;
        for (size_t input = 0; input < inputs; input++)
            memcpy(encoder->layers[i].weights + input * outputs,
                   parameters + placed->layers[i].weights + input * padded(outputs), outputs * sizeof(float));
        memcpy(encoder->layers[i].biases, parameters + placed->layers[i].biases, outputs * sizeof(float));
    }
    return GEMBED_OK;
}

static void place_free_nodes(const node_group *group, const device_layer *layer, const float *parameters,
                             gembed_model *model) {
    const lift_rule rule = lift_rule_of(&model->options, model->width);
    for (size_t node = 0; node < group->inputs.rows; node++) {
        float *row = model->rows + (group->first_node + node) * model->width;
        for (uint32_t i = 0; i < model->width; i++)
            row[i] =
                parameters[layer->weights + node * padded(model->width) + i] + parameters[layer->biases + i];
        lift_output(&rule, row, row);
    }
}

static gembed_status fill_from(const pmvge_trainer *self, const float *parameters, gembed_model *model) {
    const pmvge_plan *plan = self->plan;
    for (size_t i = 0; i < self->parameter_count; i++)
        if (!isfinite(parameters[i])) return ENCODERS_DIVERGED(self->err);
    if (model->lambda) memcpy(model->lambda, parameters, model->width * sizeof(float));
    const uint32_t views = plan->views.count;
    if (plan->group_count > views)
        place_free_nodes(&plan->groups[views], self->groups[views].layers, parameters, model);
    gembed_status status = GEMBED_OK;
    for (uint32_t view = 0; view < views && status == GEMBED_OK; view++) {
        const node_group *group = &plan->groups[view];
        status = copy_layers(group, &self->groups[view], parameters, &model->encoders[view], self->err);
        if (status == GEMBED_OK)
            status = encoder_apply(&model->encoders[view], &model->options,
                                   &plan->views.features[view]->matrix, plan->options.training.threads,
                                   model->rows + (size_t)group->first_node * model->width, self->err);
    }
    return status;
}

gembed_status pmvge_fill_model(pmvge_trainer *self, gembed_model *model) {
    float *parameters = allocate(self->parameter_count, sizeof *parameters);
    if (!parameters) return OUT_OF_MEMORY(self->err, "the encoders");
    gembed_status status =
        pmvge_read(self, parameters, self->parameters, self->parameter_count * sizeof(float));
    if (status == GEMBED_OK) status = fill_from(self, parameters, model);
    free(parameters);
    return status;
}
