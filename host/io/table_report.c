/* A table's numbers, whose decimal mark only the whole file can settle, and the account of how it was read.
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/monitor.h"
#include "io/table.h"

gembed_status table_number(table_reader *table, table_field field, const char *what, const char *advice,
                           double *value, gembed_error *err) {
    number_form form = number_form_of(field, table->separator);
    if (form == NUMBER_NONE)
        return BAD_LINE(&table->text, table->row.line, err, "the %s \"%.*s\" is not a finite number; %s",
                        what, SHOW_FIELD(field), advice);
    if (!number_value(field, table->c_locale, value))
        return BAD_LINE(&table->text, table->row.line, err, "the %s \"%.*s\" is out of range; %s", what,
                        SHOW_FIELD(field), advice);
    number_example *example = &table->numbers[form];
    if (!example->line) {
        example->line = table->row.line;
        snprintf(example->text, sizeof example->text, "%.*s", SHOW_FIELD(field));
    }
    return GEMBED_OK;
}

static bool saw(const table_reader *table, number_form form) {
    return table->numbers[form].line != 0;
}

static gembed_status refuse_thousands(const table_reader *table, number_form doubtful, number_form other,
                                      gembed_error *err) {
    const number_example *numbers = table->numbers;
    return BAD_LINE(&table->text, numbers[doubtful].line, err,
                    "\"%s\" may be a fraction or thousands, beside \"%s\" on line %" PRIu64
                    "; write the numbers with decimal points and no thousands separator",
                    numbers[doubtful].text, numbers[other].text, numbers[other].line);
}

static void warn_of_thousands(const table_reader *table, number_form doubtful) {
    monitor_note(table->monitor,
                 "%s:%" PRIu64 ": \"%s\" is read as a fraction; if it means thousands, remove the mark",
                 table->text.bytes.name, table->numbers[doubtful].line, table->numbers[doubtful].text);
}

/* Semicolons come from places that write decimal commas. Elsewhere "1,234" among whole numbers is suspect. */
static gembed_status check_decimal_marks(const table_reader *table, gembed_error *err) {
    const number_form comma = NUMBER_COMMA_OR_THOUSANDS;
    const number_form point = NUMBER_POINT_OR_THOUSANDS;
    bool semicolons = table->separator == ';';
    if (saw(table, comma) && saw(table, NUMBER_POINT))
        return refuse_thousands(table, comma, NUMBER_POINT, err);
    if (saw(table, point) && saw(table, NUMBER_COMMA))
        return refuse_thousands(table, point, NUMBER_COMMA, err);
    if (saw(table, comma) && saw(table, point)) return refuse_thousands(table, comma, point, err);
    if (saw(table, comma) && !saw(table, NUMBER_COMMA)) {
        if (saw(table, NUMBER_WHOLE) && !semicolons) return refuse_thousands(table, comma, NUMBER_WHOLE, err);
        warn_of_thousands(table, comma);
    }
    if (saw(table, point) && !saw(table, NUMBER_POINT) && saw(table, NUMBER_WHOLE) && semicolons)
        warn_of_thousands(table, point);
    return GEMBED_OK;
}

gembed_status table_finish(const table_reader *table, gembed_error *err) {
    if (table->comments_like_data > 0)
        monitor_note(table->monitor,
                     "%s:%" PRIu64 ": skipped as a comment, but looks like data (%" PRIu64
                     " in all); pass --comment '' if names start with one of %s",
                     table->text.bytes.name, table->first_comment_like_data, table->comments_like_data,
                     table->comment_marks);
    if (table->spanning_rows_like_data > table->spanning_rows / 2)
        monitor_note(table->monitor,
                     "warning: %s:%" PRIu64 ": a quoted field takes in lines that look like rows (%" PRIu64
                     " such in all); pass --no-quotes if the quotes are plain text",
                     table->text.bytes.name, table->first_spanning_row, table->spanning_rows_like_data);
    return check_decimal_marks(table, err);
}

void table_summarize(const table_reader *table, summary *line) {
    const char *separator = table_separator_name(table->separator);
    if (table->rival_separator)
        summary_add(line, "separated by %s (%s fit too: see --separator)", separator,
                    table_separator_name(table->rival_separator));
    else
        summary_add(line, "separated by %s", separator);
    if (table->tuples) summary_add(line, "rows in brackets");
    if (table->header_reason == HEADER_NONE)
        summary_add(line, "no header");
    else
        summary_add(line, "header on line %" PRIu64, table->header.line);
    if (saw(table, NUMBER_COMMA) || saw(table, NUMBER_COMMA_OR_THOUSANDS))
        summary_add(line, "decimal commas");
    summary_count(line, table->title_rows, "title line", "skipped");
    summary_count(line, table->repeated_headers, "repeated header", "skipped");
}
