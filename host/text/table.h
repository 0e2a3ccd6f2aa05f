/* The one reader of text tables: edges, labels, pairs and features. Call table_open, table_begin, table_next
 * until it gives no row, table_finish, and always table_close. docs/reference/input-files.md gives the
 * rules. */
#ifndef GEMBED_TEXT_TABLE_H
#define GEMBED_TEXT_TABLE_H

#include "gembed/core.h"
#include "gembed/tables.h"
#include "text/number.h"
#include "text/table_sample.h"

/* One line of comma-separated clauses, built up by the layers of a reader. Zero it to start. */

typedef struct {
    char text[768];
} summary;

void summary_add(summary *line, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds "3 self-loops dropped" for (3, "self-loop", "dropped"), and nothing for a count of 0. */
void summary_count(summary *line, uint64_t count, const char *noun, const char *fate);

typedef struct {
    uint64_t line; /* 0 if none was seen */
    char text[SHOWN_FIELD_BYTES + 1];
} number_example;

typedef struct {
    text_source text;
    const gembed_monitor *monitor;
    char separator; /* ' ' stands for runs of spaces and tabs */
    char rival_separator;
    quoting quotes;
    bool tuples; /* each row stands in brackets */
    const char *comment_marks;

    table_row header; /* no fields if there is none */
    header_reason header_reason;
    char *header_text;
    table_sample *sample; /* valid until the first table_next */
    size_t first_sample_row;
    size_t usual_count; /* of fields, in the first row of data */
    table_row row;

    uint64_t title_rows;
    uint64_t repeated_headers;
    uint64_t comment_lines;
    uint64_t comments_like_data;
    uint64_t first_comment_like_data;
    uint64_t spanning_rows, spanning_rows_like_data; /* whose quotes take in other lines */
    uint64_t first_spanning_row;
    number_example numbers[NUMBER_FORMS]; /* the first of each form */
    locale_t c_locale;
} table_reader;

/* Checks the encoding, separator, comment and header options. */
gembed_status table_options_check(const gembed_read_options *options, gembed_error *err);

/* Opens the file, so that its first line can be inspected at `text.at`. `encoding` may be NULL. */
gembed_status table_open(table_reader *table, const char *path, const char *encoding,
                         const gembed_monitor *monitor, gembed_error *err);

/* The one that the options list under this title, or NULL. */
const gembed_table *table_in_memory(const gembed_read_options *options, const char *path);

/* Opens a file, or the text of a table in memory. For that, it changes the options to those that read it. */
gembed_status table_open_input(table_reader *table, const char *path, gembed_read_options *options,
                               const gembed_monitor *monitor, gembed_error *err);

/* Settles the separator and the header, and moves to the first row of data. */
gembed_status table_begin(table_reader *table, const gembed_read_options *options, header_judge judge,
                          gembed_error *err);

/* For a table whose judge knows no words, and so leaves the header to its caller: takes this row of the
 * sample as the header, and those above it as titles. */
gembed_status table_take_header(table_reader *table, size_t index, header_reason reason, gembed_error *err);

/* The next row that is not empty, or NULL at the end. It lasts until the next call. */
gembed_status table_next(table_reader *table, const table_row **row, gembed_error *err);

/* Refuses a field of the current row that cannot be a node's name. */
gembed_status table_check_name(const table_reader *table, table_field name, gembed_error *err);

/* Reads a finite number from the current row. An error calls it `what` and ends with `advice`. */
gembed_status table_number(table_reader *table, table_field field, const char *what, const char *advice,
                           double *value, gembed_error *err);

/* Settles what only the whole file can tell, and warns of anything doubtful. */
gembed_status table_finish(const table_reader *table, gembed_error *err);

/* Says how the table was read. */
void table_summarize(const table_reader *table, summary *line);

/* 0 if the option names no separator. */
char table_parse_separator(const char *option);

/* "tabs", "commas", ... */
const char *table_separator_name(char separator);

void table_close(table_reader *table);

#endif
