#ifndef GEMBED_THEORY_TRAINING_EDGES_H
#define GEMBED_THEORY_TRAINING_EDGES_H

#include "graph/graph.h"
#include "model/model.h"

/* Whether these are the edges that the model was trained on. `to_model` has the model's number of each of the
 * graph's nodes, and ascends. */
gembed_status are_training_edges(const gembed_model *model, const gembed_graph *graph,
                                 const uint32_t *to_model, bool *same, gembed_error *err);

#endif
