/* What the kernels need to draw walks. */
#ifndef GEMBED_TRAIN_WALK_PLAN_H
#define GEMBED_TRAIN_WALK_PLAN_H

#include "common/walks.h"
#include "graph/adjacency.h"

walk_rule walk_rule_of(const gembed_train_options *options);

/* The `step_bounds` of weighted arcs, for the caller to free. */
gembed_status step_bounds_build(const adjacency *arcs, uint32_t threads, const uint32_t **bounds,
                                gembed_error *err);

#endif
