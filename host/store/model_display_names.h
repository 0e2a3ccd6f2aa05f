/* The optional tensor that holds a model's display names. */
#ifndef GEMBED_STORE_MODEL_DISPLAY_NAMES_H
#define GEMBED_STORE_MODEL_DISPLAY_NAMES_H

#include "model/model.h"
#include "store/safetensors.h"

/* Leaves the tensor as it is if no node has one. The caller frees its data. */
gembed_status pack_display_names(const name_table *names, tensor *packed, gembed_error *err);

gembed_status unpack_display_names(const safetensors_reader *reader, name_table *names, gembed_error *err);

#endif
