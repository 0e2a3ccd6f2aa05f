#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/files.h"
#include "cli/held_out.h"
#include "cli/select_encoders.h"
#include "cli/select_report.h"
#include "cli/train_options.h"

typedef struct {
    gembed_space spaces[MAX_REPEATS];
    int32_t dims[MAX_REPEATS];
    double radii[MAX_REPEATS];
} candidate_lists;

static const char *trimmed(char *text) {
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]);) text[--end] = '\0';
    while (isspace((unsigned char)*text)) text++;
    return text;
}

/* Reads each entry as train reads its option of this name, into `values` of `size` bytes each. */
static gembed_status parse_list(const char *name, const char *text, void *values, size_t size, size_t *count,
                                gembed_error *err) {
    if (!text) return GEMBED_OK;
    const cli_option *option = group_options(&embedding_options);
    while (strcmp(option->name, name) != 0) option++;
    char *copy = strdup(text), *rest = copy;
    gembed_status status = copy ? GEMBED_OK : OUT_OF_MEMORY(err, "the options");
    cli_settings parsed = default_settings();
    while (status == GEMBED_OK && rest) {
        status = *count < MAX_REPEATS
                     ? option_apply(option, trimmed(strsep(&rest, ",")), &parsed, err)
                     : FAILURE(err, GEMBED_ERROR_ARGUMENT, "--%s takes %d values at most", name, MAX_REPEATS);
        if (status == GEMBED_OK)
            memcpy((char *)values + (*count)++ * size, (char *)&parsed + option->offset, size);
    }
    free(copy);
    return status;
}

static gembed_status parse_lists(const cli_settings *settings, candidate_lists *lists,
                                 gembed_select_options *options, gembed_error *err) {
    options->spaces = lists->spaces;
    options->dims = lists->dims;
    options->radii = lists->radii;
    gembed_status status = parse_list("space", settings->space_list, lists->spaces, sizeof *lists->spaces,
                                      &options->space_count, err);
    if (status == GEMBED_OK)
        status =
            parse_list("dim", settings->dim_list, lists->dims, sizeof *lists->dims, &options->dim_count, err);
    if (status == GEMBED_OK)
        status = parse_list("radius", settings->radius_list, lists->radii, sizeof *lists->radii,
                            &options->radius_count, err);
    return status;
}

static gembed_status select_and_save(const cli_settings *settings, gembed_select_options options,
                                     const gembed_monitor *monitor, report *result, gembed_error *err) {
    gembed_graph *graph = NULL;
    gembed_selection *selection = NULL;
    gembed_model *model = NULL;
    gembed_read_options read;
    training_options(settings, NULL, NULL, &read);
    gembed_status status = read_edge_lists(operands_from(settings, 0), &read, monitor, &graph, err);
    if (status == GEMBED_OK) {
        gembed_train_options train = options_after_preset(settings, NULL, graph);
        train.checkpoints = options.train->checkpoints;
        options.train = &train;
        interrupts_defer(true);
        status = gembed_select(graph, &options, monitor, &selection,
                               settings->output || settings->caller ? &model : NULL, err);
    }
    if (status == GEMBED_OK) report_selection(result, selection, settings);
    if (status == GEMBED_OK && model && gembed_model_has_ranker(model)) {
        report_say(result, "\nThe saved model adds a ranker to those vectors.\n");
        report_held_out(result, model);
        say_held_out(result, model);
    }
    if (status == GEMBED_OK && model) status = save_finished_model(settings, model, false, err);
    hand_over_model(settings, model);
    gembed_selection_free(selection);
    gembed_graph_free(graph);
    return status;
}

static gembed_status run_select(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                                gembed_error *err) {
    gembed_train_options train = options_after_preset(settings, NULL, NULL);
    gembed_checkpoint_options checkpoints;
    train.checkpoints = &checkpoints;
    gembed_select_options options = settings->select;
    if (train.deterministic && !IS_GIVEN(settings, select.budget)) options.budget = (double)INFINITY;
    options.train = &train;
    candidate_lists lists;
    gembed_status status = parse_lists(settings, &lists, &options, err);
    if (status == GEMBED_OK) status = gembed_read_options_check(&settings->read, err);
    if (status == GEMBED_OK && settings->output)
        status = check_output(settings, settings->output, OUTPUT_BINARY, err);
    if (status == GEMBED_OK) status = check_checkpoints(settings, &checkpoints, err);
    if (status == GEMBED_OK && settings->features.count > 0)
        return select_encoders(settings, &options, monitor, result, err);
    const cli_option *given =
        first_given(settings, (const option_group *[]){&encoder_options, &feature_options, NULL});
    if (status == GEMBED_OK && given)
        status = FAILURE(err, GEMBED_ERROR_ARGUMENT, "--%s needs --features", given->name);
    if (status == GEMBED_OK) status = gembed_select_options_check(&options, err);
    return status == GEMBED_OK ? select_and_save(settings, options, monitor, result, err) : status;
}

/* clang-format off */
static const option_group candidate_options = {"The candidates", (const cli_option[]){
    {"space", SETS(OPTION_TEXT, space_list), .value_name = "LIST",
     .suggestions = "hyperbolic euclidean sphere sips inner",
     .help = "spaces, with commas between: hyperbolic, euclidean, sphere, inner, sips, ipds or wips",
     .automatic = "hyperbolic,euclidean,sphere,sips"},
    {"dim", SETS(OPTION_TEXT, dim_list), .value_name = "LIST", .help = "dimensions", .automatic = "2,5,10,20,50,128"},
    {"radius", SETS(OPTION_TEXT, radius_list), .value_name = "LIST",
     .help = "radii; one that a space cannot take is left out", .automatic = "each space's own, and half of it"},
    {0}}};

static const option_group comparing_options = {"Comparing", (const cli_option[]){
    {"budget", SETS(OPTION_REAL, select.budget), .value_name = "SECONDS", .above_min = true, .allow_infinity = true,
     .help = "shorten the candidates' runs so as to finish within this time; inf for no limit, as with --deterministic"},
    {"fraction", SETS(OPTION_REAL, select.fraction), .value_name = "F", .above_min = true, .max = 0.4,
     .help = "the share of the edges held out for validation, and again for the test"},
    {"queries", SETS(OPTION_UINT64, select.queries), .value_name = "N",
     .help = "rank for a random sample of at most this many nodes; 0 for all"},
    {0}}};

static const option_group resuming_options = {"Checkpoints", (const cli_option[]){
    {"checkpoint-every", SETS(OPTION_REAL, checkpoints.seconds), .value_name = "SECONDS",
     .help = "with -o, write a checkpoint this often, after each run and when interrupted; 0 for only the last"},
    {"resume", SETS(OPTION_FLAG, checkpoints.resume), .help = "continue from MODEL.checkpoint; without one, start afresh"},
    {0}}};

static const option_group winner_options = {"Output", (const cli_option[]){
    {"output", SETS(OPTION_TEXT, output), .file = FILE_WRITTEN, .letter = 'o', .value_name = "MODEL",
     .help = "write the winner, trained again on all edges"},
    {0}}};
/* clang-format on */

const cli_command select_command = {
    .name = "select",
    .operands = "EDGES... [-o MODEL]",
    .min_operands = 1,
    .max_operands = INT32_MAX,
    .summary = "choose a space, a dimension and a radius",
    .description =
        "Trains each combination of the listed spaces, dimensions and radii, drops the poor ones early, and "
        "ranks the rest by map on held-out edges. Within the uncertainty it prefers the smaller dimension, "
        "and "
        "then the smaller bound. The winner's final figure comes from other held-out edges, which play no "
        "part "
        "in the choice. The other training options apply to every candidate. With --features it trains "
        "encoders in every space, at one dimension unless --dim lists several, and ranks them by the AUC of "
        "held-out nodes.",
    .examples = {"data/lesmis.tsv --dim 2,5 --epochs 100 -o best.safetensors",
                 "data/karate.tsv --space hyperbolic,inner --dim 2 --radius 2,8 --budget 10"},
    .groups = {&task_options, &candidate_options, &comparing_options, &direction_options, &reading_options,
               &naming_options, &loss_options, &sampling_options, &schedule_options, &feature_options,
               &encoder_options, &device_options, &thread_options, &seed_options, &deterministic_options,
               &resuming_options, &winner_options, &common_options},
    .run = run_select,
};
