/* A model's ranker as tensors. docs/reference/model-file.md names them. */
#ifndef GEMBED_STORE_MODEL_RANKER_H
#define GEMBED_STORE_MODEL_RANKER_H

#include "model/model.h"
#include "store/safetensors.h"

enum { RANKER_TENSORS = 4 };

/* Returns how many it wrote. Their data stays the model's. */
size_t list_ranker(const gembed_model *model, tensor tensors[RANKER_TENSORS]);

/* Checks the tensors, if the file has them. The model must have its names. */
gembed_status unpack_ranker(const safetensors_reader *reader, gembed_model *model, gembed_error *err);

/* These serve a placer's rankers too. */
void describe_ranker_weights(const char *input, const char *output, uint32_t signals, ranker_weights *weights,
                             tensor tensors[2]);
bool are_finite_weights(const ranker_weights *weights, uint32_t signals);
bool are_model_edges(const gembed_model *model, const edge_ends *edges, uint64_t count);

/* `found` may be NULL. */
gembed_status check_shape(const safetensors_reader *reader, const tensor *found, const tensor *wanted,
                          gembed_error *err);

#endif
