#include "cli/report.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/strings.h"

enum { PROSE_COLUMNS = 79 };

static void add(report *result, const char *key, json_t *value) {
    if (!result->values) result->values = json_object();
    if (json_object_set_new(result->values, key, value) != 0) result->incomplete = true;
}

void report_flag(report *result, const char *key, bool value) {
    add(result, key, json_boolean(value));
}

/* Only a seed can be too large for Jansson's integers. As a string it keeps its digits. */
void report_count(report *result, const char *key, uint64_t value) {
    add(result, key, value <= INT64_MAX ? json_integer((json_int_t)value) : json_sprintf("%" PRIu64, value));
}

void report_count_if_any(report *result, const char *key, uint64_t value) {
    if (value)
        report_count(result, key, value);
    else
        add(result, key, json_null());
}

void report_real(report *result, const char *key, double value) {
    add(result, key, isfinite(value) ? json_real(value) : json_null());
}

/* Text comes from drivers and file names too, so it is made one line of UTF-8 as messages are. */
void report_text(report *result, const char *key, const char *text) {
    gembed_error line;
    if (text) error_set(&line, "%s", text);
    add(result, key, text ? json_string(line.message) : json_null());
}

void report_list(report *result, const char *key) {
    if (!json_object_get(result->values, key)) add(result, key, json_array());
}

void report_append(report *result, const char *key, report *item) {
    report_list(result, key);
    if (item->incomplete || json_array_append(json_object_get(result->values, key), item->values) != 0)
        result->incomplete = true;
    report_free(item);
}

void report_nest(report *result, const char *key, report *item) {
    add(result, key, item->values ? json_incref(item->values) : json_null());
    if (item->incomplete) result->incomplete = true;
    report_free(item);
}

/* Returns where the added text starts, or NULL. */
__attribute__((format(printf, 2, 0))) static char *add_prose(report *result, const char *format,
                                                             va_list arguments) {
    const size_t length = result->prose_length;
    char *added = NULL;
    const int added_length = vasprintf(&added, format, arguments);
    char *prose = added_length < 0 ? NULL : realloc(result->prose, length + (size_t)added_length + 1);
    if (prose) {
        result->prose = prose;
        result->prose_length += (size_t)added_length;
        memcpy(prose + length, added, (size_t)added_length + 1);
    } else {
        result->incomplete = true;
    }
    if (added_length >= 0) free(added);
    return prose ? prose + length : NULL;
}

void report_say(report *result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_prose(result, format, arguments);
    va_end(arguments);
}

void report_paragraph(report *result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = add_prose(result, format, arguments);
    va_end(arguments);
    while (line && strlen(line) > PROSE_COLUMNS) {
        line = memrchr(line, ' ', PROSE_COLUMNS + 1);
        if (line) *line++ = '\n';
    }
    report_say(result, "\n");
}

/* `count` numbers under `key`, or null for NULL. */
static void add_floats(report *result, const char *key, const float *values, size_t count) {
    json_t *list = values ? json_array() : json_null();
    for (size_t i = 0; values && i < count; i++)
        if (json_array_append_new(list, json_real((double)values[i])) != 0) result->incomplete = true;
    add(result, key, list);
}

void report_counts(report *result, const char *key, const uint32_t *values, size_t count) {
    add(result, key, json_array());
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(json_object_get(result->values, key), json_integer(values[i])) != 0)
            result->incomplete = true;
}

void report_reals(report *result, const char *key, const double *values, size_t count) {
    add(result, key, values ? json_array() : json_null());
    for (size_t i = 0; values && i < count; i++)
        if (json_array_append_new(json_object_get(result->values, key), json_real(values[i])) != 0)
            result->incomplete = true;
}

void report_views(report *result, const gembed_model *model) {
    gembed_view_info info = {.struct_size = sizeof info};
    gembed_model_describe_view(model, 0, &info);
    report_count(result, "free_nodes", info.nodes);
    report_list(result, "views");
    for (uint32_t view = 1; gembed_model_describe_view(model, view, &info); view++) {
        report item = {0};
        report_count(&item, "view", view);
        report_count(&item, "nodes", info.nodes);
        report_count(&item, "features", info.features);
        report_counts(&item, "hidden", info.hidden_units, info.hidden_layers);
        report_flag(&item, "centred", info.centred);
        report_flag(&item, "scaled", info.scaled);
        report_flag(&item, "unit_rows", info.unit_rows);
        report_append(result, "views", &item);
    }
}

void report_spectrum(report *result, const gembed_model *model) {
    gembed_train_options options;
    gembed_model_options(model, &options, sizeof options);
    report_real(result, "gamma", gembed_model_gamma(model));
    report_reals(result, "eigenvalues", gembed_model_eigenvalues(model), (size_t)options.dim);
}

static void report_option(report *result, const gembed_option *option, const gembed_train_options *options,
                          gembed_method method) {
    const char *key =
        strcmp(option->name, "loss") == 0 ? "loss_function" : option->name; /* "loss" is its value */
    const void *member = (const char *)options + option->offset;
    const bool recorded = method != GEMBED_METHOD_CDMCA || option->methods >> method & 1 ||
                          option->recording == GEMBED_RECORDED_AS_TENSOR;
    if (!recorded || (option->has_effect && !option->has_effect(options)))
        report_text(result, key, NULL);
    else if (option->type == GEMBED_OPTION_BOOL)
        report_flag(result, key, *(const bool *)member);
    else if (option->type == GEMBED_OPTION_CHOICE)
        report_text(result, key, option->choice_name(*(const int32_t *)member));
    else if (option->type == GEMBED_OPTION_REAL)
        report_real(result, key, *(const double *)member);
    else
        report_count(result, key,
                     option->type == GEMBED_OPTION_INT32 ? (uint64_t) * (const int32_t *)member
                                                         : *(const uint64_t *)member);
}

void report_model_options(report *result, const gembed_model *model) {
    /* These keep the places that they had in release 0.1.0, and any other follows them. */
    static const char *const first_keys[] = {"method",
                                             "preset",
                                             "space",
                                             "dim",
                                             "negative_dims",
                                             "lambda",
                                             "radius",
                                             "context",
                                             "loss_function",
                                             "power",
                                             "temperature",
                                             "threshold",
                                             "sampler",
                                             "positives",
                                             "negatives",
                                             "hard_negatives",
                                             "alpha",
                                             "noise_positive",
                                             "noise_negative",
                                             "window",
                                             "p",
                                             "q",
                                             "negative_weight",
                                             "shared_negatives",
                                             "fixed_samples",
                                             "epochs",
                                             "learning_rate",
                                             "warm_up",
                                             "weight_decay",
                                             "seed"};
    for (size_t i = 0; i < sizeof first_keys / sizeof *first_keys; i++)
        report_text(result, first_keys[i], NULL);
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(model, &info);
    gembed_train_options options;
    gembed_model_options(model, &options, sizeof options);
    report_text(result, "method", gembed_method_name(info.method));
    add_floats(result, "lambda", gembed_model_lambda(model), (size_t)options.dim);
    for (size_t i = 0; gembed_option_at(GEMBED_OPTIONS_TRAIN, i); i++) {
        const gembed_option *option = gembed_option_at(GEMBED_OPTIONS_TRAIN, i);
        if (option->recording != GEMBED_RECORDED_IN_CHECKPOINTS && option->recording != GEMBED_RECORDED_NEVER)
            report_option(result, option, &options, info.method);
    }
}

static bool is_list_of_numbers(const json_t *value) {
    return json_is_number(json_array_get(value, 0));
}

static void print_scalar(const json_t *value, FILE *stream) {
    double real = json_real_value(value);
    if (json_is_string(value)) fputs(json_string_value(value), stream);
    if (json_is_boolean(value)) fputs(json_is_true(value) ? "yes" : "no", stream);
    if (json_is_integer(value)) fprintf(stream, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value)) fprintf(stream, fabs(real) >= 1e5 && fabs(real) < 1e15 ? "%.0f" : "%.6g", real);
}

static int key_width(json_t *object) {
    size_t width = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        if (!json_is_null(value) && strlen(key) > width) width = strlen(key);
    }
    return (int)width;
}

static void print_rows(json_t *object, FILE *stream) {
    int width = key_width(object);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        if (json_is_null(value) || json_is_object(value) ||
            (json_is_array(value) && !is_list_of_numbers(value)))
            continue;
        fprintf(stream, "%-*s  ", width, key);
        print_scalar(value, stream);
        for (size_t i = 0; i < json_array_size(value); i++) {
            if (i > 0) fputc(' ', stream);
            print_scalar(json_array_get(value, i), stream);
        }
        fputc('\n', stream);
    }
}

/* Each item of a list is a table of its own, below the single values. */
static void print_table(json_t *object, FILE *stream) {
    print_rows(object, stream);
    const char *key = NULL;
    json_t *list = NULL;
    json_object_foreach(object, key, list) {
        for (size_t i = 0; json_is_object(json_array_get(list, i)); i++) {
            fputc('\n', stream);
            print_rows(json_array_get(list, i), stream);
        }
    }
}

gembed_status report_print(const report *result, bool as_json, FILE *stream, gembed_error *err) {
    if (result->incomplete) return OUT_OF_MEMORY(err, "the result");
    if (!as_json) {
        if (!result->prose || result->keeps_table) print_table(result->values, stream);
        if (result->prose) fprintf(stream, "%s%s", result->keeps_table ? "\n" : "", result->prose);
        return GEMBED_OK;
    }
    char *text = json_text(result->values, JSON_REAL_PRECISION(DBL_DIG));
    if (!text) return OUT_OF_MEMORY(err, "the result");
    fprintf(stream, "%s\n", text);
    free(text);
    return GEMBED_OK;
}

void report_free(report *result) {
    json_decref(result->values);
    free(result->prose);
    *result = (report){0};
}
