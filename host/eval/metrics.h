/* From the ranks of each query's targets to the metrics. docs/guides/evaluation.md defines them. */
#ifndef GEMBED_EVAL_METRICS_H
#define GEMBED_EVAL_METRICS_H

#include "gembed/eval.h"

/* Set `k` and zero the rest. */
typedef struct {
    uint64_t k;
    double ranks, reciprocal_ranks, hits, first_hits, precisions, areas, recalls, listed, gains;
    uint64_t queries, pairs, queries_with_area;
} metric_sums;

/* `halves` ascend: for each target, twice the rivals before it, plus those that tie. Returns the query's
 * average precision. */
double metrics_add(metric_sums *sums, const uint32_t *halves, uint32_t targets, uint32_t rivals);

/* Leaves the device, the time and the unknown nodes as they are. */
void metrics_average(const metric_sums *sums, gembed_ranking *result);

#endif
