// TrainSamples, the general kernel: draws, scores, steps and projects, as common/train_job.h lays it out.
// Mapping: a persistent grid of lane groups, each with one sample in flight. Up to 16 numbers a row, a lane
//          has a slot and holds whole rows; above that a row is spread over 8, 16 or 32 lanes as float4s.
// Traffic: every slot's row is read once. Those that move are read again, from L2, and written. Nothing else
//          goes through global memory but look-ups in the sampling tables. Offsets are 64-bit.
// Races:   as common/contention.h describes, so two runs agree in quality and not in bits. In a synchronous
//          batch, groups write no row, and add their steps to the sums that ApplyBatch takes.
#include "cuda/train_launch.cuh"
#include "cuda/train_rows.cuh"
#include "cuda/train_score.cuh"

namespace {

constexpr uint32_t kMaxQuads = 9; // for each lane: the sphere of dimension 1,024 has 1,025 numbers

// The blocks that a multiprocessor is to hold at least, which sets the registers that a thread may use.
constexpr int ResidentBlocks(gembed_space space, uint32_t quads) {
    if (space == BILINEAR_SPACES) return quads == 1 ? 10 : quads <= 4 ? 6 : 4;
    return quads == 1 ? 12 : quads <= 4 ? 8 : 4;
}

template <gembed_space kSpace, uint32_t kLanes, uint32_t kQuads, bool kAnchored>
__global__ void __launch_bounds__(kBlockThreads, ResidentBlocks(kSpace, kQuads))
    TrainSamples(const TrainArguments arguments) {
    const train_job &job = arguments.job;
    const train_range &range = arguments.range;
    const LaneGroup group(kLanes == kWarpSize ? kWarpSize : arguments.group_size);
    const uint32_t group_number = (blockIdx.x * blockDim.x + threadIdx.x) / group.size;
    if (group_number >= arguments.groups) return;
    const Sample sample = SampleOf(job, group);
    const bool tuned = kAnchored && job.sampler == GEMBED_SAMPLER_AUTO;
    Totals totals;
    BilinearWork<kLanes, kQuads> coefficients(job, arguments.state);
    const Loads loads(job, arguments);
    Opening ahead;
    uint32_t taken = 0; // it may wrap round: only its low bits count
    for (uint64_t done = (uint64_t)group_number * SamplesInARun(job); done < range.count;
         done += StepsAhead(job, arguments.groups, taken++, 1)) {
        const uint64_t step = range.first + done;
        uint32_t chance = 0;
        if (kAnchored) {
            const uint32_t turn = taken & (group.size - 1); // the lane that holds this sample's opening
            const uint64_t later = StepsAhead(job, arguments.groups, taken, group.lane);
            if (turn == 0 && done + later < range.count) ahead = DrawOpening(job, range.mix, step + later);
            const Opening opening = ahead.From(group, turn);
            if (tuned)
                chance = DrawAuto(job, range.mix, arguments.state.negative_cache, opening.positive, step,
                                  group, sample);
            else
                DrawSkipgram(job, opening, step, group, sample);
        } else {
            DrawSimple(job, step, group, sample);
        }
        group.Sync();
        if (arguments.state.trace) Trace(job, group, sample, arguments.state.trace + done * job.slots);

        RowWork<kSpace, kLanes, kQuads, kAnchored> rows(job, arguments.state, group, sample, coefficients);
        rows.Measure();
        const schedule_values now = schedule_at(&job.schedule, step);
        totals.loss += range.loss == GEMBED_LOSS_SOFTMAX
                           ? ScoreSoftmax(job, now, group, sample)
                           : ScoreSeparable(job, range.loss, now, group, sample);
        if (tuned && range.mix.two_hop_end < job.slots)
            CacheNearestNegative(job, range.mix, arguments.state, (uint32_t)done, group, sample);
        const uint32_t pairs = PackMovingPairs(job, now, random_fraction(chance), group, sample);
        LookUpContention(loads, damping_chance(step), pairs, group, sample);
        rows.Move(pairs, now);
        totals.written += pairs + (kAnchored ? pairs > 0 : pairs);
        group.Sync();
    }
    if (kSpace == BILINEAR_SPACES) coefficients.HandInPulls(group);
    totals.HandIn(arguments.state, group);
}

template <gembed_space kSpace, uint32_t kLanes, uint32_t kQuads, bool kAnchored = true>
Layout LayoutWith(const train_job &job) {
    Layout layout = {TrainSamples<kSpace, kLanes, kQuads, kAnchored>, kLanes, kBlockThreads, 0};
    while (layout.group_size < kWarpSize && layout.group_size < kLanes * job.slots) layout.group_size *= 2;
    return WithSamples(job, layout);
}

// For the rarer jobs, since each layout takes seconds to compile.
template <gembed_space kSpace, bool kAnchored>
Layout CoarseLayoutIn(const train_job &job) {
    if (job.width <= 16) return LayoutWith<kSpace, 1, 4, kAnchored>(job);
    if (job.width <= 128) return LayoutWith<kSpace, 32, 1, kAnchored>(job);
    return LayoutWith < kSpace, 32, kSpace == BILINEAR_SPACES ? kMaxQuads - 1 : kMaxQuads, kAnchored > (job);
}

template <gembed_space kSpace>
Layout LayoutIn(const train_job &job) {
    if (job.sampler == GEMBED_SAMPLER_SIMPLE) return CoarseLayoutIn<kSpace, false>(job);
    if (job.width <= 8) return LayoutWith<kSpace, 1, 2>(job);
    if (job.width <= 12) return LayoutWith<kSpace, 1, 3>(job);
    if (job.width <= 16) return LayoutWith<kSpace, 1, 4>(job);
    if (job.width <= 32) return LayoutWith<kSpace, 8, 1>(job);
    if (job.width <= 64) return LayoutWith<kSpace, 16, 1>(job);
    if (job.width <= 128) return LayoutWith<kSpace, 32, 1>(job);
    if (job.width <= 384) return LayoutWith<kSpace, 32, 3>(job);
    return LayoutWith<kSpace, 32, kMaxQuads>(job);
}

} // namespace

Layout GeneralLayout(const train_job &job) {
    if (!space_is_bilinear(job.space))
        return InSpace(job.space, [&](auto space) { return LayoutIn<decltype(space)::value>(job); });
    return job.sampler == GEMBED_SAMPLER_SIMPLE ? CoarseLayoutIn<BILINEAR_SPACES, false>(job)
                                                : CoarseLayoutIn<BILINEAR_SPACES, true>(job);
}
