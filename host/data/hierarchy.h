#ifndef GEMBED_DATA_HIERARCHY_H
#define GEMBED_DATA_HIERARCHY_H

#include "data/graph.h"

/* Whether the graph is plainly a hierarchy, and false when memory is short. Warns if it was not read as one:
 * --directed or --closure is missing, or the edges run from parent to child. */
bool looks_like_hierarchy(const gembed_graph *graph, const gembed_monitor *monitor);

static inline void warn_of_unread_hierarchy(const gembed_graph *graph, const gembed_monitor *monitor) {
    (void)looks_like_hierarchy(graph, monitor);
}

/* Whether most paths of two arcs have an arc between their ends, and few arcs have their reverse: a list of
 * ancestors of any shape, perhaps with some held out. */
bool is_nearly_transitive(const gembed_graph *graph);

#endif
