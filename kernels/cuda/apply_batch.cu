// ApplyBatch: moves each row by the sum of its steps in the synchronous batch, and empties the table of sums.
// Mapping: a group of 4 to 32 lanes for every four places of the table, most of which are empty. It takes
//          them in turn, and lane i takes coordinates i, i + size, ...
// Traffic: a word for each place. A place in use has its sums and its row read three times, twice from cache,
//          and written once.
// Races:   none: a row has one place.
#include "common/spaces.h"
#include "cuda/step_sums.cuh"

namespace {

constexpr uint32_t kBlockThreads = 128, kMinGroupSize = 4;

DEVICE void TakeSum(const train_job &job, uint32_t stride, const LaneGroup &group, const fixed_point *sums,
                    float damping, float kept, float *row) {
    const gembed_space space = kernel_space(job.space);
    const auto tangent = [&](uint32_t i) { return damping * float_of(sums[SumIndex(stride, i)]); };
    float squares = 0.0f;
    for (uint32_t i = group.lane; i < job.width; i += group.size) squares += tangent(i) * tangent(i);
    const row_change step = space_limited_step(space, kept * row[0], tangent(0), group.Sum(squares));
    const auto moved = [&](uint32_t i) { return kept * row[i] + step.factor * tangent(i); };
    squares = 0.0f;
    for (uint32_t i = group.lane; i < job.width; i += group.size) squares += i ? moved(i) * moved(i) : 0.0f;
    const row_change projected = space_project(space, job.limit, step.head, group.Sum(squares));
    group.Sync(); // every lane has read the head
    for (uint32_t i = group.lane; i < job.width; i += group.size)
        row[i] = i ? projected.factor * moved(i) : projected.head;
}

DEVICE void ApplyPlace(const train_job &job, const cuda_train_state &state, const LaneGroup &group,
                       uint32_t place, uint32_t row) {
    const uint32_t node = row & ~CONTEXT_ROW;
    fixed_point *sums = SumsAt(state, place);
    const fixed_point *extras = sums + state.stride;
    const uint32_t steps = (uint32_t)extras[kStepCount];
    const float damping = sync_batch_damping(&job, steps), decay = damping * float_of(extras[kDecay]);
    if (state.biases && group.lane == 0) state.biases[node] += decay;
    if (steps > 0)
        TakeSum(job, state.stride, group, sums, damping, state.biases ? 1.0f : kept_after(decay),
                (row & CONTEXT_ROW ? state.target_rows : state.rows) + (size_t)node * state.stride);
    static_assert(MAX_CACHED_NEGATIVES <= kMinGroupSize, "a lane for each entry");
    if (group.lane < job.cached_negatives && extras[kCacheChanges + group.lane])
        change_cache(state.negative_cache, job.cached_negatives,
                     {node, group.lane, (uint32_t)extras[kCacheChanges + group.lane]});
    group.Sync(); // every lane has read the place
    for (uint32_t i = group.lane; i < state.stride + kSumExtras; i += group.size) sums[i] = 0;
}

__global__ void ApplyBatch(const train_job job, const cuda_train_state state, uint32_t group_size) {
    const LaneGroup group(group_size);
    const uint32_t first =
        (blockIdx.x * (kBlockThreads / group_size) + threadIdx.x / group_size) * kMinGroupSize;
    const bool looks = group.lane < kMinGroupSize && first + group.lane < state.sums.places;
    const uint32_t held = looks ? state.sums.rows[first + group.lane] : 0;
    if (held) state.sums.rows[first + group.lane] = 0;
    for (uint32_t used = group.Ballot(held != 0); used; used &= used - 1) {
        const uint32_t lane = (uint32_t)__ffs((int)used) - 1;
        ApplyPlace(job, state, group, first + lane, group.From(lane, held) - 1);
    }
}

} // namespace

cudaError_t cuda_launch_apply(const train_job *job, const cuda_train_state *state) {
    uint32_t group_size = kMinGroupSize;
    while (group_size < kWarpSize && 4 * group_size < job->width) group_size *= 2;
    const uint32_t places_per_block = kBlockThreads / group_size * kMinGroupSize;
    const cudaLaunchConfig_t config =
        Blocks((state->sums.places + places_per_block - 1) / places_per_block, kBlockThreads);
    return cudaLaunchKernelEx(&config, ApplyBatch, *job, *state, group_size);
}
