/* Graphs that are not listed an edge to a row: lists of neighbours, matrices, and two long rows. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/ascii.h"
#include "base/error.h"
#include "base/memory.h"
#include "read/edge_reader.h"

static gembed_status intern(edge_reader *reader, table_field name, graph_side own, uint32_t *node,
                            gembed_error *err) {
    const table_reader *table = &reader->table;
    if (name.length == 0)
        return BAD_LINE(&table->text, table->row.line, err, "a node's name is blank; fill it in");
    if (reader->names.count == MAX_NODES)
        return BAD_LINE(&table->text, table->row.line, err, "more than the limit of 2,147,483,647 nodes");
    const gembed_status status = edge_check_name(reader, name, err);
    if (status != GEMBED_OK) return status;
    char whole[MAX_NAME_BYTES];
    char *at = reader->options->bipartite ? side_put_prefix(whole, name.text, name.length, own) : whole;
    at = mempcpy(at, name.text, name.length);
    return name_table_intern(&reader->names, whole, (size_t)(at - whole), node, err);
}

static gembed_status add_neighbour(edge_reader *reader, uint32_t source, table_field name,
                                   gembed_error *err) {
    uint32_t target = 0;
    if (name.length == 0) return GEMBED_OK; /* a spreadsheet pads its short rows */
    const gembed_status status = intern(reader, name, SIDE_RIGHT, &target, err);
    return status == GEMBED_OK ? edge_list_add(&reader->edges, source, target, err) : status;
}

static gembed_status add_neighbours(edge_reader *reader, const edge_columns *columns, const char *after_node,
                                    char mark, gembed_error *err) {
    const table_row *row = &reader->table.row;
    table_field name = row_field(row, columns->source), item;
    table_field first = text_field("");
    const char *end = after_node ? memmem(name.text, name.length, after_node, strlen(after_node)) : NULL;
    if (end) {
        first = (table_field){end + strlen(after_node),
                              (uint32_t)(name.text + name.length - end - strlen(after_node)), false};
        name.length = (uint32_t)(end - name.text);
    } else if (after_node && name.length > 3 && memcmp(name.text + name.length - 3, after_node, 3) == 0) {
        name.length -= 3; /* an arrow to nothing */
    }
    const bool has_colon = name.length > 1 && !name.quoted && name.text[name.length - 1] == ':';
    name.length -= has_colon;
    if (after_node || (has_colon && !mark && reader->table.separator == ' ')) mark = ',';
    uint32_t source = 0;
    gembed_status status = intern(reader, name, SIDE_LEFT, &source, err);
    if (status == GEMBED_OK && take_list_item(&first, ',', &item))
        status = add_neighbour(reader, source, item, err);
    for (size_t at = columns->target; at < row->count && status == GEMBED_OK; at++) {
        table_field field = row->fields[at];
        if (at == columns->source) continue;
        if (!mark) status = add_neighbour(reader, source, field, err);
        while (mark && status == GEMBED_OK && take_list_item(&field, mark, &item))
            status = add_neighbour(reader, source, item, err);
    }
    return status == GEMBED_OK ? edge_reader_sift(reader, err) : status;
}

gembed_status read_neighbour_lists(edge_reader *reader, gembed_error *err) {
    table_reader *table = &reader->table;
    edge_columns columns;
    gembed_status status = edge_columns_begin(table, reader->options, &reader->known, &columns, err);
    if (status != GEMBED_OK) return status;
    table_profile *profile = table_profile_create(table);
    if (!profile) return OUT_OF_MEMORY(err, "reading");
    const char mark = neighbour_list_mark(profile, true);
    const char *after_node = columns.chosen ? NULL : node_mark(profile);
    if (!columns.chosen) {
        columns.source = first_named_column(&table->header);
        columns.target = columns.source + 1 + (profile->width > 2 && profile->columns[1].symbols);
    }
    free(profile);
    for (const table_row *row = &table->row; status == GEMBED_OK && row;) {
        status = table_next(table, &row, err);
        if (row) status = add_neighbours(reader, &columns, after_node, mark, err);
    }
    table_summarize(table, &reader->account);
    summary_add(&reader->account, "a node and its neighbours in each row");
    if (after_node) summary_add(&reader->account, "\"%s\" after the node", after_node);
    return status;
}

typedef struct {
    bool named_rows;
    size_t width;    /* of the numbers */
    size_t trailing; /* blank fields that end the header, and so every row */
    uint32_t *nodes; /* of the columns */
    uint64_t rows;
} dense_layout;

static bool is_all_numbers(const table_row *row, size_t first, char separator) {
    for (size_t at = first; at < row->count; at++)
        if (number_form_of(row->fields[at], separator) == NUMBER_NONE) return false;
    return true;
}

/* As the index of a pivot table does: it has no repeat, where the entries beside it have many. */
static bool first_column_names_rows(const table_sample *sample) {
    size_t repeats[2] = {0, 0};
    uint64_t id = 0;
    for (size_t i = 1; i < sample->count; i++)
        if (!whole_number(row_field(&sample->rows[i], 0), &id)) return false;
    for (size_t column = 0; column < 2; column++)
        for (size_t i = 2; i < sample->count; i++) {
            size_t other = 1;
            while (
                !fields_equal(row_field(&sample->rows[other], column), row_field(&sample->rows[i], column)))
                other++;
            repeats[column] += other < i;
        }
    return sample->count > 4 && repeats[0] == 0 && 2 * repeats[1] + 3 >= sample->count;
}

/* Names that are numbers show by a blank corner, by a short first row, or by heading the rows too. */
static gembed_status find_matrix_names(table_reader *table, gembed_header option, dense_layout *layout,
                                       gembed_error *err) {
    const table_sample *sample = table->sample;
    const table_row *top = sample->rows, *below = top + (sample->count > 1);
    const bool corner = row_field(top, 0).length == 0 || top->width + 1 == below->width ||
                        (top->count > 4 && !fields_equal(top->fields[1], top->fields[2]) &&
                         first_row_names_the_others(sample, 0));
    const bool headed =
        option == GEMBED_HEADER_DETECT
            ? corner || !is_all_numbers(top, 1, table->separator) ||
                  (row_counts_columns(top, 0) && sample->count != top->count) ||
                  (!is_all_numbers(top, 0, table->separator) && is_all_numbers(below, 0, table->separator))
            : option == GEMBED_HEADER_PRESENT;
    const column_name first = split_words(row_field(top, 0));
    const bool titled_index =
        (is_column_name(row_field(top, 0)) && is_all_numbers(top, 1, table->separator)) ||
        (sample->count != top->count + 1 && first_column_names_rows(sample));
    layout->named_rows = (headed && (corner || titled_index || holds_word(&first, "id name node"))) ||
                         !is_all_numbers(below, 0, table->separator);
    layout->trailing =
        headed && top->width - top->count < below->width - layout->named_rows ? top->width - top->count : 0;
    layout->width = below->width - layout->named_rows - layout->trailing;
    return headed ? table_take_header(table, 0, HEADER_ORDERED, err) : GEMBED_OK;
}

static gembed_status intern_numbered(edge_reader *reader, uint64_t number, graph_side own, uint32_t *node,
                                     gembed_error *err) {
    char name[24];
    snprintf(name, sizeof name, "%" PRIu64, number);
    return intern(reader, text_field(name), own, node, err);
}

/* R names the column of row 1 "V1" or "X1". */
static bool has_letter_before_numbers(const table_reader *table, const dense_layout *layout) {
    if (table->first_sample_row >= table->sample->count) return false;
    const table_field column =
                          row_field(&table->header, table->header.width - layout->trailing - layout->width),
                      row = row_field(&table->sample->rows[table->first_sample_row], 0);
    return column.length > 1 && strchr("VX", column.text[0]) &&
           fields_equal((table_field){column.text + 1, column.length - 1, false}, row);
}

/* Without a header, the columns of a square matrix are its rows' nodes, which have yet to be read. */
static gembed_status name_columns(edge_reader *reader, dense_layout *layout, gembed_error *err) {
    const table_reader *table = &reader->table;
    const table_row *header = &table->header;
    if (header->count > 0 && header->width - layout->trailing - layout->width > 1)
        return BAD_LINE(&table->text, header->line, err, "the header has %zu fields, above %zu numbers",
                        header->width, layout->width);
    if (header->count == 0 && layout->named_rows && !reader->options->bipartite)
        return BAD_LINE(&table->text, table->sample->rows[0].line, err,
                        "the rows have names and the columns have none; add a header that names them");
    layout->nodes = allocate(layout->width, sizeof *layout->nodes);
    gembed_status status = layout->nodes ? GEMBED_OK : OUT_OF_MEMORY(err, "reading");
    reader->table.row.line = header->line;
    const uint32_t letter =
        layout->named_rows && !reader->options->bipartite && has_letter_before_numbers(table, layout);
    for (size_t at = 0; at < layout->width && status == GEMBED_OK; at++) {
        table_field name = row_field(header, header->width - layout->trailing - layout->width + at);
        if (name.length > letter && ascii_is_digit(name.text[letter]))
            name = (table_field){name.text + letter, name.length - letter, name.quoted};
        status = header->count ? intern(reader, name, SIDE_RIGHT, &layout->nodes[at], err)
                               : intern_numbered(reader, at, SIDE_RIGHT, &layout->nodes[at], err);
    }
    return status;
}

static gembed_status find_row_node(edge_reader *reader, const dense_layout *layout, uint32_t *node,
                                   gembed_error *err) {
    const table_reader *table = &reader->table;
    const uint32_t known = reader->names.count;
    gembed_status status = GEMBED_OK;
    if (layout->named_rows)
        status = intern(reader, row_field(&table->row, 0), SIDE_LEFT, node, err);
    else if (reader->options->bipartite || layout->rows >= layout->width)
        status = intern_numbered(reader, layout->rows, SIDE_LEFT, node, err);
    else
        *node = layout->nodes[layout->rows];
    if (status != GEMBED_OK || reader->options->bipartite || (layout->rows < layout->width && *node < known))
        return status;
    return BAD_LINE(
        &table->text, table->row.line, err,
        "this row is no column's node; pass --bipartite if rows and columns are two kinds of node");
}

static gembed_status add_matrix_row(edge_reader *reader, const dense_layout *layout, gembed_error *err) {
    table_reader *table = &reader->table;
    const table_row *row = &table->row;
    if (row->width != layout->width + layout->named_rows + layout->trailing ||
        row->count > row->width - layout->trailing)
        return BAD_LINE(&table->text, row->line, err,
                        "%zu fields, where the other rows of the matrix have %zu", row->width,
                        layout->width + layout->named_rows);
    uint32_t source = 0;
    gembed_status status = find_row_node(reader, layout, &source, err);
    for (size_t at = 0; at < layout->width && status == GEMBED_OK; at++) {
        const table_field field = row_field(row, at + layout->named_rows);
        edge_weight weight = {0};
        if (field.length > 0)
            status = table_number(table, field, "entry", "write 0 for no edge", &weight.value, err);
        if (status != GEMBED_OK || weight.value == 0) continue;
        weight.given = weight.value != 1 && !reader->options->unweighted;
        if (weight.given && weight.value < 0)
            return BAD_LINE(&table->text, row->line, err, "the weight %.*s is negative; %s",
                            SHOW_FIELD(field), edge_doubt_weight_advice(&reader->doubt));
        status = edge_reader_add(reader, source, layout->nodes[at], weight, err);
    }
    return status == GEMBED_OK ? edge_reader_sift(reader, err) : status;
}

gembed_status read_dense_matrix(edge_reader *reader, gembed_error *err) {
    table_reader *table = &reader->table;
    dense_layout layout = {0};
    gembed_status status = table_begin(table, reader->options, (header_judge){.allows_tuples = true}, err);
    if (status != GEMBED_OK || table->sample->count == 0) return status;
    status = find_matrix_names(table, reader->options->header, &layout, err);
    if (status == GEMBED_OK) status = name_columns(reader, &layout, err);
    for (const table_row *row = &table->row; status == GEMBED_OK && row; layout.rows += row != NULL) {
        status = table_next(table, &row, err);
        if (row) status = add_matrix_row(reader, &layout, err);
    }
    free(layout.nodes);
    if (status == GEMBED_OK && layout.rows != layout.width && !reader->options->bipartite)
        return BAD_LINE(&table->text, table->row.line, err,
                        "the matrix has %" PRIu64
                        " rows and %zu columns; pass --bipartite if they are two kinds of node",
                        layout.rows, layout.width);
    table_summarize(table, &reader->account);
    summary_add(&reader->account, "a matrix of %" PRIu64 " by %zu%s", layout.rows, layout.width,
                layout.named_rows || table->header.count ? "" : " whose nodes are numbered from 0");
    if (layout.named_rows) summary_add(&reader->account, "rows named in column 1");
    return status;
}

/* Rows 0, 1 and 2 give the sources, the targets and the weights of the edges from `first` on. */
static gembed_status fill_in_edges(edge_reader *reader, size_t index, size_t labels, uint64_t first,
                                   gembed_error *err) {
    table_row values = reader->table.row;
    const table_row *row = &values;
    values.fields += labels;
    values.count -= labels;
    edge_list *edges = &reader->edges;
    if (index > 2 || (index > 0 && row->count != edges->count - first))
        return BAD_LINE(&reader->table.text, row->line, err,
                        "--transposed takes two or three rows of one length: sources, targets and weights");
    if (index == 2 && reader->options->unweighted) return GEMBED_OK;
    gembed_status status = edge_list_extend(edges, index == 0 ? row->count : 0, index == 2, err);
    for (size_t at = 0; at < row->count && status == GEMBED_OK; at++) {
        edge_ends *ends = &edges->ends[first + at];
        edge_weight weight = {.value = 1};
        status = index == 2 ? edge_weight_read(reader, row->fields[at], &weight, err)
                            : intern(reader, row->fields[at], index ? SIDE_RIGHT : SIDE_LEFT,
                                     index ? &ends->target : &ends->source, err);
        if (edges->weights) edges->weights[first + at] = weight.value;
    }
    return status;
}

/* pandas numbers the columns in a row above the edges, and with its index numbers the rows too. */
static gembed_status skip_frame(table_reader *table, gembed_header option, size_t *labels,
                                gembed_error *err) {
    const table_sample *sample = table->sample;
    const table_row *top = sample->rows;
    if (sample->count < 2) return GEMBED_OK;
    const bool indexed = row_field(top, 0).length == 0;
    if (option == GEMBED_HEADER_DETECT && sample->count == 3 && row_counts_columns(top, 0))
        return BAD_LINE(&table->text, top->line, err,
                        "this row counts from 0; pass --header if it numbers the columns, or --no-header if "
                        "it holds the sources");
    const bool headed =
        option == GEMBED_HEADER_PRESENT ||
        (option == GEMBED_HEADER_DETECT && (indexed || (sample->count == 4 && row_counts_columns(top, 0))));
    *labels = (headed && indexed) ||
              (sample->count > 1U + headed && rows_are_labelled(top + headed, top + headed + 1));
    return headed ? table_take_header(table, 0, HEADER_ORDERED, err) : GEMBED_OK;
}

gembed_status read_transposed_edges(edge_reader *reader, gembed_error *err) {
    table_reader *table = &reader->table;
    const uint64_t first = reader->edges.count;
    size_t rows = 0;
    gembed_status status = table_begin(table, reader->options, (header_judge){.allows_tuples = true}, err);
    size_t labels = 0;
    if (status == GEMBED_OK) status = skip_frame(table, reader->options->header, &labels, err);
    for (const table_row *row = &table->row; status == GEMBED_OK && row;) {
        status = table_next(table, &row, err);
        if (row) status = fill_in_edges(reader, rows++, labels, first, err);
    }
    if (status == GEMBED_OK && rows == 1)
        return BAD_LINE(&table->text, table->row.line, err,
                        "--transposed needs a second row, of the targets");
    table_summarize(table, &reader->account);
    summary_add(&reader->account, "an edge in each column");
    return status;
}
