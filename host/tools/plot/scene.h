/* What a picture shows, whatever its format: which nodes and edges, where, and in what colour. */
#ifndef GEMBED_TOOLS_PLOT_SCENE_H
#define GEMBED_TOOLS_PLOT_SCENE_H

#include "data/adjacency.h"
#include "gembed/plot.h"
#include "model/match.h"
#include "theory/tree_points.h"
#include "tools/plot/forest.h"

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
    uint32_t short_name; /* in the scene's `short_names` */
    bool heads_branch;   /* one that has a colour */
} dot;

/* The page has these numbers too. */
typedef enum { EDGE_MAIN, EDGE_TO_ANOTHER_PARENT, EDGE_IMPLIED } edge_kind;

typedef struct {
    uint32_t source, target; /* dots */
    edge_kind kind;
} dot_pair;

typedef struct {
    const char *text;
    uint32_t colour;
    uint32_t dot_count;
} legend_entry;

/* Where a scene's hierarchy comes from. */
typedef enum { BRANCHES_NONE, BRANCHES_OF_EDGES, BRANCHES_LIKELIEST, BRANCHES_OF_TREE } branch_source;

/* A zeroed one is safe to free. */
typedef struct {
    const gembed_model *model;   /* with `tree`, it has only names and a space */
    const tree_points *tree;     /* NULL unless an exact tree is drawn */
    gembed_plot_options options; /* every default resolved, once it is built */
    uint64_t unknown_nodes, unknown_labelled_nodes;

    adjacency direct; /* of the edges, if they are a closure */
    forest branches;
    branch_source branch_source;
    bool has_parents;    /* its arcs run from children to parents */
    bool branches_cross; /* a node has several parents */
    bool coloured_by_branch;

    name_table short_names;
    const char *path_separator; /* NULL unless the names are paths */
    double depth_factor;        /* by which the depths were shortened to suit a page */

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
gembed_status scene_find_branches(scene *picture, const matched_graph *graph, const gembed_monitor *monitor,
                                  gembed_error *err);
gembed_status scene_choose_nodes(scene *picture, const matched_graph *graph, gembed_error *err);
gembed_status scene_choose_edges(scene *picture, const matched_graph *graph, gembed_error *err);
gembed_status scene_shorten_names(scene *picture, gembed_error *err);
gembed_status scene_colour(scene *picture, gembed_error *err);
gembed_status scene_project(scene *picture, const gembed_monitor *monitor, gembed_error *err);

void scene_free(scene *picture);

/* For scene_colour, without labels: a colour for each of the main branches. */
gembed_status colour_branches(scene *picture, gembed_error *err);

uint32_t edge_colour(const scene *picture, dot_pair edge);

/* In pixels, for a link that carries a large branch. The others have 0, and the usual thin line. */
double limb_width(const scene *picture, dot_pair edge);

/* The display name, or else the name. */
const char *scene_full_name(const scene *picture, uint32_t node);

static inline const char *scene_short_name(const scene *picture, uint32_t dot_number) {
    return name_table_name(&picture->short_names, picture->dots[dot_number].short_name);
}

/* Whether the edges drawn are those of `branches`, for want of an edge list. */
static inline bool scene_draws_branches(const scene *picture) {
    return picture->branch_source != BRANCHES_NONE && !picture->options.edges;
}

static inline bool scene_is_hyperbolic(const scene *picture) {
    return curves_negatively(picture->model->options.space);
}

/* A sphere is drawn as a map inside a circle, but one of dimension 1 is itself a circle in the plane. */
static inline bool scene_is_map(const scene *picture) {
    return curves_positively(picture->model->options.space) && picture->model->options.dim > 1;
}

static inline bool scene_is_line(const scene *picture) {
    return picture->model->width == 1 && picture->options.projection != GEMBED_PROJECTION_BRANCHES;
}

/* Each node's view as its label, or NULL if all have the same. Free them after a failure too. */
gembed_status label_by_view(const gembed_model *model, gembed_labels **labels, gembed_error *err);

/* The transitive reduction of a hierarchy that lists every ancestor of each node. */

/* Fills `direct` with the arcs that no longer path implies. Leaves it zeroed unless `arcs` is transitively
 * closed and has no cycle: in any other graph, a shortcut is a fact of its own. */
gembed_status direct_links(const adjacency *arcs, adjacency *direct, gembed_error *err);

#endif
