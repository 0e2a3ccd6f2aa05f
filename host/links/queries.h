/* Takes queries in blocks: a device finds their nearest nodes, and threads do the rest, a query at a time. */
#ifndef GEMBED_LINKS_QUERIES_H
#define GEMBED_LINKS_QUERIES_H

#include "backend/device.h"
#include "links/shortlist.h"

/* Runs on any thread. `index` counts from the first query of the pass, and `first` is that of its block. */
typedef void query_task(void *user, shortlist *list, size_t first, size_t index, node_span nearest);

/* Runs on the calling thread, after a block's tasks. */
typedef gembed_status block_task(void *user, size_t first, uint32_t count, gembed_error *err);

enum { MAX_QUERY_BLOCK = 4096 };

typedef struct {
    const char *stage;
    const link_graph *graph;
    candidate_rule rule;
    const device *on;
    const uint64_t *queries;
    size_t count;
    uint32_t max_block; /* from 1 to MAX_QUERY_BLOCK */
    query_task *each;
    block_task *after_block; /* may be NULL */
    void *user;
} query_pass;

gembed_status query_pass_run(const query_pass *pass, const gembed_monitor *monitor, gembed_error *err);

/* `searched` queries will be compared with every node. */
gembed_status device_for_links(const gembed_model *model, const char *name, int32_t threads, double searched,
                               const gembed_monitor *monitor, device *on, gembed_error *err);

/* Refuses a ranker that takes other signals than this release measures. */
gembed_status ranker_check(const gembed_model *model, gembed_error *err);

#endif
