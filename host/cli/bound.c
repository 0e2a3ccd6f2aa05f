#include <math.h>

#include "base/error.h"
#include "cli/bound_report.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/held_out.h"

/* The choices of --loss: zero_one, and then those of training, but for the Poisson loss. */
static const char *loss_choice(int32_t choice) {
    if (choice - 1 == GEMBED_LOSS_POISSON) return NULL;
    return choice == 0 ? "zero_one" : gembed_loss_name(choice - 1);
}

/* The choices of --sampler: those whose sequences are independent. */
static const char *sampler_choice(int32_t choice) {
    return choice < 0 ? NULL : gembed_sampler_name(choice + GEMBED_SAMPLER_SIMPLE);
}

/* What a model recorded for its own loss and sampler is dropped where it would not suit the new ones. */
static void change_loss_and_sampler(const cli_settings *settings, const gembed_train_options *trained,
                                    gembed_train_options *setting, bool *zero_one) {
    if (IS_GIVEN(settings, bound_loss)) {
        *zero_one = settings->bound_loss == 0;
        setting->loss = *zero_one ? GEMBED_LOSS_RAMP : (gembed_loss)(settings->bound_loss - 1);
        if (!*zero_one) setting->threshold = trained->threshold;
    }
    if (IS_GIVEN(settings, train.power)) setting->power = settings->train.power;
    if ((setting->loss == GEMBED_LOSS_SOFTMAX) != (trained->loss == GEMBED_LOSS_SOFTMAX) ||
        (setting->power != trained->power && !describe_space(setting->space).similarity))
        setting->temperature = setting->threshold = (double)NAN;
    if (IS_GIVEN(settings, bound_sampler))
        setting->sampler = (gembed_sampler)(settings->bound_sampler + GEMBED_SAMPLER_SIMPLE);
    if (setting->sampler == GEMBED_SAMPLER_SIMPLE) setting->alpha = (double)NAN;
    if (setting->sampler == GEMBED_SAMPLER_SKIPGRAM) setting->noise_negative = 0;
    if (setting->sampler == GEMBED_SAMPLER_SKIPGRAM || setting->loss == GEMBED_LOSS_SOFTMAX)
        setting->positives = 1;
}

/* The paper's setting or the model's, under the options that were given. */
static void choose_setting(const cli_settings *settings, const gembed_model *model,
                           gembed_train_options *setting, gembed_bound_options *options,
                           bound_outcome *outcome) {
    gembed_bound_setting_init(setting, sizeof *setting);
    gembed_train_options trained = *setting;
    if (model) {
        gembed_model_info info = {.struct_size = sizeof info};
        gembed_model_describe(model, &info);
        gembed_model_options(model, &trained, sizeof trained);
        options->zero_one = gembed_bound_setting_of_model(model, setting, sizeof *setting);
        outcome->outside_theory = options->zero_one;
        outcome->trained_with_auto = trained.sampler == GEMBED_SAMPLER_AUTO;
        outcome->two_tables = trained.context;
        if (isnan(options->samples) && !outcome->outside_theory && !trained.fixed_samples)
            options->samples = (double)info.samples;
    }
    change_loss_and_sampler(settings, &trained, setting, &options->zero_one);
    copy_given_options(settings, setting);
    options->setting = setting;
    options->device = settings->train.device;
    options->threads = settings->train.threads;
}

static gembed_status check_before_reading(const cli_settings *settings, gembed_error *err) {
    if (!settings->bound_model && IS_GIVEN(settings, fresh_samples))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--fresh-samples needs --model MODEL");
    const named_input inputs[] = {
        {"EDGES", piped_among(operands_from(settings, 0))}, {"--model", settings->bound_model}, {0}};
    gembed_status status = check_standard_input(inputs, err);
    return status == GEMBED_OK ? gembed_read_options_check(&settings->read, err) : status;
}

static gembed_read_options read_options(const cli_settings *settings, const gembed_model *model) {
    if (model) return read_options_for(model, settings);
    gembed_read_options read = settings->read;
    read.directed = settings->directed == 1;
    read.closure = settings->closure == 1;
    return read;
}

/* What users want to know comes first, and the certificate does not tell it. */
static void say_prediction(const gembed_model *model, report *result) {
    if (could_have_ranker(model))
        report_paragraph(result, "To learn how often a model's unseen links will be right, train it with "
                                 "--task links --guarantee.");
    else if (!say_held_out(result, model))
        return;
    report_say(result, "\n");
}

static gembed_status bound_graph(const cli_settings *settings, const gembed_model *model,
                                 const gembed_monitor *monitor, report *result, gembed_error *err) {
    gembed_train_options setting;
    gembed_bound_options options = settings->bound;
    bound_outcome outcome = {.options = &options,
                             .graph.struct_size = sizeof outcome.graph,
                             .bounds.struct_size = sizeof outcome.bounds,
                             .risk.struct_size = sizeof outcome.risk,
                             .has_model = model != NULL};
    choose_setting(settings, model, &setting, &options, &outcome);
    const gembed_read_options read = read_options(settings, model);
    gembed_graph *graph = NULL;
    gembed_status status = gembed_bound_options_check(&options, err);
    if (status == GEMBED_OK)
        status = read_edge_lists(operands_from(settings, 0), &read, monitor, &graph, err);
    if (status == GEMBED_OK && model)
        status =
            gembed_measure_risk(model, graph, &options, settings->fresh_samples, monitor, &outcome.risk, err);
    if (status == GEMBED_OK) status = gembed_bound(graph, &options, monitor, &outcome.bounds, err);
    if (status == GEMBED_OK) {
        gembed_graph_describe(graph, &outcome.graph);
        if (model) say_prediction(model, result);
        report_bounds(&outcome, result);
        if (model) report_held_out(result, model);
    }
    gembed_graph_free(graph);
    return status;
}

static gembed_status run_bound(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                               gembed_error *err) {
    gembed_model *model = NULL;
    gembed_status status = check_before_reading(settings, err);
    if (status == GEMBED_OK && settings->bound_model)
        status = open_mapped_model(settings, settings->bound_model, &model, err);
    if (model && gembed_model_eigenvalues(model))
        status =
            FAILURE(err, GEMBED_ERROR_ARGUMENT,
                    "the --model comes from cdmca, which has no loss or sampler for a bound to describe; "
                    "use eval on held-out links");
    if (status == GEMBED_OK) status = bound_graph(settings, model, monitor, result, err);
    return close_mapped_model(settings, model, settings->bound_model, status, err);
}

/* clang-format off */
static const option_group statement_options = {"The statement", (const cli_option[]){
    {"model", SETS(OPTION_TEXT, bound_model), .file = FILE_READ, .value_name = "MODEL",
     .help = "certify this model's fit to EDGES; its options then replace the defaults below"},
    {"samples", SETS(OPTION_REAL, bound.samples), .value_name = "M", .min = 1,
     .help = "the number of training sequences",
     .automatic = "those that simple or skipgram drew for the model, else the edge count"},
    {"delta", SETS(OPTION_REAL, bound.delta), .value_name = "D", .above_min = true, .max = 1,
     .help = "the chance that a statement fails"},
    {"target", SETS(OPTION_REAL, bound.target), .value_name = "EPS", .above_min = true,
     .help = "find the sample size that brings each bound down to this"},
    {"fresh-samples", SETS(OPTION_UINT64, fresh_samples), .value_name = "N", .min = 1,
     .help = "the sequences that the certificate draws", .automatic = "1000000"},
    {TRAIN_OPTION(seed), .help = "fixes those sequences"},
    {0}}};

static const option_group bound_loss_options = {"The loss", (const cli_option[]){
    {"loss", SETS(OPTION_CHOICE, bound_loss), .value_name = "NAME", .choice_name = loss_choice,
     .help = "what the risk is the mean of; zero_one counts errors", .automatic = "ramp"},
    {TRAIN_OPTION(power), .help = "the loss takes the distance (1) or its square (2)", .automatic = "2"},
    {TRAIN_OPTION(temperature), .help = "the scale of distances in the loss", .automatic = "as in training"},
    {TRAIN_OPTION(threshold), .help = "the distance, to that power, that parts edges from non-edges; not for softmax",
     .automatic = "as in training; for zero_one, the best for the model"},
    {0}}};

static const option_group bound_sampling_options = {"Sampling", (const cli_option[]){
    {"sampler", SETS(OPTION_CHOICE, bound_sampler), .value_name = "NAME", .choice_name = sampler_choice,
     .help = "how pairs are drawn", .automatic = "simple"},
    {TRAIN_OPTION(negatives), .help = "negative pairs in a sequence", .automatic = "1"},
    {TRAIN_OPTION(positives), .help = "positive pairs in a sequence, with simple and not softmax"},
    {TRAIN_OPTION(alpha), .help = "skipgram draws negatives by degree to this power; the paper has 1", .automatic = "0.75"},
    {TRAIN_OPTION(noise_positive), .help = "how likely a non-edge is as a positive, relative to an edge"},
    {TRAIN_OPTION(noise_negative), .help = "how likely an edge is as a negative, relative to a non-edge, with simple"},
    {0}}};
/* clang-format on */

const cli_command bound_command = {
    .name = "bound",
    .operands = "EDGES... [--model MODEL]",
    .min_operands = 1,
    .max_operands = INT32_MAX,
    .summary = "say how far to trust a model, and bound its loss on its graph",
    .description =
        "For a model of train --task links, first says how often its unseen links will be right. "
        "Bounds how far the loss on a sample of M sequences from the graph in EDGES can be from the risk, "
        "which is "
        "the expected loss. With --model, it also certifies that model's risk on fresh sequences from EDGES. "
        "On the "
        "training edges that measures fit, and not prediction, for which there is eval; on other edges, the "
        "margin "
        "follows their number. A model trained with the auto sampler, walks, a context table, a negative "
        "weight or the Poisson loss is judged by its errors on simple pairs. The "
        "published bound is the paper's as printed: it is shown for comparison, and is not a guarantee.",
    .examples = {"data/mammals.tsv --model mammals.safetensors",
                 "data/mammals.tsv --space euclidean --radius 1 --samples 1e6 --target 0.1",
                 "data/karate.tsv --sampler skipgram --loss logistic --json"},
    .groups = {&statement_options, &embedding_options, &bound_loss_options, &bound_sampling_options,
               &overrule_options, &reading_options, &device_options, &thread_options, &common_options},
    .run = run_bound,
};
