/* Sums over all short walks from a query, a step at a time. A step follows a bounded number of arcs, those
 * that carry the most, so that no hub makes it slow. */
#ifndef GEMBED_LINKS_WALKS_H
#define GEMBED_LINKS_WALKS_H

#include "data/adjacency.h"

/* How a walk is weighted by the degrees of its inner nodes. */
enum {
    BY_COUNT,  /* two steps: not at all. Three: by the cubed cosine of the query and the third node */
    BY_LOG,    /* two steps: Adamic-Adar. Three: by the squared weight that the third node has by roots */
    BY_DEGREE, /* a random walk's probability, times the query's degree: for two steps, resource allocation */
    BY_ROOT,   /* by their square roots */
    WALK_WEIGHTS
};

typedef struct {
    float by[WALK_WEIGHTS];
} walk_sums;

/* Where the walks of one length end. A zeroed one is safe to free. */
typedef struct {
    uint32_t query, query_degree, steps;
    uint32_t count;
    uint32_t *nodes;
    walk_sums *sums;
} walk_ends;

/* With room for what `max_arcs` arcs can reach. False if memory runs out. */
bool walk_ends_allocate(walk_ends *ends, uint32_t nodes, uint64_t max_arcs);
void walk_ends_free(walk_ends *ends);

/* The first step. Of a hub's arcs it takes an evenly spaced sample. */
void walks_begin(const adjacency *arcs, uint32_t query, uint64_t max_arcs, walk_ends *to);

/* A further step; no walk goes on through the query. `places` has a 0 for each node, and is left so. */
void walks_extend(const adjacency *arcs, const walk_ends *from, uint64_t max_arcs, uint32_t *places,
                  walk_ends *to);

/* Walks of every length, each step of which halves what they carry: personalised PageRank, times the query's
 * degree, in BY_DEGREE. Its `steps` are 0. */
void walks_diffuse(const adjacency *arcs, uint32_t query, uint64_t max_arcs, uint32_t *places, walk_ends *to);

#endif
