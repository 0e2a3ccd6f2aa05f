/* The two tables that are written beside the vectors of a model with relations. */
#ifndef GEMBED_TOOLS_EXPORT_RELATION_FILES_H
#define GEMBED_TOOLS_EXPORT_RELATION_FILES_H

#include "base/output_file.h"
#include "tools/export/format.h"

/* Both open the file, and leave it to be committed. The thread's locale must be "C". */
gembed_status export_write_maps(const export_plan *plan, const gembed_model *model, output_file *file,
                                gembed_error *err);
gembed_status export_write_biases(const export_plan *plan, const gembed_model *model, output_file *file,
                                  gembed_error *err);

#endif
