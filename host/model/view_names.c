#include "model/view_names.h"

#include <string.h>

#include "base/error.h"

static int64_t find_stored(const gembed_model *model, const char *name) {
    return name_table_find(&model->names, name, strlen(name));
}

static int64_t find_stored_in(const gembed_model *model, uint32_t view, const char *name) {
    const int64_t node = find_stored(model, name);
    return node >= 0 && model->node_views[node] == view ? node : -1;
}

int64_t model_find_in_view(const gembed_model *model, uint32_t view, const char *name) {
    char qualified[QUALIFIED_NAME_BYTES];
    const int64_t node = find_stored_in(model, view, name);
    return node >= 0 ? node : find_stored_in(model, view, qualify_name(view, name, qualified));
}

/* The first view past `after` that has this name, or 0. */
static uint32_t next_view_with(const gembed_model *model, const char *name, uint32_t after) {
    for (uint32_t view = after + 1; view <= model->info.views; view++)
        if (model_find_in_view(model, view, name) >= 0) return view;
    return 0;
}

int64_t gembed_model_find_node(const gembed_model *model, const char *name) {
    int64_t node = find_stored(model, name);
    if (node >= 0 || model->info.views == 0) return node;
    const char *bare = NULL;
    uint32_t view = view_of_name(name, model->info.views, &bare);
    if (view && (node = find_stored_in(model, view, bare)) >= 0) return node;
    view = next_view_with(model, name, 0);
    return view && !next_view_with(model, name, view) ? model_find_in_view(model, view, name) : -1;
}

bool model_has_name(const gembed_model *model, const char *name) {
    return gembed_model_find_node(model, name) >= 0 || next_view_with(model, name, 0);
}

gembed_status model_refuse_ambiguous(const gembed_model *model, const char *name, gembed_error *err) {
    const uint32_t first = next_view_with(model, name, 0),
                   second = first ? next_view_with(model, name, first) : 0;
    if (!second) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_INPUT,
                   "\"%.100s\" is in several views; write \"%u:%.100s\" or \"%u:%.100s\"%s", name,
                   (unsigned)first, name, (unsigned)second, name,
                   next_view_with(model, name, second) ? ", or another view's number" : "");
}

int64_t model_node_among(const gembed_model *model, uint32_t node, const name_table *names) {
    const char *stored = name_table_name(&model->names, node), *other = NULL;
    const int64_t found = name_table_find(names, stored, name_table_length(&model->names, node));
    const uint32_t view = gembed_model_node_view(model, node);
    if (found >= 0 || view == 0) return found;
    char qualified[QUALIFIED_NAME_BYTES];
    if (view_of_name(stored, view, &other) != view) other = qualify_name(view, stored, qualified);
    return gembed_model_find_node(model, other) == node ? name_table_find(names, other, strlen(other)) : -1;
}
