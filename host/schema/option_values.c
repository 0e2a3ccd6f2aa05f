/* Reads, sets and checks a struct of options by its schema. */
#include <string.h>

#include "base/error.h"
#include "base/sized.h"
#include "schema/options.h"

const gembed_option *gembed_option_at(gembed_option_set set, size_t index) {
    if (set != GEMBED_OPTIONS_TRAIN && set != GEMBED_OPTIONS_ENCODER) return NULL;
    const gembed_option *option = set == GEMBED_OPTIONS_TRAIN ? train_schema : encoder_schema;
    for (; option->name && index > 0; index--) option++;
    return option->name ? option : NULL;
}

const gembed_option *gembed_option_find(gembed_option_set set, const char *name) {
    for (const gembed_option *option = gembed_option_at(set, 0); option && option->name; option++)
        if (strcmp(option->name, name) == 0) return option;
    return NULL;
}

static bool is_int32(const gembed_option *option) {
    return option->type == GEMBED_OPTION_INT32 || option->type == GEMBED_OPTION_CHOICE;
}

static bool is_pointer(const gembed_option *option) {
    return option->type == GEMBED_OPTION_TEXT || option->type == GEMBED_OPTION_MODEL;
}

void gembed_option_copy(const gembed_option *option, void *to, const void *from) {
    const size_t bytes = option->type == GEMBED_OPTION_BOOL ? sizeof(bool)
                         : is_int32(option)                 ? sizeof(int32_t)
                         : is_pointer(option)               ? sizeof(void *)
                                                            : sizeof(uint64_t);
    memmove((char *)to + option->offset, (const char *)from + option->offset, bytes);
}

double option_value(const gembed_option *option, const void *options) {
    const void *member = (const char *)options + option->offset;
    if (option->type == GEMBED_OPTION_BOOL) return *(const bool *)member;
    if (option->type == GEMBED_OPTION_REAL) return *(const double *)member;
    if (is_pointer(option)) return *(const void *const *)member != NULL;
    return is_int32(option) ? *(const int32_t *)member : (double)*(const uint64_t *)member;
}

void option_store(const gembed_option *option, void *options, double value) {
    void *member = (char *)options + option->offset;
    if (option->type == GEMBED_OPTION_BOOL)
        *(bool *)member = value != 0;
    else if (option->type == GEMBED_OPTION_REAL)
        *(double *)member = value;
    else if (is_pointer(option))
        *(void **)member = NULL;
    else if (is_int32(option))
        *(int32_t *)member = isnan(value) ? GEMBED_DEFAULT : (int32_t)value;
    else
        *(uint64_t *)member = (uint64_t)value;
}

bool option_is_set(const gembed_option *option, const void *options) {
    const double value = option_value(option, options);
    return !isnan(value) && value != option->default_value && !(is_int32(option) && value == GEMBED_DEFAULT);
}

gembed_status option_check_range(const gembed_option *option, const void *options, gembed_error *err) {
    const double value = option_value(option, options);
    if (option->choice_name && !option->choice_name((int32_t)value) &&
        (option_is_set(option, options) || !isnan(option->default_value)))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "unknown %s", option->name);
    if (option->max == 0 || !option_is_set(option, options)) return GEMBED_OK;
    if (value >= option->min && (value <= option->max || (isinf(value) && option->allow_infinity)))
        return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--%s must be from %.10g to %.10g, not %.10g", option->flag,
                   option->min, option->max, value);
}

gembed_status options_check_ranges(const gembed_option *schema, const void *options, gembed_error *err) {
    gembed_status status = GEMBED_OK;
    for (; status == GEMBED_OK && schema->name; schema++) status = option_check_range(schema, options, err);
    return status;
}

static void set_defaults(const gembed_option *schema, void *options) {
    for (; schema->name; schema++) option_store(schema, options, schema->default_value);
}

void gembed_train_options_init(gembed_train_options *options, size_t size) {
    gembed_train_options defaults = {.struct_size = sizeof defaults};
    set_defaults(train_schema, &defaults);
    sized_init(options, size, &defaults);
}

void gembed_encoder_options_init(gembed_encoder_options *options, size_t size) {
    gembed_encoder_options defaults = {.struct_size = sizeof defaults, .hidden_units = {256}};
    set_defaults(encoder_schema, &defaults);
    sized_init(options, size, &defaults);
}
