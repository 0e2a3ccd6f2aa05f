/* The two sides of a bipartite graph. A node's name tells its side, so every file that holds names keeps it.
 */
#ifndef GEMBED_GRAPH_SIDES_H
#define GEMBED_GRAPH_SIDES_H

#include <string.h>

#include "graph/graph.h"

typedef enum { SIDE_NONE, SIDE_LEFT, SIDE_RIGHT } side;

enum { SIDE_PREFIX_BYTES = sizeof "right:" - 1 };

static inline const char *side_prefix(side which) {
    return which == SIDE_LEFT ? "left:" : which == SIDE_RIGHT ? "right:" : "";
}

static inline side side_of(const char *name, size_t length) {
    if (length > 5 && memcmp(name, "left:", 5) == 0) return SIDE_LEFT;
    return length > 6 && memcmp(name, "right:", 6) == 0 ? SIDE_RIGHT : SIDE_NONE;
}

static inline side side_of_node(const name_table *names, uint32_t node) {
    return side_of(name_table_name(names, node), name_table_length(names, node));
}

static inline size_t side_prefix_length(const char *name, size_t length) {
    return strlen(side_prefix(side_of(name, length)));
}

/* Writes the prefix that a name on this side needs: none if it has one, as in the files that `split` writes.
 */
static inline char *side_put_prefix(char *at, const char *name, size_t length, side own) {
    const char *prefix = side_of(name, length) == SIDE_NONE ? side_prefix(own) : "";
    return (char *)mempcpy(at, prefix, strlen(prefix));
}

/* Sets `info.bipartite`. */
gembed_status sides_detect(gembed_graph *graph, gembed_error *err);

#endif
