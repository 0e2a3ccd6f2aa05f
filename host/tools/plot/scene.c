/* Chooses a picture's nodes, edges and colours. */
#include "tools/plot/scene.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "common/random.h"
#include "data/labels.h"
#include "gembed/search.h"
#include "model/node_names.h"

typedef enum { UNRELATED = 0, PARENT, FURTHER_ANCESTOR } relation;

static int descending(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a < b) - (a > b);
}

/* Tells the parents of `node` from its further ancestors; false if a parent has an ancestor that it lacks.
 * In a closure a node has more ancestors than any of them has, so taking those with most first meets each
 * parent before its own ancestors, and only the parents' rows are read. */
static bool mark_ancestors(const adjacency *arcs, uint32_t node, uint64_t *order, uint8_t *relations) {
    const uint32_t *ancestors = arcs->targets + arcs->offsets[node];
    const uint32_t count = adjacency_degree(arcs, node);
    for (uint32_t i = 0; i < count; i++) {
        relations[ancestors[i]] = PARENT;
        order[i] = (uint64_t)adjacency_degree(arcs, ancestors[i]) << 32 | ancestors[i];
    }
    qsort(order, count, sizeof *order, descending);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t parent = (uint32_t)order[i];
        if (relations[parent] != PARENT) continue;
        for (uint64_t arc = arcs->offsets[parent]; arc < arcs->offsets[parent + 1]; arc++) {
            if (relations[arcs->targets[arc]] == UNRELATED) return false;
            relations[arcs->targets[arc]] = FURTHER_ANCESTOR;
        }
    }
    return true;
}

static bool keep_parents(const adjacency *arcs, uint64_t *order, uint8_t *relations, adjacency *direct) {
    uint64_t kept = 0;
    for (uint32_t node = 0; node < arcs->node_count; node++) {
        if (!mark_ancestors(arcs, node, order, relations)) return false;
        for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++) {
            const uint32_t ancestor = arcs->targets[arc];
            if (relations[ancestor] == PARENT) direct->targets[kept++] = ancestor;
            relations[ancestor] = UNRELATED;
        }
        direct->offsets[node + 1] = kept;
    }
    return true;
}

gembed_status direct_links(const adjacency *arcs, adjacency *direct, gembed_error *err) {
    *direct = (adjacency){0};
    uint64_t *order = allocate(arcs->node_count, sizeof *order);
    uint8_t *relations = allocate_zeroed(arcs->node_count, sizeof *relations);
    const gembed_status status =
        order && relations
            ? adjacency_allocate(direct, arcs->node_count, adjacency_arc_count(arcs), false, err)
            : OUT_OF_MEMORY(err, "the direct links");
    if (status != GEMBED_OK || !keep_parents(arcs, order, relations, direct)) adjacency_free(direct);
    free(order);
    free(relations);
    return status;
}

/* Which nodes are drawn, and which of them matter most. */

static int main_first(const void *first, const void *second) {
    const dot *a = first, *b = second;
    if (a->degree != b->degree) return a->degree > b->degree ? -1 : 1;
    if (a->depth != b->depth) return a->depth < b->depth ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

static void count_degrees(dot *dots, uint32_t count, const matched_graph *graph, bool directed) {
    for (uint32_t node = 0; node < count; node++) {
        matched_targets each = matched_targets_of(graph, node);
        for (uint32_t target = 0; matched_next(&each, &target);) {
            dots[node].degree++;
            dots[target].degree += directed;
        }
    }
}

/* The main nodes alone would show the middle of a model and not its shape, so half of the places go to a
 * sample of the rest. It is Knuth's selection sampling, which keeps the order. */
static void thin_out(dot *dots, uint32_t count, uint32_t wanted) {
    uint32_t kept = (wanted + 1) / 2;
    for (uint32_t i = kept; kept < wanted; i++)
        if (random_below(scramble(i * GOLDEN_STRIDE), count - i) < wanted - kept) dots[kept++] = dots[i];
}

static double depth_of(const scene *picture, uint32_t node) {
    return picture->tree ? picture->tree->points[node].depth : gembed_model_depth(picture->model, node);
}

gembed_status scene_choose_nodes(scene *picture, const matched_graph *graph, gembed_error *err) {
    const gembed_model *model = picture->model;
    const uint32_t count = model->names.count, limit = (uint32_t)picture->options.max_nodes;
    dot *dots = picture->dots = allocate(count, sizeof *dots);
    if (!dots) return OUT_OF_MEMORY(err, "the picture's nodes");
    for (uint32_t node = 0; node < count; node++)
        dots[node] =
            (dot){.node = node, .depth = depth_of(picture, node), .label_row = -1, .colour = COLOUR_PLAIN};
    if (picture->tree || scene_draws_branches(picture))
        for (uint32_t node = 0; node < count; node++)
            dots[node].degree = picture->branches.nodes[node].size - 1 + picture->branches.nodes[node].level;
    else if (picture->options.edges)
        count_degrees(dots, count, graph, picture->options.edges->info.directed);
    qsort(dots, count, sizeof *dots, main_first);
    picture->dot_count = count < limit ? count : limit;
    if (count > limit) thin_out(dots, count, limit);
    return GEMBED_OK;
}

/* Which edges are drawn. They are sorted by the lesser of their two ends, so that a limit keeps the graph
 * among the main nodes. */

/* An undirected edge is seen from its lower end only. */
static bool next_edge(const scene *picture, matched_targets *each, uint32_t source, uint32_t *target) {
    while (matched_next(each, target))
        if (picture->options.edges->info.directed || source < *target) return true;
    return false;
}

static uint64_t count_edges(const scene *picture, const matched_graph *graph) {
    uint64_t count = 0;
    for (uint32_t node = 0; node < picture->model->names.count; node++) {
        matched_targets each = matched_targets_of(graph, node);
        for (uint32_t target = 0; next_edge(picture, &each, node, &target);) count++;
    }
    return count;
}

static edge_kind kind_of(const scene *picture, const matched_graph *graph, uint32_t node,
                         uint32_t neighbour) {
    if (picture->direct.offsets && !adjacency_has_arc(&picture->direct, (uint32_t)graph->to_graph[node],
                                                      (uint32_t)graph->to_graph[neighbour]))
        return EDGE_IMPLIED;
    return picture->branch_source == BRANCHES_OF_EDGES && picture->branches.nodes[node].parent != neighbour
               ? EDGE_TO_ANOTHER_PARENT
               : EDGE_MAIN;
}

/* Each edge takes the next place of its lesser end, and is stored if the picture has such a place. */
static void assign_edge(scene *picture, uint32_t source, int32_t target, edge_kind kind, uint64_t *places) {
    if (target < 0) return;
    const uint64_t place = places[source > (uint32_t)target ? source : (uint32_t)target]++;
    if (place < picture->edge_count) picture->edges[place] = (dot_pair){source, (uint32_t)target, kind};
}

/* One pass of a counting sort. */
static void assign_edges(scene *picture, const matched_graph *graph, const int32_t *dot_of,
                         uint64_t *places) {
    for (uint32_t source = 0; source < picture->dot_count; source++) {
        const uint32_t node = picture->dots[source].node;
        if (scene_draws_branches(picture)) {
            const uint32_t parent = picture->branches.nodes[node].parent;
            if (parent != node) assign_edge(picture, source, dot_of[parent], EDGE_MAIN, places);
            continue;
        }
        matched_targets each = matched_targets_of(graph, node);
        for (uint32_t neighbour = 0; next_edge(picture, &each, node, &neighbour);)
            assign_edge(picture, source, dot_of[neighbour], kind_of(picture, graph, node, neighbour), places);
    }
}

static gembed_status sort_edges(scene *picture, const matched_graph *graph, int32_t *dot_of, uint64_t *places,
                                gembed_error *err) {
    memset(dot_of, -1, picture->model->names.count * sizeof *dot_of);
    for (uint32_t i = 0; i < picture->dot_count; i++) dot_of[picture->dots[i].node] = (int32_t)i;
    assign_edges(picture, graph, dot_of, places + 1);
    for (uint32_t i = 0; i < picture->dot_count; i++) places[i + 1] += places[i];
    const uint64_t found = places[picture->dot_count], limit = (uint64_t)picture->options.max_edges;
    picture->edge_count = (uint32_t)(found < limit ? found : limit);
    picture->edges = allocate(picture->edge_count, sizeof *picture->edges);
    if (!picture->edges) return OUT_OF_MEMORY(err, "the picture's edges");
    assign_edges(picture, graph, dot_of, places);
    return GEMBED_OK;
}

gembed_status scene_choose_edges(scene *picture, const matched_graph *graph, gembed_error *err) {
    if (!picture->options.edges && !scene_draws_branches(picture)) return GEMBED_OK;
    int32_t *dot_of = allocate(picture->model->names.count, sizeof *dot_of);
    uint64_t *places = allocate_zeroed((size_t)picture->dot_count + 1, sizeof *places);
    gembed_status status = dot_of && places ? GEMBED_OK : OUT_OF_MEMORY(err, "the picture's edges");
    matched_graph wanted = *graph;
    if (picture->direct.offsets && !picture->options.implied_edges) wanted.arcs = &picture->direct;
    if (picture->options.edges) {
        picture->edges_wanted = count_edges(picture, &wanted);
        picture->implied_edges = count_edges(picture, graph) - picture->edges_wanted;
    } else {
        picture->edges_wanted = picture->branches.count - picture->branches.root_count;
    }
    if (status == GEMBED_OK) status = sort_edges(picture, &wanted, dot_of, places, err);
    free(dot_of);
    free(places);
    return status;
}

/* Paul Tol's "muted" scheme, which colour-blind readers can tell apart; then two greys and the default. */
const char *const palette[COLOURS] = {"#332288", "#cc6677", "#117733", "#88ccee", "#ddcc77", "#882255",
                                      "#44aa99", "#999933", "#aa4499", "#555555", "#bbbbbb", "#3366aa"};

static void count_labels(scene *picture, uint32_t *uses) {
    const gembed_labels *labels = picture->options.labels;
    const adjacency *rows = &labels->labels_of;
    for (uint32_t row = 0; row < labels->nodes.count; row++) {
        const bool known = gembed_model_find_node(picture->model, name_table_name(&labels->nodes, row)) >= 0;
        picture->unknown_labelled_nodes += !known;
        for (uint64_t at = rows->offsets[row]; at < rows->offsets[row + 1]; at++)
            uses[rows->targets[at]] += known;
    }
}

/* Gives colours to the commonest labels, in order. */
static void assign_colours(scene *picture, uint32_t *uses, uint8_t *colour_of) {
    const name_table *names = &picture->options.labels->labels;
    for (uint32_t label = 0; label < names->count; label++) colour_of[label] = COLOUR_OTHER;
    for (uint32_t colour = 0; colour < LABEL_COLOURS; colour++) {
        uint32_t commonest = 0;
        for (uint32_t label = 1; label < names->count; label++)
            if (uses[label] > uses[commonest]) commonest = label;
        if (uses[commonest] == 0) break;
        uses[commonest] = 0;
        colour_of[commonest] = (uint8_t)colour;
        picture->legend[colour].text = name_table_name(names, commonest);
    }
    for (uint32_t label = 0; label < names->count; label++) picture->labels_folded += uses[label] > 0;
}

/* Of several labels, the rarest that has a colour says most about a node. */
static uint32_t colour_of_row(const adjacency *rows, int32_t row, const uint8_t *colour_of) {
    if (row < 0) return COLOUR_NONE;
    uint32_t rarest = COLOUR_OTHER;
    for (uint64_t at = rows->offsets[row]; at < rows->offsets[row + 1]; at++) {
        const uint32_t colour = colour_of[rows->targets[at]];
        if (rarest == COLOUR_OTHER || (colour != COLOUR_OTHER && colour > rarest)) rarest = colour;
    }
    return rarest;
}

static void colour_dots(scene *picture, const uint8_t *colour_of) {
    const gembed_labels *labels = picture->options.labels;
    for (dot *each = picture->dots; each < picture->dots + picture->dot_count; each++) {
        each->label_row = (int32_t)model_node_among(picture->model, each->node, &labels->nodes);
        each->colour = colour_of_row(&labels->labels_of, each->label_row, colour_of);
        picture->legend[each->colour].dot_count++;
        picture->dots_with_several_labels +=
            each->label_row >= 0 && adjacency_degree(&labels->labels_of, (uint32_t)each->label_row) > 1;
    }
}

static void drop_unused_entries(scene *picture) {
    picture->legend[COLOUR_OTHER].text = picture->coloured_by_branch ? "above the branches" : "other labels";
    picture->legend[COLOUR_NONE].text = picture->coloured_by_branch ? "other branches" : "no label";
    for (uint32_t colour = 0; colour < COLOURS; colour++) {
        picture->legend[colour].colour = colour;
        if (picture->legend[colour].dot_count)
            picture->legend[picture->legend_count++] = picture->legend[colour];
    }
}

gembed_status label_by_view(const gembed_model *model, gembed_labels **labels, gembed_error *err) {
    *labels = NULL;
    uint32_t other = 0;
    while (other < model->names.count &&
           gembed_model_node_view(model, other) == gembed_model_node_view(model, 0))
        other++;
    if (other == model->names.count) return GEMBED_OK;
    *labels = allocate_zeroed(1, sizeof **labels);
    if (!*labels) return OUT_OF_MEMORY(err, "the picture's colours");
    edge_list pairs = {0};
    gembed_status status = name_table_copy(&model->names, &(*labels)->nodes, err);
    for (uint32_t node = 0, label = 0; node < model->names.count && status == GEMBED_OK; node++) {
        char text[sizeof "view 255"] = "no view";
        if (model->node_views[node]) snprintf(text, sizeof text, "view %d", model->node_views[node]);
        status = name_table_intern(&(*labels)->labels, text, strlen(text), &label, err);
        if (status == GEMBED_OK) status = edge_list_add(&pairs, node, label, err);
    }
    if (status == GEMBED_OK) status = labels_assign(*labels, &pairs, err);
    edge_list_free(&pairs);
    return status;
}

gembed_status scene_colour(scene *picture, gembed_error *err) {
    const gembed_labels *labels = picture->options.labels;
    if (!labels) {
        const gembed_status status = colour_branches(picture, err);
        if (picture->coloured_by_branch) drop_unused_entries(picture);
        return status;
    }
    uint32_t *uses = allocate_zeroed(labels->labels.count, sizeof *uses);
    uint8_t *colour_of = allocate(labels->labels.count, sizeof *colour_of);
    const gembed_status status = uses && colour_of ? GEMBED_OK : OUT_OF_MEMORY(err, "the picture's colours");
    if (status == GEMBED_OK) {
        count_labels(picture, uses);
        assign_colours(picture, uses, colour_of);
        colour_dots(picture, colour_of);
        drop_unused_entries(picture);
    }
    free(uses);
    free(colour_of);
    return status;
}

uint32_t edge_colour(const scene *picture, dot_pair edge) {
    const uint32_t source = picture->dots[edge.source].colour, target = picture->dots[edge.target].colour;
    if (picture->coloured_by_branch) return source == COLOUR_OTHER ? target : source;
    return source < LABEL_COLOURS && source == target ? source : COLOUR_OTHER;
}

void scene_free(scene *picture) {
    adjacency_free(&picture->direct);
    forest_free(&picture->branches);
    name_table_free(&picture->short_names);
    free(picture->dots);
    free(picture->edges);
}
