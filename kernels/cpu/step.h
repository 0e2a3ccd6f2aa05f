/* One training step on the CPU, as common/train_job.h lays it out. */
#ifndef GEMBED_CPU_STEP_H
#define GEMBED_CPU_STEP_H

#include "common/losses.h"
#include "cpu/rows.h"

/* One sample, and the room to work on it. Arrays of `real` hold one lane for each slot, or a row. */
typedef struct {
    const uint32_t *sources;
    uint32_t *targets;
    real *weights;
    real *distances;
    real *deltas; /* FAR_AWAY where masked */
    real *strengths;
    real *anchor;
    real *anchor_offsets;
    real *source_copies; /* REAL_LANES rows each */
    real *target_copies;
    real *moved;
} sample;

/* Pairs that move together. No row is written for two of them. */
typedef struct {
    uint32_t count;
    uint32_t slots[REAL_LANES];
} pair_group;

FORMULA uint32_t slot_vectors(const train_job *job) {
    return (job->slots + REAL_LANES - 1) / REAL_LANES;
}

FORMULA void measure_slots(row_table table, bool anchored, const train_job *job, const sample *s) {
    const real *anchor = table_row(table, s->sources[0]);
    for (uint32_t v = 0; v < slot_vectors(job); v++) {
        real measures[REAL_LANES];
        float sources[REAL_LANES], targets[REAL_LANES]; /* their heads */
        UNROLLED for (uint32_t lane = 0; lane < REAL_LANES; lane++) {
            const uint32_t slot = v * REAL_LANES + lane;
            measures[lane] = real_of(0.0f);
            sources[lane] = targets[lane] = 1.0f;
            if (slot >= job->slots) continue;
            const real *x = anchored ? anchor : table_row(table, s->sources[slot]);
            const real *y = table_row(targets_of(table), s->targets[slot]);
            measures[lane] = measure_rows(table, x, y);
            sources[lane] = *(const float *)x;
            targets[lane] = *(const float *)y;
        }
        const real source_heads =
            anchored ? real_of(*(const float *)anchor) : (real){EACH_LANE(LANE_OF, sources)};
        const real target_heads = {EACH_LANE(LANE_OF, targets)};
        real distance =
            space_separation(table.space, lanes_sum_each(measures), source_heads, target_heads).distance;
        s->distances[v] = distance;
        s->deltas[v] =
            real_select(s->weights[v] > 0.0f, dissimilarity(job->squared, distance), real_of(FAR_AWAY));
    }
}

FORMULA real_mask positive_lanes(const train_job *job, uint32_t v) {
    return lane_numbers() + (int32_t)(v * REAL_LANES) < (int32_t)job->positives;
}

/* These two fill the strengths. The lanes of the result add up to the loss. */
FORMULA real score_softmax(const train_job *job, moment now, const sample *s) {
    real least = s->deltas[0], total = real_of(0.0f);
    for (uint32_t v = 1; v < slot_vectors(job); v++) least = real_min(least, s->deltas[v]);
    least = lanes_min(least);
    for (uint32_t v = 0; v < slot_vectors(job); v++) {
        s->strengths[v] = softmax_term(s->weights[v], s->deltas[v], least, now.inverse_temperature);
        total += s->strengths[v];
    }
    total = lanes_sum(total);
    for (uint32_t v = 0; v < slot_vectors(job); v++)
        s->strengths[v] = softmax_strength(s->strengths[v], total, positive_lanes(job, v));
    real loss = softmax_loss(total, s->deltas[0], least, now.inverse_temperature);
    return real_select(head_lane(0), loss, real_of(0.0f));
}

FORMULA real score_separable(const train_job *job, gembed_loss kind, moment now, const sample *s) {
    real loss = real_of(0.0f);
    for (uint32_t v = 0; v < slot_vectors(job); v++) {
        slot_loss slot = separable_loss(kind, s->weights[v], dissimilarity(job->squared, s->distances[v]),
                                        now.threshold, now.inverse_temperature, positive_lanes(job, v));
        s->strengths[v] = slot.strength;
        loss += slot.loss;
    }
    return loss;
}

/* Moves one end of each pair of a group toward the other, whose rows lie `other_stride` vectors apart. */
FORMULA void move_ends(row_table table, const pair_group *group, const pair_move *move, const uint32_t *nodes,
                       const real *rows, const real *others, size_t other_stride, real *moved) {
    real squares[REAL_LANES];
    UNROLLED for (uint32_t lane = 0; lane < REAL_LANES; lane++) squares[lane] = real_of(0.0f);
    for (size_t lane = 0; lane < group->count; lane++)
        squares[lane] = move_tail(table, move, (uint32_t)lane, rows + lane * table.chunks,
                                  others + lane * other_stride, moved + lane * table.chunks);
    row_change projected = space_project(table.space, table.limit, move->step.head, lanes_sum_each(squares));
    for (size_t lane = 0; lane < group->count; lane++)
        store_row(table, nodes[group->slots[lane]], real_of(projected.head[lane]),
                  real_of(projected.factor[lane]), moved + lane * table.chunks);
}

/* Moves a group's targets, and its sources or else adds to the anchor's offsets. Returns the anchor's bends.
 */
FORMULA real move_group(row_table table, bool anchored, const pair_group *group, const sample *s) {
    real measures[REAL_LANES], strengths = real_of(0.0f);
    real source_heads = real_of(anchored ? s->anchor[0][0] : 1.0f), target_heads = real_of(1.0f);
    UNROLLED for (uint32_t lane = 0; lane < REAL_LANES; lane++) measures[lane] = real_of(0.0f);
    for (size_t lane = 0; lane < group->count; lane++) {
        const uint32_t slot = group->slots[lane];
        const real_mask here = lane_numbers() == (int32_t)lane;
        real *x = anchored ? s->anchor : s->source_copies + lane * table.chunks;
        real *y = s->target_copies + lane * table.chunks;
        if (!anchored) copy_row(table, x, s->sources[slot]);
        copy_row(targets_of(table), y, s->targets[slot]);
        measures[lane] = measure_rows(table, x, y);
        if (!anchored) source_heads = real_select(here, real_of(x[0][0]), source_heads);
        target_heads = real_select(here, real_of(y[0][0]), target_heads);
        strengths = real_select(here, real_of(((const float *)s->strengths)[slot]), strengths);
    }
    separation pairs = space_separation(table.space, lanes_sum_each(measures), source_heads, target_heads);
    pair_move move = space_pair_move(table.space, pairs, target_heads, source_heads, strengths);
    if (!anchored) {
        move_ends(targets_of(table), group, &move, s->targets, s->target_copies, s->source_copies,
                  table.chunks, s->moved);
        move = space_pair_move(table.space, pairs, source_heads, target_heads, strengths);
        move_ends(table, group, &move, s->sources, s->source_copies, s->target_copies, table.chunks,
                  s->moved);
        return real_of(0.0f);
    }
    pull on_anchor = space_pull(table.space, pairs, target_heads, strengths);
    for (size_t lane = 0; lane < group->count; lane++)
        for (uint32_t chunk = 0; chunk < table.chunks; chunk++)
            s->anchor_offsets[chunk] +=
                on_anchor.along[lane] *
                space_offset(table.space, s->anchor[chunk], s->target_copies[lane * table.chunks + chunk]);
    move_ends(targets_of(table), group, &move, s->targets, s->target_copies, s->anchor, 0, s->moved);
    return on_anchor.bend;
}

/* Gives each slot's final strength, and lists in order the slots where it is not 0. */
FORMULA uint32_t list_moving_slots(const train_job *job, moment now, float chance, const sample *s,
                                   uint32_t *moving) {
    uint32_t count = 0;
    for (uint32_t first = 0; first < slot_vectors(job); first += 64 / REAL_LANES) {
        uint64_t bits = 0;
        for (uint32_t v = first; v < slot_vectors(job) && v < first + 64 / REAL_LANES; v++) {
            real thinned = thin_strength(s->strengths[v], job->least_strength, chance);
            s->strengths[v] = now.rate * thinned * dissimilarity_slope(job->squared, s->distances[v]);
            bits |= (uint64_t)lane_bits(thinned != 0.0f) << (v - first) * REAL_LANES;
        }
        for (; bits; bits &= bits - 1) moving[count++] = first * REAL_LANES + (uint32_t)__builtin_ctzll(bits);
    }
    return count;
}

FORMULA void move_slots(row_table table, bool anchored, const sample *s, const uint32_t *moving,
                        uint32_t count) {
    real bends = real_of(0.0f);
    if (count == 0) return;
    if (anchored) copy_row(table, s->anchor, s->sources[0]);
    if (anchored)
        for (uint32_t chunk = 0; chunk < table.chunks; chunk++) s->anchor_offsets[chunk] = real_of(0.0f);
    for (uint32_t next = 0; next < count;) {
        pair_group group;
        group.count = 0;
        real_mask taken_targets = lane_numbers() >= 0, taken_sources = taken_targets; /* -1 is no node */
        for (; next < count && group.count < REAL_LANES; next++) {
            const uint32_t slot = moving[next];
            const int32_t target = (int32_t)s->targets[slot],
                          source = (int32_t)s->sources[anchored ? 0 : slot];
            if (anchored && target == source && table.rows == table.target_rows) {
                for (uint32_t chunk = 0; chunk < table.chunks; chunk++)
                    s->anchor_offsets[chunk] += space_self_offset(table.space, s->anchor[chunk],
                                                                  real_of(((float *)s->strengths)[slot]));
                continue;
            }
            real_mask clash = taken_targets == target;
            if (!anchored)
                clash |= (taken_targets == source) | (taken_sources == target) | (taken_sources == source);
            if (real_any(clash)) break;
            const real_mask here = lane_numbers() == (int32_t)group.count;
            taken_targets &= ~here | target;
            taken_sources &= ~here | source;
            group.slots[group.count++] = slot;
        }
        bends += move_group(table, anchored, &group, s);
    }
    if (anchored) move_anchor(table, s->sources[0], s->anchor, s->anchor_offsets, lanes_sum(bends));
}

FORMULA void read_cached_negatives(const train_job *job, const negative_mix *mix, const uint32_t *cache,
                                   const sample *s) {
    cache += (size_t)s->sources[0] * job->cached_negatives;
    for (uint32_t slot = mix->two_hop_end; slot < job->slots; slot++) {
        uint32_t node = cache[slot - mix->two_hop_end];
        if (node == s->targets[slot]) continue;
        s->targets[slot] = node;
        ((float *)s->weights)[slot] = 1.0f; /* only unmasked negatives enter the cache */
    }
}

FORMULA void cache_nearest_negative(const train_job *job, const negative_mix *mix, uint32_t *cache,
                                    const sample *s) {
    real least = real_of(FAR_AWAY), places = real_of(0.0f);
    for (uint32_t v = 0; v * REAL_LANES < mix->two_hop_end; v++) {
        real_mask slots = lane_numbers() + (int32_t)(v * REAL_LANES);
        real_mask nearer = (slots > 0) & (slots < (int32_t)mix->two_hop_end) & (s->deltas[v] < least);
        least = real_select(nearer, s->deltas[v], least);
        places = real_select(nearer, __builtin_convertvector(slots, real), places);
    }
    real least_of_all = lanes_min(least);
    uint32_t slot =
        (uint32_t)lanes_min(real_select(least == least_of_all, places, real_of((float)job->slots - 1)))[0];
    cache_negative(cache + (size_t)s->sources[0] * job->cached_negatives, job->cached_negatives,
                   s->targets + mix->two_hop_end, (const float *)s->deltas + mix->two_hop_end,
                   s->targets[slot], least_of_all[0]);
}

#endif
