/* One step, as a list of products and tasks on the device: draw, encode, score, and go back with Adam. */
#include "methods/pmvge/trainer.h"
#include "model/model.h"

/* What a link's negatives weigh together in a separable loss. */
static const float negative_mass = 3.0f;
/* A free vector has one parameter for each coordinate, where a network has hundreds that move together. */
static const double free_rate_factor = 10;

/* A GPU takes a launch for each phase that has tasks. Layers count up from PHASE_LAYERS, and the last layer
 * is the first from PHASE_GRADIENTS. */
enum {
    PHASE_INPUTS,
    PHASE_LAYERS,
    PHASE_POINTS = PHASE_LAYERS + MAX_ENCODER_LAYERS,
    PHASE_MEASURES,
    PHASE_PAIRS,
    PHASE_POISSON,
    PHASE_PULLS,
    PHASE_OUTPUTS,
    PHASE_GRADIENTS,
    PHASE_UPDATE = PHASE_GRADIENTS + MAX_ENCODER_LAYERS
};

/* An item of Adam is a warp's one turn, unless that makes more than MAX_WARPS. */
enum { ADAM_CHUNK = 512, MAX_WARPS = 1 << 15 };

typedef struct {
    const pmvge_trainer *trainer;
    const device_links *links;
    batch_program *program;
    bool validating, on_gpu;
    uint32_t width, stride; /* of a point */
} batch_pass;

#define ADD_CALL(pass, kind, phase, name, items, item_size, ...)                                             \
    program_add((pass)->program, (kind), (phase),                                                            \
                &(encoder_task){TASK_##name, (items), (item_size), __VA_ARGS__})
#define ADD(pass, ...) ADD_CALL(pass, CALL_TASK, __VA_ARGS__)
#define FUSE(pass, ...) ADD_CALL(pass, CALL_FUSED_TASK, __VA_ARGS__)

static const sum_parts whole = {1, 0};

/* Of an array with `numbers` for each slot. */
static sum_parts parts_by_slot(const batch_pass *pass, size_t numbers) {
    return (sum_parts){pass->trainer->point_parts, pass->trainer->plan->slots * numbers};
}

static void multiply(const batch_pass *pass, uint32_t phase, product_job job) {
    const float_product product = job.product;
    const bool large =
        (double)product.rows * product.columns * product.depth >= pass->trainer->plan->large_product;
    if (pass->on_gpu && (!large || job.parts.count > 1 || job.chords)) {
        const uint32_t tiles = chunks_in(product.rows, TILE_HEIGHT) * chunks_in(product.columns, TILE_WIDTH);
        ADD(pass, phase, multiply_tile, tiles * job.parts.count, 0, .product = job);
        return;
    }
    ADD_CALL(pass, CALL_BLAS, phase, multiply_tile, product.rows, 0, .product = job);
    const layer_job layer = {.biases = job.biases,
                             .outputs = job.gates ? (float *)job.gates : product.result,
                             .gradients = product.result,
                             .stride = product.stride,
                             .chunk = product.stride,
                             .rectified = job.rectified};
    if (job.biases) ADD(pass, phase, activate, product.rows, layer.stride / 4, .layer = layer);
    if (job.gates) ADD(pass, phase, gate_gradient, product.rows, layer.stride / 4, .layer = layer);
}

static float_operand plain(const float *values, uint32_t stride) {
    return (float_operand){values, stride, false};
}

static float_operand transposed(const float *values, uint32_t stride) {
    return (float_operand){values, stride, true};
}

static void sum_columns(const batch_pass *pass, uint32_t phase, column_job job) {
    ADD(pass, phase, sum_columns, chunks_in(job.columns, COLUMN_CHUNK) * job.parts.count,
        (size_t)job.rows * COLUMN_CHUNK / 4, .columns = job);
}

static size_t features_in_a_row(const node_group *group) {
    return inputs_value_count(&group->inputs) / group->inputs.rows + 1;
}

/* Of the slots from `first_slot`. */
static input_job inputs_of(const batch_pass *pass, uint32_t number, uint32_t first_slot) {
    const pmvge_trainer *self = pass->trainer;
    const node_group *group = &self->plan->groups[number];
    const device_group *placed = &self->groups[number];
    const double dropout = pass->validating ? 0 : group->inputs.dropout;
    const size_t earlier = first_slot - group->first_slot;
    kept_features kept = placed->kept;
    kept.values += earlier * kept.stride;
    if (placed->offsets) {
        kept.indices += earlier * kept.stride;
        kept.counts += earlier;
    }
    return (input_job){.seed = self->plan->options.training.seed,
                       .first_slot = first_slot,
                       .first_node = group->first_node,
                       .dropped = (uint32_t)(dropout * 0x1p32),
                       .gain = (float)(1 / (1 - dropout)),
                       .nodes = self->nodes,
                       .offsets = placed->offsets,
                       .indices = placed->indices,
                       .values = placed->values,
                       .kept = kept};
}

/* A block with no arcs in this set has weight 0, and fills all its slots from the pools. */
static void draw_side(const batch_pass *pass, uint32_t number, bool of_targets) {
    const pmvge_trainer *self = pass->trainer;
    const link_block *block = &self->plan->blocks[number];
    const device_links *links = pass->links;
    const block_arcs *arcs = &links->set->blocks[number];
    const uint32_t group = of_targets ? block->target_group : block->source_group;
    const uint32_t *first = links->set->first_in_pool + group;
    draw_job job = {.seed = self->plan->options.training.seed,
                    .block = block->slots,
                    .of_targets = of_targets,
                    .arcs = links->arcs + arcs->first,
                    .distribution = arcs->distribution,
                    .pool = {links->pool + first[0], first[1] - first[0]},
                    .nodes = self->nodes};
    if (job.distribution.entries) job.distribution.entries = links->entries + arcs->first;
    if (arcs->distribution.count == 0) job.block.links = 0;
    const uint32_t slots = of_targets ? job.block.targets : job.block.sources;
    const input_job input =
        inputs_of(pass, group, of_targets ? job.block.first_target : job.block.first_source);
    const size_t features = features_in_a_row(&self->plan->groups[group]);
    ADD(pass, PHASE_INPUTS, draw_slot, slots, 64, .draw = job);
    if (input.offsets)
        FUSE(pass, PHASE_INPUTS, keep_sparse, slots, features, .input = input);
    else
        FUSE(pass, PHASE_INPUTS, keep_dense, slots, features, .input = input);
}

static void sum_sparse_layer(const batch_pass *pass, const node_group *group, const device_group *placed) {
    const float *parameters = pass->trainer->parameters;
    const uint32_t stride = padded(group->widths[1]);
    const layer_job job = {.kept = placed->kept,
                           .weights = parameters + placed->layers[0].weights,
                           .biases = parameters + placed->layers[0].biases,
                           .outputs = placed->layers[0].outputs,
                           .stride = stride,
                           .chunk = pass->on_gpu ? COLUMN_CHUNK : stride,
                           .rectified = group->layers > 1};
    const uint32_t items = group->slots * chunks_in(stride, job.chunk);
    ADD(pass, PHASE_LAYERS, sum_rows, items, features_in_a_row(group) * job.chunk / 4, .layer = job);
    FUSE(pass, PHASE_LAYERS, activate, items, job.chunk / 4, .layer = job);
}

static void encode_group(const batch_pass *pass, const node_group *group, const device_group *placed) {
    const float *parameters = pass->trainer->parameters;
    float_operand inputs = plain(placed->kept.values, placed->kept.stride);
    for (uint32_t i = 0; i < group->layers; i++) {
        const device_layer *layer = &placed->layers[i];
        const uint32_t stride = padded(group->widths[i + 1]);
        const bool hidden = i + 1 < group->layers;
        const float_product product = {
            group->slots,   stride, group->widths[i], inputs, plain(parameters + layer->weights, stride),
            layer->outputs, stride};
        if (i == 0 && placed->offsets)
            sum_sparse_layer(pass, group, placed);
        else
            multiply(pass, PHASE_LAYERS + i,
                     (product_job){product, hidden ? whole : parts_by_slot(pass, stride), .rectified = hidden,
                                   .biases = parameters + layer->biases});
        inputs = plain(layer->outputs, stride);
    }
}

static point_job points_of(const batch_pass *pass) {
    const pmvge_trainer *self = pass->trainer;
    const gembed_train_options *options = &self->plan->options.training;
    const bool similarity = traits_of(options->space)->similarity;
    return (point_job){.rule = lift_rule_of(options, pass->width),
                       .stride = pass->stride,
                       .slot_stride = self->plan->slots,
                       .lambda = similarity ? self->parameters : NULL,
                       .outputs = self->outputs,
                       .points = self->points,
                       .facing = similarity || !pass->on_gpu ? self->facing : NULL,
                       .extras = self->extras,
                       .pulls = self->pulls,
                       .slope_sums = self->slope_sums,
                       .measure_sums = self->measure_sums,
                       .parts = self->point_parts,
                       .gradients = self->output_gradients,
                       .losses = self->losses};
}

/* Its matrices start at `first_pair`. */
static pair_job pairs_of(const batch_pass *pass, uint32_t number, size_t first_pair) {
    const pmvge_trainer *self = pass->trainer;
    const gembed_train_options *options = &self->plan->options.training;
    const batch_block block = self->plan->blocks[number].slots;
    return (pair_job){.block = block,
                      .space = options->space,
                      .distances = !traits_of(options->space)->similarity,
                      .squared = options->power == 2,
                      .ranking = pass->validating,
                      .uniform_only = pass->validating || self->plan->blocks[number].has_hubs,
                      .width = pass->width,
                      .point_stride = pass->stride,
                      .slot_stride = self->plan->slots,
                      .stride = padded(block.targets),
                      .inverse_temperature = (float)(1 / options->temperature),
                      .threshold = (float)options->threshold,
                      .link_weight = (float)(pass->links->set->blocks[number].share / block.links),
                      .negative_mass = negative_mass,
                      .neighbours = self->neighbours,
                      .nodes = self->nodes,
                      .points = self->points,
                      .facing = self->facing,
                      .extras = self->extras,
                      .measures = self->measures + first_pair,
                      .deltas = self->deltas + first_pair,
                      .slopes = self->slopes + first_pair,
                      .summaries = self->summaries,
                      .slope_sums = self->slope_sums,
                      .measure_sums = self->measure_sums,
                      .losses = self->losses};
}

static void measure_block(const batch_pass *pass, const pair_job *job, uint32_t rows) {
    const size_t stride = pass->stride;
    const float *sources = (job->distances ? job->points : job->facing) + job->block.first_source * stride;
    const float_product product = {rows,
                                   job->block.targets,
                                   job->width,
                                   plain(sources, pass->stride),
                                   transposed(job->points + job->block.first_target * stride, pass->stride),
                                   job->measures,
                                   job->stride};
    if (job->distances && !pass->on_gpu)
        ADD(pass, PHASE_MEASURES, measure_chords, rows, (size_t)job->stride * job->width / 4, .pairs = *job);
    else
        multiply(pass, PHASE_MEASURES, (product_job){product, whole, .chords = job->distances});
}

static void pull_block(const batch_pass *pass, const pair_job *job) {
    const pmvge_trainer *self = pass->trainer;
    const batch_block block = job->block;
    const uint32_t stride = pass->stride;
    const size_t sources = (size_t)block.first_source * stride, targets = (size_t)block.first_target * stride;
    const sum_parts by_slot = parts_by_slot(pass, 1), by_point = parts_by_slot(pass, stride);
    const float_product on_sources = {block.sources,
                                      stride,
                                      block.targets,
                                      plain(job->slopes, job->stride),
                                      plain(self->points + targets, stride),
                                      self->pulls + sources,
                                      stride};
    const float_product on_targets = {block.targets,
                                      stride,
                                      block.sources,
                                      transposed(job->slopes, job->stride),
                                      plain(self->points + sources, stride),
                                      self->pulls + targets,
                                      stride};
    multiply(pass, PHASE_PULLS, (product_job){on_sources, .parts = by_point});
    multiply(pass, PHASE_PULLS, (product_job){on_targets, .parts = by_point});
    if (job->distances || traits_of(job->space)->biased)
        sum_columns(pass, PHASE_PULLS,
                    (column_job){block.sources, block.targets, job->stride, 1, job->slopes, NULL,
                                 self->slope_sums + block.first_target, by_slot});
    if (curves_negatively(job->space))
        sum_columns(pass, PHASE_PULLS,
                    (column_job){block.sources, block.targets, job->stride, 1, job->slopes, job->measures,
                                 self->measure_sums + block.first_target, by_slot});
}

static void score_block(const batch_pass *pass, const pair_job *job) {
    const uint32_t rows = pass->validating ? job->block.links : job->block.sources;
    const size_t size = 4 * (size_t)job->stride;
    measure_block(pass, job, rows);
    ADD(pass, PHASE_PAIRS, compare_pairs, rows, size, .pairs = *job);
    if (pass->validating) {
        FUSE(pass, PHASE_PAIRS, rank_link, rows, job->stride, .pairs = *job);
        return;
    }
    if (rows > job->block.links) /* the Poisson mean needs the summaries of all those sources */
        ADD(pass, PHASE_POISSON, weigh_pairs, rows, size, .pairs = *job);
    else
        FUSE(pass, PHASE_PAIRS, weigh_pairs, rows, size, .pairs = *job);
    pull_block(pass, job);
}

static void score_batch(const batch_pass *pass) {
    const pmvge_plan *plan = pass->trainer->plan;
    for (uint32_t i = 0; i < 2 * plan->block_count; i++) draw_side(pass, i / 2, i % 2);
    for (uint32_t i = 0; i < plan->group_count; i++)
        encode_group(pass, &plan->groups[i], &pass->trainer->groups[i]);
    ADD(pass, PHASE_POINTS, place_point, plan->slots, 4 * (size_t)pass->stride, .point = points_of(pass));
    for (size_t i = 0, first_pair = 0; i < plan->block_count; i++) {
        const pair_job job = pairs_of(pass, (uint32_t)i, first_pair);
        score_block(pass, &job);
        if (pass->on_gpu) first_pair += pairs_in(job.block);
    }
}

static adam_job adam_of(const batch_pass *pass, parameter_kind kind, size_t first, size_t count,
                        partial_sums gradients) {
    const pmvge_trainer *self = pass->trainer;
    return (adam_job){.count = count,
                      .chunk = pass->on_gpu && count / COLUMN_CHUNK <= MAX_WARPS ? COLUMN_CHUNK : ADAM_CHUNK,
                      .kind = kind,
                      .parameters = self->parameters + first,
                      .gradients = gradients.values,
                      .means = self->means + first,
                      .squares = self->squares + first,
                      .parts = gradients.parts};
}

static void update(const batch_pass *pass, adam_job job) {
    ADD(pass, PHASE_UPDATE, update_parameters, (uint32_t)((job.count + job.chunk - 1) / job.chunk), job.chunk,
        .adam = job);
}

/* A GPU sorts the features beside other work, in four phases that every step has. */
static void update_sparse_layer(const batch_pass *pass, uint32_t phase, const node_group *group,
                                const device_group *placed) {
    const device_layer *layer = placed->layers;
    const uint32_t slots = group->slots, stride = padded(group->widths[1]),
                   chunks = chunks_in(stride, COLUMN_CHUNK);
    const size_t features = features_in_a_row(group) * slots;
    const parameter_kind kind = group->is_free ? PARAMETERS_OF_FREE_NODES : PARAMETERS_OF_LAYERS;
    const table_job job = {
        .table = adam_of(pass, kind, layer->weights, layer->biases - layer->weights, layer->by_weight),
        .kept = placed->kept,
        .slots = slots,
        .stride = stride,
        .workers = (uint32_t)fmin((double)features, lesser(group->widths[0], MAX_WARPS / chunks)),
        .output_gradients = layer->gradients,
        .chains = placed->chains,
        .index = placed->index};
    if (!pass->on_gpu) {
        ADD(pass, phase, update_owned_rows, job.chains.owners, features * stride / job.chains.owners,
            .table = job);
        return;
    }
    ADD(pass, PHASE_LAYERS, count_features, slots, 0, .table = job);
    ADD(pass, PHASE_POINTS, place_rows, slots, 0, .table = job);
    ADD(pass, PHASE_MEASURES, scatter_features, slots, 0, .table = job);
    ADD(pass, PHASE_OUTPUTS, sort_rows, job.workers, 0, .table = job);
    ADD(pass, phase, update_rows, job.workers * chunks, 0, .table = job);
}

static void update_layer(const batch_pass *pass, const node_group *group, const device_group *placed,
                         uint32_t number) {
    const device_layer *layer = &placed->layers[number];
    const uint32_t phase = PHASE_GRADIENTS + group->layers - 1 - number, inputs = group->widths[number];
    const uint32_t input_stride = padded(inputs), stride = padded(group->widths[number + 1]);
    const float_operand gradients = plain(layer->gradients, stride);
    sum_columns(pass, phase,
                (column_job){group->slots, stride, stride, 1, layer->gradients, NULL, layer->by_bias.values,
                             layer->by_bias.parts});
    update(pass, adam_of(pass, PARAMETERS_OF_LAYERS, layer->biases, stride, layer->by_bias));
    if (number == 0 && placed->offsets) {
        update_sparse_layer(pass, phase, group, placed);
        return;
    }
    const float *below = number > 0 ? layer[-1].outputs : placed->kept.values;
    const float_product by_weight = {
        inputs, stride, group->slots, transposed(below, input_stride), gradients, layer->by_weight.values,
        stride};
    multiply(pass, phase, (product_job){by_weight, .parts = layer->by_weight.parts});
    if (number > 0) {
        const float_product by_input = {group->slots,
                                        inputs,
                                        stride,
                                        gradients,
                                        transposed(pass->trainer->parameters + layer->weights, stride),
                                        layer[-1].gradients,
                                        input_stride};
        multiply(pass, phase, (product_job){by_input, whole, .gates = below});
    }
    update(pass, adam_of(pass, PARAMETERS_OF_LAYERS, layer->weights, layer->biases - layer->weights,
                         layer->by_weight));
}

static void update_all(const batch_pass *pass) {
    const pmvge_trainer *self = pass->trainer;
    const pmvge_plan *plan = self->plan;
    ADD(pass, PHASE_OUTPUTS, pull_point, plan->slots, 4 * (size_t)pass->stride, .point = points_of(pass));
    if (traits_of(plan->options.training.space)->weighted) {
        /* Each pair is in the pulls of both its ends. */
        sum_columns(pass, PHASE_GRADIENTS,
                    (column_job){plan->slots, pass->stride, pass->stride, 0.5f, self->points, self->pulls,
                                 self->by_lambda.values, self->by_lambda.parts});
        update(pass, adam_of(pass, PARAMETERS_OF_LAMBDA, 0, pass->stride, self->by_lambda));
    }
    for (uint32_t i = 0; i < plan->group_count; i++)
        for (uint32_t layer = plan->groups[i].layers; layer-- > 0;)
            update_layer(pass, &plan->groups[i], &self->groups[i], layer);
}

void pmvge_list_calls(pmvge_trainer *self, device_links *links) {
    const gembed_train_options *options = &self->plan->options.training;
    const uint32_t width = row_width(options->space, options->dim);
    const batch_pass pass = {
        self, links, &links->program, links == &self->validation, self->on->is_gpu, width, padded(width)};
    score_batch(&pass);
    if (!pass.validating) update_all(&pass);
}

static void run(pmvge_trainer *self, const device_links *links, step_values now) {
    if (self->status == GEMBED_OK)
        self->status = program_run(&links->program, self->on, self->session, &now, self->err);
}

void pmvge_validate(pmvge_trainer *self, uint64_t batch) {
    run(self, &self->validation, (step_values){batch, .loss = self->plan->options.training.loss});
}

static adam_rates rates_at(uint64_t step, double rate, double decay) {
    const double steps = (double)step + 1;
    return (adam_rates){(float)(rate / (1 - pow((double)ADAM_MEAN_KEPT, steps))),
                        (float)(1 / sqrt(1 - pow((double)ADAM_SQUARE_KEPT, steps))),
                        (float)fmax(0, 1 - rate * decay)};
}

void pmvge_step(pmvge_trainer *self, gembed_loss loss, double rate) {
    const uint64_t step = self->step++;
    run(self, &self->training,
        (step_values){step, loss, rates_at(step, rate, self->plan->options.training.weight_decay),
                      rates_at(step, rate, 0), rates_at(step, rate * free_rate_factor, 0)});
}
