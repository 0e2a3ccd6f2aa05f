/* A node's name at the start of a row of numbers, written so that the reader of features gets it back. */
#ifndef GEMBED_TEXT_NAME_FIELD_H
#define GEMBED_TEXT_NAME_FIELD_H

#include "data/names.h"
#include "text/row.h"

/* Names that a spreadsheet would not leave as text. A CSV export marks them with an apostrophe in front. */

/* The first cell of such an export, by which a reader knows to take the marks off. */
#define SPREADSHEET_NAME_COLUMN "gembed_name"

/* Whether the name would become a formula, a number, a date or the like, or looks like such a one, marked. */
bool spreadsheet_needs_mark(const char *name, size_t length);

table_field spreadsheet_unmarked(table_field cell);

/* For a file whose names are not marked. `advice` ends the warning. */
void warn_of_formulas(const name_table *names, const char *advice, const gembed_monitor *monitor);

/* For a file of tabs: warns if its name promises commas. */
void warn_of_tabs_in_csv(const char *path, const char *advice, const gembed_monitor *monitor);

enum { NAME_FIELD_BYTES = (size_t)2 * MAX_NAME_BYTES + sizeof "\"'\"" };

/* For a separator that is a tab or a comma; with a comma, the name is also kept as text in a spreadsheet. It
 * is `name` itself wherever that will do, so that `cut` and `awk` see it as given. */
const char *name_field(const char *name, char separator, char field[NAME_FIELD_BYTES]);

#endif
