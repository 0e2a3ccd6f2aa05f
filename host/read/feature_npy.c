/* Features as a NumPy array, with its rows' names in the file that an export would write beside it. */
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/ascii.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/memory_limit.h"
#include "base/monitor.h"
#include "read/features_read.h"
#include "read/input_files.h"
#include "text/byte_source.h"

/* The start of NumPy's .npy format, versions 1 to 3, and its numbers. */

typedef struct {
    uint64_t rows, columns; /* a vector is one column */
    char kind;              /* NumPy's letter: f, i, u or b; 0 if the file is no array */
    uint32_t item_bytes;
    bool big_endian;
    bool by_column; /* Fortran's order */
} npy_header;

/* NumPy itself refuses a longer header. */
enum { MAX_HEADER_BYTES = 10000 };

/* Fails if the file ends first. */
static gembed_status npy_read_bytes(byte_source *source, void *bytes, size_t size, gembed_error *err) {
    size_t count = 0;
    const gembed_status status = byte_source_read(source, bytes, size, &count, err);
    if (status != GEMBED_OK || count == size) return status;
    return FAILURE(err, GEMBED_ERROR_INPUT, "%s: the array is cut short; copy or save it again",
                   source->name);
}

/* What follows a key of the header's Python dictionary, or "". */
static const char *value_of(const char *text, const char *key) {
    const char *at = strstr(text, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool parse_type(const char *text, npy_header *header) {
    if (!*text || !strchr("<>|=", text[0]) || !text[1] || !ascii_is_digit(text[2]) || ascii_is_digit(text[3]))
        return false;
    header->big_endian = text[0] == '>';
    header->kind = text[1];
    header->item_bytes = (uint32_t)(text[2] - '0');
    const char *sizes = text[1] == 'f' ? "248" : text[1] == 'b' ? "1" : strchr("iu", text[1]) ? "1248" : "";
    return strchr(sizes, text[2]) != NULL;
}

/* Returns the number of axes, or -1. */
static int parse_shape(const char *text, npy_header *header) {
    int axes = 0;
    if (*text++ != '(') return -1;
    header->columns = 1;
    for (char *end = NULL; ascii_is_digit(*(text += strspn(text, " ,L"))); text = end)
        *(axes++ == 0 ? &header->rows : &header->columns) = strtoull(text, &end, 10);
    return *text == ')' ? axes : -1;
}

static gembed_status parse_header(const char *text, const char *file, npy_header *header, gembed_error *err) {
    const char *type = value_of(text, "descr"), *order = value_of(text, "fortran_order");
    const int axes = parse_shape(value_of(text, "shape"), header);
    header->by_column = strncmp(order, "True", 4) == 0;
    const bool records = *type == '['; /* whose fields may have a key's name */
    if (!records && (!*type || axes < 0 || (!header->by_column && strncmp(order, "False", 5) != 0)))
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: the array's header is damaged", file);
    if (!parse_type(type, header))
        return FAILURE(
            err, GEMBED_ERROR_INPUT,
            "%s: the array holds no plain floats, integers or booleans; save it after .astype(float)", file);
    if (axes < 1 || axes > 2)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "%s: the array has %d axes; give it a row for each node, as with .reshape(len(a), -1)",
                       file, axes);
    return GEMBED_OK;
}

/* Reads up to the first number. */
static gembed_status npy_header_read(byte_source *source, npy_header *header, gembed_error *err) {
    static const char magic[] = "\x93NUMPY";
    char start[sizeof magic + 1],
        text[MAX_HEADER_BYTES + 1] = ""; /* the version's two bytes follow the magic */
    size_t count = 0;
    *header = (npy_header){0};
    gembed_status status = byte_source_read(source, start, sizeof start, &count, err);
    if (status != GEMBED_OK || count < sizeof start || memcmp(start, magic, sizeof magic - 1) != 0)
        return status;
    const int version = (unsigned char)start[sizeof magic - 1];
    if (version < 1 || version > 3)
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: the array has format version %d, and 1 to 3 can be read",
                       source->name, version);
    uint32_t length = 0;
    status = npy_read_bytes(source, &length, version == 1 ? 2 : 4, err);
    if (status == GEMBED_OK && length > MAX_HEADER_BYTES)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "%s: the array's header is longer than the limit of 10,000 bytes", source->name);
    if (status == GEMBED_OK) status = npy_read_bytes(source, text, length, err);
    return status == GEMBED_OK ? parse_header(text, source->name, header, err) : status;
}

static double half_value(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023);
    const double size = exponent == 31 ? (double)NAN
                        : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static double npy_value(const npy_header *header, const unsigned char *item) {
    const uint32_t size = header->item_bytes;
    uint64_t bits = header->kind == 'i' && item[header->big_endian ? 0 : size - 1] >> 7 ? UINT64_MAX : 0;
    for (uint32_t i = 0; i < size; i++) bits = bits << 8 | item[header->big_endian ? i : size - 1 - i];
    if (header->kind == 'i') return (double)(int64_t)bits;
    if (header->kind != 'f') return header->kind == 'b' ? bits != 0 : (double)bits;
    const union {
        uint64_t bits;
        double wide;
        float narrow;
    } number = {bits};
    return size == 8 ? number.wide : size == 4 ? (double)number.narrow : half_value(bits);
}

enum { BLOCK_BYTES = 1 << 14 };

static gembed_status check_shape(const npy_header *header, const byte_source *source, gembed_error *err) {
    if (header->rows < 1 || header->rows > MAX_NODES || header->columns < 1 ||
        header->columns > GEMBED_MAX_FEATURES)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "%s: the array has %" PRIu64 " rows of %" PRIu64
                       " numbers, and the limits are 1 to 2,147,483,647 rows of 1 to 16,777,216",
                       source->name, header->rows, header->columns);
    const uint64_t count = header->rows * header->columns;
    if (!source->gzipped && count * header->item_bytes > source->progress.total)
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: the array is cut short; copy or save it again",
                       source->name);
    if (count * sizeof(double) > memory_limit())
        return FAILURE(err, GEMBED_ERROR_MEMORY,
                       "%s: the array needs %.1f GiB of memory, which is more than there is", source->name,
                       (double)count * sizeof(double) / (1 << 30));
    return GEMBED_OK;
}

static gembed_status find_names(const char *path, const npy_header *header, char names[PATH_MAX],
                                gembed_error *err) {
    if (array_names_path(path, names) && access(names, F_OK) == 0) return GEMBED_OK;
    return FAILURE(
        err, GEMBED_ERROR_INPUT,
        "%s: the rows need names, one a line, in %s; for numbered nodes, write it with `seq 0 %" PRIu64 "`",
        path, names, header->rows - 1);
}

/* A line is a name as it stands, so that any export can be read back. */
static gembed_status read_names(const char *path, const char *encoding, name_table *names,
                                gembed_error *err) {
    table_reader table;
    text_source *text = &table.text;
    gembed_status status = table_open(&table, path, encoding, NULL, err);
    while (status == GEMBED_OK && (text->at < text->end || !text->finished)) {
        if (text->at == text->end) {
            status = text_source_extend(text, err);
            continue;
        }
        const table_field name = {text->at, (uint32_t)((char *)rawmemchr(text->at, '\n') - text->at), false};
        table.row.line = text->line++;
        text->at += name.length + 1;
        if (name.length > 0) status = feature_name_add(&table, name, names, err);
    }
    table_close(&table);
    return status;
}

static gembed_status read_values(byte_source *source, const npy_header *header, gembed_features *features,
                                 gembed_error *err) {
    const uint64_t rows = header->rows, columns = header->columns, count = rows * columns;
    double *values = allocate(count, sizeof *values);
    if (!values) return OUT_OF_MEMORY(err, "the features");
    features->matrix =
        (feature_matrix){.rows = (uint32_t)rows, .columns = (uint32_t)columns, .values = values};
    unsigned char block[BLOCK_BYTES];
    for (uint64_t done = 0; done < count;) {
        const uint64_t left = (count - done) * header->item_bytes,
                       size = left < sizeof block ? left : sizeof block;
        const gembed_status status = npy_read_bytes(source, block, size, err);
        if (status != GEMBED_OK) return status;
        for (const unsigned char *item = block; item < block + size; item += header->item_bytes, done++) {
            const uint64_t at = header->by_column ? done % rows * columns + done / rows : done;
            values[at] = npy_value(header, item);
            if (!isfinite(values[at]))
                return FAILURE(err, GEMBED_ERROR_INPUT,
                               "%s: the value at [%" PRIu64 ", %" PRIu64
                               "], in the row of \"%.60s\", is not a finite "
                               "number; fill in missing values, or leave the row out",
                               source->name, at / columns, at % columns,
                               name_table_name(&features->names, (uint32_t)(at / columns)));
        }
    }
    size_t after = 0; /* reading on also checks a gzip file's sum */
    const gembed_status status = byte_source_read(source, (char *)block, 1, &after, err);
    if (status != GEMBED_OK || after == 0) return status;
    return FAILURE(err, GEMBED_ERROR_INPUT, "%s: more follows the array; save one array to a file",
                   source->name);
}

static gembed_status read_array(byte_source *source, const npy_header *header, const char *encoding,
                                gembed_features *features, gembed_error *err) {
    char names[PATH_MAX];
    gembed_status status = check_shape(header, source, err);
    if (status == GEMBED_OK) status = find_names(source->name, header, names, err);
    if (status == GEMBED_OK) status = read_names(names, encoding, &features->names, err);
    if (status != GEMBED_OK) return status;
    if (features->names.count != header->rows)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "%s has %" PRIu64 " rows, and %s has %" PRIu32
                       " names; write one a line, with no header",
                       source->name, header->rows, names, features->names.count);
    status = read_values(source, header, features, err);
    if (status == GEMBED_OK)
        monitor_note(source->monitor,
                     "%s: a NumPy array of %" PRIu64 " x %" PRIu64 " features, names from %s", source->name,
                     header->rows, header->columns, names);
    return status;
}

gembed_status feature_npy_read(const char *path, const gembed_read_options *options,
                               const gembed_monitor *monitor, gembed_features *features, gembed_error *err) {
    byte_source source;
    npy_header header = {0};
    gembed_status status = byte_source_open(&source, path, monitor, err);
    if (status == GEMBED_OK) status = npy_header_read(&source, &header, err);
    if (status == GEMBED_OK && header.kind)
        status = read_array(&source, &header, options->encoding, features, err);
    byte_source_close(&source);
    return status;
}
