/* Scoring a model by how well its vectors predict labels. docs/guides/evaluation.md gives the protocol. */
#ifndef GEMBED_CLASSIFY_H
#define GEMBED_CLASSIFY_H

#include "gembed/core.h"
#include "gembed/features.h"
#include "gembed/labels.h"
#include "gembed/model.h"

typedef struct {
    size_t struct_size;
    const char *device; /* NULL for "auto" */
    int32_t threads;
    int32_t repeats;       /* how many random divisions into training and test nodes are averaged */
    double train_fraction; /* of the labelled nodes; above 0 and below 1 */
    double regularization; /* half of this times the squared weights is added to the summed loss */
    uint64_t seed;
    bool normalize; /* only the directions of the features count */
    /* NULL, or nodes that are embedded first. Those of them that the model or `known` lacks are then the test
     * nodes of a single division. */
    const gembed_features *features;
    const gembed_graph *known; /* the edges that the model was trained on, or NULL */
    int32_t feature_view;      /* as in gembed_embed_options */
} gembed_classify_options;

typedef struct {
    size_t struct_size;
    double micro_f1; /* from 0 to 1 */
    double macro_f1;
    double micro_f1_std; /* the sample standard deviation over the repeats; NaN for one */
    double macro_f1_std;
    uint64_t labels; /* those that a node of the model has */
    uint64_t train_nodes;
    uint64_t test_nodes;
    uint64_t unknown_nodes; /* labelled nodes that the model lacks */
    bool multi_label;       /* some node has several labels */
    double seconds;
    char device[32];
} gembed_classification;

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_classify_options_init(gembed_classify_options *options, size_t size);

/* Checks the numbers among the options, which needs no model. */
GEMBED_API gembed_status gembed_classify_options_check(const gembed_classify_options *options,
                                                       gembed_error *err);

/* Fits one-vs-rest logistic regression to some of the labelled nodes, and scores it on the others. Nodes are
 * matched by name. `options` may be NULL. */
GEMBED_API gembed_status gembed_classify(const gembed_model *model, const gembed_labels *labels,
                                         const gembed_classify_options *options,
                                         const gembed_monitor *monitor, gembed_classification *classification,
                                         gembed_error *err);

#endif
