#ifndef GEMBED_READ_LOOKALIKES_H
#define GEMBED_READ_LOOKALIKES_H

#include "data/names.h"

enum { INTEGER_ID_BYTES = 80 };

/* "7" for "7.0", and "100000" for "1e+05", with any side's prefix kept. Returns the length, or 0 if the name
 * is no such spelling of an integer. */
size_t spell_as_integer(const char *name, size_t length, char plain[INTEGER_ID_BYTES]);

/* A program may have spelled one name in two ways: "é" as one character and as two, or 7 as "7.0" in a column
 * that has blanks. Counts them in a warning. */
void warn_of_lookalikes(const name_table *names, const char *file, const char *number_advice,
                        const gembed_monitor *monitor);

/* Labels are often typed, so for them letter case and a final full stop count too. */
void warn_of_lookalike_labels(const name_table *labels, const char *file, const gembed_monitor *monitor);

#endif
