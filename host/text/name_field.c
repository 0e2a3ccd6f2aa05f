#include "text/name_field.h"

#include <inttypes.h>

#include "base/ascii.h"
#include "base/monitor.h"
#include "text/number.h"
#include "text/text_source.h"

/* A spreadsheet shows a longer number as 1.23457E+11, and saves it so. */
enum { MAX_KEPT_DIGITS = 11 };

static const char months[] = "jan january feb february mar march apr april may jun june jul july aug august "
                             "sep sept september oct october nov november dec december";
static const char constants[] = "true false #n/a #name? #null! #num! #ref! #value! #div/0!";

static table_field after_any(table_field name, const char *skipped) {
    for (; name.length > 0 && strchr(skipped, *name.text); name.length--) name.text++;
    return name;
}

static bool starts_formula(table_field name) {
    name = after_any(name, " \t\r\n");
    return name.length > 0 && strchr("=+-@", *name.text);
}

/* Digits, and no word but a month or what may follow a number: 007, 1e5, 3/4, 9:30 pm, or the gene MARCH1. */
static bool is_number_or_date(table_field name) {
    bool has_digit = false;
    for (uint32_t at = 0; at < name.length;) {
        table_field word = {name.text + at, 0, false};
        while (at + word.length < name.length && is_letter_byte(word.text[word.length])) word.length++;
        if (word.length > 0 && !field_is_one_of(word, months) &&
            !(has_digit && field_is_one_of(word, "e t z am pm")))
            return false;
        has_digit |= ascii_is_digit(name.text[at]);
        at += word.length > 0 ? word.length : 1;
    }
    return has_digit;
}

/* Such a number keeps its spelling, and unmarked it still matches the ids in other sheets. */
static bool is_plain_integer(table_field name) {
    uint64_t value = 0;
    return whole_number(name, &value) && name.length <= MAX_KEPT_DIGITS &&
           (*name.text != '0' || name.length == 1);
}

bool spreadsheet_needs_mark(const char *name, size_t length) {
    const table_field whole = {name, (uint32_t)length, false}, bare = after_any(whole, "'");
    return starts_formula(bare) || field_is_one_of(bare, constants) ||
           (is_number_or_date(bare) && !is_plain_integer(bare));
}

table_field spreadsheet_unmarked(table_field cell) {
    if (cell.length < 2 || *cell.text != '\'' || !spreadsheet_needs_mark(cell.text + 1, cell.length - 1))
        return cell;
    return (table_field){cell.text + 1, cell.length - 1, cell.quoted};
}

void warn_of_formulas(const name_table *names, const char *advice, const gembed_monitor *monitor) {
    uint32_t count = 0, first = 0;
    for (uint32_t node = 0; node < names->count; node++) {
        const table_field name = {name_table_name(names, node), (uint32_t)name_table_length(names, node),
                                  false};
        if (starts_formula(name) && number_form_of(name, ',') == NUMBER_NONE && count++ == 0) first = node;
    }
    if (count > 0)
        monitor_note(monitor,
                     "warning: a spreadsheet would take %" PRIu32
                     " of the names for formulas, such as \"%.100s\"; %s",
                     count, name_table_name(names, first), advice);
}

static bool ends_with(const char *path, const char *end) {
    const size_t length = strlen(path), size = strlen(end);
    return length >= size && field_is_one_of((table_field){path + length - size, (uint32_t)size, false}, end);
}

void warn_of_tabs_in_csv(const char *path, const char *advice, const gembed_monitor *monitor) {
    if (ends_with(path, ".csv") || ends_with(path, ".csv.gz"))
        monitor_note(monitor, "warning: %s holds tabs, and not commas; %s", path, advice);
}

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

/* Some spreadsheets split at semicolons too. */
static bool needs_quotes(const char *name, size_t length, char separator) {
    return strpbrk(name, separator == ',' ? "\t\r\n,;\"" : "\t\r\n") || strchr("\" #%", name[0]) ||
           name[length - 1] == ' ' || strncmp(name, BYTE_ORDER_MARK, sizeof BYTE_ORDER_MARK - 1) == 0 ||
           foreign_format(name, length);
}

const char *name_field(const char *name, char separator, char field[NAME_FIELD_BYTES]) {
    const size_t length = strlen(name);
    const bool marked = separator == ',' && spreadsheet_needs_mark(name, length);
    const bool quoted = needs_quotes(name, length, separator);
    if (!marked && !quoted) return name;
    char *end = field;
    if (quoted) *end++ = '"';
    if (marked) *end++ = '\'';
    for (; *name; *end++ = *name++)
        if (*name == '"') *end++ = '"';
    if (quoted) *end++ = '"';
    *end = '\0';
    return field;
}
