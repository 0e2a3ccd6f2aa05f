#include "methods/sgd/partition/swapper.h"

#include <string.h>

gembed_status swapper_open(swapper *self, train_state *state, const node_shard *shard,
                           const part_layout *layout) {
    train_memory memory = train_state_memory(state);
    *self = (swapper){.state = state, .layout = layout, .calls = state->on.backend, .shards = memory.tables};
    memset(memory.tables.rows, 0, sizeof memory.tables.rows);
    memory.job_bytes = layout->job_bytes;
    train_job job = state->plan.job;
    job.tables.node_count = layout->nodes + layout->ghosts;
    const device_settings wanted = state->on.settings;
    gembed_status status = GEMBED_OK;
    for (uint32_t buffer = 0; status == GEMBED_OK && buffer < layout->buffers; buffer++) {
        state->on.settings = wanted;
        status =
            self->calls->train_open(&state->on.settings, &job, &memory, &self->buffers[buffer], state->err);
    }
    const size_t rows = layout->ghosts > layout->nodes / 2 ? layout->ghosts : layout->nodes / 2;
    if (status == GEMBED_OK)
        status = self->calls->train_pin(self->buffers[0], rows * largest_moved_row(&job), &self->pinned,
                                        state->err);
    if (status != GEMBED_OK || job.cached_negatives == 0) return status;
    return ghosts_open(&self->ghosts, shard, &state->plan.job, layout->nodes, layout->ghosts, state->err);
}

gembed_status swapper_load_edges(swapper *self, const buckets *grid, const buffer_slot *to) {
    const train_state *state = self->state;
    resident *edges = &self->residents[to->buffer];
    gembed_status status = resident_build(edges, grid, to->at.round, &state->plan,
                                          to->at.end > state->plan.late_step, state->err);
    if (status == GEMBED_OK)
        status = self->calls->train_set_job(self->buffers[to->buffer], &edges->job, state->err);
    if (status != GEMBED_OK || !state->plan.job.fixed) return status;
    const row_range all = {TABLE_FROZEN, 0, self->layout->nodes + self->layout->ghosts};
    status = resident_fetch(to->at.round, (void *)state->plan.job.fixed, 1,
                            memset(self->pinned, 0, all.count), state->err);
    return status == GEMBED_OK ? self->calls->train_copy(self->buffers[to->buffer], all, COPY_TO_DEVICE,
                                                         self->pinned, state->err)
                               : status;
}

static bool holds(part_pair pair, uint32_t part) {
    return pair.part[0] == part || pair.part[1] == part;
}

static bool in_one_sweep(const buffer_slot *from, const buffer_slot *to) {
    return from->at.round.pairs && to->at.round.pairs && from->at.sweep == to->at.sweep;
}

/* A GPU cannot move rows within one partition buffer, where the two places may overlap. */
static uint32_t kept_part(const swapper *self, const buffer_slot *from, const buffer_slot *to,
                          uint32_t rank) {
    if (!in_one_sweep(from, to) || (self->state->on.is_gpu && self->layout->buffers == 1)) return NO_PART;
    const uint32_t part = to->at.round.pairs[rank].part[0];
    return holds(from->at.round.pairs[rank], part) ? part : NO_PART;
}

/* For a part that `rank` has in one of the two rounds. `other` is the other one. */
static move_time time_of(const swapper *self, const buffer_slot *from, const buffer_slot *to,
                         const buffer_slot *other, uint32_t rank, uint32_t part) {
    if (part == kept_part(self, from, to, rank)) return MOVE_NEVER;
    bool free_meanwhile = self->layout->buffers == 2 && in_one_sweep(from, to);
    for (uint32_t each = 0; free_meanwhile && each < self->state->comm->place.size; each++)
        free_meanwhile = !holds(other->at.round.pairs[each], part);
    return free_meanwhile ? MOVE_OVERLAPPED : MOVE_BETWEEN;
}

/* Where the part on one side of this rank's pair lies in its partition buffer. */
static row_range rows_of(const swapper *self, const buffer_slot *at, uint32_t side, node_table table) {
    const round_of_pairs round = at->at.round;
    const part_pair pair = round.pairs[self->state->comm->place.rank];
    return (row_range){table, side ? assignment_size(round.assigned, pair.part[0]) : 0,
                       assignment_size(round.assigned, pair.part[side])};
}

static bool moves_with_parts(const swapper *self, node_table table) {
    return node_table_at(table).holds_points && self->shards.row_bytes[table] > 0;
}

static node_table target_table(const swapper *self) {
    return self->shards.row_bytes[TABLE_CONTEXT] ? TABLE_CONTEXT : TABLE_VECTORS;
}

static gembed_status move_side(swapper *self, const buffer_slot *at, uint32_t side, const uint32_t *parts,
                               bool fetches) {
    const train_state *state = self->state;
    const bool own = parts[state->comm->place.rank] != NO_PART;
    void *buffer = self->buffers[at->buffer];
    gembed_status status = GEMBED_OK;
    for (node_table table = 0; status == GEMBED_OK && table < NODE_TABLES; table++) {
        if (!moves_with_parts(self, table)) continue;
        const row_range rows = rows_of(self, at, side, table);
        const row_transfer moved = {self->shards.row_bytes[table], self->shards.rows[table], self->pinned,
                                    at->at.round.in_transit};
        if (own && !fetches)
            status = self->calls->train_copy(buffer, rows, COPY_TO_HOST, self->pinned, state->err);
        if (status == GEMBED_OK)
            status = (fetches ? assignment_fetch : assignment_put_back)(at->at.round.assigned, parts, moved,
                                                                        state->err);
        if (status == GEMBED_OK && own && fetches)
            status = self->calls->train_copy(buffer, rows, COPY_TO_DEVICE, self->pinned, state->err);
    }
    return status;
}

static gembed_status move_parts(swapper *self, const buffer_slot *from, const buffer_slot *to,
                                move_time times, bool fetches) {
    const buffer_slot *moved = fetches ? to : from;
    gembed_status status = GEMBED_OK;
    for (uint32_t side = 0; status == GEMBED_OK && moved->at.round.pairs && side < 2; side++) {
        uint32_t parts[GEMBED_MAX_RANKS] = {0};
        bool any = false;
        for (uint32_t rank = 0; rank < self->state->comm->place.size; rank++) {
            const uint32_t part = moved->at.round.pairs[rank].part[side];
            parts[rank] = time_of(self, from, to, fetches ? from : to, rank, part) & times ? part : NO_PART;
            any = any || parts[rank] != NO_PART;
        }
        if (any) status = move_side(self, moved, side, parts, fetches);
    }
    return status;
}

gembed_status swapper_fetch(swapper *self, const buffer_slot *from, const buffer_slot *to, move_time times) {
    return move_parts(self, from, to, times, true);
}

gembed_status swapper_put_back(swapper *self, const buffer_slot *from, const buffer_slot *to,
                               move_time times) {
    return move_parts(self, from, to, times, false);
}

gembed_status swapper_keep(swapper *self, const buffer_slot *from, const buffer_slot *to) {
    const uint32_t rank = self->state->comm->place.rank, part = kept_part(self, from, to, rank);
    if (part == NO_PART) return GEMBED_OK;
    const uint32_t side = from->at.round.pairs[rank].part[1] == part;
    gembed_status status = GEMBED_OK;
    for (node_table table = 0; status == GEMBED_OK && table < NODE_TABLES; table++)
        if (moves_with_parts(self, table) && (side || from->buffer != to->buffer))
            status = self->calls->train_copy(self->buffers[from->buffer], rows_of(self, from, side, table),
                                             COPY_TO_TRAINER, self->buffers[to->buffer], self->state->err);
    return status;
}

static owner_rows owner_rows_of(const train_state *state) {
    return (owner_rows){state->negative_cache, (float *)model_target_rows(state->model),
                        state->plan.job.fixed};
}

gembed_status swapper_fetch_ghosts(swapper *self, const buffer_slot *at) {
    ghost_list *ghosts = &self->ghosts;
    void *buffer = self->buffers[at->buffer];
    gembed_error *err = self->state->err;
    gembed_status status = ghosts_fetch(ghosts, at->at.round, &self->residents[at->buffer].job.tables,
                                        owner_rows_of(self->state), self->pinned, err);
    if (status == GEMBED_OK)
        status = self->calls->train_copy(buffer, (row_range){TABLE_NEGATIVE_CACHE, 0, ghosts->residents},
                                         COPY_TO_DEVICE, ghosts->cache, err);
    if (status != GEMBED_OK) return status;
    return self->calls->train_copy(buffer, (row_range){target_table(self), ghosts->residents, ghosts->count},
                                   COPY_TO_DEVICE, self->pinned, err);
}

gembed_status swapper_return_ghosts(swapper *self, const buffer_slot *at) {
    ghost_list *ghosts = &self->ghosts;
    void *buffer = self->buffers[at->buffer];
    gembed_error *err = self->state->err;
    gembed_status status = self->calls->train_copy(
        buffer, (row_range){TABLE_NEGATIVE_CACHE, 0, ghosts->residents}, COPY_TO_HOST, ghosts->cache, err);
    if (status == GEMBED_OK)
        status =
            self->calls->train_copy(buffer, (row_range){target_table(self), ghosts->residents, ghosts->count},
                                    COPY_TO_HOST, self->pinned, err);
    return status == GEMBED_OK
               ? ghosts_return(ghosts, at->at.round, owner_rows_of(self->state), self->pinned, err)
               : status;
}

void swapper_close(swapper *self) {
    for (uint32_t buffer = 0; buffer < 2; buffer++) {
        if (self->buffers[buffer]) self->calls->train_close(self->buffers[buffer]);
        resident_free(&self->residents[buffer]);
    }
    ghosts_close(&self->ghosts);
    *self = (swapper){0};
}
