#include "tools/generate/distributions.h"

#include <math.h>

enum { KEY_NUMBERING, KEY_EDGES, KEY_FIRST_SOURCES };

/* Each edge has a SplitMix64 stream of its own. */
static uint64_t stream_of(uint64_t key, uint64_t edge) {
    return scramble(key + edge * GOLDEN_STRIDE);
}

static uint64_t next_bits(uint64_t *stream) {
    return scramble(*stream += GOLDEN_STRIDE);
}

static uint64_t in_32_bits(double chance) {
    return (uint64_t)llround(0x1p32 * chance);
}

rmat_distribution rmat_distribution_of(uint32_t nodes, double a, double b, double c, uint64_t seed) {
    return (rmat_distribution){.nodes = shuffle_of(nodes),
                               .numbering_key = shuffle_key(seed, KEY_NUMBERING),
                               .edge_key = shuffle_key(seed, KEY_EDGES),
                               .quadrant_ends = {in_32_bits(a), in_32_bits(a + b), in_32_bits(a + b + c)}};
}

typedef struct {
    uint64_t first, count;
} place_run;

/* The first half gets the odd place, so any number of nodes works. A branch here would be a coin toss. */
static void halve(place_run *run, bool take_second) {
    const uint64_t second = run->count / 2, first = run->count - second;
    const uint64_t moves = 0 - (uint64_t)(take_second & (second > 0));
    run->first += first & moves;
    run->count = first - (run->count & 1 & moves);
}

edge_ends rmat_edge(const void *distribution, uint64_t edge) {
    const rmat_distribution *self = distribution;
    const uint64_t *ends = self->quadrant_ends;
    uint64_t stream = stream_of(self->edge_key, edge), bits = 0;
    place_run rows = {0, self->nodes.count}, columns = rows;
    for (uint32_t level = 0; level < self->nodes.bits; level++) {
        bits = level % 2 == 0 ? next_bits(&stream) : bits >> 32;
        const uint32_t word = (uint32_t)bits;
        halve(&rows, word >= ends[1]);
        halve(&columns, (word >= ends[0]) ^ (word >= ends[1]) ^ (word >= ends[2]));
    }
    return (edge_ends){(uint32_t)shuffle_at(self->nodes, self->numbering_key, rows.first),
                       (uint32_t)shuffle_at(self->nodes, self->numbering_key, columns.first)};
}

sbm_distribution sbm_distribution_of(uint32_t nodes, uint32_t blocks, double mixing, uint64_t seed) {
    return (sbm_distribution){.nodes = shuffle_of(nodes),
                              .numbering_key = shuffle_key(seed, KEY_NUMBERING),
                              .edge_key = shuffle_key(seed, KEY_EDGES),
                              .first_sources_key = shuffle_key(seed, KEY_FIRST_SOURCES),
                              .mixing = in_32_bits(mixing),
                              .blocks = blocks};
}

static uint64_t block_start(const sbm_distribution *self, uint64_t block) {
    return block * self->nodes.count / self->blocks;
}

static uint64_t block_at(const sbm_distribution *self, uint64_t place) {
    return ((place + 1) * self->blocks - 1) / self->nodes.count;
}

/* Uniform over the places of `within` that are not in `hole`. */
static uint64_t place_outside(place_run within, place_run hole, uint64_t bits) {
    const uint64_t place = within.first + random_below(bits, within.count - hole.count);
    return place < hole.first ? place : place + hole.count;
}

edge_ends sbm_edge(const void *distribution, uint64_t edge) {
    const sbm_distribution *self = distribution;
    const place_run all = {0, self->nodes.count};
    uint64_t stream = stream_of(self->edge_key, edge);
    const uint64_t source = edge < all.count ? shuffle_at(self->nodes, self->first_sources_key, edge)
                                             : random_below(next_bits(&stream), all.count);
    const uint64_t block = block_at(self, source), start = block_start(self, block);
    const place_run own = {start, block_start(self, block + 1) - start};
    const bool leaves = next_bits(&stream) >> 32 < self->mixing;
    const uint64_t target = leaves ? place_outside(all, own, next_bits(&stream))
                                   : place_outside(own, (place_run){source, 1}, next_bits(&stream));
    return (edge_ends){(uint32_t)shuffle_at(self->nodes, self->numbering_key, source),
                       (uint32_t)shuffle_at(self->nodes, self->numbering_key, target)};
}

edge_ends sbm_label(const void *distribution, uint64_t place) {
    const sbm_distribution *self = distribution;
    return (edge_ends){(uint32_t)shuffle_at(self->nodes, self->numbering_key, place),
                       (uint32_t)block_at(self, place)};
}
