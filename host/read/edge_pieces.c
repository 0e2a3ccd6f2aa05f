/* Each round cuts the window into pieces at line ends, and a copy of the reader takes each as a small file of
 * its own. A piece counts only if the one before it ended where it starts, which a quoted line break or a
 * faulty row prevents; otherwise it is read again from there. Names are looked up on all threads, and only
 * new ones are numbered on one, in the order of the file. */
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "data/graph.h"
#include "read/edge_reader.h"

enum { FIRST_ROWS = 256, INTERNED_AT_ONCE = 512 };

static bool resize_numbers(uint32_t **numbers, size_t count) {
    uint32_t *resized = reallocate(*numbers, count, sizeof *resized);
    if (resized) *numbers = resized;
    return resized;
}

static bool grow_rows(edge_batch *batch) {
    const size_t capacity = batch->row_capacity ? 2 * batch->row_capacity : FIRST_ROWS;
    double *weights = reallocate(batch->weights, capacity, sizeof *weights);
    if (weights) batch->weights = weights;
    if (!weights || !resize_numbers(&batch->starts, 2 * capacity + 1) ||
        !resize_numbers(&batch->places, 2 * capacity) || !resize_numbers(&batch->nodes, 2 * capacity))
        return false;
    batch->starts[0] = 0;
    batch->row_capacity = capacity;
    return true;
}

static bool grow_bytes(edge_batch *batch, size_t needed) {
    char *bytes = reallocate(batch->bytes, 2 * needed, 1);
    if (!bytes) return false;
    batch->bytes = bytes;
    batch->byte_capacity = 2 * needed;
    return true;
}

static char *put_name(const edge_batch *batch, char *at, table_field name, graph_side own) {
    if (batch->bipartite) at = side_put_prefix(at, name.text, name.length, own);
    return mempcpy(at, name.text, name.length);
}

gembed_status edge_batch_add(edge_batch *batch, table_field source, table_field target,
                             const edge_weight *weight, gembed_error *err) {
    if (batch->rows == batch->row_capacity && !grow_rows(batch)) return OUT_OF_MEMORY(err, "reading");
    uint32_t *starts = batch->starts + 2 * batch->rows;
    const size_t copies = weight ? 1 : 2; /* of a root's name */
    const size_t max =
        (size_t)starts[0] + copies * ((size_t)source.length + target.length) + (size_t)2 * SIDE_PREFIX_BYTES;
    if (max > batch->byte_capacity && !grow_bytes(batch, max)) return OUT_OF_MEMORY(err, "reading");
    const graph_side first = source.length > 0 ? SIDE_LEFT : SIDE_RIGHT,
                     second = target.length > 0 ? SIDE_RIGHT : SIDE_LEFT;
    starts[1] = (uint32_t)(put_name(batch, batch->bytes + starts[0], source.length ? source : target, first) -
                           batch->bytes);
    starts[2] =
        (uint32_t)(put_name(batch, batch->bytes + starts[1], target.length ? target : source, second) -
                   batch->bytes);
    batch->weights[batch->rows++] = weight ? weight->value : -1;
    batch->edges += weight != NULL;
    batch->weighted |= weight && weight->given;
    return GEMBED_OK;
}

/* Moves the new names to the front, so that the step that one thread takes reads nothing else. */
void edge_batch_find(edge_batch *batch, const name_table *names) {
    name_table_find_many(names, batch->bytes, batch->starts, 2 * batch->rows, batch->nodes);
    size_t missing = 0;
    for (uint32_t place = 0; place < 2 * batch->rows; place++) {
        if (batch->nodes[place] != UNKNOWN_NAME) continue;
        const uint32_t start = batch->starts[place], length = batch->starts[place + 1] - start;
        memmove(batch->bytes + batch->starts[missing], batch->bytes + start, length);
        batch->starts[missing + 1] = batch->starts[missing] + length;
        batch->places[missing++] = place;
    }
    batch->missing = missing;
}

gembed_status edge_batch_intern(edge_batch *batch, name_table *names, gembed_error *err) {
    uint32_t nodes[INTERNED_AT_ONCE];
    for (size_t first = 0; first < batch->missing; first += INTERNED_AT_ONCE) {
        const size_t left = batch->missing - first, count = left < INTERNED_AT_ONCE ? left : INTERNED_AT_ONCE;
        gembed_status status =
            name_table_intern_many(names, batch->bytes, batch->starts + first, count, nodes, err);
        if (status != GEMBED_OK) return status;
        for (size_t i = 0; i < count; i++) batch->nodes[batch->places[first + i]] = nodes[i];
    }
    return GEMBED_OK;
}

void edge_batch_write(const edge_batch *batch, const edge_list *edges, uint64_t first) {
    for (size_t row = 0; row < batch->rows; row++) {
        if (batch->weights[row] < 0) continue;
        if (edges->weights) edges->weights[first] = batch->weights[row];
        edges->ends[first++] = (edge_ends){batch->nodes[2 * row], batch->nodes[2 * row + 1]};
    }
}

gembed_status edge_batch_flush(edge_batch *batch, name_table *names, edge_list *edges, gembed_error *err) {
    const uint64_t first = edges->count;
    gembed_status status =
        name_table_intern_many(names, batch->bytes, batch->starts, 2 * batch->rows, batch->nodes, err);
    if (status == GEMBED_OK) status = edge_list_extend(edges, batch->edges, batch->weighted, err);
    if (status == GEMBED_OK) edge_batch_write(batch, edges, first);
    edge_batch_clear(batch);
    return status;
}

void edge_batch_clear(edge_batch *batch) {
    batch->rows = batch->edges = batch->missing = 0;
    batch->weighted = false;
}

void edge_batch_free(edge_batch *batch) {
    free(batch->bytes);
    free(batch->starts);
    free(batch->places);
    free(batch->nodes);
    free(batch->weights);
    *batch = (edge_batch){0};
}

/* A round must hold less than MAX_LINE_BYTES, or reading ahead would move the limit on a quoted field. */
enum { PIECE_BYTES = 128 << 10, MIN_PIECES = 8, MAX_PIECES = 64, PIECES_PER_THREAD = 4 };

typedef struct {
    _Alignas(64) char *start; /* in the window, like the next two */
    char *end;
    char *stop;          /* past the rows that were read */
    uint64_t first_line; /* a guess, which its reader counts from */
    uint64_t first_edge;
    bool out_of_memory;
    char *copy; /* reading changes the text, which may be needed again */
    size_t copy_capacity;
    edge_reader reader;
    edge_batch batch;
} piece;

typedef struct {
    edge_reader *reader;
    const edge_columns *columns;
    size_t piece_bytes;
    size_t capacity, count;
    piece *pieces;
} round_of_pieces;

static bool begin_piece(const edge_reader *whole, piece *part) {
    const size_t size = (size_t)(part->end - part->start);
    if (size > part->copy_capacity) {
        free(part->copy);
        part->copy = allocate(2 * size, 1);
        part->copy_capacity = part->copy ? 2 * size : 0;
    }
    if (!part->copy) return false;
    memcpy(part->copy, part->start, size);
    part->first_line = whole->table.text.line;
    part->reader = *whole;
    part->reader.roots = 0;
    table_reader *table = &part->reader.table;
    table->text = (text_source){.at = part->copy,
                                .end = part->copy + size,
                                .line = part->first_line,
                                .finished = true,
                                .bytes.name = whole->table.text.bytes.name};
    table->row = (table_row){0};
    table->repeated_headers = table->comment_lines = table->comments_like_data = 0;
    table->spanning_rows = table->spanning_rows_like_data = 0;
    edge_batch_clear(&part->batch);
    part->batch.bipartite = whole->options->bipartite;
    return true;
}

/* Reads up to the first row that fails, or that runs past the piece. */
static void read_piece(const round_of_pieces *round, piece *part) {
    part->out_of_memory = !begin_piece(round->reader, part);
    if (part->out_of_memory) return;
    table_reader *table = &part->reader.table;
    const table_row *row = NULL;
    gembed_status status;
    do {
        status = table_next(table, &row, NULL);
        if (row) status = edge_row_add(&part->reader, round->columns, &part->batch, NULL);
    } while (status == GEMBED_OK && row);
    if (row) table->text.line = row->line;
    part->stop = part->start + ((row ? row->start : table->text.at) - part->copy);
    while (part->stop > part->start && part->stop[-1] != '\n') part->stop--; /* over a byte-order mark */
    part->out_of_memory = status == GEMBED_ERROR_MEMORY;
    row_free(&table->row);
}

/* Moves the reader past the piece, as if it had read it. */
static void accept_piece(edge_reader *whole, const piece *part) {
    table_reader *table = &whole->table;
    const table_reader *read = &part->reader.table;
    const uint64_t shift = table->text.line - part->first_line;
    if (table->comments_like_data == 0 && read->comments_like_data > 0)
        table->first_comment_like_data = read->first_comment_like_data + shift;
    for (size_t form = 0; form < NUMBER_FORMS; form++) {
        if (table->numbers[form].line || !read->numbers[form].line) continue;
        table->numbers[form] = read->numbers[form];
        table->numbers[form].line += shift;
    }
    if (table->spanning_rows == 0) table->first_spanning_row = read->first_spanning_row + shift;
    table->spanning_rows += read->spanning_rows;
    table->spanning_rows_like_data += read->spanning_rows_like_data;
    table->comments_like_data += read->comments_like_data;
    table->comment_lines += read->comment_lines;
    table->repeated_headers += read->repeated_headers;
    whole->roots += part->reader.roots;
    whole->missing_value_is_root |= part->reader.missing_value_is_root;
    table->text.at = part->stop;
    table->text.line = read->text.line + shift;
}

static void cut_window(round_of_pieces *round) {
    const text_source *text = &round->reader->table.text;
    char *at = text->at;
    for (round->count = 0; round->count < round->capacity && at < text->end; round->count++) {
        piece *part = &round->pieces[round->count];
        part->start = at;
        const bool is_last = (size_t)(text->end - at) <= round->piece_bytes;
        part->end = at = is_last ? text->end : (char *)rawmemchr(at + round->piece_bytes, '\n') + 1;
    }
}

/* Leaves in the round the pieces that count, each with its places in the edge list. */
static gembed_status split_rows(round_of_pieces *round, gembed_error *err) {
    edge_reader *reader = round->reader;
    cut_window(round);
#pragma omp parallel for schedule(dynamic) num_threads(reader->work.threads)
    for (size_t i = 0; i < round->count; i++) read_piece(round, &round->pieces[i]);
    for (size_t i = 0; i < round->count; i++) {
        piece *part = &round->pieces[i];
        if (part->start != reader->table.text.at) {
            part->start = reader->table.text.at;
            read_piece(round, part);
        }
        if (part->out_of_memory) return OUT_OF_MEMORY(err, "reading");
        if (part->stop == part->start) {
            round->count = i;
            break;
        }
        accept_piece(reader, part);
        part->first_edge = reader->edges.count;
        gembed_status status = edge_list_extend(&reader->edges, part->batch.edges, part->batch.weighted, err);
        if (status != GEMBED_OK) return status;
    }
    return GEMBED_OK;
}

static gembed_status intern_new_names(round_of_pieces *round, gembed_error *err) {
    gembed_status status = GEMBED_OK;
    for (size_t i = 0; i < round->count && status == GEMBED_OK; i++)
        status = edge_batch_intern(&round->pieces[i].batch, &round->reader->names, err);
    return status;
}

/* Meanwhile the calling thread, which alone may report progress, reads the next round's text. */
static gembed_status store_edges(round_of_pieces *round, gembed_error *err) {
    edge_reader *reader = round->reader;
    gembed_status status = GEMBED_OK;
    size_t found = 0;
#pragma omp parallel num_threads(reader->work.threads)
    {
#pragma omp master
        text_source_read_ahead(&reader->table.text, round->capacity * round->piece_bytes);
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < round->count; i++) {
            edge_batch_find(&round->pieces[i].batch, &reader->names);
            size_t finished;
#pragma omp atomic capture seq_cst
            finished = ++found;
            if (finished == round->count) status = intern_new_names(round, err);
        }
#pragma omp for schedule(static) nowait
        for (size_t i = 0; i < round->count; i++)
            edge_batch_write(&round->pieces[i].batch, &reader->edges, round->pieces[i].first_edge);
    }
    return status;
}

/* A piece must know whether edges have weights, and cannot name the line that passes the limit of nodes. */
static bool can_share(const edge_reader *reader) {
    return reader->work.threads > 1 && (reader->first_weighted_line || reader->first_unweighted_line) &&
           reader->names.count < MAX_NODES - 2 * MAX_LINE_BYTES;
}

static bool has_enough_text(const round_of_pieces *round) {
    const text_source *text = &round->reader->table.text;
    return (size_t)(text->end - text->at) >= MIN_PIECES / 2 * round->piece_bytes;
}

gembed_status read_in_pieces(edge_reader *reader, const edge_columns *columns, gembed_error *err) {
    if (!can_share(reader)) return GEMBED_OK;
    const size_t wanted = MIN_PIECES + (size_t)PIECES_PER_THREAD * reader->work.threads;
    round_of_pieces round = {reader, columns, reader->piece_bytes ? reader->piece_bytes : PIECE_BYTES,
                             .capacity = wanted < MAX_PIECES ? wanted : MAX_PIECES};
    text_source_read_ahead(&reader->table.text, round.capacity * round.piece_bytes);
    if (!has_enough_text(&round)) return GEMBED_OK;
    round.pieces = allocate_table(round.capacity, sizeof *round.pieces);
    if (!round.pieces) return OUT_OF_MEMORY(err, "reading");
    gembed_status status;
    do {
        status = split_rows(&round, err);
        if (status == GEMBED_OK) status = store_edges(&round, err);
        if (status == GEMBED_OK) status = edge_reader_sift(reader, err);
    } while (status == GEMBED_OK && round.count > 0 && can_share(reader) && has_enough_text(&round));
    for (size_t i = 0; i < round.capacity; i++) {
        free(round.pieces[i].copy);
        edge_batch_free(&round.pieces[i].batch);
    }
    free(round.pieces);
    return status;
}
