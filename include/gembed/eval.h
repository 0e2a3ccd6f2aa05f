/* Scoring a model against edges. docs/guides/evaluation.md defines the metrics. */
#ifndef GEMBED_EVAL_H
#define GEMBED_EVAL_H

#include "gembed/core.h"
#include "gembed/features.h"
#include "gembed/graph.h"
#include "gembed/model.h"

typedef struct {
    size_t struct_size;
    const char *device; /* NULL for "auto" */
    int32_t threads;
    const gembed_graph *known; /* for link prediction: a query's neighbours here are no candidates */
    uint64_t queries;          /* when not 0, ranks for a random sample of this many nodes */
    uint64_t seed;             /* of that sample */
    /* NULL, or nodes that are embedded first. The queries are then those of them that the model or `known`
     * lacks. */
    const gembed_features *features;
    int32_t feature_view; /* as in gembed_embed_options */
    int32_t target_view; /* only this view's nodes are targets and rivals; 0 for free ones, GEMBED_DEFAULT for
                            all */
    uint64_t k;          /* the length of the list for recall, precision and NDCG */
    bool cosine;         /* ranks by the cosine of two vectors */
    bool new_targets;    /* the tested rows of `features` are the only targets and rivals, and the other nodes
                            are the queries */
} gembed_eval_options;

typedef struct {
    size_t struct_size;
    double mean_rank;
    double map;
    double mrr;
    double hits_at_10;
    double auc;             /* NaN when no query has a candidate that is not its target */
    uint64_t queries;       /* nodes whose targets were ranked */
    uint64_t pairs;         /* targets ranked; an undirected edge counts in both directions */
    uint64_t unknown_nodes; /* nodes of the edge list that the model lacks */
    double seconds;
    char device[32];
    double hits_at_1;
    double recall_at_k, precision_at_k, ndcg_at_k;
} gembed_ranking;

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_eval_options_init(gembed_eval_options *options, size_t size);

/* Ranks each edge's target among all of the model's nodes by gembed_model_dissimilarity, exactly. Nodes are
 * matched by name. `options` may be NULL. */
GEMBED_API gembed_status gembed_evaluate(const gembed_model *model, const gembed_graph *edges,
                                         const gembed_eval_options *options, const gembed_monitor *monitor,
                                         gembed_ranking *ranking, gembed_error *err);

#endif
