/* What a classifier learns from: the labelled nodes of a model. Nodes and labels are numbered in the order of
 * their names, so that nothing depends on the order of a file's lines. */
#ifndef GEMBED_EVAL_CLASSIFY_EXAMPLES_H
#define GEMBED_EVAL_CLASSIFY_EXAMPLES_H

#include "data/labels.h"
#include "model/model.h"

typedef struct {
    uint32_t count;
    uint32_t *nodes; /* each one's in the model */
    uint32_t label_count;
    adjacency labels_of; /* whose rows are not sorted */
    uint32_t columns;
    double *features; /* a row for each: tangent coordinates, centred and scaled, and then a 1 */
    uint64_t unknown_nodes;
    const char *an_unknown_node; /* or NULL */
} example_set;

/* Refuses labels from which nothing can be learnt. Safe to free after a failure. */
gembed_status examples_gather(const gembed_model *model, const gembed_labels *labels, bool normalize,
                              example_set *examples, gembed_error *err);
void examples_free(example_set *examples);

#endif
