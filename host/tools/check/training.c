/* The cases that compare the training kernels. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "common/bf16.h"
#include "gembed/train.h"
#include "methods/sgd/plan.h"
#include "methods/sgd/relation_fit.h"
#include "model/relations.h"
#include "tools/check/family.h"
#include "tools/check/inputs.h"

/* A few steps of a training run, taken by a back end's own calls from spread rows. */

typedef struct {
    gembed_train_options options;
    bool directed;
    bool some_fixed;     /* a third of the rows may not move */
    uint32_t sync_batch; /* 0, or the samples in each */
    /* Many samples are in flight, and race. The answer is then the nodes that they draw. */
    bool draws_only;
    /* Two samples are in flight, so a GPU adds its steps to the rows. They are so short that their order
     * hardly matters, and the answer is magnified to match. */
    bool adds;
    bool bf16; /* on a GPU; `adds` then only sets the samples in flight */
} step_case;

/* Few nodes, so that samples build on each other's steps, and few steps, so that rounding has no time to
 * grow. */
enum {
    NODES = 96,
    EDGES = 240,
    RELATIONS = 5,
    STEPS = 96,
    QUICK_STEPS = 24,
    RACING_STEPS = 4096,
    QUICK_RACING_STEPS = 80
};

typedef struct {
    train_plan plan;
    gembed_model *model;
    uint64_t first, count;
    float coefficients[2 * GEMBED_MAX_DIM], pulls[GEMBED_MAX_DIM];
    uint32_t cache[NODES * MAX_CACHED_NEGATIVES];
    uint8_t fixed[NODES];
    relation_fit maps;
    node_pair *trace;
} step_case_run;

/* The steps lie across the point where the run changes its loss, or else its negatives. */
static void place_steps(const trial *given, const step_case *job, step_case_run *run) {
    const train_plan *plan = &run->plan;
    const bool changes_loss = convex_relative(plan->options.loss) != plan->options.loss;
    run->count = job->sync_batch   ? (given->quick ? 1U : 2U) * job->sync_batch + 16
                 : job->draws_only ? (given->quick ? QUICK_RACING_STEPS : RACING_STEPS)
                                   : (given->quick ? QUICK_STEPS : STEPS);
    run->first = (changes_loss ? plan->true_loss_step : plan->late_step) - 16;
}

static train_memory memory_of(step_case_run *run) {
    const gembed_model *model = run->model;
    const bool is_bilinear = space_is_bilinear(model->options.space);
    for (uint32_t i = 0; is_bilinear && i < model->width; i++) {
        run->coefficients[i] = bilinear_weight(model, i);
        run->coefficients[model->width + i] = bilinear_bias(model, i);
    }
    empty_negative_cache(run->cache, NODES, run->plan.job.cached_negatives);
    train_memory memory = {node_tables_of(&run->plan.job, model->context != NULL),
                           is_bilinear ? run->coefficients : NULL,
                           model->lambda ? run->pulls : NULL,
                           0,
                           run->maps.records,
                           run->maps.sizes};
    memory.tables.rows[TABLE_VECTORS] = model->rows;
    memory.tables.rows[TABLE_CONTEXT] = model->context;
    memory.tables.rows[TABLE_NEGATIVE_CACHE] = run->cache;
    memory.tables.rows[TABLE_BIASES] = model->biases;
    return memory;
}

/* Scaled, so that a step of one length counts the same at any width. */
static void answer_add_rows(answer *out, const gembed_model *model) {
    const double scale = sqrt(model->width);
    for (size_t i = 0; i < (size_t)model->names.count * model->width; i++) {
        answer_add(out, scale * (double)model->rows[i]);
        if (model->context) answer_add(out, scale * (double)model->context[i]);
    }
    for (uint32_t node = 0; model->biases && node < model->names.count; node++)
        answer_add(out, (double)model->biases[node]);
}

static gembed_status take_steps(const device *on, uint32_t in_flight, step_case_run *run, double *loss,
                                gembed_error *err) {
    device_settings settings = on->settings;
    settings.in_flight = in_flight;
    void *trainer = NULL;
    const train_memory memory = memory_of(run);
    gembed_status status = on->backend->train_open(&settings, &run->plan.job, &memory, &trainer, err);
    for (uint64_t done = 0; status == GEMBED_OK && done < run->count;) {
        const train_range range = train_plan_range(&run->plan, run->first + done, run->count - done);
        node_pair *trace = run->trace ? run->trace + done * run->plan.job.slots : NULL;
        train_totals totals = {0};
        status = train_take_range(on->backend, trainer, &range, &totals, trace, err);
        *loss += totals.loss;
        done += range.count;
    }
    if (status == GEMBED_OK) status = train_read_tables(on->backend, trainer, &memory.tables, NODES, err);
    on->backend->train_close(trainer);
    return status;
}

static gembed_status answer_draws(const device *on, step_case_run *run, answer *out, gembed_error *err) {
    const size_t slots = run->count * run->plan.job.slots;
    double loss = 0;
    run->trace = allocate(slots, sizeof *run->trace);
    if (!run->trace) return OUT_OF_MEMORY(err, "the check");
    const gembed_status status = take_steps(on, (uint32_t)run->count / 4 + 1, run, &loss, err);
    for (size_t i = 0; status == GEMBED_OK && i < slots; i++) {
        answer_add(out, run->trace[i].source);
        answer_add(out, run->trace[i].target);
    }
    return status;
}

static gembed_status answer_short_steps(const device *on, step_case_run *run, answer *out,
                                        gembed_error *err) {
    double loss = 0;
    run->plan.job.min_strength = 0; /* the order would decide which pairs are dropped */
    const gembed_status status = take_steps(on, 2, run, &loss, err);
    answer_add_rows(out, run->model);
    for (size_t i = 0; i < out->count; i++) out->values[i] /= run->plan.options.learning_rate;
    return status;
}

/* The steps are shorter than the gaps between bf16 numbers, so the rows that take them show them only in the
 * mean. The answer is the rows, and the share of their move in single precision that they made. */
static gembed_status answer_rounded_steps(const device *on, uint32_t in_flight, step_case_run *run,
                                          answer *out, gembed_error *err) {
    gembed_model *model = run->model;
    const size_t count = (size_t)NODES * model->width, bytes = count * sizeof(float);
    float *const tables[] = {model->rows, model->context};
    float *start = allocate(4, bytes), *exact = start + 2 * count;
    if (!start) return OUT_OF_MEMORY(err, "the check");
    double loss = 0, made = 0, wanted = 0;
    run->count = STEPS; /* fewer would leave the mean too noisy */
    for (size_t i = 0; i < 2 * count; i++)
        start[i] = tables[i / count][i % count] = bf16_nearest(tables[i / count][i % count]);
    gembed_status status = take_steps(on, in_flight, run, &loss, err);
    for (size_t table = 0; table < 2; table++) {
        memcpy(exact + table * count, tables[table], bytes);
        memcpy(tables[table], start + table * count, bytes);
    }
    run->plan.job.bf16 = on->is_gpu;
    if (status == GEMBED_OK) status = take_steps(on, in_flight, run, &loss, err);
    for (size_t i = 0; i < 2 * count; i++) {
        const double rounded = (double)tables[i / count][i % count], move = (double)(exact[i] - start[i]);
        answer_add(out, rounded);
        made += move * (rounded - (double)start[i]);
        wanted += move * move;
    }
    answer_add(out, made / wanted);
    free(start);
    return status;
}

static gembed_status answer_rows(const device *on, step_case_run *run, answer *out, gembed_error *err) {
    const gembed_model *model = run->model;
    const train_job *job = &run->plan.job;
    double loss = 0;
    const gembed_status status = take_steps(on, job->sync_batch ? job->sync_batch : 1, run, &loss, err);
    answer_add_rows(out, model);
    for (uint32_t i = 0; model->lambda && i < model->width; i++) answer_add(out, (double)run->pulls[i]);
    relation_fit_store(&run->maps, run->model);
    for (size_t i = 0; i < (size_t)2 * model->relations.count * MAP_ROWS * model->width; i++)
        answer_add(out, (double)model->maps[i]);
    answer_add(out, loss / (double)run->count / job->slots);
    return status;
}

/* Unless `draws_only`, the answer is the rows afterwards, the mean loss, and any maps or pulls on
 * bilinear weights. */
static gembed_status step_case_take(const trial *given, step_case job, answer *out, gembed_error *err) {
    gembed_train_options *options = &job.options;
    gembed_graph *graph = NULL;
    step_case_run run = {0};
    options->seed = given->seed;
    options->threads = 1;
    gembed_status status = options->relations
                               ? input_triples(NODES, EDGES, RELATIONS, given->seed, &graph, err)
                               : input_graph(NODES, EDGES, job.directed, given->seed, &graph, err);
    if (status == GEMBED_OK) status = input_model(graph, options, given->seed, &run.model, err);
    if (status != GEMBED_OK) goto done;
    answer_label(out, "%s, d=%d, %s, %s, %d negative%s%s", gembed_space_name((int32_t)options->space),
                 options->dim, gembed_sampler_name(options->sampler),
                 gembed_loss_name((int32_t)options->loss), options->negatives,
                 options->negatives == 1 ? "" : "s", options->window > 1 ? ", walks" : "");
    options->temperature *= given->nudge;
    status = train_plan_for_graph(graph, options, &run.plan, err);
    if (status == GEMBED_OK) status = relation_fit_open(&run.maps, graph, run.model, err);
    if (status != GEMBED_OK) goto done;
    run.plan.job.sync_batch = job.sync_batch;
    if (options->relations)
        run.plan.job.relations = (relation_rule){2 * RELATIONS, job.some_fixed ? 2 : 0, STEP_ALIGNMENT};
    for (uint32_t node = 0; node < NODES; node++) run.fixed[node] = node % 3 == 0;
    if (job.some_fixed) run.plan.job.fixed = run.fixed;
    place_steps(given, &job, &run);
    if (job.bf16)
        status = answer_rounded_steps(given->on, job.adds ? 2 : 1, &run, out, err);
    else
        status = (job.draws_only ? answer_draws
                  : job.adds     ? answer_short_steps
                                 : answer_rows)(given->on, &run, out, err);
done:
    free(run.trace);
    relation_fit_free(&run.maps);
    train_plan_free(&run.plan);
    gembed_model_free(run.model);
    gembed_graph_free(graph);
    return status;
}

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { SAMPLERS = GEMBED_SAMPLER_SKIPGRAM + 1, LOSSES = GEMBED_LOSS_POISSON + 1 };

/* A single step moves a row some tens of times as far. */
#define STEP_TOLERANCE 3e-4

static step_case default_case(uint32_t space, int32_t dim) {
    step_case job = {0};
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
    step_case job = default_case(space, recipe_widths[width] - (int32_t)geometry_of(space)->extra_width);
    job.directed = (space + width) % 2 == 0; /* which brings hard negatives */
    return step_case_take(given, job, out, err);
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

static step_case skipgram_case(uint32_t index) {
    step_case job = default_case(GEMBED_SPACE_HYPERBOLIC, 0);
    gembed_train_options_preset(&job.options, skipgram_cases[index].preset);
    job.options.dim = skipgram_cases[index].dim;
    job.options.sampler = GEMBED_SAMPLER_SKIPGRAM;
    job.options.negatives = skipgram_cases[index].negatives;
    job.options.shared_negatives = skipgram_cases[index].shared_negatives;
    job.directed = skipgram_cases[index].directed;
    return job;
}

static gembed_status run_skipgram(const trial *given, answer *out, gembed_error *err) {
    return step_case_take(given, skipgram_case(given->index), out, err);
}

const family skipgram_family = {run_skipgram, COUNT(skipgram_cases), STEP_TOLERANCE, .has_thresholds = true};

static gembed_status run_additions(const trial *given, answer *out, gembed_error *err) {
    static const int32_t dims[] = {10, 40, 128};
    const uint32_t index = given->index;
    step_case job =
        index < COUNT(dims)
            ? default_case(index % 2 ? GEMBED_SPACE_EUCLIDEAN : GEMBED_SPACE_HYPERBOLIC, dims[index])
            : skipgram_case((uint32_t)(index - COUNT(dims)));
    job.options.hard_negatives = 0;
    job.options.learning_rate = 2e-4;
    job.options.temperature = 1;
    job.adds = true;
    return step_case_take(given, job, out, err);
}

/* A step that was lost or misplaced would give about 1. */
const family additions_family = {run_additions, 3 + COUNT(skipgram_cases), .tolerance = 0.1};

enum { BF16_JOBS = 4 }; /* the first of the skipgram cases, with stored steps and then with added ones */

static gembed_status run_bf16(const trial *given, answer *out, gembed_error *err) {
    step_case job = skipgram_case(given->index % BF16_JOBS);
    job.options.learning_rate = 3e-3;
    job.options.negative_weight = 1;
    job.adds = given->index >= BF16_JOBS;
    job.bf16 = true;
    return step_case_take(given, job, out, err);
}

/* Rounding to the nearest would lose most of the steps. */
const family bf16_family = {run_bf16, 2 * BF16_JOBS, .tolerance = 0.1, .needs_gpu = true};

/* A whole run of one step, which is too short to move a row. */
static gembed_status run_set_up(const trial *given, answer *out, gembed_error *err) {
    static const int32_t dims[] = {2, 13, 130};
    gembed_train_options options =
        default_case(given->index % SPACE_COUNT, dims[given->index % COUNT(dims)]).options;
    options.context = given->index % 2;
    options.epochs = options.learning_rate = 1e-9;
    options.seed = given->seed;
    options.device = given->on->info.name;
    options.threads = 1;
    answer_label(out, "%s, d=%d", gembed_space_name((int32_t)options.space), options.dim);
    gembed_graph *graph = NULL;
    gembed_model *model = NULL;
    gembed_status status = input_graph(2 * NODES, EDGES, true, given->seed, &graph, err);
    if (status == GEMBED_OK) status = gembed_train(graph, &options, NULL, &model, NULL, err);
    if (status == GEMBED_OK) answer_add_rows(out, model);
    gembed_model_free(model);
    gembed_graph_free(graph);
    return status;
}

/* Most first rows are a thousandth from the origin. */
const family set_up_family = {run_set_up, 3 * SPACE_COUNT, .tolerance = 2e-5, .needs_gpu = true};

/* Every space meets every sampler, and the other options take turns. */
static step_case odd_case(uint32_t index, int32_t dim) {
    static const int32_t negatives[] = {2, 7, 37, 5};
    step_case job = default_case(index % SPACE_COUNT, dim);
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
    step_case job = odd_case(index, dims[index % COUNT(dims)]);
    if (job.options.sampler == GEMBED_SAMPLER_SIMPLE && job.options.loss != GEMBED_LOSS_SOFTMAX)
        job.options.positives = 3;
    if (job.options.sampler != GEMBED_SAMPLER_SIMPLE && index % 4 == 3) job.options.window = 3;
    job.some_fixed = index % 10 == 9;
    return step_case_take(given, job, out, err);
}

const family general_family = {run_general, 2 * SPACE_COUNT *SAMPLERS, STEP_TOLERANCE,
                               .has_thresholds = true};

static gembed_status run_draws(const trial *given, answer *out, gembed_error *err) {
    const uint32_t index = given->index;
    step_case job = index < 2              ? default_case(GEMBED_SPACE_HYPERBOLIC, index ? 128 : 10)
                    : index < 2 + SAMPLERS ? odd_case(index, 10)
                                           : skipgram_case(index - 2 - SAMPLERS);
    job.options.hard_negatives = 0; /* which of them are kept depends on the race */
    job.options.epochs = 1e8;       /* the steps' numbers pass 2^32 */
    job.draws_only = true;
    return step_case_take(given, job, out, err);
}

const family draws_family = {run_draws, 2 + SAMPLERS + COUNT(skipgram_cases), .tolerance = 0};

static gembed_status run_sync_batches(const trial *given, answer *out, gembed_error *err) {
    const uint32_t index = given->index;
    step_case job = index < SPACE_COUNT    ? odd_case(index, index % 2 ? 35 : 6)
                    : index == SPACE_COUNT ? default_case(GEMBED_SPACE_HYPERBOLIC, 10)
                                           : skipgram_case(0);
    job.directed |= index == SPACE_COUNT;
    job.sync_batch = 64;
    return step_case_take(given, job, out, err);
}

const family sync_batches_family = {run_sync_batches, SPACE_COUNT + 2, 1e-3, .has_thresholds = true};

/* Both spaces at each way to lay a row over lanes. The other options take turns. */
static gembed_status run_triples(const trial *given, answer *out, gembed_error *err) {
    static const int32_t dims[] = {64, 7, 32, 33, 128, 100, 130, 200, 260, 700}, negatives[] = {63, 9, 2, 40};
    const uint32_t index = given->index;
    step_case job = default_case(0, 0);
    gembed_train_options_relations(&job.options);
    job.options.space = (index + index / COUNT(dims)) % 2 ? GEMBED_SPACE_HYPERBOLIC : GEMBED_SPACE_EUCLIDEAN;
    job.options.dim = dims[index % COUNT(dims)];
    job.options.negatives = negatives[index % COUNT(negatives)];
    job.options.temperature = 1;
    job.options.learning_rate = 0.05;
    job.options.weight_decay = 0.2;
    job.some_fixed = index % 7 == 5;
    job.sync_batch = index % 3 == 2 ? 64 : 0;
    job.draws_only = index == 2 * COUNT(dims);
    job.sync_batch *= !job.draws_only;
    return step_case_take(given, job, out, err);
}

const family triples_family = {run_triples, 21, 1e-3, .has_thresholds = true};

/* Two devices need different amounts of memory for the same parts, so each is asked by runs of one step. */
static gembed_status cap_for_parts(const gembed_graph *graph, gembed_train_options options, uint32_t parts,
                                   uint64_t *cap, gembed_error *err) {
    gembed_train_report report = {.struct_size = sizeof report};
    options.epochs = 1e-9;
    options.memory = graph->info.nodes * (uint64_t)options.dim * sizeof(float) * (options.context ? 2 : 1);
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
    enum { GRAPH_NODES = 400, GRAPH_EDGES = 900, PARTS = 15 };
    /* On the sphere the rows start far apart, so rounding does not decide their first steps. */
    gembed_train_options options = default_case(GEMBED_SPACE_SPHERE, 24).options;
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
    gembed_status status = input_graph(GRAPH_NODES, GRAPH_EDGES, true, given->seed, &graph, err);
    if (status == GEMBED_OK) status = cap_for_parts(graph, options, PARTS, &options.memory, err);
    if (status == GEMBED_OK) status = gembed_train(graph, &options, NULL, &model, NULL, err);
    if (status == GEMBED_OK) answer_add_rows(out, model);
    gembed_model_free(model);
    gembed_graph_free(graph);
    return status;
}

const family parts_family = {run_parts, SAMPLERS, STEP_TOLERANCE, .has_thresholds = true};
