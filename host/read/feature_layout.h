/* What the first rows of a table of features tell: dense or sparse, its header, and where the names are. */
#ifndef GEMBED_READ_FEATURE_LAYOUT_H
#define GEMBED_READ_FEATURE_LAYOUT_H

#include "text/table.h"

typedef struct {
    bool sparse;
    size_t first;       /* the columns before it are empty, or number the rows */
    size_t name_column; /* from `first` on, every other column holds values */
    size_t fields;      /* in each dense row, from the first column */
    bool named_columns; /* the header names the values' columns */
    bool short_header;  /* it has no cell above the first column, as R writes it */
    bool marked_names;  /* the file is a CSV export; see text/name_field.h */
} feature_layout;

/* table_begin for features. */
gembed_status feature_layout_begin(table_reader *table, const gembed_read_options *options,
                                   feature_layout *layout, gembed_error *err);

/* Whether a first row of this name and whole numbers could be taken for a header. */
bool name_could_head_a_column(const char *name);

#endif
