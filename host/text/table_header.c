/* Finds a table's header. Taking data for a header or a title loses it, so weak signs need support from the
 * rows below. */
#include <inttypes.h>

#include "base/ascii.h"
#include "text/number.h"
#include "text/table_sample.h"

/* Bounds the work on wide tables. */
enum { INSPECTED_COLUMNS = 16, NAME_COLUMNS = 2 };

static size_t inspected(const table_row *row) {
    return row->count < INSPECTED_COLUMNS ? row->count : INSPECTED_COLUMNS;
}

static bool is_number(const table_sample *sample, table_field field) {
    return number_form_of(field, sample->separator) != NUMBER_NONE || field_is_dictionary(field);
}

static bool has_number(const table_sample *sample, const table_row *row) {
    for (size_t column = 0; column < inspected(row); column++)
        if (is_number(sample, row->fields[column])) return true;
    return false;
}

/* Names may be numbers by chance, so all must be. Among values, a few bad ones get their own error later. */
static bool is_numeric_below(const table_sample *sample, size_t index, size_t column) {
    if (index + 1 >= sample->count || !is_number(sample, row_field(&sample->rows[index + 1], column)))
        return false;
    size_t filled = 0;
    size_t numbers = sample_count_numbers(sample, index + 1, column, &filled);
    for (size_t i = index + 1; i < sample->count; i++)
        filled -= rows_equal(&sample->rows[i], &sample->rows[index]) && column < sample->rows[i].count;
    return column < NAME_COLUMNS ? numbers >= filled : 2 * numbers >= filled;
}

const char *missing_spelling(size_t index) {
    static const char *const spellings[] = {"NULL", "null", "Null", "\\N", "NA",   "N/A",   "n/a",
                                            "#N/A", "<NA>", "NaN",  "nan", "None", "(null)"};
    return index < sizeof spellings / sizeof *spellings ? spellings[index] : NULL;
}

bool is_missing_value(table_field field) {
    for (size_t i = 0; field.length < sizeof "(null)" && missing_spelling(i); i++)
        if (fields_equal(field, text_field(missing_spelling(i)))) return true;
    return false;
}

bool is_column_name(table_field field) {
    if (field.length == 0 || ascii_is_digit(field.text[0]) || is_missing_value(field) ||
        field_is_one_of(field, "na n/a #n/a <na> nan -nan null none nil inf +inf -inf infinity true false"))
        return false;
    for (uint32_t i = 0; i < field.length; i++)
        if (is_letter_byte(field.text[i])) return true;
    return false;
}

static bool is_text_above_numbers(const table_sample *sample, size_t index) {
    const table_row *row = &sample->rows[index];
    for (size_t column = 0; column < inspected(row); column++)
        if (is_column_name(row->fields[column]) && is_numeric_below(sample, index, column)) return true;
    return false;
}

static bool share_a_field(const table_row *a, const table_row *b) {
    for (size_t i = 0; i < inspected(a); i++)
        for (size_t j = 0; j < inspected(b); j++)
            if (a->fields[i].length > 0 && fields_equal(a->fields[i], b->fields[j])) return true;
    return false;
}

static bool recurs_below(const table_sample *sample, size_t index) {
    const table_row *row = &sample->rows[index];
    for (size_t i = index + 1; i < sample->count; i++)
        if (!rows_equal(row, &sample->rows[i]) && share_a_field(row, &sample->rows[i])) return true;
    return false;
}

static bool most_below_are_alike(const table_sample *sample, size_t index, const header_judge *judge) {
    size_t alike = 0;
    for (size_t i = index + 1; i < sample->count; i++)
        alike += judge->judge(&sample->rows[i], judge->context) != WORDS_NONE;
    return 2 * alike > sample->count - index - 1;
}

/* Whether a row above row `index` has the shape of the rows below it. */
static bool could_be_data(const table_sample *sample, const table_row *row, size_t index) {
    const table_row *below = &sample->rows[index + 1 < sample->count ? index + 1 : index];
    if (row->count < 2 || (row->count != sample->rows[index].count && row->count != below->count))
        return false;
    for (size_t column = NAME_COLUMNS; column < inspected(row); column++)
        if (!is_number(sample, row->fields[column]) && is_numeric_below(sample, index, column)) return false;
    return true;
}

static const table_row *data_above(const table_sample *sample, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (could_be_data(sample, &sample->rows[i], index)) return &sample->rows[i];
    return NULL;
}

/* Above a header that is only a guess, at most one title line may split into fields. */
static bool only_titles_above(const table_sample *sample, size_t index) {
    size_t split = 0;
    for (size_t i = 0; i < index; i++) {
        if (sample->rows[i].count >= 2 && (++split > 1 || recurs_below(sample, i))) return false;
    }
    return !data_above(sample, index);
}

static bool is_sure(const table_row *row, const header_judge *judge) {
    return row->count >= 2 && judge->judge(row, judge->context) == WORDS_SURE;
}

/* A title such as "Links from A to B" holds column names too, so the row below it has the last word. */
static bool is_sure_header(const table_sample *sample, size_t index, const header_judge *judge) {
    const table_row *row = &sample->rows[index];
    return is_sure(row, judge) &&
           !(index + 1 < sample->count && row[1].count != row->count && is_sure(row + 1, judge));
}

static header_reason weak_reason(const table_sample *sample, size_t index, const header_judge *judge) {
    const table_row *row = &sample->rows[index];
    if (row->count < 2 || index + 1 == sample->count || has_number(sample, row) ||
        recurs_below(sample, index) || !only_titles_above(sample, index))
        return HEADER_NONE;
    if (fields_equal(row->fields[0], row->fields[1])) return HEADER_NONE; /* a self-loop */
    if (is_text_above_numbers(sample, index)) return HEADER_ABOVE_NUMBERS;
    if (judge->judge(row, judge->context) == WORDS_LIKELY && !most_below_are_alike(sample, index, judge))
        return HEADER_LIKELY;
    return HEADER_NONE;
}

/* Prose has spaces too, as in "# child to parent", so there it takes a bare pair of names. */
static bool comment_is_header(const table_sample *sample, const header_judge *judge) {
    const table_row *comment = &sample->comment;
    return sample->count > 0 && comment->count == sample->rows[0].count &&
           (sample->separator != ' ' || comment->count == 2) && is_sure(comment, judge);
}

gembed_status sample_find_header(const table_sample *sample, const text_source *text,
                                 const header_judge *judge, bool ordered, header_reason *reason,
                                 size_t *index, gembed_error *err) {
    size_t searched = sample->count < MAX_TITLE_ROWS + 1 ? sample->count : MAX_TITLE_ROWS + 1;
    for (*index = 0; *index < searched; ++*index) {
        if (!is_sure_header(sample, *index, judge)) continue;
        *reason = HEADER_SURE;
        const table_row *data = ordered ? NULL : data_above(sample, *index);
        if (!data) return GEMBED_OK;
        return BAD_LINE(text, sample->rows[*index].line, err,
                        "this looks like a header, but line %" PRIu64
                        " looks like data; pass --header to start here, or --no-header to read every line",
                        data->line);
    }
    *reason = HEADER_IN_COMMENT;
    if (comment_is_header(sample, judge)) return GEMBED_OK;
    for (*index = 0; *index < searched; ++*index) {
        *reason = weak_reason(sample, *index, judge);
        if (*reason != HEADER_NONE) return GEMBED_OK;
    }
    *index = 0;
    while (*index < searched && sample->rows[*index].count < 2) ++*index;
    *reason = ordered && *index < searched ? HEADER_ORDERED : HEADER_NONE;
    return GEMBED_OK;
}
