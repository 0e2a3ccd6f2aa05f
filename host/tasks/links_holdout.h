/* The edges that --task links holds out. Every part keeps the graph's node numbers. */
#ifndef GEMBED_TASKS_LINKS_HOLDOUT_H
#define GEMBED_TASKS_LINKS_HOLDOUT_H

#include "data/graph.h"

/* A zeroed one is safe to free. */
typedef struct {
    gembed_graph *kept, *hidden;
} edge_division;

/* Hides a tenth of the edges, but no more than `max`, uniformly. Each `draw` of a seed is another choice. */
gembed_status hide_edges(const gembed_graph *graph, uint64_t max, uint64_t seed, uint32_t draw,
                         edge_division *parts, gembed_error *err);

/* Those that measure the model, and so may play no part in any choice. */
gembed_status hide_calibration_edges(const gembed_graph *graph, uint64_t seed, edge_division *parts,
                                     gembed_error *err);

void edge_division_free(edge_division *parts);

/* The hidden edges whose ends each have another edge in the graph. If any other were missing, so would one of
 * its ends be. */
gembed_status predictable_edges(const gembed_graph *graph, const gembed_graph *hidden, gembed_graph **edges,
                                gembed_error *err);

#endif
