/* Edges between named nodes, one to a row. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "read/edge_reader.h"
#include "read/triple_columns.h"

/* Past the string, number or nested value that starts at `at`: at the next ':' or ',' or closing bracket. */
static const char *skip_literal(const char *at, const char *end) {
    size_t depth = 0;
    for (char quote = 0; at < end; at++) {
        if (quote) {
            if (*at == quote) quote = 0;
            if (*at == '\\' && at + 1 < end) at++;
        } else if (*at == '\'' || *at == '"') {
            quote = *at;
        } else if (strchr("{[(", *at)) {
            depth++;
        } else if (strchr(depth ? "}])" : "}]):,", *at)) {
            if (depth-- == 0) break;
        }
    }
    return at;
}

static table_field between(const char *start, const char *stop) {
    while (start < stop && *start == ' ') start++;
    while (stop > start && stop[-1] == ' ') stop--;
    return (table_field){start, (uint32_t)(stop - start), false};
}

/* NumPy 2 prints its numbers as "np.float64(0.5)". */
static table_field without_numpy_type(table_field value) {
    const char *open = memchr(value.text, '(', value.length);
    if (!open || value.length < 3 || memcmp(value.text, "np.", 3) != 0 || value.text[value.length - 1] != ')')
        return value;
    return between(open + 1, value.text + value.length - 1);
}

/* Finds the value of "weight", leaving `*value` blank if there is none. False if the dictionary is
 * malformed. */
static bool find_weight_entry(table_field dictionary, table_field *value) {
    const char *end = dictionary.text + dictionary.length;
    const char *at = dictionary.text;
    *value = between(at, at);
    if (at[1] == '}') return true;
    do {
        const char *colon = skip_literal(at + 1, end);
        if (colon == end || *colon != ':') return false;
        table_field key = between(at + 1, colon);
        at = skip_literal(colon + 1, end);
        table_field entry = between(colon + 1, at);
        if (at == end || entry.length == 0) return false;
        if (field_is_one_of(key, "'weight' \"weight\"")) *value = without_numpy_type(entry);
    } while (*at == ',');
    return *at == '}';
}

/* A blank weight among given ones is more likely lost than meant to be 1. */
static gembed_status note_presence(edge_reader *reader, bool present, gembed_error *err) {
    uint64_t *first = present ? &reader->first_weighted_line : &reader->first_unweighted_line;
    if (*first) return GEMBED_OK;
    *first = reader->table.row.line;
    if (!reader->first_weighted_line || !reader->first_unweighted_line) return GEMBED_OK;
    return BAD_LINE(&reader->table.text, reader->first_unweighted_line, err,
                    "there is no weight, but line %" PRIu64 " has one; %s", reader->first_weighted_line,
                    edge_doubt_weight_advice(&reader->doubt));
}

gembed_status edge_weight_read(edge_reader *reader, table_field field, edge_weight *weight,
                               gembed_error *err) {
    table_reader *table = &reader->table;
    table_field number = field;
    const char *advice = edge_doubt_weight_advice(&reader->doubt);
    if (field_is_dictionary(field) && !find_weight_entry(field, &number))
        return BAD_LINE(&table->text, table->row.line, err, "the attributes \"%.*s\" are malformed; %s",
                        SHOW_FIELD(field), advice);
    *weight = (edge_weight){.value = 1, .given = number.length > 0};
    if (weight->given) {
        /* A later row may show what the first ones did not. */
        const bool extra_word =
            table->separator == ' ' && table->row.count > table->usual_count && !*reader->doubt.advice;
        gembed_status status = table_number(
            table, number, "weight",
            extra_word ? "names with spaces need quotes, or tabs or commas between them" : advice,
            &weight->value, err);
        if (status != GEMBED_OK) return status;
        if (weight->value < 0)
            return BAD_LINE(&table->text, table->row.line, err, "the weight %.*s is negative; %s",
                            SHOW_FIELD(number), advice);
    }
    return note_presence(reader, field.length > 0, err);
}

enum { BATCH_ROWS = 256 };

static gembed_status refuse_missing_name(const table_reader *table, const edge_columns *columns,
                                         gembed_error *err) {
    const table_row *row = &table->row;
    if (row->width == 1)
        return BAD_LINE(&table->text, row->line, err,
                        "\"%.*s\" is one field, and an edge needs two, here separated by %s; "
                        "correct it, start it with # if it is a comment, or see --separator",
                        SHOW_FIELD(row->fields[0]), table_separator_name(table->separator));
    bool has_source = row_field(row, columns->source).length > 0;
    return BAD_LINE(
        &table->text, row->line, err,
        "the %s (column %zu) is blank; fill it in, or pass --missing '' if such a row only lists a node",
        has_source ? "target" : "source", (has_source ? columns->target : columns->source) + 1);
}

/* Whether this row and the first differ as "a,b,1,5" and "b,c,2" do. */
static bool weight_may_be_split(const table_reader *table, const edge_columns *columns) {
    if (table->separator != ',' || table->header.count > 0 || columns->weight == NO_COLUMN) return false;
    size_t plain = columns->weight + 1;
    if (columns->first_row_width == plain) return may_hold_split_weight(&table->row, columns->weight);
    return table->row.width == plain && columns->first_weight_may_be_split;
}

/* An extra field is often a separator within a name or number, which shifts the fields after it. */
static gembed_status check_width(const table_reader *table, const edge_columns *columns, gembed_error *err) {
    const table_row *row = &table->row;
    if (columns->header_bounds_rows && row->count > table->header.width)
        return BAD_LINE(&table->text, row->line, err,
                        "%zu fields under a header of %zu; quote any field that holds the separator, "
                        "or choose the columns with --columns",
                        row->count, table->header.width);
    if (row->count != table->usual_count && weight_may_be_split(table, columns))
        return BAD_LINE(&table->text, row->line, err,
                        "%zu fields, where the first row has %zu, as if a weight held a comma; "
                        "write decimal points, or pass --columns 1,2,3 to ignore the rest",
                        row->count, table->usual_count);
    return GEMBED_OK;
}

static bool is_missing(const edge_reader *reader, const edge_columns *columns, table_field name) {
    const char *missing = reader->options->missing;
    return missing ? fields_equal(name, text_field(missing))
                   : columns->target_is_parent && is_missing_value(name);
}

static gembed_status add_root(edge_reader *reader, const edge_columns *columns, table_field source,
                              table_field target, edge_batch *batch, gembed_error *err) {
    const bool allowed = reader->options->missing || (columns->target_is_parent && target.length == 0);
    const bool one_field = reader->table.row.width == 1 && !columns->target_is_parent;
    if (!allowed || source.length + target.length == 0 || (one_field && reader->table.separator != ' '))
        return refuse_missing_name(&reader->table, columns, err);
    reader->roots++;
    reader->missing_value_is_root |= is_missing_value(source);
    return edge_batch_add(batch, source, target, NULL, err);
}

gembed_status edge_row_add(edge_reader *reader, const edge_columns *columns, edge_batch *batch,
                           gembed_error *err) {
    const table_reader *table = &reader->table;
    const table_field source = row_field(&table->row, columns->source);
    const table_field target = row_field(&table->row, columns->target);
    const table_field number = row_field(&table->row, columns->weight);
    gembed_status status = columns->chosen ? GEMBED_OK : check_width(table, columns, err);
    if (status == GEMBED_OK) status = edge_check_name(reader, source, err);
    if (status == GEMBED_OK) status = edge_check_name(reader, target, err);
    if (status != GEMBED_OK) return status;
    if (source.length == 0 || target.length == 0)
        return add_root(reader, columns, source, target, batch, err);
    edge_weight weight = {.value = 1};
    /* resolve_names() will drop the edge to a missing value, which needs no weight. */
    if (!reader->renames ||
        !(is_missing(reader, columns, target) ||
          (reader->options->missing && is_missing(reader, columns, source))) ||
        (number.length > 0 && !is_missing_value(number)))
        status = edge_weight_read(reader, number, &weight, err);
    return status == GEMBED_OK ? edge_batch_add(batch, source, target, &weight, err) : status;
}

static gembed_status read_batch(edge_reader *reader, const edge_columns *columns, edge_batch *batch,
                                bool *ended, gembed_error *err) {
    gembed_status status = GEMBED_OK;
    while (status == GEMBED_OK && !*ended && batch->rows < BATCH_ROWS) {
        const table_row *row = NULL;
        status = table_next(&reader->table, &row, err);
        if (row) status = edge_row_add(reader, columns, batch, err);
        *ended = !row;
    }
    if (status == GEMBED_OK) status = edge_batch_flush(batch, &reader->names, &reader->edges, err);
    if (status == GEMBED_OK) status = edge_reader_sift(reader, err);
    if (status == GEMBED_OK && reader->names.count > MAX_NODES)
        return BAD_LINE(&reader->table.text, reader->table.row.line, err,
                        "more than the limit of 2,147,483,647 nodes");
    return status;
}

static gembed_status read_rows(edge_reader *reader, const edge_columns *columns, gembed_error *err) {
    edge_batch batch = {.bipartite = reader->options->bipartite};
    gembed_status status = GEMBED_OK;
    for (bool ended = false; status == GEMBED_OK && !ended;) {
        status = read_batch(reader, columns, &batch, &ended, err);
        if (status == GEMBED_OK && !ended) status = read_in_pieces(reader, columns, err);
    }
    edge_batch_free(&batch);
    return status;
}

/* The first rows cannot show that a header's word is also a node further down. */
gembed_status check_header_was_no_edge(const edge_reader *reader, const edge_columns *columns,
                                       gembed_error *err) {
    const table_reader *table = &reader->table;
    table_field name = row_field(&table->header, columns->source);
    if (name_table_find(&reader->names, name.text, name.length) < 0)
        name = row_field(&table->header, columns->target);
    if (name_table_find(&reader->names, name.text, name.length) < 0) return GEMBED_OK;
    if (table->header_reason == HEADER_LIKELY)
        return BAD_LINE(&table->text, table->header.line, err,
                        "this looks like a header, but \"%.*s\" is also a node; pass --header or --no-header",
                        SHOW_FIELD(name));
    monitor_note(table->monitor,
                 "%s:%" PRIu64
                 ": read as a header, though \"%.*s\" is also a node; pass --no-header if it is an edge",
                 table->text.bytes.name, table->header.line, SHOW_FIELD(name));
    return GEMBED_OK;
}

/* A header of unknown words becomes an edge that touches no other, which is rare where nodes have several. */
static void warn_if_first_edge_stands_alone(const edge_reader *reader) {
    const edge_list *edges = &reader->edges;
    const name_table *names = &reader->names;
    if (edges->count < 3 || edges->count + 2 < names->count || edges->ends[0].target != 1 || edges->weights)
        return;
    for (uint64_t edge = 1; edge < edges->count; edge++)
        if (edges->ends[edge].source < 2 || edges->ends[edge].target < 2) return;
    monitor_note(reader->table.monitor,
                 "%s: the first row's \"%.60s\" and \"%.60s\" appear nowhere else; pass --header if they "
                 "name the columns",
                 reader->table.text.bytes.name, name_table_name(names, 0), name_table_name(names, 1));
}

static void summarize_columns(edge_reader *reader, const edge_columns *columns) {
    const table_row *header = &reader->table.header;
    table_field source = row_field(header, columns->source);
    table_field target = row_field(header, columns->target);
    table_field weight = row_field(header, columns->weight);
    if (columns->chosen && !reader->options->columns && reader->known.header.count == 0)
        summary_add(&reader->account, "columns as the model was trained");
    if (header->count > 0 && (columns->header_bounds_rows || reader->table.separator != ' '))
        summary_add(&reader->account, "edges from \"%.*s\" to \"%.*s\"", SHOW_FIELD(source),
                    SHOW_FIELD(target));
    else if (columns->source != 0 || columns->target != 1)
        summary_add(&reader->account, "edges from column %zu to column %zu", columns->source + 1,
                    columns->target + 1);
    if (!reader->edges.weights || !reader->first_weighted_line)
        summary_add(&reader->account, "no weights");
    else if (weight.length > 0 && columns->header_bounds_rows)
        summary_add(&reader->account, "weights in \"%.*s\"", SHOW_FIELD(weight));
    else
        summary_add(&reader->account, "weights in column %zu", columns->weight + 1);
}

/* As the column "Type" does in Gephi's files. */
static bool lists_directions(const table_reader *table, size_t column) {
    return table->usual_count == 0 ||
           field_is_one_of(row_field(&table->sample->rows[table->first_sample_row], column),
                           "directed undirected");
}

static void point_to_relations(const edge_reader *reader, const edge_columns *columns) {
    const table_reader *table = &reader->table;
    const size_t column = named_relation_column(&table->header);
    if (column == NO_COLUMN || column == columns->source || column == columns->target ||
        column == columns->weight || columns->chosen || *reader->doubt.cause ||
        reader->known.header.count > 0 || lists_directions(table, column))
        return;
    monitor_note(table->monitor,
                 "%s: the column \"%.*s\" is left out; if it gives each edge's type, --relations keeps that",
                 table->text.bytes.name, SHOW_FIELD(table->header.fields[column]));
}

/* The parts of one table are read by the first one's header, and only that one's guess is checked. */
static gembed_status check_guess(edge_reader *reader, const edge_columns *columns, gembed_error *err) {
    table_reader *table = &reader->table;
    if (columns->chosen || table->usual_count == 0) return GEMBED_OK;
    if (table->header.count == 0 && reader->header_moves_columns &&
        table->usual_count == reader->known.header.count && table->separator == reader->known.separator)
        return BAD_LINE(
            &table->text, table->sample->rows[0].line, err,
            "there is no header, and an earlier file's put the edges in other columns than the first; add it "
            "here, or choose the columns by number with --columns");
    if (table->usual_count == reader->checked_width &&
        (table->header.count == 0 || rows_equal(&table->header, &reader->known.header)))
        return GEMBED_OK;
    reader->checked_width = table->usual_count;
    return edge_doubt_find(table, columns, &reader->doubt, err);
}

/* --header may mean the first file alone, or all of them. An edge would share a node with some other. */
static void warn_of_unmatched_header(const edge_reader *reader) {
    const table_reader *table = &reader->table;
    const table_sample *sample = table->sample;
    if (reader->options->header != GEMBED_HEADER_PRESENT || table->header.count > 0 || sample->count == 0)
        return;
    for (size_t column = 0; column < sample->rows->count && column < 2; column++) {
        const table_field name = sample->rows->fields[column];
        if (!is_column_name(name) || name_table_find(&reader->names, name.text, name.length) >= 0) return;
        for (const table_row *row = sample->rows + 1; row < sample->rows + sample->count; row++)
            if (fields_equal(name, row_field(row, 0)) || fields_equal(name, row_field(row, 1))) return;
    }
    monitor_note(table->monitor,
                 "warning: %s: its first row is read as an edge, since it is not the first file's header; "
                 "give the files one header",
                 table->text.bytes.name);
}

void keep_header(edge_reader *reader, const edge_columns *columns) {
    table_reader *table = &reader->table;
    if (reader->known.header.count > 0 || table->header.count == 0) return;
    reader->known.header = table->header;
    reader->known.text = table->header_text;
    reader->known.separator = table->separator;
    reader->known.columns = *columns;
    reader->header_moves_columns =
        columns->source != 0 || columns->target != 1 ||
        (!reader->options->unweighted && table->header.count > 2 && columns->weight != 2);
    table->header = (table_row){0};
    table->header_text = NULL;
}

static gembed_status check_header(const edge_reader *reader, const edge_columns *columns, uint64_t first_edge,
                                  gembed_error *err) {
    if (reader->options->header != GEMBED_HEADER_DETECT) return GEMBED_OK;
    if (reader->table.header_reason == HEADER_NONE && reader->kept.count == 0 && first_edge == 0 &&
        !*reader->doubt.cause)
        warn_if_first_edge_stands_alone(reader);
    if (reader->table.header_reason == HEADER_IN_COMMENT) return GEMBED_OK;
    return check_header_was_no_edge(reader, columns, err);
}

gembed_status begin_edge_table(edge_reader *reader, edge_columns *columns, gembed_error *err) {
    table_reader *table = &reader->table;
    gembed_status status = edge_columns_begin(table, reader->options, &reader->known, columns, err);
    if (status == GEMBED_OK) status = check_guess(reader, columns, err);
    if (status != GEMBED_OK) return status;
    /* By their names, a model keeps the two sides apart in a file that orders them otherwise. */
    if ((columns->chosen || reader->options->bipartite) && !*reader->columns &&
        !edge_columns_spell(table, columns, reader->columns) && !columns->chosen)
        *reader->columns = '\0';
    warn_of_unmatched_header(reader);
    point_to_relations(reader, columns);
    reader->has_parent_column |= columns->target_is_parent;
    reader->renames |= columns->target_is_parent && reader->kept.count == 0;
    return GEMBED_OK;
}

gembed_status end_edge_table(edge_reader *reader, const edge_columns *columns, uint64_t first,
                             gembed_error *err) {
    summarize_columns(reader, columns);
    const gembed_status status = check_header(reader, columns, first, err);
    keep_header(reader, columns);
    return status;
}

gembed_status read_edge_table(edge_reader *reader, gembed_error *err) {
    const uint64_t first = reader->ranks ? 0 : reader->edges.count;
    edge_columns columns;
    gembed_status status = begin_edge_table(reader, &columns, err);
    if (status != GEMBED_OK) return status;
    status = read_rows(reader, &columns, err);
    if (status == GEMBED_OK || status == GEMBED_ERROR_INPUT)
        edge_doubt_warn(&reader->doubt, &reader->table, &reader->edges, first);
    if (status != GEMBED_OK) return status;
    table_summarize(&reader->table, &reader->account);
    return end_edge_table(reader, &columns, first, err);
}
