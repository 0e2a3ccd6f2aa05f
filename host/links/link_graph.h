/* The known edges as a ranker sees them: over the model's node numbers, without weights, and without the
 * edges that the model withholds. */
#ifndef GEMBED_LINKS_LINK_GRAPH_H
#define GEMBED_LINKS_LINK_GRAPH_H

#include "data/graph.h"
#include "model/match.h"
#include "model/model.h"

/* A bipartite graph's edges have no direction here, however it was read. */
typedef enum { LINKS_UNDIRECTED, LINKS_DIRECTED, LINKS_BIPARTITE } link_kind;

typedef enum { FOLLOW_BOTH, FOLLOW_OUT, FOLLOW_IN, DIRECTIONS } arc_direction;

/* A zeroed one is safe to close. */
typedef struct {
    link_kind kind;
    const gembed_model *model;
    matched_graph known; /* as it was given */
    gembed_graph *seen;
    gembed_graph *undirected; /* these two only if the kind is directed */
    adjacency reversed;
    const adjacency *arcs[DIRECTIONS];
    uint32_t *by_popularity; /* by falling in-degree; in a bipartite graph, the right-hand nodes first */
    uint32_t right_count;
} link_graph;

/* `ranker` may be NULL. */
gembed_status link_graph_open(const gembed_model *model, const link_ranker *ranker, const gembed_graph *known,
                              int32_t threads, link_graph *graph, gembed_error *err);
void link_graph_close(link_graph *graph);

static inline link_kind link_kind_of(const gembed_model *model) {
    if (model_has_two_sides(model)) return LINKS_BIPARTITE;
    return model->info.directed ? LINKS_DIRECTED : LINKS_UNDIRECTED;
}

static inline uint32_t link_degree(const link_graph *graph, arc_direction way, uint32_t node) {
    return adjacency_degree(graph->arcs[way], node);
}

/* Whether it is the query itself, or one of the targets that it is seen to have. */
bool link_is_seen(const link_graph *graph, uint32_t query, uint32_t node);

typedef struct {
    const uint32_t *nodes;
    uint32_t count;
} node_span;

/* Every node that the query could link to, the most popular first. */
node_span possible_targets(const link_graph *graph, uint32_t query);

#endif
