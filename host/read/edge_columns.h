/* Which columns of a table hold an edge's source, target and weight. */
#ifndef GEMBED_READ_EDGE_COLUMNS_H
#define GEMBED_READ_EDGE_COLUMNS_H

#include "read/edge_header.h"
#include "text/table.h"

typedef struct {
    size_t source;
    size_t target;
    size_t weight; /* or NO_COLUMN */
    bool chosen;   /* by the user, now or when the model was trained */
    bool named;    /* by the header's words */
    bool target_is_parent;
    bool header_bounds_rows; /* a row with more fields than the header is an error */
    size_t first_row_width;
    bool first_weight_may_be_split;
} edge_columns;

/* The first file that had a header, by which the later ones are read. Zeroed until there is one. */
typedef struct {
    table_row header;
    char *text;
    char separator;
    edge_columns columns;
} known_layout;

/* Whether the row ends in two whole numbers from this column on, as a comma-separated "1,5" would. */
bool may_hold_split_weight(const table_row *row, size_t column);

gembed_status edge_columns_check(const gembed_read_options *options, gembed_error *err);

/* Begins an open table as an edge list, and finds its columns. */
gembed_status edge_columns_begin(table_reader *table, const gembed_read_options *options,
                                 const known_layout *known, edge_columns *columns, gembed_error *err);

/* As --columns takes them: by name where the header allows, so that another file may order them otherwise.
 * Returns whether they are by name. */
bool edge_columns_spell(const table_reader *table, const edge_columns *columns,
                        char text[GEMBED_COLUMNS_BYTES]);

#endif
