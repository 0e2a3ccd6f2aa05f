/* Looking a node up by a name that may be misspelt. */
#include "model/node_names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/strings.h"
#include "data/display_names.h"
#include "data/graph.h"
#include "gembed/search.h"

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

enum { SUGGESTIONS = 3, SHOWN_NAME_BYTES = 200 };

typedef struct {
    size_t cost;
    const char *name; /* NULL in an empty place */
} suggestion;

/* Two for each edit. A name that only adds a suffix, as "dog.n.01" does to "dog", costs less than one
 * edit. */
static size_t spelling_cost(const char *typed, size_t length, const char *name, size_t name_length,
                            size_t max) {
    size_t cost = 2 * edit_distance(typed, length, name, name_length, max / 2);
    for (size_t stem = length > 2 ? length - 1 : length; stem <= length + 1 && stem < name_length; stem++) {
        if (!ispunct((unsigned char)name[stem]) && name[stem] != ' ') continue;
        const size_t by_stem =
            1 + (name[stem] != '.') + 2 * edit_distance(typed, length, name, stem, max / 2);
        if (by_stem < cost) cost = by_stem;
    }
    return cost;
}

static void consider(const char *typed, size_t length, const char *name, suggestion best[SUGGESTIONS]) {
    const size_t cost = spelling_cost(typed, length, name, strlen(name), best[SUGGESTIONS - 1].cost);
    for (size_t i = 0; i < SUGGESTIONS; i++)
        if (cost == best[i].cost && best[i].name && strcmp(best[i].name, name) == 0) return;
    for (size_t place = SUGGESTIONS; place > 0 && cost < best[place - 1].cost; place--) {
        if (place < SUGGESTIONS) best[place] = best[place - 1];
        best[place - 1] = (suggestion){cost, name};
    }
}

static void suggest(const name_table *names, const char *typed, suggestion best[SUGGESTIONS]) {
    const size_t length = strlen(typed);
    for (size_t i = 0; i < SUGGESTIONS; i++) best[i] = (suggestion){length + 3, NULL}; /* half may be wrong */
    for (uint32_t node = 0; node < names->count; node++) {
        const char *shown = display_name_of(names, node);
        consider(typed, length, name_table_name(names, node), best);
        if (shown) consider(typed, length, shown, best);
    }
}

gembed_status refuse_unknown_name(const name_table *names, const char *kind, const char *name,
                                  gembed_error *err) {
    suggestion best[SUGGESTIONS];
    suggest(names, name, best);
    char list[SUGGESTIONS * (SHOWN_NAME_BYTES + 4) + 1] = "";
    for (size_t i = 0, used = 0; i < SUGGESTIONS && best[i].name; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s\"%.*s\"", i ? ", " : "",
                                 SHOWN_NAME_BYTES, best[i].name);
    return FAILURE(err, GEMBED_ERROR_INPUT, "the model has no %s \"%.*s\"; %s%s", kind, SHOWN_NAME_BYTES,
                   name, *list ? "the nearest spellings are " : "none is spelt like it", list);
}

size_t gembed_model_find_display_name(const gembed_model *model, const char *name, uint64_t *nodes,
                                      size_t room) {
    return display_names_find(&model->names, name, nodes, room);
}

enum { LISTED_IDS = 20, LIST_BYTES = 700 };

/* A path is an id that people type as they do a name. */
static size_t find_loosely(const name_table *names, const char *name, uint64_t nodes[LISTED_IDS]) {
    size_t count = display_names_find(names, name, nodes, LISTED_IDS);
    if (count > 0 || names->shown.count == 0) return count;
    for (uint32_t node = 0; node < names->count; node++)
        if (same_but_for_case(name_table_name(names, node), name) && count++ < LISTED_IDS)
            nodes[count - 1] = node;
    return count;
}

static gembed_status refuse_shared_name(const name_table *names, const char *name, const uint64_t *nodes,
                                        size_t count, gembed_error *err) {
    char list[LIST_BYTES] = "";
    size_t listed = 0;
    for (size_t used = 0; listed < count && listed < LISTED_IDS; listed++) {
        const char *id = name_table_name(names, (uint32_t)nodes[listed]);
        if (listed > 0 && used + strlen(id) + sizeof ", \"\"" > sizeof list) break;
        used += (size_t)snprintf(list + used, sizeof list - used, "%s\"%s\"", listed ? ", " : "", id);
    }
    return FAILURE(err, GEMBED_ERROR_INPUT, "%zu nodes are called \"%.*s\"; give the id of one: %s%s", count,
                   SHOWN_NAME_BYTES, name, list, listed < count ? ", and more" : "");
}

static bool is_id_on_a_side(const gembed_model *model, const char *name) {
    char whole[SIDE_PREFIX_BYTES + MAX_NAME_BYTES + 1];
    for (graph_side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        snprintf(whole, sizeof whole, "%s%s", side_prefix(side), name);
        if (find_stored(model, whole) >= 0) return true;
    }
    return false;
}

gembed_status gembed_model_require_node(const gembed_model *model, const char *name, uint64_t *node,
                                        gembed_error *err) {
    const int64_t found = gembed_model_find_node(model, name);
    *node = (uint64_t)found;
    if (found >= 0) return GEMBED_OK;
    if (model_refuse_ambiguous(model, name, err) != GEMBED_OK) return GEMBED_ERROR_INPUT;
    uint64_t called[LISTED_IDS];
    const size_t count = find_loosely(&model->names, name, called);
    if (count > 1) return refuse_shared_name(&model->names, name, called, count, err);
    if (count == 1) {
        *node = called[0];
        return GEMBED_OK;
    }
    if (model->info.bipartite && side_of(name, strlen(name)) == SIDE_NONE &&
        (model->names.shown.count == 0 || is_id_on_a_side(model, name)))
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "the model is bipartite, so write \"left:%.*s\" or \"right:%.*s\"", SHOWN_NAME_BYTES,
                       name, SHOWN_NAME_BYTES, name);
    return refuse_unknown_name(&model->names, "node", name, err);
}
