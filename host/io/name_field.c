#include "io/name_field.h"

#include "io/foreign_format.h"
#include "io/spreadsheet.h"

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
