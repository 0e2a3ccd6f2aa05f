/* What the first rows of a file say about the paths in it, such as "Home > Kitchen > Pans". */
#ifndef GEMBED_READ_PATH_LAYOUT_H
#define GEMBED_READ_PATH_LAYOUT_H

#include "text/columns.h"

typedef struct {
    table_field mark; /* the separator without its spaces */
    bool needs_space; /* beside it, since it also stands within words, as in "AC/DC" */
} path_separator;

path_separator path_separator_of(const char *option);

/* The first separator in the text, or NULL. */
const char *path_find_mark(path_separator separator, table_field text);

/* Takes the first part off a path, trimmed. `rest->text` is NULL after the last. */
table_field path_take_part(path_separator separator, table_field *rest);

/* The length of an id in front of a path, as in "123 - A > B"; or 0. */
uint32_t path_id_length(path_separator separator, table_field path);

typedef struct {
    char separator;       /* of the columns; a tab if there is only one */
    size_t filled;        /* columns that hold anything */
    size_t with_paths;    /* columns in which some row has the separator */
    size_t column;        /* the first of those, or else the first that is filled */
    bool lists_ancestors; /* its rows are a path and an ancestor, as `split` writes them */
} path_survey;

/* Leaves the sample of an open table split by that separator, and consumes nothing. */
gembed_status path_survey_take(table_reader *table, const gembed_read_options *options,
                               path_separator separator, path_survey *survey, gembed_error *err);

/* Sets `*option` to a value for --paths if the open table looks like a list of paths, and else to NULL. */
gembed_status paths_suspect(table_reader *table, const gembed_read_options *options, const char **option,
                            gembed_error *err);

#endif
