/* A model's views and encoders as tensors. docs/reference/model-file.md names them. */
#ifndef GEMBED_STORE_MODEL_VIEWS_H
#define GEMBED_STORE_MODEL_VIEWS_H

#include "model/model.h"
#include "store/safetensors.h"

/* Gives the set these tensors, and then those of the views, whose data stays the model's. The caller frees
 * `set->tensors`. */
gembed_status list_with_views(const gembed_model *model, const tensor *others, size_t count, tensor_set *set,
                              gembed_error *err);

/* Takes the tensors from the reader and checks them. The model must have its names and its width. */
gembed_status unpack_views(safetensors_reader *reader, gembed_model *model, gembed_error *err);

/* Refuses a node in a view past the last, and an encoder with a number that is not finite. */
gembed_status model_check_views(const gembed_model *model, const char *label, gembed_status on_fault,
                                gembed_error *err);

#endif
