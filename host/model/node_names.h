/* Finding a model's nodes by name. "2:cat" is the row "cat" of view 2. */
#ifndef GEMBED_MODEL_NODE_NAMES_H
#define GEMBED_MODEL_NODE_NAMES_H

#include <stdio.h>
#include <stdlib.h>

#include "model/model.h"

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

/* The node of this view, from 1, that is stored as "name" or as "VIEW:name"; or -1. */
int64_t model_find_in_view(const gembed_model *model, uint32_t view, const char *name);

/* Whether the name means a node, or several. */
bool model_has_name(const gembed_model *model, const char *name);

/* For a name that finds no node: fails if that is because several views have it. */
gembed_status model_refuse_ambiguous(const gembed_model *model, const char *name, gembed_error *err);

/* Fails, with the nearest spellings among a model's names of this kind. */
gembed_status refuse_unknown_name(const name_table *names, const char *kind, const char *name,
                                  gembed_error *err);

/* The name among these that finds this node, or -1. */
int64_t model_node_among(const gembed_model *model, uint32_t node, const name_table *names);

#endif
