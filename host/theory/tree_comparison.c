#include "theory/tree_comparison.h"

#include <math.h>

#include "common/exact_loss.h"
#include "gembed/bound.h"
#include "graph/graph.h"

/* Mu is the least that one ordered pair on the wrong side of the threshold adds to the risk. */
static void set_risks(const gembed_tree_options *options, gembed_tree_report *found) {
    const double nodes = (double)found->nodes, arcs = 2 * (nodes - 1), others = (nodes - 1) * (nodes - 2);
    const double positive_mass = arcs + options->noise_positive * others;
    const double negative_mass = others + options->noise_negative * arcs;
    /* The lesser of 1/Z+ - r-/Z- and 1/Z- - r+/Z+, over one denominator so that nothing cancels. */
    const double signal = 1 - options->noise_positive * options->noise_negative;
    found->mu =
        negative_mass > 0 ? fmin(arcs, others) * signal / (positive_mass * negative_mass) : (double)NAN;
    found->least_risk = found->risk_gap = (double)NAN;
    if (!(found->mu > 0)) return;
    found->least_risk =
        options->noise_negative * arcs / negative_mass + options->noise_positive * others / positive_mass;
    if (found->six_stars > 0) found->risk_gap = 2 * found->mu * (double)found->six_stars;
}

/* The paper's (25): M > (3 A cosh 2R / (4 n mu V) + 1 / (2 A))^2. */
static double log10_published_samples(const gembed_tree_report *found, const gembed_bounds *bounds,
                                      double delta) {
    const double nodes = (double)found->nodes, radius = found->bound_radius;
    const double a = (sqrt(bounds->nu_pos.value) + sqrt(bounds->nu_neg.value)) * sqrt(8 * log(nodes)) +
                     sqrt(M_LN2 - log(delta));
    const double log_cosh = 2 * radius - M_LN2 + softplus(-4 * radius);
    const double first = log(3 * a / (2 * nodes * found->risk_gap)) + log_cosh, second = -log(2 * a);
    return 2 * (first + softplus(second - first)) / M_LN10;
}

static gembed_status bound_at_gap(const gembed_graph *graph, const gembed_tree_options *options,
                                  const gembed_tree_report *found, const gembed_monitor *monitor,
                                  gembed_bounds *bounds, gembed_error *err) {
    gembed_graph unweighted = *graph;
    unweighted.arcs.weights = NULL;
    unweighted.info.weighted = false;
    unweighted.info.total_weight = (double)graph->info.edges;

    gembed_train_options setting;
    gembed_bound_setting_init(&setting, sizeof setting);
    setting.space = GEMBED_SPACE_HYPERBOLIC;
    setting.dim = 2;
    setting.radius = found->bound_radius;
    setting.temperature = options->temperature;
    setting.threshold = found->threshold;
    setting.noise_positive = options->noise_positive;
    setting.noise_negative = options->noise_negative;

    gembed_bound_options request;
    gembed_bound_options_init(&request, sizeof request);
    request.setting = &setting;
    request.delta = options->delta;
    request.target = found->risk_gap;
    request.device = "cpu";
    if (options->threads > 0) request.threads = options->threads;
    return gembed_bound(&unweighted, &request, monitor, bounds, err);
}

gembed_status tree_compare_planes(const gembed_graph *graph, const gembed_tree_options *options,
                                  const gembed_monitor *monitor, gembed_tree_report *found,
                                  gembed_error *err) {
    set_risks(options, found);
    found->log10_samples_published = found->log10_samples_corrected = (double)NAN;
    found->log10_samples_metric = found->log10_samples_counting = (double)NAN;
    if (isnan(found->risk_gap)) return GEMBED_OK;
    gembed_bounds bounds = {.struct_size = sizeof bounds};
    const gembed_status status = bound_at_gap(graph, options, found, monitor, &bounds, err);
    if (status != GEMBED_OK) return status;
    if (options->temperature == 1)
        found->log10_samples_published = log10_published_samples(found, &bounds, options->delta);
    found->log10_samples_corrected = bounds.corrected.log10_samples_for_target;
    found->log10_samples_metric = bounds.metric.log10_samples_for_target;
    found->log10_samples_counting = bounds.counting.log10_samples_for_target;
    return GEMBED_OK;
}
