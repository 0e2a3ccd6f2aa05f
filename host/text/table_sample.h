/* The first rows of a table, and what they tell: its separator and its header. */
#ifndef GEMBED_TEXT_TABLE_SAMPLE_H
#define GEMBED_TEXT_TABLE_SAMPLE_H

#include "text/row.h"
#include "text/text_source.h"

enum { SAMPLE_ROWS = 200, MAX_TITLE_ROWS = 20 };

/* How far a row's own words say that it names the columns. */
typedef enum {
    WORDS_NONE,
    WORDS_ALIKE,  /* "node3,node4": no header, and a reason to doubt a "node1,node2" above it */
    WORDS_LIKELY, /* a header, unless the rows below look the same or use its words as names */
    WORDS_SURE
} header_words;

/* Each kind of table knows its own column names. */
typedef struct {
    header_words (*judge)(const table_row *row, const void *context);
    const void *context;
    /* NULL, or whether a row was split into values, which tells the separator of a table of numbers. */
    bool (*has_values)(const table_row *row, char separator);
    bool allows_tuples; /* every row may stand in brackets */
} header_judge;

typedef struct {
    table_row rows[SAMPLE_ROWS]; /* no comments and no empty rows; a row that cannot be split has no fields */
    size_t count;
    char separator;
    quoting quotes;
    bool too_wide;     /* a row has more than MAX_COLUMNS fields */
    table_row comment; /* the last comment above the first row, less its mark */
} table_sample;

typedef enum {
    HEADER_NONE,
    HEADER_SURE,
    HEADER_LIKELY,
    HEADER_ABOVE_NUMBERS,
    HEADER_IN_COMMENT,
    HEADER_ORDERED /* by the user, and not recognised */
} header_reason;

/* Skips a byte-order mark, which files that were joined together have on later lines too. */
static inline char *line_content(char *line) {
    return line[0] == '\xef' && line[1] == '\xbb' && line[2] == '\xbf' ? line + 3 : line;
}

/* The mark that makes this line a comment, or NULL. */
static inline char *comment_mark(char *line, const char *marks) {
    while (*line == ' ') line++;
    for (; *marks; marks++)
        if (*line == *marks) return line;
    return NULL;
}

/* Splits the first rows of the window without consuming them. They last until the window moves. */
gembed_status sample_take(table_sample *sample, const text_source *text, char separator,
                          const char *comment_marks, gembed_error *err);
void sample_free(table_sample *sample);

/* Counts the rows from `first` on that have a number or a dictionary in a column, and those that have
 * anything. */
size_t sample_count_numbers(const table_sample *sample, size_t first, size_t column, size_t *filled);

/* What databases, R, pandas and spreadsheets write for no value; NULL past the last. */
const char *missing_spelling(size_t index);
bool is_missing_value(table_field field);

/* As against a missing or mistyped number. */
bool is_column_name(table_field field);

/* Leaves the sample split by the best separator. `*rival` is another that fits as well, or 0. */
gembed_status sample_choose_separator(table_sample *sample, const text_source *text,
                                      const char *comment_marks, const header_judge *judge, char *rival,
                                      gembed_error *err);

/* Blanks the brackets around a line such as "(1, 'a'),", and makes its quotes double. Returns whether it has
 * such brackets. With `change` false it only tells. */
bool unwrap_tuple(char *line, bool change);

/* Whether every row of the sample is such a line. */
bool sample_holds_tuples(const table_sample *sample);

/* Finds the header, which is row `*index` of the sample unless there is none or it is the comment. */
gembed_status sample_find_header(const table_sample *sample, const text_source *text,
                                 const header_judge *judge, bool ordered, header_reason *reason,
                                 size_t *index, gembed_error *err);

#endif
