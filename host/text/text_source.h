/* A window onto a text file. It holds whole lines of valid UTF-8, each ending in LF, with no NUL and no
 * CR. */
#ifndef GEMBED_TEXT_TEXT_SOURCE_H
#define GEMBED_TEXT_TEXT_SOURCE_H

#include <iconv.h>
#include <stddef.h>

#include "text/byte_source.h"

/* If a file that starts with these bytes is known to be no text table: what it is and what to do. Else
 * NULL. */
const char *foreign_format(const char *bytes, size_t count);

enum { MAX_LINE_BYTES = 16 << 20 };

typedef struct {
    char *at;      /* the first unread line; the user moves it forward, and `line` with it */
    char *end;     /* past the last whole line */
    uint64_t line; /* the number of the line at `at`, from 1 */
    bool finished; /* the window reaches the end of the file */

    byte_source bytes;
    char *buffer;
    char *filled; /* past the part of a line that follows `end` */
    size_t capacity;
    bool started;
    bool after_cr;
    const char *encoding;
    iconv_t converter; /* NULL for UTF-8 */
    char *raw;         /* bytes not yet converted */
    size_t raw_count;
    gembed_status postponed; /* a failure that was met while reading ahead */
    gembed_error postponed_error;
} text_source;

gembed_status encoding_check(const char *encoding, gembed_error *err);

/* Opens the file and fills the window. `encoding` may be NULL. Close the source even if this fails. */
/* Unless `content` is NULL, it is the text, and `path` only names it. */
gembed_status text_source_open(text_source *text, const char *path, const char *content, const char *encoding,
                               const gembed_monitor *monitor, gembed_error *err);

/* Adds at least one line to the window or sets `finished`. Keeps the unread lines, but moves them. */
gembed_status text_source_extend(text_source *text, gembed_error *err);

/* Widens the window to `bytes` if it can. A failure waits for the next text_source_extend, so that the faults
 * of the lines before it come first. */
void text_source_read_ahead(text_source *text, size_t bytes);

void text_source_close(text_source *text);

/* Sets "file:line: cause". */
void text_source_error(const text_source *text, uint64_t line, gembed_error *err, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#define BAD_LINE(text, line, err, ...)                                                                       \
    (text_source_error((text), (line), (err), __VA_ARGS__), GEMBED_ERROR_INPUT)

#endif
