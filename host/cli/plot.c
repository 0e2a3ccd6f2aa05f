#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/files.h"

static gembed_status check_files(const cli_settings *settings, gembed_error *err) {
    const char *given[] = {settings->operands[0], piped_among(files_in(&settings->edges)), settings->labels};
    int piped = 0;
    for (size_t i = 0; i < sizeof given / sizeof *given; i++) piped += given[i] && strcmp(given[i], "-") == 0;
    if (piped > 1)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "only one of MODEL, --edges and --labels can be standard input");
    return check_output(settings, settings->output, OUTPUT_TEXT, err);
}

static gembed_status check_before_reading(const cli_settings *settings, gembed_error *err) {
    if (!settings->output)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "name the picture with -o FILE.svg or -o FILE.html");
    gembed_status status = gembed_plot_options_check(&settings->plot, settings->output, err);
    if (status == GEMBED_OK) status = gembed_read_options_check(&settings->read, err);
    return status == GEMBED_OK ? check_files(settings, err) : status;
}

/* Beside an edge list, the options on a file's layout describe that. */
static gembed_status read_plot_labels(const cli_settings *settings, const gembed_monitor *monitor,
                                      gembed_labels **labels, gembed_error *err) {
    gembed_read_options options = settings->edges.count ? default_settings().read : settings->read;
    options.encoding = settings->read.encoding;
    options.comment = settings->read.comment;
    options.tables = settings->read.tables;
    options.table_count = settings->read.table_count;
    return gembed_labels_read(settings->labels, &options, monitor, labels, err);
}

/* Leaves `*model` NULL for the reader of a tree's points, which refuses every other file that is no model. A
 * pipe holds a model. */
static gembed_status open_unless_points(const cli_settings *settings, gembed_model **model,
                                        gembed_error *err) {
    const char *path = settings->operands[0];
    struct stat file;
    const bool is_regular = strcmp(path, "-") != 0 && stat(path, &file) == 0 && S_ISREG(file.st_mode);
    errno = 0;
    if (!is_regular || gembed_is_model_file(path)) return open_mapped_model(settings, path, model, err);
    return errno ? FAILURE(err, GEMBED_ERROR_IO, "%s: cannot read: %s", path, strerror(errno)) : GEMBED_OK;
}

static void describe_plot(const gembed_plot_report *drawn, report *result) {
    report_text(result, "format", gembed_plot_format_name(drawn->format));
    report_text(result, "projection", gembed_projection_name(drawn->projection));
    report_real(result, "depth_scale", drawn->depth_scale);
    report_count(result, "nodes", drawn->nodes);
    report_count(result, "nodes_drawn", drawn->nodes_drawn);
    report_count(result, "edges_drawn", drawn->edges_drawn);
    report_count(result, "unknown_nodes", drawn->unknown_nodes);
    report_count(result, "unknown_labelled_nodes", drawn->unknown_labelled_nodes);
}

static gembed_status run_plot(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                              gembed_error *err) {
    gembed_model *model = NULL;
    gembed_graph *edges = NULL;
    gembed_labels *labels = NULL;
    gembed_status status = check_before_reading(settings, err);
    if (status == GEMBED_OK) status = open_unless_points(settings, &model, err);
    if (status == GEMBED_OK && settings->read.names && (model || settings->edges.count == 0))
        status =
            FAILURE(err, GEMBED_ERROR_ARGUMENT,
                    "--names is for the points of tree, with --edges; a model gets its names from train");
    if (status == GEMBED_OK && settings->labels) status = read_plot_labels(settings, monitor, &labels, err);
    if (status == GEMBED_OK && settings->edges.count) {
        gembed_read_options read = model ? read_options_for(model, settings) : settings->read;
        if (!model) read.closure = settings->closure > 0, read.directed = settings->directed > 0;
        status = read_edge_lists(files_in(&settings->edges), &read, monitor, &edges, err);
    }
    if (status == GEMBED_OK) {
        gembed_plot_options options = settings->plot;
        options.edges = edges;
        options.labels = labels;
        gembed_plot_report drawn = {.struct_size = sizeof drawn};
        prepare_to_write(settings->output);
        status =
            model ? gembed_plot(model, settings->output, &options, monitor, &drawn, err)
                  : gembed_plot_tree(settings->operands[0], settings->output, &options, monitor, &drawn, err);
        if (status == GEMBED_OK && !is_standard_output(settings->output)) describe_plot(&drawn, result);
    }
    gembed_labels_free(labels);
    gembed_graph_free(edges);
    return close_mapped_model(settings, model, settings->operands[0], status, err);
}

/* clang-format off */
static const option_group picture_options = {"The picture", (const cli_option[]){
    {"edges", SETS(OPTION_TEXT_LIST, edges), .file = FILE_READ, .value_name = "EDGES",
     .help = "draw these edges, and name the nodes of highest degree"},
    {"labels", SETS(OPTION_TEXT, labels), .file = FILE_READ, .value_name = "FILE", .help = "colour by these node, label rows", .automatic = "by view, if there are several, or by branch"},
    {"title", SETS(OPTION_TEXT, plot.title), .value_name = "TEXT", .help = "a heading"},
    {"projection", SETS(OPTION_CHOICE, plot.projection), .value_name = "NAME",
     .choice_name = gembed_projection_name, .help = "how more than two dimensions become two",
     .automatic = "branches for a hierarchy, clusters if hyperbolic, else principal"},
    {"depth-scale", SETS(OPTION_REAL, plot.depth_scale), .value_name = "S", .above_min = true, .max = 1,
     .help = "multiply hyperbolic distances from the centre by S; 1 is the true disk",
     .automatic = "enough to bring the nodes off the rim"},
    {"implied-edges", SETS(OPTION_FLAG, plot.implied_edges),
     .help = "draw all of a closure, and not only its direct links"},
    {"max-names", SETS(OPTION_INT32, plot.max_names), .value_name = "N", .max = GEMBED_MAX_PLOT_NAMES,
     .help = "the most names to write beside nodes", .automatic = "40; all, up to 100 nodes"},
    {"max-nodes", SETS(OPTION_INT32, plot.max_nodes), .value_name = "N", .min = 1,
     .help = "the most nodes to draw", .automatic = "100000 in svg, 300000 in html"},
    {"max-edges", SETS(OPTION_INT32, plot.max_edges), .value_name = "N",
     .help = "the most edges to draw", .automatic = "20000 in svg, 500000 in html"},
    {0}}};

static const option_group output_options = {"Output", (const cli_option[]){
    {"output", SETS(OPTION_TEXT, output), .file = FILE_WRITTEN, .letter = 'o', .value_name = "FILE",
     .help = "the file to write; required"},
    {"format", SETS(OPTION_CHOICE, plot.format), .value_name = "NAME", .choice_name = gembed_plot_format_name,
     .help = "the file's format", .automatic = "told from its name"},
    {0}}};
/* clang-format on */

const cli_command plot_command = {
    .name = "plot",
    .operands = "MODEL -o FILE.svg|FILE.html",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "draw a model, as a picture or as a page to explore",
    .description =
        "Draws MODEL as an SVG picture, or as one HTML page with search, hover, zoom and drag that needs no "
        "network. Hyperbolic models go in the Poincare disk. Other spaces and higher dimensions go through a "
        "projection, which the caption names. A hierarchy is coloured by its main branches. MODEL may also "
        "be the points that tree writes. With both --edges and --labels, the options on separator, "
        "header and columns describe the edge list.",
    .examples =
        {"mammals.safetensors -o mammals.svg --edges data/mammals.tsv --labels data/mammals-labels.tsv",
         "mammals.safetensors -o mammals.html --edges data/mammals.tsv"},
    .groups = {&picture_options, &overrule_options, &reading_options, &naming_options, &thread_options,
               &output_options, &common_options},
    .run = run_plot,
};
