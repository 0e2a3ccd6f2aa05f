#include "methods/sgd/partition/resident.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

/* The chunks do not depend on the threads, so the sums of weights do not either. */
static const double max_slices = 64, min_arcs_in_a_slice = 65536, min_arcs_in_a_bucket_of_a_slice = 16;

static size_t grid_size(const buckets *self) {
    return (size_t)self->shard->parts * self->shard->parts;
}

gembed_status buckets_open(buckets *self, const node_shard *shard, gembed_error *err) {
    *self = (buckets){.shard = shard};
    const size_t grid = grid_size(self), arcs = shard->offsets[shard->own];
    const double min = fmax(min_arcs_in_a_slice, min_arcs_in_a_bucket_of_a_slice * (double)grid);
    self->slices = (uint32_t)fmin(max_slices, 1 + (double)arcs / min);
    self->arcs = allocate_table(arcs, (1 + shard->arc_words) * sizeof *self->arcs);
    self->starts = allocate_table(grid + 1, sizeof *self->starts);
    self->counts = allocate_table(grid * shard->comm->place.size, sizeof *self->counts);
    self->cursors = allocate_table(grid * self->slices, sizeof *self->cursors);
    self->shares = allocate_table(grid * self->slices, sizeof *self->shares);
    return self->arcs && self->starts && self->counts && self->cursors && self->shares
               ? GEMBED_OK
               : OUT_OF_MEMORY(err, "the edges' buckets");
}

static uint32_t first_position(const buckets *self, uint32_t slice) {
    const node_shard *shard = self->shard;
    const adjacency rows = {.node_count = shard->own, .offsets = shard->offsets};
    if (slice == 0 || slice == self->slices) return slice ? shard->own : 0;
    return adjacency_source(&rows, shard->offsets[shard->own] / self->slices * slice);
}

/* Counts a chunk's arcs at its cursors, or writes them there. */
static inline __attribute__((always_inline)) void
pass_slice(const buckets *self, const assignment *shared_assignment, uint32_t slice, bool fills) {
    const node_shard shard = *self->shard; /* copies, which the stores below cannot alias */
    const assignment assigned = {&shard, shared_assignment->key, shared_assignment->starts};
    const size_t words = shard.arc_words;
    const uint32_t base = shard.comm->place.rank * shard.groups * shard.parts,
                   end = first_position(self, slice + 1);
    for (uint32_t position = first_position(self, slice); position < end; position++) {
        const part_place source = assignment_place(&assigned, base + position);
        const size_t row = slice * grid_size(self) + bucket_at(self, source.part, 0);
        for (const uint32_t *arc = shard.arcs + shard.offsets[position] * words;
             arc < shard.arcs + shard.offsets[position + 1] * words; arc += words) {
            const part_place target = assignment_place(&assigned, arc[0]);
            uint32_t *listed = self->arcs + self->cursors[row + target.part]++ * (1 + words);
            if (fills) {
                listed[0] = source.index;
                listed[1] = target.index;
                if (words > 1) listed[2] = arc[1];
                continue;
            }
            float weight = 1.0f;
            if (shard.weighted) memcpy(&weight, &arc[1], sizeof weight);
            drawn_share *share =
                &self->shares[row + (target.part == source.part
                                         ? partner_of(&assigned, source.part, source.index, target.index)
                                         : target.part)];
            share->count++;
            share->weight += (double)weight;
        }
    }
}

gembed_status buckets_count(buckets *self, const assignment *assigned, gembed_error *err) {
    comm *ranks = self->shard->comm;
    const size_t grid = grid_size(self);
    memset(self->cursors, 0, grid * self->slices * sizeof *self->cursors);
    memset(self->shares, 0, grid * self->slices * sizeof *self->shares);
#pragma omp parallel for schedule(dynamic) num_threads(self->shard->threads) if (self->slices > 1)
    for (uint32_t slice = 0; slice < self->slices; slice++) pass_slice(self, assigned, slice, false);
    uint64_t *own = self->counts + ranks->place.rank * grid, next = 0;
    for (size_t bucket = 0; bucket < grid; bucket++) {
        for (size_t at = bucket; at < grid * self->slices; at += grid) {
            next += self->cursors[at];
            self->cursors[at] = next - self->cursors[at];
            if (at == bucket) continue;
            self->shares[bucket].count += self->shares[at].count;
            self->shares[bucket].weight += self->shares[at].weight;
        }
        self->starts[bucket + 1] = next;
        own[bucket] = next - self->starts[bucket];
    }
    const gembed_status status = comm_allgather(ranks, own, grid * sizeof *own, self->counts, err);
    return status == GEMBED_OK ? comm_sum(ranks, (double *)self->shares, 2 * grid, err) : status;
}

void buckets_fill(buckets *self, const assignment *assigned) {
#pragma omp parallel for schedule(dynamic) num_threads(self->shard->threads) if (self->slices > 1)
    for (uint32_t slice = 0; slice < self->slices; slice++) pass_slice(self, assigned, slice, true);
}

static uint64_t bucket_count(const buckets *self, size_t bucket) {
    uint64_t count = 0;
    for (uint32_t rank = 0; rank < self->shard->comm->place.size; rank++)
        count += bucket_count_on(self, rank, bucket);
    return count;
}

uint64_t buckets_resident(const buckets *self, const part_set *set) {
    uint64_t count = 0;
    for (uint32_t from = 0; from < set->count; from++)
        for (uint32_t to = 0; to < set->count; to++)
            count += bucket_count(self, bucket_at(self, set->part[from], set->part[to]));
    return count;
}

drawn_share buckets_drawn(const buckets *self, const part_set *set) {
    const uint32_t last = set->part[set->count - 1];
    drawn_share sum = {0};
    for (uint32_t place = set->idle; place + 1 < set->count; place++) {
        const drawn_share there = self->shares[bucket_at(self, set->part[place], last)],
                          back = self->shares[bucket_at(self, last, set->part[place])];
        sum.count += there.count + back.count;
        sum.weight += there.weight + back.weight;
    }
    return sum;
}

void buckets_close(buckets *self) {
    free(self->arcs);
    free(self->starts);
    free(self->counts);
    free(self->cursors);
    free(self->shares);
    *self = (buckets){0};
}

enum { SLICES_OF_A_PART = 32, MAX_SLICES = MAX_RESIDENT_PARTS * SLICES_OF_A_PART, MIN_SHARED_ARCS = 1 << 17 };

typedef gembed_status row_mover(const assignment *self, const uint32_t *parts, row_transfer rows,
                                gembed_error *err);

static gembed_status move_each(row_mover *move, round_of_parts round, row_transfer rows, gembed_error *err) {
    const part_set *own = own_set(round);
    gembed_status status = GEMBED_OK;
    for (uint32_t place = 0; status == GEMBED_OK && place < own->count; place++) {
        uint32_t parts[GEMBED_MAX_RANKS];
        for (uint32_t rank = 0; rank < round.assigned->shard->comm->place.size; rank++)
            parts[rank] = round.sets[rank].part[place];
        status = move(round.assigned, parts, rows, err);
        rows.in_part = (char *)rows.in_part + assignment_size(round.assigned, own->part[place]) * rows.bytes;
    }
    return status;
}

gembed_status resident_fetch(round_of_parts round, void *in_shard, size_t bytes, void *rows,
                             gembed_error *err) {
    return move_each(assignment_fetch, round, (row_transfer){bytes, in_shard, rows, round.in_transit}, err);
}

gembed_status resident_put_back(round_of_parts round, void *in_shard, size_t bytes, void *rows,
                                gembed_error *err) {
    return move_each(assignment_put_back, round, (row_transfer){bytes, in_shard, rows, round.in_transit},
                     err);
}

typedef struct {
    const uint32_t *at, *end;
} arc_run;

typedef struct {
    const assignment *assigned;
    const part_set *set;
    size_t words;                            /* of an arc */
    uint32_t starts[MAX_RESIDENT_PARTS + 1]; /* of each part's nodes */
    arc_run runs[MAX_RESIDENT_PARTS]
                [MAX_RESIDENT_PARTS]; /* by the places of the source's and target's parts */
    adjacency *arcs;
    drawn_arcs drawn;
    uint64_t drawn_starts[MAX_SLICES + 1];
} assembly;

/* Each rank's sources follow those of the rank before, so its arcs just go after theirs. */
static gembed_status receive_buckets(assembly *self, const buckets *grid, const part_set *sets,
                                     uint32_t *room, gembed_error *err) {
    comm *ranks = grid->shard->comm;
    const size_t bytes = self->words * sizeof *room;
    const uint32_t count = self->set->count;
    gembed_status status = GEMBED_OK;
    for (uint32_t ends = 0; status == GEMBED_OK && ends < count * count; ends++) {
        const uint32_t from = ends / count, to = ends % count;
        const size_t wanted = bucket_at(grid, self->set->part[from], self->set->part[to]);
        uint32_t *start = ranks->place.size == 1 ? grid->arcs + grid->starts[wanted] * self->words : room,
                 *end = start;
        for (uint32_t rank = 0; rank < ranks->place.size; rank++) {
            const size_t theirs = bucket_at(grid, sets[rank].part[from], sets[rank].part[to]);
            ranks->sends[rank] = (message){grid->arcs + grid->starts[theirs] * self->words,
                                           bucket_count_on(grid, ranks->place.rank, theirs) * bytes};
            ranks->receives[rank] = (message){end, bucket_count_on(grid, rank, wanted) * bytes};
            end += bucket_count_on(grid, rank, wanted) * self->words;
        }
        self->runs[from][to] = (arc_run){start, end};
        room = end;
        status = comm_exchange(ranks, err);
    }
    return status;
}

static const uint32_t *first_from(arc_run run, size_t words, uint32_t source) {
    for (size_t count = (size_t)(run.end - run.at) / words; count > 0;) {
        const size_t half = count / 2;
        const bool before = run.at[half * words] < source;
        run.at += before ? (half + 1) * words : 0;
        count = before ? count - half - 1 : half;
    }
    return run.at;
}

typedef struct {
    uint32_t place, first, end; /* the sources */
    arc_run runs[MAX_RESIDENT_PARTS];
} slice;

static slice slice_at(const assembly *self, uint32_t number) {
    const uint32_t place = number / SLICES_OF_A_PART;
    const uint64_t size = self->starts[place + 1] - self->starts[place], nth = number % SLICES_OF_A_PART;
    /* The first nodes have the most arcs. */
    slice sources = {.place = place,
                     .first = (uint32_t)(size * nth * nth / SLICES_OF_A_PART / SLICES_OF_A_PART),
                     .end = (uint32_t)(size * (nth + 1) * (nth + 1) / SLICES_OF_A_PART / SLICES_OF_A_PART)};
    for (uint32_t to = 0; to < self->set->count; to++)
        sources.runs[to] = (arc_run){first_from(self->runs[place][to], self->words, sources.first),
                                     first_from(self->runs[place][to], self->words, sources.end)};
    return sources;
}

static size_t arcs_between(const assembly *self, const uint32_t *first, const uint32_t *end) {
    return (size_t)(end - first) / self->words;
}

static bool inner_arc_is_drawn(const assembly *self, uint32_t place, const uint32_t *arc) {
    const uint32_t partner = partner_of(self->assigned, self->set->part[place], arc[0], arc[1]);
    return parts_meet(self->set, place, place_of_part(self->set, partner));
}

static uint64_t count_drawn(const assembly *self, slice sources) {
    const arc_run within = sources.runs[sources.place];
    uint64_t count = 0;
    for (uint32_t to = 0; to < self->set->count; to++)
        if (parts_meet(self->set, sources.place, to))
            count += arcs_between(self, sources.runs[to].at, sources.runs[to].end);
    for (const uint32_t *arc = within.at; arc < within.end; arc += self->words)
        count += inner_arc_is_drawn(self, sources.place, arc);
    return count;
}

static void list_drawn(const assembly *self, slice sources, uint64_t next) {
    const drawn_arcs drawn = self->drawn;
    for (uint32_t to = 0; to < self->set->count; to++) {
        if (to != sources.place && !parts_meet(self->set, sources.place, to)) continue;
        for (const uint32_t *arc = sources.runs[to].at; arc < sources.runs[to].end; arc += self->words) {
            if (to == sources.place && !inner_arc_is_drawn(self, to, arc)) continue;
            float weight = 0.0f;
            if (drawn.weights) memcpy(&weight, &arc[2], sizeof weight);
            if (drawn.weights) drawn.weights[next] = (double)weight;
            if (drawn.maps) drawn.maps[next] = arc[2];
            drawn.sources[next] = self->starts[sources.place] + arc[0];
            drawn.targets[next++] = self->starts[to] + arc[1];
        }
    }
}

/* A counting sort, since merging the runs would branch on every arc. `ends[i]` ends as where row i does. */
static void list_rows(const assembly *self, slice sources) {
    uint64_t *ends = self->arcs->offsets + 1 + self->starts[sources.place], next = 0;
    for (uint32_t to = 0; to < self->set->count; to++) {
        for (uint32_t earlier = 0; earlier < sources.place; earlier++)
            next += arcs_between(self, self->runs[earlier][to].at, self->runs[earlier][to].end);
        next += arcs_between(self, self->runs[sources.place][to].at, sources.runs[to].at);
        for (const uint32_t *arc = sources.runs[to].at; arc < sources.runs[to].end; arc += self->words)
            ends[arc[0]]++;
    }
    for (uint32_t source = sources.first; source < sources.end; source++) {
        next += ends[source];
        ends[source] = next - ends[source];
    }
    for (uint32_t to = 0; to < self->set->count; to++)
        for (const uint32_t *arc = sources.runs[to].at; arc < sources.runs[to].end; arc += self->words)
            self->arcs->targets[ends[arc[0]]++] = self->starts[to] + arc[1];
}

static void assemble(assembly *self, uint32_t threads) {
    const uint32_t slices = self->set->count * SLICES_OF_A_PART;
#pragma omp parallel num_threads(threads) if (self->drawn.count >= MIN_SHARED_ARCS)
    {
#pragma omp for schedule(dynamic)
        for (uint32_t i = 0; i < slices; i++)
            self->drawn_starts[i + 1] = count_drawn(self, slice_at(self, i));
#pragma omp single
        for (uint32_t i = 0; i < slices; i++) self->drawn_starts[i + 1] += self->drawn_starts[i];
#pragma omp for schedule(dynamic)
        for (uint32_t i = 0; i < slices; i++) {
            const slice sources = slice_at(self, i);
            list_drawn(self, sources, self->drawn_starts[i]);
            list_rows(self, sources);
        }
    }
}

static gembed_status build_job(resident *self, assembly *parts, uint64_t listed, const train_plan *plan,
                               bool late, gembed_error *err) {
    drawn_arcs *drawn = &parts->drawn;
    const uint32_t nodes = self->job.tables.node_count;
    drawn->sources = allocate_table(drawn->count, sizeof *drawn->sources);
    drawn->targets = allocate_table(drawn->count, sizeof *drawn->targets);
    if (plan->size.weighted) drawn->weights = allocate_table(drawn->count, sizeof *drawn->weights);
    if (plan->size.relations) drawn->maps = allocate_table(drawn->count, sizeof *drawn->maps);
    if (!drawn->sources || !drawn->targets || (plan->size.relations && !drawn->maps) ||
        (plan->size.weighted && !drawn->weights))
        return OUT_OF_MEMORY(err, "a sampling table");
    const gembed_status status = adjacency_allocate(&self->arcs, nodes, listed, false, err);
    if (status != GEMBED_OK) return status;
    assemble(parts, parts->assigned->shard->threads);
    gembed_train_options options = plan->options;
    options.threads = (int32_t)parts->assigned->shard->threads;
    if (!late) options.hard_negatives = 0;
    self->table_bytes = resident_table_bytes(plan, &options, nodes, listed, drawn->count);
    if (nonarc_count(nodes, listed) == 0)
        self->job.negative_arc_chance = (uint64_t)1 << 32; /* there is no other pair */
    return sampling_tables_for_part(&self->arcs, drawn, is_directed(plan->size), &options, &self->job.tables,
                                    err);
}

gembed_status resident_build(resident *self, const buckets *grid, round_of_parts round,
                             const train_plan *plan, bool late, gembed_error *err) {
    const node_shard *shard = grid->shard;
    const part_set *set = own_set(round);
    const drawn_share share = buckets_drawn(grid, set);
    const uint64_t listed = buckets_resident(grid, set);
    assembly parts = {round.assigned, set, 1 + shard->arc_words, .arcs = &self->arcs,
                      .drawn.count = (uint64_t)share.count};
    for (uint32_t place = 0; place <= set->count; place++) parts.starts[place] = resident_start(round, place);
    resident_free(self);
    self->job = plan->job;
    self->job.tables.node_count = resident_count(round);
    self->table_bytes = 0;
    parts.drawn.in_degrees = allocate_table(self->job.tables.node_count, sizeof(double));
    uint32_t *room = allocate(shard->comm->place.size > 1 ? listed : 0, parts.words * sizeof *room);
    gembed_status status =
        room && parts.drawn.in_degrees ? GEMBED_OK : OUT_OF_MEMORY(err, "the resident edges");
    if (status == GEMBED_OK) status = receive_buckets(&parts, grid, round.sets, room, err);
    if (status == GEMBED_OK)
        status = resident_fetch(round, shard->in_degrees, sizeof(double), parts.drawn.in_degrees, err);
    if (status == GEMBED_OK && share.weight > 0) status = build_job(self, &parts, listed, plan, late, err);
    free(room);
    free(parts.drawn.sources);
    free(parts.drawn.targets);
    free(parts.drawn.weights);
    free(parts.drawn.maps);
    free(parts.drawn.in_degrees);
    return status;
}

void resident_free(resident *self) {
    sampling_tables_free(&self->job.tables);
    adjacency_free(&self->arcs);
}
