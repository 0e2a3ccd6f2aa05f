#include "base/error.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>

size_t utf8_valid_prefix(const char *text, size_t length) {
    const uint8_t *invalid = u8_check((const uint8_t *)text, length);
    return invalid ? (size_t)((const char *)invalid - text) : length;
}

void format_line(char *line, size_t size, const char *format, va_list arguments) {
    vsnprintf(line, size, format, arguments);
    size_t length = strlen(line);
    for (size_t at = 0; (at += utf8_valid_prefix(line + at, length - at)) < length;) line[at] = '?';
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f) *c = '?';
}

void error_set(gembed_error *err, const char *format, ...) {
    if (!err) return;
    va_list arguments;
    va_start(arguments, format);
    format_line(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
}
