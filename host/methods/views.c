#include "methods/views.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "data/display_names.h"
#include "data/graph.h"
#include "model/node_names.h"

/* How many views have a row of this name. `*node` is the last such row's. */
static uint32_t views_with(const view_set *views, const char *name, uint32_t *node) {
    uint32_t count = 0;
    for (uint32_t view = 0; view < views->count; view++) {
        const int64_t row = name_table_find(&views->features[view]->names, name, strlen(name));
        if (row >= 0) *node = views->first_node[view] + (uint32_t)row;
        count += row >= 0;
    }
    return count;
}

static gembed_status add_node(view_set *views, const char *name, size_t length, gembed_error *err) {
    const uint32_t expected = views->names.count;
    uint32_t node = 0;
    if (length > MAX_NAME_BYTES)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "with its view's number, \"%.100s...\" passes the limit of %d bytes", name,
                       MAX_NAME_BYTES);
    if (expected == MAX_NODES)
        return FAILURE(err, GEMBED_ERROR_INPUT, "the views have more than %d nodes", MAX_NODES);
    const gembed_status status = name_table_intern(&views->names, name, length, &node, err);
    if (status != GEMBED_OK || node == expected) return status;
    return FAILURE(
        err, GEMBED_ERROR_INPUT,
        "\"%.100s\" is the name of one row, and stands for another with its view's number; rename one", name);
}

static gembed_status name_rows(view_set *views, const gembed_monitor *monitor, gembed_error *err) {
    gembed_status status = GEMBED_OK;
    uint64_t shared = 0;
    for (uint32_t view = 0; view < views->count && status == GEMBED_OK; view++) {
        const name_table *names = &views->features[view]->names;
        views->first_node[view + 1] = views->first_node[view] + names->count;
        for (uint32_t row = 0, unused = 0; row < names->count && status == GEMBED_OK; row++) {
            const char *name = name_table_name(names, row);
            char qualified[QUALIFIED_NAME_BYTES];
            if (views->count > 1 && views_with(views, name, &unused) > 1) {
                name = qualify_name(view + 1, name, qualified);
                shared++;
            }
            status = add_node(views, name, strlen(name), err);
        }
    }
    if (status == GEMBED_OK && shared > 0)
        monitor_note(monitor,
                     "%llu rows share their name with another view's; they are named VIEW:NAME, as in 2:cat",
                     (unsigned long long)shared);
    return status;
}

static gembed_status find_or_free(view_set *views, const char *name, uint32_t *node, gembed_error *err) {
    const uint32_t count = views_with(views, name, node);
    if (count > 1)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "the links name \"%.100s\", which is in several views; put its view's number in "
                       "front, as in 1:%.100s",
                       name, name);
    if (count == 1) return GEMBED_OK;
    const char *bare = NULL;
    const uint32_t view = view_of_name(name, views->count, &bare);
    const int64_t row = view ? name_table_find(&views->features[view - 1]->names, bare, strlen(bare)) : -1;
    *node = row >= 0 ? views->first_node[view - 1] + (uint32_t)row : views->names.count;
    return row >= 0 ? GEMBED_OK : add_node(views, name, strlen(name), err);
}

static gembed_status join_links(view_set *views, const gembed_graph *links, gembed_error *err) {
    uint32_t *nodes = allocate(links->names.count, sizeof *nodes);
    gembed_status status = nodes ? GEMBED_OK : OUT_OF_MEMORY(err, "matching the links");
    for (uint32_t node = 0; node < links->names.count && status == GEMBED_OK; node++)
        status = find_or_free(views, name_table_name(&links->names, node), &nodes[node], err);
    if (status == GEMBED_OK) status = graph_give_display_names(links, &views->names, err);
    for (uint32_t node = 0; node < links->names.count && status == GEMBED_OK;
         node++) /* "2:cat" may be "cat" */
        status = display_name_take(&views->names, nodes[node], &links->names, node, err);
    edge_list edges = {0};
    for (listed_edge edge = {.graph = links}; status == GEMBED_OK && listed_edge_next(&edge);) {
        const uint32_t source = nodes[edge.ends.source], target = nodes[edge.ends.target];
        status = links->arcs.weights
                     ? edge_list_add_weighted(&edges, source, target, listed_edge_weight(&edge), err)
                     : edge_list_add(&edges, source, target, err);
    }
    name_table names = {0};
    if (status == GEMBED_OK) status = name_table_copy(&views->names, &names, err);
    if (status == GEMBED_OK)
        status = graph_from_edges(&names, &edges, links->info.directed, &views->links, err);
    if (status == GEMBED_OK) graph_copy_reading(views->links, links);
    name_table_free(&names);
    edge_list_free(&edges);
    free(nodes);
    return status;
}

static bool names_a_row(const view_set *views, const name_table *names) {
    for (uint32_t node = 0, unused = 0; node < names->count; node++)
        if (views_with(views, name_table_name(names, node), &unused) > 0) return true;
    return false;
}

gembed_status view_set_build(const gembed_features *const *features, size_t count, const gembed_graph *links,
                             const gembed_monitor *monitor, view_set *views, gembed_error *err) {
    *views = (view_set){.count = (uint32_t)count, .features = features};
    if (graph_refuse_relations(links, "--features", err) != GEMBED_OK) return GEMBED_ERROR_ARGUMENT;
    if (count < 1 || count > GEMBED_MAX_VIEWS)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "give --features 1 to %d times, not %zu", GEMBED_MAX_VIEWS,
                       count);
    for (size_t view = 0; view < count; view++)
        if (features[view]->matrix.columns == 0)
            return FAILURE(err, GEMBED_ERROR_INPUT, "%s: no row has a feature", features[view]->label);
    const gembed_status status = name_rows(views, monitor, err);
    if (status == GEMBED_OK && links && links->info.bipartite && !names_a_row(views, &links->names))
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "the links' nodes are named like \"%.100s\", and no row of features is; name the rows "
                       "likewise, or "
                       "leave out --bipartite and write 1:ID and 2:ID in the links",
                       name_table_name(&links->names, 0));
    return status == GEMBED_OK && links ? join_links(views, links, err) : status;
}

void view_set_free(view_set *views) {
    name_table_free(&views->names);
    gembed_graph_free(views->links);
    *views = (view_set){0};
}

gembed_status view_set_model(const view_set *views, const gembed_train_options *options, gembed_model **model,
                             gembed_error *err) {
    gembed_status status = model_create(&views->names, options, model, err);
    if (status != GEMBED_OK) return status;
    gembed_model *made = *model;
    made->node_views = allocate_zeroed(views->names.count, sizeof *made->node_views);
    made->encoders = allocate_zeroed(views->count, sizeof *made->encoders);
    made->info.views = views->count;
    if (!made->node_views || !made->encoders) status = OUT_OF_MEMORY(err, "the model");
    for (uint32_t view = 0; view < views->count && status == GEMBED_OK; view++) {
        const gembed_features *features = views->features[view];
        memset(made->node_views + views->first_node[view], (int)view + 1, features->names.count);
        status = column_names_copy(&features->columns, &made->encoders[view].columns, err);
    }
    if (status == GEMBED_OK) return GEMBED_OK;
    gembed_model_free(made);
    *model = NULL;
    return status;
}

static uint32_t matrix_checksum(const feature_matrix *matrix) {
    const size_t count = matrix_value_count(matrix);
    const uint32_t crc = checksum_add(0, matrix->values, count * sizeof *matrix->values);
    if (!matrix->offsets) return crc;
    return checksum_add(checksum_add(crc, matrix->indices, count * sizeof *matrix->indices), matrix->offsets,
                        ((size_t)matrix->rows + 1) * sizeof *matrix->offsets);
}

void view_set_identify(const view_set *views, run_identity *run) {
    identity_add(run, "--features", "given %" PRIu32 " times", views->count);
    for (uint32_t view = 0; view < views->count; view++) {
        const gembed_features *features = views->features[view];
        char name[32];
        snprintf(name, sizeof name, "features of view %" PRIu32, view + 1);
        identity_add(run, name, "%" PRIu32 ", %08" PRIx32, features->matrix.columns,
                     matrix_checksum(&features->matrix));
        snprintf(name, sizeof name, "names of view %" PRIu32, view + 1);
        identity_add(run, name, "%" PRIu32 ", %08" PRIx32, features->names.count,
                     names_checksum(&features->names));
    }
    identity_add_graph(run, "links", "nodes", views->links, arcs_checksum(&views->links->arcs));
}
