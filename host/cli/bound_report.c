#include "cli/bound_report.h"
#include "cli/settings.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { BOUND_COUNT = 4, NUMBER_BYTES = 48 };
static const char *const bound_names[BOUND_COUNT] = {"published", "corrected", "metric", "counting"};

static const gembed_bound_value *bound_at(const gembed_bounds *b, size_t index) {
    const gembed_bound_value *const all[BOUND_COUNT] = {&b->published, &b->corrected, &b->metric,
                                                        &b->counting};
    return all[index];
}

static const char *loss_name(const gembed_bound_options *options) {
    return options->zero_one ? "zero_one" : gembed_loss_name(options->setting->loss);
}

/* Why the space rules out the bounds that use its geometry, or NULL. */
static const char *why_uncovered(const bound_outcome *o) {
    if (describe_space(o->options->setting->space).has_theorem) return NULL;
    return "Theorem 1 does not cover sips, ipds or wips, so only the counting bound and the certificate can "
           "apply";
}

/* NaN unless the loss counts errors. */
static double error_rate(const bound_outcome *o, double risk) {
    return o->options->zero_one ? risk / (o->bounds.positives + o->bounds.negatives) : (double)NAN;
}

/* ---- JSON ---- */

static void add_nu(report *result, const char *key, gembed_nu nu) {
    report item = {0};
    if (nu.method != GEMBED_NU_NONE) {
        report_real(&item, "lower", nu.lower);
        report_real(&item, "upper", nu.value);
        report_text(&item, "method", gembed_nu_method_name(nu.method));
    }
    report_nest(result, key, &item);
}

static report describe_bound(const gembed_bound_value *bound) {
    report item = {0};
    report_flag(&item, "applies", bound->applies);
    report_real(&item, "value", bound->value);
    report_real(&item, "log10", bound->log10);
    if (bound->applies)
        report_flag(&item, "vacuous", bound->vacuous);
    else
        report_text(&item, "vacuous", NULL);
    report_real(&item, "uniform_deviation", bound->uniform_deviation);
    report_real(&item, "log10_uniform_deviation", bound->log10_uniform_deviation);
    report_real(&item, "log10_samples_nonvacuous", bound->log10_samples_nonvacuous);
    report_real(&item, "log10_samples_for_target", bound->log10_samples_for_target);
    return item;
}

static void add_bounds(const bound_outcome *o, report *result) {
    const gembed_bounds *b = &o->bounds;
    report all = {0}, best = describe_bound(&b->best);
    for (size_t i = 0; i < BOUND_COUNT; i++) {
        const gembed_bound_value *bound = bound_at(b, i);
        report item = describe_bound(bound);
        report_flag(&item, "proved", bound != &b->published);
        report_text(&item, "not_covered", bound == &b->counting ? NULL : why_uncovered(o));
        if (bound == &b->metric) {
            report_real(&item, "nu_pos", b->metric_nu_pos.value);
            report_real(&item, "nu_neg", b->metric_nu_neg.value);
            add_nu(&item, "nu_pos_range", b->metric_nu_pos);
            add_nu(&item, "nu_neg_range", b->metric_nu_neg);
        }
        report_nest(&all, bound_names[i], &item);
    }
    report_nest(result, "bounds", &all);
    report_text(&best, "name", b->best_name);
    report_nest(result, "best", &best);
}

static void add_certificate(const bound_outcome *o, report *result) {
    const gembed_risk *risk = &o->risk;
    report item = {0};
    if (o->has_model) {
        report_flag(&item, "on_training_edges", isnan(risk->effective_edges));
        report_real(&item, "effective_edges", risk->effective_edges);
        report_flag(&item, "linked_views_only", risk->linked_views_only);
        report_real(&item, "risk_estimate", risk->risk_estimate);
        report_real(&item, "risk_upper", risk->risk_upper);
        report_real(&item, "error_rate_estimate", error_rate(o, risk->risk_estimate));
        report_real(&item, "error_rate_upper", error_rate(o, risk->risk_upper));
        report_real(&item, "threshold", risk->threshold);
        report_count(&item, "fresh_samples", risk->fresh_samples);
        report_real(&item, "expected_risk", risk->expected_risk);
        report_flag(&item, "expected_is_exact", risk->expected_is_exact);
        report_real(&item, "empirical_risk", risk->empirical_risk);
        report_real(&item, "gap", risk->gap);
        report_count_if_any(&item, "training_samples", risk->training_samples);
        report_flag(&item, "trained_with_auto", o->trained_with_auto);
        report_flag(&item, "outside_theory", o->outside_theory);
        report_count(&item, "seed", o->options->setting->seed);
        report_text(&item, "device", risk->device);
        report_real(&item, "seconds", risk->seconds);
    }
    report_nest(result, "certificate", &item);
}

static void add_setting(const bound_outcome *o, report *result) {
    const gembed_train_options *setting = o->options->setting;
    const gembed_bounds *b = &o->bounds;
    report_count(result, "nodes", o->graph.nodes);
    report_count(result, "edges", o->graph.edges);
    report_flag(result, "directed", o->graph.directed);
    report_flag(result, "closure", o->graph.closure);
    report_text(result, "space", gembed_space_name(setting->space));
    report_real(result, "radius", b->radius);
    report_text(result, "loss_function", loss_name(o->options));
    report_count(result, "power", (uint64_t)b->power);
    report_real(result, "temperature", b->temperature);
    report_real(result, "threshold", b->threshold);
    report_text(result, "sampler", gembed_sampler_name(setting->sampler));
    report_count(result, "positives", (uint64_t)b->positives);
    report_count(result, "negatives", (uint64_t)b->negatives);
    report_real(result, "alpha", b->alpha);
    report_real(result, "noise_positive", setting->noise_positive);
    report_real(result, "noise_negative", setting->noise_negative);
    report_real(result, "samples", b->samples);
    report_real(result, "delta", o->options->delta);
    report_real(result, "target", o->options->target);
}

static void add_values(const bound_outcome *o, report *result) {
    const gembed_bounds *b = &o->bounds;
    add_setting(o, result);
    report_real(result, "lipschitz", b->lipschitz);
    report_real(result, "loss_range", b->loss_range);
    report_real(result, "nu_pos", b->nu_pos.value);
    report_real(result, "nu_neg", b->nu_neg.value);
    add_nu(result, "nu_pos_range", b->nu_pos);
    add_nu(result, "nu_neg_range", b->nu_neg);
    report_real(result, "proposition1_pos", b->proposition1_pos);
    report_real(result, "proposition1_neg", b->proposition1_neg);
    add_bounds(o, result);
    add_certificate(o, result);
    report_text(result, "device", b->device);
    report_real(result, "bound_seconds", b->seconds);
}

/* ---- Words ---- */

typedef struct {
    char text[NUMBER_BYTES];
} number;

/* Three digits of a number that is known by its logarithm. They are rounded up, so a bound stays one. */
static number rounded_up(double logarithm) {
    number shown = {"-"};
    if (isinf(logarithm)) snprintf(shown.text, sizeof shown.text, "%g", pow(10, logarithm));
    if (!isfinite(logarithm)) return shown;
    double exponent = floor(logarithm), digits = ceil(100 * pow(10, logarithm - exponent) - 1e-9) / 100;
    if (digits >= 10) {
        digits /= 10;
        exponent++;
    }
    if (fabs(exponent) < 5)
        snprintf(shown.text, sizeof shown.text, "%g", digits * pow(10, exponent));
    else
        snprintf(shown.text, sizeof shown.text, "%.3ge%.0f", digits, exponent);
    return shown;
}

static void say_what_is_measured(const bound_outcome *o, report *result) {
    if (isnan(o->risk.effective_edges))
        report_paragraph(
            result,
            "This measures how well the model fits the edges that it was trained on, and not how well "
            "it predicts others: a model can fit even a random graph. To measure prediction, hold "
            "edges out with split, and run eval on them.");
    else
        report_paragraph(
            result,
            "This measures how well the model fits these %" PRIu64 " edges, which differ from its "
            "training edges. They count as a sample of %.0f, and the margin follows that number. The "
            "figure speaks of prediction only if they are a random sample that training never saw.",
            o->graph.edges, o->risk.effective_edges);
    report_say(result, "\n");
}

static void say_certificate(const bound_outcome *o, report *result) {
    const gembed_risk *risk = &o->risk;
    const double confidence = 100 * (1 - o->options->delta);
    say_what_is_measured(o, result);
    if (o->options->zero_one)
        report_paragraph(
            result,
            "With %.10g%% confidence, this model puts at most %s%% of sampled pairs on the wrong side "
            "of the threshold %.4g. It measured %.3g%% on %" PRIu64 " fresh sequences.",
            confidence, rounded_up(log10(100 * error_rate(o, risk->risk_upper))).text, risk->threshold,
            100 * error_rate(o, risk->risk_estimate), risk->fresh_samples);
    else
        report_paragraph(
            result,
            "With %.10g%% confidence, this model's risk (its expected %s loss on a sequence) is at "
            "most %s. It measured %.3g on %" PRIu64 " fresh sequences.",
            confidence, loss_name(o->options), rounded_up(log10(risk->risk_upper)).text, risk->risk_estimate,
            risk->fresh_samples);
    if (risk->training_samples)
        report_paragraph(result,
                         "Its risk is %.3g (%s), against %.3g on the %" PRIu64
                         " sequences it was trained on: a "
                         "gap of %.3g.",
                         risk->expected_risk, risk->expected_is_exact ? "exact" : "estimated",
                         risk->empirical_risk, risk->training_samples, risk->gap);
    report_paragraph(
        result,
        "This is about the sequences (%d positive, %d negative) that the %s sampler draws from "
        "this graph%s.",
        o->bounds.positives, o->bounds.negatives, gembed_sampler_name(o->options->setting->sampler),
        risk->linked_views_only ? ", with negatives only between the views or sides that it links" : "");
    report_say(result, "\n");
    if (o->two_tables)
        report_paragraph(result,
                         "The model has a context table, which the theory lacks. The bounds below describe a "
                         "fit of one table to such sequences instead, and not this model.");
    else if (o->trained_with_auto)
        report_paragraph(result,
                         "The model was trained with the auto sampler, whose draws are not independent. The "
                         "bounds below describe a fit to such sequences instead, and not its run.");
    else if (o->outside_theory)
        report_paragraph(result, "The model was trained with something that the theory lacks, such as walks, "
                                 "weighted or shared negatives, or the Poisson loss. The bounds below "
                                 "describe a fit to such sequences instead, and not its run.");
}

static void say_best_bound(const bound_outcome *o, report *result) {
    const gembed_bounds *b = &o->bounds;
    if (why_uncovered(o)) report_paragraph(result, "%s.", why_uncovered(o));
    if (!b->best.applies && isfinite(b->loss_range))
        report_paragraph(result, "No bound applies: the counting bound needs a --loss other than softmax.");
    else if (!b->best.applies)
        report_paragraph(result, "No bound applies: this loss has no limit without a finite --radius.");
    else if (b->loss_range == 0)
        report_paragraph(result,
                         "Within this radius the loss is constant, so there is nothing to bound. Change "
                         "--radius or --threshold.");
    else if (b->best.vacuous)
        report_paragraph(
            result,
            "With %.15g sequences every proved bound is vacuous: the best (%s) is %s, and the loss only "
            "spans %.3g. That changes at about %s sequences.",
            b->samples, b->best_name, rounded_up(b->best.log10).text, b->loss_range,
            rounded_up(b->best.log10_samples_nonvacuous).text);
    else
        report_paragraph(
            result,
            "With %.15g sequences and %.10g%% confidence, the embedding that best fits the sample has a risk "
            "within %s "
            "of the least possible, on a loss that spans %.3g (the %s bound). No embedding in this "
            "radius has a risk more than %s above its loss on the sample.",
            b->samples, 100 * (1 - o->options->delta), rounded_up(b->best.log10).text, b->loss_range,
            b->best_name, rounded_up(b->best.log10_uniform_deviation).text);
    if (isfinite(b->best.log10_samples_for_target))
        report_paragraph(result, "%s sequences bring the best proved bound down to %g.",
                         rounded_up(b->best.log10_samples_for_target).text, o->options->target);
}

static void say_bound_table(const bound_outcome *o, report *result) {
    const bool has_target = !isnan(o->options->target);
    report_say(result, "\n%-9s  %11s  %11s  %13s%s\n", "bound", "excess risk", "deviation", "vacuous to M",
               has_target ? "   M for target" : "");
    for (size_t i = 0; i < BOUND_COUNT; i++) {
        const gembed_bound_value *bound = bound_at(&o->bounds, i);
        report_say(result, "%-9s  %11s  %11s  %13s", bound_names[i], rounded_up(bound->log10).text,
                   rounded_up(bound->log10_uniform_deviation).text,
                   rounded_up(bound->log10_samples_nonvacuous).text);
        if (has_target) report_say(result, "  %13s", rounded_up(bound->log10_samples_for_target).text);
        const char *verdict = !bound->applies ? "does not apply" : bound->vacuous ? "vacuous" : "";
        if (*verdict) report_say(result, "  %s", verdict);
        if (bound == &o->bounds.published) report_say(result, "%s not a guarantee", *verdict ? ";" : " ");
        report_say(result, "\n");
    }
}

static void say_nu(report *result, const char *name, gembed_nu nu, double closed_form) {
    if (nu.method == GEMBED_NU_NONE) return;
    report_say(result, "%-13s  %.6g (%s", name, nu.value, gembed_nu_method_name(nu.method));
    if (nu.method == GEMBED_NU_ITERATIVE) report_say(result, " upper end; at least %.6g", nu.lower);
    if (!isnan(closed_form)) report_say(result, "; Proposition 1 prints %.6g", closed_form);
    report_say(result, ")\n");
}

static void say_setting(const bound_outcome *o, report *result) {
    const gembed_train_options *setting = o->options->setting;
    const gembed_bounds *b = &o->bounds;
    report_say(result, "%-13s  %" PRIu64 " nodes, %" PRIu64 " %sedges\n", "graph", o->graph.nodes,
               o->graph.edges, o->graph.directed ? "directed " : "");
    report_say(result, "%-13s  %s, radius %g\n", "space", gembed_space_name(setting->space), b->radius);
    report_say(result, "%-13s  %s, power %d", "loss", loss_name(o->options), b->power);
    if (!isnan(b->temperature)) report_say(result, ", temperature %g", b->temperature);
    if (!isnan(b->threshold)) report_say(result, ", threshold %g", b->threshold);
    report_say(result, "\n%-13s  %s, %d positive, %d negative", "sampler",
               gembed_sampler_name(setting->sampler), b->positives, b->negatives);
    if (!isnan(b->alpha)) report_say(result, ", alpha %g", b->alpha);
    if (setting->noise_positive > 0 || setting->noise_negative > 0)
        report_say(result, ", noise %g and %g", setting->noise_positive, setting->noise_negative);
    report_say(result, "\n%-13s  %s", "device", b->device);
    if (o->has_model) report_say(result, " (certificate: %s)", o->risk.device);
    report_say(result, "\n");
}

void report_bounds(const bound_outcome *outcome, report *result) {
    const gembed_bounds *b = &outcome->bounds;
    add_values(outcome, result);
    if (outcome->has_model) say_certificate(outcome, result);
    say_best_bound(outcome, result);
    say_bound_table(outcome, result);
    report_say(result, "\n");
    say_nu(result, "nu_pos", b->nu_pos, b->proposition1_pos);
    say_nu(result, "nu_neg", b->nu_neg, b->proposition1_neg);
    say_nu(result, "metric nu_pos", b->metric_nu_pos, (double)NAN);
    say_nu(result, "metric nu_neg", b->metric_nu_neg, (double)NAN);
    say_setting(outcome, result);
}
