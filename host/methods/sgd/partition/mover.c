#include "methods/sgd/partition/mover.h"

#include <string.h>

/* Between GPUs a part goes in pieces: one leaves the device and another enters it while a third is sent. */
enum { PIECES_BETWEEN_GPUS = 4 };

static bool moves_with_parts(const part_mover *self, node_table table) {
    return node_table_at(table).is_in_model && self->shards.row_bytes[table] > 0;
}

gembed_status mover_open(part_mover *self, train_state *state, const part_layout *layout) {
    train_memory memory = train_state_memory(state);
    *self = (part_mover){state, state->on.backend, .shards = memory.tables};
    memset(memory.tables.rows, 0, sizeof memory.tables.rows);
    memory.job_bytes = layout_table_room(layout);
    train_job job = state->plan.job;
    job.tables.node_count = layout_rows(layout);
    gembed_status status =
        self->calls->train_open(&state->on.settings, &job, &memory, &self->trainer, state->err);
    if (status == GEMBED_OK)
        status = self->calls->train_pin(self->trainer, layout->pinned_bytes, &self->pinned, state->err);
    char *room = self->pinned;
    for (node_table table = 0; status == GEMBED_OK && table < NODE_TABLES; table++) {
        if (!moves_with_parts(self, table)) continue;
        const size_t bytes = layout->part_nodes * self->shards.row_bytes[table];
        self->leaving[table] = room;
        self->arriving[table] = room + bytes;
        room += 2 * bytes;
    }
    return status;
}

void part_move_clear(part_move *move, uint32_t ranks) {
    for (uint32_t rank = 0; rank < ranks; rank++) move->leaving[rank] = move->arriving[rank] = NO_PART;
}

/* The number of ranks, if none has it. */
static uint32_t rank_with(const part_mover *self, const uint32_t *parts, uint32_t part) {
    const uint32_t ranks = self->state->comm->place.size;
    for (uint32_t rank = 0; part != NO_PART && rank < ranks; rank++)
        if (parts[rank] == part) return rank;
    return ranks;
}

static bool any_goes_straight(const part_mover *self, const part_move *move) {
    const uint32_t ranks = self->state->comm->place.size;
    for (uint32_t rank = 0; rank < ranks; rank++)
        if (rank_with(self, move->arriving, move->leaving[rank]) < ranks) return true;
    return false;
}

/* Fetches the arriving parts that no rank gives up, or puts back the leaving ones that no rank gets. */
static gembed_status pass_shards(part_mover *self, round_of_parts round, const part_move *move,
                                 copy_direction direction) {
    const bool fetches = direction == COPY_TO_DEVICE;
    const uint32_t ranks = self->state->comm->place.size, *moved = fetches ? move->arriving : move->leaving,
                   *opposite = fetches ? move->leaving : move->arriving;
    uint32_t parts[GEMBED_MAX_RANKS] = {0};
    bool any = false;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const bool straight = rank_with(self, opposite, moved[rank]) < ranks;
        parts[rank] = straight && (fetches || !move->updates_shards) ? NO_PART : moved[rank];
        any = any || parts[rank] != NO_PART;
    }
    gembed_status status = GEMBED_OK;
    for (node_table table = 0; any && status == GEMBED_OK && table < NODE_TABLES; table++) {
        if (!moves_with_parts(self, table)) continue;
        const row_transfer rows = {self->shards.row_bytes[table], self->shards.rows[table],
                                   fetches ? self->arriving[table] : self->leaving[table], round.in_transit};
        status =
            (fetches ? assignment_fetch : assignment_put_back)(round.assigned, parts, rows, self->state->err);
    }
    return status;
}

/* The same rows of this rank's leaving part and of its arriving one, as far as each has them. */
typedef struct {
    uint32_t first, leaving, arriving;
} piece;

static uint32_t rows_within(const assignment *assigned, uint32_t part, uint32_t first, uint32_t count) {
    const uint32_t size = part == NO_PART ? 0 : assignment_size(assigned, part);
    return size > first ? lesser(count, size - first) : 0;
}

/* Every rank cuts a part in the same places. */
static piece piece_of(const assignment *assigned, const part_move *move, uint32_t number, uint32_t pieces) {
    const comm_place place = assigned->shard->comm->place;
    const uint32_t count = (place.size * assigned->shard->groups + pieces - 1) / pieces,
                   first = number * count;
    return (piece){first, rows_within(assigned, move->leaving[place.rank], first, count),
                   rows_within(assigned, move->arriving[place.rank], first, count)};
}

static gembed_status queue_copies(part_mover *self, const part_move *move, piece rows) {
    gembed_status status = GEMBED_OK;
    for (node_table table = 0; status == GEMBED_OK && table < NODE_TABLES; table++) {
        if (!moves_with_parts(self, table) || rows.leaving + rows.arriving == 0) continue;
        const size_t bytes = self->shards.row_bytes[table];
        const row_exchange exchange = {table,
                                       move->first + rows.first,
                                       rows.leaving,
                                       rows.arriving,
                                       self->leaving[table] + rows.first * bytes,
                                       self->arriving[table] + rows.first * bytes};
        self->bus_bytes += ((uint64_t)rows.leaving + rows.arriving) * bytes;
        status = self->calls->train_exchange(self->trainer, &exchange, self->state->err);
    }
    return status;
}

static gembed_status send_straight(part_mover *self, const part_move *move, piece rows) {
    comm *ranks = self->state->comm;
    const uint32_t to = rank_with(self, move->arriving, move->leaving[ranks->place.rank]),
                   from = rank_with(self, move->leaving, move->arriving[ranks->place.rank]);
    gembed_status status = GEMBED_OK;
    for (node_table table = 0; status == GEMBED_OK && table < NODE_TABLES; table++) {
        if (!moves_with_parts(self, table)) continue;
        const size_t bytes = self->shards.row_bytes[table];
        if (to < ranks->place.size && rows.leaving)
            ranks->sends[to] = (message){self->leaving[table] + rows.first * bytes, rows.leaving * bytes};
        if (from < ranks->place.size && rows.arriving)
            ranks->receives[from] =
                (message){self->arriving[table] + rows.first * bytes, rows.arriving * bytes};
        status = comm_exchange(ranks, self->state->err);
    }
    return status;
}

/* At each turn a piece leaves the device, the one before it is sent, and the one before that arrives. */
static gembed_status relay(part_mover *self, const assignment *assigned, const part_move *move) {
    const uint32_t pieces = self->state->on.is_gpu ? PIECES_BETWEEN_GPUS : 1;
    gembed_status status = GEMBED_OK;
    for (uint32_t turn = 0; status == GEMBED_OK && turn < pieces + 2; turn++) {
        if (turn > 0) status = self->calls->train_wait(self->trainer, self->state->err);
        if (status == GEMBED_OK && turn < pieces) {
            const piece out = piece_of(assigned, move, turn, pieces);
            status = queue_copies(self, move, (piece){out.first, out.leaving, 0});
        }
        if (status == GEMBED_OK && turn >= 2) {
            const piece in = piece_of(assigned, move, turn - 2, pieces);
            status = queue_copies(self, move, (piece){in.first, 0, in.arriving});
        }
        if (status == GEMBED_OK && turn >= 1 && turn <= pieces)
            status = send_straight(self, move, piece_of(assigned, move, turn - 1, pieces));
    }
    return status;
}

gembed_status mover_start(part_mover *self, round_of_parts round, const part_move *move) {
    const gembed_status status = pass_shards(self, round, move, COPY_TO_DEVICE);
    if (status != GEMBED_OK) return status;
    return any_goes_straight(self, move) ? relay(self, round.assigned, move)
                                         : queue_copies(self, move, piece_of(round.assigned, move, 0, 1));
}

gembed_status mover_finish(part_mover *self, round_of_parts round, const part_move *move) {
    const gembed_status status = self->calls->train_wait(self->trainer, self->state->err);
    return status == GEMBED_OK ? pass_shards(self, round, move, COPY_TO_HOST) : status;
}

gembed_status mover_copy(part_mover *self, row_range rows, copy_direction direction, void *on_host) {
    self->bus_bytes += rows.count * self->shards.row_bytes[rows.table];
    return self->calls->train_copy(self->trainer, rows, direction, on_host, self->state->err);
}

gembed_status mover_rotate(part_mover *self, uint32_t first, uint32_t count, uint32_t moved) {
    gembed_status status = GEMBED_OK;
    for (node_table table = 0; status == GEMBED_OK && moved < count && table < NODE_TABLES; table++)
        if (moves_with_parts(self, table))
            status = self->calls->train_rotate(self->trainer, (row_range){table, first, count}, moved,
                                               self->state->err);
    return status;
}

void mover_close(part_mover *self) {
    if (self->trainer) self->calls->train_close(self->trainer);
    self->trainer = NULL;
}
