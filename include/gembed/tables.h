/* Tables in memory, such as a data frame's columns, which the readers of graphs, pairs, labels and display
 * names take in place of files. A row is always one edge. List them in the read options, and pass a table's
 * title where a path is expected. Its columns are chosen, checked and numbered as a file's are, so both give
 * the same graph. */
#ifndef GEMBED_TABLES_H
#define GEMBED_TABLES_H

#include "gembed/graph.h"

/* What a reader wants of a column. */
typedef enum {
    GEMBED_COLUMN_IDS = 0,     /* a 32-bit or 64-bit integer for each row */
    GEMBED_COLUMN_WEIGHTS = 1, /* a double for each row */
    /* Ids that become nodes before any row is read, and so need no edge. There may be none. */
    GEMBED_COLUMN_NODES = 2
} gembed_column_role;

/* It belongs to the library, which zeroes it. What it points to must last until the reader returns. */
typedef struct {
    const void *values;
    uint64_t count;
    size_t value_bytes;
    ptrdiff_t stride; /* in bytes, from one value to the next */
    /* With NULL, an id is named by its digits. Otherwise it is an index of these. */
    const char *const *names;
    uint64_t name_count;
} gembed_column;

struct gembed_table {
    size_t struct_size;
    const char *title;
    /* The table as CSV in UTF-8. Of edges, the first 200 rows are enough, since they only tell the columns.
     * Labels and display names are read from it alone. With NULL, the `columns` are a source, a target and
     * any weight, or else a head, a relation and a tail. */
    const char *text;
    size_t columns;
    bool has_header;
    bool undirected; /* where edges are read as directed, a row is one in each direction */
    void *user;
    /* Called on the calling thread, and only for the columns that are read. Any other status than GEMBED_OK
     * ends the reading. */
    gembed_status (*column)(void *user, size_t index, gembed_column_role role, gembed_column *column,
                            gembed_error *err);
};

#endif
