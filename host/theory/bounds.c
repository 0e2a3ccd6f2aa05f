/* The four bounds of docs/theory/bounds.md. */
#include <math.h>
#include <stdio.h>

#include "base/monitor.h"
#include "base/sized.h"
#include "model/model.h"
#include "theory/imbalance.h"
#include "theory/setting.h"

/* Every bound is a / sqrt(M) + b / M. It is held by logarithms, since a can be e^1400. */

typedef struct {
    double log_a, log_b; /* minus infinity for 0 */
} bound_curve;

/* The logarithm of a sum, from those of its terms. */
static inline double log_sum(double x, double y) {
    const double larger = fmax(x, y);
    return isinf(larger) ? larger : larger + log1p(exp(-fabs(x - y)));
}

static inline double log_cosh(double x) {
    return log_sum(x, -x) - M_LN2;
}

/* With `a` added to its first coefficient. */
static inline bound_curve curve_plus(bound_curve curve, double a) {
    return (bound_curve){log_sum(curve.log_a, log(a)), curve.log_b};
}

static inline double curve_log_value(bound_curve curve, double samples) {
    return log_sum(curve.log_a - log(samples) / 2, curve.log_b - log(samples));
}

/* The logarithm of the sample size at which it comes down to `level`. */
static inline double curve_log_samples(bound_curve curve, double level) {
    const double log_root = log_sum(2 * curve.log_a, 2 * M_LN2 + log(level) + curve.log_b) / 2;
    return 2 * (log_sum(curve.log_a, log_root) - M_LN2 - log(level));
}

typedef struct {
    theory_setting setting;
    slot_distributions distributions;
    device on;
    gembed_bounds result;
} bounding;

#define NO_NUMBER ((double)NAN)
static const gembed_nu no_nu = {NO_NUMBER, NO_NUMBER, GEMBED_NU_NONE};
static const gembed_bound_value no_bound = {NO_NUMBER, NO_NUMBER, NO_NUMBER, NO_NUMBER,
                                            NO_NUMBER, NO_NUMBER, false,     false};

/* What a slot contributes to matrix Bernstein: its imbalance, and the largest norm of an E_ij. */
typedef struct {
    double nu, kappa;
} slot_moments;

/* In a slot's dissimilarity. */
static double lipschitz_constant(const exact_loss *loss) {
    if (loss->zero_one) return NO_NUMBER;
    return (loss->kind == GEMBED_LOSS_SIGMOID ? 0.25 : 1) / loss->temperature;
}

/* What the bounds that use the geometry all need: a Lipschitz loss, in a ball of one of the paper's
 * spaces. */
static bool is_lipschitz_in_a_ball(const theory_setting *setting) {
    return !setting->loss.zero_one && isfinite(setting->model.radius) &&
           traits_of(setting->model.space)->has_theorem;
}

/* A loss on the distance has no bounded slope in the entries of a Gram matrix. */
static bool gram_route_applies(const theory_setting *setting) {
    return is_lipschitz_in_a_ball(setting) &&
           (setting->loss.squared || setting->model.space == GEMBED_SPACE_INNER);
}

static bool metric_route_applies(const theory_setting *setting) {
    const gembed_space space = setting->model.space;
    return is_lipschitz_in_a_ball(setting) && space != GEMBED_SPACE_INNER &&
           !(space == GEMBED_SPACE_EUCLIDEAN && setting->loss.squared);
}

/* 2 L e^log_factor times the sum over the slots of sqrt(2 nu log_order / M) + kappa log_order / (3 M). */
static bound_curve bernstein_curve(const gembed_bounds *b, double log_factor, double log_order,
                                   slot_moments positive, slot_moments negative) {
    const double roots = b->positives * sqrt(positive.nu) + b->negatives * sqrt(negative.nu);
    const double norms = b->positives * positive.kappa + b->negatives * negative.kappa;
    log_factor += log(2 * b->lipschitz);
    return (bound_curve){log_factor + log(roots * sqrt(2 * log_order)),
                         log_factor + log(norms * log_order / 3)};
}

static bound_curve proved_curve(const bounding *self, double log_width, slot_moments positive,
                                slot_moments negative) {
    const double nodes = self->distributions.positive.graph->arcs.node_count;
    return bernstein_curve(&self->result, log(nodes) + log_width, log(nodes + 1), positive, negative);
}

static double log10_samples(bound_curve curve, double level) {
    return fmax(0, curve_log_samples(curve, level) / M_LN10);
}

static gembed_bound_value evaluate(const bounding *self, bound_curve excess) {
    const gembed_bound_options *request = &self->setting.request;
    const double log_value = curve_log_value(excess, request->samples), range = self->result.loss_range;
    gembed_bound_value bound = no_bound;
    bound.applies = true;
    bound.value = exp(log_value);
    bound.log10 = log_value / M_LN10;
    bound.vacuous = bound.value >= range;
    if (range > 0) bound.log10_samples_nonvacuous = log10_samples(excess, range);
    if (!isnan(request->target)) bound.log10_samples_for_target = log10_samples(excess, request->target);
    return bound;
}

/* Adds McDiarmid's terms to a bound on the expected uniform deviation. */
static gembed_bound_value evaluate_proved(const bounding *self, bound_curve expected) {
    const double spread = self->result.loss_range * sqrt(-log(self->setting.request.delta) / 2);
    const double log_deviation = curve_log_value(curve_plus(expected, spread), self->result.samples);
    gembed_bound_value bound = evaluate(self, curve_plus(expected, 2 * spread));
    bound.uniform_deviation = exp(log_deviation);
    bound.log10_uniform_deviation = log_deviation / M_LN10;
    return bound;
}

static double published_log_width(gembed_space space, double radius) {
    if (space == GEMBED_SPACE_HYPERBOLIC) return log_cosh(2 * radius);
    if (space != GEMBED_SPACE_SPHERE) return 2 * log(2 * radius);
    const double c = cos(2 * radius);
    return log(2 * acos(1 - c) / sqrt(c * (2 - c)));
}

/* It guarantees nothing, so it takes the end of nu that converges to the true value. */
static gembed_bound_value published_bound(const bounding *self) {
    const gembed_bounds *b = &self->result;
    const gembed_space space = self->setting.model.space;
    if (!gram_route_applies(&self->setting) || (space == GEMBED_SPACE_SPHERE && b->radius >= M_PI_4))
        return no_bound;
    const double kappa = space == GEMBED_SPACE_EUCLIDEAN ? 2 : 0.5;
    const bound_curve curve = bernstein_curve(
        b, published_log_width(space, b->radius), log(self->distributions.positive.graph->arcs.node_count),
        (slot_moments){b->nu_pos.lower, kappa}, (slot_moments){b->nu_neg.lower, kappa});
    return evaluate(self, curve_plus(curve, b->loss_range * sqrt(M_LN2 - log(self->setting.request.delta))));
}

static double corrected_log_width(gembed_space space, double radius) {
    if (space == GEMBED_SPACE_HYPERBOLIC) return M_LN2 + log_cosh(2 * radius);
    if (space != GEMBED_SPACE_SPHERE) return 2 * log(radius);
    const double series = 3 * M_PI * M_PI / 4;
    return log(radius < M_PI_2 ? fmin(4 * radius / sin(2 * radius), series) : series);
}

static gembed_bound_value corrected_bound(const bounding *self) {
    if (!gram_route_applies(&self->setting)) return no_bound;
    const gembed_bounds *b = &self->result;
    const gembed_space space = self->setting.model.space;
    const double kappa = space == GEMBED_SPACE_EUCLIDEAN ? 2 : 0.5;
    const bool self_pairs_vary = space == GEMBED_SPACE_INNER && self->distributions.negative.independent;
    return evaluate_proved(self, proved_curve(self, corrected_log_width(space, b->radius),
                                              (slot_moments){b->nu_pos.value, kappa},
                                              (slot_moments){b->nu_neg.value, self_pairs_vary ? 1 : kappa}));
}

static gembed_bound_value metric_bound(const bounding *self) {
    if (!metric_route_applies(&self->setting)) return no_bound;
    const gembed_bounds *b = &self->result;
    const double slope =
        self->setting.loss.squared ? 2 * sqrt(dissimilarity_range(&self->setting, b->radius).max) : 1;
    return evaluate_proved(self, proved_curve(self, log(b->radius * slope),
                                              (slot_moments){b->metric_nu_pos.value, 2},
                                              (slot_moments){b->metric_nu_neg.value, 2}));
}

static gembed_bound_value counting_bound(const bounding *self) {
    const gembed_bounds *b = &self->result;
    if (is_softmax(&self->setting.loss) || !isfinite(b->loss_range)) return no_bound;
    const interval positive = slot_loss_range(&self->setting, b->radius, true);
    const interval negative = slot_loss_range(&self->setting, b->radius, false);
    const double sum = b->positives * (positive.max - positive.min) *
                           slot_distribution_root_sum(&self->distributions.positive) +
                       b->negatives * (negative.max - negative.min) *
                           slot_distribution_root_sum(&self->distributions.negative);
    return evaluate_proved(self, (bound_curve){log(sum / 2), -(double)INFINITY});
}

/* All three bound the same expectation, so their least holds at the same delta. */
static void consider_for_best(gembed_bounds *result, const char *name, const gembed_bound_value *bound) {
    gembed_bound_value *best = &result->best;
    if (!bound->applies) return;
    const double for_target = fmin(best->log10_samples_for_target, bound->log10_samples_for_target);
    const double nonvacuous = fmin(best->log10_samples_nonvacuous, bound->log10_samples_nonvacuous);
    if (!best->applies || bound->log10 < best->log10) {
        *best = *bound;
        result->best_name = name;
    }
    best->log10_samples_for_target = for_target;
    best->log10_samples_nonvacuous = nonvacuous;
}

static gembed_status euclidean_imbalance(const bounding *self, const slot_distribution *distribution,
                                         const gembed_monitor *monitor, gembed_nu *nu, gembed_error *err) {
    const uint32_t max_dense = self->on.is_gpu ? MAX_DENSE_NODES_ON_GPU : MAX_DENSE_NODES_ON_CPU;
    if (distribution->graph->arcs.node_count <= max_dense)
        return imbalance_dense(distribution, &self->on, nu, err);
    return imbalance_iterative(distribution, self->on.settings.threads, monitor, nu, err);
}

static bool needs_eigenvalues(const theory_setting *setting) {
    return setting->model.space == GEMBED_SPACE_EUCLIDEAN || metric_route_applies(setting);
}

static gembed_status find_imbalance(const bounding *self, const slot_distribution *distribution,
                                    const gembed_monitor *monitor, gembed_nu *own, gembed_nu *metric,
                                    gembed_error *err) {
    const gembed_space space = self->setting.model.space;
    gembed_nu euclidean = no_nu;
    gembed_status status = needs_eigenvalues(&self->setting)
                               ? euclidean_imbalance(self, distribution, monitor, &euclidean, err)
                               : GEMBED_OK;
    *own = space == GEMBED_SPACE_EUCLIDEAN ? euclidean
           : traits_of(space)->has_theorem ? imbalance_diagonal(distribution, space)
                                           : no_nu;
    *metric = metric_route_applies(&self->setting) ? euclidean : no_nu;
    return status;
}

static gembed_bounds describe_setting(const gembed_graph *graph, const theory_setting *setting) {
    const gembed_train_options *model = &setting->model;
    const interval losses = loss_range(setting, model->radius);
    return (gembed_bounds){.struct_size = sizeof(gembed_bounds),
                           .best = no_bound,
                           .proposition1_pos = imbalance_closed_form(graph, model, true),
                           .proposition1_neg = imbalance_closed_form(graph, model, false),
                           .lipschitz = lipschitz_constant(&setting->loss),
                           .loss_range = losses.max - losses.min,
                           .samples = setting->request.samples,
                           .radius = model->radius,
                           .temperature = setting->loss.zero_one ? NO_NUMBER : model->temperature,
                           .threshold = model->threshold,
                           .alpha = model->alpha,
                           .power = model->power,
                           .positives = model->positives,
                           .negatives = model->negatives};
}

static gembed_status compute(bounding *self, const gembed_monitor *monitor, gembed_error *err) {
    gembed_bounds *b = &self->result;
    *b = describe_setting(self->distributions.positive.graph, &self->setting);
    snprintf(b->device, sizeof b->device, "%s", self->on.info.name);
    gembed_status status =
        find_imbalance(self, &self->distributions.positive, monitor, &b->nu_pos, &b->metric_nu_pos, err);
    if (status == GEMBED_OK)
        status =
            find_imbalance(self, &self->distributions.negative, monitor, &b->nu_neg, &b->metric_nu_neg, err);
    if (status != GEMBED_OK) return status;
    b->published = published_bound(self);
    b->corrected = corrected_bound(self);
    b->metric = metric_bound(self);
    b->counting = counting_bound(self);
    consider_for_best(b, "corrected", &b->corrected);
    consider_for_best(b, "metric", &b->metric);
    consider_for_best(b, "counting", &b->counting);
    return GEMBED_OK;
}

gembed_status gembed_bound(const gembed_graph *graph, const gembed_bound_options *options,
                           const gembed_monitor *monitor, gembed_bounds *result, gembed_error *err) {
    if (graph_refuse_relations(graph, "bound", err) != GEMBED_OK) return GEMBED_ERROR_ARGUMENT;
    const double start = clock_seconds();
    bounding self = {0};
    gembed_status status = theory_setting_resolve(options, &graph->info, &self.setting, err);
    if (status != GEMBED_OK) return status;
    const gembed_bound_options *request = &self.setting.request;
    const bool gains_from_gpu = needs_eigenvalues(&self.setting) &&
                                graph->info.nodes > MAX_DENSE_NODES_ON_CPU &&
                                graph->info.nodes <= MAX_DENSE_NODES_ON_GPU;
    status = device_choose_with(GPU_LIBRARY_SOLVER, request->device, request->threads, gains_from_gpu,
                                monitor, &self.on, err);
    if (status == GEMBED_OK)
        status = slot_distributions_build(graph, &self.setting.model, &self.distributions, err);
    if (status == GEMBED_OK) status = compute(&self, monitor, err);
    slot_distributions_free(&self.distributions);
    self.result.seconds = clock_seconds() - start;
    if (status == GEMBED_OK) sized_export(result, &self.result);
    return status;
}
