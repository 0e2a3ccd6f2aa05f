#include "read/edge_columns.h"

#include <stdio.h>

#include "base/error.h"
#include "text/columns.h"

static const char CHOICE_FORM[] = "SOURCE,TARGET[,WEIGHT]";

typedef struct {
    column_choice given, inherited, earlier;
    const table_row *known_header;
    bool lists_neighbours;
} header_clues;

gembed_status edge_columns_check(const gembed_read_options *options, gembed_error *err) {
    column_choice choice;
    const bool adjacency = options->layout == GEMBED_LAYOUT_ADJACENCY;
    if (options->columns && options->layout != GEMBED_LAYOUT_EDGES && !adjacency)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--columns does not go with --matrix or --transposed");
    return column_choice_parse(options, adjacency ? "NODE,FIRST_NEIGHBOUR" : CHOICE_FORM,
                               adjacency ? 2 : MAX_CHOSEN, &choice, err);
}

static header_words judge_edge_header(const table_row *row, const void *context) {
    const header_clues *clues = context;
    if (clues->given.by_name) return column_choice_judge(&clues->given, row);
    const column_name second = split_words(row_field(row, 1));
    if ((clues->known_header->count > 0 && rows_equal(row, clues->known_header)) ||
        (clues->earlier.by_name && column_choice_judge(&clues->earlier, row) == WORDS_SURE) ||
        (clues->inherited.by_name && column_choice_judge(&clues->inherited, row) == WORDS_SURE) ||
        (clues->lists_neighbours && row->count == 2 &&
         holds_word(&second, "neighbours neighbors adjacent friends")))
        return WORDS_SURE;
    return edge_header_read(row).words;
}

/* The column named as a weight, or else the one after the two nodes, if its name and content allow. */
static size_t find_weight(const table_reader *table, const edge_columns *columns) {
    size_t column = named_weight_column(&table->header, columns->source, columns->target);
    if (column != NO_COLUMN) return column;
    column = (columns->source > columns->target ? columns->source : columns->target) + 1;
    if (column >= table->header.count) return columns->header_bounds_rows ? NO_COLUMN : column;
    size_t filled = 0;
    size_t numbers = sample_count_numbers(table->sample, table->first_sample_row, column, &filled);
    bool numeric = numbers > 0 && 2 * numbers >= filled;
    return numeric && !names_no_weight(table->header.fields[column]) ? column : NO_COLUMN;
}

static gembed_status use_header(const table_reader *table, edge_columns *columns, gembed_error *err) {
    edge_header named = edge_header_read(&table->header);
    size_t first = first_named_column(&table->header);
    size_t widest = widest_sample_row(table);
    if (table->separator == ' ' && widest >= 2 && table->header.count > widest && named.source != NO_COLUMN) {
        /* Column names with spaces in them, such as "Source Node", do not line up with the columns. */
        if (named.source > named.target)
            return BAD_LINE(
                &table->text, table->header.line, err,
                "the header has more words than the rows have fields; pass --columns, as in --columns 2,1");
        if (named.target > 1) {
            *columns = (edge_columns){.source = 0, .target = 1, .weight = 2, .named = true};
            return GEMBED_OK;
        }
    }
    *columns = (edge_columns){.source = named.source == NO_COLUMN ? first : named.source,
                              .target = named.source == NO_COLUMN ? first + 1 : named.target,
                              .named = named.source != NO_COLUMN,
                              .header_bounds_rows = table->header_reason != HEADER_IN_COMMENT};
    if (field_is_one_of(row_field(&table->header, columns->source), "weight") ||
        field_is_one_of(row_field(&table->header, columns->target), "weight"))
        return BAD_LINE(
            &table->text, table->header.line, err,
            "the column \"weight\" stands where a node is expected; choose the columns with --columns");
    columns->weight = find_weight(table, columns);
    return GEMBED_OK;
}

bool may_hold_split_weight(const table_row *row, size_t column) {
    uint64_t digits = 0;
    return row->count == column + 2 && whole_number(row->fields[column], &digits) &&
           whole_number(row->fields[column + 1], &digits);
}

/* R's write.table() gives its row names no cell in the header. They are quoted, or count from 1. */
static bool has_unheaded_row_names(const table_reader *table) {
    const table_sample *sample = table->sample;
    const size_t rows = sample->count - table->first_sample_row;
    bool quoted = row_field(&table->header, 0).quoted, counting = rows >= 5;
    if (table->header.count < 2 || table->header_reason == HEADER_IN_COMMENT || rows == 0) return false;
    for (size_t i = 0; i < rows; i++) {
        const table_row *row = &sample->rows[table->first_sample_row + i];
        uint64_t number = 0;
        if (row->width != table->header.width + 1 || !whole_number(row->fields[0], &number)) return false;
        quoted &= row->fields[0].quoted;
        counting &= number == i + 1;
    }
    return quoted || (counting && table->separator != ',');
}

/* A model's columns are those of the file that it was trained on, and this one may be of another shape. */
static bool inherits_columns(const table_reader *table, const column_choice *choice) {
    size_t found[MAX_CHOSEN];
    if (choice->count == 0 || table->sample->count == 0) return false;
    if (!choice->by_name && edge_header_read(&table->header).source != NO_COLUMN &&
        row_field(&table->header, 0).length > 0)
        return false;
    return column_choice_find(table, choice, found, NULL) == GEMBED_OK;
}

static void inherit_choice(const gembed_read_options *options, column_choice *choice) {
    const gembed_read_options earlier = {.columns = options->default_columns};
    if (options->columns || options->layout != GEMBED_LAYOUT_EDGES ||
        column_choice_parse(&earlier, CHOICE_FORM, MAX_CHOSEN, choice, NULL) != GEMBED_OK)
        *choice = (column_choice){.count = 0};
}

/* The first file's two columns, by name. */
static column_choice earlier_choice(const known_layout *known) {
    const table_field source = row_field(&known->header, known->columns.source),
                      target = row_field(&known->header, known->columns.target);
    const bool named = is_column_name(source) && is_column_name(target);
    return (column_choice){.names = {source, target}, .count = named ? 2 : 0, .by_name = named};
}

/* Takes a later file's columns from the first file's: by their names, or by place if it is a part that has no
 * header of its own. */
static void follow_first_file(const table_reader *table, const header_clues *clues, const known_layout *known,
                              edge_columns *columns) {
    size_t found[MAX_CHOSEN];
    if (table->header.count == 0) {
        columns->target_is_parent = known->columns.target_is_parent &&
                                    columns->target == known->columns.target &&
                                    table->separator == known->separator;
    } else if (!columns->chosen && clues->earlier.by_name &&
               column_choice_find(table, &clues->earlier, found, NULL) == GEMBED_OK) {
        columns->source = found[0];
        columns->target = found[1];
        if (columns->weight == found[0] || columns->weight == found[1]) columns->weight = NO_COLUMN;
    }
}

gembed_status edge_columns_begin(table_reader *table, const gembed_read_options *options,
                                 const known_layout *known, edge_columns *columns, gembed_error *err) {
    const bool later = known->header.count > 0;
    header_clues clues = {.known_header = &known->header,
                          .earlier = earlier_choice(known),
                          .lists_neighbours = options->layout == GEMBED_LAYOUT_ADJACENCY};
    gembed_status status = column_choice_parse(options, CHOICE_FORM, MAX_CHOSEN, &clues.given, err);
    if (status != GEMBED_OK) return status;
    inherit_choice(options, &clues.inherited);
    gembed_read_options implied = *options;
    if (clues.given.by_name) implied.header = GEMBED_HEADER_PRESENT;
    if (later && implied.header == GEMBED_HEADER_PRESENT) implied.header = GEMBED_HEADER_DETECT;
    status = table_begin(table, &implied,
                         (header_judge){.judge = judge_edge_header, .context = &clues, .allows_tuples = true},
                         err);
    if (status != GEMBED_OK) return status;
    if (!clues.lists_neighbours && has_unheaded_row_names(table) && !row_prepend_blank(&table->header))
        return OUT_OF_MEMORY(err, "the header");
    column_choice *choice = &clues.given;
    if (clues.inherited.count == MAX_CHOSEN && !inherits_columns(table, &clues.inherited))
        clues.inherited.count--; /* held-out edges often have no weights */
    if (inherits_columns(table, &clues.inherited)) choice = &clues.inherited;
    if (later && known->columns.chosen && table->header.count == 0 &&
        table->usual_count == known->header.count) {
        *columns = known->columns;
    } else if (choice->count > 0 && table->sample->count > 0) {
        size_t found[MAX_CHOSEN];
        status = column_choice_find(table, choice, found, err);
        *columns = (edge_columns){.source = found[0], .target = found[1], .weight = found[2], .chosen = true};
    } else if (table->header.count > 0) {
        status = use_header(table, columns, err);
    } else {
        size_t first = first_filled_column(table);
        *columns = (edge_columns){.source = first, .target = first + 1, .weight = first + 2};
        columns->first_row_width = table->sample->rows[0].width;
        columns->first_weight_may_be_split = may_hold_split_weight(&table->sample->rows[0], columns->weight);
    }
    if (status != GEMBED_OK) return status;
    if (options->unweighted) columns->weight = NO_COLUMN;
    columns->target_is_parent = names_a_parent(row_field(&table->header, columns->target));
    if (later) follow_first_file(table, &clues, known, columns);
    return GEMBED_OK;
}

static bool can_choose_by_name(const table_row *header, size_t column) {
    const table_field name = row_field(header, column);
    for (size_t other = 0; other < column && other < header->count; other++)
        if (fields_match(header->fields[other], name)) return false;
    return is_column_name(name) && name.length < GEMBED_COLUMNS_BYTES / MAX_CHOSEN &&
           !memchr(name.text, ',', name.length);
}

bool edge_columns_spell(const table_reader *table, const edge_columns *columns,
                        char text[GEMBED_COLUMNS_BYTES]) {
    const size_t chosen[] = {columns->source, columns->target, columns->weight};
    const size_t count = columns->weight == NO_COLUMN ? 2 : 3;
    bool by_name = table->separator != ' ' || table->header.count == table->usual_count;
    for (size_t i = 0; i < count; i++) by_name &= can_choose_by_name(&table->header, chosen[i]);
    for (size_t i = 0, used = 0; i < count; i++) {
        const table_field name = row_field(&table->header, chosen[i]);
        const size_t room = GEMBED_COLUMNS_BYTES - used;
        used += by_name ? snprintf(text + used, room, "%s%.*s", i ? "," : "", (int)name.length, name.text)
                        : snprintf(text + used, room, "%s%zu", i ? "," : "", chosen[i] + 1);
    }
    return by_name;
}
