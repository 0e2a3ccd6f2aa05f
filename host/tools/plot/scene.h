/* What a picture shows, whatever its format: which nodes and edges, where, and in what colour. */
#ifndef GEMBED_TOOLS_PLOT_SCENE_H
#define GEMBED_TOOLS_PLOT_SCENE_H

#include "data/adjacency.h"
#include "gembed/plot.h"
#include "model/match.h"

/* Colours below LABEL_COLOURS stand for one label each. */
enum { LABEL_COLOURS = 9, COLOUR_OTHER = LABEL_COLOURS, COLOUR_NONE, COLOUR_PLAIN, COLOURS };

extern const char *const palette[COLOURS];

typedef struct {
    /* In the Poincare disk, before the depth scale. In other spaces, the picture spans -1 to 1. */
    double x, y;
    double depth;
    uint32_t node; /* in the model */
    uint32_t degree;
    int32_t label_row; /* in the labels' `nodes`, or -1 */
    uint32_t colour;
} dot;

typedef struct {
    uint32_t source, target; /* dots */
} dot_pair;

typedef struct {
    const char *text;
    uint32_t colour;
    uint32_t dot_count;
} legend_entry;

/* A zeroed one is safe to free. */
typedef struct {
    const gembed_model *model;
    gembed_plot_options options; /* every default resolved, once it is built */
    uint64_t unknown_nodes, unknown_labelled_nodes;

    dot *dots; /* the main nodes first */
    uint32_t dot_count;
    double variance_shown; /* the share that principal axes keep */
    double width;          /* of a flat picture, in the model's units */

    dot_pair *edges;
    uint32_t edge_count;
    uint64_t implied_edges; /* left out of a closure */
    uint64_t edges_wanted;  /* between the model's nodes, before any limit */

    legend_entry legend[COLOURS];
    uint32_t legend_count;
    uint32_t labels_folded; /* into COLOUR_OTHER */
    uint32_t dots_with_several_labels;
} scene;

/* The steps that build one, in this order. */
gembed_status scene_choose_nodes(scene *picture, const matched_graph *graph, gembed_error *err);
gembed_status scene_choose_edges(scene *picture, const matched_graph *graph, gembed_error *err);
gembed_status scene_colour(scene *picture, gembed_error *err);
gembed_status scene_project(scene *picture, const gembed_monitor *monitor, gembed_error *err);

static inline bool scene_is_hyperbolic(const scene *picture) {
    return curves_negatively(picture->model->options.space);
}

/* A sphere is drawn as a map inside a circle, but one of dimension 1 is itself a circle in the plane. */
static inline bool scene_is_map(const scene *picture) {
    return curves_positively(picture->model->options.space) && picture->model->options.dim > 1;
}

static inline bool scene_is_line(const scene *picture) {
    return picture->model->width == 1;
}

/* Each node's view as its label, or NULL if all have the same. Free them after a failure too. */
gembed_status label_by_view(const gembed_model *model, gembed_labels **labels, gembed_error *err);

/* The transitive reduction of a hierarchy that lists every ancestor of each node. */

/* Fills `direct` with the arcs that no longer path implies. Leaves it zeroed unless `arcs` is transitively
 * closed and has no cycle: in any other graph, a shortcut is a fact of its own. */
gembed_status direct_links(const adjacency *arcs, adjacency *direct, gembed_error *err);

#endif
