/* The parts form blocks, with as many in each as there are ranks. One block stays while the others pass by,
 * and the last to pass is the next to stay. So a lone rank swaps one part a round, which is the least
 * possible. */
#include "methods/sgd/partition/rounds.h"

#include <string.h>

#include "base/memory.h"
#include "gembed/cluster.h"

enum { NOBODY = GEMBED_MAX_RANKS };

/* Each part of one block meets each of the other. */
static part_pair *cross_blocks(uint32_t staying, uint32_t passing, uint32_t ranks, part_pair *pairs) {
    for (uint32_t shift = 0; shift < ranks; shift++)
        for (uint32_t i = 0; i < ranks; i++)
            *pairs++ = (part_pair){{staying * ranks + i, passing * ranks + (i + shift) % ranks}};
    return pairs;
}

/* A round-robin tournament among the parts of two blocks, in which those of one block meet each other too. */
static part_pair *mix_blocks(uint32_t first_part, uint32_t ranks, part_pair *pairs) {
    const uint32_t circle = 2 * ranks - 1;
    for (uint32_t turn = 0; turn < circle; turn++) {
        *pairs++ = (part_pair){{first_part + circle, first_part + turn}};
        for (uint32_t i = 1; i < ranks; i++)
            *pairs++ =
                (part_pair){{first_part + (turn + i) % circle, first_part + (turn + circle - i) % circle}};
    }
    return pairs;
}

typedef struct {
    const part_pair *before;
    part_pair open[GEMBED_MAX_RANKS];
    part_pair *chosen;
    uint32_t pair_with[MAX_PARTS], holder[MAX_PARTS]; /* NOBODY for a part that is out */
    bool taken[GEMBED_MAX_RANKS], served[GEMBED_MAX_RANKS];
} matching;

static bool is_open(const matching *m, uint32_t part) {
    return m->pair_with[part] != NOBODY && !m->taken[m->pair_with[part]];
}

/* Whoever held the part that a rank takes on has one choice left, so it goes next. */
static void follow_chain(matching *m, uint32_t rank) {
    while (rank != NOBODY && !m->served[rank]) {
        const uint32_t *held = m->before[rank].part, kept = is_open(m, held[0]) ? held[0] : held[1];
        if (!is_open(m, kept)) return;
        const uint32_t *pair = m->open[m->pair_with[kept]].part, other = pair[0] ^ pair[1] ^ kept;
        m->chosen[rank] = (part_pair){{kept, other}};
        m->served[rank] = m->taken[m->pair_with[kept]] = true;
        rank = m->holder[other];
    }
}

/* Assigns a round's pairs to the ranks so that as many as possible keep a part. */
static void match_round(const part_pair *before, part_pair *pairs, uint32_t parts, uint32_t ranks) {
    matching m;
    m.before = before;
    m.chosen = pairs;
    for (uint32_t part = 0; part < parts; part++) m.pair_with[part] = m.holder[part] = NOBODY;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        m.open[rank] = pairs[rank];
        m.taken[rank] = m.served[rank] = false;
        for (uint32_t side = 0; side < 2; side++)
            m.pair_with[pairs[rank].part[side]] = m.holder[before[rank].part[side]] = rank;
    }
    for (uint32_t rank = 0; rank < ranks; rank++)
        if (is_open(&m, before[rank].part[0]) != is_open(&m, before[rank].part[1])) follow_chain(&m, rank);
    for (uint32_t rank = 0; rank < ranks; rank++) follow_chain(&m, rank);
    for (uint32_t rank = 0, left = 0; rank < ranks; rank++) {
        if (m.served[rank]) continue;
        while (left + 1 < ranks && m.taken[left]) left++;
        pairs[rank] = m.open[left];
        m.taken[left] = true;
    }
}

part_pair *rounds_of(uint32_t parts, uint32_t ranks) {
    const uint32_t blocks = parts / ranks, rounds = round_count(parts, ranks);
    part_pair *pairs = allocate_zeroed((size_t)rounds * ranks, sizeof *pairs), *next = pairs;
    if (!pairs) return NULL;
    for (uint32_t end = blocks; end > 1; end--) {
        const uint32_t staying = end % blocks;
        for (uint32_t passing = 1; passing < end; passing++)
            next = staying / 2 == passing / 2 ? mix_blocks(staying / 2 * 2 * ranks, ranks, next)
                                              : cross_blocks(staying, passing, ranks, next);
    }
    for (size_t round = 1; round < rounds; round++)
        match_round(pairs + (round - 1) * ranks, pairs + round * ranks, parts, ranks);
    return pairs;
}
