/* Joins the views by the links that were given, or row by row. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "data/graph.h"
#include "methods/cdmca/problem.h"

/* Vectors scale as one over the square root of the total, and a model holds them in single precision. */
static const double MIN_LINK_WEIGHT = 1e-40, MAX_LINK_WEIGHT = 1e40;

static const double MIN_FACTOR = 1e-6, MAX_FACTOR = 1e6;

static gembed_status add_graph(const gembed_graph *graph, double power, const double *factor,
                               name_table *names, edge_list *edges, gembed_error *err) {
    if (graph->names.count > MAX_NODES - names->count)
        return FAILURE(err, GEMBED_ERROR_INPUT, "the links have more than %d nodes", MAX_NODES);
    uint32_t *nodes = allocate(graph->names.count, sizeof *nodes);
    gembed_status status = nodes ? GEMBED_OK : OUT_OF_MEMORY(err, "joining the links");
    for (uint32_t node = 0; node < graph->names.count && status == GEMBED_OK; node++)
        status = name_table_intern(names, name_table_name(&graph->names, node),
                                   name_table_length(&graph->names, node), &nodes[node], err);
    for (listed_edge edge = {.graph = graph}; status == GEMBED_OK && listed_edge_next(&edge);) {
        const uint32_t source = nodes[edge.ends.source], target = nodes[edge.ends.target];
        const double weight = graph->arcs.weights ? listed_edge_weight(&edge) : 1;
        status = graph->arcs.weights || factor
                     ? edge_list_add_weighted(
                           edges, source, target,
                           (factor ? *factor : 1) * (power == 1 ? weight : pow(weight, power)), err)
                     : edge_list_add(edges, source, target, err);
    }
    free(nodes);
    return status;
}

static gembed_status unite(const gembed_graph *const *graphs, size_t count,
                           const gembed_cdmca_options *options, gembed_graph **united, gembed_error *err) {
    name_table names = {0};
    edge_list edges = {0};
    gembed_status status = GEMBED_OK;
    for (size_t i = 0; i < count && status == GEMBED_OK; i++) {
        const double factor = options->link_weights ? options->link_weights[i] : 1;
        status = factor >= MIN_FACTOR && factor <= MAX_FACTOR
                     ? add_graph(graphs[i], options->weight_power, options->link_weights ? &factor : NULL,
                                 &names, &edges, err)
                     : FAILURE(err, GEMBED_ERROR_ARGUMENT, "--link-weights must be from %g to %g", MIN_FACTOR,
                               MAX_FACTOR);
    }
    if (status == GEMBED_OK) status = graph_from_edges(&names, &edges, false, united, err);
    name_table_free(&names);
    edge_list_free(&edges);
    return status;
}

static int64_t find_same_name(const name_table *names, uint32_t row, const name_table *among) {
    return name_table_find(among, name_table_name(names, row), name_table_length(names, row));
}

/* `rows` has each view's row in each of the `count` tuples. A view with the same names as an earlier one is
 * paired with that by name, and any other by position. */
static void pair_rows(const view_set *views, uint32_t view, uint32_t count, uint32_t *rows,
                      const gembed_monitor *monitor) {
    const gembed_features *ours = views->features[view], *doubtful = NULL;
    uint32_t *our_rows = rows + (size_t)view * count;
    for (uint32_t earlier = 0; earlier < view; earlier++) {
        const gembed_features *theirs = views->features[earlier];
        uint32_t shared = 0, moved = 0;
        for (uint32_t tuple = 0; tuple < count; tuple++) {
            const int64_t row =
                find_same_name(&theirs->names, rows[(size_t)earlier * count + tuple], &ours->names);
            our_rows[tuple] = (uint32_t)row;
            shared += row >= 0;
            moved += row >= 0 && row != tuple;
        }
        if (shared == count && moved > 0)
            monitor_note(monitor, "%s has the names of %s in another order; pairing their rows by name",
                         ours->label, theirs->label);
        if (shared == count) return;
        if (moved > 0) doubtful = theirs;
    }
    if (doubtful)
        monitor_note(monitor,
                     "warning: %s has some names of %s in other rows, and is paired by position; if that is "
                     "wrong, give --links",
                     ours->label, doubtful->label);
    for (uint32_t tuple = 0; tuple < count; tuple++) our_rows[tuple] = tuple;
}

static gembed_status check_row_counts(const view_set *views, gembed_error *err) {
    if (views->count < 2)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "one view needs --links; without them, give --features again");
    const gembed_features *first = views->features[0];
    for (uint32_t view = 1; view < views->count; view++)
        if (views->features[view]->matrix.rows != first->matrix.rows)
            return FAILURE(
                err, GEMBED_ERROR_INPUT,
                "%s has %u rows and %s has %u; views are linked row by row unless --links says how",
                first->label, first->matrix.rows, views->features[view]->label,
                views->features[view]->matrix.rows);
    return GEMBED_OK;
}

static gembed_status link_by_row(view_set *views, const gembed_monitor *monitor, gembed_error *err) {
    gembed_status status = check_row_counts(views, err);
    if (status != GEMBED_OK) return status;
    const uint32_t count = views->features[0]->matrix.rows;
    uint32_t *rows = allocate(views->names.count, sizeof *rows);
    if (!rows) return OUT_OF_MEMORY(err, "pairing the rows");
    edge_list edges = {0};
    for (uint32_t view = 0; view < views->count; view++) {
        pair_rows(views, view, count, rows, monitor);
        const uint32_t ours = views->first_node[view];
        for (uint32_t theirs = 0; theirs < ours; theirs += count)
            for (uint32_t tuple = 0; tuple < count && status == GEMBED_OK; tuple++)
                status = edge_list_add(&edges, theirs + rows[theirs + tuple], ours + rows[ours + tuple], err);
    }
    name_table names = {0};
    if (status == GEMBED_OK) status = name_table_copy(&views->names, &names, err);
    if (status == GEMBED_OK) status = graph_from_edges(&names, &edges, false, &views->links, err);
    name_table_free(&names);
    edge_list_free(&edges);
    free(rows);
    return status;
}

static gembed_status check_links(const view_set *views, const gembed_monitor *monitor, gembed_error *err) {
    const uint64_t *offsets = views->links->arcs.offsets;
    for (uint32_t view = 0; view < views->count; view++)
        if (offsets[views->first_node[view]] == offsets[views->first_node[view + 1]])
            return FAILURE(err, GEMBED_ERROR_INPUT, "%s: no link names any of its rows, such as \"%.100s\"",
                           views->features[view]->label,
                           name_table_name(&views->names, views->first_node[view]));
    for (uint32_t view = 0; view < views->count; view++) {
        uint32_t unlinked = 0;
        for (uint32_t node = views->first_node[view]; node < views->first_node[view + 1]; node++)
            unlinked += offsets[node] == offsets[node + 1];
        if (unlinked && matrix_is_one_hot(&views->features[view]->matrix) &&
            views->features[view]->matrix.columns >= views->features[view]->matrix.rows)
            monitor_note(monitor,
                         "warning: %s: %u of its names have no link, so they share one meaningless vector, "
                         "and weaken the view's ridge; leave them out",
                         views->features[view]->label, unlinked);
    }
    const double total = views->links->info.total_weight;
    if (total >= MIN_LINK_WEIGHT && total <= MAX_LINK_WEIGHT) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_INPUT, "the links weigh %g in all; rescale them to between %g and %g",
                   total, MIN_LINK_WEIGHT, MAX_LINK_WEIGHT);
}

static void add_block(view_blocks *blocks, const feature_matrix *features) {
    const uint32_t view = blocks->count++;
    blocks->features[view] = features;
    blocks->first_node[view + 1] = blocks->first_node[view] + features->rows;
    blocks->first_column[view + 1] = blocks->first_column[view] + features->columns;
}

gembed_status cdmca_link_views(const gembed_features *const *features, size_t view_count,
                               const gembed_graph *const *links, size_t graph_count, cdmca_problem *problem,
                               gembed_error *err) {
    view_set *views = &problem->views;
    gembed_graph *united = NULL;
    gembed_status status = GEMBED_OK;
    if (graph_count > 1 || (graph_count == 1 && (links[0]->info.directed || problem->options.link_weights ||
                                                 problem->options.weight_power != 1)))
        status = unite(links, graph_count, &problem->options, &united, err);
    const gembed_graph *all = united || graph_count == 0 ? united : links[0];
    if (status == GEMBED_OK) status = view_set_build(features, view_count, all, problem->monitor, views, err);
    gembed_graph_free(united);
    if (status == GEMBED_OK && graph_count == 0) status = link_by_row(views, problem->monitor, err);
    if (status == GEMBED_OK) status = check_links(views, problem->monitor, err);
    if (status != GEMBED_OK) return status;
    for (size_t view = 0; view < view_count; view++) add_block(&problem->blocks, &features[view]->matrix);
    const uint32_t first_free = views->first_node[view_count], free_count = views->names.count - first_free;
    if (free_count == 0) return GEMBED_OK;
    monitor_note(problem->monitor,
                 "%u of the links' nodes, such as \"%.100s\", are in no view, and get free vectors",
                 free_count, name_table_name(&views->names, first_free));
    status = matrix_one_hot(free_count, &problem->one_hot, err);
    if (status == GEMBED_OK) add_block(&problem->blocks, &problem->one_hot);
    return status;
}

void cdmca_problem_free(cdmca_problem *problem) {
    view_set_free(&problem->views);
    free(problem->one_hot.offsets);
    free(problem->one_hot.indices);
    free(problem->one_hot.values);
}
