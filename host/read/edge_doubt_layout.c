/* Whether a table whose rows were taken for edges is a matrix, two long rows, or lists of neighbours. */
#include "read/edge_doubt.h"

/* Of each row, which bounds the work on wide tables. */
enum { INSPECTED_FIELDS = 256 };

static size_t inspected(const table_row *row) {
    return row->count < INSPECTED_FIELDS ? row->count : INSPECTED_FIELDS;
}

static bool is_digit(table_field field, char digit) {
    if (field.length == 0 || field.text[0] != digit) return false;
    for (uint32_t i = 1; i < field.length; i++)
        if (!strchr(i == 1 ? ".," : "0eE+", field.text[i])) return false;
    return true;
}

typedef struct {
    size_t cells, numbers, zeros, ones;
    bool even_diagonal, symmetric;
} cell_census;

static cell_census count_cells(const table_profile *profile, size_t first) {
    cell_census census = {.even_diagonal = true, .symmetric = true};
    for (size_t i = 0; i < profile->count; i++) {
        const table_row *row = &profile->rows[i];
        census.even_diagonal &= fields_equal(row_field(row, first + i), row_field(profile->rows, first));
        for (size_t at = first; at < inspected(row); at++, census.cells++) {
            census.numbers += number_form_of(row->fields[at], profile->separator) != NUMBER_NONE;
            census.zeros += is_digit(row->fields[at], '0');
            census.ones += is_digit(row->fields[at], '1');
            if (at - first < profile->count)
                census.symmetric &=
                    fields_equal(row->fields[at], row_field(&profile->rows[at - first], first + i));
        }
    }
    return census;
}

bool first_row_names_the_others(const table_sample *sample, size_t index) {
    const table_row *top = &sample->rows[index];
    if (index + 2 >= sample->count || top->count < 3 || top[1].count - top->count > 1) return false;
    const size_t first = top->count == top[1].count, rows = sample->count - index - 1;
    for (size_t i = 0; i < rows; i++)
        if (!fields_equal(row_field(top, first + i), row_field(&top[1 + i], 0)) ||
            number_form_of(row_field(&top[1 + i], 1), sample->separator) == NUMBER_NONE)
            return false;
    return first + rows == top->count || sample->count == SAMPLE_ROWS;
}

bool row_counts_columns(const table_row *row, size_t first) {
    for (size_t at = first; at < inspected(row); at++) {
        uint64_t number = 0;
        if (!whole_number(row->fields[at], &number) || number != at - first) return false;
    }
    return row->count >= first + 4;
}

bool rows_are_labelled(const table_row *sources, const table_row *targets) {
    table_field labels[] = {row_field(sources, 0), row_field(targets, 0)};
    return edge_header_read(&(table_row){.fields = labels, .count = 2, .width = 2}).words == WORDS_SURE;
}

static bool doubt_matrix(const table_reader *table, const table_profile *profile, edge_doubt *doubt) {
    const size_t width = profile->widest, rows = profile->count;
    if (width < 3) return false;
    const cell_census all = count_cells(profile, 0), named = count_cells(profile, 1);
    const bool square =
        width == profile->narrowest && (width == rows || (width > rows && rows + 1 >= SAMPLE_ROWS));
    const bool binary = all.zeros + all.ones == all.cells;
    const bool has_zeros = 4 * named.zeros >= named.cells;
    const size_t top = table->first_sample_row - (table->first_sample_row > 0);
    const table_row *header = &table->sample->rows[top];
    doubt->certain = (first_row_names_the_others(table->sample, top) &&
                      (width > 4 || header->fields[0].length == 0 || header->count < width)) ||
                     (square && all.numbers == all.cells &&
                      (binary || (all.even_diagonal && (all.symmetric || (width > 4 && has_zeros)))));
    /* Edges with many numbers after them have a second column unlike the third. */
    const bool mostly_zeros = width >= 8 && named.numbers == named.cells && 2 * named.zeros >= named.cells &&
                              2 * profile->columns[1].zeros + 2 >= rows &&
                              share_of_new_edges(profile, 1, 2) <= 0.5 && profile->columns[1].largest <= 100;
    if (!doubt->certain && !mostly_zeros) return false;
    doubt_raise(doubt, "these %zu columns look like a matrix, and not like an edge to each row", width);
    const bool one_kind = doubt->certain || square || width == rows + 1 ||
                          (rows == width + 1 && row_counts_columns(profile->rows, 0));
    doubt_advise(doubt, "pass --matrix%s", one_kind ? "" : " --bipartite");
    return true;
}

static bool doubt_two_rows(const table_reader *table, const table_profile *profile, edge_doubt *doubt) {
    const table_sample *sample = table->sample;
    const size_t width = profile->widest;
    const bool numbers = sample->count == profile->count && profile->columns[0].numbers == profile->count;
    if (profile->count < 2 || profile->count > 3 || width != profile->narrowest) return false;
    const bool labelled = (width > 3 && rows_are_labelled(profile->rows, profile->rows + 1)) ||
                          (width >= 8 && row_counts_columns(&table->header, 1));
    if (!labelled && (width < (numbers ? 5 : 8) || table->header.count > 0)) return false;
    size_t shared = 0, whole = 0;
    for (size_t at = 0; at < inspected(&profile->rows[1]); at++) {
        uint64_t value = 0;
        whole += whole_number(profile->rows[0].fields[at], &value) &&
                 whole_number(profile->rows[1].fields[at], &value);
        for (size_t other = 0; other < inspected(profile->rows); other++)
            shared +=
                other != at && fields_equal(profile->rows[1].fields[at], profile->rows[0].fields[other]);
    }
    if (!labelled && width < 24 && (shared < 3 || (numbers && whole < width))) return false;
    doubt_raise(doubt, "there are %zu rows of %zu unnamed columns, as if each column were an edge",
                profile->count, width);
    doubt_advise(doubt, "pass --transposed");
    doubt->certain = width >= 24;
    return true;
}

bool take_list_item(table_field *list, char mark, table_field *item) {
    for (const char *end = list->text + list->length; list->length > 0;) {
        const char *start = list->text, *stop = memchr(start, mark, list->length);
        *list = stop ? (table_field){stop + 1, (uint32_t)(end - stop - 1), false} : text_field("");
        if (!stop) stop = end;
        while (start < stop && strchr(" [{'\"", *start)) start++;
        while (stop > start && strchr(" ]}'\"", stop[-1])) stop--;
        *item = (table_field){start, (uint32_t)(stop - start), false};
        if (item->length > 0) return true;
    }
    return false;
}

static bool lists_nodes(const table_profile *profile, char mark, bool expected) {
    size_t items = 0, lists = 0, known = 0, bracketed = 0;
    uint64_t lengths = 0; /* a bit for each */
    for (const table_row *row = profile->rows; row < profile->rows + profile->count; row++) {
        table_field list = row_field(row, 1), item;
        size_t length = 0, nodes = 0;
        uint64_t number = 0;
        bracketed += list.length > 0 && list.text[0] == '[';
        for (; length < INSPECTED_FIELDS && take_list_item(&list, mark, &item); length++)
            nodes += column_has_value(profile->columns, item) ||
                     (column_is_whole(profile->columns) && whole_number(item, &number));
        known += length > 1 ? nodes : 0;
        items += length > 1 ? length : 0;
        lists += length > 1;
        lengths |= (uint64_t)1 << length % 64;
    }
    if (lists == 0) return expected && bracketed == profile->count;
    if (expected && mark != ' ') return true;
    const bool of_many_lengths = 2 * lists > profile->count && __builtin_popcountll(lengths) >= 4;
    return 4 * known > 3 * items || (of_many_lengths && (expected || mark != ' '));
}

char neighbour_list_mark(const table_profile *profile, bool expected) {
    if (profile->widest != 2 || (!expected && profile->columns[0].distinct < profile->count)) return 0;
    for (const char *mark = ",;| "; *mark; mark++)
        if (lists_nodes(profile, *mark, expected)) return *mark;
    return 0;
}

static bool starts_some_row(const table_profile *profile, table_field name, const char *mark) {
    for (const table_row *row = profile->rows; row < profile->rows + profile->count; row++) {
        const table_field first = row_field(row, 0);
        if (first.length > name.length && memcmp(first.text, name.text, name.length) == 0 &&
            first.text[name.length] == *mark)
            return true;
    }
    return false;
}

/* Names hold spaces and colons too, so what follows one must look like a neighbour. */
static bool parts_node_from_list(const table_profile *profile, const char *mark) {
    size_t lists = 0, likely = 0;
    for (const table_row *row = profile->rows; row < profile->rows + profile->count; row++) {
        if (row->count < 2) continue;
        const table_field first = row->fields[0], second = row->fields[1];
        const char *at = memmem(first.text, first.length, mark, strlen(mark));
        if (!at || first.quoted || memmem(second.text, second.length, mark, strlen(mark))) return false;
        const table_field node = {first.text, (uint32_t)(at - first.text), false},
                          neighbour = {at + strlen(mark),
                                       (uint32_t)(first.length - node.length - strlen(mark)), false};
        uint64_t number = 0;
        lists++;
        likely +=
            strchr(mark, '>') || (whole_number(neighbour, &number) && whole_number(node, &number)) ||
            (*mark == ':' && (*neighbour.text == '[' || column_has_value(&profile->columns[1], neighbour) ||
                              starts_some_row(profile, neighbour, mark)));
    }
    return lists >= 2 && 2 * likely > lists;
}

const char *node_mark(const table_profile *profile) {
    static const char *const marks[] = {": ", " -> ", " => ", " "};
    for (size_t i = 0; strchr(",;", profile->separator) && i < sizeof marks / sizeof *marks; i++)
        if (parts_node_from_list(profile, marks[i])) return marks[i];
    return NULL;
}

/* The share of the fields after column `first` that are like those in it, or are some row's first. */
static double share_like_nodes(const table_profile *profile, size_t first) {
    const column_profile *sources = profile->columns, *targets = &profile->columns[first];
    size_t fields = 0, nodes = 0;
    for (const table_row *row = profile->rows; row < profile->rows + profile->count; row++) {
        for (size_t at = first + 1; at < inspected(row); at++, fields++) {
            const table_field field = row->fields[at];
            uint64_t number = 0;
            nodes += column_has_value(sources, field) || column_has_value(targets, field) ||
                     (column_is_whole(targets) && whole_number(field, &number)) ||
                     (targets->prefix.length > 0 && field.length > targets->prefix.length &&
                      memcmp(field.text, targets->prefix.text, targets->prefix.length) == 0);
        }
    }
    return fields ? (double)nodes / (double)fields : 0;
}

static bool sources_end_in_colons(const table_profile *profile) {
    for (size_t i = 0; i < profile->count; i++) {
        const table_field source = row_field(&profile->rows[i], 0);
        if (source.length < 2 || source.text[source.length - 1] != ':') return false;
    }
    return profile->count >= 2;
}

/* As a list of each node's k nearest neighbours has. */
static bool all_columns_alike(const table_profile *profile) {
    if (profile->width < 4 || profile->count < 5) return false;
    for (size_t at = 2; at < profile->width; at++) {
        const column_profile *column = &profile->columns[at];
        const bool whole = column_is_whole(column);
        if (whole ? !columns_alike(column, &profile->columns[1]) || column->largest <= 10 || column->times
                  : column->numbers > 0 || columns_shared(column, profile->columns) < 0.5)
            return false;
    }
    return true;
}

/* As in "node,n1,n2,n3". */
static bool numbers_its_columns(const table_row *header) {
    for (size_t at = 2; at < header->count && at < 10; at++) {
        const table_field name = header->fields[at], before = header->fields[at - 1];
        if (name.length == 0 || name.length != before.length ||
            memcmp(name.text, before.text, name.length - 1) != 0 ||
            name.text[name.length - 1] != before.text[name.length - 1] + 1)
            return false;
    }
    return true;
}

static size_t count_widths(const table_profile *profile) {
    uint64_t widths = 0;
    for (size_t i = 0; i < profile->count; i++) widths |= (uint64_t)1 << profile->rows[i].count % 64;
    return (size_t)__builtin_popcountll(widths);
}

static bool doubt_ragged_rows(const table_reader *table, const table_profile *profile, edge_doubt *doubt) {
    const column_profile *second = &profile->columns[1];
    const bool one_row_each = 10 * profile->columns[0].distinct >= 9 * profile->count;
    const size_t widths = count_widths(profile);
    if (widths < 2 || profile->widest < 3) return false;
    /* An arrow, or Cytoscape's kind of interaction, may stand before the neighbours. */
    const bool labelled =
        profile->widest > 3 && second->numbers == 0 && columns_shared(second, profile->columns) == 0 &&
        (second->symbols || 2 * second->distinct <= profile->columns[2].distinct) &&
        !columns_alike(second, &profile->columns[2]) && profile->columns[2].filled == second->filled;
    const double like_nodes = share_like_nodes(profile, labelled ? 2 : 1);
    if ((!one_row_each && !labelled) ||
        like_nodes < (column_is_whole(&profile->columns[labelled ? 2 : 1]) ? 1 : 0.4))
        return false;
    const char *option = labelled ? "--adjacency --columns 1,3" : "--adjacency";
    if (widths == 2 && profile->widest == 3 && column_is_whole(&profile->columns[2])) {
        doubt_advise(doubt,
                     "pass --unweighted if column 3 holds weights, or --adjacency if it holds neighbours");
        return false;
    }
    const bool may_be_phrases =
        table->separator == ' ' && !second->has_digits && profile->widest <= 6 && like_nodes < 0.9;
    doubt_raise(doubt, "the rows have from %zu to %zu fields, as lists of neighbours do", profile->narrowest,
                profile->widest);
    doubt_advise(doubt, "pass %s if they are%s", option,
                 may_be_phrases ? "; names with spaces need quotes, or tabs or commas between them" : "");
    doubt->certain = widths >= 4;
    return true;
}

static bool doubt_lists(const table_reader *table, const table_profile *profile, edge_doubt *doubt) {
    if (table->header.count < profile->widest && doubt_ragged_rows(table, profile, doubt)) return true;
    if (profile->widest < 2 || profile->columns[0].distinct < profile->count) return false;
    if (!sources_end_in_colons(profile) && !(profile->narrowest < profile->widest && node_mark(profile)) &&
        !neighbour_list_mark(profile, false) &&
        !(profile->narrowest == profile->widest && numbers_its_columns(&table->header) &&
          all_columns_alike(profile)))
        return false;
    doubt_raise(doubt, "each row is read as one edge, but looks like a node and a list of its neighbours");
    doubt_advise(doubt, "pass --adjacency");
    return true;
}

bool doubt_the_layout(const table_reader *table, const table_profile *profile, edge_doubt *doubt) {
    return doubt_matrix(table, profile, doubt) || doubt_two_rows(table, profile, doubt) ||
           doubt_lists(table, profile, doubt);
}
