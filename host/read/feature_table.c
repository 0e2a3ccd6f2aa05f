/* Features as text: a name and then its numbers, or its INDEX:VALUE pairs. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/ascii.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "read/feature_layout.h"
#include "read/features_read.h"
#include "text/name_field.h"

typedef struct {
    uint32_t index;
    double value;
} feature_pair;

typedef struct {
    table_reader table;
    feature_layout layout;
    gembed_features *features;
    uint64_t used; /* values */
    size_t value_capacity, index_capacity, offset_capacity;
    feature_pair *pairs; /* of the current row */
    size_t pair_count, pair_capacity;
    uint64_t empty_rows;
    uint32_t first_empty_row;
} feature_reader;

/* The block with room for `count` items, or NULL, which leaves it as it was. */
static void *with_room(void *block, size_t *capacity, size_t count, size_t size) {
    if (block && count <= *capacity) return block;
    void *grown = reallocate(block, 2 * count, size);
    if (grown) *capacity = 2 * count;
    return grown;
}

static gembed_status room_for_values(feature_reader *reader, size_t more, gembed_error *err) {
    feature_matrix *matrix = &reader->features->matrix;
    double *values = with_room(matrix->values, &reader->value_capacity, reader->used + more, sizeof *values);
    if (values) matrix->values = values;
    return values ? GEMBED_OK : OUT_OF_MEMORY(err, "the features");
}

static gembed_status refuse_ragged(const feature_reader *reader, gembed_error *err) {
    const table_reader *table = &reader->table;
    const size_t before = reader->layout.first + 1, count = table->row.count - before;
    return BAD_LINE(&table->text, table->row.line, err, "\"%.*s\" has %zu value%s, where %zu %s expected; %s",
                    SHOW_FIELD(table->row.fields[reader->layout.name_column]), count, count == 1 ? "" : "s",
                    reader->layout.fields - before, reader->layout.fields - before == 1 ? "is" : "are",
                    table->row.count < reader->layout.fields
                        ? "every row needs them all, or write INDEX:VALUE pairs"
                    : table->separator == ' ' ? "put a tab between fields if names hold spaces"
                                              : "quote any field that holds the separator");
}

static gembed_status read_dense_value(feature_reader *reader, size_t column, double *value,
                                      gembed_error *err) {
    table_reader *table = &reader->table;
    const table_field field = row_field(&table->row, column);
    if (table_number(table, field, "value", "", value, NULL) == GEMBED_OK) return GEMBED_OK;
    if (field.length == 0)
        return BAD_LINE(&table->text, table->row.line, err,
                        "column %zu is blank; fill in missing values, or leave the row out", column + 1);
    char advice[160];
    const bool may_be_header = reader->features->matrix.rows == 0 && table->header.count == 0;
    snprintf(advice, sizeof advice, "it is in column %zu: %s", column + 1,
             !is_column_name(field) || !ascii_is_lower((char)ascii_lower(field.text[0]))
                 ? "write a plain number there, or leave the row out"
             : may_be_header ? "pass --header if this row names the columns, or start a title with #"
                             : "give each category a column of 0s and 1s");
    return table_number(table, field, "value", advice, value, err);
}

static gembed_status add_dense_row(feature_reader *reader, gembed_error *err) {
    const table_row *row = &reader->table.row;
    const size_t first = reader->layout.first + 1, fields = reader->layout.fields;
    if (fields <= first)
        return BAD_LINE(&reader->table.text, row->line, err,
                        "most rows have no values after the name, when separated by %s; see --separator",
                        table_separator_name(reader->table.separator));
    if (row->count > fields || row->width < fields) return refuse_ragged(reader, err);
    gembed_status status = room_for_values(reader, fields - first, err);
    for (size_t column = first - 1; column < fields && status == GEMBED_OK; column++)
        if (column != reader->layout.name_column)
            status = read_dense_value(reader, column, &reader->features->matrix.values[reader->used++], err);
    reader->features->matrix.columns = (uint32_t)(fields - first);
    return status;
}

static gembed_status add_pair(feature_reader *reader, table_field text, gembed_error *err) {
    table_reader *table = &reader->table;
    const char *colon = memchr(text.text, ':', text.length);
    const uint32_t digits = colon ? (uint32_t)(colon - text.text) : 0;
    uint64_t index = 0;
    if (!whole_number((table_field){text.text, digits, false}, &index))
        return BAD_LINE(&table->text, table->row.line, err,
                        "expected INDEX:VALUE as in the other rows, got \"%.*s\"%s", SHOW_FIELD(text),
                        table->separator == ' ' ? "; put a tab after a name that holds spaces" : "");
    if (index == 0)
        return BAD_LINE(&table->text, table->row.line, err,
                        "\"%.*s\" has index 0, and indices start at 1; add 1 to each", SHOW_FIELD(text));
    if (index > GEMBED_MAX_FEATURES)
        return BAD_LINE(&table->text, table->row.line, err,
                        "the index of \"%.*s\" is past the limit of 16,777,216 features", SHOW_FIELD(text));
    feature_pair *pairs =
        with_room(reader->pairs, &reader->pair_capacity, reader->pair_count + 1, sizeof *pairs);
    if (!pairs) return OUT_OF_MEMORY(err, "the features");
    reader->pairs = pairs;
    feature_pair *pair = &pairs[reader->pair_count++];
    pair->index = (uint32_t)index - 1;
    return table_number(table, (table_field){colon + 1, text.length - digits - 1, false}, "value",
                        "correct its pair, or leave it out", &pair->value, err);
}

/* Spaces part the pairs, whatever follows the name. */
static gembed_status add_pairs(feature_reader *reader, table_field field, gembed_error *err) {
    gembed_status status = GEMBED_OK;
    for (uint32_t start = 0, end = 0; start < field.length && status == GEMBED_OK; start = ++end) {
        while (end < field.length && field.text[end] != ' ' && field.text[end] != '\t') end++;
        if (end > start)
            status = add_pair(reader, (table_field){field.text + start, end - start, false}, err);
    }
    return status;
}

static int compare_indices(const void *first, const void *second) {
    const uint32_t a = ((const feature_pair *)first)->index, b = ((const feature_pair *)second)->index;
    return (a > b) - (a < b);
}

/* The first place whose index is not above the one before it, or the count. */
static size_t first_unordered(const feature_reader *reader) {
    for (size_t i = 1; i < reader->pair_count; i++)
        if (reader->pairs[i].index <= reader->pairs[i - 1].index) return i;
    return reader->pair_count;
}

static gembed_status store_pairs(feature_reader *reader, gembed_error *err) {
    feature_matrix *matrix = &reader->features->matrix;
    const size_t count = reader->pair_count;
    uint32_t *indices =
        with_room(matrix->indices, &reader->index_capacity, reader->used + count, sizeof *indices);
    if (indices) matrix->indices = indices;
    uint64_t *offsets =
        with_room(matrix->offsets, &reader->offset_capacity, (size_t)matrix->rows + 2, sizeof *offsets);
    if (offsets) matrix->offsets = offsets;
    if (!indices || !offsets || room_for_values(reader, count, err) != GEMBED_OK)
        return OUT_OF_MEMORY(err, "the features");
    offsets[matrix->rows] = reader->used;
    for (const feature_pair *pair = reader->pairs; count > 0 && pair < reader->pairs + count; pair++) {
        indices[reader->used] = pair->index;
        matrix->values[reader->used++] = pair->value;
        if (pair->index >= matrix->columns) matrix->columns = pair->index + 1;
    }
    offsets[matrix->rows + 1] = reader->used;
    if (count == 0 && reader->empty_rows++ == 0) reader->first_empty_row = matrix->rows;
    return GEMBED_OK;
}

static gembed_status add_sparse_row(feature_reader *reader, gembed_error *err) {
    const table_row *row = &reader->table.row;
    gembed_status status = GEMBED_OK;
    reader->pair_count = 0;
    for (size_t column = reader->layout.name_column + 1; column < row->count && status == GEMBED_OK; column++)
        status = add_pairs(reader, row->fields[column], err);
    if (status != GEMBED_OK) return status;
    if (first_unordered(reader) < reader->pair_count)
        qsort(reader->pairs, reader->pair_count, sizeof *reader->pairs, compare_indices);
    const size_t repeat = first_unordered(reader);
    if (repeat < reader->pair_count)
        return BAD_LINE(&reader->table.text, row->line, err,
                        "index %" PRIu32 " is given twice; add the values up, or keep one",
                        reader->pairs[repeat].index + 1);
    return store_pairs(reader, err);
}

/* In a file of tabs, "cat 1:2" would pass for a node without features. */
static bool ends_in_pair(const table_reader *table, table_field name) {
    const char *space = memrchr(name.text, ' ', name.length), *colon = memrchr(name.text, ':', name.length);
    uint64_t index = 0;
    return !name.quoted && space && colon && colon > space &&
           whole_number((table_field){space + 1, (uint32_t)(colon - space - 1), false}, &index) &&
           number_form_of((table_field){colon + 1, (uint32_t)(name.text + name.length - colon - 1), false},
                          table->separator) != NUMBER_NONE;
}

static gembed_status add_row(feature_reader *reader, gembed_error *err) {
    const table_reader *table = &reader->table;
    const size_t column = reader->layout.name_column;
    table_field name = row_field(&table->row, column);
    if (reader->layout.marked_names) name = spreadsheet_unmarked(name);
    if (name.length == 0)
        return BAD_LINE(&table->text, table->row.line, err,
                        "the name (column %zu) is blank; fill it in, or start the line with # to skip it",
                        column + 1);
    if (reader->layout.sparse && table->row.width == column + 1 && ends_in_pair(table, name))
        return BAD_LINE(
            &table->text, table->row.line, err,
            "\"%.*s\" is one field, and the other rows are separated by %s; separate its name likewise",
            SHOW_FIELD(name), table_separator_name(table->separator));
    gembed_status status = reader->layout.sparse ? add_sparse_row(reader, err) : add_dense_row(reader, err);
    if (status == GEMBED_OK) status = feature_name_add(table, name, &reader->features->names, err);
    reader->features->matrix.rows++;
    return status;
}

/* What a spreadsheet has above and below its rows can pass for nodes. */
static void warn_of_title_or_total(const feature_reader *reader, const gembed_read_options *options) {
    const gembed_features *features = reader->features;
    const uint32_t last = features->matrix.rows - 1;
    if (last == 0) return;
    if (reader->empty_rows == 1 && reader->first_empty_row == 0 && options->header == GEMBED_HEADER_DETECT)
        monitor_note(reader->table.monitor,
                     "warning: %s: \"%.60s\" is read as a node without features; start its line with # if it "
                     "is a title",
                     features->label, name_table_name(&features->names, 0));
    const table_field name = {name_table_name(&features->names, last),
                              (uint32_t)name_table_length(&features->names, last), false};
    if (field_is_one_of(name, "total totals total: sum mean average") ||
        fields_match(name, (table_field){"grand total", sizeof "grand total" - 1, false}))
        monitor_note(
            reader->table.monitor,
            "warning: %s: the last row, \"%s\", is read as a node; remove it if it sums up the others",
            features->label, name.text);
}

static void report(const feature_reader *reader) {
    const feature_matrix *matrix = &reader->features->matrix;
    summary account = {""};
    summary_add(&account, "%" PRIu32 " %s row%s of %" PRIu32 " feature%s", matrix->rows,
                reader->layout.sparse ? "sparse" : "dense", matrix->rows == 1 ? "" : "s", matrix->columns,
                matrix->columns == 1 ? "" : "s");
    table_summarize(&reader->table, &account);
    if (reader->layout.name_column > 0)
        summary_add(&account, "names in column %zu", reader->layout.name_column + 1);
    summary_count(&account, reader->table.comment_lines, "comment line", "skipped");
    summary_count(&account, reader->empty_rows, "row", "without a feature");
    if (reader->empty_rows > 0)
        summary_add(&account, "starting with \"%.60s\"",
                    name_table_name(&reader->features->names, reader->first_empty_row));
    monitor_note(reader->table.monitor, "%s: %s", reader->features->label, account.text);
}

static gembed_status read_rows(feature_reader *reader, gembed_error *err) {
    const table_row *row = NULL;
    do {
        gembed_status status = table_next(&reader->table, &row, err);
        if (status == GEMBED_OK && row) status = add_row(reader, err);
        if (status != GEMBED_OK) return status;
    } while (row);
    if (reader->features->matrix.rows > 0) return table_finish(&reader->table, err);
    return FAILURE(err, GEMBED_ERROR_INPUT, "%s: there is no row of features%s", reader->features->label,
                   reader->table.header.count ? " below the header" : "");
}

static gembed_status keep_column_names(const feature_reader *reader, gembed_error *err) {
    const feature_layout *layout = &reader->layout;
    const table_row *header = &reader->table.header;
    size_t max = layout->fields;
    for (size_t column = 0; column < header->count; column++) max += header->fields[column].length;
    char *text = allocate(max, 1), *end = text;
    if (!text) return OUT_OF_MEMORY(err, "the columns' names");
    for (size_t column = layout->first; column < layout->fields; column++) {
        if (column == layout->name_column) continue;
        const table_field name = row_field(header, column - layout->short_header);
        end = mempcpy(end, name.text, name.length);
        *end++ = '\0';
    }
    reader->features->columns = (column_names){text, (size_t)(end - text)};
    return GEMBED_OK;
}

gembed_status feature_table_read(const char *path, const gembed_read_options *options,
                                 const gembed_monitor *monitor, gembed_features *features,
                                 gembed_error *err) {
    feature_reader reader = {.features = features};
    gembed_status status = table_open(&reader.table, path, options->encoding, monitor, err);
    if (status == GEMBED_OK) status = feature_layout_begin(&reader.table, options, &reader.layout, err);
    if (status == GEMBED_OK) status = read_rows(&reader, err);
    if (status == GEMBED_OK && reader.layout.named_columns) status = keep_column_names(&reader, err);
    if (status == GEMBED_OK) warn_of_title_or_total(&reader, options);
    if (status == GEMBED_OK) report(&reader);
    table_close(&reader.table);
    free(reader.pairs);
    return status;
}
