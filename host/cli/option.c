#include "cli/option.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static const double LARGEST_EXACT_INTEGER = 0x1p53;

static bool in_range(const cli_option *option, double value) {
    if (isinf(value)) return value > 0 && option->allow_infinity;
    if (option->max != 0 && value > option->max) return false;
    return option->above_min ? value > option->min : value >= option->min;
}

static bool parse_real(const char *text, double *value) {
    char *end = NULL;
    *value = strtod(text, &end);
    return end != text && !*end;
}

/* Digits, or a whole number written as 1e6 or 2.5e6. */
static bool parse_count(const char *text, uint64_t *count) {
    if (*text && !text[strspn(text, "0123456789")]) {
        errno = 0;
        *count = strtoull(text, NULL, 10);
        return errno == 0;
    }
    double value = 0;
    if (!parse_real(text, &value) || value < 0 || value > LARGEST_EXACT_INTEGER || value != floor(value))
        return false;
    *count = (uint64_t)value;
    return true;
}

/* As GNU tools take them: K and KiB are 1024, and KB is 1000. */
static bool parse_size(const char *text, uint64_t *bytes) {
    static const char prefixes[] = "KMGT";
    char *unit = NULL;
    double value = strtod(text, &unit);
    unit += *unit == ' ';
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL,
               *rest = unit + (prefix != NULL);
    const bool plain_bytes = strcasecmp(rest, "B") == 0;
    if (prefix) value *= pow(plain_bytes ? 1000 : 1024, (double)(prefix - prefixes + 1));
    if (!(value >= 1 && value <= LARGEST_EXACT_INTEGER)) return false;
    *bytes = (uint64_t)value;
    return !*rest || plain_bytes || (prefix && strcasecmp(rest, "iB") == 0);
}

static bool parse_choice(const cli_option *option, const char *text, int32_t *value) {
    for (*value = 0; option->choice_name(*value); ++*value)
        if (strcasecmp(text, option->choice_name(*value)) == 0) return true;
    return false;
}

static bool append_text(text_list *list, const char *text, int32_t mark) {
    if (list->count == MAX_REPEATS) return false;
    list->marks[list->count] = mark;
    list->items[list->count++] = text;
    return true;
}

static bool store_value(const cli_option *option, const char *text, void *member) {
    uint64_t count = 0;
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)member = true;
        break;
    case OPTION_CONSTANT:
        *(int32_t *)member = option->constant;
        break;
    case OPTION_TEXT:
        *(const char **)member = text;
        break;
    case OPTION_SECTION:
    case OPTION_OF_SCHEMA:
        return false;
    case OPTION_TEXT_LIST:
        return append_text(member, text, option->constant);
    case OPTION_CHOICE:
        return parse_choice(option, text, member);
    case OPTION_REAL:
        return parse_real(text, member) && in_range(option, *(double *)member);
    case OPTION_UINT64:
        return parse_count(text, member) && in_range(option, (double)*(uint64_t *)member);
    case OPTION_SIZE:
        return parse_size(text, member);
    case OPTION_INT32:
        if (!parse_count(text, &count) || count > INT32_MAX || !in_range(option, (double)count)) return false;
        *(int32_t *)member = (int32_t)count;
        break;
    }
    return true;
}

bool is_given(const cli_settings *settings, size_t offset) {
    for (size_t i = 0; i < settings->given_count; i++)
        if (settings->given[i] == offset) return true;
    return false;
}

/* Flags such as --header and --no-header set the same member, so its value tells which was given. */
static bool is_the_one_given(const cli_settings *settings, const cli_option *option) {
    return is_given(settings, option->offset) &&
           (option->kind != OPTION_CONSTANT ||
            *(const int32_t *)((const char *)settings + option->offset) == option->constant);
}

const cli_option *first_given(const cli_settings *settings, const option_group *const *groups) {
    for (; *groups; groups++)
        for (const cli_option *option = group_options(*groups); option->name; option++)
            if (is_the_one_given(settings, option)) return option;
    return NULL;
}

gembed_status option_apply(const cli_option *option, const char *text, cli_settings *settings,
                           gembed_error *err) {
    void *member = (char *)settings + option->offset;
    const bool repeated = is_given(settings, option->offset), single = option->kind == OPTION_TEXT;
    if (!repeated) settings->given[settings->given_count++] = option->offset;
    if (option->file && single && repeated && strcmp(*(const char **)member, text) != 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--%s takes one file, and was given both %.200s and %.200s", option->name,
                       *(const char **)member, text);
    if (store_value(option, text, member)) {
        if (option->file == FILE_READ && !(single && repeated))
            settings->inputs[settings->input_count++] = text;
        return GEMBED_OK;
    }
    if (option->kind == OPTION_TEXT_LIST)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--%s can be given %d times at most", option->name,
                       MAX_REPEATS);
    char expected[OPTION_TEXT_BYTES];
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--%s: expected %s, got \"%.200s\"", option->name,
                   option_expects(option, expected), text);
}

static const char *list_choices(const cli_option *option, char text[OPTION_TEXT_BYTES]) {
    size_t at = 0;
    for (int32_t i = 0; option->choice_name(i) && at < OPTION_TEXT_BYTES; i++) {
        const char *joint = i == 0 ? "" : option->choice_name(i + 1) ? ", " : " or ";
        at += snprintf(text + at, OPTION_TEXT_BYTES - at, "%s%s", joint, option->choice_name(i));
    }
    return text;
}

const char *option_expects(const cli_option *option, char text[OPTION_TEXT_BYTES]) {
    if (option->kind == OPTION_CHOICE) return list_choices(option, text);
    if (option->kind == OPTION_SIZE) return "bytes, or a size such as 512M or 1.5G";
    const char *noun = option->kind == OPTION_REAL ? "a number" : "an integer";
    double max = option->kind == OPTION_INT32 && option->max == 0 ? INT32_MAX : option->max;
    if (max != 0)
        snprintf(text, OPTION_TEXT_BYTES,
                 option->above_min ? "%s above %.15g and up to %.15g%s" : "%s from %.15g to %.15g%s", noun,
                 option->min, max, option->allow_infinity ? ", or inf" : "");
    else
        snprintf(text, OPTION_TEXT_BYTES, "%s %s %.15g%s", noun, option->above_min ? "above" : "of at least",
                 option->min, option->allow_infinity ? ", or inf" : "");
    return text;
}

const char *option_default(const cli_option *option, char text[OPTION_TEXT_BYTES]) {
    if (option->automatic) return option->automatic;
    cli_settings defaults = default_settings();
    const void *member = (const char *)&defaults + option->offset;
    const char *shown = NULL;
    if (option->kind == OPTION_TEXT) shown = *(const char *const *)member;
    if (option->kind == OPTION_CHOICE) shown = option->choice_name(*(const int32_t *)member);
    text[0] = '\0';
    if (option->kind == OPTION_REAL && !isnan(*(const double *)member))
        snprintf(text, OPTION_TEXT_BYTES, "%g", *(const double *)member);
    if (option->kind == OPTION_INT32 && *(const int32_t *)member != GEMBED_DEFAULT)
        snprintf(text, OPTION_TEXT_BYTES, "%" PRId32, *(const int32_t *)member);
    if (option->kind == OPTION_UINT64 && in_range(option, (double)*(const uint64_t *)member))
        snprintf(text, OPTION_TEXT_BYTES, "%" PRIu64, *(const uint64_t *)member);
    return shown ? shown : text[0] ? text : NULL;
}
