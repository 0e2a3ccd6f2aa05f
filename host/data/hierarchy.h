#ifndef GEMBED_DATA_HIERARCHY_H
#define GEMBED_DATA_HIERARCHY_H

#include "data/graph.h"

/* Which end of an edge is the parent. */
typedef enum { TARGET_IS_PARENT, SOURCE_IS_PARENT, NO_HIERARCHY } hierarchy_reading;

/* NO_HIERARCHY unless the graph is plainly one, and when memory is short. Warns if it was not read as one:
 * --directed or --closure is missing, or the edges run from parent to child. */
hierarchy_reading hierarchy_reading_of(const gembed_graph *graph, const gembed_monitor *monitor);

static inline bool looks_like_hierarchy(const gembed_graph *graph, const gembed_monitor *monitor) {
    return hierarchy_reading_of(graph, monitor) != NO_HIERARCHY;
}

static inline void warn_of_unread_hierarchy(const gembed_graph *graph, const gembed_monitor *monitor) {
    (void)hierarchy_reading_of(graph, monitor);
}

/* Whether most paths of two arcs have an arc between their ends, and few arcs have their reverse: a list of
 * ancestors of any shape, perhaps with some held out. */
bool is_nearly_transitive(const gembed_graph *graph);

#endif
