/* One row of a table, split into fields that point into the text. */
#ifndef GEMBED_TEXT_ROW_H
#define GEMBED_TEXT_ROW_H

#include <string.h>

#include "gembed/core.h"

enum { MAX_COLUMNS = 1 << 20, SHOWN_FIELD_BYTES = 60 };

typedef struct {
    const char *text; /* not terminated */
    uint32_t length;
    bool quoted;
} table_field;

typedef struct {
    table_field *fields;
    size_t count; /* up to the last field that is not blank; 0 in an empty row */
    size_t width; /* blank ones included */
    size_t capacity;
    uint64_t line;       /* where it starts */
    uint64_t line_count; /* more than 1 if a quoted field holds a line break */
    char *start;
    char *next; /* the line after it */
    bool has_escapes;
} table_row;

typedef enum { ROW_SPLIT, ROW_OPEN_QUOTE, ROW_TEXT_AFTER_QUOTE, ROW_TOO_WIDE, ROW_NO_MEMORY } row_outcome;

typedef enum { QUOTES_ENCLOSE, QUOTES_ARE_TEXT } quoting;

/* Splits the row at `start`, in text whose last byte before `end` is LF. The separator ' ' means runs of
 * spaces and tabs. Leaves the text as it is, so that it can be split again another way. */
row_outcome row_split(table_row *row, char *start, const char *end, char separator, quoting quotes);

/* Turns "" or \" into " within quoted fields, in the text itself. */
void row_unescape(table_row *row, char separator);

/* Gives the row a blank first field. False if memory runs out. */
bool row_prepend_blank(table_row *row);

bool rows_equal(const table_row *a, const table_row *b);
void row_free(table_row *row);

/* Blank past the end of the row. */
static inline table_field row_field(const table_row *row, size_t column) {
    return column < row->count ? row->fields[column] : (table_field){"", 0, false};
}

static inline table_field text_field(const char *text) {
    return (table_field){text, (uint32_t)strlen(text), false};
}

static inline bool fields_equal(table_field a, table_field b) {
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

/* Compares without regard to the case of ASCII letters, in any locale. */
bool fields_match(table_field a, table_field b);

/* Whether the field matches one of these words, which are separated by single spaces. */
bool field_is_one_of(table_field field, const char *words);

/* Whether the field opens a Python or JSON dictionary, as NetworkX writes after an edge. */
bool field_is_dictionary(table_field field);

/* The arguments for "%.*s" in a message. */
#define SHOW_FIELD(field)                                                                                    \
    (int)((field).length < SHOWN_FIELD_BYTES ? (field).length : (uint32_t)SHOWN_FIELD_BYTES), (field).text

#endif
