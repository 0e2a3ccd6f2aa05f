/* Tensors that have a row for each node, when each rank holds its own nodes' rows. They pass to and from one
 * file a piece at a time. */
#ifndef GEMBED_STORE_SHARDED_H
#define GEMBED_STORE_SHARDED_H

#include "comm/comm.h"
#include "schema/node_tables.h"
#include "store/checkpoint.h"

/* The tensors have the whole shape, and this rank's data. */
typedef struct {
    comm *comm;
    uint32_t nodes;
    size_t count;
    tensor tensors[NODE_TABLES];
} sharded_tensors;

/* Writes a file that holds `whole`, which are the set's tensors with their data or a source. */
typedef gembed_status sharded_writer(void *context, const tensor *whole, size_t count);

/* Rank 0 calls `write`, and meanwhile the others send what it asks for. */
gembed_status sharded_write(sharded_tensors *set, sharded_writer *write, void *context, gembed_error *err);

/* Each rank picks its rows from the checkpoint that was found. */
gembed_status sharded_restore(sharded_tensors *set, const checkpoints *from, gembed_error *err);

#endif
