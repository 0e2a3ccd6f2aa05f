/* Fits the ranker: a softmax over each query's candidates, and the chance that a link goes to none of
 * them. */
#ifndef GEMBED_LINKS_FIT_H
#define GEMBED_LINKS_FIT_H

#include "links/ranker_examples.h"

/* Standardises the examples in place. The result depends only on them and on the seed. */
gembed_status ranker_fit(ranker_examples *examples, uint64_t seed, const gembed_monitor *monitor,
                         ranker_weights *weights, gembed_error *err);

/* Returns one query's loss, and adds its gradient. */
double ranker_loss(const ranker_weights *weights, uint32_t signals, const example_query *query,
                   const float *rows, ranker_weights *gradient);

#endif
