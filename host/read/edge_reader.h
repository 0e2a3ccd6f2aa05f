/* The state shared by the readers of each kind of edge file. */
#ifndef GEMBED_READ_EDGE_READER_H
#define GEMBED_READ_EDGE_READER_H

#include "base/work.h"
#include "data/adjacency.h"
#include "data/graph.h"
#include "data/shard.h"
#include "read/edge_columns.h"
#include "read/edge_doubt.h"

typedef struct {
    const gembed_read_options *options; /* `directed` is set if `closure` is */
    shared_work work;
    size_t piece_bytes; /* of text for a thread to take at a time; 0 for the usual size */
    table_reader table;
    name_table names;
    edge_list edges;
    comm *ranks;             /* NULL, or those that share the edges */
    edge_list kept;          /* then this rank's arcs, which are taken from `edges` now and then */
    bool renames;            /* nodes may yet be dropped or merged, so no edge can be given to a rank */
    uint64_t roots;          /* rows that list a node alone */
    uint64_t integer_tables; /* in memory, with numbers for ids */
    bool has_parent_column;
    bool missing_value_is_root; /* a node with a name such as NA was declared, so that is a name */
    known_layout known;
    bool header_moves_columns; /* so a later file without it is in doubt */
    size_t checked_width;      /* of the last file whose guess was checked */
    char columns[GEMBED_COLUMNS_BYTES];
    bool has_ontology;
    name_table relationships; /* the kinds that its terms have */
    name_table relations;     /* of the triples */
    name_table labels[2]; /* the subjects that RDF gives a display name: in any language, and in English */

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
    return shard_sift(reader->ranks, reader->options->directed, &reader->edges, &reader->kept, err);
}

/* Whether the open table's first line is that of a Matrix Market or KONECT file. */
bool is_matrix_file(const table_reader *table);

/* Each reads an open table to its end, filling `names`, `edges` and `account`. */
gembed_status read_matrix_file(edge_reader *reader, gembed_error *err);
gembed_status read_edge_table(edge_reader *reader, gembed_error *err);
gembed_status read_neighbour_lists(edge_reader *reader, gembed_error *err);
gembed_status read_dense_matrix(edge_reader *reader, gembed_error *err);
gembed_status read_transposed_edges(edge_reader *reader, gembed_error *err);
gembed_status read_obo_file(edge_reader *reader, gembed_error *err);

gembed_status read_triple_table(edge_reader *reader, gembed_error *err);
gembed_status read_memory_table(edge_reader *reader, const gembed_table *table, gembed_error *err);
gembed_status read_ntriples(edge_reader *reader, gembed_error *err);

/* What comes before a table's rows and after them, wherever those are: choosing the columns, and then saying
 * how they were read. `first` is the table's first edge. */
gembed_status begin_edge_table(edge_reader *reader, edge_columns *columns, gembed_error *err);
gembed_status end_edge_table(edge_reader *reader, const edge_columns *columns, uint64_t first,
                             gembed_error *err);
gembed_status begin_triple_table(edge_reader *reader, const gembed_read_options *options,
                                 edge_columns *columns, gembed_error *err);
gembed_status end_triple_table(edge_reader *reader, const edge_columns *columns, uint64_t first, bool guessed,
                               gembed_error *err);

/* By the first lines of an open file. The other kinds are Turtle and XML. */
bool is_ntriples_file(const text_source *text);
bool is_other_rdf_file(const text_source *text);

/* Once a table is read: whether a word of its header is a node further down. */
gembed_status check_header_was_no_edge(const edge_reader *reader, const edge_columns *columns,
                                       gembed_error *err);

/* Takes the first header that any file has, for the later files. */
void keep_header(edge_reader *reader, const edge_columns *columns);

/* The files that `split` makes of a list of paths are edges, and are read with the same options. */
gembed_status read_paths_or_edges(edge_reader *reader, gembed_error *err);

/* What separates the parts of a path, as given or as a model has it; NULL if nothing valid does. */
const char *paths_option(const gembed_read_options *options);

/* For options that have `paths`. */
gembed_status paths_check(const gembed_read_options *options, gembed_error *err);

/* Gives each node without a display name the last part of its path. */
gembed_status name_by_last_parts(name_table *names, const char *option, gembed_error *err);

/* Once every file is read: refuses a relationship that was asked for and that no term has. */
gembed_status check_relationships_found(const edge_reader *reader, const char *label, gembed_error *err);

/* Once every file is read: drops the nodes that are missing values and merges integer ids, as the options and
 * the header say, and warns of what is left. `label` names the input. */
gembed_status resolve_names(edge_reader *reader, const char *label, const gembed_monitor *monitor,
                            summary *account, gembed_error *err);

void edge_reader_close(edge_reader *reader);

/* Rows of an edge table that wait, so that their names can be looked up together. A zeroed batch is empty. */

typedef struct {
    size_t rows, edges; /* the other rows are roots, each held as its name twice */
    size_t row_capacity, byte_capacity;
    char *bytes;
    uint32_t *starts; /* of the names that have no node yet, into `bytes` */
    uint32_t *places; /* of those names in `nodes`, after edge_batch_find */
    size_t missing;   /* how many they are, after edge_batch_find */
    uint32_t *nodes;  /* two for each row */
    double *weights;  /* negative for a root */
    bool weighted;
    bool bipartite; /* set by its user: each name gets its side's prefix */
} edge_batch;

/* For a root, one of the names is blank and `weight` is NULL. */
gembed_status edge_batch_add(edge_batch *batch, table_field source, table_field target,
                             const edge_weight *weight, gembed_error *err);

/* The three steps from rows to edges. Many batches can take the first at once, or the last. The edges go to
 * the list's places from `first` on, which must exist. */
void edge_batch_find(edge_batch *batch, const name_table *names);
gembed_status edge_batch_intern(edge_batch *batch, name_table *names, gembed_error *err);
void edge_batch_write(const edge_batch *batch, const edge_list *edges, uint64_t first);

/* All three steps, for one thread. Leaves the batch empty. */
gembed_status edge_batch_flush(edge_batch *batch, name_table *names, edge_list *edges, gembed_error *err);

void edge_batch_clear(edge_batch *batch);
void edge_batch_free(edge_batch *batch);

enum { TRIPLE_BATCH_ROWS = 256 };

/* The same for triples. Free its `ends`. */
typedef struct {
    edge_batch ends;
    uint32_t relations[TRIPLE_BATCH_ROWS];
} triple_batch;

/* Takes a head, a relation and a tail from the table's current line. With a blank end it only lists the
 * other. */
gembed_status triple_batch_add(edge_reader *reader, triple_batch *batch, const table_field triple[3],
                               gembed_error *err);
gembed_status triple_batch_flush(edge_reader *reader, triple_batch *batch, gembed_error *err);

gembed_status intern_relation(edge_reader *reader, table_field name, uint32_t *relation, gembed_error *err);

/* Reads the rows of a large edge table on many threads. */

/* Checks the current row of the reader's table and adds it to the batch. */
gembed_status edge_row_add(edge_reader *reader, const edge_columns *columns, edge_batch *batch,
                           gembed_error *err);

/* Reads on while threads help, which may be not at all. Stops before a faulty row, and leaves it and the end
 * of the file to table_next. */
gembed_status read_in_pieces(edge_reader *reader, const edge_columns *columns, gembed_error *err);

#endif
