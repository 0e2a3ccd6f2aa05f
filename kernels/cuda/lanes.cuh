// Groups of neighbouring lanes that work together, and rows spread over their registers.
#ifndef GEMBED_CUDA_LANES_CUH
#define GEMBED_CUDA_LANES_CUH

#include <cuda_runtime.h>

#include "common/real.h"

#define DEVICE __device__ __forceinline__

constexpr uint32_t kWarpSize = 32;
constexpr uint32_t kSectorFloats = 8; // the GPU moves memory in aligned runs of 32 bytes

inline cudaLaunchConfig_t Blocks(uint32_t count, uint32_t threads) {
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(count);
    config.blockDim = dim3(threads);
    return config;
}

enum class Together { kGroup, kWarp };

// An aligned run of 1, 2, 4, ... or 32 lanes of a warp. All of them must make each call together. Where the
// whole warp does, the compiler need not guard each shuffle.
struct LaneGroup {
    uint32_t size;
    uint32_t lane;  // this thread's place in the group
    uint32_t first; // the group's place in the warp
    uint32_t mask;

    DEVICE explicit LaneGroup(uint32_t lanes, Together together = Together::kGroup)
        : size(lanes), lane(threadIdx.x & (lanes - 1)), first(threadIdx.x % kWarpSize - lane),
          mask(together == Together::kWarp ? UINT32_MAX : UINT32_MAX >> (kWarpSize - lanes) << first) {}

    // Also orders the group's reads and writes of memory.
    DEVICE void Sync() const {
        __syncwarp(mask);
    }

    DEVICE uint32_t Ballot(bool condition) const {
        return OwnBits(__ballot_sync(mask, condition));
    }

    // The group's part of a bit for each lane of the warp.
    DEVICE uint32_t OwnBits(uint32_t bits) const {
        return bits >> first & UINT32_MAX >> (kWarpSize - size);
    }

    template <typename T>
    DEVICE T From(uint32_t source, T value) const {
        return size == 1 ? value : __shfl_sync(mask, value, (int)source, (int)size);
    }

    // Sums each value over the lanes whose numbers differ only in the bits from `from` up to `end`. The
    // values go through each round together, so that their shuffles overlap.
    template <typename T, uint32_t kCount>
    DEVICE void SumEach(T (&values)[kCount], uint32_t from, uint32_t end) const {
#pragma unroll
        for (uint32_t step = 1; step < kWarpSize; step *= 2) {
            if (step < from || step >= end) continue;
#pragma unroll
            for (uint32_t i = 0; i < kCount; i++) values[i] += __shfl_xor_sync(mask, values[i], (int)step);
        }
    }

    // Sums values over the lanes as SumEach does, but shares the results out: each round halves the kCount
    // values of a lane, until kKept are left. A lane gets the run that its low bits name.
    template <uint32_t kKept, uint32_t kCount>
    DEVICE void SumAndScatter(const float (&values)[kCount], float (&sums)[kKept]) const {
        Scatter(values, sums);
        SumEach(sums, kCount / kKept, size);
    }

    DEVICE float Sum(float value) const {
        float values[1] = {value};
        SumEach(values, 1, size);
        return values[0];
    }

    DEVICE float Min(float value) const {
#pragma unroll
        for (uint32_t step = 1; step < kWarpSize; step *= 2)
            if (step < size) value = fminf(value, __shfl_xor_sync(mask, value, (int)step));
        return value;
    }

private:
    template <uint32_t kKept, uint32_t kCount>
    DEVICE void Scatter(const float (&values)[kCount], float (&sums)[kKept]) const {
        constexpr uint32_t kHalf = kCount / 2, kStep = kHalf / kKept;
        const bool upper = lane & kStep;
        float halves[kHalf];
#pragma unroll
        for (uint32_t i = 0; i < kHalf; i++) {
            const float low = values[i], high = values[kHalf + i];
            halves[i] = (upper ? high : low) + __shfl_xor_sync(mask, upper ? low : high, kStep);
            if constexpr (kHalf == kKept) sums[i] = halves[i];
        }
        if constexpr (kHalf > kKept) Scatter(halves, sums);
    }
};

// A lane's share of a row: of the row's float4s, lane i of kLanes holds i, i + kLanes, ... Every loop over it
// is unrolled, so that it stays in registers.
template <uint32_t kLanes, uint32_t kQuads>
struct RowShare {
    static constexpr uint32_t kCount = 4 * kQuads;
    float value[kCount];

    // These take the address of the lane's first float4. Loads go through L2 alone: other multiprocessors
    // write these rows, and L1 would keep stale copies.
    DEVICE void Load(const float4 *first, uint32_t quads, uint32_t lane) {
#pragma unroll
        for (uint32_t i = 0; i < kCount; i += 4) {
            const uint32_t skipped = i / 4 * kLanes;
            const float4 four = skipped + lane < quads ? __ldcg(first + skipped) : make_float4(0, 0, 0, 0);
            value[i] = four.x;
            value[i + 1] = four.y;
            value[i + 2] = four.z;
            value[i + 3] = four.w;
        }
    }

    DEVICE void Store(float4 *first, uint32_t quads, uint32_t lane) const {
#pragma unroll
        for (uint32_t i = 0; i < kCount; i += 4) {
            const uint32_t skipped = i / 4 * kLanes;
            if (skipped + lane < quads)
                __stcg(first + skipped, make_float4(value[i], value[i + 1], value[i + 2], value[i + 3]));
        }
    }

    // Each number is added atomically, in L2, and nothing waits for it.
    DEVICE void AddTo(float4 *first, uint32_t quads, uint32_t lane) const {
#pragma unroll
        for (uint32_t i = 0; i < kCount; i += 4) {
            const uint32_t skipped = i / 4 * kLanes;
            if (skipped + lane >= quads) continue;
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
            atomicAdd(first + skipped, make_float4(value[i], value[i + 1], value[i + 2], value[i + 3]));
#else
#pragma unroll
            for (uint32_t k = 0; k < 4; k++) atomicAdd((float *)(first + skipped) + k, value[i + k]);
#endif
        }
    }
};

// In bytes, so that one wide multiply-add gives it.
template <typename T>
DEVICE T *RowAt(T *table, uint32_t node, uint32_t stride) {
    // NOLINTNEXTLINE(bugprone-implicit-widening-of-multiplication-result): one 32-bit product
    return (T *)((const char *)table + (size_t)node * (stride * uint32_t{sizeof(float)}));
}

// Starts the sector on its way to L2.
DEVICE void Prefetch([[maybe_unused]] const void *address) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(address)));
#endif
}

#endif
