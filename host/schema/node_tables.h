/* The tables that training keeps with a row for each node. Allocating, copying, swapping, estimating memory
 * and saving all loop over this list. */
#ifndef GEMBED_SCHEMA_NODE_TABLES_H
#define GEMBED_SCHEMA_NODE_TABLES_H

#include <stddef.h>

#include "common/train_job.h"

typedef enum {
    TABLE_VECTORS,
    TABLE_CONTEXT,
    TABLE_NEGATIVE_CACHE,
    TABLE_FROZEN,
    TABLE_BIASES,
    NODE_TABLES
} node_table;

typedef struct {
    bool holds_points;         /* of the space, which a back end pads */
    bool is_in_model;          /* so it also moves with its part */
    bool is_trained;           /* the kernels write it, so it is read back, and a checkpoint has it */
    const char *tensor, *type; /* in that file */
    size_t item_bytes;
} node_table_traits;

static inline node_table_traits node_table_at(int table) {
    static const node_table_traits traits[NODE_TABLES] = {
        {true, true, true, "vectors", "F32", sizeof(float)},
        {true, true, true, "context", "F32", sizeof(float)},
        {false, false, true, "checkpoint.negative_cache", "U32", sizeof(uint32_t)},
        {false, false, false, NULL, NULL, 1},
        {false, true, true, "biases", "F32", sizeof(float)}};
    return traits[table];
}

typedef struct {
    size_t row_bytes[NODE_TABLES]; /* without padding; 0 for a table that the job lacks */
    void *rows[NODE_TABLES];       /* on the host; NULL where there are none yet */
} node_tables;

/* Of the rows, it gives only the job's frozen ones. */
static inline node_tables node_tables_of(const train_job *job, bool context) {
    const size_t items[NODE_TABLES] = {job->width, context ? job->width : 0, job->cached_negatives,
                                       job->fixed != NULL, job->relations.maps > 0};
    node_tables tables = {{0}, {NULL}};
    for (int table = 0; table < NODE_TABLES; table++)
        tables.row_bytes[table] = items[table] * node_table_at(table).item_bytes;
    tables.rows[TABLE_FROZEN] = (void *)job->fixed;
    return tables;
}

/* From one row to the next on a back end that gives a point `padded_width` numbers. */
static inline size_t node_table_stride(const node_tables *tables, int table, size_t padded_width) {
    return node_table_at(table).holds_points && tables->row_bytes[table] ? padded_width * sizeof(float)
                                                                         : tables->row_bytes[table];
}

#endif
