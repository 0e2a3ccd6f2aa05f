/* Random walks, which stretch a positive pair: the arc that was drawn is the first step, and the pair becomes
 * the walk's two ends. node2vec's biases (Grover and Leskovec 2016) are met by rejection, with no table for
 * each pair of arcs.
 *
 * A step is split at its two look-ups, so that a CPU can overlap the cache misses of many walks. */
#ifndef GEMBED_COMMON_WALKS_H
#define GEMBED_COMMON_WALKS_H

#include "common/samplers.h"

#define CERTAIN 0x80000000U

typedef struct {
    uint32_t window; /* the most steps */
    /* Out of CERTAIN, the chance to accept a step back, one to a target of the last node, and any other. */
    uint32_t back, near, far;
    uint32_t max_tries; /* for one step; the last one is accepted */
    bool may_return;    /* to its start; otherwise a walk that does ends a step earlier */
} walk_rule;

typedef struct {
    uint64_t state; /* of a SplitMix64 stream */
    uint32_t previous, current;
    uint32_t steps_left, tries;
} walk;

FORMULA uint64_t walk_bits(walk *w) {
    return scramble(w->state += GOLDEN_STRIDE);
}

FORMULA walk walk_start(const walk_rule *rule, uint64_t seed, uint64_t sequence, node_pair arc) {
    walk w = {shuffle_key(~seed, sequence), arc.source, arc.target, 0, 0};
    w.steps_left = (uint32_t)random_below(w.state, rule->window);
    return w;
}

#define DEAD_END UINT64_MAX

/* An arc out of the walk's node, by weight. */
FORMULA uint64_t walk_propose(const sampling_tables *tables, walk *w) {
    uint64_t first = tables->out.offsets[w->current];
    uint32_t count = neighbour_count(tables->out, w->current);
    const uint64_t bits = walk_bits(w);
    if (count == 0) return DEAD_END;
    if (!tables->step_bounds) return first + random_below(bits, count);
    for (; count > 1; count -= count / 2)
        first += tables->step_bounds[first + count / 2 - 1] <= bits >> 32 ? count / 2 : 0;
    return first;
}

FORMULA bool walk_accepts(const sampling_tables *tables, const walk_rule *rule, walk *w, uint32_t next) {
    if (++w->tries >= rule->max_tries || neighbour_count(tables->out, w->current) == 1) return true;
    const uint32_t chance = (uint32_t)(walk_bits(w) >> 33);
    if (next == w->previous) return chance < rule->back;
    if ((chance < rule->near) == (chance < rule->far)) return chance < rule->near; /* spares the search */
    return chance < (has_arc(tables->out, w->previous, next) ? rule->near : rule->far);
}

/* Takes the proposed arc, or rejects it. */
FORMULA void walk_settle(const sampling_tables *tables, const walk_rule *rule, walk *w, uint64_t arc) {
    if (arc == DEAD_END) {
        w->steps_left = 0;
    } else if (walk_accepts(tables, rule, w, tables->out.nodes[arc])) {
        w->previous = w->current;
        w->current = tables->out.nodes[arc];
        w->steps_left--;
        w->tries = 0;
    }
}

FORMULA uint32_t walk_end(const walk_rule *rule, const walk *w, uint32_t start) {
    return w->current == start && !rule->may_return ? w->previous : w->current;
}

#endif
