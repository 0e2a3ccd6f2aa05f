#include "read/triple_columns.h"

#include "base/error.h"
#include "base/monitor.h"

enum { INSPECTED_COLUMNS = 64 };

static const char plain_relation_words[] = "relation relations relationship predicate rel metaedge";
static const char filler_words[] = "id ids idx index name label type edge link uri iri";

/* 2 for a name that means nothing else, and 1 for one that may be a node's attribute, or a relation itself.
 */
static int relation_strength(table_field field) {
    const column_name name = split_words(field), rest = words_without(&name, filler_words);
    if (rest.count == 1 && holds_word(&rest, plain_relation_words)) return 2;
    if (rest.count == 1) return holds_word(&rest, "interaction property pred kind");
    return rest.count == 0 && holds_word(&name, "type label edge");
}

size_t named_relation_column(const table_row *header) {
    size_t found = NO_COLUMN;
    int best = 0;
    for (size_t column = 0; column < header->count && column < INSPECTED_COLUMNS; column++) {
        const int strength = relation_strength(header->fields[column]);
        if (strength > best) found = column;
        if (strength > best) best = strength;
    }
    return found;
}

static size_t column_among(const table_row *row, const char *words, const char *fillers) {
    for (size_t column = 0; column < row->count && column < INSPECTED_COLUMNS; column++) {
        const column_name name = split_words(row->fields[column]), rest = words_without(&name, fillers);
        if (rest.count == 1 && holds_word(&rest, words)) return column;
    }
    return NO_COLUMN;
}

#define ID_WORDS "id ids idx index entity node uri iri"

/* An id comes before a name, so that both ends are of one kind where a table has both. */
static size_t column_called(const table_row *row, const char *words) {
    const size_t id = column_among(row, words, ID_WORDS);
    return id != NO_COLUMN ? id : column_among(row, words, ID_WORDS " name label");
}

/* In "h r t" and "s p o", only the three together are names. */
static triple_header read_letters(const table_row *row, const char *head, const char *relation,
                                  const char *tail) {
    triple_header header = {WORDS_LIKELY, column_called(row, head), column_called(row, relation),
                            column_called(row, tail)};
    if (header.head == NO_COLUMN || header.relation == NO_COLUMN || header.tail == NO_COLUMN)
        header.words = WORDS_NONE;
    return header;
}

triple_header triple_header_read(const table_row *row) {
    triple_header header = read_letters(row, "h", "r", "t");
    if (header.words == WORDS_NONE) header = read_letters(row, "s", "p", "o");
    if (header.words != WORDS_NONE) return header;
    header = (triple_header){WORDS_SURE, column_called(row, "head subject subj source src from start"),
                             named_relation_column(row),
                             column_called(row, "tail object obj target tgt dst destination to end")};
    const bool has_ends = header.head != NO_COLUMN && header.tail != NO_COLUMN;
    if (has_ends && header.relation != NO_COLUMN) return header;
    const edge_header pair = edge_header_read(row);
    /* Other words for the ends, such as "parent" and "child", do not say which way a relation runs. */
    const bool turned = pair.source > pair.target;
    if (!has_ends && header.relation == NO_COLUMN)
        header = (triple_header){pair.words, NO_COLUMN, NO_COLUMN, NO_COLUMN};
    else if (!has_ends)
        header = (triple_header){pair.words, turned ? pair.target : pair.source, header.relation,
                                 turned ? pair.source : pair.target};
    else
        header.words = pair.words > WORDS_LIKELY ? pair.words : WORDS_LIKELY;
    if (header.relation != NO_COLUMN && (header.relation == header.head || header.relation == header.tail))
        header.head = header.tail = NO_COLUMN;
    if (header.relation != NO_COLUMN && header.words < WORDS_LIKELY &&
        (relation_strength(row->fields[header.relation]) == 2 ||
         split_words(row->fields[header.relation]).count > 1))
        header.words = WORDS_LIKELY;
    return header;
}

gembed_status triple_options_check(const gembed_read_options *options, gembed_error *err) {
    const char *other = options->closure                              ? "--closure"
                        : options->bipartite                          ? "--bipartite"
                        : options->paths                              ? "--paths"
                        : options->layout == GEMBED_LAYOUT_MATRIX     ? "--matrix"
                        : options->layout == GEMBED_LAYOUT_TRANSPOSED ? "--transposed"
                                                                      : NULL;
    if (other) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s does not work with --relations", other);
    column_choice choice;
    const gembed_status status = column_choice_parse(options, TRIPLE_CHOICE_FORM, MAX_CHOSEN, &choice, err);
    if (status != GEMBED_OK || choice.count != 2) return status;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                   "--columns: with --relations, expected " TRIPLE_CHOICE_FORM ", got \"%s\"",
                   options->columns);
}

typedef struct {
    column_choice given, inherited;
    const table_row *known_header;
    bool lists_tails;
} triple_clues;

static header_words judge_triple_header(const table_row *row, const void *context) {
    const triple_clues *clues = context;
    if (clues->given.by_name) return column_choice_judge(&clues->given, row);
    if ((clues->known_header->count > 0 && rows_equal(row, clues->known_header)) ||
        (clues->inherited.by_name && column_choice_judge(&clues->inherited, row) == WORDS_SURE))
        return WORDS_SURE;
    const triple_header header = triple_header_read(row);
    /* Among many tails, some may well look like the names of columns. */
    return clues->lists_tails && header.relation == NO_COLUMN ? WORDS_NONE : header.words;
}

static edge_columns columns_at(const size_t at[MAX_CHOSEN]) {
    return (edge_columns){.source = at[0], .weight = at[1], .target = at[2]};
}

/* Of three columns, those that the header does not name take the roles that are left, in their order. */
static gembed_status find_columns(const table_reader *table, edge_columns *columns, gembed_error *err) {
    const table_row *header = &table->header;
    const triple_header named = triple_header_read(header);
    size_t at[MAX_CHOSEN] = {named.head, named.relation, named.tail};
    const size_t first = header->count ? first_named_column(header) : first_filled_column(table),
                 width = header->count ? header->count : table->usual_count;
    const bool complete = at[0] != NO_COLUMN && at[1] != NO_COLUMN && at[2] != NO_COLUMN;
    const table_row *row = header->count ? header : &table->sample->rows[table->first_sample_row];
    if (!complete && width != first + MAX_CHOSEN)
        return BAD_LINE(
            &table->text, row->line, err, "%zu column%s, and a triple has three; %s", width - first,
            width == first + 1 ? "" : "s",
            width < first + MAX_CHOSEN ? "leave out --relations for plain edges, or see --separator"
            : table->separator == ' '
                ? "quote names that hold spaces, or choose them with --columns " TRIPLE_CHOICE_FORM
                : "choose them with --columns " TRIPLE_CHOICE_FORM);
    for (size_t role = 0, column = first; role < MAX_CHOSEN; role++) {
        while (column == at[0] || column == at[1] || column == at[2]) column++;
        if (at[role] == NO_COLUMN) at[role] = column;
    }
    if (names_a_weight(row_field(header, at[1])))
        return BAD_LINE(&table->text, header->line, err,
                        "the column \"%.*s\" stands where a relation is expected; leave out --relations for "
                        "weighted edges",
                        SHOW_FIELD(header->fields[at[1]]));
    *columns = columns_at(at);
    columns->named = named.relation != NO_COLUMN;
    columns->first_row_width = width;
    return GEMBED_OK;
}

/* A model's columns are those of the file that it was trained on, and this one may be of another shape. */
static bool inherits_columns(const table_reader *table, const column_choice *choice, size_t at[MAX_CHOSEN]) {
    return choice->count == MAX_CHOSEN && column_choice_find(table, choice, at, NULL) == GEMBED_OK &&
           (choice->by_name || triple_header_read(&table->header).relation == NO_COLUMN);
}

gembed_status triple_columns_begin(table_reader *table, const gembed_read_options *options,
                                   const known_layout *known, edge_columns *columns, gembed_error *err) {
    triple_clues clues = {.known_header = &known->header,
                          .lists_tails = options->layout == GEMBED_LAYOUT_ADJACENCY};
    gembed_status status = column_choice_parse(options, TRIPLE_CHOICE_FORM, MAX_CHOSEN, &clues.given, err);
    if (status != GEMBED_OK) return status;
    if (column_choice_parse(&(gembed_read_options){.columns = options->default_columns}, TRIPLE_CHOICE_FORM,
                            MAX_CHOSEN, &clues.inherited, NULL) != GEMBED_OK)
        clues.inherited = (column_choice){.count = 0};
    const bool later = known->header.count > 0;
    gembed_read_options implied = *options;
    if (clues.given.by_name) implied.header = GEMBED_HEADER_PRESENT;
    if (later && implied.header == GEMBED_HEADER_PRESENT) implied.header = GEMBED_HEADER_DETECT;
    status = table_begin(
        table, &implied,
        (header_judge){.judge = judge_triple_header, .context = &clues, .allows_tuples = true}, err);
    *columns = columns_at((size_t[]){0, 1, 2});
    if (status != GEMBED_OK || table->usual_count == 0) return status;
    size_t at[MAX_CHOSEN];
    if (later && table->header.count == 0 && table->usual_count == known->header.count) {
        *columns = known->columns;
        if (columns->chosen || (columns->source < columns->weight && columns->weight < columns->target))
            return GEMBED_OK;
        return BAD_LINE(
            &table->text, table->sample->rows[0].line, err,
            "there is no header, and an earlier file's has another order than head, relation, tail; add "
            "it here, or choose the columns by number with --columns");
    }
    if (clues.given.count == 0 && !inherits_columns(table, &clues.inherited, at))
        return options->layout == GEMBED_LAYOUT_ADJACENCY && table->header.count == 0
                   ? GEMBED_OK
                   : find_columns(table, columns, err);
    if (clues.given.count > 0) status = column_choice_find(table, &clues.given, at, err);
    *columns = columns_at(at);
    columns->chosen = true;
    const triple_header named = triple_header_read(&table->header);
    if (status == GEMBED_OK && named.words == WORDS_SURE && named.relation != NO_COLUMN &&
        (named.relation == at[0] || named.relation == at[2]))
        monitor_note(
            table->monitor,
            "warning: %s: --columns takes \"%.*s\" for a node, which the header names as the relation",
            table->text.bytes.name, SHOW_FIELD(table->header.fields[named.relation]));
    return status;
}
