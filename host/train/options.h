#ifndef GEMBED_TRAIN_OPTIONS_H
#define GEMBED_TRAIN_OPTIONS_H

#include <math.h>

#include "gembed/train.h"

enum { DEFAULT_NEGATIVES = 15 };

/* As many of `negatives` as `count` is of the default number, to the nearest. */
static inline int32_t share_of_negatives(int32_t count, int32_t negatives) {
    return (count * negatives + DEFAULT_NEGATIVES / 2) / DEFAULT_NEGATIVES;
}

static inline void fill_integer(int32_t *option, int32_t value) {
    if (*option == GEMBED_DEFAULT) *option = value;
}

static inline void fill_real(double *option, double value) {
    if (isnan(*option)) *option = value;
}

static inline double epoch_steps(const gembed_train_options *options, uint64_t edges) {
    return (double)(options->fixed_samples ? options->fixed_samples : edges);
}

/* Copies a caller's options (the defaults if NULL) and checks all but the device. */
gembed_status train_options_import(const gembed_train_options *theirs, gembed_train_options *options,
                                   gembed_error *err);

/* The sampler that checked options mean. */
gembed_sampler train_options_sampler(const gembed_train_options *options);

/* Whether the sampler and its options allow walks. */
bool train_options_may_walk(const gembed_train_options *options);

#endif
