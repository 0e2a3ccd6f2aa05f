#ifndef GEMBED_METHODS_SGD_OPTIONS_H
#define GEMBED_METHODS_SGD_OPTIONS_H

#include <math.h>

#include "schema/options.h"

/* As many of `negatives` as `count` is of the default number, to the nearest. */
static inline int32_t share_of_negatives(int32_t count, int32_t negatives) {
    return (count * negatives + DEFAULT_NEGATIVES / 2) / DEFAULT_NEGATIVES;
}

static inline bool differs_from_one(double option) {
    return !isnan(option) && option != 1;
}

/* A triple is trained from both ends. */
static inline double epoch_steps(const gembed_train_options *options, uint64_t edges) {
    return (double)(options->fixed_samples ? options->fixed_samples : options->relations ? 2 * edges : edges);
}

/* Copies a caller's options (the defaults if NULL) and checks all but the device. */
gembed_status train_options_import(const gembed_train_options *theirs, gembed_train_options *options,
                                   gembed_error *err);

/* The sampler that checked options mean. */
gembed_sampler train_options_sampler(const gembed_train_options *options);

/* Whether the sampler and its options allow walks. */
bool train_options_may_walk(const gembed_train_options *options);

#endif
