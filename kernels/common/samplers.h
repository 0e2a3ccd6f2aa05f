/* The three samplers. A sample is a row of slots, each a pair of nodes: first the positive ones, then the
 * negative ones. With `auto` and `skipgram` all of them share their source, the anchor.
 *
 * No pair is ever redrawn, so a sample takes a bounded time on any graph. */
#ifndef GEMBED_COMMON_SAMPLERS_H
#define GEMBED_COMMON_SAMPLERS_H

#include "common/random.h"
#include "gembed/train.h"

enum { MAX_CACHED_NEGATIVES = 4 };

typedef struct {
    const uint64_t *offsets;
    const uint32_t *nodes; /* sorted within a row */
} neighbour_lists;

/* The tables that samples are drawn from, in the memory of the device that draws. Those that the sampler does
 * not use are NULL. */
typedef struct {
    uint32_t node_count;
    shuffle arc_order;
    neighbour_lists out;
    uint64_t listed_arcs; /* in those lists */
    /* Of each arc that is drawn. Those are the listed ones, in their order, unless the graph is in parts. */
    const uint32_t *sources, *targets;
    neighbour_lists in;
    /* For weighted walks: out of 2^32, the share of a row's weight up to the end of each arc. */
    const uint32_t *step_bounds;
    alias_table arcs;           /* by weight */
    alias_table late_arcs;      /* the same, favouring rare targets, once hard negatives are drawn */
    alias_table popular;        /* nodes, by a power of how often they are a target */
    alias_table nonarc_sources; /* nodes, by the number of nodes that they have no arc to */
    const uint32_t *maps;       /* with relations, of each arc that is drawn */
} sampling_tables;

typedef struct {
    uint32_t source;
    uint32_t target;
} node_pair;

/* What a trace of the slots shows as the target of a masked one. */
#define MASKED_NODE UINT32_MAX

FORMULA node_pair arc_ends(const sampling_tables *tables, uint64_t arc) {
    node_pair ends = {tables->sources[arc], tables->targets[arc]};
    return ends;
}

FORMULA uint32_t neighbour_count(neighbour_lists lists, uint32_t node) {
    return (uint32_t)(lists.offsets[node + 1] - lists.offsets[node]);
}

/* Halves a search among `count` sorted nodes, without a branch. */
FORMULA const uint32_t *search_step(const uint32_t *nodes, uint32_t count, uint32_t node) {
    return nodes + (count / 2 & (0 - (uint32_t)(nodes[count / 2] <= node)));
}

FORMULA bool sorted_contains(const uint32_t *nodes, uint32_t count, uint32_t node) {
    if (count == 0) return false;
    for (; count > 1; count -= count / 2) nodes = search_step(nodes, count, node);
    return *nodes == node;
}

FORMULA bool has_arc(neighbour_lists lists, uint32_t source, uint32_t target) {
    return sorted_contains(lists.nodes + lists.offsets[source], neighbour_count(lists, source), target);
}

/* ---- `simple` and `skipgram`: slot k takes Philox block k of its sequence ---- */

/* Which sequence a step trains on: a fresh one, or one of a fixed sample, in a new order on each pass. */
FORMULA uint64_t sequence_of_step(shuffle fixed_sample, uint64_t seed, uint64_t step) {
    if (fixed_sample.count == 0) return step;
    return shuffle_at(fixed_sample, shuffle_key(seed, step / fixed_sample.count), step % fixed_sample.count);
}

/* Uniform over the ordered pairs that are no arc, found by counting past the source's neighbours. */
FORMULA node_pair draw_nonarc(const sampling_tables *tables, uint64_t source_bits, uint64_t target_bits) {
    uint32_t source = (uint32_t)alias_draw(tables->nonarc_sources, source_bits);
    const uint32_t *neighbours = tables->out.nodes + tables->out.offsets[source];
    uint32_t degree = neighbour_count(tables->out, source);
    uint32_t rank = (uint32_t)random_below(target_bits, tables->node_count - 1 - degree);
    uint32_t passed = 0;
    for (uint32_t end = degree; passed < end;) {
        uint32_t middle = passed + (end - passed) / 2;
        uint32_t strangers_below = neighbours[middle] - (neighbours[middle] > source) - middle;
        if (strangers_below <= rank)
            passed = middle + 1;
        else
            end = middle;
    }
    node_pair pair = {source, rank + passed + (rank + passed >= source)};
    return pair;
}

/* An arc with probability arc_chance / 2^32, and otherwise a pair that is none. Only positive arcs follow the
 * weights. */
FORMULA node_pair draw_noisy_pair(const sampling_tables *tables, bool is_positive, uint64_t arc_chance,
                                  random_block random) {
    uint64_t bits = join_words(random.word[0], random.word[1]);
    if (random.word[3] >= arc_chance)
        return draw_nonarc(tables, bits, join_words(random.word[2], random.word[3]));
    return arc_ends(tables,
                    is_positive ? alias_draw(tables->arcs, bits) : random_below(bits, tables->arcs.count));
}

FORMULA uint32_t draw_skipgram_negative(const sampling_tables *tables, random_block random) {
    return (uint32_t)alias_draw(tables->popular, join_words(random.word[0], random.word[1]));
}

/* ---- `auto`: slot k takes word k of its step, with word 0 as the low half ---- */

/* The negative slots, in this order; those from `two_hop_end` on come from the anchor's cache. */
typedef struct {
    uint32_t popular_end;
    uint32_t uniform_end;
    uint32_t two_hop_end;
    float popular_weight;
    float uniform_weight;
    bool favour_rare_targets;
} negative_mix;

FORMULA alias_table auto_arc_table(const sampling_tables *tables, const negative_mix *mix) {
    return mix->favour_rare_targets ? tables->late_arcs : tables->arcs;
}

/* Each pass visits every alias bucket once. From pass to pass a bucket's fraction moves on by the golden
 * ratio, so that weights are met far more evenly than by chance. */
FORMULA uint64_t auto_arc(const sampling_tables *tables, const negative_mix *mix, uint64_t pass,
                          uint64_t bucket) {
    const alias_table arcs = auto_arc_table(tables, mix);
    return arcs.entries ? alias_resolve(arcs, bucket, scramble(bucket) + pass * GOLDEN_STRIDE) : bucket;
}

/* A two-hop negative is another node with an arc to one of the anchor's targets. It takes two look-ups, which
 * a CPU overlaps with those of other samples. */
FORMULA uint32_t two_hop_via(const sampling_tables *tables, uint32_t anchor, uint64_t bits) {
    return tables->out
        .nodes[tables->out.offsets[anchor] + random_below(bits, neighbour_count(tables->out, anchor))];
}

FORMULA const uint32_t *two_hop_entry(const sampling_tables *tables, uint32_t anchor, uint32_t via,
                                      uint64_t bits) {
    const uint64_t unused_bits = bits * neighbour_count(tables->out, anchor);
    return tables->in.nodes + tables->in.offsets[via] +
           random_below(unused_bits, neighbour_count(tables->in, via));
}

/* For a slot before `two_hop_end`. */
FORMULA uint32_t auto_negative(const sampling_tables *tables, const negative_mix *mix, uint32_t slot,
                               uint32_t anchor, uint64_t bits) {
    if (slot < mix->popular_end) return (uint32_t)alias_draw(tables->popular, bits);
    if (slot < mix->uniform_end) return (uint32_t)random_below(bits, tables->node_count);
    return *two_hop_entry(tables, anchor, two_hop_via(tables, anchor, bits), bits);
}

/* A slot's weight in the loss, unless it is masked. */
FORMULA float auto_weight(const negative_mix *mix, uint32_t slot) {
    if (slot == 0 || slot >= mix->uniform_end) return 1.0f;
    return slot < mix->popular_end ? mix->popular_weight : mix->uniform_weight;
}

/* A negative that is the anchor or one of its targets gets weight 0. */
FORMULA bool auto_is_masked(const sampling_tables *tables, uint32_t anchor, uint32_t node) {
    return node == anchor || has_arc(tables->out, anchor, node);
}

/* An empty place of the cache holds the anchor, which is masked. */
FORMULA void empty_negative_cache(uint32_t *cache, uint32_t node_count, uint32_t places) {
    for (uint32_t node = 0; node < node_count; node++)
        for (uint32_t place = 0; place < places; place++) *cache++ = node;
}

typedef struct {
    uint32_t anchor, place, node;
} cache_change;

/* A sample's nearest drawn negative replaces the farthest cached one. Gives that one's place, or `count` if
 * all stay. `nodes` and `deltas` are those of the cached slots. */
FORMULA uint32_t place_to_cache(uint32_t count, const uint32_t *nodes, const float *deltas, uint32_t nearest,
                                float nearest_delta) {
    uint32_t farthest = 0;
    for (uint32_t place = 0; place < count; place++) {
        if (nodes[place] == nearest) return count;
        if (deltas[place] > deltas[farthest]) farthest = place;
    }
    return nearest_delta < deltas[farthest] ? farthest : count;
}

FORMULA void change_cache(uint32_t *cache, uint32_t places, cache_change change) {
    cache[(uint64_t)change.anchor * places + change.place] = change.node;
}

#endif
