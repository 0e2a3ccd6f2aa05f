/* What ranking triples and predicting them share. */
#ifndef GEMBED_EVAL_TRIPLE_SET_UP_H
#define GEMBED_EVAL_TRIPLE_SET_UP_H

#include "common/rank_job.h"
#include "data/triples.h"
#include "model/relations.h"

/* A job over all nodes whose keys fall as their scores rise. Free its `biases`, after a failure too. */
gembed_status triple_rank_job(const gembed_model *model, rank_job *job, gembed_error *err);

/* The triples under the model's numbers. Nodes and relations that it lacks have higher ones. Refuses a graph
 * that shares no triple's names with it, which `what` names. A NULL graph gives NULL. */
gembed_status triples_in_model(const gembed_model *model, const gembed_graph *graph, const char *what,
                               gembed_graph **renumbered, gembed_error *err);

/* answers_of(), without the nodes that the model lacks. */
answer_list answers_in_model(const gembed_model *model, const gembed_graph *renumbered, uint32_t anchor,
                             uint32_t map);

/* How many of them have names that the model lacks none of. */
uint64_t count_triples_in_model(const gembed_model *model, const gembed_graph *renumbered);

static inline bool triple_is_in_model(const gembed_model *model, const listed_edge *triple) {
    return triple->ends.source < model->names.count && triple->ends.target < model->names.count &&
           triple->relation < model->relations.count;
}

#endif
