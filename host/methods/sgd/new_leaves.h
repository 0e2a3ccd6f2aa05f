/* The depth of leaves that are added to a hierarchy's model. */
#ifndef GEMBED_METHODS_SGD_NEW_LEAVES_H
#define GEMBED_METHODS_SGD_NEW_LEAVES_H

#include "data/graph.h"
#include "model/model.h"

/* Among settled nodes, negatives push a new leaf out toward the radius. This takes it back to the mean depth
 * of its earlier siblings, or else to a usual one. The first `earlier` nodes are not new. Other graphs are
 * left alone. */
gembed_status settle_new_leaves(const gembed_graph *graph, uint32_t earlier, gembed_model *model,
                                gembed_error *err);

#endif
