/* The options that several commands share. */
#include <assert.h>
#include <string.h>

#include "cli/option.h"

cli_settings default_settings(void) {
    cli_settings settings = {
        .directed = GEMBED_DEFAULT, .closure = GEMBED_DEFAULT, .file_kind = GEMBED_DEFAULT};
    gembed_plot_options_init(&settings.plot, sizeof settings.plot);
    gembed_read_options_init(&settings.read, sizeof settings.read);
    gembed_train_options_init(&settings.train, sizeof settings.train);
    gembed_checkpoint_options_init(&settings.checkpoints, sizeof settings.checkpoints);
    gembed_encoder_options_init(&settings.encoder, sizeof settings.encoder);
    gembed_select_options_init(&settings.select, sizeof settings.select);
    gembed_export_options_init(&settings.export, sizeof settings.export);
    gembed_search_options_init(&settings.search, sizeof settings.search);
    gembed_predict_options_init(&settings.predict, sizeof settings.predict);
    gembed_eval_options_init(&settings.eval, sizeof settings.eval);
    gembed_classify_options_init(&settings.classify, sizeof settings.classify);
    gembed_split_options_init(&settings.split, sizeof settings.split);
    gembed_tree_options_init(&settings.tree, sizeof settings.tree);
    gembed_generate_tree_options_init(&settings.generate_tree, sizeof settings.generate_tree);
    gembed_generate_rmat_options_init(&settings.generate_rmat, sizeof settings.generate_rmat);
    gembed_generate_sbm_options_init(&settings.generate_sbm, sizeof settings.generate_sbm);
    gembed_cdmca_options_init(&settings.cdmca, sizeof settings.cdmca);
    gembed_bench_options_init(&settings.bench, sizeof settings.bench);
    gembed_check_options_init(&settings.check, sizeof settings.check);
    gembed_bound_options_init(&settings.bound, sizeof settings.bound);
    settings.bound_loss = settings.bound_sampler = GEMBED_DEFAULT;
    settings.feature_view = settings.view = GEMBED_DEFAULT;
    return settings;
}

static cli_option row_of_schema(gembed_option_set set, const gembed_option *from) {
    static const option_kind kinds[] = {
        [GEMBED_OPTION_BOOL] = OPTION_FLAG,   [GEMBED_OPTION_CHOICE] = OPTION_CHOICE,
        [GEMBED_OPTION_INT32] = OPTION_INT32, [GEMBED_OPTION_UINT64] = OPTION_UINT64,
        [GEMBED_OPTION_BYTES] = OPTION_SIZE,  [GEMBED_OPTION_REAL] = OPTION_REAL,
        [GEMBED_OPTION_TEXT] = OPTION_TEXT,   [GEMBED_OPTION_MODEL] = OPTION_TEXT};
    const bool is_model = from->type == GEMBED_OPTION_MODEL; /* the command loads it from a path */
    const size_t base =
        set == GEMBED_OPTIONS_TRAIN ? offsetof(cli_settings, train) : offsetof(cli_settings, encoder);
    return (cli_option){from->flag,
                        kinds[from->type],
                        .offset = is_model ? offsetof(cli_settings, init) : base + from->offset,
                        .value_name = from->value_name,
                        .choice_name = from->choice_name,
                        .min = from->min,
                        .max = from->max,
                        .help = from->help,
                        .automatic = from->automatic,
                        .file = is_model ? FILE_READ : NO_FILE,
                        .allow_infinity = from->allow_infinity};
}

/* Writes the rows that `row` stands for, and returns their end. */
static cli_option *expand(const cli_option *row, cli_option *rows) {
    const gembed_option_set set = (gembed_option_set)row->constant;
    if (row->kind == OPTION_SECTION) {
        for (size_t i = 0; gembed_option_at(set, i); i++)
            if (strcmp(gembed_option_at(set, i)->section, row->name) == 0)
                *rows++ = row_of_schema(set, gembed_option_at(set, i));
        return rows;
    }
    *rows = row->kind == OPTION_OF_SCHEMA ? row_of_schema(set, gembed_option_find(set, row->name)) : *row;
    if (row->help) rows->help = row->help;
    if (row->automatic) rows->automatic = row->automatic;
    if (row->max != 0) rows->max = row->max;
    rows->suggestions = row->suggestions;
    return rows + 1;
}

const cli_option *group_options(const option_group *group) {
    enum { MAX_GROUPS = 128, MAX_GROUP_ROWS = 32 };
    static struct {
        const option_group *group;
        cli_option rows[MAX_GROUP_ROWS];
    } expanded[MAX_GROUPS];
    size_t place = 0;
    while (expanded[place].group && expanded[place].group != group) place++;
    if (expanded[place].group) return expanded[place].rows;
    cli_option *end = expanded[place].rows;
    for (const cli_option *row = group->options; row->name; row++) end = expand(row, end);
    assert(place + 1 < MAX_GROUPS && end < expanded[place].rows + MAX_GROUP_ROWS);
    expanded[place].group = group;
    return expanded[place].rows;
}

void copy_given_options(const cli_settings *settings, gembed_train_options *options) {
    for (size_t i = 0; gembed_option_at(GEMBED_OPTIONS_TRAIN, i); i++) {
        const gembed_option *option = gembed_option_at(GEMBED_OPTIONS_TRAIN, i);
        if (is_given(settings, offsetof(cli_settings, train) + option->offset))
            gembed_option_copy(option, options, &settings->train);
    }
}

static const char DIRECTED_HELP[] = "edges run from source to target (child to parent)";
static const char CLOSURE_HELP[] =
    "make every ancestor of a node its target, as a taxonomy needs; implies --directed";

/* The formatter would put each member of each row on a line of its own. */
/* clang-format off */
const option_group direction_options = {"Reading the edge list", (const cli_option[]){
    {"directed", SETS(OPTION_FLAG, read.directed), .help = DIRECTED_HELP},
    {"closure", SETS(OPTION_FLAG, read.closure), .help = CLOSURE_HELP},
    {0}}};

const option_group overrule_options = {"Reading the edge list", (const cli_option[]){
    {"directed", SETS(OPTION_CONSTANT, directed), .constant = 1, .help = DIRECTED_HELP,
     .automatic = "as the model was trained"},
    {"undirected", SETS(OPTION_CONSTANT, directed), .constant = 0,
     .help = "edges count in both directions; implies --no-closure"},
    {"closure", SETS(OPTION_CONSTANT, closure), .constant = 1, .help = CLOSURE_HELP,
     .automatic = "as the model was trained"},
    {"no-closure", SETS(OPTION_CONSTANT, closure), .constant = 0,
     .help = "take the edges as they are listed"},
    {0}}};

const option_group reading_options = {"Reading the edge list", (const cli_option[]){
    SECTION(TRAIN, "relations"),
    {"bipartite", SETS(OPTION_FLAG, read.bipartite),
     .help = "the two columns hold different kinds of id, such as users and items; the nodes are named left:ID and right:ID"},
    {"no-bipartite", SETS(OPTION_FLAG, read.one_kind), .help = "they do not, whatever the header or the model suggests"},
    {"unweighted", SETS(OPTION_FLAG, read.unweighted), .help = "ignore a weight column"},
    {"encoding", SETS(OPTION_TEXT, read.encoding), .value_name = "NAME",
     .help = "the text's encoding, by its iconv name, such as cp1252 or utf-16", .automatic = "UTF-8"},
    {"separator", SETS(OPTION_TEXT, read.separator), .value_name = "CHAR",
     .suggestions = "tab space comma semicolon pipe",
     .help = "one character, or tab, space, comma, semicolon or pipe", .automatic = "told from the first rows"},
    {"comment", SETS(OPTION_TEXT, read.comment), .value_name = "CHARS",
     .help = "skip lines that start with one of these; '' for none", .automatic = "#%"},
    {"header", SETS(OPTION_CONSTANT, read.header), .constant = GEMBED_HEADER_PRESENT,
     .help = "the first row names the columns", .automatic = "told from its text"},
    {"no-header", SETS(OPTION_CONSTANT, read.header), .constant = GEMBED_HEADER_ABSENT,
     .help = "the first row is an edge"},
    {"columns", SETS(OPTION_TEXT, read.columns), .value_name = "LIST",
     .help = "SOURCE,TARGET or SOURCE,TARGET,WEIGHT, or with --relations HEAD,RELATION,TAIL, by name or by number from 1",
     .automatic = "as the model was trained, or told from the header, else 1,2,3"},
    {"no-quotes", SETS(OPTION_FLAG, read.no_quotes), .help = "a quote is text, and encloses no field"},
    {"missing", SETS(OPTION_TEXT, read.missing), .value_name = "TEXT",
     .help = "this, or a blank, stands for no node, so its row only lists the other one",
     .automatic = "NULL, NA and the like under a parent column"},
    {"integer-ids", SETS(OPTION_FLAG, read.integer_ids), .help = "7.0 and 1e+05 are the nodes 7 and 100000"},
    {"adjacency", SETS(OPTION_CONSTANT, read.layout), .constant = GEMBED_LAYOUT_ADJACENCY,
     .help = "each row is a node and its neighbours; --columns is then NODE,FIRST_NEIGHBOUR; with --relations, a head, a relation and its tails"},
    {"matrix", SETS(OPTION_CONSTANT, read.layout), .constant = GEMBED_LAYOUT_MATRIX,
     .help = "the table is an adjacency matrix"},
    {"transposed", SETS(OPTION_CONSTANT, read.layout), .constant = GEMBED_LAYOUT_TRANSPOSED,
     .help = "one row has the sources, the next the targets, and a third any weights"},
    {"paths", SETS(OPTION_TEXT, read.paths), .value_name = "TEXT",
     .help = "each row is a path with this between its parts, such as ' > '; --columns is then the paths' column",
     .automatic = "as the model was trained, else edges"},
    {"relationships", SETS(OPTION_TEXT, read.relationships), .value_name = "LIST",
     .help = "in an OBO file, the relationships that are edges beside is_a, such as part_of,regulates",
     .automatic = "as the model was trained, else none; with --relations, all"},
    {0}}};

const option_group naming_options = {"Display names", (const cli_option[]){
    {"names", SETS(OPTION_TEXT, read.names), .file = FILE_READ, .value_name = "FILE",
     .help = "what to call the nodes in results and queries: a table of ids and names, or an OBO file",
     .automatic = "those of an OBO file or of --paths"},
    {"name-columns", SETS(OPTION_TEXT, read.name_columns), .value_name = "LIST",
     .help = "ID,NAME in that table, by name or by number from 1", .automatic = "told from the header, else 1,2"},
    {0}}};

#define FEATURE_HEADER_OPTIONS \
    {"feature-header", SETS(OPTION_CONSTANT, feature_header), .constant = GEMBED_HEADER_PRESENT, \
     .help = "--header for the features alone"}, \
    {"no-feature-header", SETS(OPTION_CONSTANT, feature_header), .constant = GEMBED_HEADER_ABSENT, \
     .help = "--no-header for the features alone"}

const option_group feature_options = {"Features", (const cli_option[]){
    {"features", SETS(OPTION_TEXT_LIST, features), .file = FILE_READ, .value_name = "FILE",
     .help = "a view's nodes and their features: rows of a name and numbers, or of a name and INDEX:VALUE "
             "pairs, or X.npy with X.names.txt; once for each view"},
    {"one-hot", SETS(OPTION_TEXT_LIST, features), .constant = ONE_HOT, .file = FILE_READ, .value_name = "FILE",
     .help = "a view whose nodes have no features but themselves: a list of names, one to a line"},
    FEATURE_HEADER_OPTIONS,
    {0}}};

const option_group new_node_options = {"New nodes", (const cli_option[]){
    {"features", SETS(OPTION_TEXT_LIST, features), .file = FILE_READ, .value_name = "FILE",
     .help = "nodes for the model to place: rows of a name and numbers, or of a name and "
             "INDEX:VALUE pairs, or X.npy with X.names.txt"},
    {"feature-view", SETS(OPTION_INT32, feature_view), .value_name = "N", .min = 1, .max = GEMBED_MAX_VIEWS,
     .help = "the view that they belong to", .automatic = "told from their width or their names"},
    FEATURE_HEADER_OPTIONS,
    {0}}};

const option_group new_node_view_options = {"New nodes", (const cli_option[]){
    {"view", SETS(OPTION_INT32, feature_view), .value_name = "N", .min = 1, .max = GEMBED_MAX_VIEWS,
     .help = "short for --feature-view"},
    {0}}};

const option_group embedding_options = {"The space", (const cli_option[]){SECTION(TRAIN, "space"), {0}}};
const option_group loss_options = {"The loss", (const cli_option[]){SECTION(TRAIN, "loss"), {0}}};
const option_group sampling_options = {"Sampling", (const cli_option[]){SECTION(TRAIN, "sampling"), {0}}};
const option_group schedule_options = {"The schedule", (const cli_option[]){SECTION(TRAIN, "schedule"), {0}}};
const option_group device_options = {"Running", (const cli_option[]){{TRAIN_OPTION(device), .suggestions = "auto cpu cuda"}, {0}}};
/* Commands that choose no device take any number, and use what they can. */
const option_group thread_options = {"Running", (const cli_option[]){{TRAIN_OPTION(threads), .max = INT32_MAX}, {0}}};
const option_group task_options = {"The job", (const cli_option[]){SECTION(TRAIN, "task"), {0}}};

const option_group seed_options = {"Running", (const cli_option[]){SECTION(TRAIN, "seed"), {0}}};
const option_group deterministic_options = {"Running", (const cli_option[]){SECTION(TRAIN, "deterministic"), {0}}};

const option_group checkpoint_options = {"Checkpoints", (const cli_option[]){
    {"checkpoint-every", SETS(OPTION_REAL, checkpoints.seconds), .value_name = "SECONDS",
     .help = "write MODEL.checkpoint this often, and when interrupted; 0 for only then"},
    {"resume", SETS(OPTION_FLAG, checkpoints.resume),
     .help = "continue from MODEL.checkpoint; without one, start afresh, or do nothing if MODEL is this run's result"},
    {0}}};

const option_group common_options = {"Output", (const cli_option[]){
    {"json", SETS(OPTION_FLAG, json), .help = "print the result as one JSON object"},
    {"quiet", SETS(OPTION_FLAG, quiet), .help = "no notes and no progress: only errors go to standard error"},
    {"help", SETS(OPTION_FLAG, help), .letter = 'h', .help = "show this help"},
    {0}}};
/* clang-format on */
