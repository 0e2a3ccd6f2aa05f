/* All that the library asks of MPI. */
#ifndef GEMBED_COMM_COMM_CALLS_H
#define GEMBED_COMM_COMM_CALLS_H

#include "gembed/cluster.h"

#define COMM_MODULE_SYMBOL "gembed_mpi_team"

typedef struct {
    void *bytes;
    size_t size;
} message;

typedef struct {
    uint32_t rank, size;
    uint32_t local_rank, local_size; /* among the ranks of one machine */
} comm_place;

typedef struct {
    const char *version;
    /* If it sets `*session`, leave that even after a failure. */
    gembed_status (*join)(void **session, comm_place *place, gembed_error *err);
    /* One message to each other rank and one from it, of sizes that both ends know. Returns when all are
     * done. */
    gembed_status (*exchange)(void *session, const message *sends, const message *receives,
                              gembed_error *err);
    void (*leave)(void *session);
} comm_calls;

#endif
