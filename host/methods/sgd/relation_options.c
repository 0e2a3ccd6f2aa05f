#include "methods/sgd/relation_options.h"

#include "base/error.h"
#include "methods/sgd/options.h"
#include "model/model.h"
#include "schema/spaces.h"

enum { SHARED_NEGATIVES = 8 };
static const double rate = 0.5, temperature = 0.5, warm_up = 0.05, decay_at_degree_one = 0.03;
static const double small_graph_decay = 0.006, small_graph_epoch = 1e5;
static const double usual_epochs = 60, min_epochs = 5, max_epochs = 10000;
static const double small_graph_steps = 2e6, large_graph_steps = 1e8, steps_per_node = 500;

gembed_status relations_check(const gembed_train_options *o, gembed_error *err) {
    const struct {
        bool broken;
        const char *option;
    } rules[] = {
        {o->init && !o->init->info.relations, "an --init model of plain edges"},
        {o->task != GEMBED_TASK_NONE, "--task"},
        {o->preset != GEMBED_PRESET_NONE, "--preset"},
        {!traits_of(o->space)->has_relations, "a --space other than euclidean or hyperbolic"},
        {o->loss != GEMBED_LOSS_SOFTMAX, "a --loss other than softmax"},
        {o->power == 2, "--power 2"},
        {o->fixed_samples > 0, "--samples"},
        {train_options_sampler(o) != GEMBED_SAMPLER_AUTO, "a --sampler other than auto"},
        {o->positives > 1, "--positives"},
        {o->negatives == 1, "--negatives 1"},
        {o->hard_negatives > 0, "--hard-negatives"},
        {!isnan(o->alpha), "--alpha"},
        {o->noise_positive > 0, "--noise-pos"},
        {o->noise_negative > 0, "--noise-neg"},
        {o->window > 1, "--window"},
        {differs_from_one(o->p), "--p"},
        {differs_from_one(o->q), "--q"},
        {differs_from_one(o->negative_weight), "--negative-weight"},
        {o->context, "--context"},
        {o->propagate, "--propagate"},
        {o->direct_weight > 1, "--direct-weight"},
        {o->start == GEMBED_START_RADIAL, "--start radial"},
        {o->precision != GEMBED_PRECISION_FP32, "--precision bf16"},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (rules[i].broken)
            return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s does not work with --relations", rules[i].option);
    return GEMBED_OK;
}

/* Hyperbolic space does best with little of its curvature in use, unless it has few dimensions. */
static double unit_length(const gembed_train_options *o) {
    return !curves_negatively(o->space) ? 1 : o->dim <= 12 ? 0.45 : 0.1;
}

/* A small graph can be learned by heart however dense it is, so its decay has a floor. */
static double usual_decay(double epoch, double nodes) {
    return fmax(decay_at_degree_one / sqrt(epoch / nodes),
                small_graph_decay * fmin(1, small_graph_epoch / epoch));
}

void relations_resolve(gembed_train_options *o, const gembed_graph_info *graph) {
    const double epoch = epoch_steps(o, graph->edges), nodes = (double)(graph->nodes - graph->isolated_nodes);
    /* A few triples, many times over, would take the earlier model's maps for themselves. */
    const double usual = o->init && !o->freeze
                             ? usual_epochs
                             : fmax(usual_epochs, fmin(max_epochs, ceil(small_graph_steps / epoch)));
    fill_real(&o->epochs,
              fmax(min_epochs, fmin(usual, ceil(fmax(large_graph_steps, steps_per_node * nodes) / epoch))));
    fill_real(&o->temperature, temperature * unit_length(o));
    fill_real(&o->learning_rate, rate * unit_length(o));
    fill_real(&o->weight_decay, round(1e5 * usual_decay(epoch, nodes) / unit_length(o)) / 1e5);
    fill_real(&o->warm_up, warm_up);
    fill_real(&o->radius, curves_negatively(o->space) ? traits_of(o->space)->sgd.radius : (double)INFINITY);
    fill_integer(&o->negatives, TRIPLE_NEGATIVES);
    fill_integer(&o->shared_negatives, SHARED_NEGATIVES);
    fill_integer(&o->hard_negatives, 0);
}
