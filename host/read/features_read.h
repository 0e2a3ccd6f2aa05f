/* The parts of gembed_features_read. Each fills a zeroed handle that has its label. */
#ifndef GEMBED_READ_FEATURES_READ_H
#define GEMBED_READ_FEATURES_READ_H

#include "data/features.h"
#include "text/table.h"

gembed_status feature_table_read(const char *path, const gembed_read_options *options,
                                 const gembed_monitor *monitor, gembed_features *features, gembed_error *err);

/* Leaves the handle empty if the file is no NumPy array. */
gembed_status feature_npy_read(const char *path, const gembed_read_options *options,
                               const gembed_monitor *monitor, gembed_features *features, gembed_error *err);

/* Adds the name of the table's current row, which must be new. */
gembed_status feature_name_add(const table_reader *table, table_field name, name_table *names,
                               gembed_error *err);

#endif
