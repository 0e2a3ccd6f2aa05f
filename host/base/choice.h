/* A user's choice among named things, as a list with commas between. */
#ifndef GEMBED_BASE_CHOICE_H
#define GEMBED_BASE_CHOICE_H

#include "gembed/core.h"

/* `name_of` counts up from 0, and gives NULL past the last. A NULL list chooses all. Returns NULL, or the
 * place in the list of the first name that is unknown. */
const char *choose_by_name(const char *list, const char *(*name_of)(int32_t), bool *chosen);

/* How much of the name at that place a message shows. */
int listed_name_length(const char *place);

#endif
