// A lane's share of the work in a bilinear space. Its coefficients do not change during a launch, so they are
// read through L1. The pulls on its weights stay in registers until the launch ends, but for the widest rows,
// which leave none.
#ifndef GEMBED_CUDA_TRAIN_BILINEAR_CUH
#define GEMBED_CUDA_TRAIN_BILINEAR_CUH

#include "common/bilinear.h"
#include "cuda/lanes.cuh"
#include "cuda/launchers.h"

template <uint32_t kLanes, uint32_t kQuads>
class BilinearWork {
public:
    using Row = RowShare<kLanes, kQuads>;

    DEVICE BilinearWork(const train_job &job, const cuda_train_state &state) : job_(job), state_(state) {}

    DEVICE float MeasureShare(const Row &x, const Row &y) const {
        float measure = 0.0f;
        ForEach([&](uint32_t i, float weight, float bias) {
            measure += bilinear_term(weight, bias, x.value[i], y.value[i]);
        });
        return measure;
    }

    // The sum of several transformed rows, from their weighted sum and the sum of those weights.
    DEVICE Row TransformedSum(Row sum, float total) const {
        ForEach([&](uint32_t i, float weight, float bias) {
            sum.value[i] = bilinear_transform(weight, total * bias, sum.value[i]);
        });
        return sum;
    }

    DEVICE void PullWeights(float strength, const Row &x, const Row &y) {
        if (!state_.weight_pulls) return;
#pragma unroll
        for (uint32_t i = 0; i < Row::kCount; i++) {
            const float pull = bilinear_weight_pull(strength, x.value[i], y.value[i]);
            if (kKeepsPulls)
                pulls_.value[i] += pull;
            else
                HandIn(i, pull);
        }
    }

    DEVICE void HandInPulls(const LaneGroup &group) {
        if (!kKeepsPulls || !state_.weight_pulls) return;
        group.SumEach(pulls_.value, kLanes, group.size);
#pragma unroll
        for (uint32_t i = 0; i < Row::kCount; i++)
            if (group.lane < kLanes) HandIn(i, pulls_.value[i]);
    }

private:
    static constexpr bool kKeepsPulls = kQuads <= 4;

    DEVICE void HandIn(uint32_t i, float pull) const {
        const uint32_t coordinate = 4 * QuadAt(i) + i % 4;
        if (coordinate < job_.width) atomicAdd(state_.weight_pulls + coordinate, fixed_of(pull));
    }

    DEVICE uint32_t QuadAt(uint32_t i) const {
        return i / 4 * kLanes + threadIdx.x % kLanes;
    }

    // Passes over the padding, where rows are 0 and stay so.
    template <typename Visit>
    DEVICE void ForEach(Visit visit) const {
#pragma unroll
        for (uint32_t i = 0; i < Row::kCount; i += 4) {
            if (4 * QuadAt(i) >= job_.width) continue;
            const float4 weights = __ldg((const float4 *)state_.coefficients + QuadAt(i)),
                         biases = __ldg((const float4 *)(state_.coefficients + state_.stride) + QuadAt(i));
            visit(i, weights.x, biases.x);
            visit(i + 1, weights.y, biases.y);
            visit(i + 2, weights.z, biases.z);
            visit(i + 3, weights.w, biases.w);
        }
    }

    const train_job &job_;
    const cuda_train_state &state_;
    Row pulls_ = {};
};

#endif
