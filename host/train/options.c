#include "train/options.h"

#include <math.h>

#include "backend/device.h"
#include "base/error.h"
#include "base/sized.h"
#include "train/warm_start.h"

/* Past this, single precision cannot tell neighbouring points apart. */
static const double max_hyperbolic_radius = 16.0;
static const uint64_t max_fixed_samples = (uint64_t)1 << 53;

#define NAME_IN(names, value)                                                                                \
    ((value) >= 0 && (size_t)(value) < sizeof(names) / sizeof *(names) ? (names)[value] : NULL)

const char *gembed_space_name(int32_t space) {
    static const char *const names[] = {"hyperbolic", "euclidean", "sphere", "inner", "sips", "ipds", "wips"};
    return NAME_IN(names, space);
}

const char *gembed_loss_name(int32_t loss) {
    static const char *const names[] = {"softmax", "logistic", "sigmoid", "hinge", "ramp", "poisson"};
    return NAME_IN(names, loss);
}

const char *gembed_sampler_name(int32_t sampler) {
    static const char *const names[] = {"auto", "simple", "skipgram"};
    return NAME_IN(names, sampler);
}

const char *gembed_preset_name(int32_t preset) {
    static const char *const names[] = {"line", "deepwalk", "node2vec"};
    return NAME_IN(names, preset);
}

void gembed_train_options_init(gembed_train_options *options, size_t size) {
    const gembed_train_options defaults = {.struct_size = sizeof defaults,
                                           .space = GEMBED_SPACE_HYPERBOLIC,
                                           .dim = 10,
                                           .radius = (double)NAN,
                                           .loss = GEMBED_LOSS_SOFTMAX,
                                           .power = GEMBED_DEFAULT,
                                           .temperature = (double)NAN,
                                           .threshold = (double)NAN,
                                           .sampler = GEMBED_SAMPLER_DEFAULT,
                                           .positives = 1,
                                           .negatives = DEFAULT_NEGATIVES,
                                           .hard_negatives = GEMBED_DEFAULT,
                                           .alpha = (double)NAN,
                                           .epochs = (double)NAN,
                                           .learning_rate = (double)NAN,
                                           .threads = GEMBED_DEFAULT,
                                           .in_flight = GEMBED_DEFAULT,
                                           .p = (double)NAN,
                                           .q = (double)NAN,
                                           .negative_weight = (double)NAN,
                                           .weight_decay = (double)NAN,
                                           .warm_up = (double)NAN,
                                           .window = GEMBED_DEFAULT,
                                           .negative_dims = GEMBED_DEFAULT,
                                           .shared_negatives = GEMBED_DEFAULT,
                                           .preset = GEMBED_PRESET_NONE};
    sized_init(options, size, &defaults);
}

gembed_sampler train_options_sampler(const gembed_train_options *options) {
    if (options->sampler != GEMBED_SAMPLER_DEFAULT) return options->sampler;
    return options->fixed_samples ? GEMBED_SAMPLER_SIMPLE : GEMBED_SAMPLER_AUTO;
}

bool train_options_may_walk(const gembed_train_options *options) {
    return train_options_sampler(options) != GEMBED_SAMPLER_SIMPLE && !options->fixed_samples &&
           !(options->noise_positive > 0);
}

/* NaN, which is in every range, where the option is left to its default. */
static double given(int32_t value) {
    return value == GEMBED_DEFAULT ? (double)NAN : value;
}

static gembed_status check_ranges(const gembed_train_options *o, gembed_error *err) {
    const struct {
        const char *flag;
        double value, least, most;
    } ranges[] = {{"dim", o->dim, 1, GEMBED_MAX_DIM},
                  {"negative-dims", given(o->negative_dims), 0, o->dim},
                  {"radius", o->radius == (double)INFINITY ? 1 : o->radius, 1e-3, 1e9},
                  {"power", given(o->power), 1, 2},
                  {"temperature", o->temperature, 1e-12, 1e9},
                  {"threshold", o->threshold, -1e9, 1e9},
                  {"positives", given(o->positives), 1, GEMBED_MAX_POSITIVES},
                  {"negatives", given(o->negatives), 1, GEMBED_MAX_NEGATIVES},
                  {"hard-negatives", given(o->hard_negatives), 0,
                   o->negatives == GEMBED_DEFAULT ? DEFAULT_NEGATIVES : o->negatives},
                  {"alpha", o->alpha, 0, 100},
                  {"noise-pos", o->noise_positive, 0, 1},
                  {"noise-neg", o->noise_negative, 0, 1},
                  {"epochs", o->epochs, 1e-9, 1e12},
                  {"lr", o->learning_rate, 1e-12, 1e6},
                  {"window", given(o->window), 1, GEMBED_MAX_WINDOW},
                  {"shared-negatives", given(o->shared_negatives), 1, GEMBED_MAX_SHARED_NEGATIVES},
                  {"p", o->p, 0.01, 100},
                  {"q", o->q, 0.01, 100},
                  {"negative-weight", o->negative_weight, 1e-6, 1e6},
                  {"weight-decay", o->weight_decay, 0, 1e3},
                  {"warm-up", o->warm_up, 0, 0.4},
                  {"in-flight", given(o->in_flight), 1, INT32_MAX}};
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        if (ranges[i].value < ranges[i].least || ranges[i].value > ranges[i].most)
            return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--%s must be from %.10g to %.10g, not %.10g",
                           ranges[i].flag, ranges[i].least, ranges[i].most, ranges[i].value);
    return GEMBED_OK;
}

static bool differs_from_one(double option) {
    return !isnan(option) && option != 1;
}

/* An option that would have no effect is refused, since whoever gave it expects one. */
static gembed_status check_combination(const gembed_train_options *o, gembed_error *err) {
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
        {!gembed_space_name(o->space), "unknown space"},
        {!gembed_loss_name(o->loss), "unknown loss"},
        {!gembed_sampler_name(sampler), "unknown sampler"},
        {o->space == GEMBED_SPACE_HYPERBOLIC && o->radius > max_hyperbolic_radius,
         "--radius is at most 16 in hyperbolic space: past that, single precision loses the distances"},
        {o->space == GEMBED_SPACE_SIPS && o->dim < 2,
         "--space sips needs --dim 2 or more: its last number is the bias"},
        {o->negative_dims > 0 && o->space != GEMBED_SPACE_IPDS, "--negative-dims needs --space ipds"},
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
        {o->preset != GEMBED_PRESET_NONE && !gembed_preset_name(o->preset), "unknown preset"},
        {walks && !train_options_may_walk(o), "walks (--window, deepwalk, node2vec) need --sampler auto or "
                                              "skipgram, without --samples or --noise-pos"},
        {(differs_from_one(o->p) || differs_from_one(o->q)) && !walks && !follows_walks,
         "--p and --q need walks: give --window 2 or more"},
        {differs_from_one(o->negative_weight) && sampler != GEMBED_SAMPLER_SKIPGRAM,
         "--negative-weight needs --sampler skipgram"},
        {o->shared_negatives > 1 && (sampler != GEMBED_SAMPLER_SKIPGRAM || o->fixed_samples),
         "--shared-negatives needs --sampler skipgram, without --samples"},
        {o->shared_negatives > 1 && (o->shared_negatives & (o->shared_negatives - 1)) != 0,
         "--shared-negatives must be 1, 2, 4, 8, 16, 32 or 64"},
        {o->weight_decay > 0 && (o->space != GEMBED_SPACE_INNER || isfinite(o->radius) || simple),
         "--weight-decay takes the place of --radius, for --space inner with --sampler auto or skipgram"},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (rules[i].broken) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s", rules[i].message);
    return GEMBED_OK;
}

gembed_status train_options_import(const gembed_train_options *theirs, gembed_train_options *options,
                                   gembed_error *err) {
    gembed_train_options_init(options, sizeof *options);
    gembed_status status = sized_import(options, theirs, err);
    if (status == GEMBED_OK) status = check_ranges(options, err);
    if (status == GEMBED_OK) status = check_combination(options, err);
    return status == GEMBED_OK ? warm_start_check(options, err) : status;
}

gembed_status gembed_train_options_check(const gembed_train_options *options, gembed_error *err) {
    gembed_train_options checked;
    device unused;
    gembed_status status = train_options_import(options, &checked, err);
    return status == GEMBED_OK ? device_choose(checked.device, checked.threads, false, NULL, &unused, err)
                               : status;
}
