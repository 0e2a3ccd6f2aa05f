/* The --columns option, and where the columns are without it. */
#ifndef GEMBED_TEXT_COLUMNS_H
#define GEMBED_TEXT_COLUMNS_H

#include "text/row.h"
#include "text/table.h"

/* A column name's words: "FromNodeId", "from_node_id" and "From node ID" have the same three. */

#define NO_COLUMN SIZE_MAX

enum { MAX_WORDS = 6 };

typedef struct {
    table_field words[MAX_WORDS];
    size_t count;
    bool has_digits;
} column_name;

/* A sentence is no column name, and gets no words. */
column_name split_words(table_field field);

/* `words` are separated by single spaces. */
column_name words_without(const column_name *name, const char *words);
bool holds_word(const column_name *name, const char *words);

bool same_words(const column_name *a, const column_name *b);

/* The first column that is not an unnamed index, as pandas and R write. */
size_t first_named_column(const table_row *header);

enum { MAX_CHOSEN = 3 };

typedef struct {
    table_field names[MAX_CHOSEN];
    size_t numbers[MAX_CHOSEN]; /* from 1; 0 for a column chosen by name */
    size_t count;               /* 0 without the option */
    bool by_name;
} column_choice;

/* Takes from two to `max` columns, or one if `max` is 1. An error shows `form`, such as "NODE,LABEL". */
gembed_status column_choice_parse(const gembed_read_options *options, const char *form, size_t max,
                                  column_choice *choice, gembed_error *err);

/* A row is the header if it has every chosen name. */
header_words column_choice_judge(const column_choice *choice, const table_row *row);

/* These three look at the sample of a table that has begun. Columns that were not chosen are NO_COLUMN. */
gembed_status column_choice_find(const table_reader *table, const column_choice *choice,
                                 size_t found[MAX_CHOSEN], gembed_error *err);
size_t widest_sample_row(const table_reader *table);

/* A table need not start in a spreadsheet's first column. */
size_t first_filled_column(const table_reader *table);

#endif
