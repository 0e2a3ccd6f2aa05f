/* What a model file says about itself, as strings. docs/reference/model-file.md lists the keys. */
#ifndef GEMBED_STORE_MODEL_METADATA_H
#define GEMBED_STORE_MODEL_METADATA_H

#include <jansson.h>

#include "model/model.h"

typedef struct {
    gembed_train_options options;
    gembed_model_info info;
    uint64_t run_checksum;
    gembed_held_out held_out;
} model_metadata;

/* Only a checkpoint has it. */
#define CHECKPOINT_KEY "checkpoint.millionths_done"

/* Each gives a new object of strings, or NULL when memory runs out. The last three are parts of one. */
json_t *model_metadata_format(const model_metadata *metadata);
json_t *model_metadata_format_version(uint32_t version);
json_t *model_metadata_format_options(const gembed_train_options *options);
json_t *model_metadata_format_checkpoint(double done);

/* These two read one value. Without it, they give 0 and 1. */
uint64_t model_metadata_run_checksum(const json_t *strings);
double model_metadata_done(const json_t *strings);

/* Refuses a file that is not a model, or that is of a newer version. `label` names it in messages. */
gembed_status model_metadata_check_version(const json_t *strings, const char *label, gembed_error *err);

/* Leaves the node count and `context`, which the tensors give, at 0. */
gembed_status model_metadata_parse(const json_t *strings, const char *label, model_metadata *metadata,
                                   gembed_error *err);

#endif
