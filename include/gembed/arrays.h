/* Graphs, features and labels from arrays in memory. Start each struct as `{.struct_size = sizeof x}`. The
 * arrays are copied, so they need last only for the call.
 *
 * A name is 1 to 4,096 bytes of UTF-8 with no tab or line break. What has no name is named by its number. */
#ifndef GEMBED_ARRAYS_H
#define GEMBED_ARRAYS_H

#include "gembed/features.h"
#include "gembed/graph.h"
#include "gembed/labels.h"

typedef struct {
    size_t struct_size;
    uint64_t edges;
    const int64_t *sources; /* node numbers, from 0 */
    const int64_t *targets;
    const double *weights;    /* NULL for an unweighted graph */
    uint64_t nodes;           /* 0 for the highest number plus 1 */
    const char *const *names; /* NULL, or `nodes` different ones */
    bool directed;
    bool closure; /* adds every ancestor of a node as its target; implies `directed` */
    /* Each side is numbered from 0: the sources by `nodes` and `names`, and the targets by the next two. The
     * graph has all the left nodes and then the right ones, named left:ID and right:ID. */
    bool bipartite;
    uint64_t right_nodes;
    const char *const *right_names;
    int32_t threads; /* 0 or GEMBED_DEFAULT for all; the graph is the same for any number */
    /* NULL, or a number for each edge, which is then a triple. There may be `relation_count` names, and that
     * is 0 for the highest number plus 1. Not with `weights`, `closure` or `bipartite`. */
    const int64_t *relations;
    uint64_t relation_count;
    const char *const *relation_names;
} gembed_graph_arrays;

typedef struct {
    size_t struct_size;
    uint64_t rows;
    uint64_t columns;     /* of sparse rows, 0 for the highest index plus 1 */
    const double *values; /* row after row */
    /* NULL for dense rows. Otherwise there are `rows` + 1, starting with 0, and row i has the `values` and
     * `indices` from offsets[i] up to offsets[i + 1]. */
    const int64_t *offsets;
    const int64_t *indices;          /* from 0, in any order, and each once in a row */
    const char *const *row_names;    /* NULL, or `rows` different ones */
    const char *const *column_names; /* NULL, or `columns` of any UTF-8, which may be empty or repeated */
    const char *title;               /* stands for a file's name in messages; NULL for "the features" */
} gembed_feature_arrays;

/* Pair i is item i of two arrays: `nodes` or `node_names`, and `labels` or `label_names`. */
typedef struct {
    size_t struct_size;
    uint64_t pairs;
    const int64_t *nodes; /* 7 stands for the node named "7" */
    const char *const *node_names;
    const int64_t *labels;          /* any numbers, -1 included */
    const char *const *label_names; /* a pair whose label is NULL or empty is skipped */
} gembed_label_arrays;

/* Node i of the graph is number i, with or without an edge, and so is node i of what gembed_train() makes of
 * it without `init`. As in a file, repeats are merged, and self-loops and edges of weight 0 are dropped. */
GEMBED_API gembed_status gembed_graph_from_arrays(const gembed_graph_arrays *arrays,
                                                  const gembed_monitor *monitor, gembed_graph **graph,
                                                  gembed_error *err);

GEMBED_API gembed_status gembed_features_from_arrays(const gembed_feature_arrays *arrays,
                                                     const gembed_monitor *monitor,
                                                     gembed_features **features, gembed_error *err);

/* A node may have several labels. A repeated pair counts once. */
GEMBED_API gembed_status gembed_labels_from_arrays(const gembed_label_arrays *arrays,
                                                   const gembed_monitor *monitor, gembed_labels **labels,
                                                   gembed_error *err);

#endif
