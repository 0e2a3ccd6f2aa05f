// What the training kernels share: their arguments, which samples a group of lanes takes, and their totals.
#ifndef GEMBED_CUDA_TRAIN_LAUNCH_CUH
#define GEMBED_CUDA_TRAIN_LAUNCH_CUH

#include <type_traits>

#include "cuda/lanes.cuh"
#include "cuda/launchers.h"

// Small, so that few samples in flight still reach every multiprocessor.
constexpr uint32_t kBlockThreads = 64;

struct TrainArguments {
    train_job job;
    train_range range;
    cuda_train_state state;
    uint32_t groups; // each has one sample in flight
    uint32_t group_size;
};

struct Layout {
    void (*kernel)(TrainArguments);
    uint32_t group_size;
    uint32_t block_threads;
    size_t shared_bytes;
};

Layout GeneralLayout(const train_job &job);
Layout TripleLayout(const train_job &job);
Layout Bf16Layout(const train_job &job); // the host has refused the jobs that it lacks

// Without a kernel where there is none for the job.
Layout AutoLayout(const train_job &job);
Layout SkipgramLayout(const train_job &job);

// Calls `layout` with one of the spaces that have kernels of their own, as a type.
template <typename Choose>
Layout InSpace(gembed_space space, Choose layout) {
#define LAYOUT_IN(kSpace)                                                                                    \
    if (space == (kSpace)) return layout(std::integral_constant<gembed_space, kSpace>());
    EACH_KERNEL_SPACE(LAYOUT_IN)
    return {};
}

// A copy of the job in which what a specialised kernel may assume is constant, so that the formulas lose
// their branches on it. The other members are still read from the kernel's arguments.
DEVICE train_job Specialise(train_job job, gembed_sampler sampler) {
    job.sampler = sampler;
    job.positives = 1;
    job.sync_batch = 0;
    return job;
}

// Samples that share their negatives go to one group, which keeps those rows at hand and does not race with
// itself. In a synchronous batch they could not race, and there are too few of them to leave groups idle.
DEVICE uint32_t SamplesInARun(const train_job &job) {
    return job.sync_batch ? 1 : job.shared_negatives;
}

// How far a group moves on in `turns` samples from its `taken`-th. Only the low bits of that count.
DEVICE uint64_t StepsAhead(const train_job &job, uint32_t groups, uint32_t taken, uint32_t turns) {
    const uint32_t run = SamplesInARun(job);
    const uint32_t skipped = ((taken & (run - 1)) + turns) & ~(run - 1);
    return turns + (uint64_t)skipped * (groups - 1);
}

// Of one launch.
struct Totals {
    float loss = 0.0f;    // this lane's share
    uint32_t written = 0; // by the whole group

    DEVICE void HandIn(const cuda_train_state &state, const LaneGroup &group) const {
        const float sum = group.Sum(loss);
        if (group.lane != 0) return;
        atomicAdd(&state.totals->loss, (double)sum);
        atomicAdd(&state.totals->rows_written, (unsigned long long)written);
    }
};

#endif
