#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/files.h"

static void describe_run(const gembed_model *model, const gembed_cdmca_report *run, report *result) {
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(model, &info);
    gembed_train_options options;
    gembed_model_options(model, &options, sizeof options);
    report_count(result, "nodes", info.nodes);
    report_count(result, "edges", info.edges);
    report_count(result, "features", run->features);
    report_count_if_any(result, "rank", run->rank);
    report_count(result, "dim", (uint64_t)options.dim);
    report_spectrum(result, model);
    report_count_if_any(result, "cv_repeats", run->cv_repeats);
    report_reals(result, "cv_gammas", run->tried_count ? run->tried_gammas : NULL, run->tried_count);
    report_reals(result, "cv_errors", run->tried_count ? run->matching_errors : NULL, run->tried_count);
    report_text(result, "solver", gembed_solver_name(run->solver));
    report_flag(result, "exact", run->exact);
    const bool ran = !run->already_finished;
    if (ran && run->solver != GEMBED_SOLVER_DENSE)
        report_count(result, "iterations", run->iterations);
    else
        report_text(result, "iterations", NULL);
    report_real(result, "residual", run->residual);
    if (ran)
        report_flag(result, "converged", run->converged);
    else
        report_text(result, "converged", NULL);
    report_text(result, "device", ran ? run->device : NULL);
    report_text(result, "device_description", ran ? run->device_description : NULL);
    report_count_if_any(result, "threads", run->threads);
    report_real(result, "seconds", run->seconds);
    report_views(result, model);
}

static gembed_status parse_link_weights(const cli_settings *settings, double weights[MAX_REPEATS],
                                        gembed_error *err) {
    const char *text = settings->link_weights;
    char *end = NULL;
    for (size_t i = 0; i < settings->links.count; i++, text = end + 1) {
        weights[i] = strtod(text, &end);
        if (end == text || *end != (i + 1 < settings->links.count ? ',' : '\0')) break;
        if (!*end) return GEMBED_OK;
    }
    return FAILURE(
        err, GEMBED_ERROR_ARGUMENT,
        "--link-weights: expected a number for each of the %zu --links, with commas between, got \"%.200s\"",
        settings->links.count, settings->link_weights);
}

static gembed_status take_options(const cli_settings *settings, gembed_cdmca_options *options,
                                  gembed_error *err) {
    *options = settings->cdmca;
    options->device = settings->train.device;
    options->threads = settings->train.threads;
    options->seed = settings->train.seed;
    options->deterministic = settings->train.deterministic;
    options->cross_validate = settings->gamma && strcmp(settings->gamma, "cv") == 0;
    if (settings->gamma && !options->cross_validate) {
        char *end = NULL;
        options->gamma = strtod(settings->gamma, &end);
        if (end == settings->gamma || *end || isnan(options->gamma))
            return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                           "--gamma: expected cv or a number from 0 to %d, got \"%.100s\"", GEMBED_MAX_GAMMA,
                           settings->gamma);
    }
    return gembed_cdmca_options_check(options, err);
}

static gembed_status check_before_reading(const cli_settings *settings, gembed_error *err) {
    if (settings->features.count == 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "cdmca needs --features FILE or --one-hot FILE, once for each view");
    if (settings->features.count == 1 && settings->links.count == 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "cdmca needs --links EDGES, or a second --features FILE");
    named_input inputs[MAX_REPEATS + 1] = {{0}};
    for (size_t i = 0; i < settings->links.count; i++)
        inputs[i] = (named_input){"--links", settings->links.items[i]};
    gembed_status status = check_standard_input_with_features(settings, inputs, err);
    if (status == GEMBED_OK) status = gembed_read_options_check(&settings->read, err);
    return status == GEMBED_OK ? check_model_output(settings, "cdmca", err) : status;
}

/* Signals wait for a checkpoint, except in the last dense solve, whose eigensolver cannot be asked to
 * stop. */
static bool relay_progress(void *user, const gembed_progress *progress) {
    const gembed_monitor *caller = user;
    interrupts_defer(strcmp(progress->stage, "solving") == 0 ||
                     strcmp(progress->stage, "choosing gamma") == 0);
    return caller->progress(caller->user, progress);
}

static void relay_note(void *user, const char *line) {
    const gembed_monitor *caller = user;
    caller->note(caller->user, line);
}

static gembed_status run_cdmca(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                               gembed_error *err) {
    gembed_cdmca_options options;
    gembed_cdmca_report run = {.struct_size = sizeof run};
    feature_files features = {0};
    gembed_graph *links[MAX_REPEATS] = {0};
    gembed_model *model = NULL;
    gembed_status status = take_options(settings, &options, err);
    if (status == GEMBED_OK) status = check_before_reading(settings, err);
    double weights[MAX_REPEATS];
    if (status == GEMBED_OK && settings->link_weights) status = parse_link_weights(settings, weights, err);
    if (settings->link_weights) options.link_weights = weights;
    gembed_checkpoint_options checkpoints;
    options.checkpoints = &checkpoints;
    if (status == GEMBED_OK) status = check_checkpoints(settings, &checkpoints, err);
    if (status == GEMBED_OK) status = read_feature_files(settings, monitor, &features, err);
    for (size_t i = 0; i < settings->links.count && status == GEMBED_OK; i++)
        status = read_edge_lists((file_list){&settings->links.items[i], 1}, &settings->read, monitor,
                                 &links[i], err);
    const gembed_monitor relay = {sizeof relay, (void *)monitor, relay_note, relay_progress};
    if (status == GEMBED_OK)
        status = gembed_cdmca(features.views, features.count, (const gembed_graph *const *)links,
                              settings->links.count, &options, &relay, &model, &run, err);
    if (status == GEMBED_OK) {
        describe_run(model, &run, result);
        status = save_finished_model(settings, model, run.already_finished, err);
    }
    hand_over_model(settings, model);
    for (size_t i = 0; i < settings->links.count; i++) gembed_graph_free(links[i]);
    feature_files_free(&features);
    return status;
}

/* clang-format off */
static const option_group problem_options = {"The problem", (const cli_option[]){
    {"links", SETS(OPTION_TEXT_LIST, links), .file = FILE_READ, .value_name = "EDGES",
     .help = "links within and between the views, with optional weights; may be repeated",
     .automatic = "rows in the same position are linked"},
    {"link-weights", SETS(OPTION_TEXT, link_weights), .value_name = "LIST",
     .help = "a factor for the weights of each --links, in their order", .automatic = "1 for each"},
    {"weight-power", SETS(OPTION_REAL, cdmca.weight_power), .value_name = "P", .above_min = true, .max = 1,
     .help = "first raise each link's weight to this power; 0.5 tames counts"},
    {"dim", SETS(OPTION_INT32, cdmca.dim), .value_name = "N", .min = 1, .max = GEMBED_MAX_DIM,
     .help = "the number of components", .automatic = "those with a positive eigenvalue, up to 10"},
    {"gamma", SETS(OPTION_TEXT, gamma), .value_name = "G|cv", .suggestions = "cv",
     .help = "the ridge, relative to a view's mean variance; cv chooses it on held-out links",
     .automatic = "0.1 with --links, else 0; 1 with the diagonal solver"},
    {"cv-repeats", SETS(OPTION_INT32, cdmca.cv_repeats), .value_name = "N", .min = 1,
     .help = "how often cv holds out a tenth of the links", .automatic = "30; 3 on a large problem"},
    {0}}};

static const option_group solver_options = {"The solver", (const cli_option[]){
    {"solver", SETS(OPTION_CHOICE, cdmca.solver), .value_name = "NAME", .choice_name = gembed_solver_name,
     .help = "dense holds matrices of the feature count squared; iterative suits large views; diagonal suits one-hot and wide sparse ones"},
    {"tolerance", SETS(OPTION_REAL, cdmca.tolerance), .value_name = "T", .min = 1e-10, .max = 1,
     .help = "iterate until the residuals are under T times the largest eigenvalue; with the diagonal solver, their own", .automatic = "1e-6 for up to 2000 features; past that 0.001, or 0.05 with the diagonal solver"},
    {"iterations", SETS(OPTION_INT32, cdmca.iterations), .value_name = "N", .min = 1,
     .help = "the most iterations"},
    {0}}};

static const option_group output_options = {"Output", (const cli_option[]){
    {"output", SETS(OPTION_TEXT, output), .file = FILE_WRITTEN, .letter = 'o', .value_name = "MODEL",
     .help = "the model file to write; required"},
    {0}}};
/* clang-format on */

const cli_command cdmca_command = {
    .name = "cdmca",
    .operands = "--features FILE... [--links EDGES]... -o MODEL",
    .summary = "map several views linearly into one space: CCA, multiset CCA, CDMCA",
    .description = "Finds a linear map for each view, into one Euclidean space in which linked nodes lie "
                   "close together, "
                   "and writes it to MODEL. Without --links, rows in the same position are linked, which for "
                   "two views is "
                   "canonical correlation analysis. Nodes of the links that are in no view, such as tags, "
                   "get free vectors.",
    .examples =
        {"--features data/linnerud/exercise.tsv --features data/linnerud/physiology.tsv -o cca.safetensors",
         "--features data/digits/images.tsv --links data/digits/links-image-digit.tsv -o cdmca.safetensors"},
    .groups = {&feature_options, &problem_options, &solver_options, &reading_options, &device_options,
               &thread_options, &seed_options, &deterministic_options, &checkpoint_options, &output_options,
               &common_options},
    .run = run_cdmca,
};
