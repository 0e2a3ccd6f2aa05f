/* What sets the export formats apart, and the files that each one makes. */
#ifndef GEMBED_TOOLS_EXPORT_FORMAT_H
#define GEMBED_TOOLS_EXPORT_FORMAT_H

#include "gembed/export.h"

enum { MAX_EXTENSIONS = 3 };

typedef struct {
    const char *name;
    const char *extensions[MAX_EXTENSIONS + 1]; /* that choose it, up to a NULL */
    const char *names_extension;                /* of the second file; NULL where a name starts its row */
    const char *barred_in_names;                /* NULL where quoting lets a name hold anything */
    char separator;                             /* after a name, and between numbers in text */
    bool binary;
    bool read_as_floats; /* its readers compute with 32 bits, at least by default */
} export_format;

/* An export with its options checked and every default resolved. */
typedef struct {
    gembed_export_options options;
    gembed_export_files files;
    const export_format *format;
} export_plan;

/* Of the tables that go with a model's relations. */
static inline char export_table_separator(const export_plan *plan) {
    return plan->options.format == GEMBED_EXPORT_CSV ? ',' : '\t';
}

gembed_status export_plan_make(const char *path, const gembed_export_options *options, export_plan *plan,
                               gembed_error *err);

#endif
