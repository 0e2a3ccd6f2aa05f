/* Knowledge graphs, whose edges are triples of a head, a relation and a tail. docs/guides/relations.md
 * explains them. Read one with the option `relations`, or give the arrays `relations`. */
#ifndef GEMBED_RELATIONS_H
#define GEMBED_RELATIONS_H

#include "gembed/links.h"

/* The end of a triple that is asked for. A relation has a map for each. */
typedef enum { GEMBED_TAILS = 0, GEMBED_HEADS = 1 } gembed_triple_end;

/* Changes initialised options to those that suit triples. Set your own after it. */
GEMBED_API void gembed_train_options_relations(gembed_train_options *options);

/* Relations are numbered from 0 in order of first appearance. NULL past the last one. */
GEMBED_API const char *gembed_graph_relation_name(const gembed_graph *graph, uint64_t relation);
GEMBED_API const char *gembed_model_relation_name(const gembed_model *model, uint64_t relation);

/* An unknown name is GEMBED_ERROR_INPUT, with the nearest spellings in its message. */
GEMBED_API gembed_status gembed_model_require_relation(const gembed_model *model, const char *name,
                                                       uint64_t *relation, gembed_error *err);

/* The relation with this name, or -1. */
GEMBED_API int64_t gembed_model_find_relation(const gembed_model *model, const char *name);

/* `dim` scales, `dim` crossings and `dim` shifts, which last as long as the model. NULL past the last
 * relation. */
GEMBED_API const float *gembed_model_relation_map(const gembed_model *model, uint64_t relation,
                                                  gembed_triple_end end);

/* NaN past the last node, and in a model without relations. */
GEMBED_API double gembed_model_bias(const gembed_model *model, uint64_t node);

/* How well that end completes the rest of the triple; higher is likelier. NaN if a number is past the last.
 */
GEMBED_API double gembed_model_triple_score(const gembed_model *model, uint64_t head, uint64_t relation,
                                            uint64_t tail, gembed_triple_end end);

/* Lists the k likeliest tails of each query, or heads, but for itself, that make no triple of `known`, which
 * may be NULL. With NULL `queries`, every node is one. Of the options, which may be NULL, `view` is refused.
 */
GEMBED_API gembed_status gembed_predict_triples(
    const gembed_model *model, const gembed_graph *known, uint64_t relation, gembed_triple_end end,
    const uint64_t *queries, size_t query_count, const gembed_predict_options *options,
    const gembed_monitor *monitor, gembed_prediction_callback found, void *user, gembed_error *err);

/* Means over the ranks of both ends of the triples, but for `tail_mrr` and `head_mrr`. NaN without a rank. */
typedef struct {
    size_t struct_size;
    uint64_t triples;         /* whose names the model has */
    uint64_t unknown_triples; /* the others */
    uint64_t ranks;           /* twice `triples`, unless the queries are a sample */
    double mean_rank, mrr, hits_at_1, hits_at_3, hits_at_10;
    double tail_mrr, head_mrr;
    double mrr_all; /* with the unknown triples as misses */
    double seconds;
    char device[32];
} gembed_triple_ranking;

/* The figures of one relation of the triples. They last until the callback returns. */
typedef void (*gembed_relation_callback)(void *user, const char *relation,
                                         const gembed_triple_ranking *ranking);

/* Ranks each triple's tail and head among all nodes, exactly. Nodes that make another of the triples, or one
 * of the options' `known`, are no rivals, and a tie counts half. A query is a node with a relation and an
 * end. `features` and `target_view` are refused. `options` and `each_relation` may be NULL. */
GEMBED_API gembed_status gembed_evaluate_triples(const gembed_model *model, const gembed_graph *triples,
                                                 const gembed_eval_options *options,
                                                 const gembed_monitor *monitor,
                                                 gembed_triple_ranking *ranking,
                                                 gembed_relation_callback each_relation, void *user,
                                                 gembed_error *err);

#endif
