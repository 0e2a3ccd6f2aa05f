/* Triples in a table: one to a row, or as in SIF a head and a relation with any number of tails. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/strings.h"
#include "read/edge_reader.h"
#include "read/triple_columns.h"

gembed_status triple_batch_flush(edge_reader *reader, triple_batch *batch, gembed_error *err) {
    edge_list *edges = &reader->edges;
    const uint64_t first = edges->count;
    gembed_status status = edge_list_hold_triples(edges, err);
    if (status == GEMBED_OK) status = edge_batch_flush(&batch->ends, &reader->names, edges, err);
    if (status != GEMBED_OK) return status;
    memcpy(edges->relations + first, batch->relations, (edges->count - first) * sizeof *edges->relations);
    if (reader->names.count <= MAX_NODES) return GEMBED_OK;
    return BAD_LINE(&reader->table.text, reader->table.row.line, err,
                    "more than the limit of 2,147,483,647 nodes");
}

gembed_status intern_relation(edge_reader *reader, table_field name, uint32_t *relation, gembed_error *err) {
    const gembed_status status = name_table_intern(&reader->relations, name.text, name.length, relation, err);
    if (status != GEMBED_OK || reader->relations.count <= GEMBED_MAX_RELATIONS) return status;
    return FAILURE(
        err, GEMBED_ERROR_INPUT,
        "%s: more than the limit of 65,536 relations, such as \"%.*s\"; if those are nodes, give the "
        "order with --columns " TRIPLE_CHOICE_FORM,
        reader->table.text.bytes.name, SHOW_FIELD(name));
}

gembed_status triple_batch_add(edge_reader *reader, triple_batch *batch, const table_field triple[3],
                               gembed_error *err) {
    const bool whole = triple[0].length > 0 && triple[2].length > 0;
    gembed_status status = GEMBED_OK;
    for (size_t i = 0; i < 3 && status == GEMBED_OK; i++)
        status = table_check_name(&reader->table, triple[i], err);
    if (status == GEMBED_OK && whole)
        status = intern_relation(reader, triple[1], &batch->relations[batch->ends.edges], err);
    if (status == GEMBED_OK)
        status = edge_batch_add(&batch->ends, triple[0], triple[2], whole ? &(edge_weight){.value = 1} : NULL,
                                err);
    reader->roots += !whole;
    return status == GEMBED_OK && batch->ends.rows == TRIPLE_BATCH_ROWS
               ? triple_batch_flush(reader, batch, err)
               : status;
}

static table_field unless_missing(const edge_reader *reader, table_field field) {
    const char *missing = reader->options->missing;
    return missing && fields_equal(field, text_field(missing)) ? text_field("") : field;
}

static gembed_status add_triple(edge_reader *reader, const edge_columns *columns, size_t tail,
                                bool lists_tails, triple_batch *batch, gembed_error *err) {
    static const char *const roles[] = {"head", "relation", "tail"};
    const table_row *row = &reader->table.row;
    const size_t at[] = {columns->source, columns->weight, tail};
    table_field triple[3];
    for (size_t i = 0; i < 3; i++) triple[i] = unless_missing(reader, row_field(row, at[i]));
    const bool lists_node = (reader->options->missing && !triple[0].length != !triple[2].length) ||
                            (lists_tails && triple[0].length > 0 && row->count == at[0] + 1);
    for (size_t i = 0; i < 3 && !lists_node; i++)
        if (triple[i].length == 0)
            return BAD_LINE(&reader->table.text, row->line, err,
                            "the %s (column %zu, between %s) is blank or missing; fill it in%s", roles[i],
                            at[i] + 1, table_separator_name(reader->table.separator),
                            i == 1 || reader->options->missing
                                ? ""
                                : ", or pass --missing '' if such a row only lists a node");
    return triple_batch_add(reader, batch, triple, err);
}

static gembed_status add_row(edge_reader *reader, const edge_columns *columns, bool lists_tails,
                             triple_batch *batch, gembed_error *err) {
    const table_reader *table = &reader->table;
    const table_row *row = &table->row;
    const size_t width =
        table->header.width > columns->first_row_width ? table->header.width : columns->first_row_width;
    if (!lists_tails && !columns->chosen && row->count > width)
        return BAD_LINE(
            &table->text, row->line, err,
            "%zu fields, where the first row has %zu; quote any field that holds the separator, or pass "
            "--adjacency if a row lists several tails, as in SIF",
            row->count, width);
    gembed_status status = add_triple(reader, columns, columns->target, lists_tails, batch, err);
    for (size_t tail = columns->target + 1; lists_tails && tail < row->count && status == GEMBED_OK; tail++)
        if (row->fields[tail].length > 0) status = add_triple(reader, columns, tail, true, batch, err);
    return status;
}

static gembed_status read_rows(edge_reader *reader, const edge_columns *columns, bool lists_tails,
                               gembed_error *err) {
    triple_batch batch = {0};
    const table_row *row = NULL;
    gembed_status status = GEMBED_OK;
    while (status == GEMBED_OK && (status = table_next(&reader->table, &row, err)) == GEMBED_OK && row)
        status = add_row(reader, columns, lists_tails, &batch, err);
    if (status == GEMBED_OK) status = triple_batch_flush(reader, &batch, err);
    edge_batch_free(&batch.ends);
    return status;
}

/* Many collections list head, tail, relation. Then the second column has the nodes' names, and many more of
 * them than the third has. */
static gembed_status check_order(const edge_reader *reader, uint64_t first, gembed_error *err) {
    const edge_list *edges = &reader->edges;
    uint8_t *seen = allocate_bits(2 * (uint64_t)reader->names.count + reader->relations.count);
    if (!seen) return OUT_OF_MEMORY(err, "reading");
    uint64_t distinct[3] = {0}, like_nodes = 0; /* heads, tails, relations */
    for (uint64_t edge = first; edge < edges->count; edge++) {
        const uint32_t own[] = {edges->ends[edge].source, edges->ends[edge].target, edges->relations[edge]};
        for (size_t i = 0; i < 3; i++) {
            const uint64_t bit = i * reader->names.count + own[i];
            if (bit_is_set(seen, bit)) continue;
            bit_set_if(seen, bit, true);
            distinct[i]++;
            like_nodes +=
                i == 2 && name_table_find(&reader->names, name_table_name(&reader->relations, own[i]),
                                          name_table_length(&reader->relations, own[i])) >= 0;
        }
    }
    free(seen);
    const size_t few = distinct[1] <= distinct[0];
    const bool many = distinct[2] > 2 * distinct[few] && distinct[!few] > distinct[few] && distinct[2] >= 10;
    if (many || (distinct[2] > distinct[few] && like_nodes >= 3 && 2 * like_nodes > distinct[2] &&
                 distinct[!few] > 2 * distinct[few]))
        monitor_note(
            reader->table.monitor,
            "warning: %s: the second column is read as the relation, but has %" PRIu64
            " values, and the %s only %" PRIu64
            "; pass --columns %s if that is the relation, or leave out --relations if it is a weight",
            reader->table.text.bytes.name, distinct[2], few ? "third" : "first", distinct[few],
            few ? "1,3,2" : "2,1,3");
    return GEMBED_OK;
}

/* A header of unknown words becomes a triple that shares nothing with the others. */
static void warn_if_first_triple_stands_alone(const edge_reader *reader) {
    const edge_list *edges = &reader->edges;
    for (uint64_t edge = 1; edge < edges->count; edge++)
        if (edges->ends[edge].source < 2 || edges->ends[edge].target < 2 || edges->relations[edge] == 0)
            return;
    if (edges->count >= 3 && reader->relations.count < edges->count)
        monitor_note(reader->table.monitor,
                     "warning: %s: the first row's \"%.60s\", \"%.60s\" and \"%.60s\" appear nowhere else; "
                     "pass --header if "
                     "they name the columns",
                     reader->table.text.bytes.name, name_table_name(&reader->names, edges->ends[0].source),
                     name_table_name(&reader->relations, 0),
                     name_table_name(&reader->names, edges->ends[0].target));
}

static void summarize_triples(edge_reader *reader, const edge_columns *columns) {
    const table_row *header = &reader->table.header;
    const table_field names[] = {row_field(header, columns->source), row_field(header, columns->weight),
                                 row_field(header, columns->target)};
    if (header->count > 0)
        summary_add(&reader->account, "heads in \"%.*s\", relations in \"%.*s\" and tails in \"%.*s\"",
                    SHOW_FIELD(names[0]), SHOW_FIELD(names[1]), SHOW_FIELD(names[2]));
    else
        summary_add(&reader->account, "heads, relations and tails in columns %zu, %zu and %zu",
                    columns->source + 1, columns->weight + 1, columns->target + 1);
    for (size_t column = 0; column < header->count && !columns->chosen; column++)
        if (column != columns->weight &&
            field_is_one_of(header->fields[column], "label labels negated truth is_true correct valid"))
            monitor_note(reader->table.monitor,
                         "warning: %s: \"%.*s\" is left out, so every row counts as true; remove any that "
                         "are not, or pass --columns",
                         reader->table.text.bytes.name, SHOW_FIELD(header->fields[column]));
    if (!columns->chosen && reader->relations.count > 0 &&
        field_is_one_of(text_field(name_table_name(&reader->relations, 0)), "directed undirected"))
        monitor_note(reader->table.monitor,
                     "warning: %s: the relation is \"%s\", as in Gephi's column of directions; choose "
                     "another with --columns",
                     reader->table.text.bytes.name, name_table_name(&reader->relations, 0));
    for (size_t column = 0; column < header->count && !reader->options->unweighted; column++)
        if (names_a_weight(header->fields[column]) && !columns->chosen)
            monitor_note(reader->table.monitor,
                         "warning: %s: triples have no weights, so \"%.*s\" is left out",
                         reader->table.text.bytes.name, SHOW_FIELD(header->fields[column]));
}

static gembed_status check_guesses(const edge_reader *reader, const edge_columns *columns, uint64_t first,
                                   gembed_error *err) {
    const bool detected = reader->options->header == GEMBED_HEADER_DETECT;
    if (detected && first == 0 && reader->table.header_reason == HEADER_NONE)
        warn_if_first_triple_stands_alone(reader);
    const gembed_status status = detected && reader->table.header_reason != HEADER_IN_COMMENT
                                     ? check_header_was_no_edge(reader, columns, err)
                                     : GEMBED_OK;
    return status != GEMBED_OK || columns->chosen || columns->named ? status
                                                                    : check_order(reader, first, err);
}

/* OpenKE's files begin with the number of their triples. */
static void skip_count_line(edge_reader *reader) {
    text_source *text = &reader->table.text;
    const size_t digits = text->at < text->end ? strspn(text->at, "0123456789") : 0;
    if (digits == 0 || text->at[digits] != '\n') return;
    text->at += digits + 1;
    text->line++;
    summary_add(&reader->account, "a count on line 1");
}

gembed_status begin_triple_table(edge_reader *reader, const gembed_read_options *options,
                                 edge_columns *columns, gembed_error *err) {
    const gembed_status status = triple_columns_begin(&reader->table, options, &reader->known, columns, err);
    if (status == GEMBED_OK && columns->chosen && !*reader->columns)
        edge_columns_spell(
            &reader->table,
            &(edge_columns){.source = columns->source, .target = columns->weight, .weight = columns->target},
            reader->columns);
    return status;
}

gembed_status end_triple_table(edge_reader *reader, const edge_columns *columns, uint64_t first, bool guessed,
                               gembed_error *err) {
    summarize_triples(reader, columns);
    const gembed_status status = guessed ? check_guesses(reader, columns, first, err) : GEMBED_OK;
    keep_header(reader, columns);
    return status;
}

gembed_status read_triple_table(edge_reader *reader, gembed_error *err) {
    table_reader *table = &reader->table;
    gembed_read_options options = *reader->options;
    const char *file = table->text.bytes.name;
    const bool is_sif = has_extension(file, ".sif") || has_extension(file, ".sif.gz");
    if (is_sif) {
        options.layout = GEMBED_LAYOUT_ADJACENCY;
        options.default_columns = NULL;
        /* As in Cytoscape, one tab anywhere lets names hold spaces. */
        const bool has_tab = memchr(table->text.at, '\t', (size_t)(table->text.end - table->text.at));
        if (!options.separator) options.separator = has_tab ? "tab" : "space";
    }
    if (is_matrix_file(table))
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "%s: a Matrix Market or KONECT file has no relations; leave out --relations", file);
    if (options.layout == GEMBED_LAYOUT_EDGES) skip_count_line(reader);
    const uint64_t first = reader->edges.count;
    edge_columns columns;
    gembed_status status = begin_triple_table(reader, &options, &columns, err);
    if (status != GEMBED_OK) return status;
    const bool lists_tails =
        options.layout == GEMBED_LAYOUT_ADJACENCY && !(is_sif && (table->header.count || columns.chosen));
    status = read_rows(reader, &columns, lists_tails, err);
    if (status != GEMBED_OK) return status;
    if (is_sif) summary_add(&reader->account, "SIF");
    table_summarize(table, &reader->account);
    return end_triple_table(reader, &columns, first, !is_sif, err);
}
