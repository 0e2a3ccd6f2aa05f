/* The options that several commands share. */
#include <math.h>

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
    settings.bound_loss = settings.bound_sampler = settings.bound_negatives = GEMBED_DEFAULT;
    settings.feature_view = settings.view = GEMBED_DEFAULT;
    settings.device = settings.train.device;
    settings.threads = settings.train.threads;
    return settings;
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
     .help = "SOURCE,TARGET or SOURCE,TARGET,WEIGHT, by name or by number from 1",
     .automatic = "as the model was trained, or told from the header, else 1,2,3"},
    {"no-quotes", SETS(OPTION_FLAG, read.no_quotes), .help = "a quote is text, and encloses no field"},
    {"missing", SETS(OPTION_TEXT, read.missing), .value_name = "TEXT",
     .help = "this, or a blank, stands for no node, so its row only lists the other one",
     .automatic = "NULL, NA and the like under a parent column"},
    {"integer-ids", SETS(OPTION_FLAG, read.integer_ids), .help = "7.0 and 1e+05 are the nodes 7 and 100000"},
    {"adjacency", SETS(OPTION_CONSTANT, read.layout), .constant = GEMBED_LAYOUT_ADJACENCY,
     .help = "each row is a node and its neighbours; --columns is then NODE,FIRST_NEIGHBOUR"},
    {"matrix", SETS(OPTION_CONSTANT, read.layout), .constant = GEMBED_LAYOUT_MATRIX,
     .help = "the table is an adjacency matrix"},
    {"transposed", SETS(OPTION_CONSTANT, read.layout), .constant = GEMBED_LAYOUT_TRANSPOSED,
     .help = "one row has the sources, the next the targets, and a third any weights"},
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
    FEATURE_HEADER_OPTIONS,
    {0}}};

const option_group new_node_options = {"New nodes", (const cli_option[]){
    {"features", SETS(OPTION_TEXT_LIST, features), .file = FILE_READ, .value_name = "FILE",
     .help = "nodes for the model's encoder to place: rows of a name and numbers, or of a name and "
             "INDEX:VALUE pairs, or X.npy with X.names.txt"},
    {"feature-view", SETS(OPTION_INT32, feature_view), .value_name = "N", .min = 1, .max = GEMBED_MAX_VIEWS,
     .help = "the view that they belong to", .automatic = "told from their width or their names"},
    FEATURE_HEADER_OPTIONS,
    {0}}};

const option_group new_node_view_options = {"New nodes", (const cli_option[]){
    {"view", SETS(OPTION_INT32, feature_view), .value_name = "N", .min = 1, .max = GEMBED_MAX_VIEWS,
     .help = "short for --feature-view"},
    {0}}};

const option_group embedding_options = {"The space", (const cli_option[]){
    {"space", SETS(OPTION_CHOICE, train.space), .value_name = "NAME", .choice_name = gembed_space_name,
     .help = "where the nodes are placed"},
    {"dim", SETS(OPTION_INT32, train.dim), .value_name = "N", .min = 1, .max = GEMBED_MAX_DIM,
     .help = "the dimension of the space"},
    {"negative-dims", SETS(OPTION_INT32, train.negative_dims), .value_name = "Q", .max = GEMBED_MAX_DIM,
     .help = "with ipds, how many of the last coordinates count negatively", .automatic = "half of --dim"},
    {"radius", SETS(OPTION_REAL, train.radius), .value_name = "R", .above_min = true, .allow_infinity = true,
     .help = "the greatest distance from the origin; on the sphere, the angle from the pole; "
             "inf for none in flat spaces",
     .automatic = "14; the whole sphere; sips 2; inner, ipds and wips 1.5"},
    {0}}};

const option_group loss_options = {"The loss", (const cli_option[]){
    {"loss", SETS(OPTION_CHOICE, train.loss), .value_name = "NAME", .choice_name = gembed_loss_name,
     .help = "what training minimises"},
    {"power", SETS(OPTION_INT32, train.power), .value_name = "1|2", .min = 1, .max = 2,
     .help = "the loss takes the distance (1) or its square (2)", .automatic = "1 for softmax and similarities, else 2"},
    {"temperature", SETS(OPTION_REAL, train.temperature), .value_name = "T", .above_min = true,
     .help = "the scale of distances in the loss", .automatic = "by loss and space; see docs/training.md"},
    {"threshold", SETS(OPTION_REAL, train.threshold), .value_name = "X", .min = -HUGE_VAL,
     .help = "the distance, to that power, that parts edges from non-edges; not for softmax",
     .automatic = "by loss and space"},
    {0}}};

const option_group sampling_options = {"Sampling", (const cli_option[]){
    {"sampler", SETS(OPTION_CHOICE, train.sampler), .value_name = "NAME", .choice_name = gembed_sampler_name,
     .help = "how pairs are drawn", .automatic = "auto; simple with --samples"},
    {"negatives", SETS(OPTION_INT32, train.negatives), .value_name = "N", .min = 1,
     .max = GEMBED_MAX_NEGATIVES, .help = "negative pairs in a sample"},
    {"hard-negatives", SETS(OPTION_INT32, train.hard_negatives), .value_name = "N",
     .max = GEMBED_MAX_NEGATIVES, .help = "how many of those are nearby nodes, with the auto sampler",
     .automatic = "4 in 15 if directed, else 0"},
    {"positives", SETS(OPTION_INT32, train.positives), .value_name = "N", .min = 1,
     .max = GEMBED_MAX_POSITIVES, .help = "positive pairs in a sample, with simple and not softmax"},
    {"alpha", SETS(OPTION_REAL, train.alpha), .value_name = "A",
     .help = "skipgram draws negatives by degree to this power", .automatic = "0.75"},
    {"noise-pos", SETS(OPTION_REAL, train.noise_positive), .value_name = "R", .max = 1,
     .help = "how likely a non-edge is as a positive, relative to an edge, with simple or skipgram"},
    {"noise-neg", SETS(OPTION_REAL, train.noise_negative), .value_name = "R", .max = 1,
     .help = "how likely an edge is as a negative, relative to a non-edge, with simple"},
    {"samples", SETS(OPTION_UINT64, train.fixed_samples), .value_name = "M", .min = 1,
     .help = "draw one fixed sample of M sequences and make --epochs passes over it; "
             "to train for longer, use --epochs instead",
     .automatic = "fresh samples throughout"},
    {0}}};

const option_group schedule_options = {"The schedule", (const cli_option[]){
    {"epochs", SETS(OPTION_REAL, train.epochs), .value_name = "E", .above_min = true,
     .help = "how long to train; an epoch is one sample for each edge",
     .automatic = "about 100, or 1000 with a preset; more on small graphs, fewer on large ones"},
    {"lr", SETS(OPTION_REAL, train.learning_rate), .value_name = "RATE", .above_min = true,
     .help = "the learning rate, before warm-up and decay", .automatic = "by loss and space"},
    {0}}};

const option_group device_options = {"Running", (const cli_option[]){
    {"device", SETS(OPTION_TEXT, device), .value_name = "NAME", .suggestions = "auto cpu cuda",
     .help = "auto, cpu, cuda or cuda:N; auto takes a GPU when the job is large enough to gain",
     .automatic = "auto"},
    {0}}};

const option_group thread_options = {"Running", (const cli_option[]){
    {"threads", SETS(OPTION_INT32, threads), .value_name = "N", .min = 1, .help = "CPU threads",
     .automatic = "as many as the job can use"},
    {0}}};

const option_group seed_options = {"Running", (const cli_option[]){
    {"seed", SETS(OPTION_UINT64, train.seed), .value_name = "N",
     .help = "fixes the random choices"},
    {0}}};

const option_group deterministic_options = {"Running", (const cli_option[]){
    {"deterministic", SETS(OPTION_FLAG, train.deterministic),
     .help = "the same model, byte for byte, for the same seed: with any number of threads, and from run to run on a GPU"},
    {0}}};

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
