#include "store/sharded.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

/* For the rows of the nodes from `first` up to `end`. One with no rows is the last. */
typedef struct {
    uint64_t tensor, first, end;
} request;

typedef struct {
    const sharded_tensors *set;
    size_t tensor;
} gatherer;

static size_t row_bytes(const sharded_tensors *set, size_t index) {
    return set->tensors[index].size / set->nodes;
}

static gembed_status broadcast(comm *ranks, request *asked, gembed_error *err) {
    for (uint32_t rank = 0; ranks->place.rank == 0 && rank < ranks->place.size; rank++)
        ranks->sends[rank] = (message){asked, sizeof *asked};
    ranks->receives[0] = (message){asked, sizeof *asked};
    return comm_exchange(ranks, err);
}

static gembed_status answer(const sharded_tensors *set, request asked, gembed_error *err) {
    comm *ranks = set->comm;
    const size_t row = row_bytes(set, asked.tensor),
                 first = comm_own_count(ranks, ranks->place.rank, asked.first);
    ranks->sends[0] = (message){(char *)set->tensors[asked.tensor].data + first * row,
                                (comm_own_count(ranks, ranks->place.rank, asked.end) - first) * row};
    return comm_exchange(ranks, err);
}

static gembed_status gather_piece(const tensor *item, uint64_t start, size_t size, void *piece,
                                  gembed_error *err) {
    const gatherer *from = item->context;
    comm *ranks = from->set->comm;
    const size_t row = row_bytes(from->set, from->tensor), count = ranks->place.size;
    request asked = {from->tensor, start / row, (start + size + row - 1) / row};
    const size_t max = (asked.end - asked.first + count - 1) / count;
    char *rows = allocate(max * count, row);
    if (!rows) return OUT_OF_MEMORY(err, "a piece of the model");
    gembed_status status = broadcast(ranks, &asked, err);
    for (uint32_t rank = 0; status == GEMBED_OK && rank < count; rank++)
        ranks->receives[rank] = (message){
            rows + rank * max * row,
            (comm_own_count(ranks, rank, asked.end) - comm_own_count(ranks, rank, asked.first)) * row};
    if (status == GEMBED_OK) status = answer(from->set, asked, err);
    for (uint64_t node = asked.first, at = start; status == GEMBED_OK && node < asked.end; node++) {
        const uint64_t end = (node + 1) * row < start + size ? (node + 1) * row : start + size;
        const char *source = rows + (node % count * max + (node - asked.first) / count) * row;
        memcpy((char *)piece + (at - start), source + (at - node * row), end - at);
        at = end;
    }
    free(rows);
    return status;
}

static gembed_status serve(const sharded_tensors *set, gembed_error *err) {
    for (request asked = {0};;) {
        gembed_status status = broadcast(set->comm, &asked, err);
        if (status != GEMBED_OK || asked.end == 0) return status;
        status = answer(set, asked, err);
        if (status != GEMBED_OK) return status;
    }
}

gembed_status sharded_write(sharded_tensors *set, sharded_writer *write, void *context, gembed_error *err) {
    if (set->comm->place.size == 1) return write(context, set->tensors, set->count);
    for (size_t i = 0; i < set->count; i++) tensor_measure(&set->tensors[i]);
    if (set->comm->place.rank > 0) return serve(set, err);
    tensor whole[NODE_TABLES];
    gatherer gatherers[NODE_TABLES];
    for (size_t i = 0; i < set->count; i++) {
        gatherers[i] = (gatherer){set, i};
        whole[i] = set->tensors[i];
        whole[i].source = gather_piece;
        whole[i].context = &gatherers[i];
    }
    const gembed_status status = write(context, whole, set->count);
    return status == GEMBED_OK ? broadcast(set->comm, &(request){0}, err) : status;
}

static gembed_status pick_rows(const sharded_tensors *set, size_t index, const tensor *saved,
                               gembed_error *err) {
    const comm *ranks = set->comm;
    const size_t row = row_bytes(set, index), max = TENSOR_PIECE_BYTES / row;
    char *piece = allocate(max < set->nodes ? max : set->nodes, row);
    gembed_status status = piece ? GEMBED_OK : OUT_OF_MEMORY(err, "a piece of the checkpoint");
    for (uint64_t first = 0; status == GEMBED_OK && first < set->nodes; first += max) {
        const uint64_t end = first + max < set->nodes ? first + max : set->nodes;
        status = saved->source(saved, first * row, (end - first) * row, piece, err);
        for (uint32_t own = comm_own_count(ranks, ranks->place.rank, first);
             status == GEMBED_OK && comm_own_node(ranks, own) < end; own++)
            memcpy((char *)set->tensors[index].data + own * row,
                   piece + (comm_own_node(ranks, own) - first) * row, row);
    }
    free(piece);
    return status;
}

gembed_status sharded_restore(sharded_tensors *set, const checkpoints *from, gembed_error *err) {
    if (set->comm->place.size == 1) return checkpoints_restore(from, set->tensors, set->count, err);
    gembed_status status = GEMBED_OK;
    for (size_t i = 0; status == GEMBED_OK && i < set->count; i++) {
        const tensor *saved = checkpoints_matching(from, &set->tensors[i]);
        status = saved ? pick_rows(set, i, saved, err) : checkpoints_impossible(from, err);
    }
    return status;
}
