#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/files.h"

typedef struct {
    const char *name;
    double log10;
    const char *remark;
} sample_size;

enum { ROUTES = 4 };

static void list_sample_sizes(const gembed_tree_report *tree, sample_size sizes[ROUTES]) {
    sizes[0] = (sample_size){"counting", tree->log10_samples_counting, ""};
    sizes[1] = (sample_size){"metric", tree->log10_samples_metric, ""};
    sizes[2] = (sample_size){"corrected", tree->log10_samples_corrected, ""};
    sizes[3] = (sample_size){"published", tree->log10_samples_published, "  (as printed; not a guarantee)"};
}

static void describe_construction(const gembed_tree_report *tree, const char *centre,
                                  const cli_settings *settings, report *result) {
    report_count(result, "nodes", tree->nodes);
    report_count(result, "max_degree", tree->max_degree);
    report_text(result, "centre", centre);
    report_count(result, "depth", tree->depth);
    report_real(result, "temperature", settings->tree.temperature);
    report_real(result, "edge_length", tree->edge_length);
    report_real(result, "two_hop_distance", tree->two_hop_distance);
    report_real(result, "threshold", tree->threshold);
    report_real(result, "radius", tree->radius);
    report_count(result, "digits", tree->digits);
    const char *method = tree->all_pairs_checked ? "all_pairs" : "edges_and_angles";
    report_text(result, "coords", settings->output ? gembed_coords_name(settings->tree.coords) : NULL);
    report_text(result, "verified", settings->output ? method : NULL);
    report_real(result, "longest_edge", tree->longest_edge);
    report_real(result, "shortest_non_edge", tree->shortest_non_edge);
}

static void describe_comparison(const gembed_tree_report *tree, const gembed_tree_options *options,
                                report *result) {
    report_real(result, "noise_positive", options->noise_positive);
    report_real(result, "noise_negative", options->noise_negative);
    report_real(result, "delta", options->delta);
    report_count(result, "six_stars", tree->six_stars);
    report_real(result, "mu", tree->mu);
    report_real(result, "least_risk", tree->least_risk);
    report_real(result, "risk_gap", tree->risk_gap);
    report_real(result, "bound_radius", tree->bound_radius);
    sample_size sizes[ROUTES];
    list_sample_sizes(tree, sizes);
    report routes = {0};
    for (int i = 0; i < ROUTES; i++) {
        report size = {0};
        report_real(&size, "value", pow(10, sizes[i].log10));
        report_real(&size, "log10", sizes[i].log10);
        report_nest(&routes, sizes[i].name, &size);
    }
    report_nest(result, "samples_to_win", &routes);
}

static void say_construction(const gembed_tree_report *tree, const cli_settings *settings, report *result) {
    report_paragraph(
        result,
        "This tree of %" PRIu64 " nodes fits the hyperbolic plane with no error, within a radius of "
        "%.6g. Every edge is %.6g long and every other pair at least %.6g apart, so a threshold of "
        "%.6g on the squared distance parts them with a margin of %g.",
        tree->nodes, tree->radius, tree->edge_length, tree->two_hop_distance, tree->threshold,
        settings->tree.temperature);
    report_say(result, "\n");
    if (settings->output)
        report_paragraph(
            result,
            "The coordinates have %" PRIu64 " digits; read them at that precision. The margin was "
            "verified on the text as written, %s.",
            tree->digits,
            tree->all_pairs_checked ? "for every pair" : "from the edges and the angles between them");
    else
        report_paragraph(result,
                         "The coordinates need %" PRIu64 " digits each. Without -o, none are written.",
                         tree->digits);
    report_say(result, "\n");
}

static void say_sample_sizes(const gembed_tree_report *tree, report *result) {
    sample_size sizes[ROUTES];
    list_sample_sizes(tree, sizes);
    for (int i = 0; i < ROUTES; i++) {
        if (isnan(sizes[i].log10)) continue;
        report_say(result, sizes[i].log10 < 300 ? "  %-10s %.3g%s\n" : "  %-10s 10^%.1f%s\n", sizes[i].name,
                   sizes[i].log10 < 300 ? pow(10, sizes[i].log10) : sizes[i].log10, sizes[i].remark);
    }
}

static void say_comparison(const gembed_tree_report *tree, const gembed_tree_options *options,
                           report *result) {
    if (tree->six_stars == 0) {
        report_paragraph(result, "No node has six edges, so nothing is proved against the Euclidean plane.");
    } else if (!(tree->mu > 0)) {
        report_paragraph(result,
                         "At this noise, positives and negatives are drawn alike (mu is 0), so nothing is "
                         "proved against the Euclidean plane. Lower --noise-pos or --noise-neg.");
    } else {
        report_paragraph(
            result,
            "The Euclidean plane gets a pair wrong in every star of six edges, and this tree holds "
            "%" PRIu64 " with no edge in common. With noise of %g in positives and %g in negatives, "
            "that keeps its risk at least %.4g above the least possible, %.4g (mu is %.4g).",
            tree->six_stars, options->noise_positive, options->noise_negative, tree->risk_gap,
            tree->least_risk, tree->mu);
        report_say(result, "\n");
        report_paragraph(
            result,
            "An exact minimiser in the hyperbolic plane, within a radius of %.6g, beats every "
            "Euclidean one except with probability %g, past this many samples by each bound. Far "
            "fewer may do.",
            tree->bound_radius, options->delta);
        say_sample_sizes(tree, result);
    }
}

/* The library knows the graph, but not the file that it came from. */
static void name_the_file(const char *path, gembed_error *err) {
    const gembed_error cause = *err;
    error_set(err, "%s: %s", strcmp(path, "-") == 0 ? "standard input" : path, cause.message);
}

static gembed_status embed_and_describe(const gembed_graph *graph, const cli_settings *settings,
                                        const gembed_monitor *monitor, report *result, gembed_error *err) {
    gembed_tree_report tree = {.struct_size = sizeof tree};
    gembed_monitor watcher = *monitor;
    if (settings->output && is_terminal(settings->output)) watcher.progress = NULL;
    if (settings->output) prepare_to_write(settings->output);
    gembed_tree_options options = settings->tree;
    options.threads = settings->train.threads;
    const gembed_status status = gembed_embed_tree(graph, settings->output, &options, &watcher, &tree, err);
    if (status == GEMBED_ERROR_INPUT) name_the_file(settings->operands[0], err);
    if (status != GEMBED_OK) return status;
    describe_construction(&tree, gembed_graph_node_name(graph, tree.centre), settings, result);
    describe_comparison(&tree, &settings->tree, result);
    say_construction(&tree, settings, result);
    say_comparison(&tree, &settings->tree, result);
    return GEMBED_OK;
}

static gembed_status run_tree(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                              gembed_error *err) {
    gembed_graph *graph = NULL;
    gembed_status status = gembed_read_options_check(&settings->read, err);
    if (status == GEMBED_OK) status = gembed_tree_options_check(&settings->tree, err);
    if (status == GEMBED_OK && settings->output)
        status = check_output(settings, settings->output, OUTPUT_TEXT, err);
    if (status == GEMBED_OK)
        status = read_edge_lists(operands_from(settings, 0), &settings->read, monitor, &graph, err);
    if (status == GEMBED_OK) status = embed_and_describe(graph, settings, monitor, result, err);
    gembed_graph_free(graph);
    return status;
}

static const char *coords_choice(int32_t coords) {
    return coords < GEMBED_COORDS_HALF_SPACE ? gembed_coords_name(coords) : NULL;
}

/* clang-format off */
static const option_group construction_options = {"The construction", (const cli_option[]){
    {"temperature", SETS(OPTION_REAL, tree.temperature), .value_name = "T", .min = 1e-6, .max = 1e6,
     .help = "the margin: how far every squared distance keeps from the threshold"},
    {"coords", SETS(OPTION_CHOICE, tree.coords), .value_name = "NAME", .choice_name = coords_choice,
     .help = "the coordinates to write"},
    {0}}};

static const option_group comparison_options = {"The comparison with the Euclidean plane", (const cli_option[]){
    {"noise-pos", SETS(OPTION_REAL, tree.noise_positive), .value_name = "R", .max = 1,
     .help = "how likely a non-edge is as a positive, relative to an edge"},
    {"noise-neg", SETS(OPTION_REAL, tree.noise_negative), .value_name = "R", .max = 1,
     .help = "how likely an edge is as a negative, relative to a non-edge"},
    {"delta", SETS(OPTION_REAL, tree.delta), .value_name = "D", .above_min = true, .max = 1,
     .help = "the chance that the statement fails"},
    {"radius", SETS(OPTION_REAL, tree.radius), .value_name = "R", .above_min = true,
     .help = "a larger radius for which to state the sample sizes", .automatic = "the construction's"},
    {0}}};

static const option_group output_options = {"Output", (const cli_option[]){
    {"output", SETS(OPTION_TEXT, output), .file = FILE_WRITTEN, .letter = 'o', .value_name = "FILE",
     .help = "where the coordinates go, gzipped if its name ends in .gz", .automatic = "only the report"},
    {0}}};
/* clang-format on */

const cli_command tree_command = {
    .name = "tree",
    .operands = "EDGES...",
    .min_operands = 1,
    .max_operands = INT32_MAX,
    .summary = "embed a tree exactly in the hyperbolic plane",
    .description =
        "Places the tree EDGES by Sarkar's construction, so that every edge is shorter than every other "
        "pair, "
        "and gives the sample size past which the hyperbolic plane provably beats the Euclidean one. The "
        "noise and delta default to those of Example 4 in Suzuki et al. (2021). The output is not a model: "
        "it "
        "has a line for each node, with its name and its coordinates to as many digits as the tree needs, "
        "which plot can draw. "
        "Weights and directions are ignored.",
    .examples = {"data/mammals-tree.tsv -o mammals-points.tsv",
                 "data/mammals-tree.tsv --noise-pos 0 --noise-neg 0 --json"},
    .groups = {&construction_options, &comparison_options, &reading_options, &thread_options, &output_options,
               &common_options},
    .run = run_tree,
};
