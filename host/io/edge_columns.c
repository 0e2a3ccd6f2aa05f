#include "io/edge_columns.h"

#include "base/error.h"
#include "io/column_choice.h"

static const char CHOICE_FORM[] = "SOURCE,TARGET[,WEIGHT]";

gembed_status edge_columns_check(const gembed_read_options *options, gembed_error *err) {
    column_choice choice;
    return column_choice_parse(options, CHOICE_FORM, MAX_CHOSEN, &choice, err);
}

static header_words judge_edge_header(const table_row *row, const void *context) {
    const column_choice *choice = context;
    return choice->by_name ? column_choice_judge(choice, row) : edge_header_read(row).words;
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
            *columns = (edge_columns){.source = 0, .target = 1, .weight = 2};
            return GEMBED_OK;
        }
    }
    *columns = (edge_columns){.source = named.source == NO_COLUMN ? first : named.source,
                              .target = named.source == NO_COLUMN ? first + 1 : named.target,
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

gembed_status edge_columns_begin(table_reader *table, const gembed_read_options *options,
                                 edge_columns *columns, gembed_error *err) {
    column_choice choice;
    gembed_status status = column_choice_parse(options, CHOICE_FORM, MAX_CHOSEN, &choice, err);
    if (status != GEMBED_OK) return status;
    gembed_read_options implied = *options;
    if (choice.by_name) implied.header = GEMBED_HEADER_PRESENT;
    status =
        table_begin(table, &implied, (header_judge){.judge = judge_edge_header, .context = &choice}, err);
    if (status != GEMBED_OK) return status;
    if (choice.count > 0 && table->sample->count > 0) {
        size_t found[MAX_CHOSEN];
        status = column_choice_find(table, &choice, found, err);
        *columns = (edge_columns){.source = found[0], .target = found[1], .weight = found[2]};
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
    columns->blank_target_is_root = names_a_parent(row_field(&table->header, columns->target));
    return GEMBED_OK;
}
