#include "data/shard.h"

#include <stdlib.h>

#include "base/checksum.h"
#include "base/error.h"
#include "base/memory.h"
#include "data/graph.h"

/* Of each rank, in one block of the checksum. */
enum { BLOCK_NODES = 2048 };

static gembed_status keep_arc(const edge_list *listed, uint64_t edge, edge_ends arc, edge_list *kept,
                              gembed_error *err) {
    return listed->weights ? edge_list_add_weighted(kept, arc.source, arc.target, listed->weights[edge], err)
                           : edge_list_add(kept, arc.source, arc.target, err);
}

gembed_status shard_sift(const comm *ranks, bool directed, edge_list *listed, edge_list *kept,
                         gembed_error *err) {
    const uint32_t rank = ranks->place.rank, size = ranks->place.size;
    /* Every rank must see weights if any does. */
    gembed_status status = edge_list_extend(kept, 0, listed->weights != NULL, err);
    for (uint64_t edge = 0; status == GEMBED_OK && edge < listed->count; edge++) {
        const edge_ends ends = listed->ends[edge];
        if (ends.source % size == rank) status = keep_arc(listed, edge, ends, kept, err);
        if (status == GEMBED_OK && !directed && ends.target % size == rank && ends.target != ends.source)
            status = keep_arc(listed, edge, (edge_ends){ends.target, ends.source}, kept, err);
    }
    listed->count = 0;
    return status;
}

/* A node's only arc may be another rank's. */
static gembed_status count_isolated(comm *ranks, gembed_graph *graph, gembed_error *err) {
    const uint32_t nodes = graph->arcs.node_count;
    uint8_t *has_arc = adjacency_mark_ends(&graph->arcs);
    if (!has_arc) return OUT_OF_MEMORY(err, "the graph");
    gembed_status status = GEMBED_OK;
    graph->info.isolated_nodes = 0;
    for (uint32_t first = 0; first < nodes && status == GEMBED_OK; first += BLOCK_NODES) {
        double ranks_with_arc[BLOCK_NODES];
        const uint32_t count = nodes - first < BLOCK_NODES ? nodes - first : BLOCK_NODES;
        for (uint32_t i = 0; i < count; i++) ranks_with_arc[i] = bit_is_set(has_arc, first + i);
        status = comm_sum(ranks, ranks_with_arc, count, err);
        for (uint32_t i = 0; i < count; i++) graph->info.isolated_nodes += ranks_with_arc[i] == 0;
    }
    free(has_arc);
    return status;
}

gembed_status shard_add_up(comm *ranks, bool directed, gembed_graph *graph, gembed_error *err) {
    gembed_graph_info *info = &graph->info;
    double sums[] = {(double)info->edges, info->total_weight, (double)info->duplicates_merged,
                     (double)info->zero_weights_dropped, (double)info->self_loops_dropped};
    const gembed_status status = comm_sum(ranks, sums, sizeof sums / sizeof *sums, err);
    const double arcs_in_an_edge = directed ? 1 : 2;
    info->directed = directed;
    info->edges = (uint64_t)(sums[0] / arcs_in_an_edge);
    info->total_weight = sums[1] / arcs_in_an_edge;
    info->duplicates_merged = (uint64_t)(sums[2] / arcs_in_an_edge);
    info->zero_weights_dropped = (uint64_t)(sums[3] / arcs_in_an_edge);
    info->self_loops_dropped = (uint64_t)sums[4];
    return status == GEMBED_OK ? count_isolated(ranks, graph, err) : status;
}

void shard_cut(const comm *ranks, gembed_graph *graph) {
    adjacency *arcs = graph->info.relations ? &graph->triples.arcs : &graph->arcs;
    uint64_t kept = 0, first = 0;
    for (uint32_t node = 0; node < arcs->node_count; node++) {
        const uint64_t end = arcs->offsets[node + 1];
        for (uint64_t arc = first; node % ranks->place.size == ranks->place.rank && arc < end;
             arc++, kept++) {
            arcs->targets[kept] = arcs->targets[arc];
            if (arcs->weights) arcs->weights[kept] = arcs->weights[arc];
            if (arcs->maps) arcs->maps[kept] = arcs->maps[arc];
        }
        first = end;
        arcs->offsets[node + 1] = kept;
    }
}

/* Rank 0 takes in the rows of a block of nodes, and carries a CRC along each of the three arrays. */
typedef struct {
    comm *ranks;
    const adjacency *arcs;
    uint32_t first, end;
    uint32_t *degrees; /* BLOCK_NODES for each rank */
    uint64_t offset;
    uint32_t offsets_crc, targets_crc, weights_crc;
} checksum_walk;

static uint32_t degree_in_block(const checksum_walk *walk, uint32_t node) {
    const uint32_t size = walk->ranks->place.size;
    return walk->degrees[node % size * BLOCK_NODES + (node - walk->first) / size];
}

static gembed_status add_offsets(checksum_walk *walk, gembed_error *err) {
    comm *ranks = walk->ranks;
    uint32_t own[BLOCK_NODES] = {0};
    for (uint32_t i = 0, node = walk->first + ranks->place.rank; node < walk->end; node += ranks->place.size)
        own[i++] = adjacency_degree(walk->arcs, node);
    ranks->sends[0] = (message){own, sizeof own};
    for (size_t rank = 0; ranks->place.rank == 0 && rank < ranks->place.size; rank++)
        ranks->receives[rank] = (message){walk->degrees + rank * BLOCK_NODES, sizeof own};
    const gembed_status status = comm_exchange(ranks, err);
    for (uint32_t node = walk->first; status == GEMBED_OK && ranks->place.rank == 0 && node < walk->end;
         node++) {
        walk->offset += degree_in_block(walk, node);
        walk->offsets_crc = checksum_add(walk->offsets_crc, &walk->offset, sizeof walk->offset);
    }
    return status;
}

static gembed_status add_array(const checksum_walk *walk, const void *items, size_t size, uint32_t *crc,
                               gembed_error *err) {
    comm *ranks = walk->ranks;
    const uint32_t end = ranks->place.rank == 0 ? walk->end : walk->first;
    size_t starts[GEMBED_MAX_RANKS + 1] = {0};
    for (uint32_t node = walk->first; node < end; node++)
        starts[node % ranks->place.size + 1] += degree_in_block(walk, node) * size;
    for (uint32_t rank = 0; rank < ranks->place.size; rank++) starts[rank + 1] += starts[rank];
    char *block = allocate(starts[ranks->place.size], 1);
    if (!block) return OUT_OF_MEMORY(err, "the graph's checksum");
    for (uint32_t rank = 0; rank < ranks->place.size; rank++)
        ranks->receives[rank] = (message){block + starts[rank], starts[rank + 1] - starts[rank]};
    const uint64_t *offsets = walk->arcs->offsets;
    ranks->sends[0] = (message){(char *)items + offsets[walk->first] * size,
                                (offsets[walk->end] - offsets[walk->first]) * size};
    const gembed_status status = comm_exchange(ranks, err);
    for (uint32_t node = walk->first; status == GEMBED_OK && node < end; node++) {
        const size_t bytes = degree_in_block(walk, node) * size;
        *crc = checksum_add(*crc, block + starts[node % ranks->place.size], bytes);
        starts[node % ranks->place.size] += bytes;
    }
    free(block);
    return status;
}

gembed_status shard_checksum(comm *ranks, const adjacency *arcs, uint64_t *checksum, gembed_error *err) {
    if (ranks->place.size == 1) {
        *checksum = arcs_checksum(arcs);
        return GEMBED_OK;
    }
    const uint32_t block = BLOCK_NODES * ranks->place.size, nodes = arcs->node_count;
    checksum_walk walk = {ranks, arcs, .degrees = allocate_zeroed(block, sizeof(uint32_t))};
    walk.offsets_crc = checksum_add(0, &walk.offset, sizeof walk.offset);
    gembed_status status = walk.degrees ? GEMBED_OK : OUT_OF_MEMORY(err, "the graph's checksum");
    for (; status == GEMBED_OK && walk.first < nodes; walk.first = walk.end) {
        walk.end = nodes - walk.first < block ? nodes : walk.first + block;
        status = add_offsets(&walk, err);
        if (status == GEMBED_OK)
            status = add_array(&walk, arcs->targets, sizeof(uint32_t), &walk.targets_crc, err);
        if (status == GEMBED_OK && arcs->weights)
            status = add_array(&walk, arcs->weights, sizeof(double), &walk.weights_crc, err);
    }
    free(walk.degrees);
    uint32_t crc = checksum_join(walk.offsets_crc, walk.targets_crc, walk.offset * sizeof(uint32_t));
    if (arcs->weights) crc = checksum_join(crc, walk.weights_crc, walk.offset * sizeof(double));
    double sum = ranks->place.rank == 0 ? (double)crc + 1 : 0;
    if (status == GEMBED_OK) status = comm_sum(ranks, &sum, 1, err);
    *checksum = (uint64_t)sum;
    return status;
}
