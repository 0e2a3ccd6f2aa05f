/* What people call the nodes, where that is not their ids. They lie in the table of ids, so that whatever
 * copies or takes over that table has them too. */
#ifndef GEMBED_DATA_DISPLAY_NAMES_H
#define GEMBED_DATA_DISPLAY_NAMES_H

#include "data/names.h"

/* NULL if the node has none. */
static inline const char *display_name_of(const name_table *names, uint64_t node) {
    const display_names *shown = &names->shown;
    return node < shown->capacity && shown->starts[node] ? shown->bytes + shown->starts[node] : NULL;
}

/* The text is UTF-8 of up to MAX_NAME_BYTES, and is not one of the display names in `names`. An empty one
 * takes the name away. Tabs and line breaks become spaces, so that a name fits in a row. */
gembed_status display_name_set(name_table *names, uint32_t node, const char *text, size_t length,
                               gembed_error *err);

/* Gives `node` the display name of `other` in `from`, if that has one. */
gembed_status display_name_take(name_table *names, uint32_t node, const name_table *from, uint32_t other,
                                gembed_error *err);

/* The same for every id that both tables have. */
gembed_status display_names_take(name_table *names, const name_table *from, gembed_error *err);

/* Replaces all of them by a caller's, one for each node, or changes nothing. */
gembed_status display_names_import(name_table *names, const char *const *texts, size_t count,
                                   gembed_error *err);

/* Counts the nodes with this name or, if there is none, with it in another case. Lists the first `room`. */
size_t display_names_find(const name_table *names, const char *text, uint64_t *nodes, size_t room);

bool same_but_for_case(const char *a, const char *b);

/* False if memory runs out. Free the copy even then. */
bool display_names_copy(const display_names *shown, display_names *copy);
void display_names_free(display_names *shown);

#endif
