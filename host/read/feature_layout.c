/* Taking a row of features for the header loses a node, and the reverse makes one up. So where a row of
 * numbers could be either, the user is asked. */
#include "read/feature_layout.h"

#include <stdlib.h>
#include <string.h>

#include "base/ascii.h"
#include "base/monitor.h"
#include "text/columns.h"
#include "text/name_field.h"
#include "text/text_source.h"

/* Tells word2vec's text format from other tables. */

enum { EXAMINED_BYTES = 1 << 20 };

static const char DIGITS[] = "0123456789";

static size_t count_fields(const char *line) {
    size_t fields = 0;
    for (; *(line += strspn(line, " ")) != '\n'; line += strcspn(line, " \n")) fields++;
    return fields;
}

/* The numbers in each row, if the text is "ROWS COLUMNS" and then such rows, as far as it looks; else 0. It
 * consumes nothing, but may move the window. */
static size_t word2vec_text_columns(text_source *text) {
    if (text->at == text->end) return 0;
    const size_t first = strspn(text->at, DIGITS);
    const size_t second = first > 0 && text->at[first] == ' ' ? strspn(text->at + first + 1, DIGITS) : 0;
    if (second == 0 || text->at[first + 1 + second] != '\n') return 0;
    text_source_read_ahead(text, EXAMINED_BYTES);
    const uint64_t rows = strtoull(text->at, NULL, 10), columns = strtoull(text->at + first, NULL, 10);
    uint64_t seen = 0;
    bool fractions = false;
    for (const char *line = text->at + first + second + 2, *end = NULL; line < text->end; line = end + 1) {
        end = rawmemchr(line, '\n');
        if (end == line) continue;
        if (count_fields(line) - 1 != columns || memchr(line, '\t', (size_t)(end - line))) return 0;
        const char *values = line + strcspn(line, " \n");
        fractions |= memchr(values, '.', (size_t)(end - values)) != NULL;
        seen++;
    }
    /* With one column, the first line has the shape of a numbered node's row. */
    if (seen == 0 || (text->finished ? seen != rows : seen > rows) || (columns == 1 && !fractions)) return 0;
    return columns;
}

static const char name_words[] = "node nodes vertex id ids name names key index idx unnamed";

typedef struct {
    const table_sample *sample;
    size_t first; /* the first column that any row fills */
} sample_view;

static bool starts_with_pair(table_field field) {
    uint32_t at = 0;
    while (at < field.length && ascii_is_digit(field.text[at])) at++;
    return at > 0 && at < field.length && field.text[at] == ':';
}

static bool is_value(table_field field, char separator) {
    return starts_with_pair(field) || number_form_of(field, separator) != NUMBER_NONE;
}

/* The wrong separator leaves parts of several fields in one of the last two. */
static bool has_values(const table_row *row, char separator) {
    if (row->count < 2 || !is_value(row->fields[row->count - 1], separator)) return false;
    const table_field before = row->fields[row->count - 2];
    return row->count == 2 || before.length == 0 || is_value(before, separator) ||
           (row->count == 3 && separator != ' ' && separator != ',');
}

/* "-1e-05" has a letter too. */
static size_t count_words(const table_row *row, size_t from) {
    size_t words = 0;
    for (size_t column = from; column < row->count; column++)
        words +=
            is_column_name(row->fields[column]) && number_form_of(row->fields[column], '\t') == NUMBER_NONE;
    return words;
}

/* "name", "Node ID", "paper_id", or a blank. Not "node7", which is a name itself. */
static bool heads_names(table_field field) {
    const column_name name = split_words(field);
    return field.length == 0 || holds_word(&name, "unnamed") ||
           (!name.has_digits && name.count > 0 && field_is_one_of(name.words[name.count - 1], name_words));
}

bool name_could_head_a_column(const char *name) {
    return heads_names((table_field){name, (uint32_t)strlen(name), false});
}

/* Whether the fields from a column on are `start`, `start` + 1, and so on. */
static bool counts_up(const table_row *row, size_t from, uint64_t start) {
    for (size_t column = from; column < row->count; column++) {
        uint64_t value = 0;
        if (!whole_number(row->fields[column], &value) || value != start + column - from) return false;
    }
    return from < row->count;
}

static bool all_whole(const table_row *row, size_t from) {
    uint64_t value = 0;
    for (size_t column = from; column < row->count; column++)
        if (!whole_number(row->fields[column], &value)) return false;
    return true;
}

/* Mostly words, or only a title, where a row of data has its values. */
static bool is_wordy(sample_view view, size_t index) {
    const table_row *row = &view.sample->rows[index];
    const size_t values = row->count > view.first ? row->count - view.first - 1 : 0;
    return values == 0 || 2 * count_words(row, view.first + 1) > values;
}

/* The commonest count of fields from row `from` on; of two, the later row's, since a header comes first. */
static size_t usual_count(const table_sample *sample, size_t from) {
    size_t usual = 0, max = 0;
    for (size_t i = from; i < sample->count; i++) {
        size_t alike = 0;
        for (size_t j = from; j < sample->count; j++) alike += sample->rows[j].count == sample->rows[i].count;
        if (alike > max || (alike == max && sample->rows[i].count > usual)) {
            max = alike;
            usual = sample->rows[i].count;
        }
    }
    return usual;
}

static bool stands_out_as_whole(sample_view view, size_t index) {
    for (size_t i = index + 1; i < view.sample->count; i++)
        if (all_whole(&view.sample->rows[i], view.first + 1)) return false;
    return view.sample->count > index + 3;
}

/* word2vec's "ROWS COLUMNS", above rows of so many fields. */
static bool gives_sizes(const table_row *row, size_t fields) {
    uint64_t size = 0;
    return row->count == 2 && all_whole(row, 0) && whole_number(row->fields[1], &size) && size + 1 == fields;
}

typedef enum { ROW_IS_DATA, ROW_IS_HEADER, ROW_IN_DOUBT } verdict;

/* Judges the first row that is mostly numbers. */
static verdict judge_numbers(sample_view view, size_t index) {
    const table_row *row = &view.sample->rows[index];
    const size_t first = view.first, below = usual_count(view.sample, index + 1);
    const table_field name = row_field(row, first);
    if (below == 0) return ROW_IS_DATA;
    if (name.length == 0) return ROW_IS_HEADER;
    if (below > 2 && gives_sizes(row, below)) return ROW_IS_HEADER;
    if (row->count + 1 == below && (counts_up(row, first, 0) || counts_up(row, first, 1)))
        return ROW_IS_HEADER;
    const bool numbered = counts_up(row, first + 1, 0);
    if (heads_names(name) && !heads_names(row_field(row + 1, first)))
        return numbered || counts_up(row, first + 1, 1) || count_words(row, first + 1) > 0 ? ROW_IS_HEADER
               : all_whole(row, first + 1)                                                 ? ROW_IN_DOUBT
                                                                                           : ROW_IS_DATA;
    return numbered && (row->count > first + 3 || stands_out_as_whole(view, index)) ? ROW_IN_DOUBT
                                                                                    : ROW_IS_DATA;
}

/* A row of words right above the data, with or without a cell for the names, and only titles above it. */
static bool is_header_of_words(sample_view view, size_t index) {
    const table_row *rows = view.sample->rows;
    const size_t below = usual_count(view.sample, index + 1);
    for (size_t i = 0; i < index; i++)
        if (rows[i].count == below && view.sample->separator != ' ') return false;
    return rows[index].count + 1 >= below && count_words(&rows[index], view.first) > 0 &&
           (rows[index].count > view.first + 1 || rows[index].width == rows[index].count);
}

/* `*index` is the header's row, or the sample's count if there is none. */
static gembed_status find_dense_header(const table_reader *table, sample_view view, bool ordered,
                                       size_t *index, gembed_error *err) {
    const table_sample *sample = view.sample;
    size_t data = 0;
    while (data < sample->count && data <= MAX_TITLE_ROWS && is_wordy(view, data)) data++;
    if (data == sample->count || data > MAX_TITLE_ROWS) {
        *index = ordered || heads_names(row_field(&sample->rows[0], view.first)) ? 0 : sample->count;
        return GEMBED_OK;
    }
    const bool below_words = data > 0 && is_header_of_words(view, data - 1);
    const verdict found = below_words ? ROW_IS_DATA : judge_numbers(view, data);
    *index = below_words ? data - 1 : found == ROW_IS_HEADER || ordered ? data : sample->count;
    if (ordered && found == ROW_IS_DATA && data > 0 && sample->rows[data - 1].count > view.first + 1)
        *index = data - 1;
    if (found != ROW_IN_DOUBT || ordered) return GEMBED_OK;
    return BAD_LINE(&table->text, sample->rows[data].line, err,
                    "this may be a header of numbered columns, or the features of \"%.*s\"; pass --header or "
                    "--no-header (for the features alone, --feature-header or --no-feature-header)",
                    SHOW_FIELD(sample->rows[data].fields[view.first]));
}

static bool name_holds_space(sample_view view, size_t index) {
    const table_field name = row_field(&view.sample->rows[index], view.first);
    return memchr(name.text, ' ', name.length) != NULL;
}

/* A title has the shape of a node without features, so only prose above names that are single words is
 * one. */
static size_t count_sparse_titles(sample_view view, size_t first_pair) {
    const table_sample *sample = view.sample;
    size_t titles = 0;
    while (titles < first_pair && is_wordy(view, titles) &&
           (name_holds_space(view, titles) || sample->rows[titles].count > view.first + 1))
        titles++;
    for (size_t i = titles; i < sample->count; i++)
        if (name_holds_space(view, i)) return 0;
    return first_pair < sample->count && titles <= MAX_TITLE_ROWS ? titles : 0;
}

/* The last row of words above the first pair. */
static size_t find_sparse_header(sample_view view, size_t first_pair, bool ordered) {
    const size_t titles = count_sparse_titles(view, first_pair);
    for (size_t index = first_pair; index-- > 0;) {
        const table_row *row = &view.sample->rows[index];
        if (index <= MAX_TITLE_ROWS && row->count > view.first + 1 && is_wordy(view, index) &&
            (index == 0 || heads_names(row->fields[view.first])))
            return index < titles ? titles - 1 : index;
    }
    return titles > 0 ? titles - 1 : ordered ? 0 : view.sample->count;
}

/* Rows are sparse if one has a pair where none has had a number, or if all are bare names. */
static bool is_sparse(sample_view view, size_t *first_pair) {
    bool bare = true;
    for (*first_pair = 0; *first_pair < view.sample->count; ++*first_pair) {
        const table_row *row = &view.sample->rows[*first_pair];
        if (row->count <= view.first + 1) continue;
        if (starts_with_pair(row->fields[row->count - 1]) && starts_with_pair(row->fields[view.first + 1]))
            return true;
        bare = false;
    }
    return bare;
}

/* pandas and R write their row numbers in front of a column of names. */
static bool starts_with_row_numbers(const table_reader *table, const feature_layout *layout) {
    const size_t first = layout->first;
    const bool no_cell = table->header.count + 1 == layout->fields;
    const table_field next = row_field(&table->header, first + !no_cell);
    size_t filled = 0;
    const size_t numbers = sample_count_numbers(table->sample, table->first_sample_row, first + 1, &filled);
    if (layout->fields < first + 3 || next.length == 0 ||
        !(no_cell || first_named_column(&table->header) > first))
        return false;
    return heads_names(next) ||
           (numbers == 0 &&
            is_column_name(row_field(&table->sample->rows[table->first_sample_row], first + 1)) &&
            sample_count_numbers(table->sample, table->first_sample_row, first, &filled) == filled);
}

/* The first column, unless the header calls only a later one the names, and that one holds no number. */
static size_t find_names(const table_reader *table, const feature_layout *layout) {
    const table_row *header = &table->header;
    if (header->count != layout->fields || heads_names(row_field(header, layout->first)))
        return layout->first;
    size_t filled = 0;
    for (size_t column = layout->first + 1; column < header->count; column++)
        if (heads_names(header->fields[column]) &&
            sample_count_numbers(table->sample, table->first_sample_row, column, &filled) == 0 && filled > 0)
            return column;
    return layout->first;
}

static void warn_of_missing_names(const table_reader *table, table_field name) {
    monitor_note(table->monitor,
                 "warning: %s: \"%.*s\" is read as a node's name; each row must start with one",
                 table->text.bytes.name, SHOW_FIELD(name));
}

/* A matrix that was saved without names would lose its first column to them. */
static void warn_if_names_are_values(const table_reader *table, size_t column) {
    const table_sample *sample = table->sample;
    size_t filled = 0;
    if (sample_count_numbers(sample, table->first_sample_row, column, &filled) < filled) return;
    for (size_t i = table->first_sample_row; i < sample->count; i++) {
        const table_field name = row_field(&sample->rows[i], column);
        if (name.length == 0 || number_form_of(name, sample->separator) == NUMBER_WHOLE) continue;
        warn_of_missing_names(table, name);
        return;
    }
}

/* Likewise, sparse rows without names would each lose their first pair. */
static void warn_if_names_are_pairs(const table_reader *table, size_t column) {
    const table_sample *sample = table->sample;
    for (size_t i = table->first_sample_row; i < sample->count; i++)
        if (!starts_with_pair(row_field(&sample->rows[i], column))) return;
    const table_field name = row_field(&sample->rows[table->first_sample_row], column);
    if (ascii_is_digit(name.text[name.length - 1])) warn_of_missing_names(table, name);
}

static void read_header(const table_reader *table, feature_layout *layout) {
    const table_row *header = &table->header;
    layout->short_header = header->width + 1 == layout->fields;
    layout->named_columns = header->count > 0 && (layout->short_header || header->width >= layout->fields) &&
                            !gives_sizes(header, layout->fields);
    layout->marked_names = field_is_one_of(row_field(header, layout->name_column), SPREADSHEET_NAME_COLUMN);
}

/* The format has neither quotes nor comments, so a name may be "#cats". */
static gembed_status begin_word2vec(table_reader *table, gembed_read_options options, size_t columns,
                                    feature_layout *layout, gembed_error *err) {
    options.separator = "space";
    options.comment = "";
    *layout = (feature_layout){.fields = columns + 1};
    const gembed_status status = table_begin(table, &options, (header_judge){0}, err);
    table->usual_count = layout->fields;
    return status == GEMBED_OK ? table_take_header(table, 0, HEADER_ORDERED, err) : status;
}

gembed_status feature_layout_begin(table_reader *table, const gembed_read_options *options,
                                   feature_layout *layout, gembed_error *err) {
    const size_t word2vec_columns =
        options->separator || options->comment || options->header == GEMBED_HEADER_ABSENT
            ? 0
            : word2vec_text_columns(&table->text);
    if (word2vec_columns > 0) return begin_word2vec(table, *options, word2vec_columns, layout, err);
    gembed_status status = table_begin(table, options, (header_judge){.has_values = has_values}, err);
    const table_sample *sample = table->sample;
    *layout = (feature_layout){0};
    if (status != GEMBED_OK || sample->count == 0) return status;
    const sample_view view = {sample, first_filled_column(table)};
    const bool ordered = options->header == GEMBED_HEADER_PRESENT;
    size_t first_pair = 0, header = sample->count;
    *layout = (feature_layout){
        .sparse = is_sparse(view, &first_pair), .first = view.first, .name_column = view.first};
    if (options->header != GEMBED_HEADER_ABSENT && layout->sparse)
        header = find_sparse_header(view, first_pair, ordered);
    else if (options->header != GEMBED_HEADER_ABSENT)
        status = find_dense_header(table, view, ordered, &header, err);
    if (status == GEMBED_OK && header < sample->count)
        status = table_take_header(table, header, ordered ? HEADER_ORDERED : HEADER_ABOVE_NUMBERS, err);
    if (status != GEMBED_OK || table->first_sample_row == sample->count) return status;
    layout->fields = table->usual_count = usual_count(sample, table->first_sample_row);
    if (layout->sparse) warn_if_names_are_pairs(table, layout->name_column);
    if (layout->sparse) return GEMBED_OK;
    if (table->separator != ' ' && table->header.count > layout->fields) layout->fields = table->header.count;
    layout->first += starts_with_row_numbers(table, layout);
    layout->name_column = find_names(table, layout);
    read_header(table, layout);
    warn_if_names_are_values(table, layout->name_column);
    return GEMBED_OK;
}
