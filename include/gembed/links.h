/* Predicting unseen links, and how often that will be right. docs/guides/links.md explains both. */
#ifndef GEMBED_LINKS_H
#define GEMBED_LINKS_H

#include "gembed/eval.h"

typedef struct {
    size_t struct_size;
    uint64_t k;
    const char *device; /* NULL for "auto" */
    int32_t threads;
    int32_t view;      /* as in gembed_search_options */
    bool vectors_only; /* the model's ranker plays no part */
    bool exact;        /* by the vectors alone, every node is compared, however large the job */
} gembed_predict_options;

/* One query's new links, the likeliest first. It lasts until the callback returns, and can gain members at
 * its end. */
typedef struct {
    uint64_t query;
    size_t count; /* k, or fewer where no more nodes qualify */
    const uint64_t *nodes;
    /* Higher is likelier: the ranker's logarithm of a chance, or else minus the dissimilarity. */
    const double *scores;
    const char *device;
    bool by_ranker;
} gembed_prediction;

/* Called on the calling thread. Return false to cancel. */
typedef bool (*gembed_prediction_callback)(void *user, const gembed_prediction *prediction);

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_predict_options_init(gembed_predict_options *options, size_t size);

/* Lists the k likeliest links of each query that `known` lacks, in the queries' order. With NULL `queries`,
 * every node is one, or in a bipartite model every left-hand node. `options` may be NULL. */
GEMBED_API gembed_status gembed_predict(const gembed_model *model, const gembed_graph *known,
                                        const uint64_t *queries, size_t query_count,
                                        const gembed_predict_options *options, const gembed_monitor *monitor,
                                        gembed_prediction_callback found, void *user, gembed_error *err);

/* The k likeliest pairs of the whole graph, best first, and one to a call of `found`. An undirected pair
 * comes once, with the higher of its two scores. */
GEMBED_API gembed_status gembed_predict_top(const gembed_model *model, const gembed_graph *known,
                                            const gembed_predict_options *options,
                                            const gembed_monitor *monitor, gembed_prediction_callback found,
                                            void *user, gembed_error *err);

GEMBED_API bool gembed_model_has_ranker(const gembed_model *model);

/* "three_step_walk" for a bipartite model, and otherwise "adamic_adar". */
GEMBED_API const char *gembed_model_baseline_name(const gembed_model *model);

/* gembed_evaluate() with `known` edges, for several ways to predict on the same queries. Each result may be
 * NULL, and `ranker` must be if the model has none. `features` and `target_view` are refused. */
GEMBED_API gembed_status gembed_evaluate_links(const gembed_model *model, const gembed_graph *edges,
                                               const gembed_eval_options *options,
                                               const gembed_monitor *monitor, gembed_ranking *vectors,
                                               gembed_ranking *ranker, gembed_ranking *baseline,
                                               gembed_ranking *popularity, gembed_error *err);

#define GEMBED_HITS_CONFIDENCE 0.95

/* What GEMBED_TASK_LINKS measured on its calibration edges. The bound and the lengths assume that links are
 * missing uniformly at random. docs/theory/links.md proves them. */
typedef struct {
    size_t struct_size;
    uint64_t edges;
    double map, hits_at_10, auc; /* of the ranker */
    double vectors_map, vectors_hits_at_10;
    double baseline_map, baseline_hits_at_10;
    double popularity_map, popularity_hits_at_10;
    double hits_at_10_bound; /* from below, for `edges` or more missing links, at that confidence */
    /* A list this long holds a missing link that often; 0 where the edges are too few to tell. */
    uint64_t list_length_50, list_length_80, list_length_90;
    bool beats_chance, beats_popularity; /* by more than the noise */
    bool guarantee;                      /* the model never saw the edges; if it has, these are estimates */
} gembed_held_out;

/* False if the model has no such figures. */
GEMBED_API bool gembed_model_held_out(const gembed_model *model, gembed_held_out *held_out);

#endif
