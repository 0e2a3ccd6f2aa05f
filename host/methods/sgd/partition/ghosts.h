/* Cached hard negatives across parts. Most of an anchor's hardest negatives are in parts that are away, so
 * their rows are copied in as ghost rows, after the resident ones, and return to their owners when the range
 * is done.
 *
 * Other ranks may have the same node, as a resident or as a ghost row, so what returns is the move and not
 * the row. */
#ifndef GEMBED_METHODS_SGD_PARTITION_GHOSTS_H
#define GEMBED_METHODS_SGD_PARTITION_GHOSTS_H

#include "methods/sgd/partition/resident.h"

/* A zeroed one is safe to close. Rows are numbered as in the partition buffer. */
typedef struct {
    const node_shard *shard;
    uint32_t places; /* in a node's cache */
    uint32_t max;    /* ghost rows; a negative that finds no room sits this range out */
    size_t row_bytes;
    const train_job *job;
    uint32_t *own_nodes; /* the number of each */
    uint32_t residents, count;
    uint32_t *nodes;  /* of each row */
    uint32_t *cached; /* nodes, as the owner has them */
    uint32_t *cache;  /* rows, as the kernel has them */
    uint8_t *anchors; /* whether each resident is the source of an arc that is drawn */
    /* Ghost rows are numbered in the order of their positions, so each owner's rows arrive as one message. */
    uint64_t *wanted;        /* a bit for each position */
    uint32_t *wanted_before; /* each word of them */
    uint32_t asked_starts[GEMBED_MAX_RANKS + 1], exported_starts[GEMBED_MAX_RANKS + 1];
    uint32_t *exported;  /* the own nodes that are ghost rows, rank by rank */
    char *exported_rows; /* as they left, and then as they came back */
} ghost_list;

/* In the shard: the own nodes' caches, their rows as targets, and NULL or which of them are fixed. */
typedef struct {
    uint32_t *cache;
    float *rows;
    const uint8_t *fixed;
} owner_rows;

gembed_status ghosts_open(ghost_list *self, const node_shard *shard, const train_job *job,
                          uint32_t max_residents, uint32_t max, gembed_error *err);

/* Fills `cache`, and `rows` with the `count` ghost rows. */
gembed_status ghosts_fetch(ghost_list *self, round_of_parts round, const sampling_tables *tables,
                           owner_rows shards, void *rows, gembed_error *err);

/* Takes `cache` and `rows` as the kernel left them. With several ranks, put the residents' rows back
 * first. */
gembed_status ghosts_return(ghost_list *self, round_of_parts round, owner_rows shards, void *rows,
                            gembed_error *err);

void ghosts_close(ghost_list *self);

#endif
