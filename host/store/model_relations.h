/* The tensors of a model with relations. */
#ifndef GEMBED_STORE_MODEL_RELATIONS_H
#define GEMBED_STORE_MODEL_RELATIONS_H

#include "model/model.h"
#include "store/safetensors.h"

enum { RELATION_TENSORS = 3 };

tensor relation_maps_tensor(const gembed_model *model);

/* Returns how many it wrote. They point into the model. */
size_t list_relations(const gembed_model *model, tensor tensors[RELATION_TENSORS]);

/* After the vectors. */
gembed_status unpack_relations(const safetensors_reader *reader, gembed_model *model, gembed_error *err);

#endif
