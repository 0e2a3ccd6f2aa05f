/* Which columns of a table hold a triple's head, relation and tail. In an edge_columns, the
 * relation takes the place of the weight. */
#ifndef GEMBED_READ_TRIPLE_COLUMNS_H
#define GEMBED_READ_TRIPLE_COLUMNS_H

#include "read/edge_columns.h"

#define TRIPLE_CHOICE_FORM "HEAD,RELATION,TAIL"

typedef struct {
    header_words words;
    size_t head, relation, tail; /* each NO_COLUMN if the names do not tell */
} triple_header;

triple_header triple_header_read(const table_row *row);

/* The column that is named as a relation, or NO_COLUMN. */
size_t named_relation_column(const table_row *header);

/* Checks the options of a reader with `relations`. */
gembed_status triple_options_check(const gembed_read_options *options, gembed_error *err);

/* Begins an open table as a list of triples, and finds its columns. */
gembed_status triple_columns_begin(table_reader *table, const gembed_read_options *options,
                                   const known_layout *known, edge_columns *columns, gembed_error *err);

#endif
