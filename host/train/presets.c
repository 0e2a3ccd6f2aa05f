/* LINE, DeepWalk and node2vec, after GraphVite's versions of them (Zhu et al. 2019). */
#include "train/presets.h"

#include <math.h>

#include "base/sized.h"
#include "train/options.h"

/* The default window reaches about this many nodes. */
static const double reach = 1600, least_window = 2, most_window = 10;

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

void preset_resolve(gembed_train_options *o, const gembed_graph_info *graph) {
    if (o->preset == GEMBED_PRESET_NONE) return;
    if (o->preset != GEMBED_PRESET_LINE && train_options_may_walk(o))
        fill_integer(&o->window, window_for(graph));
    if (o->preset == GEMBED_PRESET_NODE2VEC && o->window > 1) fill_real(&o->q, 0.5);
    /* The rest suits no other space, loss or sampler. */
    if (o->space != GEMBED_SPACE_INNER || o->loss != GEMBED_LOSS_LOGISTIC ||
        o->sampler != GEMBED_SAMPLER_SKIPGRAM)
        return;
    fill_real(&o->radius, (double)INFINITY);
    fill_real(&o->threshold, 0);
    fill_real(&o->temperature, 1);
    fill_real(&o->negative_weight, 5.0 / o->negatives);
    fill_real(&o->weight_decay, isinf(o->radius) ? 0.005 : 0);
    fill_real(&o->warm_up, 0);
    fill_real(&o->learning_rate, 0.025);
}
