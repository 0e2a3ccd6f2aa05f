/* The check of the reader's guess against the data. A doubt needs both a sign of a wrong reading and a better
 * one to offer, so a table of two plain columns raises none. docs/reference/input-files.md lists the
 * signs. */
#ifndef GEMBED_READ_EDGE_DOUBT_H
#define GEMBED_READ_EDGE_DOUBT_H

#include "data/adjacency.h"
#include "read/edge_columns.h"
#include "read/table_profile.h"

/* The first rows of a sorted file can mislead, so some signs must hold in the rest too. */
typedef enum { SIGN_STANDS, SIGN_NEEDS_FEW_SOURCES, SIGN_NEEDS_FEW_TARGETS } sign_proviso;

/* A zeroed one is no doubt. */
typedef struct {
    char cause[200];
    char advice[200]; /* without a cause, for an error in the weights */
    bool certain;     /* the file is refused */
    sign_proviso proviso;
    size_t few; /* the most values that are few */
    uint64_t line;
    summary first_row;
} edge_doubt;

void doubt_raise(edge_doubt *doubt, const char *format, ...) __attribute__((format(printf, 2, 3)));
void doubt_advise(edge_doubt *doubt, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Each returns whether it raised a doubt: that a row is an edge, about the nodes' columns, about the
 * weights. */
bool doubt_the_layout(const table_reader *table, const table_profile *profile, edge_doubt *doubt);
bool doubt_the_nodes(const table_reader *table, const table_profile *profile, const edge_columns *guess,
                     edge_doubt *doubt);
bool doubt_the_weights(const table_profile *profile, const edge_columns *guess, edge_doubt *doubt);

/* Looks at the first rows of a table whose columns were guessed, and fails if they are certainly wrong. */
gembed_status edge_doubt_find(const table_reader *table, const edge_columns *guess, edge_doubt *doubt,
                              gembed_error *err);

/* Warns, unless the edges from `first` on, which the table gave, dispel the doubt. */
void edge_doubt_warn(const edge_doubt *doubt, const table_reader *table, const edge_list *edges,
                     uint64_t first);

/* What to do about a weight that cannot be read. */
const char *edge_doubt_weight_advice(const edge_doubt *doubt);

/* Whether a row of the sample holds the names that start the rows below, with or without a cell above
 * those. */
bool first_row_names_the_others(const table_sample *sample, size_t index);

/* The character that parts a list of neighbours in the second of two columns, or 0. `expected` is whether the
 * user said that rows have such lists. */
char neighbour_list_mark(const table_profile *profile, bool expected);

/* What parts a node from its first neighbour within the first field, as in "a: b, c"; or NULL. */
const char *node_mark(const table_profile *profile);

/* Whether the row is 0, 1, 2 and so on from this column, as pandas names columns. */
bool row_counts_columns(const table_row *row, size_t first);

/* Whether the first fields of two rows name them as the sources and the targets. */
bool rows_are_labelled(const table_row *sources, const table_row *targets);

/* Takes the first item off such a list, without brackets and quotes; false if none is left. */
bool take_list_item(table_field *list, char mark, table_field *item);

#endif
