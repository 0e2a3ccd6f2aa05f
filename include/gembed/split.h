/* Holding out part of a graph. docs/guides/evaluation.md gives the rules. */
#ifndef GEMBED_SPLIT_H
#define GEMBED_SPLIT_H

#include "gembed/core.h"
#include "gembed/graph.h"

typedef enum {
    GEMBED_SPLIT_BY_EDGE = 0, /* every node that had an edge keeps one */
    GEMBED_SPLIT_BY_NODE = 1, /* a held-out node takes all of its edges with it */
    /* These two are for a directed hierarchy, and take its direct edges even from a closure. */
    GEMBED_SPLIT_BY_LEAF = 2,        /* as by node, among those with no child */
    GEMBED_SPLIT_BY_EXTRA_PARENT = 3 /* a node of several parents loses one */
} gembed_split_unit;

typedef struct {
    size_t struct_size;
    gembed_split_unit by;
    double fraction; /* of the edges, or of the nodes that qualify; above 0 and below 1 */
    uint64_t seed;
    /* Every edge is as likely to be held out, even a node's last, and an arc goes without its reverse.
     * Triples go one at a time, but every node and relation still keeps one. */
    bool uniform;
} gembed_split_options;

typedef struct {
    size_t struct_size;
    uint64_t train_edges;
    uint64_t test_edges;
    uint64_t train_nodes;    /* those with a training edge */
    uint64_t held_out_nodes; /* 0 in a split by edge */
    uint64_t stranded_nodes; /* not held out themselves, but all of their neighbours are */
    double fraction;         /* the one reached */
    uint64_t orphaned_nodes; /* of a hierarchy: they keep a training edge, but no parent */
} gembed_split_report;

/* The names that the command line uses. Values count up from 0; NULL past the last. */
GEMBED_API const char *gembed_split_unit_name(int32_t unit);

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_split_options_init(gembed_split_options *options, size_t size);

GEMBED_API gembed_status gembed_split_options_check(const gembed_split_options *options, gembed_error *err);

/* Makes two graphs, each with an edge at least, and each with all of `graph`'s nodes under the same numbers.
 * `options` and `report` may be NULL. */
GEMBED_API gembed_status gembed_split(const gembed_graph *graph, const gembed_split_options *options,
                                      const gembed_monitor *monitor, gembed_graph **train,
                                      gembed_graph **test, gembed_split_report *report, gembed_error *err);

/* Tells whether gembed_split_write could write to these paths, without touching a file that is there. */
GEMBED_API gembed_status gembed_split_check_outputs(const char *train_path, const char *test_path,
                                                    gembed_error *err);

/* Writes two edge lists, of which both appear or neither. A name that ends in .gz is gzipped, and "-" is
 * standard output. A node with no edge is left out. */
GEMBED_API gembed_status gembed_split_write(const gembed_graph *train, const gembed_graph *test,
                                            const char *train_path, const char *test_path,
                                            const gembed_monitor *monitor, gembed_error *err);

#endif
