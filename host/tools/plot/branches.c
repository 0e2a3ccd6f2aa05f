/* Whether a scene shows a hierarchy, which parent each node hangs from, and the colours of the branches. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "gembed/search.h"
#include "tools/plot/scene.h"

/* Finding every node's likeliest parent compares all pairs. */
enum { MAX_NODES_TO_SEARCH = 50000 };

/* Returns whether a node has several. */
static bool take_nearest_parents(scene *picture, const matched_graph *graph) {
    matched_graph direct = *graph;
    if (picture->direct.offsets) direct.arcs = &picture->direct;
    bool several = false;
    for (uint32_t node = 0; node < picture->branches.count; node++) {
        forest_node *own = &picture->branches.nodes[node];
        matched_targets each = matched_targets_of(&direct, node);
        double least = HUGE_VAL;
        for (uint32_t parent = 0; matched_next(&each, &parent);) {
            const double distance = gembed_model_dissimilarity(picture->model, node, parent);
            several |= own->parent != node;
            if (distance < least) least = distance, own->parent = parent;
        }
    }
    return several;
}

static bool take_likeliest_parent(void *user, const gembed_neighbours *found) {
    scene *picture = user;
    if (found->count == 0) return true;
    const double depth = gembed_model_depth(picture->model, found->query);
    const double above = gembed_model_depth(picture->model, found->nodes[0]);
    /* One root's way to another passes by the origin, and a child's way to its parent does not. */
    if (above < depth && found->dissimilarities[0] < depth + above / 2)
        picture->branches.nodes[found->query].parent = (uint32_t)found->nodes[0];
    return true;
}

static gembed_status take_likeliest_parents(scene *picture, const gembed_monitor *monitor,
                                            gembed_error *err) {
    gembed_search_options search;
    gembed_search_options_init(&search, sizeof search);
    search.k = 1, search.parents = true, search.device = "cpu";
    return gembed_nearest(picture->model, NULL, 0, &search, monitor, take_likeliest_parent, picture, err);
}

static branch_source source_for(const scene *picture, const gembed_monitor *monitor) {
    const gembed_model *model = picture->model;
    const gembed_graph *edges = picture->options.edges;
    if (picture->tree) return BRANCHES_OF_TREE;
    if (edges) return edges->info.directed ? BRANCHES_OF_EDGES : BRANCHES_NONE;
    if (model->options.task != GEMBED_TASK_HIERARCHY || !scene_is_hyperbolic(picture) || model->context)
        return BRANCHES_NONE;
    if (model->names.count <= MAX_NODES_TO_SEARCH) return BRANCHES_LIKELIEST;
    monitor_note(monitor, "give the hierarchy with --edges to keep its branches together");
    return BRANCHES_NONE;
}

/* Directed edges with no cycle may as well be citations, or users and their items. */
static bool is_meant_as_hierarchy(const scene *picture, const matched_graph *graph) {
    return picture->branch_source != BRANCHES_OF_EDGES ||
           picture->options.projection == GEMBED_PROJECTION_BRANCHES || picture->model->info.closure ||
           picture->options.edges->info.closure || !picture->branches_cross ||
           (picture->direct.offsets &&
            adjacency_arc_count(&picture->direct) < adjacency_arc_count(graph->arcs));
}

gembed_status scene_find_branches(scene *picture, const matched_graph *graph, const gembed_monitor *monitor,
                                  gembed_error *err) {
    const gembed_graph *edges = picture->options.edges;
    const bool directed = edges && edges->info.directed;
    const branch_source source = picture->branch_source = source_for(picture, monitor);
    forest *branches = &picture->branches;
    gembed_status status = directed ? direct_links(graph->arcs, &picture->direct, err) : GEMBED_OK;
    if (status == GEMBED_OK && source != BRANCHES_NONE)
        status = forest_create(picture->model->names.count, branches, err);
    if (status == GEMBED_OK && source == BRANCHES_LIKELIEST)
        status = take_likeliest_parents(picture, monitor, err);
    if (status != GEMBED_OK) return status;
    if (source == BRANCHES_OF_EDGES) picture->branches_cross = take_nearest_parents(picture, graph);
    for (uint32_t node = 0; picture->tree && node < branches->count; node++)
        branches->nodes[node].parent = picture->tree->points[node].parent;
    const bool acyclic = source != BRANCHES_NONE && forest_measure(branches);
    picture->has_parents = acyclic && (directed || !picture->tree);
    if (acyclic && is_meant_as_hierarchy(picture, graph)) return GEMBED_OK;
    picture->branch_source = BRANCHES_NONE, picture->branches_cross = false;
    if (picture->options.projection != GEMBED_PROJECTION_BRANCHES) return GEMBED_OK;
    return FAILURE(
        err, GEMBED_ERROR_ARGUMENT,
        "--projection branches needs --edges that are directed, from child to parent, and have no cycle");
}

/* The trunk is the nodes whose branches are too large for one colour. The main branches grow from it. */
static bool is_trunk(const forest *branches, uint32_t node) {
    return branches->nodes[node].size > 0.4 * branches->count;
}

static bool grows_from_trunk(const forest *branches, uint32_t node) {
    const uint32_t parent = branches->nodes[node].parent;
    return !is_trunk(branches, node) && (parent == node || is_trunk(branches, parent));
}

/* Gives colours to the heads of the largest branches, and returns how many. */
static uint32_t colour_heads(scene *picture, uint8_t *colour_of) {
    const forest_node *nodes = picture->branches.nodes;
    uint32_t colour = 0;
    for (; colour < LABEL_COLOURS; colour++) {
        uint32_t largest = 1, head = 0;
        for (uint32_t i = 0; i < picture->dot_count; i++) {
            const uint32_t node = picture->dots[i].node;
            if (colour_of[node] == COLOUR_NONE && nodes[node].size > largest &&
                grows_from_trunk(&picture->branches, node))
                largest = nodes[node].size, head = i;
        }
        if (largest == 1) break;
        colour_of[picture->dots[head].node] = (uint8_t)colour;
        picture->dots[head].heads_branch = true;
        picture->legend[colour].text = scene_short_name(picture, head);
    }
    return colour;
}

gembed_status colour_branches(scene *picture, gembed_error *err) {
    if (picture->branch_source == BRANCHES_NONE) return GEMBED_OK;
    const forest *branches = &picture->branches;
    uint8_t *colour_of = allocate(branches->count, sizeof *colour_of);
    if (!colour_of) return OUT_OF_MEMORY(err, "the picture's colours");
    for (uint32_t node = 0; node < branches->count; node++)
        colour_of[node] = is_trunk(branches, node) ? COLOUR_OTHER : COLOUR_NONE;
    picture->coloured_by_branch = colour_heads(picture, colour_of) > 0;
    for (const uint32_t *node = branches->order; node < branches->order + branches->count; node++)
        if (!grows_from_trunk(branches, *node)) colour_of[*node] = colour_of[branches->nodes[*node].parent];
    for (uint32_t i = 0; picture->coloured_by_branch && i < picture->dot_count; i++) {
        picture->dots[i].colour = colour_of[picture->dots[i].node];
        picture->legend[picture->dots[i].colour].dot_count++;
    }
    free(colour_of);
    return GEMBED_OK;
}

double limb_width(const scene *picture, dot_pair edge) {
    if (picture->branch_source == BRANCHES_NONE || edge.kind != EDGE_MAIN) return 0;
    const forest_node *nodes = picture->branches.nodes;
    const double size =
        fmin(nodes[picture->dots[edge.source].node].size, nodes[picture->dots[edge.target].node].size);
    const double share = size / picture->branches.count;
    return share >= 0.005 && size > 1 ? round(10 * (0.6 + 4 * sqrt(share))) / 10 : 0;
}
