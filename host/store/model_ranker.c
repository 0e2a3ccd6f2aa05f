#include "store/model_ranker.h"

#include <string.h>

#include "base/error.h"
#include "base/finite.h"

enum { INPUT, OUTPUT, RULE, WITHHELD };

_Static_assert(sizeof(candidate_rule) == 2 * sizeof(uint64_t), "it is a tensor of two numbers");

static void describe(link_ranker *ranker, tensor tensors[RANKER_TENSORS]) {
    tensors[INPUT] = (tensor){
        "ranker.input", "F32", 2, {ranker->signals + 1, RANKER_COLUMNS}, .data = ranker->weights.input};
    tensors[OUTPUT] = (tensor){"ranker.output", "F32", 1, {RANKER_UNITS}, .data = ranker->weights.output};
    tensors[RULE] = (tensor){"ranker.candidates", "I64", 1, {2}, .data = &ranker->rule};
    tensors[WITHHELD] =
        (tensor){"ranker.withheld", "I32", 2, {ranker->withheld_count, 2}, .data = ranker->withheld};
}

size_t list_ranker(const gembed_model *model, tensor tensors[RANKER_TENSORS]) {
    if (!model->ranker) return 0;
    describe(model->ranker, tensors);
    return model->ranker->withheld_count ? RANKER_TENSORS : WITHHELD;
}

static bool has_shape_of(const tensor *found, const tensor *wanted) {
    return found && strcmp(found->dtype, wanted->dtype) == 0 && found->rank == wanted->rank &&
           memcmp(found->shape, wanted->shape, wanted->rank * sizeof *wanted->shape) == 0;
}

static bool is_possible(const link_ranker *ranker, const gembed_model *model) {
    for (uint64_t i = 0; i < ranker->withheld_count; i++)
        if (ranker->withheld[i].source >= model->names.count ||
            ranker->withheld[i].target >= model->names.count)
            return false;
    for (uint32_t row = 0; row <= ranker->signals; row++)
        if (!all_finite(ranker->weights.input[row], RANKER_COLUMNS)) return false;
    return all_finite(ranker->weights.output, RANKER_UNITS) && ranker->rule.walk_arcs > 0 &&
           ranker->rule.walk_arcs <= UINT32_MAX && ranker->rule.nearest <= MAX_NEAREST_CANDIDATES &&
           model->info.views == 0;
}

gembed_status unpack_ranker(const safetensors_reader *reader, gembed_model *model, gembed_error *err) {
    link_ranker ranker = {0};
    tensor wanted[RANKER_TENSORS];
    describe(&ranker, wanted);
    const tensor *input = tensor_set_find(&reader->content, wanted[INPUT].name);
    const tensor *withheld = tensor_set_find(&reader->content, wanted[WITHHELD].name);
    if (!input) return GEMBED_OK;
    if (input->rank == 2 && input->shape[0] - 1 <= MAX_SIGNALS)
        ranker.signals = (uint32_t)input->shape[0] - 1;
    if (withheld && withheld->rank == 2) {
        ranker.withheld_count = withheld->shape[0];
        ranker.withheld = withheld->data;
    }
    describe(&ranker, wanted);
    for (size_t i = 0; i < (withheld ? RANKER_TENSORS : WITHHELD); i++) {
        const tensor *found = tensor_set_find(&reader->content, wanted[i].name);
        if (!has_shape_of(found, &wanted[i]))
            return FAILURE(err, GEMBED_ERROR_INPUT,
                           "%s: the tensor \"%s\" is missing, or has the wrong type or shape", reader->label,
                           wanted[i].name);
        if (i != WITHHELD) memcpy(wanted[i].data, found->data, found->size);
    }
    if (!is_possible(&ranker, model))
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: the ranker holds an impossible value", reader->label);
    model->ranker = ranker_copy(&ranker);
    return model->ranker ? GEMBED_OK : OUT_OF_MEMORY(err, "the ranker");
}
