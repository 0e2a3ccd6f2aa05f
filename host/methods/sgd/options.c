#include "methods/sgd/options.h"

#include <math.h>
#include <string.h>

#include "backend/device.h"
#include "base/error.h"
#include "base/sized.h"
#include "common/bf16.h"
#include "methods/sgd/defaults.h"
#include "methods/sgd/relation_options.h"
#include "methods/sgd/warm_start.h"

static const uint64_t max_fixed_samples = (uint64_t)1 << 53;

gembed_sampler train_options_sampler(const gembed_train_options *options) {
    if (options->sampler != GEMBED_SAMPLER_DEFAULT) return options->sampler;
    return options->fixed_samples ? GEMBED_SAMPLER_SIMPLE : GEMBED_SAMPLER_AUTO;
}

bool train_options_may_walk(const gembed_train_options *options) {
    return train_options_sampler(options) != GEMBED_SAMPLER_SIMPLE && !options->fixed_samples &&
           !(options->noise_positive > 0);
}

/* Checks an option whose range ends at another's value. */
static gembed_status check_up_to(const gembed_train_options *o, const char *name, double max,
                                 gembed_error *err) {
    gembed_option narrowed = *gembed_option_find(GEMBED_OPTIONS_TRAIN, name);
    narrowed.max = max;
    return option_check_range(&narrowed, o, err);
}

static gembed_status check_ranges(const gembed_train_options *o, gembed_error *err) {
    if (o->dim == GEMBED_DEFAULT)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--dim must be from 1 to %d, not -1", GEMBED_MAX_DIM);
    gembed_status status = options_check_ranges(train_schema, o, err);
    if (status == GEMBED_OK) status = check_up_to(o, "negative_dims", o->dim, err);
    const int32_t negatives = o->negatives == GEMBED_DEFAULT ? DEFAULT_NEGATIVES : o->negatives;
    return status == GEMBED_OK ? check_up_to(o, "hard_negatives", negatives, err) : status;
}

static gembed_status check_space(const gembed_train_options *o, gembed_error *err) {
    const space_traits *space = traits_of(o->space);
    if (o->radius > space->geometry->max_radius)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--radius is at most %g %s: past that, single precision loses the distances",
                       space->geometry->max_radius, space->phrase);
    if (space->biased && o->dim < 2)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--space %s needs --dim 2 or more: its last number is the bias", space->name);
    return GEMBED_OK;
}

/* An option that would have no effect is refused, since whoever gave it expects one. */
static gembed_status check_combination(const gembed_train_options *o, gembed_error *err) {
    const space_traits *space = traits_of(o->space);
    const gembed_sampler sampler = train_options_sampler(o);
    const bool tuned = sampler == GEMBED_SAMPLER_AUTO, simple = sampler == GEMBED_SAMPLER_SIMPLE;
    const bool softmax = o->loss == GEMBED_LOSS_SOFTMAX;
    const bool walks = o->window == GEMBED_DEFAULT
                           ? o->preset == GEMBED_PRESET_DEEPWALK || o->preset == GEMBED_PRESET_NODE2VEC
                           : o->window > 1;
    const bool follows_walks = o->window == GEMBED_DEFAULT && o->init && o->init->options.window > 1;
    const struct {
        bool broken;
        const char *message;
    } rules[] = {
        {o->negative_dims > 0 && !space->indefinite, "--negative-dims needs --space ipds"},
        {o->guarantee && o->task != GEMBED_TASK_LINKS, "--guarantee needs --task links"},
        {o->task == GEMBED_TASK_LINKS && o->init,
         "--task links cannot start from a model, which has seen the edges that it would hold out"},
        {o->task != GEMBED_TASK_NONE && o->task != GEMBED_TASK_CLASSES && o->propagate,
         "--propagate suits classes, and would spoil the vectors for another --task"},
        {o->start == GEMBED_START_RADIAL &&
             (!curves_negatively(o->space) || o->dim < 2 || o->init || o->context),
         "--start radial needs hyperbolic space of 2 or more dimensions, without --init or --context"},
        {o->fixed_samples > max_fixed_samples, "--samples is at most 2^53"},
        {o->fixed_samples && tuned,
         "--samples needs independent sequences: use --sampler simple or skipgram, or "
         "set the length of the run with --epochs"},
        {o->positives > 1 && !simple, "--positives above 1 needs --sampler simple"},
        {o->positives > 1 && softmax,
         "softmax takes one positive pair: drop --positives or choose another --loss"},
        {!isnan(o->threshold) && softmax,
         "softmax has no threshold: drop --threshold or choose another --loss"},
        {o->hard_negatives > 0 && !tuned, "--hard-negatives needs --sampler auto"},
        {!isnan(o->alpha) && sampler != GEMBED_SAMPLER_SKIPGRAM, "--alpha needs --sampler skipgram"},
        {o->noise_positive > 0 && tuned, "--noise-pos needs --sampler simple or skipgram"},
        {o->noise_negative > 0 && !simple, "--noise-neg needs --sampler simple"},
        {walks && !train_options_may_walk(o), "walks (--window, deepwalk, node2vec) need --sampler auto or "
                                              "skipgram, without --samples or --noise-pos"},
        {(differs_from_one(o->p) || differs_from_one(o->q)) && !walks && !follows_walks,
         "--p and --q need walks: give --window 2 or more"},
        {differs_from_one(o->negative_weight) && sampler != GEMBED_SAMPLER_SKIPGRAM,
         "--negative-weight needs --sampler skipgram"},
        {o->shared_negatives > 1 && !o->relations && (sampler != GEMBED_SAMPLER_SKIPGRAM || o->fixed_samples),
         "--shared-negatives needs --sampler skipgram, without --samples"},
        {o->shared_negatives > 1 && (o->shared_negatives & (o->shared_negatives - 1)) != 0,
         "--shared-negatives must be 1, 2, 4, 8, 16, 32 or 64"},
        {o->weight_decay > 0 && !o->relations && (!space->decays || isfinite(o->radius) || simple),
         "--weight-decay takes the place of --radius, for --space inner with --sampler auto or skipgram"},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (rules[i].broken) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s", rules[i].message);
    return GEMBED_OK;
}

/* Only the presets' kernels on a GPU hold such rows, and no other job is trained in float32 in their
 * place. */
static gembed_status check_bf16(const gembed_train_options *o, gembed_error *err) {
    const bool unbounded = isnan(o->radius) ? preset_applies(o) || o->weight_decay > 0 : isinf(o->radius);
    const struct {
        bool broken;
        const char *message;
    } rules[] = {
        {o->space != GEMBED_SPACE_INNER, "needs --space inner, as in a --preset"},
        {train_options_sampler(o) != GEMBED_SAMPLER_SKIPGRAM, "needs --sampler skipgram, as in a --preset"},
        {o->loss != GEMBED_LOSS_LOGISTIC, "needs --loss logistic, as in a --preset"},
        {o->negatives != BF16_FEW_NEGATIVES && o->negatives != BF16_MANY_NEGATIVES,
         "needs --negatives 1 or 5"},
        {o->dim > BF16_MAX_WIDTH, "needs --dim 128 or less"},
        {o->init != NULL, "does not work with --init"},
        {!unbounded, "needs --radius inf, as in a --preset"},
        {o->deterministic, "does not work with --deterministic"},
        {o->device && strcmp(o->device, "cpu") == 0, "needs a GPU, and does not work with --device cpu"},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (rules[i].broken)
            return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--precision bf16 %s", rules[i].message);
    return GEMBED_OK;
}

/* In place of `auto`, which might take the CPU. */
static gembed_status insist_on_gpu(gembed_train_options *o, gembed_error *err) {
    gembed_error cause;
    o->device = "cuda";
    if (gembed_cuda_device_count(&cause) > 0) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_DEVICE, "--precision bf16 needs a GPU: %s", cause.message);
}

gembed_status train_options_import(const gembed_train_options *theirs, gembed_train_options *options,
                                   gembed_error *err) {
    gembed_train_options_init(options, sizeof *options);
    gembed_status status = sized_import(options, theirs, err);
    if (status == GEMBED_OK) status = check_ranges(options, err);
    if (status == GEMBED_OK && options->relations) status = relations_check(options, err);
    if (status == GEMBED_OK) status = check_space(options, err);
    if (status == GEMBED_OK) status = check_combination(options, err);
    const bool bf16 = options->precision == GEMBED_PRECISION_BF16;
    if (status == GEMBED_OK && bf16) status = check_bf16(options, err);
    if (status == GEMBED_OK && bf16 && device_is_auto(options->device)) status = insist_on_gpu(options, err);
    return status == GEMBED_OK ? warm_start_check(options, err) : status;
}

gembed_status gembed_train_options_check(const gembed_train_options *options, gembed_error *err) {
    gembed_train_options checked;
    device unused;
    gembed_status status = train_options_import(options, &checked, err);
    return status == GEMBED_OK ? device_choose(checked.device, checked.threads, false, NULL, &unused, err)
                               : status;
}
