#include "store/model_ranker.h"

#include <string.h>

#include "base/error.h"
#include "base/finite.h"

enum { INPUT, OUTPUT, RULE, WITHHELD };

_Static_assert(sizeof(candidate_rule) == 2 * sizeof(uint64_t), "it is a tensor of two numbers");

void describe_ranker_weights(const char *input, const char *output, uint32_t signals, ranker_weights *weights,
                             tensor tensors[2]) {
    tensors[0] = (tensor){input, "F32", 2, {signals + 1, RANKER_COLUMNS}, .data = weights->input};
    tensors[1] = (tensor){output, "F32", 1, {RANKER_UNITS}, .data = weights->output};
}

static void describe(link_ranker *ranker, tensor tensors[RANKER_TENSORS]) {
    describe_ranker_weights("ranker.input", "ranker.output", ranker->signals, &ranker->weights,
                            &tensors[INPUT]);
    tensors[RULE] = (tensor){"ranker.candidates", "I64", 1, {2}, .data = &ranker->rule};
    tensors[WITHHELD] =
        (tensor){"ranker.withheld", "I32", 2, {ranker->withheld_count, 2}, .data = ranker->withheld};
}

size_t list_ranker(const gembed_model *model, tensor tensors[RANKER_TENSORS]) {
    if (!model->ranker) return 0;
    describe(model->ranker, tensors);
    return model->ranker->withheld_count ? RANKER_TENSORS : WITHHELD;
}

gembed_status check_shape(const safetensors_reader *reader, const tensor *found, const tensor *wanted,
                          gembed_error *err) {
    if (found && strcmp(found->dtype, wanted->dtype) == 0 && found->rank == wanted->rank &&
        memcmp(found->shape, wanted->shape, wanted->rank * sizeof *wanted->shape) == 0)
        return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_INPUT,
                   "%s: the tensor \"%s\" is missing, or has the wrong type or shape", reader->label,
                   wanted->name);
}

bool are_model_edges(const gembed_model *model, const edge_ends *edges, uint64_t count) {
    for (uint64_t i = 0; i < count; i++)
        if (edges[i].source >= model->names.count || edges[i].target >= model->names.count) return false;
    return true;
}

bool are_finite_weights(const ranker_weights *weights, uint32_t signals) {
    for (uint32_t row = 0; row <= signals; row++)
        if (!all_finite(weights->input[row], RANKER_COLUMNS)) return false;
    return all_finite(weights->output, RANKER_UNITS);
}

static bool is_possible(const link_ranker *ranker, const gembed_model *model) {
    return are_model_edges(model, ranker->withheld, ranker->withheld_count) &&
           are_finite_weights(&ranker->weights, ranker->signals) && ranker->rule.walk_arcs > 0 &&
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
        const gembed_status status = check_shape(reader, found, &wanted[i], err);
        if (status != GEMBED_OK) return status;
        if (i != WITHHELD) memcpy(wanted[i].data, found->data, found->size);
    }
    if (!is_possible(&ranker, model))
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: the ranker holds an impossible value", reader->label);
    model->ranker = ranker_copy(&ranker);
    return model->ranker ? GEMBED_OK : OUT_OF_MEMORY(err, "the ranker");
}
