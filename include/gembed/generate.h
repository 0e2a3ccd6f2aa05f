/* Synthetic graphs, written as edge lists. */
#ifndef GEMBED_GENERATE_H
#define GEMBED_GENERATE_H

#include "gembed/core.h"

typedef struct {
    size_t struct_size;
    int32_t arity; /* the children of each node but the leaves */
    int32_t depth; /* the edges from the root to a leaf */
} gembed_generate_tree_options;

/* R-MAT: an edge falls into a quadrant of the adjacency matrix, then into a quadrant of that, and so on. */
typedef struct {
    size_t struct_size;
    uint64_t nodes;
    uint64_t edges; /* 0 for 16 to a node */
    uint64_t seed;
    double a, b, c; /* the chances of top left, top right and bottom left; bottom right has the rest */
    int32_t threads;
} gembed_generate_rmat_options;

/* A stochastic block model, with blocks of equal size. */
typedef struct {
    size_t struct_size;
    uint64_t nodes;
    uint64_t edges; /* 0 for 16 to a node */
    uint64_t seed;
    double mixing;      /* the share of the edges that join two blocks; NaN for 0.1, or 0 with one block */
    const char *labels; /* NULL, or where to write rows of node and block */
    int32_t blocks;
    int32_t threads;
} gembed_generate_sbm_options;

typedef struct {
    size_t struct_size;
    uint64_t nodes;
    uint64_t edges; /* the rows written */
} gembed_generate_report;

/* Sets the defaults, which give the paper's example. `size` is `sizeof *options`. */
GEMBED_API void gembed_generate_tree_options_init(gembed_generate_tree_options *options, size_t size);

/* Writes a complete tree as rows of child and parent, in constant memory. The root is 0, and the rest are
 * numbered level by level. "-" is standard output, and a name that ends in .gz is gzipped. `options` and
 * `report` may be NULL. */
GEMBED_API gembed_status gembed_generate_tree(const char *path, const gembed_generate_tree_options *options,
                                              const gembed_monitor *monitor, gembed_generate_report *report,
                                              gembed_error *err);

/* Sets the defaults, which have Graph500's chances. `size` is `sizeof *options`. */
GEMBED_API void gembed_generate_rmat_options_init(gembed_generate_rmat_options *options, size_t size);

/* Writes independent edges in constant memory, the same bytes for any number of threads. Nodes are numbered
 * from 0 in a shuffled order. Edges may repeat or be loops, and a node may have none. */
GEMBED_API gembed_status gembed_generate_rmat(const char *path, const gembed_generate_rmat_options *options,
                                              const gembed_monitor *monitor, gembed_generate_report *report,
                                              gembed_error *err);

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_generate_sbm_options_init(gembed_generate_sbm_options *options, size_t size);

/* The same for a block model. Edges may repeat but are never loops, and every node has one if there are as
 * many edges as nodes. With labels, both files appear or neither. */
GEMBED_API gembed_status gembed_generate_sbm(const char *path, const gembed_generate_sbm_options *options,
                                             const gembed_monitor *monitor, gembed_generate_report *report,
                                             gembed_error *err);

#endif
