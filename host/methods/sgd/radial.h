/* The radial start: each branch of a hierarchy gets a wedge of the hyperbolic plane. Descent cannot untangle
 * branches in two dimensions, so it must begin with them apart. */
#ifndef GEMBED_METHODS_SGD_RADIAL_H
#define GEMBED_METHODS_SGD_RADIAL_H

#include "model/model.h"

/* Over rows that were started at random. The arcs run from each node to its ancestors. */
gembed_status radial_start(const adjacency *arcs, gembed_model *model, gembed_error *err);

/* In the plane, descent takes most nodes to the radius. This keeps each inside it by a margin that shrinks
 * with its level.
 */
void radial_finish(const adjacency *arcs, gembed_model *model);

#endif
