/* Placing terms in a hierarchy, and scoring a model's parents. docs/guides/hierarchies.md explains both. */
#ifndef GEMBED_HIERARCHY_H
#define GEMBED_HIERARCHY_H

#include "gembed/links.h"

/* gembed_train() for GEMBED_TASK_HIERARCHY. The model also keeps the terms' features and parents, and rankers
 * that place terms by them. Rows that name no node of the graph are left out. */
GEMBED_API gembed_status gembed_train_placer(const gembed_graph *graph, const gembed_features *features,
                                             const gembed_train_options *options,
                                             const gembed_monitor *monitor, gembed_model **model,
                                             gembed_train_report *report, gembed_error *err);

GEMBED_API bool gembed_model_has_placer(const gembed_model *model);

/* Lists the k likeliest parents of each query. The queries are rows of `features`, or without those the
 * model's nodes, and with NULL `queries` all of them. One that the model has gets further parents, and none
 * of its ancestors or descendants. `known` may be NULL, or takes the place of the hierarchy that the model
 * keeps. With `vectors_only` the score is the plain cosine of the features. */
GEMBED_API gembed_status gembed_place(const gembed_model *model, const gembed_features *features,
                                      const gembed_graph *known, const uint64_t *queries, size_t query_count,
                                      const gembed_predict_options *options, const gembed_monitor *monitor,
                                      gembed_prediction_callback found, void *user, gembed_error *err);

/* The shares of the queries that have a parent among their first answers. */
typedef struct {
    size_t struct_size;
    uint64_t queries;
    uint64_t skipped; /* terms that lack a vector or features, or a parent in the model */
    double hits_at_1, hits_at_10;
    double cosine_hits_at_1, cosine_hits_at_10; /* NaN, unless the answers are those of gembed_place() */
} gembed_parent_ranking;

/* A parent is a target that no other edge implies. The answers are those of gembed_place() if the model has a
 * placer and the options have `features` or `known`, and otherwise those of gembed_nearest() with `parents`.
 * If neither applies to this model and these edges, there are no queries. */
GEMBED_API gembed_status gembed_evaluate_parents(const gembed_model *model, const gembed_graph *edges,
                                                 const gembed_eval_options *options,
                                                 const gembed_monitor *monitor,
                                                 gembed_parent_ranking *ranking, gembed_error *err);

#endif
