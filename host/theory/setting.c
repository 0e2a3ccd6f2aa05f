#include "theory/setting.h"

#include "backend/device.h"
#include "base/error.h"
#include "base/sized.h"
#include "methods/sgd/defaults.h"
#include "methods/sgd/options.h"
#include "model/model.h"

void gembed_bound_options_init(gembed_bound_options *options, size_t size) {
    const gembed_bound_options defaults = {.struct_size = sizeof defaults,
                                           .samples = (double)NAN,
                                           .delta = 0.05,
                                           .target = (double)NAN,
                                           .threads = GEMBED_DEFAULT};
    sized_init(options, size, &defaults);
}

void gembed_bound_setting_init(gembed_train_options *setting, size_t size) {
    gembed_train_options paper;
    gembed_train_options_init(&paper, sizeof paper);
    paper.sampler = GEMBED_SAMPLER_SIMPLE;
    paper.loss = GEMBED_LOSS_RAMP;
    paper.power = 2;
    paper.negatives = 1;
    sized_init(setting, size, &paper);
}

/* The flag of an option that changes the risk in a way that the theory lacks, or NULL. */
static const char *flag_outside_theory(const gembed_train_options *o) {
    for (const gembed_option *option = train_schema; option->name; option++)
        if (option->theory == GEMBED_THEORY_LACKS && option_is_set(option, o) &&
            option_value(option, o) != option->usual)
            return option->flag;
    return NULL;
}

bool theory_describes_run(const gembed_train_options *trained) {
    return trained->sampler != GEMBED_SAMPLER_AUTO && trained->loss != GEMBED_LOSS_POISSON &&
           !flag_outside_theory(trained);
}

/* Those options, and the ones that only steer the descent and so are no part of a risk. */
static void keep_to_theory(gembed_train_options *o) {
    for (const gembed_option *option = train_schema; option->name; option++)
        if (option->theory != GEMBED_THEORY_COVERS) option_store(option, o, option->default_value);
}

bool gembed_bound_setting_of_model(const gembed_model *model, gembed_train_options *setting, size_t size) {
    gembed_train_options judged = model->options;
    const bool by_errors = !theory_describes_run(&judged);
    keep_to_theory(&judged);
    if (by_errors) {
        judged.sampler = GEMBED_SAMPLER_SIMPLE;
        judged.loss = GEMBED_LOSS_RAMP;
        judged.threshold = judged.alpha = (double)NAN;
        judged.noise_positive = judged.noise_negative = 0;
        judged.fixed_samples = 0;
        judged.positives = judged.negatives = 1;
        judged.hard_negatives = 0;
    }
    sized_init(setting, size, &judged);
    return by_errors;
}

static gembed_status check_request(const gembed_bound_options *request, gembed_error *err) {
    if (!(request->delta > 0 && request->delta < 1))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--delta must be above 0 and below 1");
    if (request->samples < 1 || isinf(request->samples))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--samples must be finite and at least 1");
    if (request->target <= 0 || isinf(request->target))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--target must be finite and above 0");
    return GEMBED_OK;
}

static gembed_status refuse_outside_theory(const gembed_train_options *o, gembed_error *err) {
    const char *flag = o->preset != GEMBED_PRESET_NONE ? "preset" : flag_outside_theory(o);
    if (!flag) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "a bound cannot take --%s: the theory lacks it", flag);
}

static gembed_status import_model(const gembed_bound_options *request, gembed_train_options *model,
                                  gembed_error *err) {
    gembed_bound_setting_init(model, sizeof *model);
    gembed_status status = sized_import(model, request->setting, err);
    if (status == GEMBED_OK) status = refuse_outside_theory(model, err);
    if (status != GEMBED_OK) return status;
    keep_to_theory(model);
    if (model->sampler == GEMBED_SAMPLER_AUTO)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "a bound needs independent sequences: use --sampler simple or skipgram");
    if (model->sampler == GEMBED_SAMPLER_DEFAULT) model->sampler = GEMBED_SAMPLER_SIMPLE;
    if (request->zero_one) model->loss = GEMBED_LOSS_RAMP;
    if (model->loss == GEMBED_LOSS_POISSON)
        return FAILURE(
            err, GEMBED_ERROR_ARGUMENT,
            "a bound cannot take the Poisson loss, whose range is exponential: choose another --loss");
    status = options_check_ranges(train_schema, model, err);
    if (status != GEMBED_OK) return status;
    const space_traits *space = traits_of(model->space);
    /* Training limits the radius because of single precision, which plays no part here. */
    gembed_train_options limited = *model, unused;
    if (limited.radius > space->geometry->max_radius) limited.radius = space->geometry->max_radius;
    if (space->has_risk) return train_options_import(&limited, &unused, err);
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "a bound cannot take --space %s", space->name);
}

static gembed_status import_options(const gembed_bound_options *options, theory_setting *setting,
                                    gembed_error *err) {
    gembed_bound_options_init(&setting->request, sizeof setting->request);
    gembed_status status = sized_import(&setting->request, options, err);
    if (status == GEMBED_OK) status = check_request(&setting->request, err);
    if (status == GEMBED_OK) status = import_model(&setting->request, &setting->model, err);
    setting->request.setting = NULL;
    return status;
}

gembed_status gembed_bound_options_check(const gembed_bound_options *options, gembed_error *err) {
    theory_setting setting;
    device unused;
    gembed_status status = import_options(options, &setting, err);
    if (status != GEMBED_OK) return status;
    return device_choose(setting.request.device, setting.request.threads, false, NULL, &unused, err);
}

static gembed_status check_graph(const gembed_graph_info *graph, const gembed_train_options *model,
                                 gembed_error *err) {
    if (graph->edges == 0) return FAILURE(err, GEMBED_ERROR_INPUT, "the graph has no edges");
    const bool complete = graph->edges * (graph->directed ? 1 : 2) == graph->nodes * (graph->nodes - 1);
    if (complete && model->sampler == GEMBED_SAMPLER_SIMPLE && model->noise_negative == 0)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "every pair of nodes is an edge, so the simple sampler has no negatives; use "
                       "--sampler skipgram or --noise-neg");
    return GEMBED_OK;
}

gembed_status theory_setting_resolve(const gembed_bound_options *options, const gembed_graph_info *graph,
                                     theory_setting *setting, gembed_error *err) {
    gembed_status status = import_options(options, setting, err);
    if (status != GEMBED_OK) return status;
    gembed_bound_options *request = &setting->request;
    gembed_train_options *model = &setting->model;
    const double given_threshold = model->threshold;
    train_resolve_defaults(model, graph);
    if (request->zero_one) model->threshold = given_threshold;
    if (isnan(request->samples))
        request->samples = (double)(model->fixed_samples ? model->fixed_samples : graph->edges);
    setting->loss = (exact_loss){.kind = model->loss,
                                 .zero_one = request->zero_one,
                                 .squared = model->power == 2,
                                 .threshold = model->threshold,
                                 .temperature = model->temperature};
    return check_graph(graph, model, err);
}

interval dissimilarity_range(const theory_setting *setting, double radius) {
    if (traits_of(setting->model.space)->similarity) {
        /* With a bias u, the most is that of R^2 - u^2 + 2u. Training keeps each weight of `wips` within
         * 1. */
        const double bias = traits_of(setting->model.space)->biased ? fmin(1, radius) : 0;
        const double max = radius * radius + bias * (2 - bias);
        return (interval){-max, max};
    }
    const double diameter = fmin(2 * radius, geometry_of(setting->model.space)->diameter);
    return (interval){0, setting->loss.squared ? diameter * diameter : diameter};
}

interval slot_loss_range(const theory_setting *setting, double radius, bool is_positive) {
    if (isnan(setting->loss.threshold)) return (interval){0, 1};
    const interval delta = dissimilarity_range(setting, radius);
    const double near = exact_slot_loss(&setting->loss, delta.min, is_positive);
    const double far = exact_slot_loss(&setting->loss, delta.max, is_positive);
    return is_positive ? (interval){near, far} : (interval){far, near};
}

interval loss_range(const theory_setting *setting, double radius) {
    const double positives = setting->model.positives, negatives = setting->model.negatives;
    if (is_softmax(&setting->loss)) {
        const interval delta = dissimilarity_range(setting, radius);
        const double spread = (delta.max - delta.min) / setting->loss.temperature;
        return (interval){softplus(log(negatives) - spread), softplus(log(negatives) + spread)};
    }
    const interval positive = slot_loss_range(setting, radius, true);
    const interval negative = slot_loss_range(setting, radius, false);
    return (interval){positives * positive.min + negatives * negative.min,
                      positives * positive.max + negatives * negative.max};
}
