/* One step, as a run of products and stages on the device: draw, encode, score, and go back with Adam. */
#include "methods/pmvge/trainer.h"
#include "model/model.h"

/* What a link's negatives weigh together in a separable loss. */
static const float negative_mass = 3.0f;
/* A free vector has one parameter for each coordinate, where a network has hundreds that move together. */
static const double free_rate_factor = 10;

typedef struct {
    pmvge_trainer *trainer;
    const device_links *links;
    uint64_t seed, step;
    bool validating;
    gembed_loss loss;
    double rate;
    uint32_t width, stride; /* of a point */
} batch_pass;

static void run_stage(const batch_pass *pass, const encoder_stage *stage) {
    pmvge_trainer *self = pass->trainer;
    if (self->status == GEMBED_OK && stage->items > 0)
        self->status = self->on->backend->run_stage(self->session, stage, self->err);
}

#define RUN(pass, name, items, item_size, ...)                                                               \
    run_stage((pass), &(encoder_stage){STAGE_##name, (items), (item_size), __VA_ARGS__})

static void multiply(const batch_pass *pass, float_product product) {
    pmvge_trainer *self = pass->trainer;
    if (self->status == GEMBED_OK && product.rows > 0 && product.depth > 0)
        self->status = self->on->backend->multiply_floats(self->session, &product, self->err);
}

static float_operand plain(const float *values, uint32_t stride) {
    return (float_operand){values, stride, false};
}

static float_operand transposed(const float *values, uint32_t stride) {
    return (float_operand){values, stride, true};
}

static void sum_columns(const batch_pass *pass, column_job job) {
    RUN(pass, sum_columns, (job.columns + COLUMN_CHUNK - 1) / COLUMN_CHUNK,
        (size_t)job.rows * COLUMN_CHUNK / 4, .columns = job);
}

/* A block with no arcs in this set has weight 0, and fills all its slots from the pools. */
static void draw_block(const batch_pass *pass, uint32_t number) {
    const pmvge_trainer *self = pass->trainer;
    const link_block *block = &self->plan->blocks[number];
    const device_links *links = pass->links;
    const block_arcs *arcs = &links->set->blocks[number];
    const uint32_t *first = links->set->first_in_pool;
    const uint32_t from = block->source_group, to = block->target_group;
    draw_job job = {pass->seed,
                    pass->step,
                    block->slots,
                    links->arcs + arcs->first,
                    arcs->distribution,
                    {links->pool + first[from], first[from + 1] - first[from]},
                    {links->pool + first[to], first[to + 1] - first[to]},
                    self->nodes};
    if (job.distribution.entries) job.distribution.entries = links->entries + arcs->first;
    if (arcs->distribution.count == 0) job.block.links = 0;
    RUN(pass, draw_slot, job.block.sources + job.block.targets - job.block.links, 64, .draw = job);
}

static void encode_group(const batch_pass *pass, const node_group *group, const device_group *placed) {
    const pmvge_trainer *self = pass->trainer;
    const double dropout = pass->validating ? 0 : group->inputs.dropout;
    const input_job input = {pass->seed,
                             pass->step,
                             group->first_slot,
                             group->first_node,
                             (uint32_t)(dropout * 0x1p32),
                             (float)(1 / (1 - dropout)),
                             self->nodes,
                             placed->offsets,
                             placed->indices,
                             placed->values,
                             placed->kept};
    const size_t features = inputs_value_count(&group->inputs) / group->inputs.rows + 1;
    if (placed->offsets)
        RUN(pass, keep_sparse, group->slots, features, .input = input);
    else
        RUN(pass, keep_dense, group->slots, features, .input = input);
    float_operand inputs = plain(placed->kept.values, placed->kept.stride);
    for (uint32_t i = 0; i < group->layers; i++) {
        const device_layer *layer = &placed->layers[i];
        const layer_job job = {placed->kept,
                               self->parameters + layer->weights,
                               self->parameters + layer->biases,
                               layer->outputs,
                               NULL,
                               padded(group->widths[i + 1]),
                               i + 1 < group->layers};
        if (i == 0 && placed->offsets)
            RUN(pass, sum_rows, group->slots, features * job.stride / 4, .layer = job);
        else
            multiply(pass, (float_product){group->slots, job.stride, group->widths[i], inputs,
                                           plain(job.weights, job.stride), job.outputs, job.stride});
        RUN(pass, activate, group->slots, job.stride / 4, .layer = job);
        inputs = plain(job.outputs, job.stride);
    }
}

static point_job points_of(const batch_pass *pass) {
    const pmvge_trainer *self = pass->trainer;
    const gembed_train_options *options = &self->plan->options.training;
    return (point_job){lift_rule_of(options, pass->width),
                       pass->stride,
                       self->plan->slots,
                       traits_of(options->space)->similarity ? self->parameters : NULL,
                       self->outputs,
                       self->points,
                       self->facing,
                       self->extras,
                       self->pulls,
                       self->slope_sums,
                       self->measure_sums,
                       self->output_gradients,
                       self->losses};
}

static pair_job pairs_of(const batch_pass *pass, uint32_t number) {
    const pmvge_trainer *self = pass->trainer;
    const gembed_train_options *options = &self->plan->options.training;
    const batch_block block = self->plan->blocks[number].slots;
    return (pair_job){.block = block,
                      .space = options->space,
                      .loss = pass->loss,
                      .distances = !traits_of(options->space)->similarity,
                      .squared = options->power == 2,
                      .ranking = pass->validating,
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
                      .measures = self->measures,
                      .deltas = self->deltas,
                      .slopes = self->slopes,
                      .summaries = self->summaries,
                      .slope_sums = self->slope_sums,
                      .measure_sums = self->measure_sums,
                      .losses = self->losses};
}

static void score_block(const batch_pass *pass, uint32_t number) {
    const pmvge_trainer *self = pass->trainer;
    const pair_job job = pairs_of(pass, number);
    const batch_block block = job.block;
    const uint32_t stride = pass->stride, rows = pass->validating ? block.links : block.sources;
    const size_t sources = (size_t)block.first_source * stride, targets = (size_t)block.first_target * stride;
    if (job.distances)
        RUN(pass, measure_chords, rows, (size_t)job.stride * job.width / 4, .pairs = job);
    else
        multiply(pass, (float_product){rows, block.targets, job.width, plain(self->facing + sources, stride),
                                       transposed(self->points + targets, stride), job.measures, job.stride});
    RUN(pass, compare_pairs, rows, 4 * (size_t)job.stride, .pairs = job);
    if (pass->validating) {
        RUN(pass, rank_link, rows, job.stride, .pairs = job);
        return;
    }
    RUN(pass, weigh_pairs, rows, 4 * (size_t)job.stride, .pairs = job);
    multiply(pass, (float_product){rows, stride, block.targets, plain(job.slopes, job.stride),
                                   plain(self->points + targets, stride), self->pulls + sources, stride});
    multiply(pass, (float_product){block.targets, stride, rows, transposed(job.slopes, job.stride),
                                   plain(self->points + sources, stride), self->pulls + targets, stride});
    if (job.distances || traits_of(job.space)->biased)
        sum_columns(pass, (column_job){rows, block.targets, job.stride, 1, job.slopes, NULL,
                                       self->slope_sums + block.first_target});
    if (curves_negatively(job.space))
        sum_columns(pass, (column_job){rows, block.targets, job.stride, 1, job.slopes, job.measures,
                                       self->measure_sums + block.first_target});
}

static adam_job adam_of(const batch_pass *pass, size_t first, size_t end, float *gradients, double rate,
                        double decay) {
    const pmvge_trainer *self = pass->trainer;
    const double steps = (double)pass->step + 1;
    return (adam_job){end - first,
                      self->parameters + first,
                      gradients,
                      self->means + first,
                      self->squares + first,
                      (float)(rate / (1 - pow((double)ADAM_MEAN_KEPT, steps))),
                      (float)(1 / sqrt(1 - pow((double)ADAM_SQUARE_KEPT, steps))),
                      (float)fmax(0, 1 - rate * decay)};
}

static void update(const batch_pass *pass, adam_job job) {
    RUN(pass, update_parameters, (uint32_t)((job.count + ADAM_CHUNK - 1) / ADAM_CHUNK), ADAM_CHUNK,
        .adam = job);
}

static void take_gradients(const batch_pass *pass, const node_group *group, const device_group *placed) {
    const pmvge_trainer *self = pass->trainer;
    for (uint32_t i = group->layers; i-- > 0;) {
        const device_layer *layer = &placed->layers[i];
        const uint32_t inputs = group->widths[i], input_stride = padded(inputs),
                       stride = padded(group->widths[i + 1]);
        const float_operand gradients = plain(layer->gradients, stride);
        sum_columns(pass, (column_job){group->slots, stride, stride, 1, layer->gradients, NULL,
                                       placed->gradients + (layer->biases - placed->first_dense)});
        if (i == 0 && placed->offsets) return;
        multiply(pass, (float_product){
                           inputs, stride, group->slots,
                           transposed(i > 0 ? layer[-1].outputs : placed->kept.values, input_stride),
                           gradients, placed->gradients + (layer->weights - placed->first_dense), stride});
        if (i == 0) return;
        multiply(pass, (float_product){group->slots, inputs, stride, gradients,
                                       transposed(self->parameters + layer->weights, stride),
                                       layer[-1].gradients, input_stride});
        RUN(pass, gate_gradient, group->slots, input_stride / 4,
            .layer = {
                .outputs = layer[-1].outputs, .gradients = layer[-1].gradients, .stride = input_stride});
    }
}

static void update_group(const batch_pass *pass, const node_group *group, const device_group *placed) {
    const device_layer *first = placed->layers;
    const double decay = pass->trainer->plan->options.training.weight_decay;
    update(pass, adam_of(pass, placed->first_dense, placed->end, placed->gradients, pass->rate, decay));
    if (!placed->offsets) return;
    const double rate = pass->rate * (group->is_free ? free_rate_factor : 1);
    const uint32_t owners = pass->trainer->owners;
    const table_job job = {adam_of(pass, first->weights, first->biases, placed->owner_gradients, rate,
                                   group->is_free ? 0 : decay),
                           placed->kept,
                           group->slots,
                           padded(group->widths[1]),
                           owners,
                           first->gradients,
                           placed->rows,
                           placed->features};
    const size_t features = inputs_value_count(&group->inputs) / group->inputs.rows + 1;
    RUN(pass, update_table, owners, features * group->slots * job.stride / owners, .table = job);
}

static batch_pass pass_of(pmvge_trainer *self, bool validating, uint64_t step) {
    const gembed_train_options *options = &self->plan->options.training;
    const uint32_t width = row_width(options->space, options->dim);
    return (batch_pass){self,
                        validating ? &self->validation : &self->training,
                        options->seed,
                        step,
                        validating,
                        options->loss,
                        0,
                        width,
                        padded(width)};
}

static void score_batch(const batch_pass *pass) {
    const pmvge_plan *plan = pass->trainer->plan;
    for (uint32_t i = 0; i < plan->block_count; i++) draw_block(pass, i);
    for (uint32_t i = 0; i < plan->group_count; i++)
        encode_group(pass, &plan->groups[i], &pass->trainer->groups[i]);
    RUN(pass, place_point, plan->slots, 4 * (size_t)pass->stride, .point = points_of(pass));
    for (uint32_t i = 0; i < plan->block_count; i++) score_block(pass, i);
}

void pmvge_validate(pmvge_trainer *self, uint64_t batch) {
    const batch_pass pass = pass_of(self, true, batch);
    score_batch(&pass);
}

void pmvge_step(pmvge_trainer *self, gembed_loss loss, double rate) {
    const pmvge_plan *plan = self->plan;
    batch_pass pass = pass_of(self, false, self->step++);
    pass.loss = loss;
    pass.rate = rate;
    score_batch(&pass);
    RUN(&pass, pull_point, plan->slots, 4 * (size_t)pass.stride, .point = points_of(&pass));
    if (traits_of(plan->options.training.space)->weighted) {
        /* Each pair is in the pulls of both its ends. */
        sum_columns(&pass, (column_job){plan->slots, pass.stride, pass.stride, 0.5f, self->points,
                                        self->pulls, self->lambda_gradients});
        update(&pass, adam_of(&pass, 0, pass.stride, self->lambda_gradients, rate, 0));
    }
    for (uint32_t i = 0; i < plan->group_count; i++) {
        take_gradients(&pass, &plan->groups[i], &self->groups[i]);
        update_group(&pass, &plan->groups[i], &self->groups[i]);
    }
}
