/* Features from a file of any of their formats. */
#include "read/features_read.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/sized.h"
#include "read/lookalikes.h"

gembed_status feature_name_add(const table_reader *table, table_field name, name_table *names,
                               gembed_error *err) {
    const uint32_t expected = names->count;
    uint32_t row = 0;
    if (expected == MAX_NODES)
        return BAD_LINE(&table->text, table->row.line, err, "more than the limit of 2,147,483,647 names");
    gembed_status status = table_check_name(table, name, err);
    if (status == GEMBED_OK) status = name_table_intern(names, name.text, name.length, &row, err);
    if (status != GEMBED_OK || row == expected) return status;
    return BAD_LINE(&table->text, table->row.line, err,
                    "\"%.*s\" is already the name of row %" PRIu32 "; each row needs a name of its own",
                    SHOW_FIELD(name), row + 1);
}

/* An array needs its names beside it, and only a regular file can be opened a second time. */
static gembed_status read_any(const char *path, const gembed_read_options *options,
                              const gembed_monitor *monitor, gembed_features *features, gembed_error *err) {
    const bool standard_input = strcmp(path, "-") == 0;
    const char *label = standard_input ? "standard input" : path;
    features->label = allocate(strlen(label) + 1, 1);
    if (!features->label) return OUT_OF_MEMORY(err, "the features");
    memcpy(features->label, label, strlen(label) + 1);
    struct stat file;
    gembed_status status = GEMBED_OK;
    if (!standard_input && stat(path, &file) == 0 && S_ISREG(file.st_mode))
        status = feature_npy_read(path, options, monitor, features, err);
    if (status == GEMBED_OK && features->names.count == 0)
        status = feature_table_read(path, options, monitor, features, err);
    if (status == GEMBED_OK)
        warn_of_lookalikes(&features->names, label, "spell them alike if they are one", monitor);
    return status;
}

gembed_status gembed_features_read(const char *path, const gembed_read_options *options,
                                   const gembed_monitor *monitor, gembed_features **features,
                                   gembed_error *err) {
    gembed_read_options ours;
    gembed_read_options_init(&ours, sizeof ours);
    *features = allocate_zeroed(1, sizeof **features);
    gembed_status status = *features ? sized_import(&ours, options, err) : OUT_OF_MEMORY(err, "the features");
    if (status == GEMBED_OK) status = table_options_check(&ours, err);
    if (status == GEMBED_OK) status = read_any(path, &ours, monitor, *features, err);
    if (status == GEMBED_OK) return GEMBED_OK;
    gembed_features_free(*features);
    *features = NULL;
    return status;
}
