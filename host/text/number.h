/* Decimal numbers, written with a point or a comma. */
#ifndef GEMBED_TEXT_NUMBER_H
#define GEMBED_TEXT_NUMBER_H

#include <locale.h>

#include "text/row.h"

typedef enum {
    NUMBER_NONE,
    NUMBER_WHOLE,
    NUMBER_POINT,
    NUMBER_COMMA,
    NUMBER_POINT_OR_THOUSANDS, /* 1.234 */
    NUMBER_COMMA_OR_THOUSANDS, /* 1,234 */
    NUMBER_FORMS
} number_form;

/* Hexadecimal, "inf" and "nan" are no numbers. Nor is "1,5" where the separator is a comma. */
number_form number_form_of(table_field field, char separator);

/* The nearest double to a field that has a number's form; false if it overflows, or underflows to 0. */
bool number_value(table_field field, locale_t c_locale, double *value);

/* Reads a field of digits alone. A value past UINT64_MAX becomes that. */
bool whole_number(table_field field, uint64_t *value);

/* Numbers as text, for tables so large that printf would be most of the time. */

enum { DECIMAL_BYTES = sizeof "-1.2345678901234567e-308" };

/* Writes what "%.*g" does, for 9 to 17 digits, and returns its end, which may lack a NUL. The thread must be
 * using the C locale. */
char *write_decimal(char text[DECIMAL_BYTES], double value, int digits);

#endif
