/* The nodes that a ranking or a search chooses among: all, or those of one view or side. A back end numbers
 * them by their place among these, which keeps the model's order. */
#ifndef GEMBED_EVAL_CANDIDATES_H
#define GEMBED_EVAL_CANDIDATES_H

#include "common/rank_job.h"
#include "data/graph.h"
#include "gembed/embed.h"
#include "model/model.h"

/* `candidates` is one of the model's tables. The job's queries come from model_query_row(). */
static inline rank_job model_rank_job(const gembed_model *model, const float *candidates) {
    const gembed_space space = model->options.space;
    return (rank_job){
        kernel_space(space), model->width, model->names.count, candidates, model->lambda, NULL, NULL};
}

/* The nodes that an evaluation from features is to test. docs/guides/new-nodes.md gives the rule. */

/* A zeroed one is safe to free. */
typedef struct {
    gembed_model *model; /* with the rows appended */
    bool *tested;        /* for each of its nodes */
} unseen_nodes;

/* `known` holds the training edges, or is NULL. */
gembed_status unseen_nodes_find(const gembed_model *model, const gembed_features *features, int32_t view,
                                const gembed_graph *known, int32_t threads, const gembed_monitor *monitor,
                                unseen_nodes *unseen, gembed_error *err);
void unseen_nodes_free(unseen_nodes *unseen);

/* A zeroed one has every node. */
typedef struct {
    uint32_t *nodes; /* at each place */
    int32_t *places; /* of each node, or -1 */
} candidate_set;

/* Narrows a job over all of the model's nodes to a view's, unless that is GEMBED_DEFAULT. `option` names the
 * view in messages. Safe to free after a failure. */
gembed_status candidates_narrow(const gembed_model *model, int32_t view, const char *option, rank_job *job,
                                candidate_set *set, gembed_error *err);
gembed_status candidates_of_marked(const bool *marked, rank_job *job, candidate_set *set, gembed_error *err);
gembed_status candidates_of_side(const gembed_model *model, graph_side which, rank_job *job,
                                 candidate_set *set, gembed_error *err);

/* Whether links can only cross between the sides, so that a node's own side is no rival of its targets. */
static inline bool links_cross_sides(const gembed_model *model, const gembed_graph *links, int32_t view) {
    return links && links->info.bipartite && model->info.bipartite && view == GEMBED_DEFAULT &&
           model->info.views == 0;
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
