/* Builds a whole graph's sampling tables, and opens its trainer. */
#ifndef GEMBED_METHODS_SGD_WHOLE_SET_UP_H
#define GEMBED_METHODS_SGD_WHOLE_SET_UP_H

#include "methods/sgd/phases.h"
#include "methods/sgd/state.h"

/* Whether the device can make the first rows, so that the host need not. Ask before a checkpoint is
 * restored. */
bool device_starts_rows(const train_state *state);

/* Unless `has_rows`, the device makes them. If it sets `*trainer`, close that even after a failure. */
gembed_status whole_set_up(train_state *state, const adjacency *arcs, bool has_rows, phase_clock *phases,
                           void **trainer);

#endif
