/* Lists of paths. A node is named by its whole path, and has an edge to the path without its last part. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "data/display_names.h"
#include "read/edge_reader.h"
#include "read/path_layout.h"

static const char header_words_of_paths[] = "path paths category categories taxonomy hierarchy breadcrumb "
                                            "breadcrumbs lineage full name product google type";

typedef struct {
    edge_reader *reader;
    table_reader *table;
    const char *joint; /* the option, which stands between the parts of every name */
    path_separator separator;
    size_t column, max_fields;
    bool has_ids;
    name_table paths; /* of this file, so that each gets its edge once */
    uint8_t *flags;   /* for each of them */
    size_t flag_capacity;
    uint64_t repeats, unsplit, first_unsplit_line;
} path_reader;

enum { IS_LISTED = 1, HAS_EDGE = 2 };

const char *paths_option(const gembed_read_options *options) {
    const char *option = options->paths ? options->paths : options->default_paths;
    return option && path_separator_of(option).mark.length > 0 && strlen(option) < GEMBED_PATHS_BYTES &&
                   utf8_valid_prefix(option, strlen(option)) == strlen(option) && !strpbrk(option, "\t\r\n")
               ? option
               : NULL;
}

static gembed_status choose_column(const char *columns, gembed_header header, column_choice *choice,
                                   gembed_error *err) {
    return column_choice_parse(&(gembed_read_options){.columns = columns, .header = header},
                               "one column with --paths,", 1, choice, err);
}

gembed_status paths_check(const gembed_read_options *options, gembed_error *err) {
    if (!paths_option(options))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--paths: expected what stands between a path's parts, such as ' > ': up to %d bytes, "
                       "with no tab, and not only spaces",
                       GEMBED_PATHS_BYTES - 1);
    if (options->bipartite || options->layout != GEMBED_LAYOUT_EDGES)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--paths goes with none of --bipartite, --adjacency, --matrix and --transposed");
    column_choice choice;
    return choose_column(options->columns, options->header, &choice, err);
}

static size_t find_named_header(const table_sample *sample, const column_choice *choice) {
    for (size_t i = 0; i < sample->count && i <= MAX_TITLE_ROWS; i++)
        if (column_choice_judge(choice, &sample->rows[i]) == WORDS_SURE) return i;
    return NO_COLUMN;
}

static bool starts_a_path(const path_reader *self, table_field part) {
    const table_sample *sample = self->table->sample;
    for (size_t i = 0; i < sample->count; i++) {
        table_field rest = row_field(&sample->rows[i], self->column);
        if (fields_equal(path_take_part(self->separator, &rest), part) && rest.text) return true;
    }
    return false;
}

/* Text above a column of numbers, such as "id". */
static bool heads_numbers(const table_sample *sample, size_t index) {
    for (size_t column = 0; column < sample->rows[index].count && column < MAX_CHOSEN; column++) {
        size_t filled = 0;
        const size_t numbers = sample_count_numbers(sample, index + 1, column, &filled);
        if (is_column_name(sample->rows[index].fields[column]) && numbers > 0 && numbers == filled)
            return true;
    }
    return false;
}

/* A header lies above the first path, and is no part of one. */
static size_t guess_header(const path_reader *self) {
    const table_sample *sample = self->table->sample;
    for (size_t i = 0; i < sample->count && i <= MAX_TITLE_ROWS; i++) {
        const table_field cell = row_field(&sample->rows[i], self->column);
        if (path_find_mark(self->separator, cell) || starts_a_path(self, cell)) break;
        const column_name name = split_words(cell);
        if (name.count > 0 &&
            (words_without(&name, header_words_of_paths).count == 0 || heads_numbers(sample, i)))
            return i;
    }
    return NO_COLUMN;
}

static gembed_status find_header(path_reader *self, const column_choice *choice, gembed_error *err) {
    table_reader *table = self->table;
    const gembed_header header = self->reader->options->header;
    size_t index = NO_COLUMN;
    if (choice->by_name)
        index = find_named_header(table->sample, choice);
    else if (header != GEMBED_HEADER_ABSENT)
        index = guess_header(self);
    if (index == NO_COLUMN && (choice->by_name || header == GEMBED_HEADER_PRESENT)) index = 0;
    return index == NO_COLUMN ? GEMBED_OK : table_take_header(table, index, HEADER_SURE, err);
}

/* A number in front is an id if each path has its own. Where paths share it, it is part of a name. */
static bool have_ids(const path_reader *self) {
    const table_sample *sample = self->table->sample;
    size_t own = 0;
    for (size_t i = self->table->first_sample_row; i < sample->count; i++) {
        const table_field path = row_field(&sample->rows[i], self->column);
        const uint32_t length = path_id_length(self->separator, path);
        bool shared = false;
        for (size_t other = 0; other < sample->count && length > 0; other++) {
            const table_field rival = row_field(&sample->rows[other], self->column);
            shared |= rival.length >= length && memcmp(rival.text, path.text, length) == 0 &&
                      !fields_equal(rival, path);
        }
        own += length > 0 && !shared;
    }
    return 2 * own > sample->count - self->table->first_sample_row;
}

static gembed_status begin(path_reader *self, const path_survey *survey, const column_choice *choice,
                           gembed_error *err) {
    table_reader *table = self->table;
    gembed_read_options implied = *self->reader->options;
    const char separator[] = {survey->separator, '\0'};
    implied.separator = separator;
    gembed_status status = table_begin(table, &implied, (header_judge){0}, err);
    if (status != GEMBED_OK || table->sample->count == 0) return status;
    if (choice->count == 0 && survey->filled > 1 && survey->separator != '\t')
        return BAD_LINE(
            &table->text, table->sample->rows[0].line, err,
            "the rows have several columns, separated by %s; pass --columns %zu if that one holds "
            "the paths, or --separator tab if each line is one path",
            table_separator_name(survey->separator), survey->column + 1);
    self->column = choice->count > 0 && !choice->by_name ? choice->numbers[0] - 1 : survey->column;
    status = find_header(self, choice, err);
    size_t found[MAX_CHOSEN] = {self->column};
    if (status == GEMBED_OK && choice->count > 0) status = column_choice_find(table, choice, found, err);
    if (status != GEMBED_OK) return status;
    self->column = found[0];
    self->max_fields = choice->count == 0 ? 0 : table->header.count > 0 ? table->header.width : SIZE_MAX;
    self->has_ids = have_ids(self);
    if (choice->count > 0 && !*self->reader->columns)
        snprintf(self->reader->columns, GEMBED_COLUMNS_BYTES, "%.*s", (int)choice->names[0].length,
                 choice->names[0].length < GEMBED_COLUMNS_BYTES ? choice->names[0].text : "");
    return GEMBED_OK;
}

/* `parent_length` is 0 for a root. */
static gembed_status add_node(path_reader *self, const char *name, size_t length, size_t parent_length,
                              uint32_t *path, gembed_error *err) {
    edge_reader *reader = self->reader;
    const uint32_t known = self->paths.count;
    if (known == self->flag_capacity) {
        uint8_t *flags = reallocate(self->flags, (size_t)known + 1, 2);
        if (!flags) return OUT_OF_MEMORY(err, "the paths");
        self->flags = flags;
        self->flag_capacity = 2 * ((size_t)known + 1);
    }
    self->flags[known] = parent_length > 0 ? HAS_EDGE : 0;
    if (parent_length > 0) self->flags[*path] |= HAS_EDGE;
    gembed_status status = name_table_intern(&self->paths, name, length, path, err);
    if (status != GEMBED_OK || *path < known) return status;
    if (reader->names.count == MAX_NODES)
        return BAD_LINE(&self->table->text, self->table->row.line, err,
                        "more than the limit of 2,147,483,647 nodes");
    uint32_t node = 0;
    status = name_table_intern(&reader->names, name, length, &node, err);
    if (status != GEMBED_OK || parent_length == 0) return status;
    return edge_list_add(&reader->edges, node, (uint32_t)name_table_find(&reader->names, name, parent_length),
                         err);
}

/* A separator at either end is ignored, as in "/usr/bin/". */
static gembed_status add_path(path_reader *self, table_field whole, gembed_error *err) {
    const table_reader *table = self->table;
    char name[MAX_NAME_BYTES], *end = name;
    uint32_t path = 0;
    for (table_field rest = whole; rest.text;) {
        const bool first = rest.text == whole.text;
        const table_field part = path_take_part(self->separator, &rest);
        const size_t used = (size_t)(end - name), joint = used > 0 ? strlen(self->joint) : 0;
        if (part.length == 0 && (first || !rest.text)) continue;
        if (part.length == 0)
            return BAD_LINE(&table->text, table->row.line, err,
                            "the path \"%.*s\" has an empty part; fill it in, or check --paths",
                            SHOW_FIELD(whole));
        if (used + joint + part.length > MAX_NAME_BYTES)
            return BAD_LINE(&table->text, table->row.line, err,
                            "the path \"%.*s...\" is longer than the limit of 4,096 bytes",
                            SHOW_FIELD(whole));
        if (memmem(part.text, part.length, self->separator.mark.text, self->separator.mark.length) &&
            self->unsplit++ == 0)
            self->first_unsplit_line = table->row.line;
        end = mempcpy(mempcpy(end, self->joint, joint), part.text, part.length);
        const gembed_status status = add_node(self, name, (size_t)(end - name), used, &path, err);
        if (status != GEMBED_OK) return status;
    }
    if (end == name) return GEMBED_OK;
    self->repeats += self->flags[path] & IS_LISTED;
    self->flags[path] |= IS_LISTED;
    return GEMBED_OK;
}

static gembed_status check_row(const path_reader *self, const table_row *row, gembed_error *err) {
    const text_source *text = &self->table->text;
    for (size_t column = 0; self->max_fields == 0 && column < row->count; column++)
        if (column != self->column && row->fields[column].length > 0)
            return BAD_LINE(text, row->line, err,
                            "the row has several columns, separated by %s; pass --columns %zu if that one "
                            "holds the paths",
                            table_separator_name(self->table->separator), self->column + 1);
    if (self->max_fields > 0 && row->count > self->max_fields)
        return BAD_LINE(text, row->line, err,
                        "%zu fields under a header of %zu; quote any path that holds %s", row->count,
                        self->max_fields, table_separator_name(self->table->separator));
    return table_check_name(self->table, row_field(row, self->column), err);
}

static gembed_status add_row(path_reader *self, const table_row *row, gembed_error *err) {
    const table_field path = row_field(row, self->column);
    const gembed_status status = check_row(self, row, err);
    if (status != GEMBED_OK || path.length == 0) return status;
    const uint32_t id = self->has_ids ? path_id_length(self->separator, path) : 0;
    if (self->has_ids && id == 0)
        return BAD_LINE(&self->table->text, row->line, err,
                        "\"%.*s\" has no id in front, as most paths here do; give it one, or start the line "
                        "with # if it is a comment",
                        SHOW_FIELD(path));
    return add_path(self, (table_field){path.text + id, path.length - id, false}, err);
}

static gembed_status report(const path_reader *self, gembed_error *err) {
    const table_reader *table = self->table;
    summary *account = &self->reader->account;
    uint64_t implied = 0, alone = 0;
    uint32_t first_alone = 0;
    for (uint32_t path = 0; path < self->paths.count; path++) {
        implied += !(self->flags[path] & IS_LISTED);
        if (!(self->flags[path] & HAS_EDGE) && alone++ == 0) first_alone = path;
    }
    if (alone > 0 && alone == self->paths.count)
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: no path has '%s' between two parts; check --paths%s",
                       table->text.bytes.name, self->joint, self->max_fields > 0 ? " and --columns" : "");
    if (alone > 0)
        monitor_note(table->monitor,
                     "warning: %s: \"%.60s\" has no parent and no child (%" PRIu64
                     " such in all); start its line with # if it is a title or a header",
                     table->text.bytes.name, name_table_name(&self->paths, first_alone), alone);
    if (self->unsplit > 0)
        monitor_note(table->monitor,
                     "%s:%" PRIu64 ": a '%.*s' with no space beside it is read as part of a name (%" PRIu64
                     " such in all); pass --paths '%.*s' if it separates",
                     table->text.bytes.name, self->first_unsplit_line, SHOW_FIELD(self->separator.mark),
                     self->unsplit, SHOW_FIELD(self->separator.mark));
    summary_add(account, "paths with '%s' between their parts", self->joint);
    if (self->max_fields > 0) summary_add(account, "in column %zu", self->column + 1);
    if (self->max_fields > 0 || table->header.count > 0) table_summarize(table, account);
    if (self->has_ids) summary_add(account, "ids in front left out");
    summary_count(account, implied, "unlisted ancestor", "added");
    summary_count(account, self->repeats, "repeated path", "skipped");
    return GEMBED_OK;
}

static gembed_status read_paths(path_reader *self, const path_survey *survey, const column_choice *choice,
                                gembed_error *err) {
    gembed_status status = begin(self, survey, choice, err);
    for (const table_row *row = NULL; status == GEMBED_OK;) {
        status = table_next(self->table, &row, err);
        if (!row) break;
        status = add_row(self, row, err);
    }
    if (status == GEMBED_OK) status = report(self, err);
    name_table_free(&self->paths);
    free(self->flags);
    return status;
}

/* A model's column is that of the file that it was trained on, and this one may be of another shape. */
static column_choice inherited_column(const edge_reader *reader, const path_survey *survey) {
    column_choice choice;
    const bool fits = choose_column(reader->options->default_columns, reader->options->header, &choice,
                                    NULL) == GEMBED_OK &&
                      (choice.by_name ? find_named_header(reader->table.sample, &choice) != NO_COLUMN
                                      : survey->with_paths == 1 && !survey->lists_ancestors &&
                                            choice.numbers[0] == survey->column + 1);
    return fits ? choice : (column_choice){.count = 0};
}

gembed_status read_paths_or_edges(edge_reader *reader, gembed_error *err) {
    const gembed_read_options *options = reader->options;
    path_reader self = {reader, &reader->table, .joint = paths_option(options)};
    if (!self.joint) return read_edge_table(reader, err);
    self.separator = path_separator_of(self.joint);
    path_survey survey;
    column_choice choice;
    if (choose_column(options->columns, options->header, &choice, NULL) != GEMBED_OK)
        return read_edge_table(reader, err);
    const gembed_status status = path_survey_take(&reader->table, options, self.separator, &survey, err);
    if (status != GEMBED_OK) return status;
    if (choice.count == 0) choice = inherited_column(reader, &survey);
    const bool has_edges =
        options->paths ? survey.lists_ancestors : survey.filled > 1 || survey.with_paths == 0;
    return choice.count == 0 && has_edges ? read_edge_table(reader, err)
                                          : read_paths(&self, &survey, &choice, err);
}

gembed_status name_by_last_parts(name_table *names, const char *option, gembed_error *err) {
    const path_separator separator = path_separator_of(option);
    gembed_status status = GEMBED_OK;
    for (uint32_t node = 0; node < names->count && status == GEMBED_OK; node++) {
        table_field rest = text_field(name_table_name(names, node)), part = rest;
        while (rest.text) part = path_take_part(separator, &rest);
        if (!display_name_of(names, node))
            status = display_name_set(names, node, part.text, part.length, err);
    }
    return status;
}
