#include "io/table_sample.h"

#include "base/error.h"
#include "io/number.h"

/* Gives a row that cannot be split no fields and one line. Returns false if memory runs out. */
static bool split_leniently(table_sample *sample, table_row *row, char *start, const char *end) {
    row_outcome outcome = row_split(row, start, end, sample->separator, sample->quotes);
    sample->too_wide |= outcome == ROW_TOO_WIDE;
    if (outcome != ROW_SPLIT) {
        row->count = 0;
        row->width = 0;
        row->line_count = 1;
        row->next = (char *)rawmemchr(start, '\n') + 1;
    }
    return outcome != ROW_NO_MEMORY;
}

gembed_status sample_take(table_sample *sample, const text_source *text, char separator,
                          const char *comment_marks, gembed_error *err) {
    sample->count = 0;
    sample->comment.count = 0;
    sample->too_wide = false;
    sample->separator = separator;
    uint64_t line = text->line;
    for (char *at = text->at; at < text->end && sample->count < SAMPLE_ROWS;) {
        at = line_content(at);
        char *mark = comment_mark(at, comment_marks);
        table_row *row = mark && sample->count == 0 ? &sample->comment : &sample->rows[sample->count];
        const char *end = mark ? (char *)rawmemchr(at, '\n') + 1 : text->end;
        if (!split_leniently(sample, row, mark ? mark + 1 : at, end)) return OUT_OF_MEMORY(err, "a row");
        row->line = line;
        line += row->line_count;
        bool empty = row->count == 0 && (row->width > 0 || separator == ' ');
        bool blank_in_any_dialect = at + strspn(at, " \t,;") + 1 == row->next;
        sample->count += !mark && !empty && !blank_in_any_dialect;
        at = row->next;
    }
    return GEMBED_OK;
}

void sample_free(table_sample *sample) {
    for (size_t i = 0; i < SAMPLE_ROWS; i++) row_free(&sample->rows[i]);
    row_free(&sample->comment);
}

size_t sample_count_numbers(const table_sample *sample, size_t first, size_t column, size_t *filled) {
    size_t numbers = 0;
    *filled = 0;
    for (size_t i = first; i < sample->count; i++) {
        table_field field = row_field(&sample->rows[i], column);
        *filled += field.length > 0;
        numbers += number_form_of(field, sample->separator) != NUMBER_NONE || field_is_dictionary(field);
    }
    return numbers;
}
