/* Pictures of a model: an SVG file, or one HTML page to explore. docs/guides/plots.md describes them. */
#ifndef GEMBED_PLOT_H
#define GEMBED_PLOT_H

#include "gembed/core.h"
#include "gembed/graph.h"
#include "gembed/labels.h"
#include "gembed/model.h"

enum { GEMBED_MAX_PLOT_NAMES = 2000 };

typedef enum {
    GEMBED_PLOT_DEFAULT = -1, /* by the ending of the file's name */
    GEMBED_PLOT_SVG = 0,
    GEMBED_PLOT_HTML = 1
} gembed_plot_format;

/* How more than two dimensions become two. */
typedef enum {
    /* In hyperbolic space `branches` for a hierarchy, and else `clusters`; `principal` in other spaces. */
    GEMBED_PROJECTION_DEFAULT = -1,
    GEMBED_PROJECTION_CLUSTERS = 0, /* round the circle by clustering the directions; hyperbolic only */
    GEMBED_PROJECTION_PRINCIPAL = 1,
    GEMBED_PROJECTION_BRANCHES = 2, /* a wedge for each branch of a hierarchy; hyperbolic only */
    GEMBED_PROJECTION_NONE = 3      /* for two dimensions at most */
} gembed_projection;

typedef struct {
    size_t struct_size;
    gembed_plot_format format;
    gembed_projection projection;
    const gembed_graph *edges;   /* may be NULL */
    const gembed_labels *labels; /* may be NULL */
    const char *title;           /* one line of UTF-8; may be NULL */
    /* Hyperbolic distances from the centre are multiplied by this, which is above 0 and at most 1. NaN takes
     * the nodes off the rim. */
    double depth_scale;
    int32_t max_names; /* these three may be GEMBED_DEFAULT */
    int32_t max_nodes;
    int32_t max_edges;
    bool implied_edges; /* draws all of a closure, and not only its direct links */
} gembed_plot_options;

typedef struct {
    size_t struct_size;
    gembed_plot_format format;
    gembed_projection projection; /* GEMBED_PROJECTION_DEFAULT where none was needed */
    double depth_scale;           /* NaN outside hyperbolic space */
    uint64_t nodes_drawn;
    uint64_t edges_drawn;
    uint64_t unknown_nodes;          /* nodes of the edge list that the model lacks */
    uint64_t unknown_labelled_nodes; /* the same, of the labels */
    uint64_t nodes;                  /* drawn or not */
} gembed_plot_report;

/* The names that the command line uses. Values count up from 0; NULL past the last. */
GEMBED_API const char *gembed_plot_format_name(int32_t format);
GEMBED_API const char *gembed_projection_name(int32_t projection);

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_plot_options_init(gembed_plot_options *options, size_t size);

/* Checks all that can be checked without a model. */
GEMBED_API gembed_status gembed_plot_options_check(const gembed_plot_options *options, const char *path,
                                                   gembed_error *err);

/* Draws a model. Edges and labels are matched by name. The file appears whole or not at all; "-" is standard
 * output. `options` and `report` may be NULL. */
GEMBED_API gembed_status gembed_plot(const gembed_model *model, const char *path,
                                     const gembed_plot_options *options, const gembed_monitor *monitor,
                                     gembed_plot_report *report, gembed_error *err);

/* The same for the file of points that gembed_embed_tree() writes, in any of its coordinates. The edges are
 * found from the points. */
GEMBED_API gembed_status gembed_plot_tree(const char *points_path, const char *path,
                                          const gembed_plot_options *options, const gembed_monitor *monitor,
                                          gembed_plot_report *report, gembed_error *err);

#endif
