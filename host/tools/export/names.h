/* Nodes' names, and their labels, as each export format can hold them. */
#ifndef GEMBED_TOOLS_EXPORT_NAMES_H
#define GEMBED_TOOLS_EXPORT_NAMES_H

#include "base/output_file.h"
#include "tools/export/format.h"

/* Notes the names that the format changes and the nodes that have no label. Refuses where two names would
 * become one, or where no node has a label. */
gembed_status export_check_names(const export_plan *plan, const gembed_model *model,
                                 const gembed_monitor *monitor, gembed_error *err);

gembed_status export_write_name(const export_plan *plan, const char *name, output_file *file,
                                gembed_error *err);

/* The whole of the second file. */
gembed_status export_write_names_file(const export_plan *plan, const gembed_model *model, output_file *file,
                                      gembed_error *err);

#endif
