/* How many parts and sweeps a job gets, and the room that two parts need. docs/guides/partitioned-training.md
 * has the formulas.
 */
#ifndef GEMBED_METHODS_SGD_PARTITION_LAYOUT_H
#define GEMBED_METHODS_SGD_PARTITION_LAYOUT_H

#include "backend/backend.h"
#include "gembed/core.h"
#include "methods/sgd/partition/assignment.h"
#include "methods/sgd/partition/rounds.h"
#include "methods/sgd/state.h"

typedef struct {
    uint32_t parts, sweeps;
    bool tapers;      /* each sweep is shorter than the one before */
    uint32_t buffers; /* with 2, one is filled while the other trains */
    uint32_t nodes;   /* this and the next three are the most that are resident */
    uint32_t ghosts;
    uint64_t arcs, drawn_arcs;
    uint64_t job_bytes;                /* the most that the sampling tables of two parts take */
    uint64_t device_bytes, host_bytes; /* of the trainers */
} part_layout;

/* Of all that travels with a node: a vector, an in-degree, or a cache. */
static inline size_t largest_moved_row(const train_job *job) {
    return (job->width > MAX_CACHED_NEGATIVES ? job->width : MAX_CACHED_NEGATIVES) * sizeof(float);
}

/* The fewest parts that fit in `state->cap`. It also sets the job's concurrency for that many nodes, and
 * refuses a job that would not fit the host's memory. */
gembed_status layout_choose(train_state *state, const node_shard *shard, const gembed_graph *graph,
                            part_layout *layout, gembed_error *err);

#endif
