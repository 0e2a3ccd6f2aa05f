/* Lists of likely links, for gembed_predict() and gembed_predict_top(). */
#ifndef GEMBED_LINKS_PREDICT_H
#define GEMBED_LINKS_PREDICT_H

#include "links/queries.h"

typedef struct {
    const gembed_model *model;
    const gembed_graph *known;
    gembed_graph *undirected; /* NULL, or what `known` points to, where its directions mean nothing */
    gembed_predict_options options;
    const link_ranker *ranker; /* NULL for the vectors alone */
    bool shortlists;           /* otherwise the device compares every pair */
    link_graph graph;          /* only for shortlists */
    device on;
    uint64_t *every_query; /* NULL, unless the caller named none */
    const uint64_t *queries;
    size_t query_count;
    const gembed_monitor *monitor;
} prediction_job;

/* The caller sets the model, the known edges, any queries and the monitor, and zeroes the rest. `whole_graph`
 * says that `k` counts pairs. Close it after a failure too. */
gembed_status prediction_open(prediction_job *job, const gembed_predict_options *options, bool whole_graph,
                              gembed_error *err);

/* A longer list starts with the shorter one. */
gembed_status prediction_run(const prediction_job *job, const uint64_t *queries, size_t count, uint64_t k,
                             gembed_prediction_callback found, void *user, gembed_error *err);

void prediction_close(prediction_job *job);

#endif
