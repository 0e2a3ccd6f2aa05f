/* Features as a NumPy array, with its rows' names in the file that an export would write beside it. */
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/memory_limit.h"
#include "base/monitor.h"
#include "io/feature_reader.h"
#include "io/input_files.h"
#include "io/npy_header.h"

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
