/* A node's name at the start of a row of numbers, written so that the reader of features gets it back. */
#ifndef GEMBED_IO_NAME_FIELD_H
#define GEMBED_IO_NAME_FIELD_H

#include "graph/names.h"

enum { NAME_FIELD_BYTES = 2 * MAX_NAME_BYTES + sizeof "\"'\"" };

/* For a separator that is a tab or a comma; with a comma, the name is also kept as text in a spreadsheet. It
 * is `name` itself wherever that will do, so that `cut` and `awk` see it as given. */
const char *name_field(const char *name, char separator, char field[NAME_FIELD_BYTES]);

#endif
