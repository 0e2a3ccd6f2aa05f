/* The search behind gembed_nearest(), whole or for a caller that brings its queries a block at a time. */
#ifndef GEMBED_EVAL_NEAREST_H
#define GEMBED_EVAL_NEAREST_H

#include "backend/device.h"
#include "gembed/search.h"

/* `parents` only keeps the nodes that are nearer the origin than the query, in a hyperbolic model. */
gembed_status nearest_by_distance(const gembed_model *model, const uint64_t *queries, size_t query_count,
                                  const gembed_search_options *options, const gembed_monitor *monitor,
                                  gembed_neighbours_callback found, void *user, gembed_error *err);

/* The same among the vectors' directions. */
gembed_status nearest_by_cosine(const gembed_model *model, const uint64_t *queries, size_t query_count,
                                const gembed_search_options *options, const gembed_monitor *monitor,
                                gembed_neighbours_callback found, void *user, gembed_error *err);

/* A map of a relation, with what eval/triple_set_up.h gives. */
typedef struct {
    uint32_t map;
    rank_job job;
    const gembed_graph *known; /* may be NULL */
} map_search;

/* The same among the answers that the map does not know. A dissimilarity is minus a
 * score. */
gembed_status nearest_by_map(const gembed_model *model, const map_search *mapped, const uint64_t *queries,
                             size_t query_count, const gembed_search_options *options,
                             const gembed_monitor *monitor, gembed_neighbours_callback found, void *user,
                             gembed_error *err);

typedef struct searcher searcher;

/* The options have this release's size, and their device plays no part. Close it after a failure too. */
gembed_status searcher_open(const gembed_model *model, const gembed_search_options *options, const device *on,
                            uint32_t max_block, searcher **opened, gembed_error *err);

gembed_status searcher_run(searcher *self, const uint64_t *queries, uint32_t count,
                           gembed_neighbours_callback found, void *user, gembed_error *err);

void searcher_close(searcher *self);

#endif
