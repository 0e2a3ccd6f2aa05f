#include "text/columns.h"

#include "base/ascii.h"
#include "base/error.h"

static bool word_continues(char previous, char c) {
    if (ascii_is_digit(previous) || ascii_is_digit(c)) return ascii_is_digit(previous) && ascii_is_digit(c);
    return is_letter_byte(c) && !(ascii_is_lower(previous) && ascii_is_upper(c));
}

column_name split_words(table_field field) {
    column_name name = {.count = 0};
    for (uint32_t at = 0; at < field.length;) {
        uint32_t start = at++;
        if (!is_letter_byte(field.text[start]) && !ascii_is_digit(field.text[start])) continue;
        if (name.count == MAX_WORDS) return (column_name){.count = 0};
        while (at < field.length && word_continues(field.text[at - 1], field.text[at])) at++;
        name.words[name.count++] = (table_field){field.text + start, at - start, false};
        name.has_digits |= ascii_is_digit(field.text[start]);
    }
    return name;
}

column_name words_without(const column_name *name, const char *words) {
    column_name rest = {.has_digits = name->has_digits};
    for (size_t i = 0; i < name->count; i++)
        if (!field_is_one_of(name->words[i], words)) rest.words[rest.count++] = name->words[i];
    return rest;
}

bool holds_word(const column_name *name, const char *words) {
    return words_without(name, words).count < name->count;
}

bool same_words(const column_name *a, const column_name *b) {
    if (a->count != b->count) return false;
    for (size_t i = 0; i < a->count; i++)
        if (!fields_match(a->words[i], b->words[i])) return false;
    return true;
}

size_t first_named_column(const table_row *header) {
    size_t column = 0;
    for (; column + 2 < header->count; column++) {
        column_name name = split_words(header->fields[column]);
        if (header->fields[column].length > 0 && !holds_word(&name, "unnamed")) break;
    }
    return column;
}

static bool add_choice(column_choice *choice, table_field name) {
    while (name.length > 0 && name.text[0] == ' ')
        name = (table_field){name.text + 1, name.length - 1, false};
    while (name.length > 0 && name.text[name.length - 1] == ' ') name.length--;
    uint64_t number = 0;
    bool by_number = whole_number(name, &number);
    if (choice->count == MAX_CHOSEN || name.length == 0 ||
        (by_number && (number < 1 || number > MAX_COLUMNS)))
        return false;
    for (size_t i = 0; i < choice->count; i++)
        if (fields_match(choice->names[i], name)) return false;
    choice->names[choice->count] = name;
    choice->numbers[choice->count++] = by_number ? number : 0;
    choice->by_name |= !by_number;
    return true;
}

gembed_status column_choice_parse(const gembed_read_options *options, const char *form, size_t max,
                                  column_choice *choice, gembed_error *err) {
    *choice = (column_choice){.count = 0};
    if (!options->columns) return GEMBED_OK;
    bool valid = true;
    for (const char *at = options->columns; valid; at++) {
        size_t length = strcspn(at, ",");
        valid = add_choice(choice, (table_field){at, (uint32_t)length, false});
        at += length;
        if (!*at) break;
    }
    if (!valid || choice->count < (max > 1 ? 2 : 1) || choice->count > max)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--columns: expected %s as %s from 1, got \"%s\"", form,
                       max > 1 ? "different names or numbers" : "a name or a number", options->columns);
    if (choice->by_name && options->header == GEMBED_HEADER_ABSENT)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--columns: with --no-header, give the columns by number");
    return GEMBED_OK;
}

static size_t find_chosen(const column_choice *choice, size_t i, const table_row *header) {
    if (choice->numbers[i]) return choice->numbers[i] - 1;
    size_t found = NO_COLUMN;
    for (size_t column = 0; column < header->count; column++) {
        if (fields_equal(header->fields[column], choice->names[i])) return column;
        if (found == NO_COLUMN && fields_match(header->fields[column], choice->names[i])) found = column;
    }
    return found;
}

header_words column_choice_judge(const column_choice *choice, const table_row *row) {
    for (size_t i = 0; i < choice->count; i++)
        if (find_chosen(choice, i, row) == NO_COLUMN) return WORDS_NONE;
    return WORDS_SURE;
}

size_t widest_sample_row(const table_reader *table) {
    size_t widest = 0;
    for (size_t i = table->first_sample_row; i < table->sample->count; i++)
        if (table->sample->rows[i].count > widest) widest = table->sample->rows[i].count;
    return widest;
}

gembed_status column_choice_find(const table_reader *table, const column_choice *choice,
                                 size_t found[MAX_CHOSEN], gembed_error *err) {
    for (size_t i = 0; i < MAX_CHOSEN; i++) found[i] = NO_COLUMN;
    uint64_t line = table->header.count ? table->header.line : table->sample->rows[0].line;
    for (size_t i = 0; i < choice->count; i++) {
        found[i] = find_chosen(choice, i, &table->header);
        if (found[i] >= table->header.count && found[i] >= widest_sample_row(table)) {
            summary names = {""};
            for (size_t column = 0; column < table->header.count && column < SAMPLE_ROWS; column++)
                summary_add(&names, "\"%.*s\"", SHOW_FIELD(table->header.fields[column]));
            return BAD_LINE(&table->text, line, err, "--columns: there is no column \"%.*s\"%s%s",
                            SHOW_FIELD(choice->names[i]), *names.text ? " among " : "", names.text);
        }
    }
    if (found[0] == found[1] || found[0] == found[2] || (choice->count > 1 && found[1] == found[2]))
        return BAD_LINE(&table->text, line, err, "--columns: one column is chosen twice");
    return GEMBED_OK;
}

size_t first_filled_column(const table_reader *table) {
    size_t widest = widest_sample_row(table);
    size_t column = 0;
    for (size_t filled = 0; column + 2 < widest; column++) {
        sample_count_numbers(table->sample, 0, column, &filled);
        if (filled > 0) break;
    }
    return column;
}
