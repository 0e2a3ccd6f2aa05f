/* The options of training, each declared once. docs/contributing.md shows how to add one. */
#ifndef GEMBED_SCHEMA_OPTIONS_H
#define GEMBED_SCHEMA_OPTIONS_H

#include <math.h>

#include "gembed/options.h"

enum { DEFAULT_NEGATIVES = 15 };

/* Each ends with a row that has no name. */
extern const gembed_option train_schema[], encoder_schema[];

static inline bool method_takes(gembed_method method, const gembed_option *option) {
    return option->methods >> method & 1;
}

static inline bool is_model_key(const gembed_option *option) {
    return option->recording == GEMBED_RECORDED_IF_UNUSUAL || option->recording == GEMBED_RECORDED_ALWAYS;
}

/* A pointer counts as 0 or 1. */
double option_value(const gembed_option *option, const void *options);
void option_store(const gembed_option *option, void *options, double value);

/* Whether it is neither at its default nor left to be chosen. */
bool option_is_set(const gembed_option *option, const void *options);

gembed_status options_check_ranges(const gembed_option *schema, const void *options, gembed_error *err);
gembed_status option_check_range(const gembed_option *option, const void *options, gembed_error *err);

static inline void fill_integer(int32_t *option, int32_t value) {
    if (*option == GEMBED_DEFAULT) *option = value;
}

static inline void fill_real(double *option, double value) {
    if (isnan(*option)) *option = value;
}

#endif
