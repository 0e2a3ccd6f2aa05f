#ifndef GEMBED_BASE_STRINGS_H
#define GEMBED_BASE_STRINGS_H

#include <jansson.h>
#include <stddef.h>

#include "gembed/core.h"

/* A user's choice among named things, as a list with commas between. */

/* `name_of` counts up from 0, and gives NULL past the last. A NULL list chooses all. Returns NULL, or the
 * place in the list of the first name that is unknown. */
const char *choose_by_name(const char *list, const char *(*name_of)(int32_t), bool *chosen);

/* How much of the name at that place a message shows. */
int listed_name_length(const char *place);

enum { EDIT_DISTANCE_BYTES = 255 };

/* Insertions, deletions, changes and swaps of neighbouring bytes, whatever the case of ASCII letters.
 * Compares the first EDIT_DISTANCE_BYTES of each text, and may stop with any value above `max` once it is
 * past that. */
size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length, size_t max);

/* In place of json_dumps, which drops part of a key and goes on when its buffer fails to grow. Returns NULL
 * when out of memory; release the text with free(). */
char *json_text(const json_t *value, size_t flags);

/* In any case. `extension` is in lower case, with its dot. */
bool has_extension(const char *path, const char *extension);

/* A path that lacks the `old` extension keeps its own. False if the result does not fit. */
bool replace_extension(const char *path, const char *old, const char *extension, char *result, size_t room);

#endif
