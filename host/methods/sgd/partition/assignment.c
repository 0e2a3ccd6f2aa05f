#include "methods/sgd/partition/assignment.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "common/random.h"

/* The few nodes above this degree share the first groups in any order. */
enum { MAX_SORTED_DEGREE = 1 << 16 };

static double scaled_weight(const gembed_graph *graph, uint64_t arc) {
    const gembed_graph_info *info = &graph->info;
    return graph->arcs.weights ? graph->arcs.weights[arc] / info->total_weight * (double)info->edges : 1.0;
}

static gembed_status add_up_at_owners(const node_shard *shard, double *partial, double *sums,
                                      gembed_error *err) {
    comm *ranks = shard->comm;
    const size_t max = shard->max_own;
    double *all = allocate_zeroed(ranks->place.size * max, sizeof *all);
    if (!all) return OUT_OF_MEMORY(err, "the degrees");
    for (size_t rank = 0; rank < ranks->place.size; rank++) {
        ranks->sends[rank] = (message){partial + rank * max, max * sizeof *all};
        ranks->receives[rank] = (message){all + rank * max, max * sizeof *all};
    }
    const gembed_status status = comm_exchange(ranks, err);
    for (size_t rank = 0; rank < ranks->place.size; rank++)
        for (uint32_t own = 0; own < shard->own; own++) sums[own] += all[rank * max + own];
    free(all);
    return status;
}

/* Into zeroed `sums`: the arcs that end at each own node, or their weights. */
static gembed_status count_incoming(const node_shard *shard, const gembed_graph *graph, bool weighs,
                                    double *sums, gembed_error *err) {
    const adjacency *arcs = &graph->arcs;
    if (!graph->info.directed) {
        for (uint32_t own = 0; own < shard->own; own++) {
            const uint32_t node = comm_own_node(shard->comm, own);
            sums[own] = weighs ? 0 : adjacency_degree(arcs, node);
            for (uint64_t arc = arcs->offsets[node]; weighs && arc < arcs->offsets[node + 1]; arc++)
                sums[own] += scaled_weight(graph, arc);
        }
        return GEMBED_OK;
    }
    double *partial = allocate_table((size_t)shard->nodes + shard->comm->place.size, sizeof *partial);
    if (!partial) return OUT_OF_MEMORY(err, "the degrees");
    for (uint64_t arc = 0; arc < adjacency_arc_count(arcs); arc++)
        partial[shard_place(shard, arcs->targets[arc])] += weighs ? scaled_weight(graph, arc) : 1.0;
    const gembed_status status = add_up_at_owners(shard, partial, sums, err);
    free(partial);
    return status;
}

/* A counting sort. Equal degrees are shuffled, or the neighbours along a path would share groups, and their
 * arcs would crowd into a few buckets. */
static gembed_status sort_by_degree(node_shard *shard, const adjacency *arcs, const double *incoming,
                                    gembed_error *err) {
    uint32_t *starts = allocate_zeroed(MAX_SORTED_DEGREE + 2, sizeof *starts);
    if (!starts) return OUT_OF_MEMORY(err, "the degrees");
    const shuffle mixing = shuffle_of(shard->own);
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < shard->own; i++) {
            const uint32_t own =
                pass ? (uint32_t)shuffle_at(mixing, shuffle_key(0, shard->comm->place.rank), i) : i;
            const double degree = incoming[own] + adjacency_degree(arcs, comm_own_node(shard->comm, own));
            const uint32_t key = MAX_SORTED_DEGREE - (uint32_t)fmin(degree, MAX_SORTED_DEGREE);
            shard->max_arcs = fmax(shard->max_arcs, degree);
            if (pass)
                shard->order[starts[key]++] = own;
            else
                starts[key + 1]++;
        }
        for (uint32_t key = 0; !pass && key <= MAX_SORTED_DEGREE; key++) starts[key + 1] += starts[key];
    }
    free(starts);
    return comm_max(shard->comm, &shard->max_arcs, err);
}

gembed_status shard_measure(node_shard *shard, comm *ranks, const gembed_graph *graph, uint32_t threads,
                            gembed_error *err) {
    *shard = (node_shard){ranks, threads, graph->names.count,
                          .own = comm_own_count(ranks, ranks->place.rank, graph->names.count),
                          .max_own = comm_own_count(ranks, 0, graph->names.count)};
    shard->order = allocate_table(shard->own, sizeof *shard->order);
    shard->in_degrees = allocate_table(shard->own, sizeof *shard->in_degrees);
    if (!shard->order || !shard->in_degrees) return OUT_OF_MEMORY(err, "the degrees");
    gembed_status status = count_incoming(shard, graph, false, shard->in_degrees, err);
    if (status == GEMBED_OK) status = sort_by_degree(shard, &graph->arcs, shard->in_degrees, err);
    if (status != GEMBED_OK || !graph->arcs.weights) return status;
    memset(shard->in_degrees, 0, shard->own * sizeof *shard->in_degrees);
    return count_incoming(shard, graph, true, shard->in_degrees, err);
}

static void copy_arcs(const node_shard *shard, const gembed_graph *graph) {
    const adjacency *arcs = &graph->arcs;
    const size_t words = shard->arc_words;
#pragma omp parallel for schedule(dynamic, 256) num_threads(shard->threads) if (shard->own > 4096)
    for (uint32_t position = 0; position < shard->own; position++) {
        const uint32_t node = comm_own_node(shard->comm, shard->order[position]),
                       degree = adjacency_degree(arcs, node);
        uint32_t *row = shard->arcs + shard->offsets[position] * words;
        for (uint32_t i = 0; i < degree; i++) {
            const float weight = (float)scaled_weight(graph, arcs->offsets[node] + i);
            row[i * words] = shard->positions[shard_place(shard, arcs->targets[arcs->offsets[node] + i])];
            if (arcs->weights) memcpy(&row[i * words + 1], &weight, sizeof weight);
            if (arcs->maps) row[i * words + 1] = arcs->maps[arcs->offsets[node] + i];
        }
        qsort(row, degree, words * sizeof *row, compare_nodes);
    }
}

gembed_status shard_order_nodes(node_shard *shard, const gembed_graph *graph, uint32_t parts,
                                gembed_error *err) {
    comm *ranks = shard->comm;
    const size_t max = shard->max_own;
    shard->parts = parts;
    shard->groups = groups_of_a_rank(ranks, shard->nodes, parts);
    shard->arc_words = graph->arcs.weights || graph->arcs.maps ? 2 : 1;
    shard->weighted = graph->arcs.weights != NULL;
    shard->offsets = allocate_table((size_t)shard->own + 1, sizeof *shard->offsets);
    shard->arcs = allocate_table(adjacency_arc_count(&graph->arcs), shard->arc_words * sizeof *shard->arcs);
    uint32_t *positions = shard->positions = allocate_table(ranks->place.size * max, sizeof *positions);
    gembed_status status =
        shard->offsets && shard->arcs && positions ? GEMBED_OK : OUT_OF_MEMORY(err, "the edges");
    if (status == GEMBED_OK) {
        uint32_t *own_positions = positions + ranks->place.rank * max;
        for (uint32_t position = 0; position < shard->own; position++) {
            own_positions[shard->order[position]] = ranks->place.rank * shard->groups * parts + position;
            shard->offsets[position + 1] =
                shard->offsets[position] +
                adjacency_degree(&graph->arcs, comm_own_node(ranks, shard->order[position]));
        }
        status = comm_allgather(ranks, own_positions, max * sizeof *positions, positions, err);
    }
    if (status == GEMBED_OK) copy_arcs(shard, graph);
    return status;
}

void shard_free(node_shard *shard) {
    free(shard->order);
    free(shard->in_degrees);
    free(shard->offsets);
    free(shard->positions);
    free(shard->arcs);
    *shard = (node_shard){0};
}

enum { ROWS_AT_ONCE = 64, MIN_SHARED_ROWS = 8192 };

gembed_status assignment_open(assignment *self, const node_shard *shard, gembed_error *err) {
    *self = (assignment){
        shard, 0, allocate_zeroed((size_t)shard->parts * (shard->comm->place.size + 1), sizeof(uint32_t))};
    return self->starts ? GEMBED_OK : OUT_OF_MEMORY(err, "the parts");
}

/* Which of a rank's positions has its `group`-th node of a part. */
static uint32_t position_in(const assignment *self, uint32_t rank, uint32_t part, uint32_t group) {
    const uint32_t parts = self->shard->parts,
                   shift = assignment_shift(self, rank * self->shard->groups + group);
    return group * parts + part - shift + (part < shift ? parts : 0);
}

void assignment_shuffle(assignment *self, uint64_t key) {
    const node_shard *shard = self->shard;
    self->key = key;
    for (uint32_t part = 0; part < shard->parts; part++) {
        uint32_t *starts = self->starts + (size_t)part * (shard->comm->place.size + 1);
        for (uint32_t rank = 0; rank < shard->comm->place.size; rank++) {
            const uint32_t own = comm_own_count(shard->comm, rank, shard->nodes), full = own / shard->parts;
            starts[rank + 1] = starts[rank] + full + (position_in(self, rank, part, full) < own);
        }
    }
}

void assignment_close(assignment *self) {
    free(self->starts);
    self->starts = NULL;
}

static uint32_t own_share(const assignment *self, uint32_t part) {
    const uint32_t *starts = assignment_starts(self, part) + self->shard->comm->place.rank;
    return starts[1] - starts[0];
}

/* The rows lie at random, so a few are asked for before any is copied. */
static void copy_share(const assignment *self, uint32_t part, row_transfer rows, char *packed,
                       bool from_shard) {
    const node_shard *shard = self->shard;
    const uint32_t count = own_share(self, part);
#pragma omp parallel for num_threads(shard->threads) if (count >= MIN_SHARED_ROWS)
    for (uint32_t first = 0; first < count; first += ROWS_AT_ONCE) {
        const uint32_t taken = count - first < ROWS_AT_ONCE ? count - first : ROWS_AT_ONCE;
        char *shards[ROWS_AT_ONCE];
        for (uint32_t i = 0; i < taken; i++) {
            shards[i] =
                (char *)rows.in_shard +
                shard->order[position_in(self, shard->comm->place.rank, part, first + i)] * rows.bytes;
            __builtin_prefetch(shards[i]);
            __builtin_prefetch(shards[i] + rows.bytes - 1);
        }
        for (uint32_t i = 0; i < taken; i++) {
            char *row = packed + (first + i) * rows.bytes;
            memcpy(from_shard ? row : shards[i], from_shard ? shards[i] : row, rows.bytes);
        }
    }
}

/* Where this rank's share of `rank`'s part is packed. That of its own part needs no message. */
static message shard_end(const assignment *self, const uint32_t *parts, uint32_t rank, row_transfer rows) {
    if (parts[rank] == NO_PART) return (message){0};
    char *start = rank == self->shard->comm->place.rank
                      ? (char *)rows.in_part + assignment_starts(self, parts[rank])[rank] * rows.bytes
                      : (char *)rows.in_transit + (size_t)rank * self->shard->groups * rows.bytes;
    return (message){start, own_share(self, parts[rank]) * rows.bytes};
}

static message trainer_end(const assignment *self, uint32_t part, uint32_t rank, row_transfer rows) {
    if (part == NO_PART) return (message){0};
    const uint32_t *starts = assignment_starts(self, part) + rank;
    return (message){(char *)rows.in_part + starts[0] * rows.bytes, (starts[1] - starts[0]) * rows.bytes};
}

gembed_status assignment_fetch(const assignment *self, const uint32_t *parts, row_transfer rows,
                               gembed_error *err) {
    comm *ranks = self->shard->comm;
    for (uint32_t rank = 0; rank < ranks->place.size; rank++) {
        ranks->sends[rank] = shard_end(self, parts, rank, rows);
        ranks->receives[rank] = trainer_end(self, parts[ranks->place.rank], rank, rows);
        if (parts[rank] != NO_PART) copy_share(self, parts[rank], rows, ranks->sends[rank].bytes, true);
    }
    return comm_exchange(ranks, err);
}

gembed_status assignment_put_back(const assignment *self, const uint32_t *parts, row_transfer rows,
                                  gembed_error *err) {
    comm *ranks = self->shard->comm;
    for (uint32_t rank = 0; rank < ranks->place.size; rank++) {
        ranks->sends[rank] = trainer_end(self, parts[ranks->place.rank], rank, rows);
        ranks->receives[rank] = shard_end(self, parts, rank, rows);
    }
    const gembed_status status = comm_exchange(ranks, err);
    for (uint32_t rank = 0; status == GEMBED_OK && rank < ranks->place.size; rank++)
        if (parts[rank] != NO_PART)
            copy_share(self, parts[rank], rows, shard_end(self, parts, rank, rows).bytes, false);
    return status;
}
