// The lanes that work along one row. Here they are a warp; cpu/row_lanes.h has the same calls for the lanes
// of a vector.
#ifndef GEMBED_CUDA_ROW_LANES_CUH
#define GEMBED_CUDA_ROW_LANES_CUH

#include "common/samplers.h"
#include "cuda/lanes.cuh"

#define STAGE static DEVICE

constexpr uint32_t LANES_IN_A_ROW = kWarpSize;

typedef uint32_t words;

STAGE uint32_t lanes_start() {
    return threadIdx.x % kWarpSize;
}

STAGE void lanes_sync() {
    LaneGroup(kWarpSize).Sync();
}

STAGE void lanes_prefetch(const float *) {} // other warps fill the wait

STAGE uint32_t lanes_first(uint32_t value) {
    return LaneGroup(kWarpSize).From(0, value);
}

STAGE float row_sum(real value) {
    return LaneGroup(kWarpSize).Sum(value);
}

STAGE float row_min(real value) {
    return LaneGroup(kWarpSize).Min(value);
}

STAGE uint32_t lanes_bits(real_mask condition) {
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
