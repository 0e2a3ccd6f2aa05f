/* The examples for a ranker of links: edges that were hidden from the vectors and the walks. */
#ifndef GEMBED_LINKS_EXAMPLES_H
#define GEMBED_LINKS_EXAMPLES_H

#include "links/link_graph.h"
#include "links/ranker_examples.h"

/* Adds up to `max_queries` of those that have an edge in `hidden`, and sets the signals and the priors. Both
 * graphs have the model's node numbers. */
gembed_status link_examples_add(ranker_examples *set, candidate_rule rule, const gembed_model *model,
                                const gembed_graph *known, const gembed_graph *hidden, size_t max_queries,
                                const gembed_train_options *run, const gembed_monitor *monitor,
                                gembed_error *err);

#endif
