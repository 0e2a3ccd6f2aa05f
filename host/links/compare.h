/* Where held-out links rank, by a model's vectors, by its ranker and by the baselines. */
#ifndef GEMBED_LINKS_COMPARE_H
#define GEMBED_LINKS_COMPARE_H

#include "gembed/links.h"

typedef enum { BY_VECTORS, BY_RANKER, BY_BASELINE, BY_POPULARITY, PREDICTORS } predictor;

/* A further bit of `wanted`: the baselines do not see the edges that the ranker withholds either. */
enum { BASELINES_WITHHOLD = 1 << PREDICTORS };

#define NOT_RANKED UINT32_MAX

/* A zeroed one is safe to free. */
typedef struct {
    gembed_ranking metrics[PREDICTORS];
    uint32_t *halves[PREDICTORS]; /* as in ranking_details; NULL for a predictor that was not wanted */
    uint32_t *rivals;             /* for each node of the model */
} link_ranks;

/* The options are imported, and have known edges. `wanted` has a bit for each predictor. */
gembed_status rank_links(const gembed_model *model, const gembed_graph *edges,
                         const gembed_eval_options *options, unsigned wanted, const gembed_monitor *monitor,
                         link_ranks *ranks, gembed_error *err);

void link_ranks_free(link_ranks *ranks);

#endif
