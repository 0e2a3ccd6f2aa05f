/* The network that scores a link from its signals. docs/reference/model-file.md specifies it. */
#ifndef GEMBED_MODEL_RANKER_H
#define GEMBED_MODEL_RANKER_H

#include "data/adjacency.h"

enum { RANKER_UNITS = 16, RANKER_COLUMNS = RANKER_UNITS + 1, MAX_SIGNALS = 63, MAX_NEAREST_CANDIDATES = 256 };

/* A row for each signal and then one of biases. A column for each hidden unit, and a last one that goes
 * straight to the score. */
typedef struct {
    float input[MAX_SIGNALS + 1][RANKER_COLUMNS];
    float output[RANKER_UNITS];
} ranker_weights;

/* How a query's candidates are found. A ranker holds only for those that it was fitted with. */
typedef struct {
    uint64_t walk_arcs; /* the most that one step of a walk follows */
    uint64_t nearest;   /* by the vectors; 0 on a graph too large to search */
} candidate_rule;

typedef struct {
    uint32_t signals;
    candidate_rule rule;
    ranker_weights weights;
    edge_ends *withheld; /* calibration edges, which no signal may see */
    uint64_t withheld_count;
} link_ranker;

/* Leaves the hidden units' values in `units`. */
float ranker_score(const ranker_weights *weights, uint32_t count, const float *signals,
                   float units[RANKER_UNITS]);

/* NULL if memory runs out. */
link_ranker *ranker_copy(const link_ranker *ranker);
void ranker_free(link_ranker *ranker);

#endif
