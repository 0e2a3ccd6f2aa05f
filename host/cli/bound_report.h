/* The result of `bound`, as JSON and in words. */
#ifndef GEMBED_CLI_BOUND_REPORT_H
#define GEMBED_CLI_BOUND_REPORT_H

#include "cli/report.h"

typedef struct {
    const gembed_bound_options *options; /* with a setting */
    gembed_graph_info graph;
    gembed_bounds bounds;
    gembed_risk risk;
    bool has_model;
    bool outside_theory; /* the bounds do not describe the model's run */
    bool two_tables;
    bool trained_with_auto;
} bound_outcome;

void report_bounds(const bound_outcome *outcome, report *result);

#endif
