#include "text/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/ascii.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "data/names.h"

void summary_add(summary *line, const char *format, ...) {
    char clause[sizeof line->text];
    va_list arguments;
    va_start(arguments, format);
    format_line(clause, sizeof clause, format, arguments);
    va_end(arguments);
    size_t used = strlen(line->text);
    if (snprintf(line->text + used, sizeof line->text - used, "%s%s", used ? ", " : "", clause) < 0)
        line->text[used] = '\0';
}

void summary_count(summary *line, uint64_t count, const char *noun, const char *fate) {
    if (count > 0) summary_add(line, "%" PRIu64 " %s%s %s", count, noun, count == 1 ? "" : "s", fate);
}

enum { SAMPLE_BYTES = 1 << 20 };

static const struct {
    const char *option;
    const char *plural;
    char character;
} separators[] = {{"tab", "tabs", '\t'},
                  {"\\t", "tabs", '\t'},
                  {"space", "spaces", ' '},
                  {"comma", "commas", ','},
                  {"semicolon", "semicolons", ';'},
                  {"pipe", "pipes", '|'}};

const char *table_separator_name(char separator) {
    for (size_t i = 0; i < sizeof separators / sizeof *separators; i++)
        if (separators[i].character == separator) return separators[i].plural;
    return "the given character";
}

static bool can_separate(char c) {
    return c != '\0' && (unsigned char)c < 0x80 && !strchr("\"\r\n", c);
}

char table_parse_separator(const char *option) {
    for (size_t i = 0; i < sizeof separators / sizeof *separators; i++)
        if (strcmp(option, separators[i].option) == 0) return separators[i].character;
    return (char)(can_separate(option[0]) && option[1] == '\0' ? option[0] : 0);
}

gembed_status table_options_check(const gembed_read_options *options, gembed_error *err) {
    for (size_t i = 0; i < options->table_count; i++) {
        const gembed_table *table = options->tables ? options->tables[i] : NULL;
        if (!table || table->struct_size < sizeof *table || !table->title)
            return FAILURE(err, GEMBED_ERROR_ARGUMENT, "tables[%zu] needs its struct_size and a title", i);
    }
    if (options->separator && !table_parse_separator(options->separator))
        return FAILURE(
            err, GEMBED_ERROR_ARGUMENT,
            "--separator: expected tab, space, comma, semicolon, pipe or one ASCII character, got \"%s\"",
            options->separator);
    for (const char *mark = options->comment; mark && *mark; mark++)
        if (*mark <= ' ' || *mark > '~')
            return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                           "--comment: expected visible ASCII characters, got \"%s\"", options->comment);
    if ((unsigned)options->header > GEMBED_HEADER_ABSENT)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "the header option is not a gembed_header");
    return options->encoding ? encoding_check(options->encoding, err) : GEMBED_OK;
}

static gembed_status open_text(table_reader *table, const char *path, const char *content,
                               const char *encoding, const gembed_monitor *monitor, gembed_error *err) {
    *table = (table_reader){.monitor = monitor};
    table->c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    table->sample = allocate_zeroed(1, sizeof *table->sample);
    if (!table->c_locale || !table->sample) return OUT_OF_MEMORY(err, "reading");
    gembed_status status = text_source_open(&table->text, path, content, encoding, monitor, err);
    if (status == GEMBED_OK && table->text.at < table->text.end)
        table->text.at = line_content(table->text.at);
    return status;
}

gembed_status table_open(table_reader *table, const char *path, const char *encoding,
                         const gembed_monitor *monitor, gembed_error *err) {
    return open_text(table, path, NULL, encoding, monitor, err);
}

const gembed_table *table_in_memory(const gembed_read_options *options, const char *path) {
    for (size_t i = 0; i < options->table_count; i++)
        if (strcmp(options->tables[i]->title, path) == 0) return options->tables[i];
    return NULL;
}

gembed_status table_open_input(table_reader *table, const char *path, gembed_read_options *options,
                               const gembed_monitor *monitor, gembed_error *err) {
    const gembed_table *held = table_in_memory(options, path);
    if (!held) return table_open(table, path, options->encoding, monitor, err);
    options->separator = ",";
    options->comment = "";
    options->no_quotes = false;
    options->header = held->has_header ? GEMBED_HEADER_PRESENT : GEMBED_HEADER_ABSENT;
    return open_text(table, path, held->text ? held->text : "", NULL, monitor, err);
}

static void skip_line(text_source *text) {
    text->at = (char *)rawmemchr(text->at, '\n') + 1;
    text->line++;
}

/* Skips to a line within the window. */
static void skip_to(table_reader *table, const char *place) {
    text_source *text = &table->text;
    while (text->at < text->end && (char *)rawmemchr(text->at, '\n') < place) {
        table->comment_lines += comment_mark(line_content(text->at), table->comment_marks) != NULL;
        skip_line(text);
    }
}

/* Excel's "sep=;" line, which may be quoted. Returns its separator, or 0. */
static char take_separator_line(text_source *text) {
    if (text->at == text->end) return 0;
    const char *at = text->at + (*text->at == '"');
    if (strncmp(at, "sep=", 4) != 0 || !can_separate(at[4]) || at[5 + strspn(at + 5, "\",; \t")] != '\n')
        return 0;
    skip_line(text);
    return at[4];
}

/* Widens the window until it holds enough rows to judge by, however many comments come first. */
static gembed_status load_sample(table_reader *table, gembed_error *err) {
    text_source *text = &table->text;
    for (;;) {
        gembed_status status = sample_take(table->sample, text, ' ', table->comment_marks, err);
        if (status != GEMBED_OK || text->finished || table->sample->count == SAMPLE_ROWS) return status;
        if (text->end - text->at >= SAMPLE_BYTES) {
            const char *first_row = table->sample->count ? table->sample->rows[0].start : text->end;
            if (first_row - text->at < SAMPLE_BYTES / 2) return GEMBED_OK;
            skip_to(table, first_row);
        }
        status = text_source_extend(text, err);
        if (status != GEMBED_OK) return status;
    }
}

static gembed_status keep_header(table_reader *table, const table_row *found, gembed_error *err) {
    size_t length = (size_t)(found->next - found->start);
    table->header_text = allocate(length, 1);
    if (!table->header_text) return OUT_OF_MEMORY(err, "the header");
    memcpy(table->header_text, found->start, length);
    if (row_split(&table->header, table->header_text, table->header_text + length, table->separator,
                  table->quotes) != ROW_SPLIT)
        return OUT_OF_MEMORY(err, "the header");
    row_unescape(&table->header, table->separator);
    table->header.line = found->line;
    return GEMBED_OK;
}

gembed_status table_take_header(table_reader *table, size_t index, header_reason reason, gembed_error *err) {
    const table_row *found = &table->sample->rows[index];
    table->header_reason = reason;
    table->title_rows = index;
    table->first_sample_row = index + 1;
    skip_to(table, found->start);
    table->text.at = found->next;
    table->text.line += found->line_count;
    return keep_header(table, found, err);
}

static gembed_status take_header(table_reader *table, const header_judge *judge, bool ordered,
                                 gembed_error *err) {
    size_t index = 0;
    gembed_status status =
        sample_find_header(table->sample, &table->text, judge, ordered, &table->header_reason, &index, err);
    if (status != GEMBED_OK || table->header_reason == HEADER_NONE) return status;
    if (table->header_reason == HEADER_IN_COMMENT) return keep_header(table, &table->sample->comment, err);
    return table_take_header(table, index, table->header_reason, err);
}

gembed_status table_begin(table_reader *table, const gembed_read_options *options, header_judge judge,
                          gembed_error *err) {
    table->comment_marks = options->comment ? options->comment : "#%";
    char separator = take_separator_line(&table->text);
    if (options->separator) separator = table_parse_separator(options->separator);
    table_sample *sample = table->sample;
    table->quotes = sample->quotes = options->no_quotes ? QUOTES_ARE_TEXT : QUOTES_ENCLOSE;
    gembed_status status = load_sample(table, err);
    if (status != GEMBED_OK) return status;
    table->tuples = judge.allows_tuples && sample_holds_tuples(sample);
    for (size_t i = 0; table->tuples && i < sample->count; i++) unwrap_tuple(sample->rows[i].start, true);
    status = separator ? sample_take(sample, &table->text, separator, table->comment_marks, err)
                       : sample_choose_separator(sample, &table->text, table->comment_marks, &judge,
                                                 &table->rival_separator, err);
    table->separator = sample->separator;
    if (status == GEMBED_OK && judge.judge && options->header != GEMBED_HEADER_ABSENT)
        status = take_header(table, &judge, options->header == GEMBED_HEADER_PRESENT, err);
    if (table->first_sample_row < sample->count)
        table->usual_count = sample->rows[table->first_sample_row].count;
    return status;
}

/* Counts a comment, and notices one that may be a row whose first name starts with the mark: a hashtag. */
static gembed_status skip_comment(table_reader *table, char *mark, gembed_error *err) {
    table_row *row = &table->row;
    table->comment_lines++;
    if (table->text.line != table->header.line && (is_letter_byte(mark[1]) || ascii_is_digit(mark[1]))) {
        row_outcome outcome =
            row_split(row, mark, (char *)rawmemchr(mark, '\n') + 1, table->separator, table->quotes);
        if (outcome == ROW_NO_MEMORY) return OUT_OF_MEMORY(err, "a row");
        bool like_data = outcome == ROW_SPLIT && row->count >= 2 &&
                         (row->count == table->usual_count || table->usual_count == 0);
        if (like_data && table->comments_like_data++ == 0) table->first_comment_like_data = table->text.line;
    }
    skip_line(&table->text);
    return GEMBED_OK;
}

/* Two stray quotes enclose whole rows, which a note of several lines resembles only by chance. */
static void count_spanning_row(table_reader *table) {
    const table_row *row = &table->row;
    bool like_data = true;
    size_t fields = 1;
    for (const char *at = row->start; at < row->next; at++) {
        fields += *at == table->separator;
        if (*at != '\n') continue;
        like_data &= fields >= row->width;
        fields = 1;
    }
    if (table->spanning_rows++ == 0) table->first_spanning_row = table->text.line;
    table->spanning_rows_like_data += like_data;
}

#define QUOTE_ADVICE "write a quote within a name as \"\", or pass --no-quotes if the file quotes no field"

static gembed_status split_next_row(table_reader *table, gembed_error *err) {
    text_source *text = &table->text;
    row_outcome outcome;
    if (table->tuples) unwrap_tuple(text->at, true);
    while ((outcome = row_split(&table->row, text->at, text->end, table->separator, table->quotes)) ==
           ROW_OPEN_QUOTE) {
        if (text->finished || text->end - text->at > MAX_LINE_BYTES)
            return BAD_LINE(text, text->line, err, "a quote is not closed%s; " QUOTE_ADVICE,
                            text->finished ? "" : " within the limit of 16 MiB");
        const size_t doubled = 2 * (size_t)(text->end - text->at); /* since each try starts over */
        gembed_status status = text_source_extend(text, err);
        if (status != GEMBED_OK) return status;
        text_source_read_ahead(text, doubled < MAX_LINE_BYTES ? doubled : MAX_LINE_BYTES);
    }
    if (outcome == ROW_NO_MEMORY) return OUT_OF_MEMORY(err, "a row");
    if (outcome == ROW_TOO_WIDE)
        return BAD_LINE(text, text->line, err, "more than the limit of 1,048,576 columns");
    if (outcome == ROW_TEXT_AFTER_QUOTE)
        return BAD_LINE(text, text->line, err, "a quote is not closed where its field ends; " QUOTE_ADVICE);
    if (table->row.line_count > 1) count_spanning_row(table);
    row_unescape(&table->row, table->separator);
    table->row.line = text->line;
    text->line += table->row.line_count;
    text->at = table->row.next;
    return GEMBED_OK;
}

/* Files that were joined together repeat their header. */
static bool repeats_header(const table_reader *table) {
    return table->row.count == table->header.count && table->header_reason != HEADER_ORDERED &&
           table->header_reason != HEADER_IN_COMMENT && rows_equal(&table->row, &table->header);
}

gembed_status table_next(table_reader *table, const table_row **row, gembed_error *err) {
    text_source *text = &table->text;
    gembed_status status = GEMBED_OK;
    *row = NULL;
    while (status == GEMBED_OK && !*row) {
        if (text->at == text->end) status = text_source_extend(text, err);
        if (status != GEMBED_OK || text->at == text->end) break;
        text->at = line_content(text->at);
        char *mark = comment_mark(text->at, table->comment_marks);
        status = mark ? skip_comment(table, mark, err) : split_next_row(table, err);
        if (status != GEMBED_OK || mark || table->row.count == 0) continue;
        if (repeats_header(table))
            table->repeated_headers++;
        else
            *row = &table->row;
    }
    return status;
}

gembed_status table_check_name(const table_reader *table, table_field name, gembed_error *err) {
    if (name.length > MAX_NAME_BYTES)
        return BAD_LINE(&table->text, table->row.line, err,
                        "the name \"%.*s...\" is longer than the limit of 4,096 bytes", SHOW_FIELD(name));
    bool split_at_tabs = !name.quoted && (table->separator == '\t' || table->separator == ' ');
    if ((!split_at_tabs && memchr(name.text, '\t', name.length)) ||
        (name.quoted && memchr(name.text, '\n', name.length)))
        return BAD_LINE(&table->text, table->row.line, err,
                        "the name \"%.*s\" holds a tab or a line break; replace it, or pass --no-quotes if a "
                        "stray quote took it in",
                        SHOW_FIELD(name));
    return GEMBED_OK;
}

void table_close(table_reader *table) {
    text_source_close(&table->text);
    if (table->sample) sample_free(table->sample);
    if (table->c_locale) freelocale(table->c_locale);
    row_free(&table->header);
    row_free(&table->row);
    free(table->header_text);
    free(table->sample);
    *table = (table_reader){0};
}

/* A table's numbers, whose decimal mark only the whole file can settle, and the account of how it was
 * read. */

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
