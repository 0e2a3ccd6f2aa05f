/* The public calls: options, then the scene, then the file. */
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "data/labels.h"
#include "gembed/plot.h"
#include "tools/plot/markup.h"

/* A graph this small has room for all of its names. */
enum { SMALL_GRAPH = 100, USUAL_NAMES = 40 };

static const gembed_plot_options defaults = {.struct_size = sizeof defaults,
                                             .format = GEMBED_PLOT_DEFAULT,
                                             .projection = GEMBED_PROJECTION_DEFAULT,
                                             .depth_scale = NAN,
                                             .max_names = GEMBED_DEFAULT,
                                             .max_nodes = GEMBED_DEFAULT,
                                             .max_edges = GEMBED_DEFAULT};

/* The limits are about what a browser opens in a few seconds. */
static const struct {
    const char *name;
    int32_t max_nodes, max_edges;
    gembed_status (*write)(const scene *, markup *);
} formats[] = {[GEMBED_PLOT_SVG] = {"svg", 100000, 20000, write_svg},
               [GEMBED_PLOT_HTML] = {"html", 300000, 500000, write_page}};

const char *gembed_plot_format_name(int32_t format) {
    return (size_t)format < sizeof formats / sizeof *formats ? formats[format].name : NULL;
}

const char *gembed_projection_name(int32_t projection) {
    static const char *const names[] = {"clusters", "principal", "branches", "none"};
    return (size_t)projection < sizeof names / sizeof *names ? names[projection] : NULL;
}

void gembed_plot_options_init(gembed_plot_options *options, size_t size) {
    sized_init(options, size, &defaults);
}

static gembed_plot_format format_of_name(const char *path) {
    const char *ending = strrchr(path, '.');
    if (!ending) return GEMBED_PLOT_DEFAULT;
    if (strcasecmp(ending, ".svg") == 0) return GEMBED_PLOT_SVG;
    return strcasecmp(ending, ".html") == 0 || strcasecmp(ending, ".htm") == 0 ? GEMBED_PLOT_HTML
                                                                               : GEMBED_PLOT_DEFAULT;
}

static gembed_status check_ranges(const gembed_plot_options *options, gembed_error *err) {
    if (!gembed_plot_format_name(options->format))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "unknown plot format %d", (int)options->format);
    if (options->projection != GEMBED_PROJECTION_DEFAULT && !gembed_projection_name(options->projection))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "unknown projection %d", (int)options->projection);
    if (options->depth_scale <= 0 || options->depth_scale > 1)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--depth-scale must be above 0 and at most 1");
    if (options->max_names < GEMBED_DEFAULT || options->max_names > GEMBED_MAX_PLOT_NAMES)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--max-names must be from 0 to %d", GEMBED_MAX_PLOT_NAMES);
    if (options->max_nodes < 1 && options->max_nodes != GEMBED_DEFAULT)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--max-nodes must be at least 1");
    if (options->max_edges < 0 && options->max_edges != GEMBED_DEFAULT)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--max-edges must be at least 0");
    if (options->title && options->title[utf8_valid_prefix(options->title, strlen(options->title))])
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--title is not UTF-8");
    return GEMBED_OK;
}

static gembed_status resolve_options(const gembed_plot_options *given, const char *path,
                                     gembed_plot_options *options, gembed_error *err) {
    *options = defaults;
    gembed_status status = sized_import(options, given, err);
    if (status != GEMBED_OK) return status;
    if (options->format == GEMBED_PLOT_DEFAULT) options->format = format_of_name(path);
    if (options->format == GEMBED_PLOT_DEFAULT)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "cannot tell the format of %.500s; name a .svg or .html file, or give --format",
                       strcmp(path, "-") == 0 ? "standard output" : path);
    status = check_ranges(options, err);
    if (status != GEMBED_OK) return status;
    if (options->max_nodes == GEMBED_DEFAULT) options->max_nodes = formats[options->format].max_nodes;
    if (options->max_edges == GEMBED_DEFAULT) options->max_edges = formats[options->format].max_edges;
    if (options->title && !*options->title) options->title = NULL;
    return GEMBED_OK;
}

gembed_status gembed_plot_options_check(const gembed_plot_options *options, const char *path,
                                        gembed_error *err) {
    gembed_plot_options resolved;
    return resolve_options(options, path, &resolved, err);
}

static gembed_status check_space(const scene *picture, gembed_error *err) {
    const gembed_projection projection = picture->options.projection;
    const gembed_train_options *trained = &picture->model->options;
    if (projection == GEMBED_PROJECTION_NONE && trained->dim > 2)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--projection none is for one or two dimensions, and this model has %" PRId32,
                       trained->dim);
    const bool round = projection == GEMBED_PROJECTION_CLUSTERS || projection == GEMBED_PROJECTION_BRANCHES;
    if (scene_is_hyperbolic(picture) || (!round && isnan(picture->options.depth_scale))) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s%s is for hyperbolic models, and this one's space is %s",
                   round ? "--projection " : "--depth-scale", round ? gembed_projection_name(projection) : "",
                   gembed_space_name(trained->space));
}

static gembed_status check_matches(const name_table *nodes, uint64_t unknown, const char *source,
                                   const gembed_monitor *monitor, gembed_error *err) {
    if (unknown == 0) return GEMBED_OK;
    if (unknown == nodes->count)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "the model has none of the nodes of the %s, such as \"%.200s\"; nodes match by name",
                       source, name_table_name(nodes, 0));
    monitor_note(monitor, "the model lacks %" PRIu64 " of the %" PRIu32 " nodes of the %s", unknown,
                 nodes->count, source);
    return GEMBED_OK;
}

static void note_omissions(const scene *picture, const gembed_monitor *monitor) {
    if (picture->dot_count < picture->model->names.count)
        monitor_note(monitor, "drawing %" PRIu32 " of %" PRIu32 " nodes; --max-nodes allows more",
                     picture->dot_count, picture->model->names.count);
    if (picture->implied_edges)
        monitor_note(monitor,
                     "the edges are a closure: leaving out %" PRIu64
                     " that its direct links imply; --implied-edges draws them",
                     picture->implied_edges);
    if (picture->edge_count < picture->edges_wanted &&
        picture->edge_count == (uint32_t)picture->options.max_edges)
        monitor_note(monitor, "drawing %" PRIu32 " of %" PRIu64 " edges; --max-edges allows more",
                     picture->edge_count, picture->edges_wanted);
}

static gembed_status build_scene(scene *picture, const gembed_monitor *monitor, gembed_error *err) {
    const gembed_graph *edges = picture->options.edges;
    const gembed_labels *labels = picture->options.labels;
    matched_graph graph = {0};
    gembed_status status = edges ? match_graph(picture->model, edges, &graph, err) : GEMBED_OK;
    picture->unknown_nodes = graph.unknown_nodes;
    if (status == GEMBED_OK && edges)
        status = check_matches(&edges->names, graph.unknown_nodes, "edge list", monitor, err);
    if (status == GEMBED_OK) status = scene_find_branches(picture, &graph, monitor, err);
    if (status == GEMBED_OK) status = scene_choose_nodes(picture, &graph, err);
    if (status == GEMBED_OK) status = scene_choose_edges(picture, &graph, err);
    matched_graph_free(&graph);
    if (status == GEMBED_OK) status = scene_shorten_names(picture, err);
    if (status == GEMBED_OK) status = scene_colour(picture, err);
    if (status == GEMBED_OK && labels)
        status = check_matches(&labels->nodes, picture->unknown_labelled_nodes, "labels", monitor, err);
    if (status != GEMBED_OK) return status;
    note_omissions(picture, monitor);
    return scene_project(picture, monitor, err);
}

static gembed_status write_scene(const scene *picture, const char *path, const gembed_monitor *monitor,
                                 gembed_error *err) {
    const double start = clock_seconds();
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale) return OUT_OF_MEMORY(err, "the picture");
    output_file file = {0};
    gembed_status status = output_file_open(&file, path, err);
    if (status == GEMBED_OK) {
        locale_t callers_locale = uselocale(c_locale);
        status = formats[picture->options.format].write(picture, &(markup){.file = &file, .err = err});
        uselocale(callers_locale);
    }
    const gembed_progress progress = {
        "drawing", "nodes", picture->dot_count, picture->dot_count, clock_seconds() - start, NAN};
    if (status == GEMBED_OK) status = monitor_progress(monitor, &progress, err);
    if (status == GEMBED_OK) status = model_check_unchanged(picture->model, err);
    if (status == GEMBED_OK) status = output_file_commit(&file, err);
    output_file_close(&file);
    freelocale(c_locale);
    return status;
}

static gembed_status draw(const gembed_model *model, const tree_points *tree, const char *path,
                          const gembed_plot_options *options, const gembed_monitor *monitor,
                          gembed_plot_report *report, gembed_error *err) {
    scene picture = {.model = model, .tree = tree, .depth_factor = 1};
    gembed_status status = resolve_options(options, path, &picture.options, err);
    if (picture.options.max_names == GEMBED_DEFAULT)
        picture.options.max_names = model->names.count <= SMALL_GRAPH ? SMALL_GRAPH : USUAL_NAMES;
    if (status == GEMBED_OK) status = check_space(&picture, err);
    gembed_labels *views = NULL;
    if (status == GEMBED_OK && !picture.options.labels) status = label_by_view(model, &views, err);
    if (views) picture.options.labels = views;
    if (status == GEMBED_OK) status = build_scene(&picture, monitor, err);
    if (status == GEMBED_OK) status = write_scene(&picture, path, monitor, err);
    if (status == GEMBED_OK)
        sized_export(report, &(gembed_plot_report){.struct_size = sizeof *report,
                                                   .format = picture.options.format,
                                                   .projection = picture.options.projection,
                                                   .depth_scale = picture.options.depth_scale,
                                                   .nodes_drawn = picture.dot_count,
                                                   .edges_drawn = picture.edge_count,
                                                   .unknown_nodes = picture.unknown_nodes,
                                                   .unknown_labelled_nodes = picture.unknown_labelled_nodes,
                                                   .nodes = model->names.count});
    gembed_labels_free(views);
    scene_free(&picture);
    return status;
}

gembed_status gembed_plot(const gembed_model *model, const char *path, const gembed_plot_options *options,
                          const gembed_monitor *monitor, gembed_plot_report *report, gembed_error *err) {
    return draw(model, NULL, path, options, monitor, report, err);
}

gembed_status gembed_plot_tree(const char *points_path, const char *path, const gembed_plot_options *options,
                               const gembed_monitor *monitor, gembed_plot_report *report, gembed_error *err) {
    tree_points tree = {0};
    gembed_model *names = NULL;
    gembed_status status = gembed_plot_options_check(options, path, err);
    if (status == GEMBED_OK) status = tree_points_read(points_path, monitor, &tree, err);
    if (status == GEMBED_OK) status = tree_blank_model(&tree.names, &names, err);
    gembed_plot_options own;
    gembed_plot_options_init(&own, sizeof own);
    if (status == GEMBED_OK) status = sized_import(&own, options, err);
    if (status == GEMBED_OK && own.edges) status = graph_give_display_names(own.edges, &names->names, err);
    if (status == GEMBED_OK) status = draw(names, &tree, path, options, monitor, report, err);
    gembed_model_free(names);
    tree_points_free(&tree);
    return status;
}
