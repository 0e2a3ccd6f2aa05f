/* The processes that train one model together. A plain run has one rank, and needs no MPI.
 *
 * Every rank makes the same calls in the same order, and each call first asks whether all is well. A rank
 * that fails just returns. Its comm_agree() at the top then meets the others' next call, and they fail
 * too. */
#ifndef GEMBED_COMM_COMM_H
#define GEMBED_COMM_COMM_H

#include "comm/comm_calls.h"

typedef struct gembed_cluster {
    const comm_calls *calls;
    void *session;
    comm_place place;
    gembed_status verdict; /* once it is not GEMBED_OK, calls do nothing */
    gembed_error cause;
    bool broken;         /* MPI itself has failed, so the verdict is this rank's alone, and final */
    uint64_t sent_bytes; /* to other ranks, so far */
    message sends[GEMBED_MAX_RANKS], receives[GEMBED_MAX_RANKS]; /* for the next exchange */
} comm;

void comm_of_one(comm *self);

/* Gives the first rank's failure, if there is one, or else GEMBED_OK. */
gembed_status comm_agree(comm *self, gembed_status status, gembed_error *err);

/* Delivers `sends` and `receives`, and empties them. A rank's message to itself is copied, unless it is there
 * already. */
gembed_status comm_exchange(comm *self, gembed_error *err);

/* `all` gets each rank's `own`, in their order. */
gembed_status comm_allgather(comm *self, const void *own, size_t size, void *all, gembed_error *err);

/* Each value becomes its sum over the ranks, formed in their order. */
gembed_status comm_sum(comm *self, double *values, size_t count, gembed_error *err);

gembed_status comm_max(comm *self, double *value, gembed_error *err);

/* Fails unless all ranks have the same value. `what` names it. */
gembed_status comm_same(comm *self, uint64_t value, const char *what, gembed_error *err);

/* Node v is owned by rank v % size, at index v / size. This many of the first `nodes` are a rank's. */
static inline uint32_t comm_own_count(const comm *self, uint32_t rank, uint64_t nodes) {
    return (uint32_t)((nodes + self->place.size - 1 - rank) / self->place.size);
}

static inline uint32_t comm_own_node(const comm *self, uint32_t index) {
    return index * self->place.size + self->place.rank;
}

#endif
