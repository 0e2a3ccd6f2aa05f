#include <strings.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/files.h"

/* clang-format off */
static const option_group tree_options = {"A tree", (const cli_option[]){
    {"arity", SETS(OPTION_INT32, generate_tree.arity), .value_name = "N", .min = 1,
     .help = "the children of each node but the leaves"},
    {"depth", SETS(OPTION_INT32, generate_tree.depth), .value_name = "N", .min = 1,
     .help = "the edges from the root to a leaf"},
    {0}}};

static const option_group random_options = {"A random graph: rmat or sbm", (const cli_option[]){
    {"nodes", SETS(OPTION_UINT64, generate_rmat.nodes), .value_name = "N", .min = 2, .max = INT32_MAX,
     .help = "nodes are numbered from 0 to N - 1"},
    {"edges", SETS(OPTION_UINT64, generate_rmat.edges), .value_name = "M", .min = 1,
     .help = "the rows to write, some of which repeat an edge", .automatic = "16 for each node"},
    {"seed", SETS(OPTION_UINT64, generate_rmat.seed), .value_name = "N",
     .help = "fixes the graph, for any number of threads"},
    {0}}};

static const option_group rmat_options = {"The quadrants of rmat", (const cli_option[]){
    {"a", SETS(OPTION_REAL, generate_rmat.a), .value_name = "P", .max = 1, .help = "the chance of top left"},
    {"b", SETS(OPTION_REAL, generate_rmat.b), .value_name = "P", .max = 1, .help = "the chance of top right"},
    {"c", SETS(OPTION_REAL, generate_rmat.c), .value_name = "P", .max = 1,
     .help = "the chance of bottom left; bottom right has the rest"},
    {0}}};

static const option_group sbm_options = {"The blocks of sbm", (const cli_option[]){
    {"blocks", SETS(OPTION_INT32, generate_sbm.blocks), .value_name = "N", .min = 1,
     .help = "how many blocks of equal size"},
    {"mixing", SETS(OPTION_REAL, generate_sbm.mixing), .value_name = "F", .max = 1,
     .help = "the share of the edges that join two blocks", .automatic = "0.1; 0 with one block"},
    {"labels", SETS(OPTION_TEXT, second_output), .file = FILE_WRITTEN, .value_name = "FILE",
     .help = "also write each node's block here, for eval --labels and plot --labels"},
    {0}}};

static const option_group output_options = {"Output", (const cli_option[]){
    {"output", SETS(OPTION_TEXT, output), .file = FILE_WRITTEN, .letter = 'o', .value_name = "FILE",
     .help = "the edge list to write, gzipped if its name ends in .gz", .automatic = "standard output"},
    {0}}};
/* clang-format on */

static gembed_status write_tree(const char *path, const cli_settings *settings, const gembed_monitor *monitor,
                                gembed_generate_report *made, gembed_error *err) {
    return gembed_generate_tree(path, &settings->generate_tree, monitor, made, err);
}

static gembed_status write_rmat(const char *path, const cli_settings *settings, const gembed_monitor *monitor,
                                gembed_generate_report *made, gembed_error *err) {
    gembed_generate_rmat_options options = settings->generate_rmat;
    options.threads = settings->train.threads;
    return gembed_generate_rmat(path, &options, monitor, made, err);
}

static gembed_status write_sbm(const char *path, const cli_settings *settings, const gembed_monitor *monitor,
                               gembed_generate_report *made, gembed_error *err) {
    gembed_generate_sbm_options options = settings->generate_sbm;
    options.nodes = settings->generate_rmat.nodes;
    options.edges = settings->generate_rmat.edges;
    options.seed = settings->generate_rmat.seed;
    options.labels = settings->second_output;
    options.threads = settings->train.threads;
    return gembed_generate_sbm(path, &options, monitor, made, err);
}

typedef struct {
    const char *name;
    gembed_status (*write)(const char *path, const cli_settings *settings, const gembed_monitor *monitor,
                           gembed_generate_report *made, gembed_error *err);
    const option_group *refused[4]; /* up to a NULL */
} graph_kind;

static const graph_kind kinds[] = {{"tree", write_tree, {&random_options, &rmat_options, &sbm_options}},
                                   {"rmat", write_rmat, {&tree_options, &sbm_options}},
                                   {"sbm", write_sbm, {&tree_options, &rmat_options}}};

static gembed_status choose_kind(const cli_settings *settings, const graph_kind **kind, gembed_error *err) {
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strcasecmp(settings->operands[0], kinds[i].name) != 0) continue;
        *kind = &kinds[i];
        const cli_option *foreign = first_given(settings, kinds[i].refused);
        if (!foreign) return GEMBED_OK;
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--%s does not apply to %s; see " PROGRAM " generate --help", foreign->name,
                       kinds[i].name);
    }
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "cannot generate \"%.200s\"; KIND must be tree, rmat or sbm",
                   settings->operands[0]);
}

static gembed_status run_generate(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                                  gembed_error *err) {
    const char *path = settings->output ? settings->output : "-", *labels = settings->second_output;
    cli_settings no_inputs = *settings; /* the operand is not a file */
    no_inputs.operand_count = 0;
    const graph_kind *kind = NULL;
    gembed_status status = choose_kind(settings, &kind, err);
    if (status == GEMBED_OK) status = check_output(&no_inputs, path, OUTPUT_TEXT, err);
    if (status == GEMBED_OK && labels)
        status = check_named_output(&no_inputs, labels, "--labels", OUTPUT_TEXT, err);
    if (status != GEMBED_OK) return status;
    gembed_generate_report made = {.struct_size = sizeof made};
    gembed_monitor watcher = *monitor;
    /* Its line would cut into the rows. */
    if (is_terminal(path) || (labels && is_terminal(labels))) watcher.progress = NULL;
    const bool reports = !is_standard_output(path);
    prepare_to_write_both(path, labels ? labels : path);
    status = kind->write(path, settings, &watcher, &made, err);
    if (status != GEMBED_OK || !reports) return status;
    report_text(result, "kind", kind->name);
    report_count(result, "nodes", made.nodes);
    report_count(result, "edges", made.edges);
    return GEMBED_OK;
}

const cli_command generate_command = {
    .name = "generate",
    .operands = "KIND",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "write a synthetic graph",
    .description =
        "Writes a tab-separated edge list, in constant memory. KIND is tree, rmat or sbm. A tree is "
        "complete, "
        "as rows of child and parent, and its root is 0; the default one, of 156 nodes, is the example of "
        "Suzuki et al. (2021). rmat has a few hubs and many nodes with no edge, as in Graph500. sbm has "
        "blocks "
        "that keep most edges to themselves, and every node appears if there are as many edges as nodes.",
    .examples = {"tree -o example-tree.tsv", "tree --arity 2 --depth 10 -o binary-tree.tsv.gz",
                 "rmat --nodes 1e4 --edges 1e5 -o skewed.tsv",
                 "sbm --blocks 4 --mixing 0.2 -o planted.tsv --labels blocks.tsv"},
    .groups = {&tree_options, &random_options, &rmat_options, &sbm_options, &thread_options, &output_options,
               &common_options},
    .run = run_generate,
};
