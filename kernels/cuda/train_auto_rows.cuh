// How TrainAuto measures and moves the rows of one sample. Each class requests them as it is made, with a
// target from each slot's lane. Move() takes a strength from each, and returns how many rows moved.
#ifndef GEMBED_CUDA_TRAIN_AUTO_ROWS_CUH
#define GEMBED_CUDA_TRAIN_AUTO_ROWS_CUH

#include "cuda/row_steps.cuh"

constexpr uint32_t kAutoSlots = 16;

// A lane holds the anchor and its own target.
template <gembed_space kSpace, uint32_t kQuads>
class NarrowRows {
public:
    static constexpr uint32_t kGroupSize = kAutoSlots, kResidentBlocks = kQuads == 2   ? 12
                                                                         : kQuads == 3 ? 10
                                                                                       : 8;
    static constexpr uint32_t kPaddedWidth = 4 * kQuads; // rows are padded to 8 or 16 numbers, with zeros

    DEVICE NarrowRows(const train_job &job, const cuda_train_state &state, const Loads &loads,
                      uint32_t anchor, uint32_t target)
        : state_(state), loads_(loads), slots_(kAutoSlots, Together::kWarp),
          steps_(job, state, LaneGroup(1, Together::kWarp)),
          anchor_steps_(job, state, LaneGroup(kAnchorLanes, Together::kWarp)), anchor_node_(anchor),
          node_(target), anchor_(steps_.Load(state.rows, anchor)),
          row_(steps_.Load(state.target_rows, target)) {}

    DEVICE void PrefetchRow(const float *table, uint32_t node) const {
#pragma unroll
        for (uint32_t first = 0; first < 4 * kQuads; first += kSectorFloats)
            Prefetch(RowAt(table, node, state_.stride) + first);
    }

    DEVICE float Measure() {
        pair_ = space_separation(kSpace, Steps::MeasureShare(anchor_, row_), anchor_.value[0], row_.value[0]);
        return pair_.distance;
    }

    DEVICE uint32_t Move(float strength, float chance) {
        bool waits = strength != 0.0f;
        const uint32_t movers = slots_.Ballot(waits);
        const float load = waits ? loads_.Read(true, node_) : 0.0f,
                    anchor_load = loads_.Read(false, anchor_node_);
        const uint32_t earlier =
            slots_.OwnBits(__match_any_sync(UINT32_MAX, node_)) & ((1U << slots_.lane) - 1);
        const Contention contention = loads_.Of(load, chance);
        Row offsets = {};
        float bend = 0.0f;
        // A node that is in several slots moves for one after another.
        for (uint32_t waiting = movers;;) {
            if (waits && !(earlier & waiting)) {
                const End target = {row_, row_.value[0]}, anchor = {anchor_, anchor_.value[0]};
                bend = Steps::AddPull(anchor_, target, pair_, strength, offsets);
                const auto step = steps_.Toward(target, anchor, pair_, contention.Damping() * strength);
                steps_.Write(state_.target_rows, node_, row_, steps_.Advance(row_, step, 0.0f), contention);
                waits = false;
            }
            const uint32_t in_warp = __ballot_sync(UINT32_MAX, waits);
            if (in_warp == 0) break;
            waiting = slots_.OwnBits(in_warp);
            slots_.Sync();
            row_ = steps_.Load(state_.target_rows, node_);
            Measure();
        }
        MoveAnchor(steps_.Tangent(anchor_, offsets, bend), loads_.Of(anchor_load, chance), movers != 0);
        return (uint32_t)__popc(movers) + (movers != 0);
    }

private:
    static constexpr uint32_t kAnchorLanes = kQuads == 2 ? 2 : 4;
    using Steps = RowSteps<kSpace, 1, kQuads>;
    using AnchorSteps = RowSteps<kSpace, kAnchorLanes, 1>;
    using Row = typename Steps::Row;
    using End = typename Steps::End;

    // The sum of the lanes' tangents is spread over a few lanes, which takes half the shuffles.
    DEVICE void MoveAnchor(const Row &tangent, Contention contention, bool moves) const {
        float padded[4 * kAnchorLanes] = {};
        typename AnchorSteps::Row sum, row = {};
#pragma unroll
        for (uint32_t i = 0; i < Row::kCount; i++) {
            padded[i] = tangent.value[i];
            if (i / 4 == slots_.lane % kAnchorLanes) row.value[i % 4] = anchor_.value[i];
        }
        slots_.SumAndScatter(padded, sum.value);
        const auto moved = anchor_steps_.Advance(
            row, anchor_steps_.Along(anchor_.value[0], sum, contention.Damping()), 0.0f);
        if (moves && slots_.lane < kAnchorLanes)
            anchor_steps_.Write(state_.rows, anchor_node_, row, moved, contention);
    }

    const cuda_train_state &state_;
    const Loads &loads_;
    const LaneGroup slots_;
    const Steps steps_;
    const AnchorSteps anchor_steps_;
    const uint32_t anchor_node_, node_;
    const Row anchor_;
    Row row_;
    separation pair_ = {};
};

// A row is spread over the group. Where that is a warp, both its halves hold the slots.
template <gembed_space kSpace, uint32_t kLanes>
class WideRows {
public:
    static constexpr uint32_t kGroupSize = kLanes, kResidentBlocks = 8, kPaddedWidth = 0;

    DEVICE WideRows(const train_job &job, const cuda_train_state &state, const Loads &loads, uint32_t anchor,
                    uint32_t target)
        : job_(job), state_(state), loads_(loads), group_(kLanes, Together::kWarp),
          steps_(job, state, group_), anchor_node_(anchor), node_(target),
          anchor_(steps_.Load(state.rows, anchor)) {}

    // The lanes of one slot take turns at the sectors.
    DEVICE void PrefetchRow(const float *table, uint32_t node) const {
        const uint32_t own = group_.lane / kAutoSlots * kSectorFloats;
#pragma unroll
        for (uint32_t first = 0; first < 4 * kLanes; first += kLanes / kAutoSlots * kSectorFloats)
            if (first + own < job_.width) Prefetch(RowAt(table + own, node, state_.stride) + first);
    }

    DEVICE float Measure() const {
        const float head = __ldcg(RowAt(state_.target_rows, node_, state_.stride));
        float measures[kAutoSlots], measure[1];
#pragma unroll
        for (uint32_t slot = 0; slot < kAutoSlots; slot++)
            measures[slot] =
                Steps::MeasureShare(anchor_, steps_.Load(state_.target_rows, group_.From(slot, node_)));
        group_.SumAndScatter(measures, measure);
        return space_separation(kSpace, measure[0], steps_.Head(anchor_), head).distance;
    }

    DEVICE uint32_t Move(float strength, float chance) const {
        const uint32_t movers = group_.Ballot(strength != 0.0f);
        const float load = strength != 0.0f ? loads_.Read(true, node_) : 0.0f;
        const float anchor_load = loads_.Read(false, anchor_node_);
        const End anchor = {anchor_, steps_.Head(anchor_)};
        Row offsets = {};
        float bend = 0.0f;
        Mover next = FirstOf(movers);
        const Contention of_slot = loads_.Of(load, chance);
        // Each row is requested while the one before it moves.
        for (uint32_t left = movers; __any_sync(UINT32_MAX, left != 0); left &= left - 1) {
            const Mover now = next;
            next = FirstOf(left & (left - 1));
            const float pull = group_.From(now.slot, strength), own = left ? pull : 0.0f;
            const Contention contention = {group_.From(now.slot, of_slot.packed)};
            const End target = {now.row, steps_.Head(now.row)};
            const separation pair = steps_.Separate(anchor, target);
            bend += Steps::AddPull(anchor_, target, pair, own, offsets);
            const auto moved = steps_.Advance(
                now.row, steps_.Toward(target, anchor, pair, contention.Damping() * own), 0.0f);
            if (own != 0.0f) steps_.Write(state_.target_rows, now.node, now.row, moved, contention);
            if (next.node == now.node) next.row = moved.row;
        }
        const Contention contention = loads_.Of(anchor_load, chance);
        const auto step =
            steps_.Along(anchor.head, steps_.Tangent(anchor_, offsets, bend), contention.Damping());
        const auto moved = steps_.Advance(anchor_, step, 0.0f);
        if (movers != 0) steps_.Write(state_.rows, anchor_node_, anchor_, moved, contention);
        return (uint32_t)__popc(movers) + (movers != 0);
    }

private:
    using Steps = RowSteps<kSpace, kLanes, 1>;
    using Row = typename Steps::Row;
    using End = typename Steps::End;

    struct Mover {
        uint32_t slot, node;
        Row row;
    };

    // With no bit set, a row that will not move: the anchor's, which needs no trip to memory.
    DEVICE Mover FirstOf(uint32_t slots) const {
        const uint32_t slot = (uint32_t)(__ffs((int)slots) - 1) % kAutoSlots, node = group_.From(slot, node_);
        return {slot, node, slots ? steps_.Load(state_.target_rows, node) : anchor_};
    }

    const train_job &job_;
    const cuda_train_state &state_;
    const Loads &loads_;
    const LaneGroup group_;
    const Steps steps_;
    const uint32_t anchor_node_, node_;
    const Row anchor_;
};

#endif
