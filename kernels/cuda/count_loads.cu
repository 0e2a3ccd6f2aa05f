// CountLoads: how many steps of each row will be in flight at once; see common/contention.h.
// Mapping: a thread for each counted sample.
// Traffic: the sample's look-ups, and an atomic addition for each of its rows. No row is read.
// Races:   none but the order of the additions.
#include "common/contention.h"
#include "cuda/lanes.cuh"
#include "cuda/launchers.h"

namespace {

constexpr uint32_t kBlockThreads = 128;

__global__ void CountLoads(const train_job job, const train_range range, const cuda_train_state state) {
    const uint32_t sample = blockIdx.x * kBlockThreads + threadIdx.x;
    if (sample >= range.count) return;
    const uint64_t step = counted_step(&job, range.first, sample);
    const node_pair first = draw_first_pair(&job, &range.mix, step);
    float largest = 0.0f;
    for (uint32_t slot = 0; slot < job.slots; slot++) {
        const node_pair pair =
            slot ? draw_later_pair(&job, &range.mix, state.negative_cache, step, first.source, slot) : first;
        const float load = slot_load(&job, &range.mix, slot);
        largest = fmaxf(largest, load + atomicAdd(state.target_loads + pair.target, load));
        if (slot == 0 || job.sampler == GEMBED_SAMPLER_SIMPLE)
            largest = fmaxf(largest, load + atomicAdd(state.loads + pair.source, load));
    }
    if (largest > CONTENDED_LOAD) atomicMax(&state.totals->has_hubs, 1U);
}

} // namespace

cudaError_t cuda_launch_count_loads(const train_job *job, const train_range *range,
                                    const cuda_train_state *state, uint32_t in_flight) {
    train_range counted = *range;
    counted.count = uint64_t{COUNTED_SAMPLES} * in_flight;
    const cudaLaunchConfig_t config =
        Blocks((uint32_t)((counted.count + kBlockThreads - 1) / kBlockThreads), kBlockThreads);
    return cudaLaunchKernelEx(&config, CountLoads, *job, counted, *state);
}
