/* The three-way split. A zeroed one is safe to free. */
#ifndef GEMBED_SELECT_SELECT_H
#define GEMBED_SELECT_SELECT_H

#include "gembed/graph.h"

typedef struct {
    gembed_graph *train;
    gembed_graph *validation;
    gembed_graph *kept; /* those two together */
    gembed_graph *test;
} holdout;

/* Holds out `fraction` of the edges for the test, and as many for validation. Free it even on failure. */
gembed_status holdout_make(const gembed_graph *graph, double fraction, uint64_t seed,
                           const gembed_monitor *monitor, holdout *parts, gembed_error *err);

void holdout_free(holdout *parts);

#endif
