/* Matrix Market and KONECT files: a first line that tells the kind, a size line, and nodes numbered from
 * 1. */
#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/memory_limit.h"
#include "base/monitor.h"
#include "read/edge_reader.h"

/* Less than a node's name, hash slots and offsets take. */
enum { MIN_BYTES_PER_NODE = 48, BANNER_WORDS = 5, PROGRESS_NODES = 1 << 20 };

typedef struct {
    bool konect;
    bool symmetric;
    bool bipartite;
    bool pattern; /* has no values */
    bool sized;
    bool first_file; /* so that a node's number is its place among the names */
    uint64_t size_line;
    uint64_t rows;
    uint64_t columns;
    uint64_t entries;
} matrix_layout;

/* The first words of the line, after any '%' signs. */
static void split_banner(const char *at, table_field words[BANNER_WORDS]) {
    at += strspn(at, "%");
    for (size_t i = 0; i < BANNER_WORDS; i++) {
        at += strspn(at, " \t");
        words[i] = (table_field){at, (uint32_t)strcspn(at, " \t\n"), false};
        at += words[i].length;
    }
}

static bool is_konect_banner(const table_field *words) {
    return field_is_one_of(words[0], "sym asym bip") && words[2].length == 0;
}

bool is_matrix_file(const table_reader *table) {
    if (table->text.at == table->text.end || *table->text.at != '%') return false;
    table_field words[BANNER_WORDS];
    split_banner(table->text.at, words);
    return field_is_one_of(words[0], "MatrixMarket") || is_konect_banner(words);
}

static gembed_status read_market_banner(const edge_reader *reader, const table_field *words,
                                        matrix_layout *layout, gembed_error *err) {
    const text_source *text = &reader->table.text;
    if (!field_is_one_of(words[1], "matrix") || !field_is_one_of(words[2], "coordinate"))
        return BAD_LINE(text, 1, err,
                        "only Matrix Market's \"matrix coordinate\" form is read; write a sparse matrix");
    if (!field_is_one_of(words[3], "pattern real double integer unsigned-integer complex") ||
        !field_is_one_of(words[4], "general symmetric skew-symmetric hermitian"))
        return BAD_LINE(text, 1, err,
                        "\"%.*s %.*s\" is no Matrix Market type and symmetry, such as \"real general\"",
                        SHOW_FIELD(words[3]), SHOW_FIELD(words[4]));
    layout->pattern = field_is_one_of(words[3], "pattern");
    layout->symmetric = !field_is_one_of(words[4], "general");
    if (!reader->options->unweighted &&
        (field_is_one_of(words[3], "complex") || field_is_one_of(words[4], "skew-symmetric")))
        return BAD_LINE(text, 1, err,
                        "the values of a complex or skew-symmetric matrix are no weights; pass --unweighted");
    return GEMBED_OK;
}

/* KONECT's second line, "% edges left right", is optional. */
static void read_konect_size(const text_source *text, matrix_layout *layout) {
    const char *second = (const char *)rawmemchr(text->at, '\n') + 1;
    if (second == text->end || *second != '%') return;
    table_field words[BANNER_WORDS];
    split_banner(second, words);
    layout->size_line = 2;
    layout->sized = whole_number(words[0], &layout->entries) && whole_number(words[1], &layout->rows) &&
                    whole_number(words[2], &layout->columns);
    if (!layout->bipartite) {
        if (layout->columns > layout->rows) layout->rows = layout->columns;
        layout->columns = layout->rows;
    }
}

static gembed_status read_market_size(table_reader *table, matrix_layout *layout, gembed_error *err) {
    const table_row *row = NULL;
    gembed_status status = table_next(table, &row, err);
    if (status != GEMBED_OK) return status;
    layout->size_line = row ? row->line : table->text.line - 1;
    layout->sized = row && row->count == 3 && whole_number(row->fields[0], &layout->rows) &&
                    whole_number(row->fields[1], &layout->columns) &&
                    whole_number(row->fields[2], &layout->entries);
    if (!layout->sized)
        return BAD_LINE(&table->text, layout->size_line, err,
                        "expected the size line: rows, columns and entries");
    layout->bipartite |= layout->rows != layout->columns;
    if (layout->rows != layout->columns && layout->symmetric)
        return BAD_LINE(&table->text, layout->size_line, err, "a symmetric matrix must be square");
    return GEMBED_OK;
}

static header_words judge_nothing(const table_row *row, const void *context) {
    (void)row;
    (void)context;
    return WORDS_NONE;
}

static gembed_status read_layout(edge_reader *reader, matrix_layout *layout, gembed_error *err) {
    table_reader *table = &reader->table;
    table_field words[BANNER_WORDS];
    split_banner(table->text.at, words);
    *layout = (matrix_layout){.konect = is_konect_banner(words),
                              .symmetric = field_is_one_of(words[0], "sym"),
                              .bipartite = field_is_one_of(words[0], "bip") || reader->options->bipartite,
                              .first_file = reader->names.count == 0};
    if (layout->konect) read_konect_size(&table->text, layout);
    gembed_status status = layout->konect ? GEMBED_OK : read_market_banner(reader, words, layout, err);
    const gembed_read_options dialect = {.separator = "space", .header = GEMBED_HEADER_ABSENT};
    if (status == GEMBED_OK)
        status = table_begin(table, &dialect, (header_judge){.judge = judge_nothing, .context = NULL}, err);
    if (status == GEMBED_OK && !layout->konect) status = read_market_size(table, layout, err);
    if (status == GEMBED_OK && layout->bipartite && layout->symmetric)
        return BAD_LINE(&table->text, 1, err,
                        "a symmetric matrix has one kind of node; leave out --bipartite");
    return status;
}

static gembed_status intern_numbered(edge_reader *reader, const matrix_layout *layout, bool right,
                                     uint64_t number, uint32_t *node, gembed_error *err) {
    if (reader->names.count == MAX_NODES)
        return BAD_LINE(&reader->table.text, reader->table.row.line, err,
                        "more than the limit of 2,147,483,647 nodes");
    char name[32];
    int length = snprintf(name, sizeof name, "%s%" PRIu64,
                          layout->bipartite ? side_prefix(right ? SIDE_RIGHT : SIDE_LEFT) : "", number);
    return name_table_intern(&reader->names, name, (size_t)length, node, err);
}

static gembed_status declare_nodes(edge_reader *reader, const matrix_layout *layout, gembed_error *err) {
    const text_source *text = &reader->table.text;
    uint64_t count = layout->rows + (layout->bipartite ? layout->columns : 0);
    if (layout->rows > MAX_NODES || layout->columns > MAX_NODES || count > MAX_NODES)
        return BAD_LINE(text, layout->size_line, err,
                        "the size line claims more than the limit of 2,147,483,647 nodes");
    if (count > memory_limit() / MIN_BYTES_PER_NODE)
        return FAILURE(err, GEMBED_ERROR_MEMORY,
                       "%s:%" PRIu64 ": the size line's %" PRIu64 " nodes do not fit in memory",
                       text->bytes.name, layout->size_line, count);
    gembed_status status = GEMBED_OK;
    for (uint64_t i = 0; i < count && status == GEMBED_OK; i++) {
        uint32_t node = 0;
        bool right = i >= layout->rows;
        status = intern_numbered(reader, layout, right, i + 1 - (right ? layout->rows : 0), &node, err);
        if (status == GEMBED_OK && (i + 1) % PROGRESS_NODES == 0)
            status = monitor_progress(reader->table.monitor, &text->bytes.progress, err);
    }
    return status;
}

static gembed_status read_node(edge_reader *reader, const matrix_layout *layout, bool right, uint32_t *node,
                               gembed_error *err) {
    const table_reader *table = &reader->table;
    table_field field = row_field(&table->row, right);
    uint64_t number = 0;
    if (!whole_number(field, &number) || number == UINT64_MAX)
        return BAD_LINE(&table->text, table->row.line, err,
                        "expected two node numbers, got \"%.*s\" in column %d", SHOW_FIELD(field), right + 1);
    if (!layout->sized) return intern_numbered(reader, layout, right, number, node, err);
    uint64_t last = right ? layout->columns : layout->rows;
    if (number < 1 || number > last)
        return BAD_LINE(&table->text, table->row.line, err,
                        "node %" PRIu64 " is outside the size line's range, 1 to %" PRIu64, number, last);
    if (!layout->first_file) return intern_numbered(reader, layout, right, number, node, err);
    *node = (uint32_t)(number - 1 + (right && layout->bipartite ? layout->rows : 0));
    return GEMBED_OK;
}

static gembed_status read_entry(edge_reader *reader, const matrix_layout *layout, gembed_error *err) {
    const table_row *row = &reader->table.row;
    uint32_t source = 0;
    uint32_t target = 0;
    edge_weight weight = {.value = 1};
    gembed_status status = read_node(reader, layout, false, &source, err);
    if (status == GEMBED_OK) status = read_node(reader, layout, true, &target, err);
    if (status == GEMBED_OK && !layout->pattern && !reader->options->unweighted) {
        if (!layout->konect && row->count < 3)
            return BAD_LINE(&reader->table.text, row->line, err,
                            "the entry has no value; add it, or pass --unweighted");
        status = edge_weight_read(reader, row_field(row, 2), &weight, err);
    }
    if (status == GEMBED_OK) status = edge_reader_add(reader, source, target, weight, err);
    if (status == GEMBED_OK && layout->symmetric && reader->options->directed && source != target)
        status = edge_reader_add(reader, target, source, weight, err);
    return status;
}

/* KONECT's count is only a comment, so there a mismatch is a warning. */
static gembed_status check_entry_count(const edge_reader *reader, const matrix_layout *layout,
                                       uint64_t entries, gembed_error *err) {
    if (!layout->sized || entries == layout->entries) return GEMBED_OK;
    gembed_error mismatch;
    text_source_error(&reader->table.text, layout->size_line, &mismatch,
                      "the size line promises %" PRIu64 " entries, but the file has %" PRIu64 "; %s",
                      layout->entries, entries,
                      entries < layout->entries ? "it may be cut short" : "correct the size line");
    if (!layout->konect) return FAILURE(err, GEMBED_ERROR_INPUT, "%s", mismatch.message);
    monitor_note(reader->table.monitor, "%s", mismatch.message);
    return GEMBED_OK;
}

static void summarize(edge_reader *reader, const matrix_layout *layout) {
    const gembed_read_options *options = reader->options;
    summary *account = &reader->account;
    summary_add(account, "%s", layout->konect ? "KONECT" : "Matrix Market");
    if (layout->bipartite)
        summary_add(account, "bipartite (nodes are named left:N and right:N)");
    else if (layout->symmetric)
        summary_add(account, "symmetric%s", options->directed ? " (each edge runs both ways)" : "");
    else
        summary_add(account, "directed%s",
                    options->directed ? "" : " but read as undirected (see --directed)");
    summary_add(account, "%s", reader->edges.weights ? "weights in column 3" : "no weights");
    if (options->columns || options->separator || options->header == GEMBED_HEADER_PRESENT)
        summary_add(account, "--columns, --separator and --header do not apply");
}

gembed_status read_matrix_file(edge_reader *reader, gembed_error *err) {
    matrix_layout layout;
    gembed_status status = read_layout(reader, &layout, err);
    if (status == GEMBED_OK && layout.sized) status = declare_nodes(reader, &layout, err);
    uint64_t entries = 0;
    for (const table_row *row = NULL; status == GEMBED_OK; entries++) {
        status = table_next(&reader->table, &row, err);
        if (!row) break;
        status = read_entry(reader, &layout, err);
        if (status == GEMBED_OK) status = edge_reader_sift(reader, err);
    }
    if (status != GEMBED_OK) return status;
    reader->table.comment_lines -= layout.konect && layout.sized ? 2 : 1; /* the format's own lines */
    reader->table.comments_like_data = 0; /* no node number starts with a comment mark */
    summarize(reader, &layout);
    return check_entry_count(reader, &layout, entries, err);
}
