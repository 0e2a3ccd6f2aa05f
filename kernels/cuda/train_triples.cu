// TrainTriples: the steps of a job with relations, as common/triples.h lays them out.
// Mapping: a persistent grid of warps, each with one sample in flight. A row is spread over 8, 16 or 32 lanes
// as
//          float4s, so a coordinate's partner is in the same lane.
// Traffic: every slot's row and bias are read once, from L2 where samples share their negatives. Those that
// move
//          are read again and written. A sample reads its map twice, and adds to one copy of the map's sums.
// Races:   rows as in TrainSamples. Biases and sums are added atomically. The maps do not change in a launch.
#include "common/triples.h"
#include "cuda/row_steps.cuh"
#include "cuda/train_score.cuh"

namespace {

// As an Opening, drawn by each lane for one of the warp's next samples.
struct Triple {
    node_pair ends = {0, 0};
    uint32_t map = 0;
    unsigned long long key = 0;

    DEVICE Triple From(const LaneGroup &warp, uint32_t lane) const {
        return {{warp.From(lane, ends.source), warp.From(lane, ends.target)},
                warp.From(lane, map),
                warp.From(lane, key)};
    }
};

DEVICE Triple DrawTriple(const train_job &job, const negative_mix &mix, uint64_t step) {
    const uint64_t arc = draw_auto_arc(&job, &mix, step);
    return {arc_ends(&job.tables, arc), job.tables.maps[arc], triple_key(&job, step)};
}

DEVICE void DrawSlots(const train_job &job, const Triple &triple, const LaneGroup &warp,
                      const Sample &sample) {
    for (uint32_t slot = warp.lane; slot < job.slots; slot += warp.size) {
        uint32_t node = slot == 0 ? triple.ends.target : triple.ends.source;
        if (slot > ANCHOR_SLOT) node = triple_negative(&job, triple.key, slot);
        sample.Set(slot, {triple.ends.source, node}, triple_weight(&job, slot, node, triple.ends.target));
    }
    warp.Sync();
}

template <gembed_space kSpace, uint32_t kLanes, uint32_t kQuads>
class TripleWork : RowSteps<kSpace, kLanes, kQuads> {
    using Steps = RowSteps<kSpace, kLanes, kQuads>;
    using Row = typename Steps::Row;
    using Steps::job_, Steps::lanes_;

public:
    DEVICE TripleWork(const train_job &job, const cuda_train_state &state, const LaneGroup &warp,
                      const Sample &sample, const Triple &triple, schedule_values now)
        : Steps(job, state, LaneGroup(kLanes)), state_(state), warp_(warp), sample_(sample), triple_(triple),
          now_(now), anchor_(Steps::Load(state.rows, triple.ends.source)) {
        const Row scales = MapRow(MAP_SCALES), crossings = MapRow(MAP_CROSSINGS), shifts = MapRow(MAP_SHIFTS);
#pragma unroll
        for (uint32_t i = 0; i < Row::kCount; i++)
            query_.value[i] = map_coordinate(scales.value[i], crossings.value[i], shifts.value[i],
                                             anchor_.value[i], anchor_.value[i ^ 1]);
        query_head_ = Steps::Head(query_);
    }

    DEVICE void Measure() const {
        for (uint32_t first = Pair(); first < job_.slots; first += kAhead * kPairs) MeasureSlots(first);
        warp_.Sync();
        for (uint32_t slot = warp_.lane; slot < job_.slots; slot += kWarpSize) {
            const float distance =
                space_separation(kSpace, sample_.distances[slot], query_head_, sample_.deltas[slot]).distance;
            const float delta = biased_dissimilarity(distance, __ldcg(state_.biases + sample_.targets[slot]),
                                                     job_.schedule.temperature);
            sample_.deltas[slot] = sample_.weights[slot] > 0.0f ? delta : FAR_AWAY;
        }
        warp_.Sync();
    }

    // The first `count` slots hold the targets that move, with strengths that lack the rate.
    DEVICE void Move(uint32_t count, uint32_t warp_number) const {
        Row offsets = {};
        float bends[1] = {0.0f};
        for (uint32_t first = 0; first < count;) {
            const uint32_t together = PairsWithoutClash<kLanes, true>(warp_, sample_, first, count);
            if (Pair() < together) MoveTarget(first + Pair(), offsets, bends[0]);
            first += together;
            warp_.Sync();
        }
        warp_.SumEach(offsets.value, kLanes, kWarpSize);
        warp_.SumEach(bends, kLanes, kWarpSize);
        if (Pair() != 0) return;
        Row pulled = Steps::Tangent(query_, offsets, bends[0]);
#pragma unroll
        for (uint32_t i = 0; i < Row::kCount; i++) pulled.value[i] /= coordinate_unit(kSpace, query_head_);
        if (triple_.map >= job_.relations.fixed_maps) PullMap(pulled, warp_number);
        MoveAnchor(pulled);
    }

private:
    static constexpr uint32_t kPairs = kWarpSize / kLanes;
    static constexpr uint32_t kAhead =
        kQuads == 1 ? 4 : 1; // reads that a lane starts before it waits for one

    DEVICE uint32_t Pair() const {
        return warp_.lane / kLanes;
    }

    DEVICE Row MapRow(uint32_t row) const {
        const float *first = state_.maps.records + triple_.map * map_record_floats(job_.width) +
                             (size_t)row * map_stride(job_.width);
        Row loaded;
        loaded.Load((const float4 *)first + lanes_.lane, Steps::Quads(), lanes_.lane);
        return loaded;
    }

    // Leaves each slot's measure and head in the sample, in place of its distance and its delta.
    DEVICE void MeasureSlots(uint32_t first) const {
        Row targets[kAhead] = {};
        float measures[kAhead];
#pragma unroll
        for (uint32_t ahead = 0; ahead < kAhead; ahead++)
            if (first + ahead * kPairs < job_.slots)
                targets[ahead] = Steps::Load(state_.rows, sample_.targets[first + ahead * kPairs]);
#pragma unroll
        for (uint32_t ahead = 0; ahead < kAhead; ahead++)
            measures[ahead] = Steps::MeasureShare(query_, targets[ahead]);
        lanes_.SumEach(measures, 1, kLanes);
#pragma unroll
        for (uint32_t ahead = 0; ahead < kAhead; ahead++) {
            const uint32_t slot = first + ahead * kPairs;
            if (slot >= job_.slots || lanes_.lane != 0) break;
            sample_.distances[slot] = measures[ahead];
            sample_.deltas[slot] = targets[ahead].value[0];
        }
    }

    // Adds to a row's weighted offsets, and returns the bend.
    DEVICE float AddDecay(const Row &row, Row &offsets) const {
        Row origin = {};
        if (Steps::IsHead(0)) origin.value[0] = origin_head(kSpace);
        const pull inward = decay_pull(kSpace, lanes_.Sum(Steps::MeasureShare(row, origin)), Steps::Head(row),
                                       now_.rate * job_.weight_decay);
#pragma unroll
        for (uint32_t i = 0; i < Row::kCount; i++)
            offsets.value[i] += inward.along * space_offset(kSpace, row.value[i], origin.value[i]);
        return inward.bend;
    }

    // In a synchronous batch it only notes the step.
    DEVICE void Take(uint32_t node, const Row &row, const Row &tangent, float bias,
                     Contention contention) const {
        if (job_.fixed && job_.fixed[node]) return;
        if (job_.sync_batch) return AddStep(state_, lanes_, job_.width, node, tangent, bias);
        const auto step = Steps::Along(Steps::Head(row), tangent, contention.Damping());
        Steps::Write(state_.rows, node, row, Steps::Advance(row, step, 0.0f), contention);
        if (lanes_.lane == 0 && bias != 0.0f) atomicAdd(state_.biases + node, contention.Damping() * bias);
    }

    DEVICE void MoveTarget(uint32_t slot, Row &on_query, float &query_bend) const {
        const uint32_t node = sample_.targets[slot];
        const float strength = sample_.weights[slot];
        const Row y = Steps::Load(state_.rows, node);
        const float head = Steps::Head(y);
        const separation pair = Steps::Separate({query_, query_head_}, {y, head});
        query_bend += Steps::AddPull(query_, {y, head}, pair, strength, on_query);
        Row offsets = {};
        float bend = Steps::AddPull(y, {query_, query_head_}, pair,
                                    space_pair_strength(kSpace, pair, now_.rate * strength), offsets);
        if (slot == 0) bend += AddDecay(y, offsets);
        Take(node, y, Steps::Tangent(y, offsets, bend), bias_step(now_, strength),
             sample_.TargetContention(slot));
    }

    DEVICE void PullMap(const Row &pulled, uint32_t warp_number) const {
        const uint32_t *copies = state_.maps.first_copies + triple_.map, first = __ldg(copies),
                       stride = map_stride(job_.width);
        fixed_point *sums = state_.maps.sums + (first + warp_number % (__ldg(copies + 1) - first)) *
                                                   map_copy_numbers(job_.width);
#pragma unroll
        for (uint32_t i = 0; i < Row::kCount; i++) {
            const uint32_t coordinate = 4 * (i / 4 * kLanes + lanes_.lane) + i % 4;
            if (coordinate >= job_.width) continue;
            fixed_point *sum = sums + SumIndex(stride, coordinate);
            atomicAdd(sum + (size_t)MAP_SCALES * stride, fixed_of(pulled.value[i] * anchor_.value[i]));
            atomicAdd(sum + (size_t)MAP_CROSSINGS * stride, fixed_of(pulled.value[i] * anchor_.value[i ^ 1]));
            atomicAdd(sum + (size_t)MAP_SHIFTS * stride, fixed_of(pulled.value[i]));
        }
        if (lanes_.lane == 0) atomicAdd(sums + map_numbers(job_.width), 1ULL);
    }

    DEVICE void MoveAnchor(const Row &pulled) const {
        const Row scales = MapRow(MAP_SCALES), crossings = MapRow(MAP_CROSSINGS),
                  now = Steps::Load(state_.rows, triple_.ends.source);
        const float rate = now_.rate * coordinate_unit(kSpace, Steps::Head(anchor_));
        Row offsets;
#pragma unroll
        for (uint32_t i = 0; i < Row::kCount; i++)
            offsets.value[i] = rate * map_back(scales.value[i], pulled.value[i], crossings.value[i ^ 1],
                                               pulled.value[i ^ 1]);
        const float bend = AddDecay(anchor_, offsets);
        Take(triple_.ends.source, now, Steps::Tangent(now, offsets, bend), 0.0f, sample_.SourceContention(0));
    }

    const cuda_train_state &state_;
    const LaneGroup &warp_;
    const Sample &sample_;
    const Triple triple_;
    const schedule_values now_;
    const Row anchor_;
    Row query_;
    float query_head_;
};

template <gembed_space kSpace, uint32_t kLanes, uint32_t kQuads>
__global__ void __launch_bounds__(kBlockThreads, kQuads == 1   ? 10
                                                 : kQuads == 2 ? 6
                                                               : 2)
    TrainTriples(const TrainArguments arguments) {
    const train_job &job = arguments.job;
    const train_range &range = arguments.range;
    const LaneGroup warp(kWarpSize);
    const uint32_t warp_number = (blockIdx.x * blockDim.x + threadIdx.x) / kWarpSize;
    if (warp_number >= arguments.groups) return;
    const Sample sample = SampleOf(job, warp);
    const Loads loads(job, arguments);
    Totals totals;
    Triple ahead;
    uint32_t taken = 0;
    for (uint64_t done = (uint64_t)warp_number * SamplesInARun(job); done < range.count;
         done += StepsAhead(job, arguments.groups, taken++, 1)) {
        const uint64_t step = range.first + done, later = StepsAhead(job, arguments.groups, taken, warp.lane);
        if (taken % kWarpSize == 0 && done + later < range.count)
            ahead = DrawTriple(job, range.mix, step + later);
        const Triple triple = ahead.From(warp, taken % kWarpSize);
        DrawSlots(job, triple, warp, sample);
        if (arguments.state.trace) Trace(job, warp, sample, arguments.state.trace + done * job.slots);

        const schedule_values now = schedule_at(&job.schedule, step);
        const TripleWork<kSpace, kLanes, kQuads> rows(job, arguments.state, warp, sample, triple, now);
        rows.Measure();
        totals.loss += ScoreSoftmax(job, now, warp, sample);
        const uint32_t targets =
            PackMovingPairs<true>(job, {1.0f, now.threshold, now.inverse_temperature},
                                  random_fraction(triple_word(triple.key, step)), warp, sample);
        LookUpContention(loads, damping_chance(step), targets, warp, sample);
        rows.Move(targets, warp_number);
        totals.written += targets + 1;
        warp.Sync();
    }
    totals.HandIn(arguments.state, warp);
}

template <gembed_space kSpace>
auto KernelIn(uint32_t width) {
    if (width <= 32) return TrainTriples<kSpace, 8, 1>;
    if (width <= 64) return TrainTriples<kSpace, 16, 1>;
    if (width <= 128) return TrainTriples<kSpace, 32, 1>;
    return width <= 256 ? TrainTriples<kSpace, 32, 2> : TrainTriples<kSpace, 32, 8>;
}

} // namespace

Layout TripleLayout(const train_job &job) {
    const auto kernel = job.space == GEMBED_SPACE_HYPERBOLIC ? KernelIn<GEMBED_SPACE_HYPERBOLIC>(job.width)
                                                             : KernelIn<GEMBED_SPACE_EUCLIDEAN>(job.width);
    return WithSamples(job, {kernel, kWarpSize, kBlockThreads, 0});
}
