/* Where a job runs, how much of it at once, and whether it fits there whole. */
#ifndef GEMBED_METHODS_SGD_PLACEMENT_H
#define GEMBED_METHODS_SGD_PLACEMENT_H

#include "methods/sgd/state.h"

/* Chooses the run's device and threads, its cap, and whether it is trained in parts. `obstacle` is what
 * obstacle_to_parts() gave. */
gembed_status place_job(train_state *state, const char *obstacle, gembed_error *err);

/* The first option that cannot be trained in parts, or NULL. Call it before the defaults are resolved. */
const char *obstacle_to_parts(const gembed_train_options *options);

/* Sets the device's threads and samples in flight, and the job's synchronous batch, for this many resident
 * nodes. */
void set_concurrency(train_state *state, uint32_t nodes);

/* Of this rank's share, with what writing the model takes. */
double placement_model_bytes(const train_state *state);

/* What the host needs to train the whole graph, before any of it is made. */
double placement_whole_bytes(const train_state *state);

gembed_status placement_check_host(const train_state *state, double needed, gembed_error *err);

/* The refusal of a `job` that needs more than the cap. */
gembed_status placement_past_cap(const train_state *state, const char *job, double needed, gembed_error *err);

#endif
