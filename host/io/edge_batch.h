/* Rows of an edge table that wait, so that their names can be looked up together. A zeroed batch is empty. */
#ifndef GEMBED_IO_EDGE_BATCH_H
#define GEMBED_IO_EDGE_BATCH_H

#include "io/edge_reader.h"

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

#endif
