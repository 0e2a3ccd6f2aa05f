#include <math.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/interrupt.h"
#include "cli/train_features.h"
#include "cli/train_init.h"

static void describe_parts(const gembed_train_report *run, report *result) {
    report_count_if_any(result, "ranks", run->ranks > 1 ? run->ranks : 0);
    report_count_if_any(result, "parts", run->parts);
    report_count_if_any(result, "sweeps", run->sweeps);
    report_count_if_any(result, "resident_bytes", run->resident_bytes);
    report_real(result, "swap_seconds", run->parts ? run->swap_seconds : (double)NAN);
}

/* Among several ranks, the model is one's share. */
static void describe_run(const gembed_model *model, const gembed_train_report *run, report *result) {
    gembed_model_info trained = {.struct_size = sizeof trained};
    gembed_model_describe(model, &trained);
    report_count(result, "nodes", run->ranks > 1 ? run->new_nodes : trained.nodes);
    report_count(result, "edges", trained.edges);
    report_count(result, "isolated_nodes", trained.isolated_nodes);
    if (run->new_nodes < trained.nodes) {
        report_count(result, "new_nodes", run->new_nodes);
        report_count(result, "fixed_nodes", run->fixed_nodes);
    } else {
        report_text(result, "new_nodes", NULL);
        report_text(result, "fixed_nodes", NULL);
    }
    report_flag(result, "directed", trained.directed);
    report_flag(result, "closure", trained.closure);
    report_flag(result, "bipartite", trained.bipartite);
    report_model_options(result, model);
    const bool ran = !run->already_finished;
    report_text(result, "device", ran ? run->device : NULL);
    report_text(result, "device_description", ran ? run->device_description : NULL);
    report_count_if_any(result, "threads", run->threads);
    report_count_if_any(result, "in_flight", run->in_flight);
    describe_parts(run, result);
    report_count(result, "samples", run->samples);
    report_count_if_any(result, "resumed_samples", run->resumed_samples);
    report_real(result, "train_seconds", run->seconds);
    report_real(result, "samples_per_second", (double)run->samples / run->seconds);
    report_real(result, "loss", run->loss);
}

static gembed_status check_before_reading(const cli_settings *settings, gembed_error *err) {
    if (!settings->output)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "train needs -o MODEL, the file to write");
    if (settings->directed == 0 && (settings->read.directed || settings->read.closure))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--undirected contradicts --directed and --closure");
    if (settings->train.context && settings->no_context)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--no-context contradicts --context");
    const named_input inputs[] = {
        {"EDGES", piped_among(operands_from(settings, 0))}, {"--init", settings->init}, {0}};
    gembed_status status = check_standard_input_with_features(settings, inputs, err);
    if (status == GEMBED_OK) status = check_feature_options(settings, err);
    if (status == GEMBED_OK) status = gembed_read_options_check(&settings->read, err);
    return status == GEMBED_OK ? check_output(settings, settings->output, OUTPUT_BINARY, err) : status;
}

/* A preset applies before the other options, wherever it stands among them. */
static gembed_train_options options_after_preset(const cli_settings *settings, const gembed_model *earlier) {
    gembed_train_options options = settings->train, trained = options;
    if (earlier && !IS_GIVEN(settings, train.preset)) gembed_model_options(earlier, &trained, sizeof trained);
    gembed_train_options_preset(&options, trained.preset);
    if (IS_GIVEN(settings, train.space)) options.space = settings->train.space;
    if (IS_GIVEN(settings, train.dim)) options.dim = settings->train.dim;
    if (IS_GIVEN(settings, train.loss)) options.loss = settings->train.loss;
    if (IS_GIVEN(settings, train.sampler)) options.sampler = settings->train.sampler;
    if (IS_GIVEN(settings, train.negatives)) options.negatives = settings->train.negatives;
    if (settings->no_context) options.context = false;
    options.device = settings->device;
    options.threads = settings->threads;
    return options;
}

static gembed_status train_together(const cli_settings *settings, const gembed_monitor *monitor,
                                    report *result, gembed_error *err) {
    gembed_checkpoint_options checkpoints = settings->checkpoints;
    checkpoints.output = settings->output;
    gembed_status status = GEMBED_OK;
    if (settings->features.count > 0 || settings->init)
        status = FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s does not work with --mpi",
                         settings->init ? "--init" : "--features");
    if (gembed_cluster_rank(settings->cluster) == 0) { /* it alone writes */
        if (status == GEMBED_OK) status = check_before_reading(settings, err);
        if (status == GEMBED_OK) status = check_checkpoints(settings, &checkpoints, err);
    }
    status = gembed_cluster_agree(settings->cluster, status, err);
    if (status != GEMBED_OK) return status;
    gembed_train_options options = options_after_preset(settings, NULL);
    options.checkpoints = &checkpoints;
    const gembed_read_options read = with_more_files(operands_from(settings, 0), &settings->read);
    gembed_model *share = NULL;
    gembed_train_report run = {.struct_size = sizeof run};
    interrupts_defer(true);
    status = gembed_cluster_train(settings->cluster, settings->operands[0], settings->output, &read, &options,
                                  monitor, &share, &run, err);
    if (status == GEMBED_OK) describe_run(share, &run, result);
    gembed_model_free(share);
    return status;
}

static gembed_status run_train(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                               gembed_error *err) {
    if (settings->cluster) return train_together(settings, monitor, result, err);
    gembed_read_options read = settings->read;
    gembed_graph *graph = NULL;
    gembed_model *model = NULL, *earlier = NULL;
    gembed_train_report run = {.struct_size = sizeof run};
    gembed_status status = check_before_reading(settings, err);
    if (status == GEMBED_OK && settings->init) status = gembed_model_load(settings->init, &earlier, err);
    gembed_train_options options = options_after_preset(settings, earlier);
    if (earlier) follow_earlier_model(earlier, settings, &options, &read);
    gembed_checkpoint_options checkpoints;
    options.checkpoints = &checkpoints;
    if (status == GEMBED_OK) status = check_checkpoints(settings, &checkpoints, err);
    const bool encodes = settings->features.count > 0;
    gembed_encoder_options encoder = settings->encoder;
    gembed_encoder_report encoders = {.struct_size = sizeof encoders};
    if (status == GEMBED_OK)
        status = encodes ? take_encoder_options(settings, &options, &encoder, err)
                         : gembed_train_options_check(&options, err);
    if (status == GEMBED_OK)
        status = read_edge_lists(operands_from(settings, 0), &read, monitor, &graph, err);
    feature_files files = {0};
    if (status == GEMBED_OK) status = read_feature_files(settings, monitor, &files, err);
    if (status == GEMBED_OK) {
        interrupts_defer(true);
        status = encodes ? gembed_train_encoders(graph, files.views, files.count, &options, &encoder, monitor,
                                                 &model, &run, &encoders, err)
                         : gembed_train(graph, &options, monitor, &model, &run, err);
    }
    if (status == GEMBED_OK) {
        describe_run(model, &run, result);
        if (encodes) describe_encoders(model, &encoders, result);
        status = save_finished_model(settings, model, run.already_finished, err);
    }
    feature_files_free(&files);
    gembed_model_free(model);
    gembed_model_free(earlier);
    gembed_graph_free(graph);
    return status;
}

/* clang-format off */
static const option_group in_flight_options = {"Running", (const cli_option[]){
    {"in-flight", SETS(OPTION_INT32, train.in_flight), .value_name = "N", .min = 1,
     .help = "the most samples worked on at once; more is faster and less accurate",
     .automatic = "by the node count"},
    {0}}};

static const option_group scaling_options = {"Large graphs", (const cli_option[]){
    {"memory", SETS(OPTION_SIZE, train.memory), .value_name = "SIZE",
     .help = "the most rows and edges to train at once, such as 8G; the other parts wait in host memory",
     .automatic = "what the device has free"},
    {"mpi", SETS(OPTION_FLAG, mpi), .help = "join the job that mpirun or srun started, with a GPU or threads for each rank"},
    {0}}};

static const option_group walk_options = {"Walks and published methods", (const cli_option[]){
    {"preset", SETS(OPTION_CHOICE, train.preset), .value_name = "NAME", .choice_name = gembed_preset_name,
     .help = "start from that method's settings, which other options overrule: inner products in 128 "
             "dimensions, a context table, the logistic loss and one skipgram negative",
     .automatic = "none"},
    {"window", SETS(OPTION_INT32, train.window), .value_name = "N", .min = 1, .max = GEMBED_MAX_WINDOW,
     .help = "pair a node with the end of a random walk of 1 to N steps",
     .automatic = "1, the edges; by the mean degree for deepwalk and node2vec"},
    {"p", SETS(OPTION_REAL, train.p), .value_name = "P", .min = 0.01, .max = 100,
     .help = "a walk steps back with weight 1/P", .automatic = "1"},
    {"q", SETS(OPTION_REAL, train.q), .value_name = "Q", .min = 0.01, .max = 100,
     .help = "a walk steps away from its last node with weight 1/Q", .automatic = "1; 0.5 for node2vec"},
    {"context", SETS(OPTION_FLAG, train.context), .help = "give each node a second vector, for when it is a target"},
    {"no-context", SETS(OPTION_FLAG, no_context), .help = "one vector for each node, even with a preset"},
    {"negative-weight", SETS(OPTION_REAL, train.negative_weight), .value_name = "W", .above_min = true,
     .help = "how much each skipgram negative counts", .automatic = "1; with a preset, 5 in all, or 1 in a short run"},
    {"shared-negatives", SETS(OPTION_INT32, train.shared_negatives), .value_name = "N", .min = 1,
     .max = GEMBED_MAX_SHARED_NEGATIVES, .automatic = "1; with a preset, 8",
     .help = "N skipgram samples in a row have the same negatives, which spares memory traffic; a power of 2"},
    {"weight-decay", SETS(OPTION_REAL, train.weight_decay), .value_name = "L",
     .help = "hold inner products in by a penalty on their vectors, in place of a radius; with --features, "
             "shrink the weights, in any space",
     .automatic = "0; with a preset, 0.008; with wide, dense --features, 0.2"},
    {"warm-up", SETS(OPTION_REAL, train.warm_up), .value_name = "F", .max = 0.4,
     .help = "the share of the run in which the learning rate rises", .automatic = "0.2; with a preset, 0; with --features, 0.02"},
    {0}}};

static const option_group output_options = {"Output", (const cli_option[]){
    {"output", SETS(OPTION_TEXT, output), .file = FILE_WRITTEN, .letter = 'o', .value_name = "MODEL",
     .help = "the model file to write; required"},
    {0}}};
/* clang-format on */

const cli_command train_command = {
    .name = "train",
    .operands = "EDGES... -o MODEL",
    .min_operands = 1,
    .max_operands = INT32_MAX,
    .summary = "train an embedding of a graph",
    .description =
        "Trains an embedding of the graph in EDGES and writes it to MODEL. EDGES has one edge a line: "
        "source, target and an optional weight. It may be gzipped, or in several files, and - is standard "
        "input. A file "
        "that is already at MODEL is replaced only by a finished model. With --features it trains a network "
        "for each view, which can then embed nodes that it never saw.",
    .examples = {"data/mammals.tsv --directed --dim 5 -o mammals.safetensors",
                 "data/mammals-tree.tsv --closure -o tree.safetensors",
                 "data/lesmis.tsv --space euclidean -o lesmis.safetensors",
                 "data/karate.tsv --preset deepwalk -o karate.safetensors",
                 "data/digits/links-image-digit.tsv --features data/digits/images.tsv -o digits.safetensors"},
    .groups = {&direction_options, &reading_options, &embedding_options, &loss_options, &sampling_options,
               &schedule_options, &walk_options, &init_options, &feature_options, &encoder_options,
               &device_options, &thread_options, &in_flight_options, &seed_options, &deterministic_options,
               &checkpoint_options, &scaling_options, &output_options, &common_options},
    .run = run_train,
};
