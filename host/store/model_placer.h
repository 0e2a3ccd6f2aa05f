/* A model's placer as tensors. docs/reference/model-file.md names them. */
#ifndef GEMBED_STORE_MODEL_PLACER_H
#define GEMBED_STORE_MODEL_PLACER_H

#include "model/model.h"
#include "store/safetensors.h"

enum { PLACER_TENSORS = 8 };

/* Returns how many it wrote. Their data stays the model's. */
size_t list_placer(const gembed_model *model, tensor tensors[PLACER_TENSORS]);

/* Checks the tensors, if the file has them. The model must have its names. */
gembed_status unpack_placer(const safetensors_reader *reader, gembed_model *model, gembed_error *err);

#endif
