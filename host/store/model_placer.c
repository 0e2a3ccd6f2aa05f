#include "store/model_placer.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "store/model_ranker.h"

enum { COLUMNS, FIRST_INPUT, FIRST_OUTPUT, FURTHER_INPUT, FURTHER_OUTPUT, TEXTS, EDGES, COLUMN_NAMES };

static void describe(term_placer *placer, uint64_t nodes, tensor tensors[PLACER_TENSORS]) {
    tensors[COLUMNS] = (tensor){"placer.columns", "I64", 1, {1}, .data = &placer->columns};
    describe_ranker_weights("placer.first.input", "placer.first.output", PLACER_SIGNALS,
                            &placer->rankers[FIRST_PARENT], &tensors[FIRST_INPUT]);
    describe_ranker_weights("placer.further.input", "placer.further.output", PLACER_SIGNALS,
                            &placer->rankers[FURTHER_PARENT], &tensors[FURTHER_INPUT]);
    tensors[TEXTS] = (tensor){"placer.texts", "F32", 2, {nodes, placer_width(placer)}, .data = placer->texts};
    tensors[EDGES] = (tensor){"placer.edges", "I32", 2, {placer->edge_count, 2}, .data = placer->edges};
    tensors[COLUMN_NAMES] = (tensor){
        "placer.column_names", "U8", 1, {placer->column_names.bytes}, .data = placer->column_names.text};
}

size_t list_placer(const gembed_model *model, tensor tensors[PLACER_TENSORS]) {
    if (!model->placer) return 0;
    describe(model->placer, model->names.count, tensors);
    return model->placer->column_names.bytes ? PLACER_TENSORS : COLUMN_NAMES;
}

static bool is_possible(const term_placer *placer, const gembed_model *model) {
    for (size_t i = 0; i < (size_t)model->names.count * placer_width(placer); i++)
        if (!(fabsf(placer->texts[i]) <= 1)) return false;
    return placer->columns > 0 && placer->columns <= INT32_MAX && model->info.views == 0 &&
           are_model_edges(model, placer->edges, placer->edge_count) &&
           (!placer->column_names.bytes ||
            column_names_are_valid(&placer->column_names, (uint32_t)placer->columns)) &&
           are_finite_weights(&placer->rankers[FIRST_PARENT], PLACER_SIGNALS) &&
           are_finite_weights(&placer->rankers[FURTHER_PARENT], PLACER_SIGNALS);
}

gembed_status unpack_placer(const safetensors_reader *reader, gembed_model *model, gembed_error *err) {
    tensor wanted[PLACER_TENSORS], *found[PLACER_TENSORS];
    describe(&(term_placer){0}, 0, wanted);
    for (size_t i = 0; i < PLACER_TENSORS; i++) found[i] = tensor_set_find(&reader->content, wanted[i].name);
    if (!found[COLUMNS]) return GEMBED_OK;
    term_placer *placer = model->placer = allocate_zeroed(1, sizeof *placer);
    if (!placer) return OUT_OF_MEMORY(err, "the placer");
    placer->edge_count = found[EDGES] ? found[EDGES]->shape[0] : 0;
    placer->column_names.bytes = found[COLUMN_NAMES] ? found[COLUMN_NAMES]->shape[0] : 0;
    for (size_t i = 0; i < (found[COLUMN_NAMES] ? PLACER_TENSORS : COLUMN_NAMES); i++) {
        describe(placer, model->names.count, wanted); /* the columns come first, and give the texts' width */
        const gembed_status status = check_shape(reader, found[i], &wanted[i], err);
        if (status != GEMBED_OK) return status;
        if (i < TEXTS) memcpy(wanted[i].data, found[i]->data, found[i]->size);
    }
    placer->texts = found[TEXTS]->data;
    placer->edges = found[EDGES]->data;
    placer->column_names.text = found[COLUMN_NAMES] ? found[COLUMN_NAMES]->data : NULL;
    for (size_t i = TEXTS; i < PLACER_TENSORS && found[i]; i++) found[i]->data = NULL;
    return is_possible(placer, model)
               ? GEMBED_OK
               : FAILURE(err, GEMBED_ERROR_INPUT, "%s: the placer holds an impossible value", reader->label);
}
