/* What the ranks of calibration edges say about missing links. docs/theory/links.md has the proofs. */
#ifndef GEMBED_LINKS_TRUST_H
#define GEMBED_LINKS_TRUST_H

#include "gembed/links.h"

/* The shortest list that holds a further link with this probability; 0 if the ranks are too few. They
 * ascend. */
uint64_t list_length(const uint32_t *ranks, uint64_t count, uint32_t percent);

/* After `hits` of `count`, the share of hits among `future` or more further links is at least this, 19 times
 * in 20. */
double hits_bound(uint64_t hits, uint64_t count, uint64_t future);

/* Measures a model, whose ranker withholds the calibration edges, on those in `tested`. `known` has them too.
 * All three graphs have the model's node numbers, and `trained` is `known` without the withheld edges. */
gembed_status measure_held_out(const gembed_model *model, const gembed_graph *known,
                               const gembed_graph *trained, const gembed_graph *tested,
                               const gembed_train_options *run, const gembed_monitor *monitor,
                               gembed_held_out *held_out, gembed_error *err);

#endif
