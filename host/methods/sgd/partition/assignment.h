/* Which part each node is in, for one sweep, and moving a part's rows between their owners' shards and its
 * trainer.
 *
 * A node meets as negatives only the nodes that it is resident with. So the parts are assigned anew for each
 * sweep: under one assignment, an edge would be trained against the same few parts for ever. */
#ifndef GEMBED_METHODS_SGD_PARTITION_ASSIGNMENT_H
#define GEMBED_METHODS_SGD_PARTITION_ASSIGNMENT_H

#include "comm/comm.h"
#include "common/random.h"
#include "data/graph.h"
#include "methods/sgd/partition/rounds.h"

/* What a rank holds for the whole run: its own nodes, placed in order of degree, and the arcs that leave
 * them.
 *
 * Each run of as many positions as there are parts is a group. A sweep assigns every group's nodes to
 * different parts, so the parts are alike in size and in degree. A zeroed one is safe to free. */
typedef struct {
    comm *comm;
    uint32_t threads;
    uint32_t nodes, own, max_own; /* of all ranks, of this one, and of the first */
    double max_arcs;              /* at one node of the graph, in and out */
    uint32_t *order;              /* which own node is in each of this rank's positions */
    double *in_degrees;           /* of the own nodes, with the weights rescaled to a mean of 1 */

    uint32_t parts;
    uint32_t groups;    /* of each rank; its last may be short or empty */
    uint32_t arc_words; /* an arc is its target's position, and then any weight as a float, or map */
    bool weighted;
    uint64_t *offsets;   /* by position */
    uint32_t *positions; /* of all ranks' nodes, by shard_place(); the caller may free them */
    uint32_t *arcs;      /* sorted within a row */
} node_shard;

/* Fills the members that do not depend on the number of parts. `graph` is this rank's share. */
gembed_status shard_measure(node_shard *shard, comm *ranks, const gembed_graph *graph, uint32_t threads,
                            gembed_error *err);

/* Fills the others, after which the graph's arcs are not needed. */
gembed_status shard_order_nodes(node_shard *shard, const gembed_graph *graph, uint32_t parts,
                                gembed_error *err);

static inline uint32_t groups_of_a_rank(const comm *ranks, uint32_t nodes, uint32_t parts) {
    return (comm_own_count(ranks, 0, nodes) + parts - 1) / parts;
}

/* A node's place in an array that holds each rank's nodes together. */
static inline size_t shard_place(const node_shard *shard, uint32_t node) {
    const uint32_t size = shard->comm->place.size;
    return (size_t)(node % size) * shard->max_own + node / size;
}

void shard_free(node_shard *shard);

/* A part lists its nodes rank by rank, and a rank's in the order of their groups. */
typedef struct {
    const node_shard *shard;
    uint64_t key;
    uint32_t *starts; /* for each part, where each rank's nodes start, and then its size */
} assignment;

typedef struct {
    uint32_t part, index;
} part_place;

gembed_status assignment_open(assignment *self, const node_shard *shard, gembed_error *err);
void assignment_shuffle(assignment *self, uint64_t key);
void assignment_close(assignment *self);

static inline const uint32_t *assignment_starts(const assignment *self, uint32_t part) {
    return self->starts + (size_t)part * (self->shard->comm->place.size + 1);
}

static inline uint32_t assignment_size(const assignment *self, uint32_t part) {
    return assignment_starts(self, part)[self->shard->comm->place.size];
}

/* The part of a group's first position; the next positions go to the next parts. */
static inline uint32_t assignment_shift(const assignment *self, uint32_t group) {
    return (uint32_t)random_below(scramble(self->key + group), self->shard->parts);
}

static inline part_place assignment_place(const assignment *self, uint32_t position) {
    const uint32_t parts = self->shard->parts, groups = self->shard->groups, group = position / parts;
    const uint32_t shifted = position % parts + assignment_shift(self, group),
                   part = shifted - (shifted < parts ? 0 : parts);
    return (part_place){part, assignment_starts(self, part)[group / groups] + group % groups};
}

/* Rows of one size: one for each own node, and one for each node of this rank's part. */
typedef struct {
    size_t bytes;
    void *in_shard;
    void *in_part;
    void *in_transit; /* room for a part, where there are several ranks */
} row_transfer;

/* `parts` has an entry for each rank: the part that it gets or gives back, or NO_PART. */
gembed_status assignment_fetch(const assignment *self, const uint32_t *parts, row_transfer rows,
                               gembed_error *err);
gembed_status assignment_put_back(const assignment *self, const uint32_t *parts, row_transfer rows,
                                  gembed_error *err);

#endif
