/* Labels of named nodes, one to a row. */
#include <inttypes.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "data/labels.h"
#include "read/lookalikes.h"
#include "text/columns.h"
#include "text/table.h"

/* Which columns of a table hold a node and its label. */

typedef struct {
    size_t node;
    size_t label;
    size_t max_fields; /* a row with more is an error */
} label_columns;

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

static gembed_status label_columns_check(const gembed_read_options *options, gembed_error *err) {
    column_choice choice;
    return parse_choice(options, &choice, err);
}

/* Begins an open table as one of labels, and finds its columns. */
static gembed_status label_columns_begin(table_reader *table, const gembed_read_options *options,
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

typedef struct {
    table_reader table;
    label_columns columns;
    gembed_labels *labels;
    edge_list pairs;
    uint64_t blank_labels;
} label_reader;

static gembed_status check_fields(const label_reader *reader, gembed_error *err) {
    const table_reader *table = &reader->table;
    const table_row *row = &table->row;
    if (row->width == 1)
        return BAD_LINE(&table->text, row->line, err,
                        "\"%.*s\" is one field, and a row needs a node and a label, here separated by %s; "
                        "correct it, start it with # if it is a comment, or see --separator",
                        SHOW_FIELD(row->fields[0]), table_separator_name(table->separator));
    if (row->count > reader->columns.max_fields)
        return BAD_LINE(&table->text, row->line, err,
                        "%zu fields, where %zu are expected; write a row for each label, %s, or choose two "
                        "columns with --columns NODE,LABEL",
                        row->count, reader->columns.max_fields,
                        table->separator == ' ' ? "put a tab between names that hold spaces"
                                                : "quote any field that holds the separator");
    if (row_field(row, reader->columns.node).length == 0)
        return BAD_LINE(&table->text, row->line, err,
                        "the node (column %zu) is blank; fill it in, or start the line with # to skip it",
                        reader->columns.node + 1);
    return GEMBED_OK;
}

static gembed_status add_name(const table_reader *table, name_table *names, table_field name,
                              uint32_t *number, gembed_error *err) {
    gembed_status status = table_check_name(table, name, err);
    if (status == GEMBED_OK) status = name_table_intern(names, name.text, name.length, number, err);
    if (status == GEMBED_OK && names->count > MAX_NODES)
        return BAD_LINE(&table->text, table->row.line, err, "more than the limit of 2,147,483,647 names");
    return status;
}

static gembed_status add_row(label_reader *reader, gembed_error *err) {
    const table_reader *table = &reader->table;
    gembed_status status = check_fields(reader, err);
    if (status != GEMBED_OK) return status;
    table_field label = row_field(&table->row, reader->columns.label);
    if (label.length == 0) {
        reader->blank_labels++;
        return GEMBED_OK;
    }
    edge_ends pair = {0};
    status = add_name(table, &reader->labels->nodes, row_field(&table->row, reader->columns.node),
                      &pair.source, err);
    if (status == GEMBED_OK) status = add_name(table, &reader->labels->labels, label, &pair.target, err);
    return status == GEMBED_OK ? edge_list_add(&reader->pairs, pair.source, pair.target, err) : status;
}

static gembed_status read_rows(label_reader *reader, gembed_error *err) {
    const table_reader *table = &reader->table;
    const table_row *row = NULL;
    do {
        gembed_status status = table_next(&reader->table, &row, err);
        if (status == GEMBED_OK && row) status = add_row(reader, err);
        if (status != GEMBED_OK) return status;
    } while (row);
    if (reader->pairs.count > 0) return GEMBED_OK;
    const char *detail = reader->blank_labels  ? ", only blanks; see --columns"
                         : table->header.count ? " below the header; pass --no-header if that line is one"
                                               : "";
    return FAILURE(err, GEMBED_ERROR_INPUT, "%s: there is no label%s", table->text.bytes.name, detail);
}

/* The first rows cannot show that a header's word is also a label further down. */
static gembed_status check_header_was_no_label(const label_reader *reader, gembed_error *err) {
    const table_reader *table = &reader->table;
    table_field name = row_field(&table->header, reader->columns.label);
    bool guessed = table->header_reason == HEADER_LIKELY || table->header_reason == HEADER_ABOVE_NUMBERS;
    if (!guessed || name_table_find(&reader->labels->labels, name.text, name.length) < 0) return GEMBED_OK;
    return BAD_LINE(&table->text, table->header.line, err,
                    "this looks like a header, but \"%.*s\" is also a label; pass --header or --no-header",
                    SHOW_FIELD(name));
}

/* A header of unknown words becomes a label that one node has, which is rare where labels are few. */
static void warn_if_first_label_stands_alone(const label_reader *reader) {
    const gembed_labels *labels = reader->labels;
    if (labels->nodes.count < 2 * (uint64_t)labels->labels.count) return;
    for (uint64_t i = 1; i < reader->pairs.count; i++)
        if (reader->pairs.ends[i].source == 0 || reader->pairs.ends[i].target == 0) return;
    monitor_note(reader->table.monitor,
                 "%s: the first row's \"%.60s\" and \"%.60s\" appear nowhere else; pass --header if they "
                 "name the columns",
                 reader->table.text.bytes.name, name_table_name(&labels->nodes, 0),
                 name_table_name(&labels->labels, 0));
}

/* "['a', 'b']", or "a;b" or "a b" where "a" and "b" are labels too. */
static bool looks_like_a_list(const name_table *labels, const char *label) {
    static const char between[] = " ,;|";
    if (label[0] == '[' && strchr(label, ',')) return true;
    size_t parts = 0, known = 0;
    for (const char *at = label + strspn(label, between); *at; at += strspn(at, between), parts++) {
        size_t length = strcspn(at, between);
        known += name_table_find(labels, at, length) >= 0;
        at += length;
    }
    return parts > 1 && (known == parts || (known > 0 && strpbrk(label, ";|")));
}

static void warn_of_doubtful_labels(const label_reader *reader) {
    const name_table *labels = &reader->labels->labels;
    const char *file = reader->table.text.bytes.name;
    bool told_of_list = false;
    for (uint32_t label = 0; label < labels->count; label++) {
        table_field text = {name_table_name(labels, label), (uint32_t)name_table_length(labels, label),
                            false};
        if (field_is_one_of(text, "na n/a #n/a <na> nan null \\N"))
            monitor_note(
                reader->table.monitor,
                "%s: \"%s\" is read as a label; leave the field blank if it means that there is none", file,
                text.text);
        if (told_of_list || !looks_like_a_list(labels, text.text)) continue;
        told_of_list = true;
        monitor_note(reader->table.monitor,
                     "%s: \"%.60s\" is read as one label; if it lists several, write a row for each", file,
                     text.text);
    }
    warn_of_lookalike_labels(labels, file, reader->table.monitor);
    warn_of_lookalikes(&reader->labels->nodes, file, "spell them alike if they are one",
                       reader->table.monitor);
}

static void report(const label_reader *reader) {
    const table_reader *table = &reader->table;
    const label_columns *columns = &reader->columns;
    table_field node = row_field(&table->header, columns->node);
    table_field label = row_field(&table->header, columns->label);
    summary account = {""};
    table_summarize(table, &account);
    if (table->header.count > 0 && table->header.width <= columns->max_fields)
        summary_add(&account, "nodes in \"%.*s\", labels in \"%.*s\"", SHOW_FIELD(node), SHOW_FIELD(label));
    else
        summary_add(&account, "nodes in column %zu, labels in column %zu", columns->node + 1,
                    columns->label + 1);
    summary_count(&account, table->comment_lines, "comment line", "skipped");
    summary_count(&account, reader->blank_labels, "row", "without a label skipped");
    summary_count(&account, reader->pairs.count - adjacency_arc_count(&reader->labels->labels_of),
                  "duplicate", "merged");
    monitor_note(table->monitor, "%s: %s", table->text.bytes.name, account.text);
}

static gembed_status read_table(label_reader *reader, const gembed_read_options *options, gembed_error *err) {
    gembed_status status = label_columns_begin(&reader->table, options, &reader->columns, err);
    if (status == GEMBED_OK) status = read_rows(reader, err);
    if (status == GEMBED_OK && options->header == GEMBED_HEADER_DETECT) {
        if (reader->table.header_reason == HEADER_NONE) warn_if_first_label_stands_alone(reader);
        status = check_header_was_no_label(reader, err);
    }
    if (status == GEMBED_OK) status = table_finish(&reader->table, err);
    if (status == GEMBED_OK) status = labels_assign(reader->labels, &reader->pairs, err);
    if (status != GEMBED_OK) return status;
    warn_of_doubtful_labels(reader);
    report(reader);
    return GEMBED_OK;
}

gembed_status gembed_labels_read(const char *path, const gembed_read_options *options,
                                 const gembed_monitor *monitor, gembed_labels **labels, gembed_error *err) {
    gembed_read_options ours;
    gembed_read_options_init(&ours, sizeof ours);
    label_reader reader = {.labels = allocate_zeroed(1, sizeof *reader.labels)};
    gembed_status status =
        reader.labels ? sized_import(&ours, options, err) : OUT_OF_MEMORY(err, "the labels");
    if (status == GEMBED_OK) status = table_options_check(&ours, err);
    if (status == GEMBED_OK) status = label_columns_check(&ours, err);
    if (status == GEMBED_OK) status = table_open_input(&reader.table, path, &ours, monitor, err);
    if (status == GEMBED_OK) status = read_table(&reader, &ours, err);
    table_close(&reader.table);
    edge_list_free(&reader.pairs);
    if (status != GEMBED_OK) gembed_labels_free(reader.labels);
    *labels = status == GEMBED_OK ? reader.labels : NULL;
    return status;
}
