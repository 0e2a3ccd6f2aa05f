/* The features of one kind of node: a view. docs/reference/input-files.md gives the file formats. */
#ifndef GEMBED_FEATURES_H
#define GEMBED_FEATURES_H

#include "gembed/core.h"
#include "gembed/graph.h"

typedef struct gembed_features gembed_features;

enum { GEMBED_MAX_VIEWS = 64, GEMBED_MAX_FEATURES = 1 << 24 };

typedef struct {
    size_t struct_size;
    uint64_t rows;
    uint64_t columns; /* of sparse rows, the highest index */
    uint64_t values;  /* those that are stored */
    bool sparse;
} gembed_features_info;

/* Reads a dense table, sparse `index:value` rows, or a .npy file with its names. Of the options, those on the
 * text apply; they may be NULL. */
GEMBED_API gembed_status gembed_features_read(const char *path, const gembed_read_options *options,
                                              const gembed_monitor *monitor, gembed_features **features,
                                              gembed_error *err);

/* Reads one name to a line, and gives each a feature of its own. A repeated name counts once. */
GEMBED_API gembed_status gembed_features_read_one_hot(const char *path, const gembed_read_options *options,
                                                      const gembed_monitor *monitor,
                                                      gembed_features **features, gembed_error *err);

GEMBED_API void gembed_features_describe(const gembed_features *features, gembed_features_info *info);

/* NULL past the last row. */
GEMBED_API const char *gembed_features_row_name(const gembed_features *features, uint64_t row);

/* The row with this name, or -1. */
GEMBED_API int64_t gembed_features_find_row(const gembed_features *features, const char *name);

GEMBED_API void gembed_features_free(gembed_features *features);

#endif
