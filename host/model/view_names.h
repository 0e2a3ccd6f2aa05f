/* "2:cat" is the row "cat" of view 2. */
#ifndef GEMBED_MODEL_VIEW_NAMES_H
#define GEMBED_MODEL_VIEW_NAMES_H

#include <stdio.h>
#include <stdlib.h>

#include "graph/names.h"

enum { QUALIFIED_NAME_BYTES = MAX_NAME_BYTES + sizeof "4294967295:" };

static inline const char *qualify_name(uint32_t view, const char *name, char text[QUALIFIED_NAME_BYTES]) {
    snprintf(text, QUALIFIED_NAME_BYTES, "%u:%s", (unsigned)view, name);
    return text;
}

/* The view, from 1 to `view_count`, whose number starts the name, with the rest in `*bare`; or 0. */
static inline uint32_t view_of_name(const char *name, uint32_t view_count, const char **bare) {
    char *end = NULL;
    const unsigned long view = *name >= '1' && *name <= '9' ? strtoul(name, &end, 10) : 0;
    if (view == 0 || view > view_count || *end != ':') return 0;
    *bare = end + 1;
    return (uint32_t)view;
}

#endif
