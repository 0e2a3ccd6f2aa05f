#include "base/error.h"
#include "base/monitor.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/files.h"
#include "cli/held_out.h"
#include "cli/option.h"
#include "cli/train_options.h"
#include "cli/train_report.h"

/* clang-format off */
const option_group encoder_options = {"Features", (const cli_option[]){
    {"hidden", SETS(OPTION_TEXT, hidden), .value_name = "LIST", .suggestions = "none",
     .help = "the units in each hidden layer, with commas between; none for a linear map", .automatic = "256"},
    SECTION(ENCODER, "features"),
    {0}}};
/* clang-format on */

static bool places_terms(const cli_settings *settings) {
    return settings->features.count > 0 && settings->train.task == GEMBED_TASK_HIERARCHY;
}

/* Refuses an option that needs --features without it, and --init with it. */
static gembed_status check_feature_options(const cli_settings *settings, gembed_error *err) {
    if (settings->features.count > 0 && settings->init)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--init has no meaning with --features");
    if (places_terms(settings)) {
        const cli_option *given = first_given(settings, (const option_group *[]){&encoder_options, NULL});
        if (given)
            return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                           "--%s is for encoders, and --task hierarchy trains none", given->name);
        if (settings->features.count > 1)
            return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--task hierarchy takes one file of --features");
    }
    if (settings->features.count > 0) return GEMBED_OK;
    const cli_option *given =
        first_given(settings, (const option_group *[]){&encoder_options, &feature_options, NULL});
    return given ? FAILURE(err, GEMBED_ERROR_ARGUMENT, "--%s needs --features", given->name) : GEMBED_OK;
}

/* clang-format off */
const option_group init_options = {"Starting from a model", (const cli_option[]){
    SECTION(TRAIN, "init"),
    {"undirected", SETS(OPTION_CONSTANT, directed), .constant = 0, .help = "even if it was trained with --directed"},
    {"no-deterministic", SETS(OPTION_FLAG, not_deterministic), .help = "even if it was trained with --deterministic"},
    {0}}};
/* clang-format on */

static gembed_status check_before_reading(const cli_settings *settings, gembed_error *err) {
    if (settings->directed == 0 && (settings->read.directed || settings->read.closure))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--undirected contradicts --directed and --closure");
    if (settings->directed == 0 && settings->train.task == GEMBED_TASK_HIERARCHY)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--undirected contradicts --task hierarchy");
    if (settings->train.context && settings->no_context)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--no-context contradicts --context");
    if (settings->train.propagate && settings->no_propagate)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--no-propagate contradicts --propagate");
    const named_input inputs[] = {{"EDGES", piped_among(operands_from(settings, 0))},
                                  {"--init", settings->init},
                                  {"--names", settings->read.names},
                                  {0}};
    gembed_status status = check_standard_input_with_features(settings, inputs, err);
    if (status == GEMBED_OK) status = check_feature_options(settings, err);
    if (status == GEMBED_OK) status = gembed_read_options_check(&settings->read, err);
    return status == GEMBED_OK ? check_model_output(settings, "train", err) : status;
}

static gembed_status check_relation_options(const cli_settings *settings, gembed_error *err) {
    return refuse_with_relations(settings->features.count > 0 ? "--features"
                                 : settings->directed == 0    ? "--undirected"
                                                              : NULL,
                                 err);
}

static gembed_status train_together(const cli_settings *settings, const gembed_monitor *monitor,
                                    report *result, gembed_error *err) {
    gembed_checkpoint_options checkpoints = settings->checkpoints;
    checkpoints.output = settings->output;
    gembed_status status = GEMBED_OK;
    if (settings->features.count > 0 || settings->init)
        status = FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s does not work with --mpi",
                         settings->init ? "--init" : "--features");
    if (status == GEMBED_OK && settings->train.relations) status = check_relation_options(settings, err);
    if (gembed_cluster_rank(settings->cluster) == 0) { /* it alone writes */
        if (status == GEMBED_OK) status = check_before_reading(settings, err);
        if (status == GEMBED_OK) status = check_checkpoints(settings, &checkpoints, err);
    }
    status = gembed_cluster_agree(settings->cluster, status, err);
    if (status != GEMBED_OK) return status;
    gembed_read_options read;
    gembed_train_options options = training_options(settings, NULL, NULL, &read);
    options.checkpoints = &checkpoints;
    read = with_more_files(operands_from(settings, 0), &read);
    gembed_model *share = NULL;
    gembed_train_report run = {.struct_size = sizeof run};
    interrupts_defer(true);
    status = gembed_cluster_train(settings->cluster, settings->operands[0], settings->output, &read, &options,
                                  monitor, &share, &run, err);
    if (status == GEMBED_OK) {
        describe_run(share, &run, result);
        describe_phases(&run, result);
    }
    gembed_model_free(share);
    return status;
}

/* Release 0.1.0 took less from the earlier model, and a run that it began goes on with what it had. */
static gembed_status train_free_vectors(const cli_settings *settings, const gembed_graph *graph,
                                        const gembed_train_options *options, const gembed_monitor *monitor,
                                        gembed_model **model, gembed_train_report *run, gembed_error *err) {
    if (options->init && options->checkpoints->resume) {
        gembed_checkpoint_options checkpoints = *options->checkpoints;
        checkpoints.must_resume = 1;
        gembed_train_options released = options_after_preset(settings, options->init, graph);
        released.space = options->space;
        released.dim = options->dim;
        released.loss = options->loss;
        released.context = options->context;
        released.init = options->init;
        released.checkpoints = &checkpoints;
        const gembed_status status = gembed_train(graph, &released, monitor, model, run, err);
        if (status != GEMBED_ERROR_ARGUMENT) return status;
    }
    return gembed_train(graph, options, monitor, model, run, err);
}

static gembed_status run_train(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                               gembed_error *err) {
    if (settings->cluster) return train_together(settings, monitor, result, err);
    gembed_read_options read;
    gembed_graph *graph = NULL;
    gembed_model *model = NULL, *earlier = NULL;
    gembed_train_report run = {.struct_size = sizeof run};
    gembed_status status = check_before_reading(settings, err);
    if (status == GEMBED_OK && settings->init) status = load_model(settings, settings->init, &earlier, err);
    gembed_train_options options = training_options(settings, earlier, NULL, &read);
    if (status == GEMBED_OK && options.relations) status = check_relation_options(settings, err);
    gembed_checkpoint_options checkpoints;
    options.checkpoints = &checkpoints;
    if (status == GEMBED_OK) status = check_checkpoints(settings, &checkpoints, err);
    const bool places = places_terms(settings), encodes = settings->features.count > 0 && !places;
    gembed_encoder_options encoder = settings->encoder;
    gembed_encoder_report encoders = {.struct_size = sizeof encoders};
    if (status == GEMBED_OK)
        status = encodes ? take_encoder_options(settings, &options, &encoder, err)
                         : gembed_train_options_check(&options, err);
    const double started = clock_seconds();
    if (status == GEMBED_OK)
        status = read_edge_lists(operands_from(settings, 0), &read, monitor, &graph, err);
    feature_files files = {0};
    if (status == GEMBED_OK) status = read_feature_files(settings, monitor, &files, err);
    const double read_at = clock_seconds();
    if (status == GEMBED_OK) {
        options = training_options(settings, earlier, graph, &read);
        options.checkpoints = &checkpoints;
        interrupts_defer(true);
        status = encodes ? gembed_train_encoders(graph, files.views, files.count, &options, &encoder, monitor,
                                                 &model, &run, &encoders, err)
                 : places ? gembed_train_placer(graph, files.views[0], &options, monitor, &model, &run, err)
                          : train_free_vectors(settings, graph, &options, monitor, &model, &run, err);
    }
    if (status == GEMBED_OK) {
        const double trained_at = clock_seconds();
        describe_run(model, &run, result);
        if (encodes) describe_encoders(model, &encoders, result);
        status = save_finished_model(settings, model, run.already_finished && !places, err);
        run.phase_seconds[GEMBED_PHASE_READING] = read_at - started;
        if (encodes) run.phase_seconds[GEMBED_PHASE_TRAINING] = trained_at - read_at;
        run.phase_seconds[GEMBED_PHASE_SAVING] = clock_seconds() - trained_at;
        describe_phases(&run, result);
        report_held_out_last(result, model);
        if (status == GEMBED_OK && !encodes) advise_task(&options, graph, monitor);
    }
    feature_files_free(&files);
    hand_over_model(settings, model);
    release_model(settings, earlier);
    gembed_graph_free(graph);
    return status;
}

/* clang-format off */
static const option_group task_step_options = {"The job", (const cli_option[]){
    SECTION(TRAIN, "task_steps"),
    {"no-propagate", SETS(OPTION_FLAG, no_propagate), .help = "keep the vectors as trained, even with --task classes"},
    {0}}};

static const option_group in_flight_options = {"Running", (const cli_option[]){SECTION(TRAIN, "concurrency"), {0}}};

static const option_group scaling_options = {"Large graphs", (const cli_option[]){
    SECTION(TRAIN, "memory"),
    {"mpi", SETS(OPTION_FLAG, mpi), .help = "join the job that mpirun or srun started, with a GPU or threads for each rank"},
    {0}}};

static const option_group walk_options = {"Walks and published methods", (const cli_option[]){
    SECTION(TRAIN, "preset"),
    SECTION(TRAIN, "walks"),
    {"no-context", SETS(OPTION_FLAG, no_context), .help = "one vector for each node, even with a preset"},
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
        "for each view, which can then embed nodes that it never saw. With --relations a line is a head, a "
        "relation and a tail.",
    .examples = {"data/mammals.tsv --directed --dim 5 -o mammals.safetensors",
                 "data/mammals-tree.tsv --closure -o tree.safetensors",
                 "data/lesmis.tsv --space euclidean -o lesmis.safetensors",
                 "data/karate.tsv --preset deepwalk -o karate.safetensors",
                 "data/digits/links-image-digit.tsv --features data/digits/images.tsv -o digits.safetensors"},
    .groups = {&task_options,          &task_step_options,  &direction_options, &reading_options,
               &embedding_options,     &loss_options,       &sampling_options,  &schedule_options,
               &walk_options,          &init_options,       &feature_options,   &encoder_options,
               &device_options,        &thread_options,     &in_flight_options, &seed_options,
               &deterministic_options, &checkpoint_options, &scaling_options,   &naming_options,
               &output_options,        &common_options},
    .run = run_train,
};
