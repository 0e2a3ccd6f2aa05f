/* What a header calls the columns of a view's features. */
#ifndef GEMBED_MULTIVIEW_COLUMN_NAMES_H
#define GEMBED_MULTIVIEW_COLUMN_NAMES_H

#include <string.h>

#include "gembed/core.h"

/* A name for each column, end to end, each with its NUL. A name may be empty or repeated. A zeroed one says
 * that the columns have no names. */
typedef struct {
    char *text;
    size_t bytes;
} column_names;

static inline const char *column_name_after(const char *name) {
    return name + strlen(name) + 1;
}

const char *column_name_at(const column_names *names, uint32_t column);

gembed_status column_names_copy(const column_names *names, column_names *copy, gembed_error *err);

/* Whether the text is that of so many names, in UTF-8. */
bool column_names_are_valid(const column_names *names, uint32_t columns);

/* Whether they are 0, 1, 2... or 1, 2, 3..., and so tell no more than the columns' places do. */
bool column_names_count_up(const column_names *names);

#endif
