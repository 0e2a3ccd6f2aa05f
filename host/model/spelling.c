/* Looking a node up by a name that may be misspelt. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/edit_distance.h"
#include "base/error.h"
#include "gembed/search.h"
#include "graph/sides.h"
#include "model/view_names.h"

enum { SUGGESTIONS = 3, SHOWN_NAME_BYTES = 200 };

typedef struct {
    size_t cost;
    const char *name; /* NULL in an empty place */
} suggestion;

/* Two for each edit. A name that only adds a suffix, as "dog.n.01" does to "dog", costs less than one edit.
 */
static size_t spelling_cost(const char *typed, size_t length, const char *name, size_t name_length,
                            size_t most) {
    size_t cost = 2 * edit_distance(typed, length, name, name_length, most / 2);
    for (size_t stem = length > 2 ? length - 1 : length; stem <= length + 1 && stem < name_length; stem++) {
        if (!ispunct((unsigned char)name[stem]) && name[stem] != ' ') continue;
        const size_t by_stem =
            1 + (name[stem] != '.') + 2 * edit_distance(typed, length, name, stem, most / 2);
        if (by_stem < cost) cost = by_stem;
    }
    return cost;
}

static void suggest(const name_table *names, const char *typed, suggestion best[SUGGESTIONS]) {
    const size_t length = strlen(typed);
    for (size_t i = 0; i < SUGGESTIONS; i++) best[i] = (suggestion){length + 3, NULL}; /* half may be wrong */
    for (uint32_t node = 0; node < names->count; node++) {
        const char *name = name_table_name(names, node);
        const size_t cost =
            spelling_cost(typed, length, name, name_table_length(names, node), best[SUGGESTIONS - 1].cost);
        for (size_t place = SUGGESTIONS; place > 0 && cost < best[place - 1].cost; place--) {
            if (place < SUGGESTIONS) best[place] = best[place - 1];
            best[place - 1] = (suggestion){cost, name};
        }
    }
}

gembed_status gembed_model_require_node(const gembed_model *model, const char *name, uint64_t *node,
                                        gembed_error *err) {
    const int64_t found = gembed_model_find_node(model, name);
    *node = (uint64_t)found;
    if (found >= 0) return GEMBED_OK;
    if (model_refuse_ambiguous(model, name, err) != GEMBED_OK) return GEMBED_ERROR_INPUT;
    if (model->info.bipartite && side_of(name, strlen(name)) == SIDE_NONE)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "the model is bipartite, so write \"left:%.*s\" or \"right:%.*s\"", SHOWN_NAME_BYTES,
                       name, SHOWN_NAME_BYTES, name);
    suggestion best[SUGGESTIONS];
    suggest(&model->names, name, best);
    char list[SUGGESTIONS * (SHOWN_NAME_BYTES + 4) + 1] = "";
    for (size_t i = 0, used = 0; i < SUGGESTIONS && best[i].name; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s\"%.*s\"", i ? ", " : "",
                                 SHOWN_NAME_BYTES, best[i].name);
    return FAILURE(err, GEMBED_ERROR_INPUT, "the model has no node \"%.*s\"; %s%s", SHOWN_NAME_BYTES, name,
                   *list ? "the nearest spellings are " : "none is spelt like it", list);
}
