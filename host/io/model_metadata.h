/* What a model file says about itself, as strings. docs/model-file.md lists the keys. */
#ifndef GEMBED_IO_MODEL_METADATA_H
#define GEMBED_IO_MODEL_METADATA_H

#include <jansson.h>

#include "model/model.h"

typedef struct {
    gembed_train_options options;
    gembed_model_info info;
} model_metadata;

/* A new object of strings, or NULL when memory runs out. */
json_t *model_metadata_format(const model_metadata *metadata);

/* Refuses a file that is not a model, or that is of a newer version. `label` names it in messages. */
gembed_status model_metadata_check_version(const json_t *strings, const char *label, gembed_error *err);

/* Leaves the node count and `context`, which the tensors give, at 0. */
gembed_status model_metadata_parse(const json_t *strings, const char *label, model_metadata *metadata,
                                   gembed_error *err);

#endif
