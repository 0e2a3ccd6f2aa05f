#include "read/path_layout.h"

#include "base/ascii.h"

enum { INSPECTED_COLUMNS = 64, SUSPECTED_BYTES = 8192 };

/* Paths that are copied from a web page have no-break spaces. These two give a space's bytes, or 0. */

static size_t first_space(const char *start, const char *end) {
    if (end - start >= 2 && memcmp(start, "\xc2\xa0", 2) == 0) return 2;
    return end - start >= 1 && memcmp(start, " ", 1) == 0;
}

static size_t last_space(const char *start, const char *end) {
    if (end - start >= 2 && memcmp(end - 2, "\xc2\xa0", 2) == 0) return 2;
    return end - start >= 1 && memcmp(end - 1, " ", 1) == 0;
}

static table_field trimmed(const char *start, const char *end) {
    while (first_space(start, end)) start += first_space(start, end);
    while (last_space(start, end)) end -= last_space(start, end);
    return (table_field){start, (uint32_t)(end - start), false};
}

path_separator path_separator_of(const char *option) {
    const table_field mark = trimmed(option, option + strlen(option));
    return (path_separator){mark, mark.length < strlen(option) && mark.length == 1 &&
                                      (strchr("-/.:,&+_", *mark.text) || is_letter_byte(*mark.text))};
}

const char *path_find_mark(path_separator separator, table_field text) {
    const char *end = text.text + text.length;
    for (const char *at = text.text;
         (at = memmem(at, (size_t)(end - at), separator.mark.text, separator.mark.length)); at++) {
        const char *after = at + separator.mark.length;
        if (!separator.needs_space || last_space(text.text, at) || first_space(after, end)) return at;
    }
    return NULL;
}

table_field path_take_part(path_separator separator, table_field *rest) {
    const char *start = rest->text, *end = start + rest->length, *mark = path_find_mark(separator, *rest);
    const char *after = mark ? mark + separator.mark.length : NULL;
    *rest = (table_field){after, after ? (uint32_t)(end - after) : 0, false};
    return trimmed(start, mark ? mark : end);
}

/* Google numbers its categories, and Shopify gives each a URI. */
uint32_t path_id_length(path_separator separator, table_field path) {
    const table_field first = path_take_part(separator, &(table_field){path.text, path.length, false});
    const char *end = first.text + first.length, *space = memchr(first.text, ' ', first.length);
    if (!space) return 0;
    const table_field id = trimmed(first.text, space), rest = trimmed(space, end);
    uint64_t number = 0;
    if (!whole_number(id, &number) && !memmem(id.text, id.length, "://", 3)) return 0;
    return rest.length > 2 && strchr("-:", *rest.text) && rest.text[1] == ' '
               ? (uint32_t)(rest.text + 2 - path.text)
               : 0;
}

/* A comma within a name, as in "Food, Beverages", has a space after it, and one between columns seldom has.
 */
static bool has_columns(const table_row *row, char separator, bool expected) {
    if (row->width < 2 || separator == '\t' || expected) return row->width >= 2;
    uint64_t id = 0;
    for (const char *at = row->start; at + 1 < row->next; at++)
        if (*at == separator && at[1] != ' ') return true;
    return whole_number(row->fields[0], &id);
}

static size_t count_split_rows(const table_sample *sample, bool expected) {
    size_t count = 0;
    for (size_t i = 0; i < sample->count; i++)
        count += has_columns(&sample->rows[i], sample->separator, expected);
    return count;
}

static gembed_status split_sample(table_reader *table, const gembed_read_options *options, table_field mark,
                                  gembed_error *err) {
    const char *marks = options->comment ? options->comment : "#%";
    table_sample *sample = table->sample;
    sample->quotes = options->no_quotes ? QUOTES_ARE_TEXT : QUOTES_ENCLOSE;
    if (options->separator)
        return sample_take(sample, &table->text, table_parse_separator(options->separator), marks, err);
    for (int expected = 0; expected <= (options->columns != NULL); expected++) {
        for (const char *candidate = "\t;,|"; *candidate; candidate++) {
            if (memchr(mark.text, *candidate, mark.length)) continue;
            const gembed_status status = sample_take(sample, &table->text, *candidate, marks, err);
            if (status != GEMBED_OK || 2 * count_split_rows(sample, expected) > sample->count) return status;
        }
    }
    return sample_take(sample, &table->text, '\t', marks, err);
}

static bool is_ancestor(path_separator separator, table_field ancestor, table_field path) {
    if (ancestor.length == 0 || ancestor.length >= path.length ||
        memcmp(ancestor.text, path.text, ancestor.length) != 0)
        return false;
    table_field rest = {path.text + ancestor.length, path.length - ancestor.length, false};
    return path_take_part(separator, &rest).length == 0;
}

gembed_status path_survey_take(table_reader *table, const gembed_read_options *options,
                               path_separator separator, path_survey *survey, gembed_error *err) {
    const gembed_status status = split_sample(table, options, separator.mark, err);
    if (status != GEMBED_OK) return status;
    const table_sample *sample = table->sample;
    *survey = (path_survey){.separator = sample->separator};
    for (size_t column = 0; column < INSPECTED_COLUMNS; column++) {
        size_t filled = 0, paths = 0;
        for (size_t i = 0; i < sample->count; i++) {
            const table_field field = row_field(&sample->rows[i], column);
            filled += field.length > 0;
            paths += path_find_mark(separator, field) != NULL;
        }
        if (filled > 0 && survey->filled++ == 0) survey->column = column;
        if (paths > 0 && survey->with_paths++ == 0) survey->column = column;
    }
    size_t ancestors = 0;
    for (size_t i = 0; i < sample->count; i++)
        ancestors += is_ancestor(separator, row_field(&sample->rows[i], 1), row_field(&sample->rows[i], 0));
    survey->lists_ancestors = ancestors > 0 && 2 * ancestors >= sample->count;
    return GEMBED_OK;
}

/* Most rows are paths, and unlike edges such as "a > b" they differ in length and share their starts. */
static bool holds_paths(const table_sample *sample, size_t column, path_separator separator) {
    size_t paths = 0, pairs = 0, like_the_last = 0;
    table_field last = text_field("");
    for (size_t i = 0; i < sample->count; i++) {
        table_field rest = row_field(&sample->rows[i], column);
        const uint32_t id = path_id_length(separator, rest);
        rest = (table_field){rest.text + id, rest.length - id, false};
        const table_field first = path_take_part(separator, &rest);
        like_the_last += fields_equal(first, last);
        last = first;
        paths += rest.text != NULL;
        pairs += rest.text && !path_find_mark(separator, rest);
    }
    return 2 * paths >= sample->count && pairs < sample->count && like_the_last > 0;
}

gembed_status paths_suspect(table_reader *table, const gembed_read_options *options, const char **option,
                            gembed_error *err) {
    static const char *const usual[] = {" > ", " >> ", " \xc2\xbb ", " / ", " :: ", "::", ">", "/", "\\"};
    const size_t window = (size_t)(table->text.end - table->text.at);
    *option = NULL;
    for (size_t i = 0; i < sizeof usual / sizeof *usual && !*option; i++) {
        if (!memmem(table->text.at, window < SUSPECTED_BYTES ? window : SUSPECTED_BYTES, usual[i],
                    strlen(usual[i])))
            continue;
        const path_separator separator = path_separator_of(usual[i]);
        path_survey survey;
        const gembed_status status = path_survey_take(table, options, separator, &survey, err);
        if (status != GEMBED_OK) return status;
        /* Without spaces round the mark, a second column is likelier to make an edge between two addresses.
         */
        if (survey.with_paths == 1 && !survey.lists_ancestors && (*usual[i] == ' ' || survey.filled == 1) &&
            holds_paths(table->sample, survey.column, separator))
            *option = usual[i];
    }
    return GEMBED_OK;
}
