/* What `export` and `embed` share: a model's vectors, written as --format, --coords and -o say. */
#ifndef GEMBED_CLI_VECTOR_OUTPUT_H
#define GEMBED_CLI_VECTOR_OUTPUT_H

#include "cli/option.h"
#include "cli/report.h"

extern const option_group format_options;

/* Refuses what it can before anything is read, and says which files will be written. */
gembed_status check_vector_output(const cli_settings *settings, gembed_export_files *files,
                                  gembed_error *err);

/* Also describes the files in `result`, unless the vectors go to standard output. `labels` may be NULL. */
gembed_status write_vectors(const gembed_model *model, const gembed_labels *labels,
                            const cli_settings *settings, const gembed_export_files *files,
                            const gembed_monitor *monitor, report *result, gembed_error *err);

#endif
