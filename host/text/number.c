#include "text/number.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/ascii.h"

/* Up to EXACT_DIGITS, the digits and their power of ten are exact doubles, so one division rounds
 * correctly. */
enum { MAX_NUMBER_BYTES = 1100, EXACT_DIGITS = 15 };

static size_t skip_digits(const char **at, const char *end) {
    const char *start = *at;
    while (*at < end && ascii_is_digit(**at)) ++*at;
    return (size_t)(*at - start);
}

static void skip_sign(const char **at, const char *end) {
    if (*at < end && (**at == '+' || **at == '-')) ++*at;
}

number_form number_form_of(table_field field, char separator) {
    const char *at = field.text;
    const char *end = at + field.length;
    skip_sign(&at, end);
    bool leading_zero = at < end && *at == '0';
    size_t before = skip_digits(&at, end);
    bool point = at < end && *at == '.';
    bool comma = at < end && *at == ',' && separator != ',';
    at += point || comma;
    size_t after = skip_digits(&at, end);
    if (before + after == 0 || (comma && after == 0) || field.length > MAX_NUMBER_BYTES) return NUMBER_NONE;
    if (at == end && before >= 1 && before <= 3 && after == 3 && !leading_zero)
        return point ? NUMBER_POINT_OR_THOUSANDS : NUMBER_COMMA_OR_THOUSANDS;
    if (at < end && ascii_lower(*at) == 'e') {
        at++;
        skip_sign(&at, end);
        if (skip_digits(&at, end) == 0) return NUMBER_NONE;
    }
    if (at < end) return NUMBER_NONE;
    return point ? NUMBER_POINT : comma ? NUMBER_COMMA : NUMBER_WHOLE;
}

/* The usual case, several times faster than strtod: a few digits with no sign or exponent. */
static bool short_value(table_field field, double *value) {
    if (field.length > EXACT_DIGITS) return false;
    int64_t digits = 0;
    int64_t scale = 0;
    for (uint32_t i = 0; i < field.length; i++) {
        char c = field.text[i];
        if (ascii_is_digit(c)) {
            digits = 10 * digits + (c - '0');
            scale *= 10;
        } else if (c == '.' || c == ',') {
            scale = 1;
        } else {
            return false;
        }
    }
    *value = scale ? (double)digits / (double)scale : (double)digits;
    return true;
}

bool number_value(table_field field, locale_t c_locale, double *value) {
    if (short_value(field, value)) return true;
    char copy[MAX_NUMBER_BYTES + 1];
    memcpy(copy, field.text, field.length);
    copy[field.length] = '\0';
    char *comma = strchr(copy, ',');
    if (comma) *comma = '.';
    errno = 0;
    *value = strtod_l(copy, NULL, c_locale);
    return isfinite(*value) && (*value != 0 || errno != ERANGE);
}

bool whole_number(table_field field, uint64_t *value) {
    *value = 0;
    for (uint32_t i = 0; i < field.length; i++) {
        if (!ascii_is_digit(field.text[i])) return false;
        *value = *value > (UINT64_MAX - 9) / 10 ? UINT64_MAX : 10 * *value + (uint64_t)(field.text[i] - '0');
    }
    return field.length > 0;
}

typedef unsigned __int128 uint128;

/* The sizes that "%g" writes with no exponent. Each of these doubles is at or just above its power of ten, so
 * comparing with it is exact. */
static const double DECADES[] = {1e-4, 1e-3, 1e-2, 1e-1, 1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};
enum { DECADE_COUNT = sizeof DECADES / sizeof *DECADES, MAX_LEADING_ZEROS = 3 };

/* size * 10^decimals, rounded half to even. The product of 53 and at most 47 bits is exact. */
static uint64_t scale_and_round(double size, int decimals) {
    int exponent = 0;
    uint64_t mantissa = (uint64_t)(frexp(size, &exponent) * 0x1p53);
    uint64_t power_of_five = 1;
    for (int i = 0; i < decimals; i++) power_of_five *= 5;
    uint128 product = (uint128)mantissa * power_of_five;
    int shift = DBL_MANT_DIG - exponent - decimals;
    uint128 odd = (product >> shift) & 1;
    return (uint64_t)((product + ((uint128)1 << (shift - 1)) - 1 + odd) >> shift);
}

char *write_decimal(char text[DECIMAL_BYTES], double value, int digits) {
    double size = fabs(value);
    if (!(size >= DECADES[0] && size < DECADES[DECADE_COUNT - 1]))
        return text + snprintf(text, DECIMAL_BYTES, "%.*g", digits, value);
    int decimals = digits + MAX_LEADING_ZEROS;
    for (int i = 1; i < DECADE_COUNT; i++) decimals -= size >= DECADES[i];
    uint64_t scaled = scale_and_round(size, decimals);
    for (; decimals > 0 && scaled % 10 == 0; decimals--) scaled /= 10;

    char backwards[DECIMAL_BYTES];
    char *end = backwards + sizeof backwards;
    char *start = end;
    for (int i = 0; i < decimals; i++, scaled /= 10) *--start = (char)('0' + scaled % 10);
    if (decimals > 0) *--start = '.';
    do *--start = (char)('0' + scaled % 10);
    while (scaled /= 10);
    if (value < 0) *--start = '-';
    return mempcpy(text, start, (size_t)(end - start));
}
