/* The partition buffers, and the moves of rows between them and their owners' shards. Every rank makes each
 * of these calls. */
#ifndef GEMBED_METHODS_SGD_PARTITION_SWAPPER_H
#define GEMBED_METHODS_SGD_PARTITION_SWAPPER_H

#include "methods/sgd/partition/ghosts.h"
#include "methods/sgd/partition/schedule.h"

/* A round in its partition buffer. */
typedef struct {
    scheduled_round at;
    uint32_t buffer;
} buffer_slot;

/* A zeroed one is safe to close. */
typedef struct {
    train_state *state;
    const part_layout *layout;
    const backend *calls;
    node_tables shards;
    void *buffers[2];
    resident residents[2];
    ghost_list ghosts;
    void *pinned; /* the rows of a part, or of the ghost rows, next to the device */
} swapper;

/* When a part's rows move, as one round gives way to the next. */
typedef enum {
    MOVE_NEVER = 1,      /* it stays on the device */
    MOVE_BETWEEN = 2,    /* while nothing trains: both rounds need it, or there is one partition buffer */
    MOVE_OVERLAPPED = 4, /* while the other round trains */
    MOVE_ALL = MOVE_NEVER | MOVE_BETWEEN | MOVE_OVERLAPPED
} move_time;

gembed_status swapper_open(swapper *self, train_state *state, const node_shard *shard,
                           const part_layout *layout);

gembed_status swapper_load_edges(swapper *self, const buckets *grid, const buffer_slot *to);

/* Each moves those parts of one round whose time is among `times`. The other round may have no pairs. */
gembed_status swapper_fetch(swapper *self, const buffer_slot *from, const buffer_slot *to, move_time times);
gembed_status swapper_put_back(swapper *self, const buffer_slot *from, const buffer_slot *to,
                               move_time times);

/* Copies the part that stays over to the next round. */
gembed_status swapper_keep(swapper *self, const buffer_slot *from, const buffer_slot *to);

gembed_status swapper_fetch_ghosts(swapper *self, const buffer_slot *at);
gembed_status swapper_return_ghosts(swapper *self, const buffer_slot *at);

void swapper_close(swapper *self);

#endif
