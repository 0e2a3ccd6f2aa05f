#include "io/model_metadata.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static const char FORMAT_NAME[] = "gembed";
static const char RUN_CHECKSUM[] = "run_checksum";
static const double MILLION = 1e6;

enum { VALUE_BYTES = 32 };

typedef enum { FIELD_BOOL, FIELD_CHOICE, FIELD_INT32, FIELD_UINT64, FIELD_REAL, FIELD_TEXT } field_kind;

typedef struct {
    const char *key;
    size_t offset;
    field_kind kind;
    double min, max; /* of an int32, a real that has a `usual`, or a text's bytes; choices count from `min` */
    const char *usual; /* NULL, or the value at which the key is left out */
    const char *(*choice_name)(int32_t);
} field;

static const char *preset_name(int32_t preset) {
    return preset == GEMBED_PRESET_NONE ? "none" : gembed_preset_name(preset);
}

#define OPTION(member) .key = #member, .offset = offsetof(model_metadata, options.member)
#define INFO(member) .key = #member, .offset = offsetof(model_metadata, info.member)

static const field fields[] = {
    {INFO(method), .kind = FIELD_CHOICE, .choice_name = gembed_method_name, .usual = "free"},
    {INFO(views), .kind = FIELD_INT32, .max = GEMBED_MAX_VIEWS, .usual = "0"},
    {OPTION(space), .kind = FIELD_CHOICE, .choice_name = gembed_space_name},
    {OPTION(dim), .kind = FIELD_INT32, .min = 1, .max = GEMBED_MAX_DIM},
    {OPTION(negative_dims), .kind = FIELD_INT32, .max = GEMBED_MAX_DIM, .usual = "0"},
    {OPTION(radius), .kind = FIELD_REAL},
    {OPTION(loss), .kind = FIELD_CHOICE, .choice_name = gembed_loss_name},
    {OPTION(power), .kind = FIELD_INT32, .min = 1, .max = 2},
    {OPTION(temperature), .kind = FIELD_REAL},
    {OPTION(threshold), .kind = FIELD_REAL},
    {OPTION(sampler), .kind = FIELD_CHOICE, .choice_name = gembed_sampler_name},
    {OPTION(positives), .kind = FIELD_INT32, .min = 1, .max = GEMBED_MAX_POSITIVES},
    {OPTION(negatives), .kind = FIELD_INT32, .max = GEMBED_MAX_NEGATIVES},
    {OPTION(hard_negatives), .kind = FIELD_INT32, .max = GEMBED_MAX_NEGATIVES},
    {OPTION(alpha), .kind = FIELD_REAL},
    {OPTION(noise_positive), .kind = FIELD_REAL},
    {OPTION(noise_negative), .kind = FIELD_REAL},
    {OPTION(epochs), .kind = FIELD_REAL},
    {OPTION(learning_rate), .kind = FIELD_REAL},
    {OPTION(fixed_samples), .kind = FIELD_UINT64},
    {OPTION(seed), .kind = FIELD_UINT64},
    {OPTION(window), .kind = FIELD_INT32, .min = 1, .max = GEMBED_MAX_WINDOW, .usual = "1"},
    {OPTION(p), .kind = FIELD_REAL, .min = DBL_MIN, .max = DBL_MAX, .usual = "1"},
    {OPTION(q), .kind = FIELD_REAL, .min = DBL_MIN, .max = DBL_MAX, .usual = "1"},
    {OPTION(negative_weight), .kind = FIELD_REAL, .max = DBL_MAX, .usual = "1"},
    {OPTION(shared_negatives), .kind = FIELD_INT32, .min = 1, .max = GEMBED_MAX_SHARED_NEGATIVES,
     .usual = "1"},
    {OPTION(weight_decay), .kind = FIELD_REAL, .max = DBL_MAX, .usual = "0"},
    {OPTION(warm_up), .kind = FIELD_REAL, .max = 1, .usual = "0.2"},
    {OPTION(preset), .kind = FIELD_CHOICE, .choice_name = preset_name, .min = GEMBED_PRESET_NONE,
     .usual = "none"},
    {OPTION(deterministic), .kind = FIELD_BOOL, .usual = "false"},
    {INFO(directed), .kind = FIELD_BOOL},
    {INFO(closure), .kind = FIELD_BOOL},
    {INFO(bipartite), .kind = FIELD_BOOL, .usual = "false"},
    {INFO(columns), .kind = FIELD_TEXT, .max = GEMBED_COLUMNS_BYTES, .usual = ""},
    {INFO(edges), .kind = FIELD_UINT64},
    {INFO(isolated_nodes), .kind = FIELD_UINT64, .usual = "0"},
    {INFO(samples), .kind = FIELD_UINT64},
    {INFO(graph_checksum), .kind = FIELD_UINT64, .usual = "0"},
    {RUN_CHECKSUM, offsetof(model_metadata, run_checksum), .kind = FIELD_UINT64, .usual = "0"},
};

enum { FIELD_COUNT = sizeof fields / sizeof *fields };

/* CDMCA solves for its maps, so the options of gradient descent mean nothing there. */
static bool applies(const field *entry, const model_metadata *metadata) {
    return metadata->info.method != GEMBED_METHOD_CDMCA || entry->offset >= sizeof metadata->options ||
           entry->offset == offsetof(model_metadata, options.space) ||
           entry->offset == offsetof(model_metadata, options.dim) ||
           entry->offset == offsetof(model_metadata, options.seed);
}

static const char *coordinates_name(gembed_space space) {
    return space == GEMBED_SPACE_HYPERBOLIC ? "half-space"
           : space == GEMBED_SPACE_SPHERE   ? "unit-vector"
                                            : "cartesian";
}

/* With 15 digits a number looks as it was typed; more are used only where those lose something. */
static const char *format_real(double value, char text[VALUE_BYTES]) {
    if (isnan(value)) return "nan";
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, VALUE_BYTES, "%.*g", digits, value);
        if (strtod(text, NULL) == value) break;
    }
    return text;
}

static const char *format_field(const field *entry, const void *value, char text[VALUE_BYTES]) {
    switch (entry->kind) {
    case FIELD_BOOL:
        return *(const bool *)value ? "true" : "false";
    case FIELD_CHOICE:
        return entry->choice_name(*(const int32_t *)value);
    case FIELD_TEXT:
        return value;
    case FIELD_REAL:
        return format_real(*(const double *)value, text);
    case FIELD_INT32:
        snprintf(text, VALUE_BYTES, "%" PRId32, *(const int32_t *)value);
        break;
    case FIELD_UINT64:
        snprintf(text, VALUE_BYTES, "%" PRIu64, *(const uint64_t *)value);
        break;
    }
    return text;
}

/* Adds the fields that lie before `end`. Takes over `strings`, which may be NULL. */
static json_t *with_fields(json_t *strings, const model_metadata *metadata, size_t end) {
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    bool complete = strings && c_locale;
    locale_t callers_locale = uselocale(c_locale);
    for (size_t i = 0; complete && i < FIELD_COUNT; i++) {
        if (fields[i].offset >= end || !applies(&fields[i], metadata)) continue;
        char buffer[VALUE_BYTES];
        const char *text = format_field(&fields[i], (const char *)metadata + fields[i].offset, buffer);
        if (fields[i].usual && strcmp(text, fields[i].usual) == 0) continue;
        complete = json_object_set_new(strings, fields[i].key, json_string(text)) == 0;
    }
    uselocale(callers_locale);
    if (c_locale) freelocale(c_locale);
    if (!complete) json_decref(strings);
    return complete ? strings : NULL;
}

json_t *model_metadata_format_version(void) {
    return json_pack("{s:s, s:o}", "format", FORMAT_NAME, "format_version",
                     json_sprintf("%d", MODEL_FORMAT_VERSION));
}

json_t *model_metadata_format(const model_metadata *metadata) {
    json_t *strings = model_metadata_format_version();
    if (json_object_set_new(strings, "coordinates", json_string(coordinates_name(metadata->options.space))) ==
        0)
        return with_fields(strings, metadata, sizeof *metadata);
    json_decref(strings);
    return NULL;
}

json_t *model_metadata_format_options(const gembed_train_options *options) {
    return with_fields(json_object(), &(model_metadata){.options = *options}, sizeof *options);
}

json_t *model_metadata_format_checkpoint(double done) {
    return json_pack("{s:o}", CHECKPOINT_KEY, json_sprintf("%d", (int)(MILLION * fmin(1, done))));
}

static const char *text_of(const json_t *strings, const char *key) {
    const char *text = json_string_value(json_object_get(strings, key));
    return text ? text : "";
}

static gembed_status bad_value(const json_t *strings, const char *key, const char *label, gembed_error *err) {
    if (!json_object_get(strings, key))
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: the model's metadata lacks \"%s\"", label, key);
    return FAILURE(err, GEMBED_ERROR_INPUT, "%s: the model's %s is \"%.100s\", which release %s cannot use",
                   label, key, text_of(strings, key), gembed_version());
}

static bool parse_count(const char *text, uint64_t *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && errno == 0;
}

uint64_t model_metadata_run_checksum(const json_t *strings) {
    uint64_t value = 0;
    return parse_count(text_of(strings, RUN_CHECKSUM), &value) ? value : 0;
}

double model_metadata_done(const json_t *strings) {
    uint64_t millionths = 0;
    return parse_count(text_of(strings, CHECKPOINT_KEY), &millionths) ? fmin(1, (double)millionths / MILLION)
                                                                      : 1;
}

static bool parse_choice(const field *entry, const char *text, int32_t *value) {
    for (*value = (int32_t)entry->min; entry->choice_name(*value); ++*value)
        if (strcmp(text, entry->choice_name(*value)) == 0) return true;
    return false;
}

static bool parse_field(const field *entry, const char *text, locale_t c_locale, void *value) {
    uint64_t count = 0;
    char *end = NULL;
    switch (entry->kind) {
    case FIELD_BOOL:
        *(bool *)value = strcmp(text, "true") == 0;
        return *(bool *)value || strcmp(text, "false") == 0;
    case FIELD_CHOICE:
        return parse_choice(entry, text, value);
    case FIELD_TEXT:
        return memccpy(value, text, '\0', (size_t)entry->max) != NULL;
    case FIELD_UINT64:
        return parse_count(text, value);
    case FIELD_INT32:
        if (!parse_count(text, &count) || count < (uint64_t)entry->min || count > (uint64_t)entry->max)
            return false;
        *(int32_t *)value = (int32_t)count;
        return true;
    case FIELD_REAL:
        *(double *)value = strtod_l(text, &end, c_locale);
        return end != text && !*end &&
               (!entry->usual || (*(double *)value >= entry->min && *(double *)value <= entry->max));
    }
    return false;
}

gembed_status model_metadata_check_version(const json_t *strings, const char *label, gembed_error *err) {
    if (strcmp(text_of(strings, "format"), FORMAT_NAME) != 0)
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: a safetensors file, but not a gembed-gpu model", label);
    uint64_t version = 0;
    if (!parse_count(text_of(strings, "format_version"), &version) || version == 0)
        return bad_value(strings, "format_version", label, err);
    if (version > MODEL_FORMAT_VERSION)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "%s: the model has format version %" PRIu64 ", and this release reads up to %d; "
                       "use a newer release",
                       label, version, MODEL_FORMAT_VERSION);
    return GEMBED_OK;
}

/* The key of the first value that is missing or wrong, or NULL. */
static const char *parse_fields(const json_t *strings, locale_t c_locale, model_metadata *metadata) {
    for (const field *entry = fields; entry < fields + FIELD_COUNT; entry++) {
        if (!applies(entry, metadata)) continue;
        const bool left_out = entry->usual && !json_object_get(strings, entry->key);
        const char *text = left_out ? entry->usual : text_of(strings, entry->key);
        if (!parse_field(entry, text, c_locale, (char *)metadata + entry->offset)) return entry->key;
    }
    if (metadata->info.method == GEMBED_METHOD_CDMCA) {
        if (metadata->options.space != GEMBED_SPACE_EUCLIDEAN) return "space";
        metadata->options.radius = (double)INFINITY;
        metadata->options.negative_dims = 0;
    }
    if ((metadata->info.method == GEMBED_METHOD_FREE) != (metadata->info.views == 0)) return "views";
    if (!(metadata->options.radius > 0)) return "radius";
    if (metadata->options.negative_dims >
        (metadata->options.space == GEMBED_SPACE_IPDS ? metadata->options.dim : 0))
        return "negative_dims";
    if (strcmp(text_of(strings, "coordinates"), coordinates_name(metadata->options.space)) != 0)
        return "coordinates";
    return NULL;
}

gembed_status model_metadata_parse(const json_t *strings, const char *label, model_metadata *metadata,
                                   gembed_error *err) {
    gembed_train_options_init(&metadata->options, sizeof metadata->options);
    metadata->info = (gembed_model_info){.struct_size = sizeof metadata->info,
                                         .format_version = MODEL_FORMAT_VERSION,
                                         .done = model_metadata_done(strings),
                                         .checkpoint = json_object_get(strings, CHECKPOINT_KEY) != NULL};
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale) return OUT_OF_MEMORY(err, label);
    const char *wrong_key = parse_fields(strings, c_locale, metadata);
    freelocale(c_locale);
    return wrong_key ? bad_value(strings, wrong_key, label, err) : GEMBED_OK;
}
