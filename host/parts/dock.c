#include "parts/dock.h"

#include <string.h>

gembed_status dock_open(dock *self, train_course *course, const part_home *home, const part_layout *layout) {
    train_memory memory = course_memory(course);
    *self = (dock){.course = course, .layout = layout, .calls = course->on.backend, .homes = memory.tables};
    memset(memory.tables.rows, 0, sizeof memory.tables.rows);
    memory.job_bytes = layout->job_bytes;
    train_job job = course->plan.job;
    job.tables.node_count = layout->nodes + layout->guests;
    const device_settings wanted = course->on.settings;
    gembed_status status = GEMBED_OK;
    for (uint32_t bay = 0; status == GEMBED_OK && bay < layout->bays; bay++) {
        course->on.settings = wanted;
        status = self->calls->train_open(&course->on.settings, &job, &memory, &self->bays[bay], course->err);
    }
    const size_t rows = layout->guests > layout->nodes / 2 ? layout->guests : layout->nodes / 2;
    if (status == GEMBED_OK)
        status = self->calls->train_pin(self->bays[0], rows * largest_carried_row(&job), &self->buffer,
                                        course->err);
    if (status != GEMBED_OK || job.cached_negatives == 0) return status;
    return guests_open(&self->guests, home, &course->plan.job, layout->nodes, layout->guests, course->err);
}

gembed_status dock_load_edges(dock *self, const buckets *grid, const berth *to) {
    const train_course *course = self->course;
    resident *edges = &self->residents[to->bay];
    gembed_status status = resident_build(edges, grid, to->at.round, &course->plan,
                                          to->at.end > course->plan.late_step, course->err);
    if (status == GEMBED_OK)
        status = self->calls->train_set_job(self->bays[to->bay], &edges->job, course->err);
    if (status != GEMBED_OK || !course->plan.job.fixed) return status;
    const row_range all = {TABLE_FROZEN, 0, self->layout->nodes + self->layout->guests};
    status = resident_fetch(to->at.round, (void *)course->plan.job.fixed, 1,
                            memset(self->buffer, 0, all.count), course->err);
    return status == GEMBED_OK
               ? self->calls->train_copy(self->bays[to->bay], all, COPY_TO_DEVICE, self->buffer, course->err)
               : status;
}

static bool holds(part_pair pair, uint32_t part) {
    return pair.part[0] == part || pair.part[1] == part;
}

static bool in_one_sweep(const berth *from, const berth *to) {
    return from->at.round.pairs && to->at.round.pairs && from->at.sweep == to->at.sweep;
}

/* A GPU cannot move rows within one bay, where the two places may overlap. */
static uint32_t kept_part(const dock *self, const berth *from, const berth *to, uint32_t rank) {
    if (!in_one_sweep(from, to) || (self->course->on.is_gpu && self->layout->bays == 1)) return NO_PART;
    const uint32_t part = to->at.round.pairs[rank].part[0];
    return holds(from->at.round.pairs[rank], part) ? part : NO_PART;
}

/* For a part that `rank` has in one of the two visits. `other` is the other one. */
static move_time time_of(const dock *self, const berth *from, const berth *to, const berth *other,
                         uint32_t rank, uint32_t part) {
    if (part == kept_part(self, from, to, rank)) return MOVE_NEVER;
    bool free_meanwhile = self->layout->bays == 2 && in_one_sweep(from, to);
    for (uint32_t each = 0; free_meanwhile && each < self->course->team->place.size; each++)
        free_meanwhile = !holds(other->at.round.pairs[each], part);
    return free_meanwhile ? MOVE_OVERLAPPED : MOVE_BETWEEN;
}

/* Where the part on one side of this rank's pair lies in its bay. */
static row_range rows_of(const dock *self, const berth *at, uint32_t side, node_table table) {
    const round_of_pairs round = at->at.round;
    const part_pair pair = round.pairs[self->course->team->place.rank];
    return (row_range){table, side ? deal_size(round.dealt, pair.part[0]) : 0,
                       deal_size(round.dealt, pair.part[side])};
}

static bool moves_with_parts(const dock *self, node_table table) {
    return node_table_at(table).holds_points && self->homes.row_bytes[table] > 0;
}

static node_table target_table(const dock *self) {
    return self->homes.row_bytes[TABLE_CONTEXT] ? TABLE_CONTEXT : TABLE_VECTORS;
}

static gembed_status move_side(dock *self, const berth *at, uint32_t side, const uint32_t *parts,
                               bool fetches) {
    const train_course *course = self->course;
    const bool own = parts[course->team->place.rank] != NO_PART;
    void *bay = self->bays[at->bay];
    gembed_status status = GEMBED_OK;
    for (node_table table = 0; status == GEMBED_OK && table < NODE_TABLES; table++) {
        if (!moves_with_parts(self, table)) continue;
        const row_range rows = rows_of(self, at, side, table);
        const carried_rows carried = {self->homes.row_bytes[table], self->homes.rows[table], self->buffer,
                                      at->at.round.on_the_way};
        if (own && !fetches)
            status = self->calls->train_copy(bay, rows, COPY_TO_HOST, self->buffer, course->err);
        if (status == GEMBED_OK)
            status = (fetches ? deal_fetch : deal_put_back)(at->at.round.dealt, parts, carried, course->err);
        if (status == GEMBED_OK && own && fetches)
            status = self->calls->train_copy(bay, rows, COPY_TO_DEVICE, self->buffer, course->err);
    }
    return status;
}

static gembed_status move_parts(dock *self, const berth *from, const berth *to, move_time times,
                                bool fetches) {
    const berth *moved = fetches ? to : from;
    gembed_status status = GEMBED_OK;
    for (uint32_t side = 0; status == GEMBED_OK && moved->at.round.pairs && side < 2; side++) {
        uint32_t parts[GEMBED_MAX_RANKS] = {0};
        bool any = false;
        for (uint32_t rank = 0; rank < self->course->team->place.size; rank++) {
            const uint32_t part = moved->at.round.pairs[rank].part[side];
            parts[rank] = time_of(self, from, to, fetches ? from : to, rank, part) & times ? part : NO_PART;
            any = any || parts[rank] != NO_PART;
        }
        if (any) status = move_side(self, moved, side, parts, fetches);
    }
    return status;
}

gembed_status dock_fetch(dock *self, const berth *from, const berth *to, move_time times) {
    return move_parts(self, from, to, times, true);
}

gembed_status dock_put_back(dock *self, const berth *from, const berth *to, move_time times) {
    return move_parts(self, from, to, times, false);
}

gembed_status dock_keep(dock *self, const berth *from, const berth *to) {
    const uint32_t rank = self->course->team->place.rank, part = kept_part(self, from, to, rank);
    if (part == NO_PART) return GEMBED_OK;
    const uint32_t side = from->at.round.pairs[rank].part[1] == part;
    gembed_status status = GEMBED_OK;
    for (node_table table = 0; status == GEMBED_OK && table < NODE_TABLES; table++)
        if (moves_with_parts(self, table) && (side || from->bay != to->bay))
            status = self->calls->train_copy(self->bays[from->bay], rows_of(self, from, side, table),
                                             COPY_TO_TRAINER, self->bays[to->bay], self->course->err);
    return status;
}

static guest_homes homes_of(const train_course *course) {
    return (guest_homes){course->negative_cache, (float *)model_target_rows(course->model),
                         course->plan.job.fixed};
}

gembed_status dock_invite_guests(dock *self, const berth *at) {
    guest_list *guests = &self->guests;
    void *bay = self->bays[at->bay];
    gembed_error *err = self->course->err;
    gembed_status status = guests_invite(guests, at->at.round, &self->residents[at->bay].job.tables,
                                         homes_of(self->course), self->buffer, err);
    if (status == GEMBED_OK)
        status = self->calls->train_copy(bay, (row_range){TABLE_NEGATIVE_CACHE, 0, guests->residents},
                                         COPY_TO_DEVICE, guests->cache, err);
    if (status != GEMBED_OK) return status;
    return self->calls->train_copy(bay, (row_range){target_table(self), guests->residents, guests->count},
                                   COPY_TO_DEVICE, self->buffer, err);
}

gembed_status dock_send_guests_home(dock *self, const berth *at) {
    guest_list *guests = &self->guests;
    void *bay = self->bays[at->bay];
    gembed_error *err = self->course->err;
    gembed_status status = self->calls->train_copy(
        bay, (row_range){TABLE_NEGATIVE_CACHE, 0, guests->residents}, COPY_TO_HOST, guests->cache, err);
    if (status == GEMBED_OK)
        status =
            self->calls->train_copy(bay, (row_range){target_table(self), guests->residents, guests->count},
                                    COPY_TO_HOST, self->buffer, err);
    return status == GEMBED_OK
               ? guests_send_home(guests, at->at.round, homes_of(self->course), self->buffer, err)
               : status;
}

void dock_close(dock *self) {
    for (uint32_t bay = 0; bay < 2; bay++) {
        if (self->bays[bay]) self->calls->train_close(self->bays[bay]);
        resident_free(&self->residents[bay]);
    }
    guests_close(&self->guests);
    *self = (dock){0};
}
