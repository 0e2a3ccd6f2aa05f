// How the general kernel measures and moves rows. A group takes several pairs at once, kLanes lanes for each.
//
// A row is read once into registers for each use, so scalars from one version of it never meet another.
#ifndef GEMBED_CUDA_TRAIN_ROWS_CUH
#define GEMBED_CUDA_TRAIN_ROWS_CUH

#include "cuda/row_steps.cuh"
#include "cuda/step_sums.cuh"
#include "cuda/train_bilinear.cuh"
#include "cuda/train_draw.cuh"

template <gembed_space kFamily, uint32_t kLanes, uint32_t kQuads, bool kAnchored>
class RowWork {
public:
    DEVICE RowWork(const train_job &job, const cuda_train_state &state, const LaneGroup &group,
                   const Sample &sample, BilinearWork<kLanes, kQuads> &coefficients)
        : job_(job), state_(state), group_(group), sample_(sample), coefficients_(coefficients),
          lanes_(kLanes), steps_(job, state, lanes_), pair_(group.lane / kLanes),
          pairs_(group.size / kLanes) {}

    DEVICE void Measure() {
        if (kAnchored) {
            anchor_node_ = sample_.sources[0];
            anchor_ = Load(state_.rows, anchor_node_);
        }
        if (kMaxAhead > 2 && job_.slots <= 2 * pairs_)
            MeasureSlots<2>(pair_);
        else
            for (uint32_t first = pair_; first < job_.slots; first += kMaxAhead * pairs_)
                MeasureSlots<kMaxAhead>(first);
        if (kAnchored) anchor_head_ = steps_.Head(anchor_); // only now, or the targets would wait for it
        group_.Sync();
    }

    // The first `count` slots hold the pairs that move.
    DEVICE void Move(uint32_t count, schedule_values now) {
        Row offsets = {};
        float bend = 0.0f;
        for (uint32_t first = 0; first < count;) {
            const uint32_t together = PairsWithoutClash<kLanes, kAnchored>(group_, sample_, first, count);
            if (pair_ < together && kAnchored) MoveTarget(first + pair_, now, offsets, bend);
            if (pair_ < together && !kAnchored) MoveBothEnds(first + pair_);
            first += together;
            group_.Sync();
        }
        if (!kAnchored || count == 0) return;
        const uint32_t busy_lanes = min(count, pairs_) * kLanes;
        float bends[1] = {bend};
        group_.SumEach(offsets.value, kLanes, busy_lanes);
        group_.SumEach(bends, kLanes, busy_lanes);
        float decay = 0.0f;
        for (uint32_t slot = 0; kMayDecay && slot < count; slot++)
            decay += pair_decay(&job_, now, sample_.weights[slot]);
        if (pair_ == 0 && kBilinear) coefficients_.PullWeights(1.0f, anchor_, offsets);
        if (pair_ == 0)
            MoveAnchor(kBilinear ? coefficients_.TransformedSum(offsets, bends[0]) : offsets, bends[0],
                       decay);
    }

private:
    using Row = RowShare<kLanes, kQuads>;
    // Where few rows are read side by side, each lane starts several reads before it waits for one.
    static constexpr uint32_t kMaxAhead = kLanes > 1 && kQuads == 1 ? 4 : 1;

    static constexpr bool kBilinear = kFamily == BILINEAR_SPACES;
    static constexpr gembed_space kSpace = kBilinear ? GEMBED_SPACE_INNER : kFamily;
    static constexpr bool kMayDecay = kFamily == GEMBED_SPACE_INNER && kAnchored;

    using Steps = RowSteps<kSpace, kLanes, kQuads>;
    using End = typename Steps::End;
    using Step = typename Steps::Step;

    DEVICE Row Load(const float *table, uint32_t node) const {
        return steps_.Load(table, node);
    }

    // The row that another one steps along.
    DEVICE Row Transformed(const Row &row) const {
        return kBilinear ? coefficients_.TransformedSum(row, 1.0f) : row;
    }

    // This lane's share of the pair's measure.
    DEVICE float MeasureShare(const Row &x, const Row &y) const {
        return kBilinear ? coefficients_.MeasureShare(x, y) : Steps::MeasureShare(x, y);
    }

    template <uint32_t kRowsAhead>
    DEVICE void MeasureSlots(uint32_t first) const {
        Row sources[kRowsAhead] = {}, targets[kRowsAhead] = {};
        float measures[kRowsAhead];
#pragma unroll
        for (uint32_t ahead = 0; ahead < kRowsAhead; ahead++) {
            const uint32_t slot = first + ahead * pairs_;
            if (slot < job_.slots) targets[ahead] = Load(state_.target_rows, sample_.targets[slot]);
            if (kAnchored || slot < job_.slots)
                sources[ahead] = kAnchored ? anchor_ : Load(state_.rows, sample_.sources[slot]);
        }
#pragma unroll
        for (uint32_t ahead = 0; ahead < kRowsAhead; ahead++)
            measures[ahead] = MeasureShare(sources[ahead], targets[ahead]);
        lanes_.SumEach(measures, 1, kLanes);
#pragma unroll
        for (uint32_t ahead = 0; ahead < kRowsAhead; ahead++) {
            const uint32_t slot = first + ahead * pairs_;
            if (slot >= job_.slots || lanes_.lane != 0) break; // lane 0 holds the heads
            const float distance =
                space_separation(kSpace, measures[ahead], sources[ahead].value[0], targets[ahead].value[0])
                    .distance;
            sample_.distances[slot] = distance;
            sample_.deltas[slot] =
                sample_.weights[slot] > 0.0f ? dissimilarity(job_.squared, distance) : FAR_AWAY;
        }
    }

    // In a synchronous batch it only notes the step.
    DEVICE void Take(float *table, uint32_t node, const Row &row, const Step &step, float decay,
                     Contention contention) const {
        if (job_.fixed && job_.fixed[node]) return;
        if (job_.sync_batch)
            return AddStep(state_, lanes_, job_.width, table == state_.rows ? node : node | CONTEXT_ROW,
                           step.tangent, decay);
        steps_.Write(table, node, row,
                     steps_.Advance(row, step, kMayDecay ? contention.Damping() * decay : 0.0f), contention);
    }

    DEVICE void MoveEnd(float *table, uint32_t node, End own, End far, separation pair, float strength,
                        float decay, Contention contention) const {
        const Row other = Transformed(far.row);
        const End toward = {other, kBilinear ? steps_.Head(other) : far.head};
        Take(table, node, own.row, steps_.Toward(own, toward, pair, contention.Damping() * strength), decay,
             contention);
    }

    DEVICE void MoveBothEnds(uint32_t slot) const {
        const Row x = Load(state_.rows, sample_.sources[slot]),
                  y = Load(state_.target_rows, sample_.targets[slot]);
        const float head_x = steps_.Head(x), head_y = steps_.Head(y), strength = sample_.weights[slot];
        const separation pair = steps_.Separate({x, head_x}, {y, head_y});
        if (kBilinear) coefficients_.PullWeights(strength, x, y);
        MoveEnd(state_.target_rows, sample_.targets[slot], {y, head_y}, {x, head_x}, pair, strength, 0.0f,
                sample_.TargetContention(slot));
        MoveEnd(state_.rows, sample_.sources[slot], {x, head_x}, {y, head_y}, pair, strength, 0.0f,
                sample_.SourceContention(slot));
    }

    // In a bilinear space, `offsets` adds up rows and `bend` their strengths, and the transform is taken
    // once, of the sum.
    DEVICE void MoveTarget(uint32_t slot, schedule_values now, Row &offsets, float &bend) const {
        const uint32_t node = sample_.targets[slot];
        const float strength = sample_.weights[slot];
        if (node == anchor_node_ && state_.rows == state_.target_rows) {
            if (kBilinear)
                coefficients_.PullWeights(-strength, anchor_, anchor_); // the offsets count it twice
            if (kBilinear) bend += 2.0f * strength;
#pragma unroll
            for (uint32_t i = 0; i < Row::kCount; i++)
                offsets.value[i] += space_self_offset(kSpace, anchor_.value[i], strength);
            return;
        }
        const Row y = Load(state_.target_rows, node);
        const float head = steps_.Head(y);
        const separation pair = steps_.Separate({anchor_, anchor_head_}, {y, head});
        const float bent = Steps::AddPull(anchor_, {y, head}, pair, strength, offsets);
        bend += kBilinear ? strength : bent;
        MoveEnd(state_.target_rows, node, {y, head}, {anchor_, anchor_head_}, pair, strength,
                pair_decay(&job_, now, strength), sample_.TargetContention(slot));
    }

    DEVICE void MoveAnchor(const Row &offsets, float bend, float decay) const {
        const Contention contention = sample_.SourceContention(0);
        const Row tangent = steps_.Tangent(anchor_, offsets, bend);
        Take(state_.rows, anchor_node_, anchor_, steps_.Along(anchor_head_, tangent, contention.Damping()),
             decay, contention);
    }

    const train_job &job_;
    const cuda_train_state &state_;
    const LaneGroup &group_;
    const Sample &sample_;
    BilinearWork<kLanes, kQuads> &coefficients_;
    const LaneGroup lanes_; // those that share this thread's row
    const Steps steps_;
    const uint32_t pair_; // which of the group's pairs this thread works on
    const uint32_t pairs_;
    uint32_t anchor_node_ = 0;
    Row anchor_ = {};
    float anchor_head_ = 0.0f;
};

#endif
