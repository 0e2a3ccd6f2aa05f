/* The nodes that an evaluation from features is to test. docs/embedding-new-nodes.md gives the rule. */
#ifndef GEMBED_EVAL_UNSEEN_H
#define GEMBED_EVAL_UNSEEN_H

#include "gembed/embed.h"
#include "model/model.h"

/* A zeroed one is safe to free. */
typedef struct {
    gembed_model *model; /* with the rows appended */
    bool *tested;        /* for each of its nodes */
} unseen_nodes;

/* `known` holds the training edges, or is NULL. */
gembed_status unseen_nodes_find(const gembed_model *model, const gembed_features *features, int32_t view,
                                const gembed_graph *known, int32_t threads, const gembed_monitor *monitor,
                                unseen_nodes *unseen, gembed_error *err);
void unseen_nodes_free(unseen_nodes *unseen);

#endif
