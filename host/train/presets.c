/* LINE, DeepWalk and node2vec, after GraphVite's versions of them (Zhu et al. 2019). */
#include "train/presets.h"

#include <math.h>

#include "base/sized.h"
#include "train/options.h"

/* The default window reaches about this many nodes. */
static const double reach = 1600, least_window = 2, most_window = 10;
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
    return (int32_t)fmax(least_window, fmin(most_window, round(log(reach) / log(fmax(2, degree)))));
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
