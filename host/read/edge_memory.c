/* Edges and triples from the columns of a table in memory. Threads look up the ids of a block of rows, and
 * then one thread numbers the new ones in the order of the rows, as a file's are numbered. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/strings.h"
#include "read/edge_reader.h"
#include "read/id_numbers.h"
#include "read/triple_columns.h"

enum { SOURCE, TARGET, RELATION, ID_COLUMNS };
enum { BLOCK_ROWS = 1 << 17, ROWS_AHEAD = 16, DIGITS_BYTES = sizeof "-9223372036854775808" };

typedef struct {
    edge_reader *reader;
    const gembed_table *table;
    size_t at[ID_COLUMNS];
    gembed_column ids[ID_COLUMNS], weights;
    id_numbers maps[ID_COLUMNS], *map_of[ID_COLUMNS];
    uint64_t first_edge, first_row; /* of the table, and of the block */
} column_reader;

#define BAD_ROW(self, row, err, format, ...)                                                                 \
    FAILURE((err), GEMBED_ERROR_INPUT, "%s: row %" PRIu64 ", counting from 0: " format,                      \
            (self)->table->title, (uint64_t)(row), __VA_ARGS__)

static inline const char *value_at(const gembed_column *column, uint64_t row) {
    return (const char *)column->values + (ptrdiff_t)row * column->stride;
}

static inline int64_t id_at(const gembed_column *column, uint64_t row) {
    int64_t wide;
    int32_t narrow;
    if (column->value_bytes == sizeof narrow)
        return memcpy(&narrow, value_at(column, row), sizeof narrow), narrow;
    return memcpy(&wide, value_at(column, row), sizeof wide), wide;
}

static gembed_status fetch(const column_reader *self, size_t index, gembed_column_role role,
                           gembed_column *column, gembed_error *err) {
    const gembed_table *table = self->table;
    *column = (gembed_column){0};
    if (index >= table->columns)
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: there is no column %zu", table->title, index + 1);
    const gembed_status status = table->column(table->user, index, role, column, err);
    if (status != GEMBED_OK) return status;
    const bool fits = column->value_bytes == 8 || (column->value_bytes == 4 && role != GEMBED_COLUMN_WEIGHTS);
    if ((column->count == 0 || (fits && column->values)) &&
        (role == GEMBED_COLUMN_NODES || column->count == self->ids[SOURCE].count))
        return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s: column %zu has the wrong length or size of value",
                   table->title, index + 1);
}

/* Several times as fast as snprintf, which would take most of a large graph's time. */
static table_field spell_id(int64_t id, char digits[DIGITS_BYTES]) {
    char *const end = digits + DIGITS_BYTES, *at = end;
    uint64_t left = id < 0 ? 0 - (uint64_t)id : (uint64_t)id;
    do *--at = (char)('0' + left % 10);
    while (left /= 10);
    if (id < 0) *--at = '-';
    return (table_field){at, (uint32_t)(end - at), false};
}

static const char *fault_of_name(const char *name, graph_side own) {
    const size_t length = name ? strlen(name) : 0;
    const graph_side marked = side_of(name, length);
    if (length == 0) return "is missing";
    if (length + (own == SIDE_NONE ? 0 : SIDE_PREFIX_BYTES) > MAX_NAME_BYTES)
        return "is longer than the limit of 4,096 bytes";
    if (utf8_valid_prefix(name, length) < length) return "is not UTF-8";
    if (strpbrk(name, "\t\r\n")) return "holds a tab or a line break";
    return own != SIDE_NONE && marked != SIDE_NONE && marked != own ? "has the other side's prefix" : NULL;
}

static gembed_status number_id(const column_reader *self, size_t role, const gembed_column *column,
                               uint64_t row, uint32_t *number, gembed_error *err) {
    static const char *const roles[] = {"source", "target", "relation"};
    edge_reader *reader = self->reader;
    const int64_t id = id_at(column, row);
    const graph_side own = !reader->options->bipartite ? SIDE_NONE : role == SOURCE ? SIDE_LEFT : SIDE_RIGHT;
    const char *text = column->names && (uint64_t)id < column->name_count ? column->names[id] : NULL,
               *fault = column->names ? fault_of_name(text, own) : NULL;
    if (fault) return BAD_ROW(self, row, err, "the %s %s", roles[role], fault);
    char digits[DIGITS_BYTES], whole[MAX_NAME_BYTES];
    const table_field name = text ? text_field(text) : spell_id(id, digits);
    if (role == RELATION) return intern_relation(reader, name, number, err);
    const char *end = mempcpy(side_put_prefix(whole, name.text, name.length, own), name.text, name.length);
    const gembed_status status = name_table_intern(&reader->names, whole, (size_t)(end - whole), number, err);
    if (status != GEMBED_OK || reader->names.count <= MAX_NODES) return status;
    return BAD_ROW(self, row, err, "more than the limit of %s nodes", "2,147,483,647");
}

static gembed_status add_listed_nodes(const column_reader *self, size_t role, gembed_error *err) {
    gembed_column nodes;
    gembed_status status = fetch(self, self->at[role], GEMBED_COLUMN_NODES, &nodes, err);
    uint32_t number = 0;
    for (uint64_t i = 0; status == GEMBED_OK && i < nodes.count; i++)
        status = number_id(self, role, &nodes, i, &number, err);
    return status;
}

static inline uint32_t *number_at(const column_reader *self, size_t role, uint64_t row) {
    const edge_list *edges = &self->reader->edges;
    edge_ends *ends = &edges->ends[self->first_edge + row];
    return role == SOURCE   ? &ends->source
           : role == TARGET ? &ends->target
                            : &edges->relations[self->first_edge + row];
}

static size_t id_columns(const column_reader *self) {
    return self->reader->options->relations ? ID_COLUMNS : RELATION;
}

/* Returns how many ids are new. */
static double find_known_ids(void *context, uint64_t first, uint64_t end) {
    const column_reader *self = context;
    uint64_t unknown = 0;
    for (size_t role = 0; role < id_columns(self); role++) {
        const gembed_column column = self->ids[role];
        const id_numbers map = *self->map_of[role];
        for (uint64_t row = self->first_row + first; row < self->first_row + end; row++) {
            if (row + ROWS_AHEAD < column.count) id_numbers_prefetch(&map, id_at(&column, row + ROWS_AHEAD));
            const uint32_t number = id_numbers_find(&map, id_at(&column, row));
            *number_at(self, role, row) = number;
            unknown += number == UNKNOWN_NAME;
        }
    }
    return (double)unknown;
}

static gembed_status number_new_ids(const column_reader *self, uint64_t end, gembed_error *err) {
    const size_t roles = id_columns(self);
    for (uint64_t row = self->first_row; row < end; row++) {
        for (size_t role = 0; role < roles; role++) {
            uint32_t *number = number_at(self, role, row);
            if (*number != UNKNOWN_NAME) continue;
            const int64_t id = id_at(&self->ids[role], row);
            *number = id_numbers_find(self->map_of[role], id);
            if (*number != UNKNOWN_NAME) continue;
            gembed_status status = number_id(self, role, &self->ids[role], row, number, err);
            if (status == GEMBED_OK) status = id_numbers_add(self->map_of[role], id, *number, err);
            if (status != GEMBED_OK) return status;
        }
    }
    return GEMBED_OK;
}

static gembed_status copy_weights(const column_reader *self, uint64_t end, gembed_error *err) {
    double *weights = self->reader->edges.weights;
    for (uint64_t row = self->first_row; weights && row < end; row++) {
        double weight = 1;
        if (self->weights.count) memcpy(&weight, value_at(&self->weights, row), sizeof weight);
        if (!isfinite(weight) || weight < 0)
            return BAD_ROW(self, row, err, "the weight is %s; %s",
                           isnan(weight) ? "missing"
                           : weight < 0  ? "negative"
                                         : "infinite",
                           edge_doubt_weight_advice(&self->reader->doubt));
        weights[self->first_edge + row] = weight;
    }
    return GEMBED_OK;
}

static gembed_status open_maps(column_reader *self, gembed_error *err) {
    gembed_status status = GEMBED_OK;
    for (size_t role = 0; role < id_columns(self) && status == GEMBED_OK; role++) {
        const gembed_column *column = &self->ids[role];
        const bool shared =
            role == TARGET && !self->reader->options->bipartite && column->names == self->ids[SOURCE].names;
        self->map_of[role] = &self->maps[shared ? SOURCE : role];
        if (!shared)
            status =
                id_numbers_open(self->map_of[role], column->names ? column->name_count : column->count, err);
    }
    return status;
}

static gembed_status read_rows(column_reader *self, gembed_error *err) {
    edge_reader *reader = self->reader;
    const uint64_t rows = self->ids[SOURCE].count;
    gembed_progress progress = {.stage = "reading", .unit = "rows", .total = rows, .loss = NAN};
    const double started = clock_seconds();
    gembed_status status = open_maps(self, err);
    if (status == GEMBED_OK && reader->options->relations)
        status = edge_list_hold_triples(&reader->edges, err);
    if (status == GEMBED_OK) status = edge_list_extend(&reader->edges, rows, self->weights.count > 0, err);
    shared_work work = reader->work;
    work.grain = BLOCK_ROWS / MAX_WORK_THREADS;
    for (; status == GEMBED_OK && self->first_row < rows; self->first_row = progress.done) {
        progress.done = rows - self->first_row < BLOCK_ROWS ? rows : self->first_row + BLOCK_ROWS;
        if (work_by_range(&work, progress.done - self->first_row, find_known_ids, self).sum > 0)
            status = number_new_ids(self, progress.done, err);
        if (status == GEMBED_OK) status = copy_weights(self, progress.done, err);
        progress.seconds = clock_seconds() - started;
        if (status == GEMBED_OK) status = monitor_progress(reader->table.monitor, &progress, err);
    }
    return status;
}

static gembed_status add_reverse_edges(edge_list *edges, uint64_t first, gembed_error *err) {
    const uint64_t end = edges->count;
    gembed_status status = GEMBED_OK;
    for (uint64_t edge = first; edge < end && status == GEMBED_OK; edge++) {
        const edge_ends ends = edges->ends[edge];
        if (ends.source == ends.target) continue;
        status = edges->relations ? edge_list_add_triple(edges, (edge_ends){ends.target, ends.source},
                                                         edges->relations[edge], err)
                 : edges->weights
                     ? edge_list_add_weighted(edges, ends.target, ends.source, edges->weights[edge], err)
                     : edge_list_add(edges, ends.target, ends.source, err);
    }
    return status;
}

static gembed_status read_columns(edge_reader *reader, const gembed_table *table, const edge_columns *columns,
                                  gembed_error *err) {
    const gembed_read_options *options = reader->options;
    column_reader self = {reader,
                          table,
                          {columns->source, columns->target, columns->weight},
                          .first_edge = reader->edges.count};
    gembed_status status = GEMBED_OK;
    for (size_t role = 0; role < id_columns(&self) && status == GEMBED_OK; role++)
        status = fetch(&self, self.at[role], GEMBED_COLUMN_IDS, &self.ids[role], err);
    if (status == GEMBED_OK && !options->relations && !options->unweighted &&
        columns->weight < table->columns)
        status = fetch(&self, columns->weight, GEMBED_COLUMN_WEIGHTS, &self.weights, err);
    for (size_t role = 0; role < RELATION && status == GEMBED_OK; role++)
        status = add_listed_nodes(&self, role, err);
    if (status == GEMBED_OK) status = read_rows(&self, err);
    if (status == GEMBED_OK && table->undirected && options->directed && !options->bipartite)
        status = add_reverse_edges(&reader->edges, self.first_edge, err);
    reader->first_weighted_line = self.weights.count > 0;
    reader->integer_tables += !self.ids[SOURCE].names && !self.ids[TARGET].names;
    for (size_t role = 0; role < ID_COLUMNS; role++) id_numbers_free(&self.maps[role]);
    return status;
}

static gembed_status check_options(const gembed_read_options *options, const gembed_table *table,
                                   gembed_error *err) {
    if (!table->column)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s: a table of edges needs its column function",
                       table->title);
    if (!options->paths && options->layout != GEMBED_LAYOUT_ADJACENCY) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s: %s is for text files, and this is a table of columns",
                   table->title, options->paths ? "--paths" : "--adjacency");
}

gembed_status read_memory_table(edge_reader *reader, const gembed_table *table, gembed_error *err) {
    const gembed_read_options *options = reader->options;
    const uint64_t first = reader->edges.count;
    edge_columns columns = {
        .source = 0, .target = options->relations ? 2 : 1, .weight = options->relations ? 1 : 2};
    const bool had_parents = reader->has_parent_column, renamed = reader->renames;
    gembed_status status = check_options(options, table, err);
    if (status == GEMBED_OK && table->text)
        status = options->relations ? begin_triple_table(reader, options, &columns, err)
                                    : begin_edge_table(reader, &columns, err);
    /* A table has no words for a missing value, so a parent called NA is a node. */
    reader->has_parent_column = had_parents;
    reader->renames = renamed;
    if (status == GEMBED_OK) status = read_columns(reader, table, &columns, err);
    if (status != GEMBED_OK) return status;
    if (!table->text) {
        summary_count(&reader->account, reader->edges.count - first, "edge", "listed");
        return GEMBED_OK;
    }
    if (!options->relations) edge_doubt_warn(&reader->doubt, &reader->table, &reader->edges, first);
    return options->relations ? end_triple_table(reader, &columns, first, true, err)
                              : end_edge_table(reader, &columns, first, err);
}
