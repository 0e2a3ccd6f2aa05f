// TrainAuto: the general kernel's steps, for the `auto` sampler with up to 15 negatives.
// Mapping: a group of 16 lanes has one sample in flight, with a lane for each slot. Up to 16 numbers a row,
//          that lane holds its target's whole row. Above that a row is a float4 for each lane, and past 64
//          the group is a warp. Each lane draws one of its group's next samples, so their chains of look-ups
//          overlap.
// Traffic: each slot's row is prefetched a sample ahead and read once, and those that move are written. Wide
//          ones are first read again from L2: 16 would take half of the registers, and few move.
// Races:   as common/contention.h describes.
#include "cuda/train_auto_rows.cuh"

extern __shared__ float4 dynamic_shared[];

namespace {

// A sample in shared memory.
struct alignas(16) Drawn {
    struct alignas(16) Start {
        const uint32_t *neighbours; // of the anchor
        uint32_t degree;
        uint32_t anchor;
    } start;
    struct alignas(16) Scoring {
        schedule_values now;
        float thinning_chance;
    } scoring;
    uint32_t targets[kAutoSlots]; // the anchor, where none is drawn
};

DEVICE void Draw(const train_job &job, const negative_mix &mix, uint64_t step, Drawn &drawn) {
    const node_pair positive = draw_first_pair(&job, &mix, step);
    const uint32_t anchor = positive.source;
    const neighbour_lists out = job.tables.out;
    const Drawn::Start start = {out.nodes + out.offsets[anchor], neighbour_count(out, anchor), anchor};
    uint32_t first_word = 0;
#pragma unroll 1
    for (uint32_t first = 0; first < kAutoSlots; first += 4) {
        const random_block block = philox(job.seed, STREAM_TRAINING, step, first / 4);
        if (first == 0) first_word = block.word[0];
        uint32_t nodes[4];
        const auto draw = [&](uint32_t i) {
            return auto_negative(&job.tables, &mix, first + i, anchor, join_words(block.word[i], first_word));
        };
        if (first + 3 < mix.popular_end) { // with no branch between them, the look-ups overlap
#pragma unroll
            for (uint32_t i = 0; i < 4; i++)
                nodes[i] = (uint32_t)alias_draw(job.tables.popular, join_words(block.word[i], first_word));
        } else {
#pragma unroll
            for (uint32_t i = 0; i < 4; i++) nodes[i] = first + i < mix.two_hop_end ? draw(i) : anchor;
        }
#pragma unroll
        for (uint32_t i = 0; i < 4; i++) drawn.targets[first + i] = nodes[i];
    }
    drawn.targets[0] = positive.target;
    drawn.start = start;
    drawn.scoring = {schedule_at(&job.schedule, step), random_fraction(first_word)};
}

// One lane's slot. All of these are called by the whole warp.
class Slot {
public:
    DEVICE Slot(const train_job &job, const TrainArguments &arguments)
        : job_(job), mix_(arguments.range.mix), state_(arguments.state), slots_(kAutoSlots, Together::kWarp) {
    }

    DEVICE bool IsCached() const {
        return slots_.lane >= mix_.two_hop_end && slots_.lane < job_.slots;
    }

    DEVICE uint32_t Target(const Drawn &drawn) const {
        return IsCached() ? __ldcg(Entry(drawn.start.anchor)) : drawn.targets[slots_.lane];
    }

    // 0 where it is masked. Only unmasked negatives enter the cache.
    DEVICE float Weight(Drawn::Start start, uint32_t target) const {
        const bool is_neighbour = sorted_contains(start.neighbours, start.degree, target);
        const bool masked = target == start.anchor || (is_neighbour && !IsCached());
        return masked && slots_.lane > 0 ? 0.0f : auto_weight(&mix_, slots_.lane);
    }

    // The lanes' losses add up to the sample's.
    DEVICE slot_loss Score(gembed_loss kind, schedule_values now, float weight, float delta) const {
        const bool positive = slots_.lane == 0;
        if (kind != GEMBED_LOSS_SOFTMAX)
            return separable_loss(kind, weight, delta, now.threshold, now.inverse_temperature, positive);
        if (weight == 0.0f) delta = FAR_AWAY;
        const float smallest = slots_.Min(delta),
                    term = softmax_term(weight, delta, smallest, now.inverse_temperature);
        const float total = slots_.Sum(term);
        return {positive ? softmax_loss(total, delta, smallest, now.inverse_temperature) : 0.0f,
                softmax_strength(term, total, positive)};
    }

    // As place_to_cache() chooses, with a lane for each entry. `delta` is FAR_AWAY where masked.
    DEVICE void CacheNearest(uint32_t anchor, uint32_t target, float delta, bool writes) const {
        const bool is_drawn = slots_.lane > 0 && slots_.lane < mix_.two_hop_end;
        const float smallest = slots_.Min(is_drawn ? delta : FAR_AWAY);
        const float largest = -slots_.Min(IsCached() ? -delta : FAR_AWAY);
        const uint32_t nearest = slots_.From(FirstLane(is_drawn && delta == smallest), target);
        const bool known = slots_.Ballot(IsCached() && target == nearest) != 0;
        const uint32_t farthest = FirstLane(IsCached() && delta == largest);
        if (writes && slots_.lane == farthest && !known && smallest < largest) __stcg(Entry(anchor), nearest);
    }

    DEVICE uint32_t Number() const {
        return slots_.lane;
    }

    DEVICE uint32_t *Entry(uint32_t anchor) const {
        return state_.negative_cache + cache_entry(&job_, &mix_, anchor, slots_.lane);
    }

private:
    // 0 if there is none.
    DEVICE uint32_t FirstLane(bool condition) const {
        return (uint32_t)(__ffs((int)(slots_.Ballot(condition) | 1U << kAutoSlots)) - 1) % kAutoSlots;
    }

    const train_job &job_;
    const negative_mix &mix_;
    const cuda_train_state &state_;
    const LaneGroup slots_;
};

template <typename Rows>
__global__ void __launch_bounds__(kBlockThreads, Rows::kResidentBlocks)
    TrainAuto(const TrainArguments arguments) {
    train_job job = Specialise(arguments.job, GEMBED_SAMPLER_AUTO);
    job.fixed_sample.count = 0;
    if (Rows::kPaddedWidth) job.width = Rows::kPaddedWidth;
    const train_range &range = arguments.range;
    const cuda_train_state &state = arguments.state;
    const LaneGroup warp(kWarpSize, Together::kWarp), group(Rows::kGroupSize, Together::kWarp);
    const uint32_t group_number = (blockIdx.x * kBlockThreads + threadIdx.x) / group.size;
    Drawn *batch = (Drawn *)dynamic_shared + (threadIdx.x - group.lane);
    const Loads loads(job, arguments);
    const Slot slot(job, arguments);
    Totals totals;
    // A group that has no sample left takes the range's first at strength 0, so that the warp stays together.
    for (uint64_t done = group_number;; done += (uint64_t)arguments.groups * group.size) {
        const uint64_t own = done + (uint64_t)arguments.groups * group.lane;
        const bool draws = group_number < arguments.groups && own < range.count;
        const uint32_t drawing = warp.Ballot(draws), own_turns = (uint32_t)__popc(group.OwnBits(drawing));
        const uint32_t turns = (uint32_t)__popc(drawing << (kWarpSize - group.size)); // of the first group
        if (turns == 0) break;
        if (group.lane < turns) Draw(job, range.mix, range.first + (draws ? own : 0), batch[group.lane]);
        warp.Sync();
        uint32_t next_target = slot.Target(batch[0]);
        for (uint32_t turn = 0; turn < turns; turn++) {
            const Drawn::Start start = batch[turn].start;
            const uint32_t target = next_target;
            Rows rows(job, state, loads, start.anchor, target);
            if (state.prefetches && turn + 1 < turns) {
                const Drawn &next = batch[turn + 1];
                rows.PrefetchRow(state.target_rows, next.targets[slot.Number()]);
                if (slot.Number() == 0) rows.PrefetchRow(state.rows, next.start.anchor);
                if (slot.Number() == 0 || slot.IsCached())
                    Prefetch(slot.IsCached() ? slot.Entry(next.start.anchor) : next.start.neighbours);
            }
            const bool counts = turn < own_turns, reports = counts && group.lane < kAutoSlots;
            const uint64_t number = done + (uint64_t)arguments.groups * turn;
            const float weight = slot.Weight(start, target), distance = rows.Measure();
            if (state.trace && reports && slot.Number() < job.slots)
                state.trace[number * job.slots + slot.Number()] = {start.anchor,
                                                                   weight > 0.0f ? target : MASKED_NODE};

            const Drawn::Scoring scoring = batch[turn].scoring;
            const float delta = dissimilarity(job.squared, distance);
            const slot_loss scored = slot.Score(range.loss, scoring.now, weight, delta);
            if (reports) totals.loss += scored.loss;
            if (range.mix.two_hop_end < job.slots) {
                slot.CacheNearest(start.anchor, target, weight > 0.0f ? delta : FAR_AWAY, reports);
                warp.Sync();
            }
            if (turn + 1 < turns) next_target = slot.Target(batch[turn + 1]);
            const float strength = scoring.now.rate *
                                   thin_strength(scored.strength, job.min_strength, scoring.thinning_chance) *
                                   dissimilarity_slope(job.squared, distance);
            totals.written += rows.Move(reports ? strength : 0.0f, damping_chance(range.first + number));
            warp.Sync();
        }
    }
    totals.HandIn(state, group);
}

template <typename Rows>
Layout LayoutWith() {
    return {TrainAuto<Rows>, Rows::kGroupSize, kBlockThreads, kBlockThreads * sizeof(Drawn)};
}

template <gembed_space kSpace>
Layout LayoutIn(const train_job &job) {
    if (job.width <= 8) return LayoutWith<NarrowRows<kSpace, 2>>();
    if (job.width <= 12) return LayoutWith<NarrowRows<kSpace, 3>>();
    if (job.width <= 16) return LayoutWith<NarrowRows<kSpace, 4>>();
    if (job.width <= 64) return LayoutWith<WideRows<kSpace, 16>>();
    return LayoutWith<WideRows<kSpace, 32>>();
}

} // namespace

// With half as many slots, the general kernel's groups are smaller.
Layout AutoLayout(const train_job &job) {
    if (job.slots <= kAutoSlots / 2 || job.slots > kAutoSlots || job.weight_decay != 0.0f) return {};
    return InSpace(job.space, [&](auto space) { return LayoutIn<decltype(space)::value>(job); });
}
