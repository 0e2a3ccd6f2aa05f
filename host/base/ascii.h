/* Character classes that, unlike <ctype.h>'s, do not follow the calling program's locale. */
#ifndef GEMBED_BASE_ASCII_H
#define GEMBED_BASE_ASCII_H

#include <stdbool.h>
#include <stddef.h>

static inline bool ascii_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static inline bool ascii_is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

/* Counts every byte of a character beyond ASCII as a letter. */
static inline bool is_letter_byte(char c) {
    return ascii_is_lower(c) || ascii_is_upper(c) || (unsigned char)c >= 0x80;
}

static inline int ascii_lower(char c) {
    return ascii_is_upper(c) ? c - 'A' + 'a' : c;
}

static inline bool is_ascii(const char *bytes, size_t count) {
    unsigned char bits = 0;
    for (size_t i = 0; i < count; i++) bits |= (unsigned char)bytes[i];
    return bits < 0x80;
}

#endif
