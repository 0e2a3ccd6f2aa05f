// A team works along one row. Here it is a warp; cpu/team.h has the same calls for the lanes of a vector.
#ifndef GEMBED_CUDA_TEAM_CUH
#define GEMBED_CUDA_TEAM_CUH

#include "common/samplers.h"
#include "cuda/lanes.cuh"

#define STAGE static DEVICE

constexpr uint32_t TEAM_LANES = kWarpSize;

typedef uint32_t words;

STAGE uint32_t team_start() {
    return threadIdx.x % kWarpSize;
}

STAGE void team_sync() {
    LaneGroup(kWarpSize).Sync();
}

STAGE void team_prefetch(const float *) {} // other warps fill the wait

STAGE uint32_t team_first(uint32_t value) {
    return LaneGroup(kWarpSize).From(0, value);
}

STAGE float team_sum(real value) {
    return LaneGroup(kWarpSize).Sum(value);
}

STAGE float team_min(real value) {
    return LaneGroup(kWarpSize).Min(value);
}

STAGE uint32_t team_bits(real_mask condition) {
    return LaneGroup(kWarpSize).Ballot(condition);
}

STAGE uint32_t lowest_bit(uint32_t bits) {
    return (uint32_t)__ffs((int)bits) - 1;
}

STAGE words places_from(uint32_t place) {
    return place;
}

STAGE words words_at(const uint32_t *first) {
    return *first;
}

STAGE real real_at(const float *first) {
    return *first;
}

STAGE void real_put(float *first, real value) {
    *first = value;
}

STAGE void real_put_some(float *first, real value, uint32_t) {
    *first = value;
}

STAGE real_mask are_among(words node, const uint32_t *sorted, uint32_t count) {
    return sorted_contains(sorted, count, node);
}

#endif
