/* The state shared by the readers of each kind of edge file. */
#ifndef GEMBED_IO_EDGE_READER_H
#define GEMBED_IO_EDGE_READER_H

#include "base/work.h"
#include "graph/edge_list.h"
#include "graph/share.h"
#include "graph/sides.h"
#include "io/edge_doubt.h"

typedef struct {
    const gembed_read_options *options; /* `directed` is set if `closure` is */
    shared_work work;
    size_t piece_bytes; /* of text for a thread to take at a time; 0 for the usual size */
    table_reader table;
    name_table names;
    edge_list edges;
    team *ranks;    /* NULL, or those that share the edges */
    edge_list kept; /* then this rank's arcs, which are taken from `edges` now and then */
    bool renames;   /* nodes may yet be dropped or merged, so no edge can be given to a rank */
    uint64_t roots; /* rows that list a node alone */
    bool has_parent_column;
    bool missing_value_is_root; /* a node with a name such as NA was declared, so that is a name */
    known_layout known;
    bool header_moves_columns; /* so a later file without it is in doubt */
    size_t checked_width;      /* of the last file whose guess was checked */
    char columns[GEMBED_COLUMNS_BYTES];

    /* Of the current file. */
    edge_doubt doubt;
    summary account;
    uint64_t first_weighted_line; /* 0 until there is one */
    uint64_t first_unweighted_line;
} edge_reader;

typedef struct {
    double value;
    bool given;
} edge_weight;

/* Reads the weight in a field of the current row: a number, a NetworkX dictionary, or a blank. */
gembed_status edge_weight_read(edge_reader *reader, table_field field, edge_weight *weight,
                               gembed_error *err);

static inline gembed_status edge_reader_add(edge_reader *reader, uint32_t source, uint32_t target,
                                            edge_weight weight, gembed_error *err) {
    return weight.given ? edge_list_add_weighted(&reader->edges, source, target, weight.value, err)
                        : edge_list_add(&reader->edges, source, target, err);
}

/* A side's prefix counts toward the limit on a name. */
static inline gembed_status edge_check_name(const edge_reader *reader, table_field name, gembed_error *err) {
    if (!reader->options->bipartite || name.length + SIDE_PREFIX_BYTES <= MAX_NAME_BYTES)
        return table_check_name(&reader->table, name, err);
    return BAD_LINE(&reader->table.text, reader->table.row.line, err,
                    "with its side, the name \"%.*s...\" is longer than the limit of 4,096 bytes",
                    SHOW_FIELD(name));
}

enum { EDGES_SIFTED_AT_ONCE = 1 << 16 };

/* Call wherever every edge in the list is complete. */
static inline gembed_status edge_reader_sift(edge_reader *reader, gembed_error *err) {
    if (!reader->ranks || reader->renames || reader->edges.count < EDGES_SIFTED_AT_ONCE) return GEMBED_OK;
    return share_sift(reader->ranks, reader->options->directed, &reader->edges, &reader->kept, err);
}

/* Whether the open table's first line is that of a Matrix Market or KONECT file. */
bool is_matrix_file(const table_reader *table);

/* Each reads an open table to its end, filling `names`, `edges` and `account`. */
gembed_status read_matrix_file(edge_reader *reader, gembed_error *err);
gembed_status read_edge_table(edge_reader *reader, gembed_error *err);
gembed_status read_neighbour_lists(edge_reader *reader, gembed_error *err);
gembed_status read_dense_matrix(edge_reader *reader, gembed_error *err);
gembed_status read_transposed_edges(edge_reader *reader, gembed_error *err);

/* Once every file is read: drops the nodes that are missing values and merges integer ids, as the options and
 * the header say, and warns of what is left. `label` names the input. */
gembed_status settle_names(edge_reader *reader, const char *label, const gembed_monitor *monitor,
                           summary *account, gembed_error *err);

void edge_reader_close(edge_reader *reader);

#endif
