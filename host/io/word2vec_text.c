#include "io/word2vec_text.h"

#include <stdlib.h>
#include <string.h>

enum { EXAMINED_BYTES = 1 << 20 };

static const char DIGITS[] = "0123456789";

static size_t count_fields(const char *line) {
    size_t fields = 0;
    for (; *(line += strspn(line, " ")) != '\n'; line += strcspn(line, " \n")) fields++;
    return fields;
}

size_t word2vec_text_columns(text_source *text) {
    if (text->at == text->end) return 0;
    const size_t first = strspn(text->at, DIGITS);
    const size_t second = first > 0 && text->at[first] == ' ' ? strspn(text->at + first + 1, DIGITS) : 0;
    if (second == 0 || text->at[first + 1 + second] != '\n') return 0;
    text_source_read_ahead(text, EXAMINED_BYTES);
    const uint64_t rows = strtoull(text->at, NULL, 10), columns = strtoull(text->at + first, NULL, 10);
    uint64_t seen = 0;
    bool fractions = false;
    for (const char *line = text->at + first + second + 2, *end = NULL; line < text->end; line = end + 1) {
        end = rawmemchr(line, '\n');
        if (end == line) continue;
        if (count_fields(line) - 1 != columns || memchr(line, '\t', (size_t)(end - line))) return 0;
        const char *values = line + strcspn(line, " \n");
        fractions |= memchr(values, '.', (size_t)(end - values)) != NULL;
        seen++;
    }
    /* With one column, the first line has the shape of a numbered node's row. */
    if (seen == 0 || (text->finished ? seen != rows : seen > rows) || (columns == 1 && !fractions)) return 0;
    return columns;
}
