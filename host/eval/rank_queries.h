/* Ranks the targets of many queries, a block at a time. The back end counts the nodes closer than each
 * target, and the caller takes out those that are no rivals. */
#ifndef GEMBED_EVAL_RANK_QUERIES_H
#define GEMBED_EVAL_RANK_QUERIES_H

#include "eval/blocks.h"

typedef struct {
    const rank_job *job;
    const rank_block *block;
    uint32_t place; /* in the block */
    uint64_t number;
    uint32_t targets, rivals;
    uint32_t known_targets; /* for the caller to count */
    const uint32_t *halves; /* once it is added, as metrics_add() takes them */
} ranked_query;

/* For a node that is no target. */
static inline void drop_rival(ranked_query *query, uint32_t node) {
    rank_tally(query->block, query->place, rank_node(query->job, query->block, query->place, node), -1);
    query->rivals--;
}

/* The queries are the first `count` numbers that have targets. They are added in order on the calling thread,
 * so no sum depends on where the blocks end. `fill` and `leave_out` run on any thread. */
typedef struct {
    const rank_job *job;
    const char *unit; /* of the progress */
    uint64_t count, max_targets;
    const void *context;
    uint32_t (*count_targets)(const void *context, uint64_t number);
    void (*fill)(const void *context, uint64_t number, float *row, double *keys); /* in any order */
    void (*leave_out)(const void *context, ranked_query *query);
    void (*add)(const void *context, const ranked_query *query);
} query_source;

/* What the passes of one evaluation share. */
typedef struct {
    const device *on;
    const gembed_monitor *monitor;
    forecast time;
} ranking_run;

static inline ranking_run ranking_run_on(const device *on, const gembed_monitor *monitor) {
    return (ranking_run){
        on, monitor, {.doing = "ranking", .advice = "rank a random sample of them with --queries N"}};
}

gembed_status rank_queries(const query_source *source, ranking_run *run, gembed_error *err);

#endif
