// MoveMaps: each map that was pulled in a period takes its step, and its sums are emptied.
// Mapping: a block for each map that may move; a thread for each of its numbers, in turns.
// Traffic: a count for each copy of the sums. A map in use has all its copies and its record read and
// written. Races:   none.
#include "cuda/step_sums.cuh"

namespace {

constexpr uint32_t kBlockThreads = 192; // a map of the usual width in one turn

__global__ void MoveMaps(const train_job job, const cuda_maps maps, uint64_t end) {
    const uint32_t map = job.relations.fixed_maps + blockIdx.x, stride = map_stride(job.width),
                   copies = maps.first_copies[map + 1] - maps.first_copies[map];
    const size_t apart = map_copy_numbers(job.width);
    fixed_point *sums = maps.sums + maps.first_copies[map] * apart, *counts = sums + map_numbers(job.width);
    float *record = maps.records + map * map_record_floats(job.width);
    fixed_point samples = 0;
    for (uint32_t copy = 0; copy < copies; copy++) samples += counts[copy * apart];
    const map_step step = map_step_of(&job, end, record);
    __syncthreads(); // every thread has read the counts and the masses
    if (samples == 0) return;
    for (uint32_t number = threadIdx.x; number < MAP_ROWS * job.width; number += kBlockThreads) {
        const uint32_t row = number / job.width, i = number % job.width;
        fixed_point *own = sums + (size_t)row * stride + SumIndex(stride, i), sum = 0;
        for (uint32_t copy = 0; copy < copies; copy++) sum += own[copy * apart];
        for (uint32_t copy = 0; copy < copies; copy++) own[copy * apart] = 0;
        map_step_number(&job, step, record, row, i, i < numbers_at_height(&job, row), float_of(sum));
    }
    for (uint32_t copy = threadIdx.x; copy < copies; copy += kBlockThreads) counts[copy * apart] = 0;
    if (threadIdx.x == 0) map_step_end(&job, step, record);
}

} // namespace

cudaError_t cuda_launch_move_maps(const train_job *job, const cuda_maps *maps, uint64_t end) {
    if (job->relations.fixed_maps == job->relations.maps) return cudaSuccess;
    const cudaLaunchConfig_t config = Blocks(job->relations.maps - job->relations.fixed_maps, kBlockThreads);
    return cudaLaunchKernelEx(&config, MoveMaps, *job, *maps, end);
}
