// The sums of a synchronous batch's steps: a hash table from rows to fixed-point numbers. Which place a row
// gets depends on timing, and nothing else does.
#ifndef GEMBED_CUDA_STEP_SUMS_CUH
#define GEMBED_CUDA_STEP_SUMS_CUH

#include "cuda/lanes.cuh"
#include "cuda/launchers.h"

// A place holds a tangent vector, and then these. With relations, the step of the bias stands for the decay.
enum : uint32_t { kStepCount, kDecay, kCacheChanges, kSumExtras = STEP_SUM_EXTRAS };
static_assert(kCacheChanges + uint32_t{MAX_CACHED_NEGATIVES} <= kSumExtras, "there is room for each entry");

// Lanes hold float4s, so this order lets neighbouring lanes add to neighbouring sums.
DEVICE uint32_t SumIndex(uint32_t stride, uint32_t coordinate) {
    return coordinate % 4 * (stride / 4) + coordinate / 4;
}

// Finds or claims the row's place. There are more places than a synchronous batch has rows.
DEVICE uint32_t PlaceOf(const cuda_step_sums &table, uint32_t row) {
    uint32_t place = row_place(row, table.places);
    for (uint32_t held; (held = atomicCAS(table.rows + place, 0, row + 1)) != 0 && held != row + 1;)
        place = place + 1 < table.places ? place + 1 : 0;
    return place;
}

DEVICE fixed_point *SumsAt(const cuda_train_state &state, uint32_t place) {
    return state.sums.numbers + (size_t)place * (state.stride + kSumExtras);
}

// Of the changes to one entry, that of the synchronous batch's last sample is made.
DEVICE void ProposeChange(const cuda_train_state &state, cache_change change, uint32_t sample) {
    atomicMax(SumsAt(state, PlaceOf(state.sums, change.anchor)) + state.stride + kCacheChanges + change.place,
              (fixed_point)join_words(sample + 1, change.node));
}

template <uint32_t kLanes, uint32_t kQuads>
DEVICE void AddStep(const cuda_train_state &state, const LaneGroup &lanes, uint32_t width, uint32_t row,
                    const RowShare<kLanes, kQuads> &tangent, float decay) {
    const uint32_t place = lanes.lane == 0 ? PlaceOf(state.sums, row) : 0;
    fixed_point *sums = SumsAt(state, lanes.From(0, place));
#pragma unroll
    for (uint32_t i = 0; i < 4 * kQuads; i++) {
        const uint32_t coordinate = 4 * (i / 4 * kLanes + lanes.lane) + i % 4;
        if (coordinate < width)
            atomicAdd(sums + SumIndex(state.stride, coordinate), fixed_of(tangent.value[i]));
    }
    if (lanes.lane != 0) return;
    atomicAdd(sums + state.stride + kStepCount, 1ULL);
    if (decay != 0.0f) atomicAdd(sums + state.stride + kDecay, fixed_of(decay));
}

#endif
