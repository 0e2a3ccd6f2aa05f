#include "model/derive.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "data/display_names.h"
#include "model/coordinates.h"
#include "model/relations.h"

static double *copy_of(const double *values, size_t count) {
    double *copy = values ? allocate(count, sizeof *copy) : NULL;
    return copy ? memcpy(copy, values, count * sizeof *copy) : NULL;
}

static gembed_status copy_encoder(const view_encoder *encoder, view_encoder *copy, gembed_error *err) {
    *copy = (view_encoder){.shift = copy_of(encoder->shift, encoder->layers[0].inputs),
                           .scale = copy_of(encoder->scale, encoder->layers[0].inputs),
                           .unit_rows = encoder->unit_rows};
    if ((encoder->shift && !copy->shift) || (encoder->scale && !copy->scale))
        return OUT_OF_MEMORY(err, "an encoder");
    for (uint32_t i = 0; i < encoder->layer_count; i++) {
        const encoder_layer *layer = &encoder->layers[i];
        const gembed_status status = encoder_add_layer(copy, layer->inputs, layer->outputs, err);
        if (status != GEMBED_OK) return status;
        memcpy(copy->layers[i].weights, layer->weights,
               (size_t)layer->inputs * layer->outputs * sizeof(float));
        memcpy(copy->layers[i].biases, layer->biases, layer->outputs * sizeof(float));
    }
    return column_names_copy(&encoder->columns, &copy->columns, err);
}

static gembed_status copy_views(const gembed_model *model, gembed_model *copy, gembed_error *err) {
    copy->node_views = allocate_zeroed(copy->names.count, sizeof *copy->node_views);
    copy->encoders = allocate_zeroed(model->info.views, sizeof *copy->encoders);
    gembed_status status = copy->node_views && copy->encoders ? GEMBED_OK : OUT_OF_MEMORY(err, "the model");
    for (uint32_t view = 0; view < model->info.views && status == GEMBED_OK; view++)
        status = copy_encoder(&model->encoders[view], &copy->encoders[view], err);
    return status;
}

gembed_status model_derive(const gembed_model *model, const name_table *names, gembed_model **derived,
                           gembed_error *err) {
    gembed_status status = model_refuse_relations(model, "taking some of a model's nodes", err);
    if (status == GEMBED_OK) status = model_create(names, &model->options, derived, err);
    if (status != GEMBED_OK) return status;
    gembed_model *copy = *derived;
    copy->info = model->info;
    copy->info.nodes = names->count;
    if (model->lambda) memcpy(copy->lambda, model->lambda, model->width * sizeof(float));
    copy->gamma = model->gamma;
    copy->eigenvalues = copy_of(model->eigenvalues, model->width);
    if (model->eigenvalues && !copy->eigenvalues) status = OUT_OF_MEMORY(err, "the model");
    if (status == GEMBED_OK) status = display_names_take(&copy->names, &model->names, err);
    if (status == GEMBED_OK && model->info.views > 0) status = copy_views(model, copy, err);
    if (status == GEMBED_OK) return GEMBED_OK;
    gembed_model_free(copy);
    *derived = NULL;
    return status;
}

static void write_direction(const gembed_model *model, const float *row, float *direction) {
    double vector[MAX_VECTOR_SIZE];
    row_vector(model, row, GEMBED_COORDS_TANGENT, vector);
    set_length(vector, model->width, 1);
    for (uint32_t i = 0; i < model->width; i++) direction[i] = (float)vector[i];
}

gembed_status model_of_directions(const gembed_model *model, gembed_model **directions, gembed_error *err) {
    const space_traits *traits = traits_of(model->options.space);
    if (traits->biased || traits->indefinite || traits->weighted)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--cosine has no meaning %s, whose coordinates do not count alike", traits->phrase);
    if (model->width > GEMBED_MAX_DIM)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "on a sphere, the distance ranks as --cosine would");
    gembed_train_options options = model->options;
    options.space = cosine_space;
    options.dim = (int32_t)model->width;
    options.relations = false;
    gembed_status status = model_create(&model->names, &options, directions, err);
    if (status != GEMBED_OK) return status;
    gembed_model *made = *directions;
    made->info = model->info;
    made->info.relations = 0;
    if (model->info.views > 0) {
        made->node_views = allocate(model->names.count, 1);
        made->encoders = allocate_zeroed(model->info.views, sizeof *made->encoders);
        if (!made->node_views || !made->encoders) return OUT_OF_MEMORY(err, "the model");
        memcpy(made->node_views, model->node_views, model->names.count);
    }
    for (size_t at = 0; at < (size_t)model->names.count * model->width; at += model->width) {
        write_direction(model, model->rows + at, made->rows + at);
        if (model->context) write_direction(model, model->context + at, made->context + at);
    }
    return GEMBED_OK;
}

gembed_status model_require_view(const gembed_model *model, int32_t view, const char *option,
                                 gembed_error *err) {
    gembed_view_info info = {.struct_size = sizeof info};
    if (model->info.views == 0 && view != 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "%s %d: the model has no views; it was made without --features", option, view);
    if (!gembed_model_describe_view(model, (uint32_t)view, &info))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s %d: the model's last view is %u", option, view,
                       (unsigned)model->info.views);
    return info.nodes > 0 ? GEMBED_OK
                          : FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s %d: the model has no %s", option, view,
                                    view ? "node in that view" : "node with a free vector");
}

gembed_status gembed_model_of_view(const gembed_model *model, int32_t view, gembed_model **part,
                                   gembed_error *err) {
    *part = NULL;
    name_table names = {0};
    gembed_status status = model_require_view(model, view, "--view", err);
    for (uint32_t node = 0, place = 0; node < model->names.count && status == GEMBED_OK; node++)
        if (gembed_model_node_view(model, node) == (uint32_t)view)
            status = name_table_intern(&names, name_table_name(&model->names, node),
                                       name_table_length(&model->names, node), &place, err);
    if (status == GEMBED_OK) status = model_derive(model, &names, part, err);
    name_table_free(&names);
    const size_t width = model->width;
    for (uint32_t node = 0, place = 0; node < model->names.count && status == GEMBED_OK; node++) {
        if (gembed_model_node_view(model, node) != (uint32_t)view) continue;
        memcpy((*part)->rows + place * width, model_row(model, node), width * sizeof(float));
        if (model->context)
            memcpy((*part)->context + place * width, model_target_row(model, node), width * sizeof(float));
        if (model->node_views) (*part)->node_views[place] = (uint8_t)view;
        place++;
    }
    return status;
}
