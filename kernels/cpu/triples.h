/* The steps of a batch with relations, as common/triples.h lays them out. A sample has slots enough to fill
 * the vectors, so a thread takes one at a time, with a lane for each slot. */
#ifndef GEMBED_CPU_TRIPLES_H
#define GEMBED_CPU_TRIPLES_H

#include "common/triples.h"
#include "cpu/microbatch.h"

/* The batch's words are each sample's word for thinning, and then its map. */
static void draw_triples(const train_job *shared_job, const negative_mix *mix, uint64_t first, uint32_t count,
                         const sample_batch *batch) {
    const train_job job = *shared_job; /* a copy, which the stores below cannot alias */
    const size_t stride = batch->padded_slots;
    uint64_t arcs[BATCH], key = 0;
    choose_auto_arcs(&job, mix, first, count, arcs);
    for (uint32_t i = 0; i < count; i++) __builtin_prefetch(job.tables.maps + arcs[i]);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *restrict targets = batch->targets + i * stride;
        float *restrict weights = batch->weights + i * stride;
        if (i > 0 && step_of_negatives(&job, first + i) != first + i) {
            memcpy(targets, targets - stride, stride * sizeof *targets);
        } else {
            key = triple_key(&job, first + i);
            for (uint32_t slot = ANCHOR_SLOT + 1; slot < job.slots; slot++)
                targets[slot] = triple_negative(&job, key, slot);
        }
        const node_pair pair = arc_ends(&job.tables, arcs[i]);
        targets[0] = pair.target;
        targets[ANCHOR_SLOT] = batch->sources[i * stride] = pair.source;
        weights[0] = 1.0f;
        weights[ANCHOR_SLOT] = triple_weight(&job, ANCHOR_SLOT, pair.source, pair.target);
        for (size_t slot = ANCHOR_SLOT + 1; slot < job.slots;
             slot++) /* one kind of slot, so it is vectorised */
            weights[slot] = triple_weight(&job, ANCHOR_SLOT + 1, targets[slot], pair.target);
        batch->words[i] = triple_word(key, first + i);
        batch->words[BATCH + i] = job.tables.maps[arcs[i]];
    }
}

typedef struct {
    const train_job *job;
    cpu_train_state state;
    schedule_values now;
    slot_grid grid;
    const real *map;
    size_t map_chunks;           /* from one of its rows to the next */
    real *anchor, *query, *pull; /* rows of the workspace */
    real *tangents;              /* one for each lane */
} triple_sample;

FORMULA void map_anchor(row_table table, const triple_sample *s) {
    copy_row(table, s->anchor, s->grid.sources[0]);
    for (uint32_t chunk = 0; chunk < table.chunks; chunk++) {
        const real *map = s->map + chunk, x = s->anchor[chunk];
        s->query[chunk] = map_coordinate(map[MAP_SCALES * s->map_chunks], map[MAP_CROSSINGS * s->map_chunks],
                                         map[MAP_SHIFTS * s->map_chunks], x, SWAPPED(x, 1));
        s->pull[chunk] = real_of(0.0f);
    }
}

#define HEAD_OF_LANE(lane, rows) (rows)[lane][0][0]
#define BIAS_OF_LANE(lane, nodes) s->state.biases[(nodes)[lane]]

/* The rows of a vector's slots go side by side, so that no sum waits for the one before. */
FORMULA void measure_triple(row_table table, const triple_sample *s) {
    const slot_entries entries = s->grid.entries;
    for (size_t v = 0; v < s->grid.vectors; v++) {
        const uint32_t *nodes = s->grid.targets + v * REAL_LANES;
        const real *rows[REAL_LANES];
        real sums[REAL_LANES];
        UNROLLED for (uint32_t lane = 0; lane < REAL_LANES; lane++) {
            rows[lane] = table_row(table, nodes[lane]);
            sums[lane] = space_term(table.space, rows[lane][0], s->query[0]);
        }
        for (uint32_t chunk = 1; chunk < table.chunks; chunk++)
            UNROLLED for (uint32_t lane = 0; lane < REAL_LANES; lane++) sums[lane] +=
                space_term(table.space, rows[lane][chunk], s->query[chunk]);
        const separation pair = space_separation(table.space, lanes_sum_each(sums), real_of(s->query[0][0]),
                                                 (real){EACH_LANE(HEAD_OF_LANE, rows)});
        const real delta = biased_dissimilarity(pair.distance, (real){EACH_LANE(BIAS_OF_LANE, nodes)},
                                                s->job->schedule.temperature);
        entries.weights[v] = ((const real *)s->grid.drawn_weights)[v];
        entries.deltas[v] = real_select(entries.weights[v] > 0.0f, delta, real_of(FAR_AWAY));
    }
}

/* The positive always moves, so it is not thinned. */
FORMULA void list_moving_targets(const triple_sample *s, uint32_t word, move_list *list) {
    const real chance = real_of(random_fraction(word)), *strengths = s->grid.entries.strengths;
    uint32_t count = 1;
    list->targets[0] = s->grid.targets[0];
    list->strengths[0] = strengths[0][0];
    for (uint32_t v = 0; v < s->grid.vectors; v++) {
        const real thinned = thin_strength(strengths[v], s->job->min_strength, chance);
        for (uint32_t bits = lane_bits(thinned != 0.0f) & (v ? ~0U : ~1U); bits; bits &= bits - 1) {
            const uint32_t lane = (uint32_t)__builtin_ctz(bits);
            list->targets[count] = s->grid.targets[v * REAL_LANES + lane];
            list->strengths[count++] = thinned[lane];
        }
    }
    list->count = count;
}

/* Adds to a row's weighted offsets, and returns the bend. */
FORMULA float add_decay(row_table table, const triple_sample *s, const real *row, real *offsets) {
    const real origin = real_select(head_lane(0), real_of(origin_head(table.space)), real_of(0.0f));
    real measure = space_term(table.space, row[0], origin);
    for (uint32_t chunk = 1; chunk < table.chunks; chunk++) measure += row[chunk] * row[chunk];
    const pull inward =
        decay_pull(table.space, lanes_sum(measure), real_of(row[0][0]), s->now.rate * s->job->weight_decay);
    offsets[0] += inward.along * (origin - row[0]);
    for (uint32_t chunk = 1; chunk < table.chunks; chunk++) offsets[chunk] -= inward.along * row[chunk];
    return inward.bend[0];
}

/* Moves `count` different nodes by the workspace's tangents, or logs their steps. */
FORMULA void take_triple_steps(row_table table, const triple_sample *s, uint32_t count, const uint32_t *nodes,
                               real bends, const float *strengths) {
    real *rows[REAL_LANES], *offsets[REAL_LANES];
    float own_bends[REAL_LANES];
    uint32_t moving = 0;
    for (size_t lane = 0; lane < count; lane++) {
        if (is_fixed(table, nodes[lane])) continue;
        real *tangent = s->tangents + lane * table.chunks;
        const float bias = bias_step(s->now, strengths[lane]);
        if (s->state.log) {
            tangent[0] =
                space_tangent(table.space, tangent[0], real_of(bends[lane]), real_of(0.0f), head_lane(0));
            memcpy(log_step(table, s->state.log, nodes[lane], bias), tangent, table.chunks * sizeof(real));
            continue;
        }
        s->state.biases[nodes[lane]] += bias;
        rows[moving] = table_row(table, nodes[lane]);
        offsets[moving] = tangent;
        own_bends[moving++] = bends[lane];
    }
    if (moving) move_rows(table, moving, rows, offsets, own_bends);
}

/* How many of the list's targets from `first` on can move at once. */
FORMULA uint32_t targets_without_clash(const move_list *list, uint32_t first) {
    const real_mask nodes = load_nodes(list->targets + first);
    uint32_t count = 1;
    while (count < REAL_LANES && first + count < list->count &&
           !(lane_bits(nodes == (int32_t)list->targets[first + count]) & ((1U << count) - 1)))
        count++;
    return count;
}

/* Adds to the pull on the query, and returns its bend. */
FORMULA float move_triple_targets(row_table table, const triple_sample *s, const move_list *list,
                                  uint32_t first, uint32_t count, real *copies) {
    const real query_head = real_of(s->query[0][0]);
    const real_mask present = lane_numbers() < (int32_t)count;
    real measures[REAL_LANES], heads = real_of(1.0f);
    UNROLLED for (uint32_t lane = 0; lane < REAL_LANES; lane++) measures[lane] = real_of(0.0f);
    for (size_t lane = 0; lane < count; lane++) {
        real *y = copies + lane * table.chunks;
        measures[lane] = copy_and_measure(table, y, list->targets[first + lane], s->query);
        heads = real_select(lane_numbers() == (int32_t)lane, real_of(y[0][0]), heads);
    }
    const real strengths =
        real_select(present, (real)load_nodes((const uint32_t *)list->strengths + first), real_of(0.0f));
    const separation pairs = space_separation(table.space, lanes_sum_each(measures), query_head, heads);
    const pull on_query = space_pull(table.space, pairs, heads, strengths);
    pull on_target = space_pull(table.space, pairs, query_head,
                                space_pair_strength(table.space, pairs, s->now.rate * strengths));
    for (size_t lane = 0; lane < count; lane++) {
        const real toward = real_of(on_target.along[lane]), back = real_of(on_query.along[lane]);
        const real *y = copies + lane * table.chunks;
        real *tangent = s->tangents + lane * table.chunks;
        for (uint32_t chunk = 0; chunk < table.chunks; chunk++) {
            const real offset = space_offset(table.space, y[chunk], s->query[chunk]);
            tangent[chunk] = toward * offset;
            s->pull[chunk] -= back * offset;
        }
    }
    if (first == 0) on_target.bend[0] += add_decay(table, s, copies, s->tangents);
    take_triple_steps(table, s, count, list->targets + first, on_target.bend, list->strengths + first);
    return lanes_sum(on_query.bend)[0];
}

FORMULA void move_mapped_anchor(row_table table, const triple_sample *s, uint32_t map, float bend) {
    map_pulls *pulls = s->state.pulls;
    if (!pulls->is_used[map]) pulls->used[pulls->count++] = map;
    pulls->is_used[map] = true;
    real *sums = (real *)pulls->numbers + map * (MAP_ROWS * s->map_chunks);
    const real per_unit = real_of(1.0f / coordinate_unit(table.space, s->query[0][0])),
               rate = real_of(s->now.rate * coordinate_unit(table.space, s->anchor[0][0]));
    s->pull[0] = space_tangent(table.space, s->pull[0], real_of(bend), s->query[0], head_lane(0));
    for (uint32_t chunk = 0; chunk < table.chunks; chunk++) {
        const real g = per_unit * s->pull[chunk], x = s->anchor[chunk],
                   crossing = s->map[MAP_CROSSINGS * s->map_chunks + chunk];
        sums[MAP_SCALES * s->map_chunks + chunk] += g * x;
        sums[MAP_CROSSINGS * s->map_chunks + chunk] += g * SWAPPED(x, 1);
        sums[MAP_SHIFTS * s->map_chunks + chunk] += g;
        s->tangents[chunk] = rate * map_back(s->map[MAP_SCALES * s->map_chunks + chunk], g,
                                             SWAPPED(crossing, 1), SWAPPED(g, 1));
    }
    const real bends = real_of(add_decay(table, s, s->anchor, s->tangents));
    take_triple_steps(table, s, 1, s->grid.sources, bends, &(const float){0.0f});
}

FORMULA void prefetch_node(row_table table, const batch_work *work, uint32_t node) {
    prefetch_row(table, node);
    __builtin_prefetch(work->state.biases + node);
}

/* Other cores may have read it, and would otherwise give its lines up one at a time, as they are stored. */
FORMULA void claim_node(row_table table, const batch_work *work, uint32_t node) {
    const char *row = (const char *)table_row(table, node);
    for (size_t byte = 0; byte < table.chunks * sizeof(real); byte += 64) __builtin_prefetch(row + byte, 1);
    __builtin_prefetch(work->state.biases + node, 1);
}

FORMULA const real *map_of_sample(const batch_work *work, uint32_t i) {
    return (const real *)(work->state.map_records +
                          work->workspace->batch.words[BATCH + i] * map_record_floats(work->job->width));
}

/* The ends and the map of the sample after the next, and this sample's share of the next negatives. */
FORMULA void prefetch_triples(row_table table, const batch_work *work, uint32_t i) {
    const sample_batch *batch = &work->workspace->batch;
    const uint32_t run = work->job->shared_negatives, place = (uint32_t)(work->first + i) & (run - 1),
                   next = i - place + run;
    for (uint32_t slot = ANCHOR_SLOT + 1 + place; next < work->count && slot < work->job->slots; slot += run)
        prefetch_node(table, work, nodes_of(batch, next).targets[slot]);
    if (i + 2 >= work->count) return;
    for (uint32_t slot = 0; slot <= ANCHOR_SLOT; slot++) {
        const uint32_t node = nodes_of(batch, i + 2).targets[slot];
        if (work->state.log)
            prefetch_node(table, work, node);
        else
            claim_node(table, work, node);
    }
    const float *map = (const float *)map_of_sample(work, i + 2);
    for (uint32_t number = 0; number < map_numbers(work->job->width); number += 16)
        __builtin_prefetch(map + number);
}

FORMULA train_totals take_triples(gembed_space space, uint32_t chunks, const batch_work *work) {
    const train_job job = *work->job; /* copies, which stores to rows cannot alias */
    const train_workspace workspace = *work->workspace;
    const row_table table = table_of(space, chunks, work);
    const uint32_t *words = workspace.batch.words;
    triple_sample s = {&job,
                       work->state,
                       .map_chunks = map_stride(chunks * REAL_LANES) / REAL_LANES,
                       .anchor = workspace.room.anchors,
                       .query = workspace.room.moved,
                       .pull = workspace.room.anchor_offsets,
                       .tangents = workspace.room.source_copies};
    move_list moving = workspace.moving;
    train_totals totals = {0};
    for (uint32_t slot = 0; slot < job.slots; slot++)
        prefetch_node(table, work, workspace.batch.targets[slot]);
    for (uint32_t i = 0; i < work->count; i++) {
        const microbatch f = microbatch_from(table, work, i, 1);
        s.now = f.now;
        s.grid = grid_of(&job, &workspace, f);
        s.map = map_of_sample(work, i);
        map_anchor(table, &s);
        measure_triple(table, &s);
        if (f.ahead) prefetch_triples(table, work, i);
        totals.loss += (double)score_softmax(&job, s.now, &s.grid)[0];
        list_moving_targets(&s, words[i], &moving);
        for (uint32_t k = 0; !s.state.log && k < moving.count; k++)
            claim_node(table, work, moving.targets[k]);
        float bend = 0.0f;
        for (uint32_t first = 0, count = 0; first < moving.count; first += count) {
            count = targets_without_clash(&moving, first);
            bend += move_triple_targets(table, &s, &moving, first, count, workspace.room.target_copies);
        }
        move_mapped_anchor(table, &s, words[BATCH + i], bend);
        totals.rows_written += moving.count + 1;
    }
    return totals;
}

#endif
