#include "base/error.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/files.h"

static gembed_status check_before_reading(const cli_settings *settings, const gembed_split_options *options,
                                          gembed_error *err) {
    if (!settings->caller && (!settings->output || !settings->second_output))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "split needs --train FILE and --test FILE, the files to write");
    gembed_status status = gembed_read_options_check(&settings->read, err);
    if (status == GEMBED_OK) status = gembed_split_options_check(options, err);
    if (settings->caller) return status;
    if (status == GEMBED_OK)
        status = check_named_output(settings, settings->output, "--train", OUTPUT_TEXT, err);
    if (status == GEMBED_OK)
        status = check_named_output(settings, settings->second_output, "--test", OUTPUT_TEXT, err);
    if (status != GEMBED_OK) return status;
    interrupts_defer(true);
    status = gembed_split_check_outputs(settings->output, settings->second_output, err);
    interrupts_defer(false);
    return status;
}

static void describe_split(const gembed_graph *graph, const gembed_split_options *options,
                           const gembed_split_report *split, const gembed_monitor *monitor, report *result) {
    gembed_graph_info info = {.struct_size = sizeof info};
    gembed_graph_describe(graph, &info);
    report_count(result, "train_edges", split->train_edges);
    report_count(result, "test_edges", split->test_edges);
    report_text(result, "by", gembed_split_unit_name((int32_t)options->by));
    report_flag(result, "uniform", options->uniform);
    report_real(result, "fraction", split->fraction);
    report_count(result, "nodes", info.nodes);
    report_count(result, "train_nodes", split->train_nodes);
    report_count(result, "held_out_nodes", split->held_out_nodes);
    report_count(result, "stranded_nodes", split->stranded_nodes);
    report_count(result, "isolated_nodes", info.isolated_nodes);
    report_flag(result, "directed", info.directed);
    report_flag(result, "closure", info.closure);
    report_count(result, "orphaned_nodes", split->orphaned_nodes);
    report_count_if_any(result, "relation_types", info.relations);
    if (info.closure && options->by == GEMBED_SPLIT_BY_EDGE)
        monitor->note(monitor->user, "train on this split with --directed: --closure would bring most of the "
                                     "held-out edges back");
}

static gembed_status run_split(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                               gembed_error *err) {
    gembed_split_options options = settings->split;
    options.seed = settings->train.seed;
    gembed_graph *graph = NULL, *train = NULL, *test = NULL;
    gembed_split_report split = {.struct_size = sizeof split};
    gembed_status status = check_before_reading(settings, &options, err);
    gembed_read_options read = settings->read;
    read.directed |= options.by >= GEMBED_SPLIT_BY_LEAF;
    if (status == GEMBED_OK)
        status = read_edge_lists(operands_from(settings, 0), &read, monitor, &graph, err);
    if (status == GEMBED_OK) status = gembed_split(graph, &options, monitor, &train, &test, &split, err);
    if (status == GEMBED_OK) describe_split(graph, &options, &split, monitor, result);
    if (settings->caller) {
        settings->caller->train = train;
        settings->caller->test = test;
        train = test = NULL;
    } else if (status == GEMBED_OK) {
        prepare_to_write_both(settings->output, settings->second_output);
        status = gembed_split_write(train, test, settings->output, settings->second_output, monitor, err);
    }
    gembed_graph_free(test);
    gembed_graph_free(train);
    gembed_graph_free(graph);
    return status;
}

/* clang-format off */
static const option_group split_options = {"Splitting", (const cli_option[]){
    {"train", SETS(OPTION_TEXT, output), .file = FILE_WRITTEN, .value_name = "FILE", .help = "where the kept edges go; required"},
    {"test", SETS(OPTION_TEXT, second_output), .file = FILE_WRITTEN, .value_name = "FILE",
     .help = "where the held-out edges go; required"},
    {"fraction", SETS(OPTION_REAL, split.fraction), .value_name = "F", .above_min = true, .max = 1,
     .help = "the share of the edges, or of the nodes that qualify, to hold out"},
    {"by", SETS(OPTION_CHOICE, split.by), .value_name = "UNIT", .choice_name = gembed_split_unit_name,
     .help = "what is held out"},
    {"uniform", SETS(OPTION_FLAG, split.uniform),
     .help = "give every edge the same chance, even a node's last, and each direction its own, as train --guarantee assumes"},
    {TRAIN_OPTION(seed), .help = "fixes the split"},
    {0}}};
/* clang-format on */

const cli_command split_command = {
    .name = "split",
    .operands = "EDGES... --train FILE --test FILE",
    .min_operands = 1,
    .max_operands = INT32_MAX,
    .summary = "hold out edges or nodes, to test a model on",
    .description =
        "Divides the edges of EDGES between two tab-separated files. By edge, every node keeps a training "
        "edge; by node, a held-out node takes all of its edges with it. Both directions of an edge stay on "
        "one side. --uniform does neither. By leaf and by extra-parent keep a hierarchy of child, parent "
        "rows whole. With --relations, all the triples between two nodes stay on one side unless --uniform, "
        "and every node and relation keeps a training triple. A name that ends in .gz is gzipped.",
    .examples = {"data/lesmis.tsv --train train.tsv --test test.tsv",
                 "data/mammals-tree.tsv --closure --fraction 0.2 --train kept.tsv.gz --test held-out.tsv.gz"},
    .groups = {&split_options, &direction_options, &reading_options, &thread_options, &common_options},
    .run = run_split,
};
