/* Compares the edges that a model is scored on with those that it was trained on, of which it keeps a count
 * and a checksum. */
#ifndef GEMBED_EVAL_LEAKS_H
#define GEMBED_EVAL_LEAKS_H

#include "gembed/graph.h"
#include "gembed/model.h"

/* Warns if the model may have seen the held-out edges, or had its columns the other way. `known` may be
 * NULL. */
gembed_status warn_of_other_training(const gembed_model *model, const gembed_graph *edges,
                                     const gembed_graph *known, const gembed_monitor *monitor,
                                     gembed_error *err);

#endif
