/* Measuring and scoring one sample on the CPU, as common/train_job.h lays it out. */
#ifndef GEMBED_CPU_STEP_H
#define GEMBED_CPU_STEP_H

#include "common/losses.h"
#include "cpu/move.h"

/* One sample, and the room to work on it. Arrays of `real` hold one lane for each slot. */
typedef struct {
    const uint32_t *sources;
    uint32_t *targets;
    real *weights;
    real *distances;
    real *deltas; /* FAR_AWAY where masked */
    real *strengths;
} sample;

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
FORMULA real score_softmax(const train_job *job, schedule_values now, const sample *s) {
    real smallest = s->deltas[0], total = real_of(0.0f);
    for (uint32_t v = 1; v < slot_vectors(job); v++) smallest = real_min(smallest, s->deltas[v]);
    smallest = lanes_min(smallest);
    for (uint32_t v = 0; v < slot_vectors(job); v++) {
        s->strengths[v] = softmax_term(s->weights[v], s->deltas[v], smallest, now.inverse_temperature);
        total += s->strengths[v];
    }
    total = lanes_sum(total);
    for (uint32_t v = 0; v < slot_vectors(job); v++)
        s->strengths[v] = softmax_strength(s->strengths[v], total, positive_lanes(job, v));
    real loss = softmax_loss(total, s->deltas[0], smallest, now.inverse_temperature);
    return real_select(head_lane(0), loss, real_of(0.0f));
}

FORMULA real score_separable(const train_job *job, gembed_loss kind, schedule_values now, const sample *s) {
    real loss = real_of(0.0f);
    for (uint32_t v = 0; v < slot_vectors(job); v++) {
        slot_loss slot = separable_loss(kind, s->weights[v], dissimilarity(job->squared, s->distances[v]),
                                        now.threshold, now.inverse_temperature, positive_lanes(job, v));
        s->strengths[v] = slot.strength;
        loss += slot.loss;
    }
    return loss;
}

/* Gives each slot's final strength, and appends in order the pairs where it is not 0. `place` is the sample's
 * in the microbatch. */
FORMULA void list_moving_pairs(const train_job *job, bool one_table, schedule_values now, float chance,
                               const sample *s, uint32_t place, move_list *list, anchor_list *anchors) {
    const bool anchored = job->sampler != GEMBED_SAMPLER_SIMPLE;
    const uint32_t anchor = anchors->nodes[place] = s->sources[0],
                   itself = anchored && one_table ? anchor : MASKED_NODE;
    uint32_t count = list->count;
    anchors->on_itself[place] = 0.0f;
    for (uint32_t first = 0; first < slot_vectors(job); first += 64 / REAL_LANES) {
        uint64_t bits = 0;
        for (uint32_t v = first; v < slot_vectors(job) && v < first + 64 / REAL_LANES; v++) {
            real thinned = thin_strength(s->strengths[v], job->min_strength, chance);
            s->strengths[v] = now.rate * thinned * dissimilarity_slope(job->squared, s->distances[v]);
            bits |= (uint64_t)lane_bits(thinned != 0.0f) << (v - first) * REAL_LANES;
        }
        anchors->moving |= (uint32_t)(bits != 0) << place;
        for (; bits; bits &= bits - 1) {
            const uint32_t slot = first * REAL_LANES + (uint32_t)__builtin_ctzll(bits);
            const float strength = ((const float *)s->strengths)[slot];
            if (s->targets[slot] == itself) {
                anchors->on_itself[place] += strength;
                continue;
            }
            list->sources[count] = anchored ? place : s->sources[slot];
            list->targets[count] = s->targets[slot];
            list->strengths[count++] = strength;
        }
    }
    list->count = count;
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
                                    step_log *log, const sample *s) {
    real smallest = real_of(FAR_AWAY), places = real_of(0.0f);
    for (uint32_t v = 0; v * REAL_LANES < mix->two_hop_end; v++) {
        real_mask slots = lane_numbers() + (int32_t)(v * REAL_LANES);
        real_mask nearer = (slots > 0) & (slots < (int32_t)mix->two_hop_end) & (s->deltas[v] < smallest);
        smallest = real_select(nearer, s->deltas[v], smallest);
        places = real_select(nearer, __builtin_convertvector(slots, real), places);
    }
    real least_of_all = lanes_min(smallest);
    uint32_t slot =
        (uint32_t)lanes_min(real_select(smallest == least_of_all, places, real_of((float)job->slots - 1)))[0];
    const cache_change change = {s->sources[0],
                                 place_to_cache(job->cached_negatives, s->targets + mix->two_hop_end,
                                                (const float *)s->deltas + mix->two_hop_end, s->targets[slot],
                                                least_of_all[0]),
                                 s->targets[slot]};
    if (change.place == job->cached_negatives) return;
    if (log)
        log->changes[log->change_count++] = change;
    else
        change_cache(cache, job->cached_negatives, change);
}

#endif
