#include "store/model_relations.h"

#include <string.h>

#include "base/error.h"
#include "model/relations.h"
#include "store/model_file.h"
#include "store/model_ranker.h"

static const char RELATION_NAMES[] = "relation_names";

tensor relation_maps_tensor(const gembed_model *model) {
    return (tensor){
        "relation_maps", "F32", 4, {model->relations.count, 2, MAP_ROWS, model->width}, .data = model->maps};
}

static tensor biases_tensor(const gembed_model *model) {
    return node_table_tensor(TABLE_BIASES, model->names.count, 1, model->biases);
}

size_t list_relations(const gembed_model *model, tensor tensors[RELATION_TENSORS]) {
    const name_table *names = &model->relations;
    if (names->count == 0) return 0;
    tensors[0] = (tensor){RELATION_NAMES, "U8", 1, {names->offsets[names->count]}, .data = names->bytes};
    tensors[1] = relation_maps_tensor(model);
    tensors[2] = biases_tensor(model);
    return model->biases ? RELATION_TENSORS : RELATION_TENSORS - 1;
}

static gembed_status unpack_relation_names(const safetensors_reader *reader, name_table *names,
                                           gembed_error *err) {
    tensor *packed = NULL;
    gembed_status status = require_tensor(reader, RELATION_NAMES, "U8", 1, &packed, err);
    if (status != GEMBED_OK) return status;
    const char *at = packed->data, *end = at + packed->size;
    for (uint32_t count = 0, number = 0; at < end && count < GEMBED_MAX_RELATIONS; count++) {
        const size_t length = strnlen(at, (size_t)(end - at));
        if (length == 0 || at + length == end || length > MAX_NAME_BYTES ||
            utf8_valid_prefix(at, length) < length)
            break;
        status = name_table_intern(names, at, length, &number, err);
        if (status != GEMBED_OK || number != count) break;
        at += length + 1;
    }
    if (status != GEMBED_OK || (at == end && names->count > 0)) return status;
    return FAILURE(err, GEMBED_ERROR_INPUT, "%s: the tensor \"%s\" does not hold 1 to %d different names",
                   reader->label, RELATION_NAMES, GEMBED_MAX_RELATIONS);
}

static gembed_status take_floats(const safetensors_reader *reader, tensor wanted, float **numbers,
                                 gembed_error *err) {
    tensor *found = NULL;
    gembed_status status = require_tensor(reader, wanted.name, wanted.dtype, wanted.rank, &found, err);
    if (status == GEMBED_OK) status = check_shape(reader, found, &wanted, err);
    if (status != GEMBED_OK) return status;
    *numbers = found->data;
    found->data = NULL;
    return GEMBED_OK;
}

gembed_status unpack_relations(const safetensors_reader *reader, gembed_model *model, gembed_error *err) {
    if (!model->options.relations) return GEMBED_OK;
    gembed_status status = unpack_relation_names(reader, &model->relations, err);
    model->info.relations = model->relations.count;
    if (status == GEMBED_OK) status = take_floats(reader, relation_maps_tensor(model), &model->maps, err);
    return status == GEMBED_OK ? take_floats(reader, biases_tensor(model), &model->biases, err) : status;
}
