/* The partition buffer, and what enters and leaves it as one round gives way to the next. Every rank makes
 * each of these calls.
 *
 * The buffer holds the round's parts one after another. Behind them are either the ghost rows, or room for a
 * spare part: there the last round's part leaves and the next round's arrives, while this round trains. */
#ifndef GEMBED_METHODS_SGD_PARTITION_SWAPPER_H
#define GEMBED_METHODS_SGD_PARTITION_SWAPPER_H

#include "methods/sgd/partition/ghosts.h"
#include "methods/sgd/partition/mover.h"
#include "methods/sgd/partition/schedule.h"

/* A zeroed one is safe to close. */
typedef struct {
    train_state *state;
    const part_layout *layout;
    part_mover mover;
    resident residents[2];
    uint32_t in_use;    /* of those */
    bool worked_ahead;  /* during this round */
    part_move in_spare; /* what the next work ahead moves */
    ghost_list ghosts;
} swapper;

gembed_status swapper_open(swapper *self, train_state *state, const node_shard *shard,
                           const part_layout *layout);

/* While a GPU trains `now`: builds the tables of `next`, which may be no round, and refills the spare
 * part. */
gembed_status swapper_work_ahead(swapper *self, const buckets *grid, const scheduled_round *now,
                                 const scheduled_round *next);

/* These two make `next` the round that is trained, while nothing trains. `now` may be no round. */
gembed_status swapper_change_rows(swapper *self, const scheduled_round *now, const scheduled_round *next);
gembed_status swapper_change_edges(swapper *self, const buckets *grid, const scheduled_round *next);

/* Copies all the parts of a round from their owners' shards, or back to them. */
gembed_status swapper_copy_all(swapper *self, const scheduled_round *at, copy_direction direction);

gembed_status swapper_fetch_ghosts(swapper *self, const scheduled_round *at);
gembed_status swapper_return_ghosts(swapper *self, const scheduled_round *at);

void swapper_close(swapper *self);

#endif
