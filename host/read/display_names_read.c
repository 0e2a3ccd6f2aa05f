#include "read/display_names_read.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/monitor.h"
#include "data/display_names.h"
#include "read/lookalikes.h"
#include "read/obo.h"
#include "text/columns.h"

static const char id_words[] = "id ids node nodes vertex key code curie identifier accession";
static const char name_words[] = "name names label title term description display lbl";

enum { INSPECTED_COLUMNS = 64 };

typedef struct {
    table_reader table;
    const gembed_graph *graph;
    name_table *listed; /* the file's ids, with their names */
    size_t id, name;    /* columns */
    size_t max_fields;
    bool takes_rest; /* of the line as the name, where spaces separate */
    graph_side side; /* of the ids that do not say */
} names_reader;

static gembed_status parse_choice(const gembed_read_options *options, column_choice *choice,
                                  gembed_error *err) {
    if (column_choice_parse(&(gembed_read_options){.columns = options->name_columns}, "", 2, choice, NULL) ==
        GEMBED_OK)
        return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                   "--name-columns: expected ID,NAME as different names or numbers from 1, got \"%s\"",
                   options->name_columns);
}

gembed_status display_names_check_options(const gembed_read_options *options, gembed_error *err) {
    if (options->name_columns && !options->names)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--name-columns is for --names FILE, which is missing");
    column_choice choice;
    return parse_choice(options, &choice, err);
}

/* The column that one of the words names best: "name" wins over "parent_name". `*tied` if two do as well. */
static size_t find_column(const table_row *row, const char *words, size_t taken, bool *tied) {
    size_t found = NO_COLUMN;
    int best = 0;
    for (size_t column = 0; column < row->count && column < INSPECTED_COLUMNS; column++) {
        const column_name name = split_words(row->fields[column]);
        if (column == taken || name.has_digits || !holds_word(&name, words)) continue;
        const int strength = 1 + (words_without(&name, words).count == 0) +
                             2 * field_is_one_of(row->fields[column], "id name label");
        if (strength >= best) *tied = strength == best;
        if (strength <= best) continue;
        best = strength;
        found = column;
    }
    return found;
}

/* A header that goes unnoticed does no harm in two columns, since it names no node. */
static header_words judge_header(const table_row *row, const void *context) {
    const column_choice *choice = context;
    if (choice->by_name) return column_choice_judge(choice, row);
    bool tied = false;
    const size_t id = find_column(row, id_words, NO_COLUMN, &tied);
    return id != NO_COLUMN && find_column(row, name_words, id, &tied) != NO_COLUMN ? WORDS_SURE : WORDS_NONE;
}

enum { SPELLING_BYTES = SIDE_PREFIX_BYTES + MAX_NAME_BYTES + 1 };

/* As the graph would hold this id, which is within the limit. */
static table_field spell(const gembed_graph *graph, graph_side side, table_field id,
                         char text[SPELLING_BYTES]) {
    char *end = mempcpy(side_put_prefix(text, id.text, id.length, side), id.text, id.length);
    *end = '\0';
    char plain[INTEGER_ID_BYTES];
    const size_t length = (size_t)(end - text),
                 plain_length = graph->info.integer_ids ? spell_as_integer(text, length, plain) : 0;
    memcpy(text, plain, plain_length);
    return (table_field){text, (uint32_t)(plain_length ? plain_length : length), false};
}

static size_t count_nodes(const names_reader *self, size_t column, graph_side side) {
    const table_sample *sample = self->table.sample;
    size_t count = 0;
    for (size_t i = self->table.first_sample_row; i < sample->count; i++) {
        char text[SPELLING_BYTES];
        table_field id = row_field(&sample->rows[i], column);
        if (id.length == 0 || id.length > MAX_NAME_BYTES) continue;
        id = spell(self->graph, side, id, text);
        count += name_table_find(&self->graph->names, id.text, id.length) >= 0;
    }
    return count;
}

static gembed_status refuse_columns(const table_reader *table, const char *cause, gembed_error *err) {
    return BAD_LINE(&table->text, table->header.count ? table->header.line : table->row.line, err,
                    "%s; choose the columns with --name-columns ID,NAME", cause);
}

static gembed_status guess_columns(names_reader *self, gembed_error *err) {
    const table_reader *table = &self->table;
    const table_row *header = &table->header;
    const size_t first = header->count > 0 ? first_named_column(header) : first_filled_column(table);
    self->id = first;
    self->name = first + 1;
    self->max_fields = header->count > 0 ? header->width : first + 2;
    bool ids_tied = false, names_tied = false;
    const size_t id = find_column(header, id_words, NO_COLUMN, &ids_tied),
                 name = find_column(header, name_words, id, &names_tied);
    const bool named = id != NO_COLUMN && name != NO_COLUMN;
    self->takes_rest = table->separator == ' ' && header->count <= 2 && (!named || id < name);
    if (named) {
        self->id = id;
        self->name = name;
    } else if (count_nodes(self, first, SIDE_NONE) == 0 && count_nodes(self, first + 1, SIDE_NONE) > 0) {
        self->id = first + 1;
        self->name = first;
        self->takes_rest = false;
    }
    /* Of "term_id" and "parent_id", the first is the row's own. */
    if (named ? names_tied || (ids_tied && id != first) : header->count > first + 2)
        return refuse_columns(table, "the header does not tell one id and one name", err);
    return GEMBED_OK;
}

/* An id may stand on both sides of a bipartite graph, as user 7 and film 7 do. */
static gembed_status choose_side(names_reader *self, gembed_error *err) {
    if (!self->graph->info.bipartite || count_nodes(self, self->id, SIDE_NONE) > 0) return GEMBED_OK;
    column_choice sides;
    const table_field heading = row_field(&self->table.header, self->id);
    if (column_choice_parse(&(gembed_read_options){.columns = self->graph->info.columns}, "", MAX_CHOSEN,
                            &sides, NULL) != GEMBED_OK)
        sides.count = 0;
    for (size_t i = 0; i < 2 && i < sides.count; i++)
        if (fields_match(sides.names[i], heading)) self->side = i == 0 ? SIDE_LEFT : SIDE_RIGHT;
    if (self->side != SIDE_NONE) return GEMBED_OK;
    const bool left = count_nodes(self, self->id, SIDE_LEFT) > 0,
               right = count_nodes(self, self->id, SIDE_RIGHT) > 0;
    self->side = left ? SIDE_LEFT : right ? SIDE_RIGHT : SIDE_NONE;
    if (!left || !right) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_INPUT,
                   "%s: its ids fit both sides of the graph; head their column as in the edge list, or write "
                   "them as left:ID or right:ID",
                   self->table.text.bytes.name);
}

static gembed_status begin(names_reader *self, const gembed_read_options *options, gembed_error *err) {
    table_reader *table = &self->table;
    column_choice choice;
    gembed_status status = parse_choice(options, &choice, err);
    if (status != GEMBED_OK) return status;
    /* The other options describe the edge list. */
    const gembed_read_options own = {.comment = options->comment,
                                     .no_quotes = options->no_quotes,
                                     .header = choice.by_name ? GEMBED_HEADER_PRESENT : GEMBED_HEADER_DETECT};
    status = table_begin(table, &own, (header_judge){.judge = judge_header, .context = &choice}, err);
    if (status != GEMBED_OK || table->sample->count == 0) return status;
    if (choice.count > 0) {
        size_t found[MAX_CHOSEN];
        if (column_choice_find(table, &choice, found, NULL) != GEMBED_OK)
            return BAD_LINE(&table->text, table->sample->rows[0].line, err,
                            "--name-columns: there are no two columns \"%.200s\"", options->name_columns);
        self->id = found[0];
        self->name = found[1];
        self->max_fields = SIZE_MAX;
    } else {
        status = guess_columns(self, err);
    }
    return status == GEMBED_OK ? choose_side(self, err) : status;
}

static table_field name_in(const names_reader *self, const table_row *row) {
    table_field name = row_field(row, self->name);
    if (!self->takes_rest || row->count <= self->name + 1) return name;
    const table_field last = row->fields[row->count - 1];
    name.text -= name.quoted;
    name.length = (uint32_t)(last.text + last.length + last.quoted - name.text);
    return name;
}

/* Whether the text would be held as this display name. */
static bool is_held_as(const char *held, table_field text) {
    if (strlen(held) != text.length) return false;
    for (uint32_t i = 0; i < text.length; i++)
        if (held[i] != (text.text[i] == '\t' || text.text[i] == '\n' ? ' ' : text.text[i])) return false;
    return true;
}

static gembed_status add_row(names_reader *self, const table_row *row, gembed_error *err) {
    const table_reader *table = &self->table;
    if (row->count > self->max_fields && (!self->takes_rest || row->has_escapes))
        return BAD_LINE(&table->text, row->line, err,
                        "%zu fields, where %zu are expected; quote any name that holds %s, or choose the "
                        "columns with --name-columns ID,NAME",
                        row->count, self->max_fields, table_separator_name(table->separator));
    table_field id = row_field(row, self->id);
    const table_field name = name_in(self, row);
    if (id.length == 0 || name.length == 0) return GEMBED_OK;
    gembed_status status = table_check_name(table, id, err);
    if (status == GEMBED_OK && name.length > MAX_NAME_BYTES) status = table_check_name(table, name, err);
    if (status == GEMBED_OK && self->listed->count == MAX_NODES)
        return BAD_LINE(&table->text, row->line, err, "more than the limit of 2,147,483,647 names");
    if (status != GEMBED_OK) return status;
    char text[SPELLING_BYTES];
    id = spell(self->graph, self->side, id, text);
    uint32_t node = 0;
    status = name_table_intern(self->listed, id.text, id.length, &node, err);
    if (status != GEMBED_OK) return status;
    const char *earlier = display_name_of(self->listed, node);
    if (!earlier) return display_name_set(self->listed, node, name.text, name.length, err);
    if (is_held_as(earlier, name)) return GEMBED_OK;
    return BAD_LINE(&table->text, row->line, err,
                    "\"%.*s\" is called both \"%.60s\" and \"%.*s\"; keep one name", SHOW_FIELD(id), earlier,
                    SHOW_FIELD(name));
}

static gembed_status read_table(names_reader *self, const gembed_read_options *options, summary *account,
                                gembed_error *err) {
    gembed_status status = begin(self, options, err);
    for (const table_row *row = NULL; status == GEMBED_OK;) {
        status = table_next(&self->table, &row, err);
        if (!row) break;
        status = add_row(self, row, err);
    }
    if (status != GEMBED_OK) return status;
    self->table.rival_separator = 0; /* its advice is --separator, which is the edge list's */
    table_summarize(&self->table, account);
    summary_add(account, "ids in column %zu, names in column %zu", self->id + 1, self->name + 1);
    return table_finish(&self->table, err);
}

static gembed_status read_ontology(names_reader *self, summary *account, gembed_error *err) {
    ontology terms = {0};
    const gembed_status status = ontology_read(&terms, &self->table.text, err);
    *self->listed = terms.terms;
    terms.terms = (name_table){0};
    ontology_free(&terms);
    summary_add(account, "OBO");
    return status;
}

static gembed_status report(const names_reader *self, const summary *account, gembed_error *err) {
    const name_table *nodes = &self->graph->names, *listed = self->listed;
    const char *file = self->table.text.bytes.name;
    uint32_t named = 0;
    for (uint32_t node = 0; node < nodes->count; node++) {
        const int64_t row =
            name_table_find(listed, name_table_name(nodes, node), name_table_length(nodes, node));
        named += row >= 0 && display_name_of(listed, (uint64_t)row);
    }
    if (listed->shown.count == 0)
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: --names needs ids with their names, and there is none",
                       file);
    if (named == 0)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "%s: no node gets a name, since its ids are like \"%.100s\" and the graph's like "
                       "\"%.100s\"; spell them alike, or see --name-columns",
                       file, name_table_name(listed, listed->count - 1), name_table_name(nodes, 0));
    monitor_note(self->table.monitor, "%s: %s; %" PRIu32 " of the %" PRIu32 " nodes got a name", file,
                 account->text, named, nodes->count);
    return GEMBED_OK;
}

gembed_status display_names_read(gembed_graph *graph, const gembed_read_options *options,
                                 const gembed_monitor *monitor, gembed_error *err) {
    names_reader self = {.graph = graph, .listed = &graph->offered};
    summary account = {""};
    gembed_read_options ours = *options;
    gembed_status status = table_open_input(&self.table, options->names, &ours, monitor, err);
    if (status == GEMBED_OK)
        status = is_obo_file(&self.table.text) ? read_ontology(&self, &account, err)
                                               : read_table(&self, &ours, &account, err);
    if (status == GEMBED_OK) status = report(&self, &account, err);
    if (status == GEMBED_OK) status = display_names_take(&graph->names, self.listed, err);
    table_close(&self.table);
    return status;
}
