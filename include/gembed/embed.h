/* Vectors for nodes that a model has not seen, from their features. docs/guides/new-nodes.md explains
 * them. */
#ifndef GEMBED_EMBED_H
#define GEMBED_EMBED_H

#include "gembed/core.h"
#include "gembed/features.h"
#include "gembed/model.h"

typedef struct {
    size_t struct_size;
    int32_t view; /* that the features belong to, from 1; GEMBED_DEFAULT where only one can be meant */
    int32_t threads;
    bool append; /* the result has the model's nodes first, unchanged, and then those that it lacked */
} gembed_embed_options;

typedef struct {
    size_t struct_size;
    uint64_t rows;           /* of the features */
    uint64_t new_nodes;      /* rows whose name the view lacks */
    uint64_t renamed_nodes;  /* new nodes appended as "VIEW:NAME", since the model has their name elsewhere */
    uint64_t ignored_values; /* of sparse features that training never saw */
    uint32_t view;
} gembed_embed_report;

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_embed_options_init(gembed_embed_options *options, size_t size);

/* Makes a model with the same space and encoders, and a node for each row of the features. Their columns
 * are matched by name where they and the model have names. `options` and
 * `report` may be NULL. */
GEMBED_API gembed_status gembed_embed(const gembed_model *model, const gembed_features *features,
                                      const gembed_embed_options *options, const gembed_monitor *monitor,
                                      gembed_model **result, gembed_embed_report *report, gembed_error *err);

#endif
