/* A list of names as a view in which each has a feature of its own. */
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "data/features.h"
#include "read/graph_read.h"

static gembed_status fill_view(const char *path, gembed_name_list *list, gembed_features *view,
                               gembed_error *err) {
    const char *label = strcmp(path, "-") == 0 ? "standard input" : path;
    if (list->names.count > GEMBED_MAX_FEATURES)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "%s: more than the limit of 16,777,216 names in a one-hot view", label);
    view->label = allocate(strlen(label) + 1, 1);
    if (!view->label) return OUT_OF_MEMORY(err, "the features");
    memcpy(view->label, label, strlen(label) + 1);
    view->names = list->names;
    list->names = (name_table){0};
    return matrix_one_hot(view->names.count, &view->matrix, err);
}

gembed_status gembed_features_read_one_hot(const char *path, const gembed_read_options *options,
                                           const gembed_monitor *monitor, gembed_features **features,
                                           gembed_error *err) {
    gembed_name_list *list = NULL;
    gembed_features *view = allocate_zeroed(1, sizeof *view);
    gembed_status status =
        view ? gembed_name_list_read(path, options, monitor, &list, err) : OUT_OF_MEMORY(err, "the features");
    if (status == GEMBED_OK) status = fill_view(path, list, view, err);
    gembed_name_list_free(list);
    if (status != GEMBED_OK) gembed_features_free(view);
    *features = status == GEMBED_OK ? view : NULL;
    return status;
}
