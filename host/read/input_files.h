/* The files that an input's path stands for. */
#ifndef GEMBED_READ_INPUT_FILES_H
#define GEMBED_READ_INPUT_FILES_H

#include <limits.h>

#include "gembed/core.h"

/* Visits the path or, if it is a folder such as Spark writes, its parts in the order of their names. Stops at
 * the first failure. */
gembed_status visit_parts(const char *path, gembed_file_visitor visit, void *user, gembed_error *err);

/* X.names.txt for X.npy or X.npy.gz. False if that is too long. */
bool array_names_path(const char *path, char names[PATH_MAX]);

#endif
