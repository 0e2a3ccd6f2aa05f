#include "methods/pmvge/plan.h"

#include <stdlib.h>
#include <string.h>

#include "backend/device.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "methods/sgd/options.h"
#include "model/model.h"

static gembed_status refuse_free_vector_options(const gembed_train_options *o, gembed_error *err) {
    if (o->task != GEMBED_TASK_NONE || o->preset != GEMBED_PRESET_NONE) /* before the options that they set */
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--%s has no meaning with --features",
                       o->task != GEMBED_TASK_NONE ? "task" : "preset");
    for (const gembed_option *option = train_schema; option->name; option++)
        if (!method_takes(GEMBED_METHOD_PMVGE, option) && option_is_set(option, o))
            return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--%s has no meaning with --features", option->flag);
    return GEMBED_OK;
}

static gembed_status check_encoder(const pmvge_options *options, gembed_error *err) {
    const gembed_train_options *training = &options->training;
    const gembed_encoder_options *o = &options->encoder;
    bool bad_layers = o->hidden_layers < 0 || o->hidden_layers > GEMBED_MAX_HIDDEN_LAYERS;
    for (int32_t i = 0; !bad_layers && i < o->hidden_layers; i++)
        bad_layers = o->hidden_units[i] < 1 || o->hidden_units[i] > GEMBED_MAX_HIDDEN_UNITS;
    if (bad_layers)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--hidden takes up to 8 layers of 1 to 65536 units");
    if (training->loss == GEMBED_LOSS_POISSON && !isnan(training->threshold))
        return FAILURE(
            err, GEMBED_ERROR_ARGUMENT,
            "with --features the Poisson loss fits its own rate to each pair of views: drop --threshold");
    const gembed_status status = options_check_ranges(encoder_schema, o, err);
    return status == GEMBED_OK ? options_check_ranges(train_schema, training, err) : status;
}

gembed_status pmvge_options_import(const gembed_train_options *training,
                                   const gembed_encoder_options *encoder, pmvge_options *options,
                                   gembed_error *err) {
    options->first_release = false;
    gembed_train_options_init(&options->training, sizeof options->training);
    gembed_encoder_options_init(&options->encoder, sizeof options->encoder);
    gembed_status status = sized_import(&options->training, training, err);
    if (status == GEMBED_OK) status = sized_import(&options->encoder, encoder, err);
    if (status == GEMBED_OK) status = refuse_free_vector_options(&options->training, err);
    if (status == GEMBED_OK) status = check_encoder(options, err);
    gembed_train_options shared = options->training, unused;
    shared.weight_decay = (double)NAN; /* which here suits every space */
    if (status == GEMBED_OK) status = train_options_import(&shared, &unused, err);
    if (status != GEMBED_OK || traits_of(shared.space)->encoders) return status;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--space %s does not work with --features",
                   gembed_space_name(shared.space));
}

gembed_status gembed_encoder_options_check(const gembed_train_options *training,
                                           const gembed_encoder_options *options, gembed_error *err) {
    pmvge_options checked;
    device unused;
    const gembed_status status = pmvge_options_import(training, options, &checked, err);
    if (status != GEMBED_OK) return status;
    return device_choose(checked.training.device, checked.training.threads, false, NULL, &unused, err);
}

/* A network finds its own scale in a flat space, so the loss's scale matters only against curvature and the
 * radius. `length` is the distance, or the root of the similarity, that counts as one unit. */
static void resolve_scale(gembed_train_options *o, bool measurements, bool has_hubs) {
    const space_traits *space = traits_of(o->space);
    const bool similarity = space->similarity;
    fill_integer(&o->power, o->loss == GEMBED_LOSS_SOFTMAX ? 1 : 2);
    if (similarity) o->power = 1;
    fill_real(&o->radius, space->encoders->radius);
    o->radius = fmin(o->radius, space->geometry->diameter);
    const double length = fmin(space->encoders->length[has_hubs ? 2 : measurements], o->radius / 3);
    if (similarity)
        fill_real(&o->temperature, length * length);
    else
        fill_real(&o->temperature, o->power == 1 ? length / 2 : length * length);
    if (o->loss == GEMBED_LOSS_SOFTMAX) return;
    if (o->loss == GEMBED_LOSS_POISSON) o->threshold = 0;
    fill_real(&o->threshold,
              similarity ? space->encoders->threshold * length * length : pow(2 * length, o->power));
}

static int32_t default_batch(uint64_t edges) {
    int32_t batch = 64;
    for (uint64_t max = 20000; edges > max && batch < 512; max *= 4) batch *= 2;
    return batch;
}

static int32_t default_negatives(int32_t batch) {
    return (int32_t)fmin(GEMBED_MAX_NEGATIVES, fmax(64, batch));
}

void pmvge_resolve_defaults(pmvge_options *options, uint64_t edges, bool measurements, bool has_hubs) {
    gembed_train_options *o = &options->training;
    gembed_encoder_options *encoder = &options->encoder;
    fill_integer(&encoder->batch, default_batch(edges));
    fill_integer(&encoder->negatives, default_negatives(encoder->batch));
    fill_real(&encoder->validation, isnan(o->epochs) ? 0.15 : 0);
    resolve_scale(o, measurements, has_hubs);
    fill_real(&o->learning_rate, encoder->hidden_layers > 0 && !measurements ? 3e-3 : 1e-2);
    fill_real(&o->weight_decay, measurements ? 0.2 : 0);
    fill_real(&o->warm_up, 0.02);
    o->negative_dims = negative_dims_of(o);
    o->negatives = encoder->negatives;
    /* What the model records for the options that do not apply. */
    o->sampler = GEMBED_SAMPLER_AUTO;
    o->positives = o->window = o->shared_negatives = 1;
    o->p = o->q = o->negative_weight = o->direct_weight = 1;
    o->start = GEMBED_START_RANDOM;
    o->hard_negatives = 0;
    o->noise_positive = o->noise_negative = 0;
}

/* However light a pair of views is, a batch has this many of its links and of its uniform nodes. */
static const double min_links = 4, min_negatives = 8;

static uint32_t group_of(const pmvge_plan *plan, uint32_t node) {
    uint32_t group = 0;
    while (group < plan->views.count && node >= plan->views.first_node[group + 1]) group++;
    return group;
}

uint32_t pmvge_pair_of_groups(const pmvge_plan *plan, uint32_t source, uint32_t target) {
    return group_of(plan, source) * plan->group_count + group_of(plan, target);
}

/* A row that the links do not name is unknown, and not known to be unlinked, so it is no negative either. */
static gembed_status mark_trained(pmvge_plan *plan, const gembed_graph *links, gembed_error *err) {
    const adjacency *arcs = &plan->views.links->arcs;
    plan->trained = allocate(arcs->node_count, 1);
    if (!plan->trained) return OUT_OF_MEMORY(err, "matching the links");
    for (uint32_t node = 0; node < arcs->node_count; node++) {
        const char *name = name_table_name(&plan->views.names, node);
        plan->trained[node] =
            adjacency_degree(arcs, node) > 0 || name_table_find(&links->names, name, strlen(name)) >= 0;
    }
    for (uint64_t arc = 0; arc < adjacency_arc_count(arcs); arc++) plan->trained[arcs->targets[arc]] = 1;
    return GEMBED_OK;
}

static bool has_only_measurements(const pmvge_plan *plan) {
    bool found = false;
    for (uint32_t view = 0; view < plan->views.count; view++) {
        const feature_kind kind =
            inputs_kind(plan->views.features[view], plan->trained + plan->views.first_node[view]);
        if (kind == MANY_WORDS) return false;
        found = found || kind == MANY_MEASUREMENTS;
    }
    return found;
}

static batch_block block_size(const pmvge_options *options, double share) {
    const double batch = options->encoder.batch, negatives = options->encoder.negatives;
    const uint32_t links = (uint32_t)fmax(round(batch * share), fmin(batch, min_links));
    const uint32_t uniform = (uint32_t)fmax(round(negatives * sqrt(share)), fmin(negatives, min_negatives));
    const bool poisson = options->training.loss == GEMBED_LOSS_POISSON;
    return (batch_block){links, .sources = links + (poisson ? uniform : 0), .targets = links + uniform};
}

static gembed_status find_blocks(pmvge_plan *plan, gembed_error *err) {
    const adjacency *arcs = &plan->views.links->arcs;
    const uint32_t pairs = plan->group_count * plan->group_count;
    double *weights = allocate_zeroed(pairs, sizeof *weights), total = 0;
    plan->block_numbers = allocate_zeroed(pairs, sizeof *plan->block_numbers);
    plan->blocks = allocate(pairs, sizeof *plan->blocks);
    const bool has_room = weights && plan->block_numbers && plan->blocks;
    for (uint32_t node = 0; has_room && node < arcs->node_count; node++) {
        for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++) {
            const double weight = arcs->weights ? arcs->weights[arc] : 1;
            weights[pmvge_pair_of_groups(plan, node, arcs->targets[arc])] += weight;
            total += weight;
        }
    }
    for (uint32_t pair = 0; has_room && pair < pairs; pair++) {
        if (weights[pair] == 0) continue;
        plan->block_numbers[pair] = plan->block_count;
        plan->blocks[plan->block_count++] =
            (link_block){pair / plan->group_count, pair % plan->group_count, .share = weights[pair] / total};
    }
    free(weights);
    return has_room ? GEMBED_OK : OUT_OF_MEMORY(err, "sorting the links");
}

/* The other links' targets are free negatives. But where some nodes take far more links than others, those
 * would be negatives all the time, and the model would learn to rank them low. This is how much likelier than
 * by uniform draws two links may share a target. */
static const double max_even_ratio = 1.5;

static gembed_status find_hubs(pmvge_plan *plan, gembed_error *err) {
    const adjacency *arcs = &plan->views.links->arcs;
    double *weights = allocate(arcs->node_count, sizeof *weights);
    if (!weights) return OUT_OF_MEMORY(err, "sorting the links");
    uint32_t first[MAX_GROUPS_OF_NODES + 1];
    for (uint32_t group = 0; group <= plan->group_count; group++)
        first[group] = group <= plan->views.count ? plan->views.first_node[group] : arcs->node_count;
    for (link_block *block = plan->blocks; block < plan->blocks + plan->block_count; block++) {
        if (block == plan->blocks || block->source_group != block[-1].source_group) {
            memset(weights, 0, arcs->node_count * sizeof *weights);
            for (uint64_t arc = arcs->offsets[first[block->source_group]];
                 arc < arcs->offsets[first[block->source_group + 1]]; arc++)
                weights[arcs->targets[arc]] +=
                    (arcs->weights ? arcs->weights[arc] : 1) / plan->views.links->info.total_weight;
        }
        double nodes = 0, sum = 0, squares = 0;
        for (uint32_t node = first[block->target_group]; node < first[block->target_group + 1]; node++) {
            nodes += plan->trained[node];
            sum += weights[node];
            squares += weights[node] * weights[node];
        }
        block->has_hubs = nodes * squares > max_even_ratio * sum * sum;
    }
    free(weights);
    return GEMBED_OK;
}

static double share_with_hubs(const pmvge_plan *plan) {
    double share = 0;
    for (uint32_t i = 0; i < plan->block_count; i++)
        share += plan->blocks[i].has_hubs ? plan->blocks[i].share : 0;
    return share;
}

static void assign_slots(pmvge_plan *plan, uint32_t group) {
    plan->groups[group].first_slot = plan->slots;
    for (link_block *block = plan->blocks; block < plan->blocks + plan->block_count; block++) {
        if (block->source_group == group) {
            block->slots.first_source = plan->slots;
            plan->slots += block->slots.sources;
            plan->links += block->slots.links;
        }
        if (block->target_group == group) {
            block->slots.first_target = plan->slots;
            plan->slots += block->slots.targets;
        }
    }
    plan->groups[group].slots = plan->slots - plan->groups[group].first_slot;
}

static void shape_batch(pmvge_plan *plan) {
    for (link_block *block = plan->blocks; block < plan->blocks + plan->block_count; block++)
        block->slots = block_size(&plan->options, block->share);
    plan->slots = plan->links = 0;
    for (uint32_t group = 0; group < plan->group_count; group++) assign_slots(plan, group);
}

void pmvge_plan_set_batch(pmvge_plan *plan, int32_t batch, gembed_model *model) {
    gembed_encoder_options *encoder = &plan->options.encoder;
    encoder->batch = batch;
    if (plan->automatic_negatives) encoder->negatives = default_negatives(batch);
    model->options.negatives = plan->options.training.negatives = encoder->negatives;
    shape_batch(plan);
}

uint64_t pmvge_steps_in(const pmvge_plan *plan, double epochs) {
    return (uint64_t)fmin(0x1p53, ceil(epochs * (double)plan->views.links->info.edges / plan->links));
}

/* 100 epochs, and fewer on a large graph. */
uint64_t pmvge_usual_steps(const pmvge_plan *plan) {
    const double enough = fmax(50000, (double)pmvge_steps_in(plan, 5));
    return (uint64_t)fmin(enough, (double)pmvge_steps_in(plan, 100));
}

/* A GPU takes little longer over a larger batch, until a step has about `filling_work` multiplications. */
enum { GPU_BATCH = 256, MAX_GPU_BATCH = 512, MIN_STEPS_IN_AN_EPOCH = 4, MAX_GPU_FEATURES = 1 << 24 };
static const double filling_work = 4e9;

/* A larger batch learns about as much where the run is long enough to converge. In a shorter one, the fewer
 * steps would learn less. */
static bool suits_a_gpu(const pmvge_plan *plan) {
    const double epochs = plan->options.training.epochs;
    for (const node_group *group = plan->groups; group < plan->groups + plan->group_count; group++)
        if ((uint64_t)group->slots * group->inputs.stride > MAX_GPU_FEATURES) return false;
    return pmvge_step_work(plan) <= filling_work &&
           plan->views.links->info.edges >= (uint64_t)MIN_STEPS_IN_AN_EPOCH * plan->links &&
           (isnan(epochs) || pmvge_steps_in(plan, epochs) >= pmvge_usual_steps(plan));
}

/* It follows from the data alone, so it is the same on every card. */
static int32_t find_gpu_batch(pmvge_plan *plan, gembed_model *model) {
    int32_t batch = (int32_t)fmin(MAX_GPU_BATCH, fmax(GPU_BATCH, 2 * plan->cpu_batch));
    for (; batch > plan->cpu_batch; batch /= 2) {
        pmvge_plan_set_batch(plan, batch, model);
        if (suits_a_gpu(plan)) break;
    }
    pmvge_plan_set_batch(plan, plan->cpu_batch, model);
    return batch;
}

/* With hubs a node has many links, and so comes round more often in an epoch. */
static double measurement_dropout(const pmvge_plan *plan) {
    return plan->options.first_release ? 0.25 : share_with_hubs(plan) > 0.5 ? 0.3 : 0.15;
}

static gembed_status prepare_group(pmvge_plan *plan, uint32_t number, gembed_model *model,
                                   gembed_error *err) {
    const view_set *views = &plan->views;
    const gembed_encoder_options *options = &plan->options.encoder;
    node_group *group = &plan->groups[number];
    group->first_node = views->first_node[number];
    group->is_free = number == views->count;
    if (group->slots == 0 && !group->is_free)
        return FAILURE(
            err, GEMBED_ERROR_INPUT,
            "%s: no link names a row of this view; the links must use its names, such as \"%.100s\"",
            views->features[number]->label, name_table_name(&views->names, group->first_node));
    const gembed_status status =
        group->is_free
            ? inputs_for_free_nodes(views->names.count - group->first_node, &group->inputs, err)
            : inputs_prepare(views->features[number], plan->trained + group->first_node, options,
                             measurement_dropout(plan), &model->encoders[number], &group->inputs, err);
    group->layers = 1 + (group->is_free ? 0 : (uint32_t)options->hidden_layers);
    group->widths[0] = group->inputs.columns;
    for (uint32_t i = 1; i < group->layers; i++) group->widths[i] = (uint32_t)options->hidden_units[i - 1];
    group->widths[group->layers] = model->width;
    return status;
}

/* A product of this size takes any GPU several times as long as a launch. */
static const double large_product = 0x1p31;

gembed_status pmvge_plan_build(const gembed_graph *links, const gembed_features *const *views,
                               size_t view_count, const pmvge_options *options, const gembed_monitor *monitor,
                               pmvge_plan *plan, gembed_model **model, gembed_error *err) {
    *plan = (pmvge_plan){.options = *options,
                         .automatic_negatives = options->encoder.negatives == GEMBED_DEFAULT,
                         .large_product = large_product};
    if (!links) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "training needs links");
    gembed_status status = view_set_build(views, view_count, links, monitor, &plan->views, err);
    if (status != GEMBED_OK) return status;
    if (plan->views.links->info.edges == 0)
        return FAILURE(err, GEMBED_ERROR_INPUT, "no link joins two different nodes");
    plan->group_count = plan->views.count + (plan->views.first_node[view_count] < plan->views.names.count);
    status = mark_trained(plan, links, err);
    if (status == GEMBED_OK) status = find_blocks(plan, err);
    if (status == GEMBED_OK && !options->first_release) status = find_hubs(plan, err);
    if (status == GEMBED_OK)
        pmvge_resolve_defaults(&plan->options, plan->views.links->info.edges, has_only_measurements(plan),
                               share_with_hubs(plan) > 0.5);
    if (status == GEMBED_OK) shape_batch(plan);
    if (status == GEMBED_OK) status = view_set_model(&plan->views, &plan->options.training, model, err);
    for (uint32_t group = 0; group < plan->group_count && status == GEMBED_OK; group++)
        status = prepare_group(plan, group, *model, err);
    plan->cpu_batch = plan->gpu_batch = plan->options.encoder.batch;
    if (status == GEMBED_OK && options->encoder.batch == GEMBED_DEFAULT)
        plan->gpu_batch = find_gpu_batch(plan, *model);
    return status;
}

double pmvge_step_work(const pmvge_plan *plan) {
    double work = 0;
    for (const node_group *group = plan->groups; group < plan->groups + plan->group_count; group++) {
        const view_inputs *inputs = &group->inputs;
        const double features = (double)inputs_value_count(inputs) / inputs->rows;
        for (uint32_t i = 0; i < group->layers; i++)
            work += 3.0 * group->slots * (i == 0 ? features : group->widths[i]) * group->widths[i + 1];
    }
    for (const link_block *block = plan->blocks; block < plan->blocks + plan->block_count; block++)
        work += 3.0 * block->slots.sources * block->slots.targets * (plan->options.training.dim + 32);
    return work;
}

void pmvge_plan_free(pmvge_plan *plan) {
    for (uint32_t group = 0; group < plan->group_count; group++) inputs_free(&plan->groups[group].inputs);
    view_set_free(&plan->views);
    free(plan->trained);
    free(plan->blocks);
    free(plan->block_numbers);
    *plan = (pmvge_plan){0};
}
