#include "store/model_metadata.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "schema/options.h"

static const char FORMAT_NAME[] = "gembed";
static const char RUN_CHECKSUM[] = "run_checksum";
static const double MILLION = 1e6;

enum { VALUE_BYTES = 32 };

#define INFO(member, type) #member, offsetof(model_metadata, info.member), GEMBED_OPTION_##type

/* The keys before and after the options'. Text lies in its member, and has at most `max` bytes. */
static const gembed_option method_keys[] = {
    {INFO(method, CHOICE), .choice_name = gembed_method_name, .usual = GEMBED_METHOD_FREE},
    {INFO(views, INT32), .max = GEMBED_MAX_VIEWS},
    {0}};

static const gembed_option graph_keys[] = {
    {INFO(directed, BOOL), .recording = GEMBED_RECORDED_ALWAYS},
    {INFO(closure, BOOL), .recording = GEMBED_RECORDED_ALWAYS},
    {INFO(bipartite, BOOL), .usual = false},
    {INFO(columns, TEXT), .max = GEMBED_COLUMNS_BYTES},
    {INFO(paths, TEXT), .max = GEMBED_PATHS_BYTES},
    {INFO(relationships, TEXT), .max = GEMBED_RELATIONSHIPS_BYTES},
    {INFO(unweighted, BOOL), .usual = false},
    {INFO(integer_ids, BOOL), .usual = false},
    {INFO(earlier_edges, UINT64), .usual = 0},
    {INFO(edges, UINT64), .recording = GEMBED_RECORDED_ALWAYS},
    {INFO(isolated_nodes, UINT64), .usual = 0},
    {INFO(samples, UINT64), .recording = GEMBED_RECORDED_ALWAYS},
    {INFO(graph_checksum, UINT64), .usual = 0},
    {RUN_CHECKSUM, offsetof(model_metadata, run_checksum), GEMBED_OPTION_UINT64, .usual = 0},
    {0}};

#define HELD_OUT(member, type)                                                                               \
    "held_out." #member, offsetof(model_metadata, held_out.member), GEMBED_OPTION_##type, .max = 1

/* clang-format off */
static const gembed_option held_out_keys[] = {
    {HELD_OUT(edges, UINT64)}, {HELD_OUT(map, REAL)}, {HELD_OUT(hits_at_10, REAL)}, {HELD_OUT(auc, REAL)},
    {HELD_OUT(vectors_map, REAL)}, {HELD_OUT(vectors_hits_at_10, REAL)},
    {HELD_OUT(baseline_map, REAL)}, {HELD_OUT(baseline_hits_at_10, REAL)},
    {HELD_OUT(popularity_map, REAL)}, {HELD_OUT(popularity_hits_at_10, REAL)}, {HELD_OUT(hits_at_10_bound, REAL)},
    {HELD_OUT(list_length_50, UINT64)}, {HELD_OUT(list_length_80, UINT64)}, {HELD_OUT(list_length_90, UINT64)},
    {HELD_OUT(beats_chance, BOOL)}, {HELD_OUT(beats_popularity, BOOL)},
    {0}};
/* clang-format on */

_Static_assert(offsetof(model_metadata, options) == 0, "the options' offsets hold for the metadata too");
static const gembed_option *const key_tables[] = {method_keys, train_schema, graph_keys, held_out_keys, NULL};

/* CDMCA solves for its maps, so the options of gradient descent mean nothing there. */
static bool applies(const gembed_option *key, const model_metadata *metadata) {
    return is_model_key(key) && (!key->methods || metadata->info.method != GEMBED_METHOD_CDMCA ||
                                 method_takes(GEMBED_METHOD_CDMCA, key));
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

static const char *format_value(const gembed_option *key, const void *value, char text[VALUE_BYTES]) {
    if (key->type == GEMBED_OPTION_BOOL) return *(const bool *)value ? "true" : "false";
    if (key->type == GEMBED_OPTION_CHOICE) return key->choice_name(*(const int32_t *)value);
    if (key->type == GEMBED_OPTION_TEXT) return value;
    if (key->type == GEMBED_OPTION_REAL) return format_real(*(const double *)value, text);
    if (key->type == GEMBED_OPTION_INT32)
        snprintf(text, VALUE_BYTES, "%" PRId32, *(const int32_t *)value);
    else
        snprintf(text, VALUE_BYTES, "%" PRIu64, *(const uint64_t *)value);
    return text;
}

static bool is_written(const gembed_option *key, const model_metadata *metadata) {
    if (!applies(key, metadata)) return false;
    if (key->type == GEMBED_OPTION_TEXT) return *((const char *)metadata + key->offset) != '\0';
    const double value = option_value(key, metadata);
    const bool unresolved = isnan(value) || (key->type == GEMBED_OPTION_CHOICE && value < 0);
    return key->recording == GEMBED_RECORDED_ALWAYS || (value != key->usual && !unresolved);
}

/* Takes over `strings`, which may be NULL. */
static json_t *with_keys(json_t *strings, const gembed_option *keys, const model_metadata *metadata) {
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    bool complete = strings && c_locale;
    locale_t callers_locale = uselocale(c_locale);
    for (const gembed_option *key = keys; complete && key->name; key++) {
        if (!is_written(key, metadata)) continue;
        char buffer[VALUE_BYTES];
        const char *text = format_value(key, (const char *)metadata + key->offset, buffer);
        complete = json_object_set_new(strings, key->name, json_string(text)) == 0;
    }
    uselocale(callers_locale);
    if (c_locale) freelocale(c_locale);
    if (!complete) json_decref(strings);
    return complete ? strings : NULL;
}

json_t *model_metadata_format_version(uint32_t version) {
    return json_pack("{s:s, s:o}", "format", FORMAT_NAME, "format_version",
                     json_sprintf("%" PRIu32, version));
}

json_t *model_metadata_format(const model_metadata *metadata) {
    json_t *strings = model_metadata_format_version(format_version_for(&metadata->options));
    const char *coordinates = geometry_of(metadata->options.space)->coordinates;
    if (json_object_set_new(strings, "coordinates", json_string(coordinates)) != 0) {
        json_decref(strings);
        return NULL;
    }
    for (const gembed_option *const *keys = key_tables; *keys; keys++)
        strings = with_keys(strings, *keys, metadata);
    return strings;
}

json_t *model_metadata_format_options(const gembed_train_options *options) {
    return with_keys(json_object(), train_schema, &(model_metadata){.options = *options});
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

static bool parse_choice(const gembed_option *key, const char *text, int32_t *value) {
    for (*value = 0; key->choice_name(*value); ++*value)
        if (strcmp(text, key->choice_name(*value)) == 0) return true;
    return false;
}

/* A real that is always written may be NaN, or a default that lies outside the range which users may give. */
static bool parse_real(const gembed_option *key, const char *text, locale_t c_locale, double *value) {
    char *end = NULL;
    *value = strtod_l(text, &end, c_locale);
    return end != text && !*end &&
           (key->recording == GEMBED_RECORDED_ALWAYS || (*value >= key->min && *value <= key->max));
}

static bool parse_value(const gembed_option *key, const char *text, locale_t c_locale, void *value) {
    if (key->type == GEMBED_OPTION_CHOICE) return parse_choice(key, text, value);
    if (key->type == GEMBED_OPTION_TEXT) return memccpy(value, text, '\0', (size_t)key->max) != NULL;
    if (key->type == GEMBED_OPTION_REAL) return parse_real(key, text, c_locale, value);
    if (key->type == GEMBED_OPTION_BOOL) {
        *(bool *)value = strcmp(text, "true") == 0;
        return *(bool *)value || strcmp(text, "false") == 0;
    }
    if (key->type != GEMBED_OPTION_INT32) return parse_count(text, value);
    uint64_t count = 0;
    if (!parse_count(text, &count) || count < (uint64_t)key->min || count > (uint64_t)key->max) return false;
    *(int32_t *)value = (int32_t)count;
    return true;
}

static bool parse_key(const json_t *strings, const gembed_option *key, locale_t c_locale,
                      model_metadata *metadata) {
    if (key->recording == GEMBED_RECORDED_ALWAYS || json_object_get(strings, key->name))
        return parse_value(key, text_of(strings, key->name), c_locale, (char *)metadata + key->offset);
    if (key->type != GEMBED_OPTION_TEXT) option_store(key, metadata, key->usual);
    return true;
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
    for (const gembed_option *const *keys = key_tables; *keys; keys++)
        for (const gembed_option *key = *keys; key->name; key++)
            if (applies(key, metadata) && !parse_key(strings, key, c_locale, metadata)) return key->name;
    if (metadata->info.method == GEMBED_METHOD_CDMCA) {
        if (metadata->options.space != GEMBED_SPACE_EUCLIDEAN) return "space";
        metadata->options.radius = (double)INFINITY;
        metadata->options.negative_dims = 0;
    }
    if ((metadata->info.method == GEMBED_METHOD_FREE) != (metadata->info.views == 0)) return "views";
    if (!(metadata->options.radius > 0)) return "radius";
    if (metadata->options.relations) {
        if (!traits_of(metadata->options.space)->has_relations) return "space";
        if (metadata->info.views > 0) return "views";
        if (!(metadata->options.temperature > 0) || isinf(metadata->options.temperature))
            return "temperature";
    }
    metadata->info.format_version = format_version_for(&metadata->options);
    if (metadata->options.negative_dims >
        (traits_of(metadata->options.space)->indefinite ? metadata->options.dim : 0))
        return "negative_dims";
    if (strcmp(text_of(strings, "coordinates"), geometry_of(metadata->options.space)->coordinates) != 0)
        return "coordinates";
    return NULL;
}

gembed_status model_metadata_parse(const json_t *strings, const char *label, model_metadata *metadata,
                                   gembed_error *err) {
    gembed_train_options_init(&metadata->options, sizeof metadata->options);
    metadata->info = (gembed_model_info){.struct_size = sizeof metadata->info,
                                         .done = model_metadata_done(strings),
                                         .checkpoint = json_object_get(strings, CHECKPOINT_KEY) != NULL};
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale) return OUT_OF_MEMORY(err, label);
    const char *wrong_key = parse_fields(strings, c_locale, metadata);
    freelocale(c_locale);
    return wrong_key ? bad_value(strings, wrong_key, label, err) : GEMBED_OK;
}
