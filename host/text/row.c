#include "text/row.h"

#include <stdlib.h>

#include "base/ascii.h"
#include "base/memory.h"

enum { FIRST_DICTIONARY_COLUMN = 2 };

static bool is_padding(char c, char separator) {
    return c == ' ' || (c == '\t' && separator != '\t');
}

static char *skip_padding(char *at, char separator) {
    while (is_padding(*at, separator)) at++;
    return at;
}

static table_field trimmed(const char *start, const char *stop, char separator) {
    while (stop > start && is_padding(stop[-1], separator)) stop--;
    return (table_field){start, (uint32_t)(stop - start), false};
}

static bool opens_dictionary(const char *at) {
    return at[0] == '{' && (at[1] == '}' || at[1] == '\'' || at[1] == '"');
}

/* Where an unquoted field ends. A dictionary holds spaces and commas, and nothing follows it. */
static char *plain_field_end(char *at, char separator, size_t column) {
    if (column >= FIRST_DICTIONARY_COLUMN && opens_dictionary(at) && (separator == ' ' || separator == ','))
        return rawmemchr(at, '\n');
    char other = separator == ' ' ? '\t' : separator;
    while (*at != separator && *at != other && *at != '\n') at++;
    return at;
}

static bool ends_field(const char *at, char separator) {
    while (separator != ' ' && is_padding(*at, separator)) at++;
    return *at == separator || *at == '\n' || (separator == ' ' && *at == '\t');
}

/* The quote that closes a field on its own line by RFC 4180, or NULL. */
static const char *closing_after_doubles(const char *inside, char separator) {
    const char *at = inside + strcspn(inside, "\"\n");
    while (at[0] == '"' && at[1] == '"') at += 2 + strcspn(at + 2, "\"\n");
    return *at == '"' && ends_field(at + 1, separator) ? at : NULL;
}

/* Spark and R write \" for a quote. The quote that closes such a field, or NULL if this is none. */
static const char *closing_after_backslashes(const char *inside, char separator) {
    bool escapes_quote = false;
    const char *at = inside;
    for (; *at != '"' && *at != '\n' && *at != '\t'; at++) {
        if (*at != '\\' || (at[1] != '"' && at[1] != '\\')) continue;
        at++;
        escapes_quote |= *at == '"';
    }
    if (!escapes_quote || *at != '"' || !ends_field(at + 1, separator)) return NULL;
    const char *standard = closing_after_doubles(inside, separator);
    return standard && standard > at ? NULL : at;
}

static char *find_closing(table_row *row, char *inside, const char *end, char separator) {
    char *closing = memchr(inside, '"', (size_t)(end - inside));
    const char *later = closing && closing[-1] == '\\' ? closing_after_backslashes(inside, separator) : NULL;
    row->has_escapes |= later != NULL;
    if (later) return inside + (later - inside);
    for (; closing && closing[1] == '"'; closing = memchr(closing + 2, '"', (size_t)(end - closing - 2)))
        row->has_escapes = true;
    return closing;
}

/* Between spaces a quote is often a word itself, so it must enclose a word or a phrase, on one line. */
static bool encloses_words(const char *inside, const char *closing) {
    return closing && closing > inside && !is_padding(*inside, ' ') && !is_padding(closing[-1], ' ') &&
           !memchr(inside, '\n', (size_t)(closing - inside)) && ends_field(closing + 1, ' ');
}

/* Reads the field whose opening quote is at `*at`. Text such as `"Weird Al" Yankovic` only looks quoted, and
 * is taken as it stands if no separator or line break makes that doubtful. */
static row_outcome split_quoted(table_row *row, char **at, const char *end, char separator,
                                table_field *field) {
    char *inside = *at + 1;
    char *closing = find_closing(row, inside, end, separator), *after = NULL;
    if (!closing && separator != ' ') return ROW_OPEN_QUOTE;
    if (separator == ' ' ? encloses_words(inside, closing) : ends_field(closing + 1, separator)) {
        after = separator == ' ' ? closing + 1 : skip_padding(closing + 1, separator);
        *field = (table_field){inside, (uint32_t)(closing - inside), true};
        for (const char *c = inside; c < closing; c++) row->line_count += *c == '\n';
    } else {
        after = plain_field_end(*at, separator, 0);
        if (separator != ' ' && after < closing) return ROW_TEXT_AFTER_QUOTE;
        *field = trimmed(*at, after, separator);
    }
    *at = after;
    return ROW_SPLIT;
}

/* The line under the header of a table that Markdown or a database's shell drew. */
static bool is_ruled_line(const char *start) {
    const size_t length = strspn(start, "|-+: ,;\t");
    return start[length] == '\n' && memmem(start, length, "--", 2);
}

static row_outcome grow(table_row *row) {
    if (row->capacity >= MAX_COLUMNS) return ROW_TOO_WIDE;
    size_t capacity = row->capacity ? 2 * row->capacity : 4;
    table_field *fields = reallocate(row->fields, capacity, sizeof *fields);
    if (!fields) return ROW_NO_MEMORY;
    row->fields = fields;
    row->capacity = capacity;
    return ROW_SPLIT;
}

row_outcome row_split(table_row *row, char *start, const char *end, char separator, quoting quotes) {
    row->count = row->width = 0;
    row->line_count = 1;
    row->start = start;
    row->has_escapes = false;
    for (char *at = start;; at++) {
        at = skip_padding(at, separator);
        row_outcome outcome = row->width == row->capacity ? grow(row) : ROW_SPLIT;
        if (outcome != ROW_SPLIT) return outcome;
        table_field *field = &row->fields[row->width];
        if (*at == '"' && quotes == QUOTES_ENCLOSE) {
            outcome = split_quoted(row, &at, end, separator, field);
            if (outcome != ROW_SPLIT) return outcome;
        } else {
            const char *first = at;
            at = plain_field_end(at, separator, row->width);
            *field = trimmed(first, at, separator);
        }
        row->width += field->length > 0 || separator != ' ';
        if (field->length > 0) row->count = row->width;
        if (*at == '\n') {
            row->next = at + 1;
            if ((separator == '|' ||
                 (strncmp(start, "---", 3) == 0 && row->count > 1 && row->fields[1].length >= 3)) &&
                is_ruled_line(start))
                row->count = 0;
            return ROW_SPLIT;
        }
    }
}

void row_unescape(table_row *row, char separator) {
    if (!row->has_escapes) return;
    for (size_t column = 0; column < row->count; column++) {
        table_field *field = &row->fields[column];
        if (!field->quoted) continue;
        char *text = row->start + (field->text - row->start);
        const char escape = closing_after_backslashes(text, separator) == text + field->length ? '\\' : '"';
        uint32_t length = 0;
        for (uint32_t at = 0; at < field->length; at++) {
            at += text[at] == escape && (text[at + 1] == '"' || text[at + 1] == escape);
            text[length++] = text[at];
        }
        field->length = length;
    }
}

bool row_prepend_blank(table_row *row) {
    if (row->width >= row->capacity && grow(row) != ROW_SPLIT) return false;
    memmove(row->fields + 1, row->fields, row->width * sizeof *row->fields);
    row->fields[0] = text_field("");
    row->count++;
    row->width++;
    return true;
}

bool rows_equal(const table_row *a, const table_row *b) {
    if (a->count != b->count) return false;
    for (size_t column = 0; column < a->count; column++)
        if (!fields_equal(a->fields[column], b->fields[column])) return false;
    return true;
}

void row_free(table_row *row) {
    free(row->fields);
    *row = (table_row){0};
}

bool fields_match(table_field a, table_field b) {
    if (a.length != b.length) return false;
    for (uint32_t i = 0; i < a.length; i++)
        if (ascii_lower(a.text[i]) != ascii_lower(b.text[i])) return false;
    return true;
}

bool field_is_one_of(table_field field, const char *words) {
    while (*words) {
        table_field word = {words, (uint32_t)strcspn(words, " "), false};
        if (fields_match(field, word)) return true;
        words += word.length + (words[word.length] == ' ');
    }
    return false;
}

bool field_is_dictionary(table_field field) {
    return field.length >= 2 && opens_dictionary(field.text);
}
