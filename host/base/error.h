#ifndef GEMBED_BASE_ERROR_H
#define GEMBED_BASE_ERROR_H

#include <stdarg.h>
#include <stddef.h>

#include "gembed/core.h"

/* The length of the longest prefix of `text` that is well-formed UTF-8. */
size_t utf8_valid_prefix(const char *text, size_t length);

/* Formats one line of valid UTF-8: control characters and stray bytes in users' text become '?'. */
void format_line(char *line, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

void error_set(gembed_error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets the message and yields `status`. A macro, so that static analysis sees which status it is. */
#define FAILURE(err, status, ...) (error_set((err), __VA_ARGS__), (status))

#define OUT_OF_MEMORY(err, what) FAILURE((err), GEMBED_ERROR_MEMORY, "out of memory for %s", (what))

#endif
