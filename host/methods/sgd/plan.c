#include "methods/sgd/plan.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/work.h"
#include "common/walks.h"
#include "data/graph.h"
#include "methods/sgd/defaults.h"
#include "methods/sgd/options.h"
#include "methods/sgd/rows.h"
#include "methods/sgd/tables.h"
#include "model/model.h"

/* What the kernels need to draw walks. */

/* Times the tries that the least likely kind of step needs: fewer than e^-16 of the steps run out. */
static const double patience = 16;

static walk_rule walk_rule_of(const gembed_train_options *options) {
    const double back = 1 / options->p, far = 1 / options->q;
    const double max = fmax(1, fmax(back, far)), min = fmin(1, fmin(back, far));
    return (walk_rule){.window = (uint32_t)options->window,
                       .back = (uint32_t)(CERTAIN * (back / max)),
                       .near = (uint32_t)(CERTAIN / max),
                       .far = (uint32_t)(CERTAIN * (far / max)),
                       .max_tries = max == min ? 1 : (uint32_t)(patience * max / min),
                       .may_return = options->context};
}

/* The `step_bounds` of weighted arcs, for the caller to free. */
static gembed_status step_bounds_build(const adjacency *arcs, uint32_t threads, const uint32_t **bounds,
                                       gembed_error *err) {
    uint32_t *table = allocate_table(adjacency_arc_count(arcs), sizeof *table);
    if (!table) return OUT_OF_MEMORY(err, "a sampling table");
#pragma omp parallel for schedule(dynamic, 4096) num_threads(threads) if (arcs->node_count > 4096)
    for (uint32_t node = 0; node < arcs->node_count; node++) {
        double total = 0.0, so_far = 0.0;
        for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++)
            total += arcs->weights[arc];
        for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++) {
            so_far += arcs->weights[arc];
            table[arc] = (uint32_t)fmin(so_far / total * 0x1p32, UINT32_MAX);
        }
    }
    *bounds = table;
    return GEMBED_OK;
}

_Static_assert(STEP_ALIGNMENT % GEMBED_MAX_SHARED_NEGATIVES == 0,
               "a range must not part samples that share negatives");

/* Shares of the run. */
static const double late_share = 0.3, stand_in_share = 0.9;
static const double growth_in_warm_ups = 2.5;
static const double first_temperature = 0.25;

/* With `auto`. The weights apply to softmax, where a drawn negative stands for many that were not. */
enum { POPULAR_NEGATIVES = 7 }; /* of the default number */
static const double popular_weight = 5, nodes_per_uniform_weight = 30;
static const float min_strength = 0.05f;
/* What overshoots a hub is the sum of its steps' lengths, so below this rate its load counts less. */
static const double full_load_rate = 0.3;

/* For more samples in flight on a GPU: a smaller graph is done in a moment anyway, and in a shorter run too
 * few samples would see each other's steps. */
static const double min_turns = 512;

/* A lane group is through this many in about a tenth of a second, at an estimated 10 microseconds for each
 * 256 numbers. A shorter row takes as long as one of 16. */
static const double numbers_in_a_moment = 0x1p22, min_numbers_in_a_row = 16;

/* Out of 2^32: the chance of an arc, where arcs and other pairs have these total masses. */
static uint64_t arc_chance(double arcs, double others) {
    return others == 0.0 ? (uint64_t)1 << 32 : (uint64_t)llround(0x1p32 * arcs / (arcs + others));
}

static rate_schedule schedule_of(const gembed_train_options *options, uint64_t steps) {
    const bool grows = options->loss != GEMBED_LOSS_SOFTMAX;
    return (rate_schedule){.inverse_steps = (float)(1.0 / (double)steps),
                           .rate = (float)options->learning_rate,
                           .inverse_warm_up = (float)(1.0 / options->warm_up),
                           .threshold = grows ? (float)options->threshold : 0.0f,
                           .temperature = (float)options->temperature,
                           .first_temperature = (float)(grows ? fmin(options->temperature, first_temperature)
                                                              : options->temperature),
                           .inverse_growth = starts_laid_out(options)
                                                 ? INFINITY
                                                 : (float)(1.0 / (growth_in_warm_ups * options->warm_up))};
}

static uint32_t cached_negatives(const gembed_train_options *options) {
    const uint32_t half = (uint32_t)options->hard_negatives / 2;
    return half < MAX_CACHED_NEGATIVES ? half : MAX_CACHED_NEGATIVES;
}

/* Fewer moves cost the maps quality. A period is also the shortest range, so it must end soon. */
static const double moves_in_a_run = 4096, moves_in_a_short_run = 256, short_period = 256, max_period = 65536,
                    max_numbers_in_a_period = 0x1p28;

static void add_relations(train_plan *plan) {
    train_job *job = &plan->job;
    const double longest = fmin(max_period, max_numbers_in_a_period / job->slots / job->width);
    const double shortest =
        fmax(STEP_ALIGNMENT, fmin(short_period, (double)plan->steps / moves_in_a_short_run));
    const double period = fmax(shortest, fmin(longest, (double)plan->steps / moves_in_a_run));
    const uint32_t fixed = plan->options.freeze ? plan->options.init->relations.count : 0;
    job->relations =
        (relation_rule){2 * plan->size.relations, 2 * fixed, (uint32_t)exp2(floor(log2(period)))};
    /* The uniform negatives stand for all the nodes. */
    job->negative_weight = (float)plan->size.nodes / (float)(job->slots - ANCHOR_SLOT - 1);
}

gembed_status train_plan_outline(graph_size size, const gembed_train_options *options, train_plan *plan,
                                 gembed_error *err) {
    *plan = (train_plan){.options = *options, .size = size};
    const double arc_count = (double)size.arcs, nonarcs = (double)nonarc_count(size.nodes, size.arcs);
    const double steps = fmax(1, round(options->epochs * epoch_steps(options, size.edges)));
    if (steps > 0x1p62) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--epochs asks for more than 2^62 steps");
    if (options->sampler == GEMBED_SAMPLER_SIMPLE && nonarcs == 0.0 && options->noise_negative == 0.0)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "every pair of nodes is an edge, so the simple sampler has no negative to draw; give "
                       "--noise-neg or another --sampler");
    plan->steps = (uint64_t)steps;
    plan->late_step = starts_laid_out(options) ? 0 : aligned_steps(late_share * steps);
    plan->true_loss_step = aligned_steps(stand_in_share * steps);
    plan->job = (train_job){.space = options->space,
                            .width = row_width(options->space, options->dim),
                            .limit = ball_of(options->space, options->radius),
                            .squared = options->power == 2,
                            .bf16 = options->precision == GEMBED_PRECISION_BF16,
                            .loss = options->loss,
                            .sampler = options->sampler,
                            .positives = (uint32_t)options->positives,
                            .slots = (uint32_t)(options->positives + options->negatives),
                            .cached_negatives = cached_negatives(options),
                            .positive_arc_chance = arc_chance(arc_count, options->noise_positive * nonarcs),
                            .negative_arc_chance = arc_chance(options->noise_negative * arc_count, nonarcs),
                            .fixed_sample = shuffle_of(options->fixed_samples),
                            .min_strength = options->sampler == GEMBED_SAMPLER_AUTO ? min_strength : 0.0f,
                            .load_weight = options->sampler == GEMBED_SAMPLER_AUTO
                                               ? (float)fmin(1, options->learning_rate / full_load_rate)
                                               : 1.0f,
                            .negative_weight = (float)options->negative_weight,
                            .shared_negatives = (uint32_t)options->shared_negatives,
                            .weight_decay = (float)options->weight_decay,
                            .walks = walk_rule_of(options),
                            .seed = options->seed,
                            .schedule = schedule_of(options, plan->steps),
                            .tables.node_count = size.nodes};
    if (options->relations) add_relations(plan);
    return GEMBED_OK;
}

gembed_status train_plan_add_tables(train_plan *plan, const adjacency *arcs, bool with_sources,
                                    const gembed_monitor *monitor, gembed_error *err) {
    const gembed_train_options *options = &plan->options;
    const gembed_status status = sampling_tables_build(arcs, is_directed(plan->size), with_sources, options,
                                                       monitor, &plan->job.tables, err);
    if (status != GEMBED_OK || options->window == 1 || !arcs->weights) return status;
    return step_bounds_build(arcs, work_on(options->threads).threads, &plan->job.tables.step_bounds, err);
}

gembed_status train_plan_build(const adjacency *arcs, uint64_t edges, const gembed_train_options *options,
                               const gembed_monitor *monitor, train_plan *plan, gembed_error *err) {
    const gembed_status status = train_plan_outline(size_of_arcs(arcs, edges), options, plan, err);
    return status == GEMBED_OK ? train_plan_add_tables(plan, arcs, true, monitor, err) : status;
}

gembed_status train_plan_for_graph(const gembed_graph *graph, const gembed_train_options *options,
                                   train_plan *plan, gembed_error *err) {
    graph_size size = size_of_arcs(graph_drawn_arcs(graph), graph->info.edges);
    size.relations = (uint32_t)graph->info.relations;
    const gembed_status status = train_plan_outline(size, options, plan, err);
    return status == GEMBED_OK ? train_plan_add_tables(plan, graph_drawn_arcs(graph), true, NULL, err)
                               : status;
}

static negative_mix mix_of(const train_plan *plan, bool late) {
    const train_job *job = &plan->job;
    const uint32_t negatives = job->slots - 1, hard = late ? (uint32_t)plan->options.hard_negatives : 0;
    const uint32_t popular = (uint32_t)share_of_negatives(POPULAR_NEGATIVES, plan->options.negatives);
    const bool softmax = plan->options.loss == GEMBED_LOSS_SOFTMAX;
    const double late_weight = fmax(1.0, plan->size.nodes / nodes_per_uniform_weight);
    return (negative_mix){.popular_end = 1 + (popular < negatives - hard ? popular : negatives - hard),
                          .uniform_end = job->slots - hard,
                          .two_hop_end = job->slots - (late ? job->cached_negatives : 0),
                          .popular_weight = softmax ? (float)popular_weight : 1.0f,
                          .uniform_weight = softmax && late ? (float)late_weight : 1.0f,
                          .favour_rare_targets = hard > 0 && is_directed(plan->size)};
}

gembed_loss convex_relative(gembed_loss loss) {
    if (loss == GEMBED_LOSS_SIGMOID) return GEMBED_LOSS_LOGISTIC;
    return loss == GEMBED_LOSS_RAMP ? GEMBED_LOSS_HINGE : loss;
}

train_range train_plan_range(const train_plan *plan, uint64_t first, uint64_t max) {
    const uint64_t ends[] = {plan->late_step, plan->true_loss_step, plan->steps};
    train_range range = {first, max, plan->options.loss, mix_of(plan, first >= plan->late_step)};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++)
        if (ends[i] > first && ends[i] - first < range.count) range.count = ends[i] - first;
    if (first < plan->true_loss_step) range.loss = convex_relative(range.loss);
    return range;
}

static double share_of_nodes(const train_plan *plan, uint32_t nodes, double nodes_per_sample) {
    return nodes / (nodes_per_sample * fmax(1.0, plan->job.slots / 21.0));
}

uint32_t train_plan_concurrency(const train_plan *plan, uint32_t nodes) {
    return (uint32_t)fmax(
        1.0, share_of_nodes(plan, nodes, plan->job.sampler == GEMBED_SAMPLER_SKIPGRAM ? 100 : 32));
}

/* What bench/concurrency.py shows to be safe. Rows that are projected at most steps are stored and so lose
 * some, and the other losses and higher rates overshoot sooner. */
static double nodes_per_damped_sample(const gembed_train_options *o) {
    if (o->learning_rate > 1 || o->sampler == GEMBED_SAMPLER_SIMPLE) return (double)INFINITY;
    if (preset_applies(o) && isinf(o->radius)) return 4;
    const double usual = traits_of(o->space)->sgd.nodes_per_sample;
    if (o->loss != GEMBED_LOSS_SOFTMAX || usual == 0) return (double)INFINITY;
    return o->radius < 2 ? fmax(usual, 16) : usual;
}

uint32_t train_plan_damped_concurrency(const train_plan *plan, uint32_t nodes) {
    const double by_nodes = share_of_nodes(plan, nodes, nodes_per_damped_sample(&plan->options));
    const double raised = nodes < MIN_NODES_FOR_GPU ? 0 : fmin(by_nodes, (double)plan->steps / min_turns);
    return (uint32_t)fmax(train_plan_concurrency(plan, nodes), raised);
}

uint64_t train_plan_brief_steps(const train_plan *plan, uint32_t in_flight) {
    const double numbers = rows_in_a_sample(&plan->job) * fmax(plan->job.width, min_numbers_in_a_row);
    return aligned_steps(fmax(STEP_ALIGNMENT, in_flight * numbers_in_a_moment / numbers));
}

void train_plan_free(train_plan *plan) {
    free((void *)plan->job.tables.step_bounds);
    sampling_tables_free(&plan->job.tables);
}
