/* The nodes that a ranking or a search chooses among: all, or those of one view or side. A back end sees only
 * their rows, and numbers them by their place among these, which keeps the model's order. */
#ifndef GEMBED_EVAL_CANDIDATES_H
#define GEMBED_EVAL_CANDIDATES_H

#include "common/rank_job.h"
#include "graph/sides.h"
#include "model/model.h"

/* A zeroed one has every node. */
typedef struct {
    uint32_t *nodes; /* at each place */
    int32_t *places; /* of each node, or -1 */
    float *rows;
} candidate_set;

/* Narrows a job over all of the model's nodes to a view's, unless that is GEMBED_DEFAULT. `option` names the
 * view in messages. Safe to free after a failure. */
gembed_status candidates_narrow(const gembed_model *model, int32_t view, const char *option, rank_job *job,
                                candidate_set *set, gembed_error *err);
gembed_status candidates_of_side(const gembed_model *model, side which, rank_job *job, candidate_set *set,
                                 gembed_error *err);

/* Whether links can only cross between the sides, so that a node's own side is no rival of its targets. */
static inline bool links_cross_sides(const gembed_model *model, const gembed_graph *links, int32_t view) {
    return links && links->info.bipartite && view == GEMBED_DEFAULT && model->info.views == 0;
}

void candidates_free(candidate_set *set);

/* Turns a node into its place. False if it is no candidate. */
static inline bool candidates_place(const candidate_set *set, uint32_t node, uint32_t *place) {
    *place = set->places ? (uint32_t)set->places[node] : node;
    return *place != UINT32_MAX;
}

static inline uint64_t candidates_node(const candidate_set *set, uint64_t place) {
    return set->nodes ? set->nodes[place] : place;
}

#endif
