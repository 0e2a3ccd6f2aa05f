/* Pairs the workloads of two saved runs. */
#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/sized.h"
#include "gembed/bench.h"
#include "text/byte_source.h"

/* An output of `bench --json`, read back and checked. */

enum { MAX_SAVED_ROWS = 256 };

typedef struct {
    const char *workload, *unit, *quality_name;
    json_t *parameters;
    double per_second, quality, quality_tolerance;
} saved_row;

/* All of its text belongs to `root`, which the caller releases even after a failure. */
typedef struct {
    const char *label; /* for messages */
    json_t *root;
    gembed_bench_machine machine;
    saved_row rows[MAX_SAVED_ROWS];
    size_t count;
} saved_bench;

enum { MAX_SAVED_BYTES = 1 << 20 };

#define NOT_BENCH "not the output of bench --json"

/* NULL if it has no such workload. */
static const saved_row *saved_bench_find(const saved_bench *saved, const char *workload) {
    for (size_t i = 0; i < saved->count; i++)
        if (strcmp(saved->rows[i].workload, workload) == 0) return &saved->rows[i];
    return NULL;
}

static gembed_status parse(const char *text, size_t length, saved_bench *saved, gembed_error *err) {
    if (length >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0))
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: this is UTF-16; save it as UTF-8", saved->label);
    if (length > MAX_SAVED_BYTES)
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: " NOT_BENCH ": it is larger than 1 MiB", saved->label);
    const size_t mark = length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_error_t cause;
    errno = 0; /* Jansson reports a failed allocation as a syntax error */
    saved->root = json_loadb(text + mark, length - mark, JSON_DECODE_INT_AS_REAL, &cause);
    if (saved->root) return GEMBED_OK;
    if (errno == ENOMEM) return OUT_OF_MEMORY(err, "a benchmark's results");
    return FAILURE(err, GEMBED_ERROR_INPUT, "%s:%d: " NOT_BENCH ": %s", saved->label, cause.line, cause.text);
}

static gembed_status load(const char *path, saved_bench *saved, gembed_error *err) {
    char *text = allocate(MAX_SAVED_BYTES + 1, 1);
    if (!text) return OUT_OF_MEMORY(err, "a benchmark's results");
    byte_source source;
    size_t length = 0;
    gembed_status status = byte_source_open(&source, path, NULL, err);
    saved->label = source.name;
    if (status == GEMBED_OK) status = byte_source_read(&source, text, MAX_SAVED_BYTES + 1, &length, err);
    byte_source_close(&source);
    if (status == GEMBED_OK) status = parse(text, length, saved, err);
    free(text);
    return status;
}

/* Reads members, and remembers the first that is missing or wrong. */
typedef struct {
    const json_t *object;
    const char *bad_key;
} member_reader;

static void require(member_reader *reader, const char *key, bool holds) {
    if (!holds && !reader->bad_key) reader->bad_key = key;
}

static const char *text_member(member_reader *reader, const char *key) {
    const char *text = json_string_value(json_object_get(reader->object, key));
    require(reader, key, text);
    return text;
}

static double positive_member(member_reader *reader, const char *key) {
    const double value = json_number_value(json_object_get(reader->object, key));
    require(reader, key, value > 0);
    return value;
}

static gembed_status add_row(const json_t *object, saved_bench *saved, gembed_error *err) {
    member_reader reader = {object, NULL};
    const json_t *quality = json_object_get(object, "quality");
    saved_row row = {.parameters = json_object_get(object, "parameters"),
                     .quality = json_is_number(quality) ? json_number_value(quality) : (double)NAN};
    row.workload = text_member(&reader, "workload");
    row.unit = text_member(&reader, "unit");
    row.quality_name = text_member(&reader, "quality_name");
    row.per_second = positive_member(&reader, "per_second");
    row.quality_tolerance = positive_member(&reader, "quality_tolerance");
    require(&reader, "parameters", json_is_object(row.parameters));
    require(&reader, "quality", json_is_number(quality) || json_is_null(quality));
    if (reader.bad_key)
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: " NOT_BENCH ": workload %zu has no valid \"%s\"",
                       saved->label, saved->count + 1, reader.bad_key);
    if (saved_bench_find(saved, row.workload))
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: the workload \"%.200s\" is listed twice", saved->label,
                       row.workload);
    saved->rows[saved->count++] = row;
    return GEMBED_OK;
}

/* `saved` starts zeroed. */
static gembed_status saved_bench_read(const char *path, saved_bench *saved, gembed_error *err) {
    gembed_status status = load(path, saved, err);
    if (status != GEMBED_OK) return status;
    member_reader reader = {saved->root, NULL};
    const json_t *rows = json_object_get(saved->root, "workloads");
    require(&reader, "workloads", json_array_size(rows) > 0 && json_array_size(rows) <= MAX_SAVED_ROWS);
    gembed_bench_machine *machine = &saved->machine;
    machine->struct_size = sizeof *machine;
    machine->version = text_member(&reader, "version");
    machine->device = text_member(&reader, "device");
    machine->device_description = text_member(&reader, "device_description");
    machine->processor = json_string_value(json_object_get(saved->root, "processor"));
    machine->copy_bytes_per_second = positive_member(&reader, "copy_bytes_per_second");
    machine->threads = (uint64_t)fmax(0, fmin(UINT32_MAX, positive_member(&reader, "threads")));
    if (reader.bad_key)
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: " NOT_BENCH ": it has no valid \"%s\"", saved->label,
                       reader.bad_key);
    for (size_t i = 0; status == GEMBED_OK && i < json_array_size(rows); i++)
        status = add_row(json_array_get(rows, i), saved, err);
    return status;
}

struct gembed_bench_comparison {
    saved_bench runs[2];
    gembed_bench_pair pairs[2 * MAX_SAVED_ROWS];
    size_t count;
};

static const char *why_unlike(const saved_row *a, const saved_row *b) {
    if (!a) return "only the second file has it";
    if (!b) return "only the first file has it";
    if (!json_equal(a->parameters, b->parameters)) return "its parameters differ";
    if (strcmp(a->unit, b->unit) != 0 || strcmp(a->quality_name, b->quality_name) != 0)
        return "it is measured differently";
    return NULL;
}

/* Either row may be NULL. Returns whether they can be compared. */
static bool add_pair(gembed_bench_comparison *self, const char *workload, const saved_row *a,
                     const saved_row *b) {
    gembed_bench_pair *pair = &self->pairs[self->count++];
    *pair =
        (gembed_bench_pair){.struct_size = sizeof *pair, .workload = workload, .left_out = why_unlike(a, b)};
    if (pair->left_out) return false;
    pair->unit = a->unit;
    pair->quality_name = a->quality_name;
    pair->per_second[0] = a->per_second;
    pair->per_second[1] = b->per_second;
    pair->quality[0] = a->quality;
    pair->quality[1] = b->quality;
    /* Worded so that a NaN differs. */
    pair->quality_differs =
        !(fabs(a->quality - b->quality) <= fmax(a->quality_tolerance, b->quality_tolerance));
    return true;
}

static gembed_status pair_workloads(gembed_bench_comparison *self, gembed_error *err) {
    const saved_bench *first = &self->runs[0], *second = &self->runs[1];
    size_t alike = 0;
    for (const saved_row *row = first->rows; row < first->rows + first->count; row++)
        alike += add_pair(self, row->workload, row, saved_bench_find(second, row->workload));
    for (const saved_row *row = second->rows; row < second->rows + second->count; row++)
        if (!saved_bench_find(first, row->workload)) add_pair(self, row->workload, NULL, row);
    if (alike > 0) return GEMBED_OK;
    return FAILURE(
        err, GEMBED_ERROR_INPUT,
        "%s and %s have no workload with the same parameters; run both with the same --size and --workload",
        first->label, second->label);
}

gembed_status gembed_bench_compare(const char *first_path, const char *second_path,
                                   gembed_bench_comparison **comparison, gembed_error *err) {
    *comparison = NULL;
    gembed_bench_comparison *self = allocate_zeroed(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "the comparison");
    gembed_status status = saved_bench_read(first_path, &self->runs[0], err);
    if (status == GEMBED_OK) status = saved_bench_read(second_path, &self->runs[1], err);
    if (status == GEMBED_OK) status = pair_workloads(self, err);
    if (status == GEMBED_OK)
        *comparison = self;
    else
        gembed_bench_comparison_free(self);
    return status;
}

void gembed_bench_machine_of(const gembed_bench_comparison *comparison, bool second,
                             gembed_bench_machine *machine) {
    sized_export(machine, &comparison->runs[second].machine);
}

bool gembed_bench_pair_at(const gembed_bench_comparison *comparison, size_t index, gembed_bench_pair *pair) {
    if (index < comparison->count) sized_export(pair, &comparison->pairs[index]);
    return index < comparison->count;
}

void gembed_bench_comparison_free(gembed_bench_comparison *comparison) {
    if (!comparison) return;
    json_decref(comparison->runs[0].root);
    json_decref(comparison->runs[1].root);
    free(comparison);
}
