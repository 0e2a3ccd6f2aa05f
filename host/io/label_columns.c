#include "io/label_columns.h"

#include "io/column_choice.h"

enum { INSPECTED_COLUMNS = 64 };

static const char label_words[] = "label labels class classes category categories group groups community "
                                  "cluster type kind tag tags topic subject genre club target";
static const char node_words[] = "node nodes vertex id ids name key";
static const char filler_words[] = "node id ids name key index idx code true";

/* The columns whose names hold a word. */
typedef struct {
    size_t first, second; /* or NO_COLUMN */
    bool bare;            /* the first one's name says nothing else */
    bool has_digits;
} word_columns;

static word_columns find_label_columns(const table_row *row) {
    word_columns found = {.first = NO_COLUMN, .second = NO_COLUMN};
    for (size_t column = 0; column < row->count && column < INSPECTED_COLUMNS; column++) {
        column_name name = split_words(row->fields[column]);
        column_name rest = words_without(&name, label_words);
        if (rest.count == name.count) continue;
        if (found.first == NO_COLUMN)
            found = (word_columns){column, NO_COLUMN, words_without(&rest, filler_words).count == 0,
                                   name.has_digits};
        else if (found.second == NO_COLUMN)
            found.second = column;
    }
    return found;
}

/* "node" wins over "id" and "name", and those over "paper_id". */
static word_columns find_node_column(const table_row *row, size_t label) {
    word_columns found = {.first = NO_COLUMN, .second = NO_COLUMN};
    int best = 0;
    for (size_t column = 0; column < row->count && column < INSPECTED_COLUMNS; column++) {
        column_name name = split_words(row->fields[column]);
        if (column == label || !holds_word(&name, node_words)) continue;
        bool bare = words_without(&name, node_words).count == 0;
        int strength = 1 + bare + (bare && holds_word(&name, "node nodes vertex"));
        if (strength <= best) continue;
        best = strength;
        found = (word_columns){column, NO_COLUMN, bare, name.has_digits};
    }
    return found;
}

/* What pandas writes for a series or a frame without column names: ",0" and ",0,1". */
static bool is_pandas_default(const table_row *row) {
    return row->line == 1 && row_field(row, 0).length == 0 && field_is_one_of(row_field(row, 1), "0") &&
           (row->count == 2 || field_is_one_of(row->fields[2], "1"));
}

static header_words judge_label_header(const table_row *row, const void *context) {
    const column_choice *choice = context;
    if (choice->by_name) return column_choice_judge(choice, row);
    if (is_pandas_default(row)) return WORDS_SURE;
    word_columns label = find_label_columns(row);
    word_columns node = find_node_column(row, label.first);
    bool under_blank_index = row->line == 1 && row->count == 2 && row->fields[0].length == 0;
    if (label.bare && (node.bare || under_blank_index)) return WORDS_SURE;
    if (label.first == NO_COLUMN && node.first == NO_COLUMN) return WORDS_NONE;
    return !node.bare && (label.has_digits || node.has_digits) ? WORDS_ALIKE : WORDS_LIKELY;
}

/* The node and the label are the only two named columns. One name that tells is enough. */
static label_columns order_pair(const table_row *header, size_t first) {
    word_columns label = find_label_columns(header);
    word_columns node = find_node_column(header, label.second == NO_COLUMN ? label.first : NO_COLUMN);
    bool swapped = label.first != NO_COLUMN && label.second == NO_COLUMN
                       ? label.first == first && (label.bare || node.first != NO_COLUMN)
                       : node.first == first + 1 && node.bare;
    return (label_columns){first + swapped, first + !swapped, header->width};
}

static gembed_status use_header(const table_reader *table, label_columns *columns, gembed_error *err) {
    const table_row *header = &table->header;
    size_t first = first_named_column(header);
    word_columns label = find_label_columns(header);
    word_columns node = find_node_column(header, label.first);
    if (header->count <= first + 2) {
        *columns = order_pair(header, first);
        return GEMBED_OK;
    }
    if (table->separator == ' ' && widest_sample_row(table) == 2) {
        /* Column names with spaces in them, such as "Node ID", do not line up with the columns. */
        bool swapped = label.first == 0 && node.first != NO_COLUMN;
        *columns = (label_columns){swapped, !swapped, 2};
        return GEMBED_OK;
    }
    if (label.first == NO_COLUMN)
        return BAD_LINE(&table->text, header->line, err,
                        "none of the %zu columns is named as the label; choose two with --columns NODE,LABEL",
                        header->count);
    if (label.second != NO_COLUMN)
        return BAD_LINE(
            &table->text, header->line, err,
            "\"%.*s\" and \"%.*s\" may both hold labels; choose one with --columns NODE,LABEL, or "
            "write a row for each label",
            SHOW_FIELD(header->fields[label.first]), SHOW_FIELD(header->fields[label.second]));
    if (node.first == NO_COLUMN) node.first = label.first == first ? first + 1 : first;
    *columns = (label_columns){node.first, label.first, header->width};
    return GEMBED_OK;
}

static gembed_status parse_choice(const gembed_read_options *options, column_choice *choice,
                                  gembed_error *err) {
    return column_choice_parse(options, "NODE,LABEL", 2, choice, err);
}

gembed_status label_columns_check(const gembed_read_options *options, gembed_error *err) {
    column_choice choice;
    return parse_choice(options, &choice, err);
}

gembed_status label_columns_begin(table_reader *table, const gembed_read_options *options,
                                  label_columns *columns, gembed_error *err) {
    column_choice choice;
    gembed_status status = parse_choice(options, &choice, err);
    if (status != GEMBED_OK) return status;
    gembed_read_options implied = *options;
    if (choice.by_name) implied.header = GEMBED_HEADER_PRESENT;
    status =
        table_begin(table, &implied, (header_judge){.judge = judge_label_header, .context = &choice}, err);
    if (status != GEMBED_OK) return status;
    if (choice.count > 0 && table->sample->count > 0) {
        size_t found[MAX_CHOSEN];
        status = column_choice_find(table, &choice, found, err);
        *columns = (label_columns){found[0], found[1], SIZE_MAX};
        return status;
    }
    if (table->header.count > 0) return use_header(table, columns, err);
    size_t first = first_filled_column(table);
    *columns = (label_columns){first, first + 1, first + 2};
    return GEMBED_OK;
}
