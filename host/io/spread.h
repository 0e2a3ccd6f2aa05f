/* Tensors that have a row for each node, when each rank holds its own nodes' rows. They pass to and from one
 * file a piece at a time. */
#ifndef GEMBED_IO_SPREAD_H
#define GEMBED_IO_SPREAD_H

#include "cluster/team.h"
#include "io/checkpoint.h"
#include "schema/node_tables.h"

/* The tensors have the whole shape, and this rank's data. */
typedef struct {
    team *team;
    uint32_t nodes;
    size_t count;
    tensor tensors[NODE_TABLES];
} spread_set;

/* Writes a file that holds `whole`, which are the set's tensors with their data or a source. */
typedef gembed_status spread_writer(void *context, const tensor *whole, size_t count);

/* Rank 0 calls `write`, and meanwhile the others send what it asks for. */
gembed_status spread_write(spread_set *set, spread_writer *write, void *context, gembed_error *err);

/* Each rank picks its rows from the checkpoint that was found. */
gembed_status spread_restore(spread_set *set, const checkpoints *from, gembed_error *err);

#endif
