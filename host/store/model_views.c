#include "store/model_views.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

static const char NODE_VIEWS[] = "node_views";
static const char EIGENVALUES[] = "eigenvalues";
static const char GAMMA[] = "gamma";

enum { NAME_BYTES = 48, MAX_TENSORS_IN_VIEW = 4 + 2 * MAX_ENCODER_LAYERS };

/* "view1.shift", or with a layer, "view1.layer2.weights". Both count from 1. */
static const char *tensor_name(uint32_t view, uint32_t layer, const char *part, char name[NAME_BYTES]) {
    if (layer)
        snprintf(name, NAME_BYTES, "view%" PRIu32 ".layer%" PRIu32 ".%s", view, layer, part);
    else
        snprintf(name, NAME_BYTES, "view%" PRIu32 ".%s", view, part);
    return name;
}

typedef struct {
    tensor_set *set;
    char (*names)[NAME_BYTES]; /* one for each tensor */
    uint32_t view;
} view_lister;

/* A vector if `columns` is 0, and nothing without data. */
static void list_part(const view_lister *list, uint32_t layer, const char *part, const char *dtype,
                      uint64_t rows, uint32_t columns, void *data) {
    if (!data) return;
    const size_t at = list->set->count++;
    list->set->tensors[at] = (tensor){.name = tensor_name(list->view, layer, part, list->names[at]),
                                      .dtype = dtype,
                                      .rank = columns ? 2 : 1,
                                      .shape = {rows, columns},
                                      .data = data};
}

gembed_status list_with_views(const gembed_model *model, const tensor *others, size_t count, tensor_set *set,
                              gembed_error *err) {
    const size_t max = count + 3 + (size_t)model->info.views * MAX_TENSORS_IN_VIEW;
    set->tensors = allocate(max, sizeof(tensor) + NAME_BYTES); /* the names lie behind the tensors */
    if (!set->tensors) return OUT_OF_MEMORY(err, "the model's header");
    memcpy(set->tensors, others, count * sizeof *others);
    set->count = count;
    if (model->info.views == 0) return GEMBED_OK;
    set->tensors[set->count++] = (tensor){.name = NODE_VIEWS,
                                          .dtype = "U8",
                                          .rank = 1,
                                          .shape = {model->names.count},
                                          .data = model->node_views};
    if (model->eigenvalues) {
        set->tensors[set->count++] = (tensor){.name = EIGENVALUES,
                                              .dtype = "F64",
                                              .rank = 1,
                                              .shape = {model->width},
                                              .data = model->eigenvalues};
        set->tensors[set->count++] =
            (tensor){.name = GAMMA, .dtype = "F64", .rank = 1, .shape = {1}, .data = (void *)&model->gamma};
    }
    for (view_lister list = {set, (void *)(set->tensors + max), 1}; list.view <= model->info.views;
         list.view++) {
        view_encoder *encoder = &model->encoders[list.view - 1];
        list_part(&list, 0, "shift", "F64", encoder->layers[0].inputs, 0, encoder->shift);
        list_part(&list, 0, "scale", "F64", encoder->layers[0].inputs, 0, encoder->scale);
        list_part(&list, 0, "unit_rows", "U8", 1, 0, &encoder->unit_rows);
        list_part(&list, 0, "column_names", "U8", encoder->columns.bytes, 0, encoder->columns.text);
        for (uint32_t i = 0; i < encoder->layer_count; i++) {
            const encoder_layer *layer = &encoder->layers[i];
            list_part(&list, i + 1, "weights", "F32", layer->inputs, layer->outputs, layer->weights);
            list_part(&list, i + 1, "biases", "F32", layer->outputs, 0, layer->biases);
        }
    }
    return GEMBED_OK;
}

static gembed_status misfit(const safetensors_reader *reader, const char *name, gembed_error *err) {
    return FAILURE(err, GEMBED_ERROR_INPUT, "%s: the tensor \"%s\" does not fit the rest of the model",
                   reader->label, name);
}

static void *take_data(tensor *item) {
    void *data = item ? item->data : NULL;
    if (item) item->data = NULL;
    return data;
}

/* `*found` is NULL after a failure. */
static gembed_status require_vector(const safetensors_reader *reader, const char *name, const char *dtype,
                                    uint64_t length, tensor **found, gembed_error *err) {
    gembed_status status = require_tensor(reader, name, dtype, 1, found, err);
    if (status == GEMBED_OK && (*found)->shape[0] != length) status = misfit(reader, name, err);
    if (status != GEMBED_OK) *found = NULL;
    return status;
}

static gembed_status unpack_layer(safetensors_reader *reader, uint32_t view, view_encoder *encoder,
                                  gembed_error *err) {
    const uint32_t before = encoder->layer_count;
    char name[NAME_BYTES];
    tensor *weights = NULL, *biases = NULL;
    gembed_status status =
        require_tensor(reader, tensor_name(view, before + 1, "weights", name), "F32", 2, &weights, err);
    if (status != GEMBED_OK) return status;
    const uint64_t inputs = weights->shape[0], outputs = weights->shape[1];
    if (before == MAX_ENCODER_LAYERS || inputs < 1 || inputs > GEMBED_MAX_FEATURES || outputs < 1 ||
        outputs > GEMBED_MAX_FEATURES || (before > 0 && inputs != encoder->layers[before - 1].outputs))
        return misfit(reader, name, err);
    status =
        require_vector(reader, tensor_name(view, before + 1, "biases", name), "F32", outputs, &biases, err);
    encoder->layers[encoder->layer_count++] =
        (encoder_layer){(uint32_t)inputs, (uint32_t)outputs, take_data(weights), take_data(biases)};
    return status;
}

static gembed_status unpack_optional(safetensors_reader *reader, const char *name, uint32_t length,
                                     double **values, gembed_error *err) {
    tensor *found = tensor_set_find(&reader->content, name);
    const gembed_status status = found ? require_vector(reader, name, "F64", length, &found, err) : GEMBED_OK;
    *values = take_data(found);
    return status;
}

static gembed_status unpack_column_names(safetensors_reader *reader, const char *name, view_encoder *encoder,
                                         gembed_error *err) {
    tensor *found = tensor_set_find(&reader->content, name);
    const gembed_status status = found ? require_tensor(reader, name, "U8", 1, &found, err) : GEMBED_OK;
    if (status != GEMBED_OK || !found) return status;
    encoder->columns = (column_names){take_data(found), found->size};
    return column_names_are_valid(&encoder->columns, encoder->layers[0].inputs) ? GEMBED_OK
                                                                                : misfit(reader, name, err);
}

static gembed_status unpack_encoder(safetensors_reader *reader, uint32_t view, uint32_t width,
                                    view_encoder *encoder, gembed_error *err) {
    char name[NAME_BYTES];
    gembed_status status;
    do status = unpack_layer(reader, view, encoder, err);
    while (status == GEMBED_OK &&
           tensor_set_find(&reader->content, tensor_name(view, encoder->layer_count + 1, "weights", name)));
    if (status != GEMBED_OK) return status;
    if (encoder->layers[encoder->layer_count - 1].outputs != width)
        return misfit(reader, tensor_name(view, encoder->layer_count, "weights", name), err);
    const uint32_t inputs = encoder->layers[0].inputs;
    tensor *unit_rows = NULL;
    status = unpack_optional(reader, tensor_name(view, 0, "shift", name), inputs, &encoder->shift, err);
    if (status == GEMBED_OK)
        status = unpack_optional(reader, tensor_name(view, 0, "scale", name), inputs, &encoder->scale, err);
    if (status == GEMBED_OK)
        status = require_vector(reader, tensor_name(view, 0, "unit_rows", name), "U8", 1, &unit_rows, err);
    if (status == GEMBED_OK) encoder->unit_rows = *(const uint8_t *)unit_rows->data != 0;
    return status == GEMBED_OK
               ? unpack_column_names(reader, tensor_name(view, 0, "column_names", name), encoder, err)
               : status;
}

static gembed_status unpack_spectrum(safetensors_reader *reader, gembed_model *model, gembed_error *err) {
    tensor *gamma = NULL;
    gembed_status status = unpack_optional(reader, EIGENVALUES, model->width, &model->eigenvalues, err);
    if (!model->eigenvalues) return status;
    for (uint32_t i = 0; i < model->width; i++)
        if (!isfinite(model->eigenvalues[i])) return misfit(reader, EIGENVALUES, err);
    status = require_vector(reader, GAMMA, "F64", 1, &gamma, err);
    if (status != GEMBED_OK) return status;
    model->gamma = *(const double *)gamma->data;
    return isfinite(model->gamma) && model->gamma >= 0 ? GEMBED_OK : misfit(reader, GAMMA, err);
}

gembed_status unpack_views(safetensors_reader *reader, gembed_model *model, gembed_error *err) {
    if (model->info.views == 0) return GEMBED_OK;
    if (model->context) return misfit(reader, "context", err);
    model->encoders = allocate_zeroed(model->info.views, sizeof *model->encoders);
    if (!model->encoders) return OUT_OF_MEMORY(err, "the model");
    tensor *node_views = NULL;
    gembed_status status = require_vector(reader, NODE_VIEWS, "U8", model->names.count, &node_views, err);
    model->node_views = take_data(node_views);
    for (uint32_t view = 1; view <= model->info.views && status == GEMBED_OK; view++)
        status = unpack_encoder(reader, view, model->width, &model->encoders[view - 1], err);
    if (status == GEMBED_OK) status = unpack_spectrum(reader, model, err);
    return status == GEMBED_OK ? model_check_views(model, reader->label, GEMBED_ERROR_INPUT, err) : status;
}

static bool floats_are_finite(const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i])) return false;
    return true;
}

static bool is_finite(const view_encoder *encoder) {
    for (uint32_t i = 0; i < encoder->layers[0].inputs; i++)
        if ((encoder->shift && !isfinite(encoder->shift[i])) ||
            (encoder->scale && !isfinite(encoder->scale[i])))
            return false;
    for (const encoder_layer *layer = encoder->layers; layer < encoder->layers + encoder->layer_count;
         layer++)
        if (!floats_are_finite(layer->weights, (size_t)layer->inputs * layer->outputs) ||
            !floats_are_finite(layer->biases, layer->outputs))
            return false;
    return true;
}

gembed_status model_check_views(const gembed_model *model, const char *label, gembed_status on_fault,
                                gembed_error *err) {
    for (uint32_t node = 0; model->node_views && node < model->names.count; node++)
        if (model->node_views[node] > model->info.views)
            return FAILURE(err, on_fault, "%s: \"%.100s\" is in view %d, and there are %" PRIu32, label,
                           name_table_name(&model->names, node), model->node_views[node], model->info.views);
    for (uint32_t view = 0; view < model->info.views; view++)
        if (!is_finite(&model->encoders[view]))
            return FAILURE(err, on_fault, "%s: the encoder of view %" PRIu32 " is not finite", label,
                           view + 1);
    return GEMBED_OK;
}
