/* Graphs, read from edge lists. docs/reference/input-files.md gives the rules. */
#ifndef GEMBED_GRAPH_H
#define GEMBED_GRAPH_H

#include "gembed/core.h"

typedef struct gembed_graph gembed_graph;
typedef struct gembed_table gembed_table; /* see tables.h */

enum { GEMBED_MAX_RELATIONS = 65536 };

enum { GEMBED_MAX_NAME_BYTES = 4096, GEMBED_PATHS_BYTES = 32, GEMBED_RELATIONSHIPS_BYTES = 256 };

typedef enum { GEMBED_HEADER_DETECT = 0, GEMBED_HEADER_PRESENT = 1, GEMBED_HEADER_ABSENT = 2 } gembed_header;

typedef enum {
    GEMBED_LAYOUT_EDGES = 0,     /* a row is an edge */
    GEMBED_LAYOUT_ADJACENCY = 1, /* a row is a node and its neighbours */
    GEMBED_LAYOUT_MATRIX = 2,    /* a row has a node's weight to every node */
    GEMBED_LAYOUT_TRANSPOSED = 3 /* a row of sources, one of targets, and perhaps one of weights */
} gembed_layout;

typedef struct {
    size_t struct_size;
    const char *encoding;  /* an iconv name; NULL for UTF-8 */
    const char *separator; /* one character, or "tab", "space", "comma" or "semicolon"; NULL to detect it */
    const char *comment;   /* characters that start a comment line; NULL for "#%" */
    const char *columns;   /* "SOURCE,TARGET[,WEIGHT]", by name or by number from 1; NULL to detect them */
    gembed_header header;
    bool directed;
    bool closure;                  /* adds every ancestor of a node as its target; implies `directed` */
    bool unweighted;               /* ignores a weight column */
    int32_t threads;               /* 0 or GEMBED_DEFAULT for all; the graph is the same for any number */
    const char *const *more_files; /* whose edges join those of the first */
    size_t more_file_count;
    const char *missing;         /* a field that, like a blank one, names no node; NULL for the usual rules */
    const char *default_columns; /* a model's `columns`: taken without `columns`, in files that have them */
    gembed_layout layout;
    bool bipartite;    /* sources and targets are different nodes, named left:ID and right:ID */
    bool one_kind;     /* they are not, whatever the header suggests */
    bool integer_ids;  /* 7.0 and 1e+05 name the nodes 7 and 100000 */
    bool no_quotes;    /* a quote is text like any other */
    const char *paths; /* each row is a path with this between its parts, such as " > "; implies `directed` */
    const char *relationships; /* of an OBO file, with commas between, that are edges as is_a is */
    const char *default_paths, *default_relationships; /* a model's: taken in files that they fit */
    const char *names;        /* a file of display names: a table of ids and names, or an OBO file */
    const char *name_columns; /* "ID,NAME" in that table; NULL to detect them */
    /* Each edge is a triple, and `columns` are "HEAD,RELATION,TAIL". With GEMBED_LAYOUT_ADJACENCY a row is a
     * head, a relation and its tails. Implies `directed`. */
    bool relations;
    const gembed_table *const *tables; /* each is read in place of a file that has its title for a path */
    size_t table_count;
} gembed_read_options;

typedef struct {
    size_t struct_size;
    uint64_t nodes;
    uint64_t edges; /* an undirected edge counts once */
    double total_weight;
    uint64_t self_loops_dropped;
    uint64_t duplicates_merged;
    uint64_t zero_weights_dropped;
    uint64_t comment_lines;
    uint64_t closure_edges_added;
    uint64_t isolated_nodes;
    uint64_t max_degree; /* in and out together */
    bool directed;
    bool closure;
    bool weighted;
    uint64_t files;                     /* that it was read from */
    bool bipartite;                     /* every edge joins a node named left:ID to one named right:ID */
    char columns[GEMBED_COLUMNS_BYTES]; /* that were chosen, by name if they have names; else empty */
    bool unweighted, integer_ids;       /* it was read with these options */
    uint64_t display_names;             /* the nodes that have one */
    char paths[GEMBED_PATHS_BYTES], relationships[GEMBED_RELATIONSHIPS_BYTES]; /* as it was read; or empty */
    uint64_t relations; /* 0 unless the edges are triples, whose self-loops are kept */
} gembed_graph_info;

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_read_options_init(gembed_read_options *options, size_t size);

/* Checks the options without reading anything. */
GEMBED_API gembed_status gembed_read_options_check(const gembed_read_options *options, gembed_error *err);

/* Reads an edge list or an OBO file, plain or gzipped. "-" is standard input, and a folder stands for its
 * files whose names start with "part". `options` may be NULL. */
GEMBED_API gembed_status gembed_graph_read(const char *path, const gembed_read_options *options,
                                           const gembed_monitor *monitor, gembed_graph **graph,
                                           gembed_error *err);

GEMBED_API void gembed_graph_describe(const gembed_graph *graph, gembed_graph_info *info);

/* Nodes are numbered from 0 in order of first appearance. NULL past the last one. */
GEMBED_API const char *gembed_graph_node_name(const gembed_graph *graph, uint64_t node);

/* Lists the edges, each once and in the direction in which it first came. Each array has room for the `edges`
 * of the graph's info. `weights` and `relations` may be NULL. */
GEMBED_API void gembed_graph_edges(const gembed_graph *graph, int64_t *sources, int64_t *targets,
                                   double *weights, int64_t *relations);

/* What people call the node. NULL if it has no display name, and past the last one. */
GEMBED_API const char *gembed_graph_display_name(const gembed_graph *graph, uint64_t node);

/* Replaces the display names by copies of these: one for each node, NULL or empty for none. A model that is
 * trained on the graph keeps them. On failure nothing changes. */
GEMBED_API gembed_status gembed_graph_set_display_names(gembed_graph *graph, const char *const *names,
                                                        size_t count, gembed_error *err);

GEMBED_API void gembed_graph_free(gembed_graph *graph);

#endif
