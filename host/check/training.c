/* The cases that compare the training kernels. */
#include "base/error.h"
#include "check/inputs.h"
#include "check/steps.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { SAMPLERS = GEMBED_SAMPLER_SKIPGRAM + 1, LOSSES = GEMBED_LOSS_POISSON + 1 };

/* A single step moves a row some tens of times as far. */
#define STEP_TOLERANCE 3e-4

static stretch default_stretch(uint32_t space, int32_t dim) {
    stretch job = {0};
    gembed_train_options_init(&job.options, sizeof job.options);
    job.options.space = (gembed_space)space;
    job.options.dim = dim;
    return job;
}

/* A width for each way to lay a row over lanes, with and without padding. */
static const int32_t recipe_widths[] = {3, 5, 10, 16, 24, 64, 100, 128};

static gembed_status run_recipe(const trial *given, answer *out, gembed_error *err) {
#define LIST_SPACE(space) space,
    static const gembed_space spaces[] = {EACH_KERNEL_SPACE(LIST_SPACE)};
    const uint32_t space = spaces[given->index % COUNT(spaces)], width = given->index / COUNT(spaces);
    stretch job = default_stretch(space, recipe_widths[width] - (int32_t)geometry_of(space)->extra_width);
    job.directed = (space + width) % 2 == 0; /* which brings hard negatives */
    return stretch_take(given, job, out, err);
}

const family recipe_family = {run_recipe, KERNEL_SPACE_COUNT *COUNT(recipe_widths), STEP_TOLERANCE,
                              .has_thresholds = true};

/* With no preset, it is hyperbolic with softmax. */
static const struct {
    gembed_preset preset;
    int32_t dim, negatives, shared_negatives;
    bool directed;
} skipgram_cases[] = {{GEMBED_PRESET_LINE, 128, 1, GEMBED_DEFAULT, false},
                      {GEMBED_PRESET_LINE, 128, 1, 1, true},
                      {GEMBED_PRESET_LINE, 65, 5, GEMBED_DEFAULT, true},
                      {GEMBED_PRESET_DEEPWALK, 128, 1, GEMBED_DEFAULT, false},
                      {GEMBED_PRESET_DEEPWALK, 100, 1, GEMBED_DEFAULT, true},
                      {GEMBED_PRESET_NODE2VEC, 128, 1, GEMBED_DEFAULT, false},
                      {GEMBED_PRESET_NODE2VEC, 12, 1, GEMBED_DEFAULT, true},
                      {GEMBED_PRESET_NONE, 128, 1, GEMBED_DEFAULT, false},
                      {GEMBED_PRESET_NONE, 70, 1, GEMBED_DEFAULT, true}};

static stretch skipgram_stretch(uint32_t index) {
    stretch job = default_stretch(GEMBED_SPACE_HYPERBOLIC, 0);
    gembed_train_options_preset(&job.options, skipgram_cases[index].preset);
    job.options.dim = skipgram_cases[index].dim;
    job.options.sampler = GEMBED_SAMPLER_SKIPGRAM;
    job.options.negatives = skipgram_cases[index].negatives;
    job.options.shared_negatives = skipgram_cases[index].shared_negatives;
    job.directed = skipgram_cases[index].directed;
    return job;
}

static gembed_status run_skipgram(const trial *given, answer *out, gembed_error *err) {
    return stretch_take(given, skipgram_stretch(given->index), out, err);
}

const family skipgram_family = {run_skipgram, COUNT(skipgram_cases), STEP_TOLERANCE, .has_thresholds = true};

static gembed_status run_additions(const trial *given, answer *out, gembed_error *err) {
    static const int32_t dims[] = {10, 40, 128};
    const uint32_t index = given->index;
    stretch job =
        index < COUNT(dims)
            ? default_stretch(index % 2 ? GEMBED_SPACE_EUCLIDEAN : GEMBED_SPACE_HYPERBOLIC, dims[index])
            : skipgram_stretch((uint32_t)(index - COUNT(dims)));
    job.options.hard_negatives = 0;
    job.options.learning_rate = 2e-4;
    job.options.temperature = 1;
    job.adds = true;
    return stretch_take(given, job, out, err);
}

/* A step that was lost or misplaced would give about 1. */
const family additions_family = {run_additions, 3 + COUNT(skipgram_cases), .tolerance = 0.1};

/* Every space meets every sampler, and the other options take turns. */
static stretch odd_stretch(uint32_t index, int32_t dim) {
    static const int32_t negatives[] = {2, 7, 37, 5};
    stretch job = default_stretch(index % SPACE_COUNT, dim);
    gembed_train_options *options = &job.options;
    options->sampler = (gembed_sampler)(index % SAMPLERS);
    options->loss = (gembed_loss)(index / 2 % LOSSES);
    options->negatives = negatives[index % COUNT(negatives)];
    options->radius = 0.9; /* so that steps are projected */
    options->temperature = 1;
    options->learning_rate = 0.05;
    options->context = index % 5 == 0;
    job.directed = index % 4 < 2;
    return job;
}

/* The widest rows are the slowest to check, so they come round least often. */
static gembed_status run_general(const trial *given, answer *out, gembed_error *err) {
    static const int32_t dims[] = {3, 14, 33, 130, 7, 31, 300, 10, 60, 700, 120};
    const uint32_t index = given->index;
    stretch job = odd_stretch(index, dims[index % COUNT(dims)]);
    if (job.options.sampler == GEMBED_SAMPLER_SIMPLE && job.options.loss != GEMBED_LOSS_SOFTMAX)
        job.options.positives = 3;
    if (job.options.sampler != GEMBED_SAMPLER_SIMPLE && index % 4 == 3) job.options.window = 3;
    job.some_fixed = index % 10 == 9;
    return stretch_take(given, job, out, err);
}

const family general_family = {run_general, 2 * SPACE_COUNT *SAMPLERS, STEP_TOLERANCE,
                               .has_thresholds = true};

static gembed_status run_draws(const trial *given, answer *out, gembed_error *err) {
    const uint32_t index = given->index;
    stretch job = index < 2              ? default_stretch(GEMBED_SPACE_HYPERBOLIC, index ? 128 : 10)
                  : index < 2 + SAMPLERS ? odd_stretch(index, 10)
                                         : skipgram_stretch(index - 2 - SAMPLERS);
    job.options.hard_negatives = 0; /* which of them are kept depends on the race */
    job.options.epochs = 1e8;       /* the steps' numbers pass 2^32 */
    job.draws_only = true;
    return stretch_take(given, job, out, err);
}

const family draws_family = {run_draws, 2 + SAMPLERS + COUNT(skipgram_cases), .tolerance = 0};

static gembed_status run_waves(const trial *given, answer *out, gembed_error *err) {
    const uint32_t index = given->index;
    stretch job = index < SPACE_COUNT    ? odd_stretch(index, index % 2 ? 35 : 6)
                  : index == SPACE_COUNT ? default_stretch(GEMBED_SPACE_HYPERBOLIC, 10)
                                         : skipgram_stretch(0);
    job.directed |= index == SPACE_COUNT;
    job.wave = 64;
    return stretch_take(given, job, out, err);
}

const family waves_family = {run_waves, SPACE_COUNT + 2, 1e-3, .has_thresholds = true};

/* Two devices need different amounts of memory for the same parts, so each is asked by runs of one step. */
static gembed_status cap_for_parts(const gembed_graph *graph, gembed_train_options options, uint32_t parts,
                                   uint64_t *cap, gembed_error *err) {
    gembed_train_report report = {.struct_size = sizeof report};
    options.epochs = 1e-9;
    options.memory = graph->info.nodes * (uint64_t)options.dim * sizeof(float);
    do {
        gembed_model *model = NULL;
        const gembed_status status = gembed_train(graph, &options, NULL, &model, &report, err);
        gembed_model_free(model);
        if (status != GEMBED_OK) return status;
        options.memory = report.resident_bytes - 1;
    } while (report.parts > 0 && report.parts < parts);
    *cap = report.resident_bytes;
    if (report.parts == parts) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_DEVICE, "no cap on the memory gives %u parts", parts);
}

static gembed_status run_parts(const trial *given, answer *out, gembed_error *err) {
    enum { NODES = 400, EDGES = 900, PARTS = 14 };
    /* On the sphere the rows start far apart, so rounding does not decide their first steps. */
    gembed_train_options options = default_stretch(GEMBED_SPACE_SPHERE, 24).options;
    options.sampler = (gembed_sampler)given->index;
    options.context = options.sampler == GEMBED_SAMPLER_SKIPGRAM;
    options.negatives = 5;
    options.hard_negatives = options.sampler == GEMBED_SAMPLER_AUTO ? 4 : 0;
    options.epochs = given->quick ? 0.25 : 1;
    options.learning_rate = 0.05;
    options.temperature = given->nudge;
    options.seed = given->seed;
    options.device = given->on->info.name;
    options.threads = options.in_flight = 1;
    answer_label(out, "the %s sampler", gembed_sampler_name(options.sampler));
    gembed_graph *graph = NULL;
    gembed_model *model = NULL;
    gembed_status status = input_graph(NODES, EDGES, true, given->seed, &graph, err);
    if (status == GEMBED_OK) status = cap_for_parts(graph, options, PARTS, &options.memory, err);
    if (status == GEMBED_OK) status = gembed_train(graph, &options, NULL, &model, NULL, err);
    if (status == GEMBED_OK) answer_add_rows(out, model);
    gembed_model_free(model);
    gembed_graph_free(graph);
    return status;
}

const family parts_family = {run_parts, SAMPLERS, STEP_TOLERANCE, .has_thresholds = true};
