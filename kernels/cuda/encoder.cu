// The stages of encoder training, a kernel for each.
// Mapping: a thread or a warp for each item, as ENCODER_STAGES says. A warp's lanes stride along a row.
// Traffic: the batch's arrays once in each stage; for a sparse layer, the rows that the batch's features
// name. Races:   none, and no atomics: items write to different places, and every sum has a fixed order.
#include "cuda/row_lanes.cuh"

#include "common/encoder_pairs.h"
#include "cuda/launchers.h"

namespace {

constexpr uint32_t kBlockThreads = 128;
constexpr uint32_t kThreadsOfTHREAD = 1, kThreadsOfLANES = kWarpSize;

#define STAGE_KERNEL(name, member, worker)                                                                   \
    __global__ void __launch_bounds__(kBlockThreads, 4)                                                      \
        Run_##name(const decltype(encoder_stage::member) job, const uint32_t items) {                        \
        const size_t item = ((size_t)blockIdx.x * blockDim.x + threadIdx.x) / kThreadsOf##worker;            \
        if (item < items) name(&job, (uint32_t)item);                                                        \
    }
ENCODER_STAGES(STAGE_KERNEL)

template <typename Job>
cudaError_t Launch(void (*kernel)(Job, uint32_t), const Job &job, uint32_t items, uint32_t threads_each) {
    const uint32_t items_per_block = kBlockThreads / threads_each;
    const cudaLaunchConfig_t config = Blocks((items + items_per_block - 1) / items_per_block, kBlockThreads);
    return cudaLaunchKernelEx(&config, kernel, job, items);
}

} // namespace

#define LAUNCH_STAGE(name, member, worker)                                                                   \
    case STAGE_##name:                                                                                       \
        return Launch(Run_##name, stage->member, stage->items, kThreadsOf##worker);

cudaError_t cuda_launch_stage(const encoder_stage *stage) {
    switch (stage->kind) { ENCODER_STAGES(LAUNCH_STAGE) }
    return cudaErrorInvalidValue;
}
