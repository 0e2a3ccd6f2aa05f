/* A graph seen through a model's node numbers. Nodes match by name, and those that the model lacks are left
 * out. */
#ifndef GEMBED_MODEL_MATCH_H
#define GEMBED_MODEL_MATCH_H

#include "data/graph.h"
#include "model/model.h"

/* A zeroed one has no arcs. */
typedef struct {
    const adjacency *arcs;
    int32_t *to_model; /* these two hold -1 where the other side lacks the node */
    int32_t *to_graph;
    uint64_t unknown_nodes;
} matched_graph;

/* Safe to free after a failure. */
gembed_status match_graph(const gembed_model *model, const gembed_graph *graph, matched_graph *matched,
                          gembed_error *err);

/* The same for names without arcs. Both refuse a name that several views share, and two names for one
 * node. */
gembed_status match_names(const gembed_model *model, const name_table *names, matched_graph *matched,
                          gembed_error *err);

/* match_graph for arcs from the nodes of one model to those of another. */
gembed_status match_between(const gembed_model *sources, const gembed_model *targets,
                            const gembed_graph *graph, matched_graph *matched, gembed_error *err);

void matched_graph_free(matched_graph *matched);

bool matched_has_arc(const matched_graph *matched, uint32_t source, uint32_t target);

typedef struct {
    const matched_graph *matched;
    uint64_t arc, end;
} matched_targets;

matched_targets matched_targets_of(const matched_graph *matched, uint32_t source);

/* False after the last. */
bool matched_next(matched_targets *each, uint32_t *target);

#endif
