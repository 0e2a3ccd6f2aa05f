#include "links/walks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

bool walk_ends_allocate(walk_ends *ends, uint32_t nodes, uint64_t max_arcs) {
    const size_t room = max_arcs < nodes ? max_arcs + 1 : nodes;
    *ends =
        (walk_ends){.nodes = allocate(room, sizeof *ends->nodes), .sums = allocate(room, sizeof *ends->sums)};
    return ends->nodes && ends->sums;
}

void walk_ends_free(walk_ends *ends) {
    free(ends->nodes);
    free(ends->sums);
    *ends = (walk_ends){0};
}

void walks_begin(const adjacency *arcs, uint32_t query, uint64_t max_arcs, walk_ends *to) {
    const uint32_t degree = adjacency_degree(arcs, query);
    to->query = query;
    to->query_degree = degree;
    to->steps = 1;
    to->count = degree < max_arcs ? degree : (uint32_t)max_arcs;
    for (uint32_t i = 0; i < to->count; i++) {
        to->nodes[i] = arcs->targets[arcs->offsets[query] + (uint64_t)i * degree / to->count];
        to->sums[i] = (walk_sums){{1, 1, 1, 1}};
    }
}

/* What each arc of an end carries on. */
static walk_sums carried(const walk_ends *from, const walk_sums *held, float degree) {
    const float inverse = 1 / degree, root = sqrtf(inverse);
    if (from->steps == 1) return (walk_sums){{1, 1 / logf(fmaxf(degree, 2)), inverse, root}};
    const float cosine = held->by[BY_COUNT] * root / sqrtf((float)from->query_degree);
    const float by_root = held->by[BY_ROOT] * root;
    if (from->steps > 2) return (walk_sums){{0, 0, held->by[BY_DEGREE] * inverse, by_root}};
    return (walk_sums){{cosine * cosine * cosine, by_root * by_root, held->by[BY_DEGREE] * inverse, by_root}};
}

/* 0 for an end that is not followed at all. */
static uint32_t arcs_of(const adjacency *arcs, const walk_ends *from, uint32_t end, uint64_t max_arcs) {
    const uint32_t degree = adjacency_degree(arcs, from->nodes[end]);
    return from->nodes[end] == from->query || degree > max_arcs ? 0 : degree;
}

/* Ends are ordered by what one of their arcs carries, to within a factor of 1.2, which needs no sort. */
enum { LEVEL_SHIFT = 21, LEVELS = 1 << (31 - LEVEL_SHIFT) };

static uint32_t level_of(const walk_ends *from, uint32_t end, uint32_t degree) {
    const float share = from->sums[end].by[BY_DEGREE] / (float)degree;
    uint32_t bits = 0;
    memcpy(&bits, &share, sizeof bits);
    return bits >> LEVEL_SHIFT;
}

/* All ends above the level are followed, and those at it while `*spare` arcs last. */
static uint32_t lowest_level(const adjacency *arcs, const walk_ends *from, uint64_t max_arcs,
                             uint64_t *spare) {
    uint64_t by_level[LEVELS] = {0};
    for (uint32_t end = 0; end < from->count; end++) {
        const uint32_t degree = arcs_of(arcs, from, end, max_arcs);
        if (degree > 0) by_level[level_of(from, end, degree)] += degree;
    }
    uint32_t level = LEVELS - 1;
    for (*spare = max_arcs; level > 0 && by_level[level] <= *spare; level--) *spare -= by_level[level];
    return level;
}

static void spread(const uint32_t *targets, uint32_t count, walk_sums each, uint32_t *places, walk_ends *to) {
    uint32_t used = to->count;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t place = places[targets[i]];
        if (place > 0) {
#pragma omp simd
            for (int k = 0; k < WALK_WEIGHTS; k++) to->sums[place - 1].by[k] += each.by[k];
        } else {
            to->nodes[used] = targets[i];
            to->sums[used] = each;
            places[targets[i]] = ++used;
        }
    }
    to->count = used;
}

void walks_extend(const adjacency *arcs, const walk_ends *from, uint64_t max_arcs, uint32_t *places,
                  walk_ends *to) {
    uint64_t spare = 0;
    const uint32_t lowest = lowest_level(arcs, from, max_arcs, &spare);
    *to = (walk_ends){from->query, from->query_degree, from->steps + 1, 0, to->nodes, to->sums};
    for (uint32_t end = 0; end < from->count; end++) {
        const uint32_t degree = arcs_of(arcs, from, end, max_arcs);
        if (degree == 0) continue;
        const uint32_t level = level_of(from, end, degree);
        if (level < lowest || (level == lowest && degree > spare)) continue;
        if (level == lowest) spare -= degree;
        spread(arcs->targets + arcs->offsets[from->nodes[end]], degree,
               carried(from, &from->sums[end], (float)degree), places, to);
    }
    for (uint32_t end = 0; end < to->count; end++) places[to->nodes[end]] = 0;
}

/* The push method (Andersen, Chung and Lang 2006), with a threshold that falls while the arcs last. */
void walks_diffuse(const adjacency *arcs, uint32_t query, uint64_t max_arcs, uint32_t *places,
                   walk_ends *to) {
    enum { UNSENT = BY_COUNT, ROUNDS = 12 };
    const uint32_t query_degree = adjacency_degree(arcs, query);
    *to = (walk_ends){query, query_degree, 0, 0, to->nodes, to->sums};
    spread(&query, 1, (walk_sums){{[UNSENT] = (float)query_degree}}, places, to);
    float threshold = 1;
    for (int round = 0; round < ROUNDS && max_arcs > 0; round++, threshold /= 3)
        for (uint32_t end = 0; end < to->count; end++) {
            const float unsent = to->sums[end].by[UNSENT];
            if (unsent < threshold) continue;
            const uint32_t node = to->nodes[end], degree = adjacency_degree(arcs, node);
            if (degree == 0 || degree > max_arcs || unsent < threshold * (float)degree) continue;
            const float share = unsent / (2 * (float)degree);
            max_arcs -= degree;
            to->sums[end].by[UNSENT] = 0;
            spread(arcs->targets + arcs->offsets[node], degree,
                   (walk_sums){{[UNSENT] = share, [BY_DEGREE] = share}}, places, to);
        }
    for (uint32_t end = 0; end < to->count; end++) places[to->nodes[end]] = 0;
}
