#include "train/defaults.h"

#include <math.h>

#include "model/form.h"
#include "train/options.h"
#include "train/presets.h"

/* The usual number of epochs rises on a small graph, toward this many steps. */
static const double most_epochs = 2000, small_graph_steps = 1e6, least_epochs = 5;

/* Quality follows the steps for each node, so on a large, dense graph the epochs fall to give that many. */
typedef struct {
    double usual_epochs, large_graph_steps, steps_per_node;
} run_length;

static const run_length tuned_length = {100, 1e8, 500}, preset_length = {1000, 4e8, 1000};

typedef struct {
    double rate, temperature, threshold;
} loss_scale;

/* Softmax on the distance, and the separable losses on its square. Undirected values were tuned on held-out
 * links, and directed ones on reconstructing hierarchies, which wants sharper losses and smaller steps. */
static const struct {
    double radius;
    loss_scale softmax[2], separable[2]; /* undirected, directed */
} tuned[] = {
    [GEMBED_SPACE_HYPERBOLIC] = {14, {{0.3, 0.35, 0}, {0.8, 0.28, 0}}, {{0.5, 2, 6}, {0.08, 2.5, 25}}},
    [GEMBED_SPACE_EUCLIDEAN] = {14, {{0.25, 0.55, 0}, {0.2, 0.3, 0}}, {{0.5, 2, 4}, {0.05, 2, 2}}},
    [GEMBED_SPACE_SPHERE] = {M_PI, {{0.4, 0.18, 0}, {0.15, 0.08, 0}}, {{0.5, 0.15, 0.2}, {0.05, 0.05, 0.04}}},
    [GEMBED_SPACE_INNER] = {1.5, {{0.7, 0.38, 0}, {0.1, 0.04, 0}}, {{0.4, 0.2, -1.7}, {0.1, 0.04, -1}}},
    [GEMBED_SPACE_SIPS] = {1.5, {{0.7, 0.38, 0}, {0.1, 0.04, 0}}, {{0.4, 0.2, -1.7}, {0.1, 0.04, -1}}},
    [GEMBED_SPACE_IPDS] = {1.5, {{0.7, 0.38, 0}, {0.1, 0.04, 0}}, {{0.4, 0.2, -1.7}, {0.1, 0.04, -1}}},
    [GEMBED_SPACE_WIPS] = {1.5, {{0.7, 0.38, 0}, {0.1, 0.04, 0}}, {{0.4, 0.2, -1.7}, {0.1, 0.04, -1}}},
};

/* Carries the tuned values over to the other power, and shrinks them with a ball too small for them. */
static loss_scale default_scale(const gembed_train_options *o, bool directed) {
    const bool softmax = o->loss == GEMBED_LOSS_SOFTMAX;
    const loss_scale separable = tuned[o->space].separable[directed];
    loss_scale scale = softmax ? tuned[o->space].softmax[directed] : separable;
    if (space_is_similarity(o->space)) {
        const double shrink = fmin(1, o->radius / tuned[o->space].radius);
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
    const double usual = fmax(length.usual_epochs, fmin(most_epochs, ceil(small_graph_steps / epoch)));
    return fmax(least_epochs, fmin(usual, ceil(enough / epoch)));
}

void train_resolve_defaults(gembed_train_options *o, const gembed_graph_info *graph) {
    const bool softmax = o->loss == GEMBED_LOSS_SOFTMAX;
    if (o->init) follow_earlier_model(o);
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
    fill_real(&o->p, 1.0);
    fill_real(&o->q, 1.0);
    fill_real(&o->negative_weight, 1.0);
    fill_real(&o->weight_decay, 0.0);
    fill_real(&o->warm_up, 0.2);
    fill_real(&o->noise_positive, 0.0);
    fill_real(&o->noise_negative, 0.0);
    if (o->sampler == GEMBED_SAMPLER_SKIPGRAM) fill_real(&o->alpha, 0.75);

    fill_integer(&o->power, softmax ? 1 : 2);
    if (space_is_similarity(o->space)) o->power = 1;
    fill_real(&o->radius, tuned[o->space].radius);
    if (o->space == GEMBED_SPACE_SPHERE) o->radius = fmin(o->radius, M_PI);
    const loss_scale scale = default_scale(o, graph->directed);
    fill_real(&o->learning_rate, scale.rate);
    fill_real(&o->temperature, scale.temperature);
    if (!softmax) fill_real(&o->threshold, scale.threshold);
}
