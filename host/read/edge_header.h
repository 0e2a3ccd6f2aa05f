/* What the column names of an edge list mean. */
#ifndef GEMBED_READ_EDGE_HEADER_H
#define GEMBED_READ_EDGE_HEADER_H

#include "text/columns.h"
#include "text/table_sample.h"

typedef struct {
    header_words words;
    size_t source; /* both NO_COLUMN if the names do not tell */
    size_t target;
} edge_header;

edge_header edge_header_read(const table_row *row);

/* The column that is named as a weight, other than the two given, or NO_COLUMN. */
size_t named_weight_column(const table_row *header, size_t source, size_t target);

bool names_a_weight(table_field name);

/* "id", "row_id", "Edge no": the row's own number, and no node's. */
bool names_the_row(table_field name);

/* Whether the names are parallel, as "x_id" and "y_id" are, or are those of two kinds of node. */
bool name_two_ends(table_field a, table_field b);

/* "userId" and "movieId", but not "user_id" and "friend_id". */
bool name_two_kinds(table_field a, table_field b);

bool names_a_parent(table_field name);

/* Whether a column of this name holds numbers that are no weights, such as times. */
bool names_no_weight(table_field name);

/* As "user_id" is, and as "start_station" and "end_station" do. */
bool name_is_id(table_field name);
bool names_share_a_word(table_field a, table_field b);

#endif
