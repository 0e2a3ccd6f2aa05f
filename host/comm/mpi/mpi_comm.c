/* The MPI module. */
#include <mpi.h>
#include <stdlib.h>
#include <time.h>

#include "base/error.h"
#include "base/memory.h"
#include "comm/comm_calls.h"

/* MPI counts in ints. */
enum { MAX_BYTES_AT_ONCE = 1 << 30 };

static const double spinning_seconds = 5e-5;
static const struct timespec nap = {.tv_nsec = 10000};

typedef struct {
    MPI_Comm ranks; /* a copy of the world, so that the program's own messages cannot meet ours */
    int rank, size;
    bool started_here, broken;
    MPI_Request requests[2 * GEMBED_MAX_RANKS];
} mpi_comm;

static gembed_status check(mpi_comm *self, int code, gembed_error *err) {
    if (code == MPI_SUCCESS) return GEMBED_OK;
    char cause[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, cause, &length);
    self->broken = true;
    return FAILURE(err, GEMBED_ERROR_IO, "MPI failed: %s", cause);
}

static int find_place(mpi_comm *self, comm_place *place) {
    MPI_Comm machine = MPI_COMM_NULL;
    int local_rank = 0, local_size = 0;
    int code = MPI_Comm_rank(self->ranks, &self->rank);
    if (code == MPI_SUCCESS) code = MPI_Comm_size(self->ranks, &self->size);
    if (code == MPI_SUCCESS)
        code = MPI_Comm_split_type(self->ranks, MPI_COMM_TYPE_SHARED, self->rank, MPI_INFO_NULL, &machine);
    if (code == MPI_SUCCESS) code = MPI_Comm_rank(machine, &local_rank);
    if (code == MPI_SUCCESS) code = MPI_Comm_size(machine, &local_size);
    if (code == MPI_SUCCESS) code = MPI_Comm_free(&machine);
    *place =
        (comm_place){(uint32_t)self->rank, (uint32_t)self->size, (uint32_t)local_rank, (uint32_t)local_size};
    return code;
}

static gembed_status join(void **session, comm_place *place, gembed_error *err) {
    int running = 0, ended = 0, threading = 0;
    MPI_Initialized(&running);
    MPI_Finalized(&ended);
    if (ended)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "MPI has ended in this process, and cannot start again");
    mpi_comm *self = *session = allocate(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "MPI");
    *self = (mpi_comm){.ranks = MPI_COMM_NULL, .started_here = !running};
    int code = running ? MPI_SUCCESS : MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    if (code == MPI_SUCCESS) code = MPI_Comm_dup(MPI_COMM_WORLD, &self->ranks);
    if (code == MPI_SUCCESS) code = MPI_Comm_set_errhandler(self->ranks, MPI_ERRORS_RETURN);
    if (code == MPI_SUCCESS) code = find_place(self, place);
    return check(self, code, err);
}

static int piece_size(message whole, size_t start) {
    if (whole.size <= start) return 0;
    return whole.size - start < MAX_BYTES_AT_ONCE ? (int)(whole.size - start) : MAX_BYTES_AT_ONCE;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow a counted array of requests */

/* Each rank starts with its next neighbour, so that they do not all turn to the same one first. */
static int start_pieces(mpi_comm *self, const message *sends, const message *receives, size_t start,
                        int *count) {
    int code = MPI_SUCCESS;
    for (int step = 1; code == MPI_SUCCESS && step < self->size; step++) {
        const int to = (self->rank + step) % self->size, from = (self->rank + self->size - step) % self->size;
        const int incoming = piece_size(receives[from], start), outgoing = piece_size(sends[to], start);
        if (incoming)
            code = MPI_Irecv((char *)receives[from].bytes + start, incoming, MPI_BYTE, from, 0, self->ranks,
                             &self->requests[(*count)++]);
        if (outgoing && code == MPI_SUCCESS)
            code = MPI_Isend((char *)sends[to].bytes + start, outgoing, MPI_BYTE, to, 0, self->ranks,
                             &self->requests[(*count)++]);
    }
    return code;
}

/* MPI_Waitall would spin. On a busy machine, that keeps the core from the very rank that is awaited. */
static int wait_for_pieces(mpi_comm *self, int count) {
    const double started = MPI_Wtime();
    for (int done = 0;;) {
        const int code = MPI_Testall(count, self->requests, &done, MPI_STATUSES_IGNORE);
        if (code != MPI_SUCCESS || done) return code;
        if (MPI_Wtime() - started > spinning_seconds) nanosleep(&nap, NULL);
    }
}

static gembed_status exchange(void *session, const message *sends, const message *receives,
                              gembed_error *err) {
    mpi_comm *self = session;
    for (size_t start = 0;; start += MAX_BYTES_AT_ONCE) {
        int count = 0, code = start_pieces(self, sends, receives, start, &count);
        if (code == MPI_SUCCESS) code = wait_for_pieces(self, count);
        if (code != MPI_SUCCESS || count == 0) return check(self, code, err);
    }
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* After a failure of MPI itself, the others may never come. The launcher then ends them when this process
 * exits without having finalized. */
static void leave(void *session) {
    mpi_comm *self = session;
    if (!self->broken) {
        MPI_Barrier(self->ranks);
        MPI_Comm_free(&self->ranks);
        if (self->started_here) MPI_Finalize();
    }
    free(self);
}

__attribute__((visibility("default")))
const comm_calls gembed_mpi_team = {GEMBED_VERSION, join, exchange, leave};
