/* Rows as Python and NumPy print them: "(1, 2)", "[('a', 'b')," or " [3 4]]". */
#include "io/table_sample.h"

static bool opens(char c) {
    return c == '(' || c == '[';
}

static bool closes(char c) {
    return c == ')' || c == ']';
}

static void double_the_quotes(char *start, const char *end) {
    for (char *at = start; at < end && *at != '{'; at++) {
        const bool starts_field = at == start || at[-1] == ' ' || at[-1] == ',';
        char *closing =
            starts_field && (*at == '\'' || *at == '"') ? memchr(at + 1, *at, end - at - 1) : NULL;
        if (!closing) continue;
        *at = *closing = '"';
        at = closing;
    }
}

bool unwrap_tuple(char *line, bool change) {
    char *const line_end = rawmemchr(line, '\n');
    char *start = line + strspn(line, "([ "), *end = line_end;
    while (end > start && strchr(")], ", end[-1])) end--;
    /* In "(0, 0) (0, 1)" the brackets belong to the names. */
    ptrdiff_t depth = 0, least = 0;
    for (const char *at = start; at < end; at++) {
        depth += opens(*at) - closes(*at);
        if (depth < least) least = depth;
    }
    for (; least < 0 && start > line; depth += opens(*start)) least += opens(*--start);
    while (depth > 0 && end < line_end) depth -= closes(*end++);
    if (line + strcspn(line, "([\n") >= start || end[strcspn(end, ")]\n")] == '\n') return false;
    if (!change) return true;
    memset(line, ' ', start - line);
    memset(end, ' ', line_end - end);
    double_the_quotes(start, end);
    return true;
}

bool sample_holds_tuples(const table_sample *sample) {
    for (size_t i = 0; i < sample->count; i++)
        if (!unwrap_tuple(sample->rows[i].start, false)) return false;
    return sample->count > 0;
}
