/* The defaults that follow from a graph's being a hierarchy, and the weights of its direct edges. */
#ifndef GEMBED_METHODS_SGD_SHAPE_H
#define GEMBED_METHODS_SGD_SHAPE_H

#include "data/graph.h"
#include "model/model.h"

enum { MAX_RADIAL_DIM = 5 }; /* by default */

/* Fills the automatic options of --task hierarchy. */
void hierarchy_resolve(gembed_train_options *options, const gembed_graph_info *graph);

/* Settles the hard negatives and the start, and refuses what the graph cannot take. A rank's `share` does not
 * show the shape. */
gembed_status shape_defaults(const gembed_graph *graph, bool share, const gembed_monitor *monitor,
                             gembed_train_options *options, gembed_error *err);

/* Those of release 0.1.0, whose runs go on as they began: hard negatives on any directed graph, and a random
 * start. */
void shape_as_first_released(gembed_train_options *options, const gembed_graph_info *graph);

/* After a closure, the model records its roots, which the vectors cannot show. `earlier` may be NULL. Warns
 * of a new node whose ancestors stop short of one. */
gembed_status shape_mark_roots(const gembed_graph *graph, const gembed_model *earlier,
                               const gembed_monitor *monitor, gembed_model *model, gembed_error *err);

/* Gives a closure the weights of `direct_weight`, which the graph then holds. */
gembed_status shape_weigh(gembed_graph *graph, const gembed_train_options *options, gembed_error *err);

#endif
