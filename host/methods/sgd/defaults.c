#include "methods/sgd/defaults.h"

#include <math.h>

#include "base/sized.h"
#include "methods/sgd/options.h"
#include "methods/sgd/relation_options.h"
#include "model/model.h"

/* LINE, DeepWalk and node2vec, after GraphVite's versions of them (Zhu et al. 2019). */

/* The default window reaches about this many nodes. */
static const double reach = 1600, min_window = 2, max_window = 10;
/* The published rate suits runs of this many steps for each node, or more. Shorter ones need a higher one. */
static const double usual_rate = 0.025, usual_run = 13000, highest_rate = 0.2, highest_heavy_rate = 0.07;
static const double long_run = 2000;

void gembed_train_options_preset(gembed_train_options *options, gembed_preset preset) {
    gembed_train_options changed;
    gembed_train_options_init(&changed, sizeof changed);
    if (preset == GEMBED_PRESET_NONE || sized_import(&changed, options, NULL) != GEMBED_OK) return;
    changed.preset = preset;
    changed.space = GEMBED_SPACE_INNER;
    changed.dim = 128;
    changed.loss = GEMBED_LOSS_LOGISTIC;
    changed.sampler = GEMBED_SAMPLER_SKIPGRAM;
    changed.negatives = 1;
    changed.context = true;
    sized_export(options, &changed);
}

static int32_t window_for(const gembed_graph_info *graph) {
    const double degree = (graph->directed ? 1.0 : 2.0) * (double)graph->edges / (double)graph->nodes;
    return (int32_t)fmax(min_window, fmin(max_window, round(log(reach) / log(fmax(2, degree)))));
}

bool preset_applies(const gembed_train_options *o) {
    return o->preset != GEMBED_PRESET_NONE && o->space == GEMBED_SPACE_INNER &&
           o->loss == GEMBED_LOSS_LOGISTIC && train_options_sampler(o) == GEMBED_SAMPLER_SKIPGRAM;
}

void preset_resolve(gembed_train_options *o, const gembed_graph_info *graph) {
    if (o->preset == GEMBED_PRESET_NONE) return;
    if (o->preset != GEMBED_PRESET_LINE && train_options_may_walk(o))
        fill_integer(&o->window, window_for(graph));
    if (o->preset == GEMBED_PRESET_NODE2VEC && o->window > 1) fill_real(&o->q, 0.5);
    if (!preset_applies(o)) return;
    const double steps_per_node = o->epochs * epoch_steps(o, graph->edges) / (double)graph->nodes;
    /* Heavy negatives slow the start, and they need a second table to take up the offset that they cause. */
    const bool heavy = o->context && steps_per_node >= long_run;
    fill_real(&o->negative_weight, (heavy ? 5.0 : 1.0) / o->negatives);
    const double highest = o->negative_weight * o->negatives > 2 ? highest_heavy_rate : highest_rate;
    const double rate = fmax(usual_rate, fmin(highest, usual_rate * sqrt(usual_run / steps_per_node)));
    fill_real(&o->learning_rate, round(1000 * rate) / 1000);
    fill_integer(&o->shared_negatives, o->fixed_samples ? 1 : 8);
    fill_real(&o->radius, (double)INFINITY);
    fill_real(&o->threshold, 0);
    fill_real(&o->temperature, 1);
    fill_real(&o->weight_decay, isinf(o->radius) ? 0.008 : 0);
    fill_real(&o->warm_up, 0);
}

/* The usual number of epochs rises on a small graph, toward this many steps. */
static const double max_epochs = 2000, small_graph_steps = 1e6, min_epochs = 5;

/* Quality follows the steps for each node, so on a large, dense graph the epochs fall to give that many. */
typedef struct {
    double usual_epochs, large_graph_steps, steps_per_node;
} run_length;

static const run_length tuned_length = {100, 1e8, 500}, preset_length = {1000, 4e8, 1000};

/* Carries the tuned values over to the other power, and shrinks them with a ball too small for them. */
static loss_scale default_scale(const gembed_train_options *o, bool directed) {
    const bool softmax = o->loss == GEMBED_LOSS_SOFTMAX;
    const sgd_defaults *tuned = &traits_of(o->space)->sgd;
    const loss_scale separable = tuned->separable[directed];
    loss_scale scale = softmax ? tuned->softmax[directed] : separable;
    if (traits_of(o->space)->similarity) {
        const double shrink = fmin(1, o->radius / tuned->radius);
        return (loss_scale){scale.rate, scale.temperature * shrink * shrink,
                            scale.threshold * shrink * shrink};
    }
    const double length = sqrt(separable.threshold); /* where edges part from other pairs */
    if (softmax && o->power == 2) scale = (loss_scale){scale.rate / length, scale.temperature * length, 0};
    if (!softmax && o->power == 1)
        scale = (loss_scale){fmin(1, scale.rate * 2 * length), scale.temperature / (2 * length), length};
    const double shrink = fmin(1, o->radius / length), powered = pow(shrink, o->power);
    return (loss_scale){scale.rate * shrink * shrink / powered, scale.temperature * powered,
                        scale.threshold * powered};
}

/* The earlier rows mean what they do only at the scale of the loss that placed them. */
static void follow_earlier_model(gembed_train_options *o) {
    const gembed_train_options *earlier = &o->init->options;
    if (train_options_may_walk(o)) fill_integer(&o->window, earlier->window);
    if (o->window > 1 && earlier->window > 1) {
        fill_real(&o->p, earlier->p);
        fill_real(&o->q, earlier->q);
    }
    fill_integer(&o->negative_dims, earlier->negative_dims);
    fill_real(&o->radius, earlier->radius);
    if (o->loss != earlier->loss) return;
    fill_integer(&o->power, earlier->power);
    if (o->power != earlier->power) return;
    fill_real(&o->temperature, earlier->temperature);
    fill_real(&o->threshold, earlier->threshold);
}

static double default_epochs(const gembed_train_options *o, const gembed_graph_info *graph) {
    const run_length length = preset_applies(o) ? preset_length : tuned_length;
    const double epoch = epoch_steps(o, graph->edges);
    const double enough = fmax(length.large_graph_steps, length.steps_per_node * (double)graph->nodes);
    const double usual = fmax(length.usual_epochs, fmin(max_epochs, ceil(small_graph_steps / epoch)));
    return fmax(min_epochs, fmin(usual, ceil(enough / epoch)));
}

void train_resolve_defaults(gembed_train_options *o, const gembed_graph_info *graph) {
    const bool softmax = o->loss == GEMBED_LOSS_SOFTMAX;
    if (o->init) follow_earlier_model(o);
    if (o->relations) relations_resolve(o, graph);
    o->negative_dims = negative_dims_of(o);
    o->sampler = train_options_sampler(o);
    fill_integer(&o->positives, 1);
    fill_integer(&o->negatives, DEFAULT_NEGATIVES);
    if (o->weight_decay > 0) fill_real(&o->radius, (double)INFINITY);
    fill_real(&o->epochs, default_epochs(o, graph));
    preset_resolve(o, graph);
    fill_integer(&o->shared_negatives, 1);
    fill_integer(&o->window, 1);
    /* Hard negatives are nearby nodes, which a walk makes positives of. */
    const bool hard = o->sampler == GEMBED_SAMPLER_AUTO && graph->directed && o->window == 1;
    fill_integer(&o->hard_negatives, hard ? share_of_negatives(4, o->negatives) : 0);
    fill_real(&o->direct_weight, 1.0);
    if (o->start == GEMBED_START_DEFAULT) o->start = GEMBED_START_RANDOM;
    fill_real(&o->p, 1.0);
    fill_real(&o->q, 1.0);
    fill_real(&o->negative_weight, 1.0);
    fill_real(&o->weight_decay, 0.0);
    fill_real(&o->warm_up, 0.2);
    fill_real(&o->noise_positive, 0.0);
    fill_real(&o->noise_negative, 0.0);
    if (o->sampler == GEMBED_SAMPLER_SKIPGRAM) fill_real(&o->alpha, 0.75);

    fill_integer(&o->power, softmax ? 1 : 2);
    if (traits_of(o->space)->similarity) o->power = 1;
    fill_real(&o->radius, traits_of(o->space)->sgd.radius);
    o->radius = fmin(o->radius, geometry_of(o->space)->diameter);
    loss_scale scale = default_scale(o, graph->directed);
    if (o->loss == GEMBED_LOSS_POISSON && traits_of(o->space)->similarity) /* it is steeper than the others */
        scale = (loss_scale){scale.rate / 4, scale.temperature * 2, scale.threshold};
    fill_real(&o->learning_rate, scale.rate);
    fill_real(&o->temperature, scale.temperature);
    if (!softmax) fill_real(&o->threshold, scale.threshold);
}
