/* What checkpoints share with the model file. */
#ifndef GEMBED_STORE_MODEL_FILE_H
#define GEMBED_STORE_MODEL_FILE_H

#include "model/model.h"
#include "schema/node_tables.h"
#include "store/safetensors.h"

/* A table as its file holds it. A row has `items` numbers. */
tensor node_table_tensor(node_table table, uint64_t nodes, uint64_t items, void *rows);

/* Writes a model with more metadata and tensors. Either may be NULL. A model without rows has its tables
 * among those tensors. */
gembed_status model_file_write(const gembed_model *model, const tensor_set *added, const char *path,
                               gembed_error *err);

/* Checks the checksum. Each tensor must have its data or a source. */
gembed_status model_file_verify(safetensors_reader *reader, gembed_error *err);

#endif
