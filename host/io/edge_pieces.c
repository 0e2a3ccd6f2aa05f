/* Each round cuts the window into pieces at line ends, and a copy of the reader takes each as a small file of
 * its own. A piece counts only if the one before it ended where it starts, which a quoted line break or a
 * faulty row prevents; otherwise it is read again from there. Names are looked up on all threads, and only
 * new ones are numbered on one, in the order of the file. */
#include "io/edge_pieces.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"

/* A round must hold less than MAX_LINE_BYTES, or reading ahead would move the limit on a quoted field. */
enum { PIECE_BYTES = 128 << 10, LEAST_PIECES = 8, MOST_PIECES = 64, PIECES_PER_THREAD = 4 };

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
    return (size_t)(text->end - text->at) >= LEAST_PIECES / 2 * round->piece_bytes;
}

gembed_status read_in_pieces(edge_reader *reader, const edge_columns *columns, gembed_error *err) {
    if (!can_share(reader)) return GEMBED_OK;
    const size_t wanted = LEAST_PIECES + (size_t)PIECES_PER_THREAD * reader->work.threads;
    round_of_pieces round = {reader, columns, reader->piece_bytes ? reader->piece_bytes : PIECE_BYTES,
                             .capacity = wanted < MOST_PIECES ? wanted : MOST_PIECES};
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
