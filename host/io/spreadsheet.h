/* Names that a spreadsheet would not leave as text. A CSV export marks them with an apostrophe in front. */
#ifndef GEMBED_IO_SPREADSHEET_H
#define GEMBED_IO_SPREADSHEET_H

#include "graph/names.h"
#include "io/row.h"

/* The first cell of such an export, by which a reader knows to take the marks off. */
#define SPREADSHEET_NAME_COLUMN "gembed_name"

/* Whether the name would become a formula, a number, a date or the like, or looks like such a one, marked. */
bool spreadsheet_needs_mark(const char *name, size_t length);

table_field spreadsheet_unmarked(table_field cell);

/* For a file whose names are not marked. `advice` ends the warning. */
void warn_of_formulas(const name_table *names, const char *advice, const gembed_monitor *monitor);

/* For a file of tabs: warns if its name promises commas. */
void warn_of_tabs_in_csv(const char *path, const char *advice, const gembed_monitor *monitor);

#endif
