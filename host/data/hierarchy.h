#ifndef GEMBED_DATA_HIERARCHY_H
#define GEMBED_DATA_HIERARCHY_H

#include "data/graph.h"

/* Warns if the graph is plainly a hierarchy but was not read as one: --directed or --closure is missing, or
 * the edges run from parent to child. It is only a hint, so it says nothing when memory is short. */
void hierarchy_hint(const gembed_graph *graph, const gembed_monitor *monitor);

#endif
