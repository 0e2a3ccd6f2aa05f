// From a sample's dissimilarities to the list of pairs that move, a lane for each slot.
#ifndef GEMBED_CUDA_TRAIN_SCORE_CUH
#define GEMBED_CUDA_TRAIN_SCORE_CUH

#include "common/losses.h"
#include "cuda/step_sums.cuh"
#include "cuda/train_draw.cuh"

// These two turn the weights into strengths. The lanes' results add up to the loss.
DEVICE float ScoreSoftmax(const train_job &job, schedule_values now, const LaneGroup &group,
                          const Sample &sample) {
    float smallest = FAR_AWAY, total = 0.0f;
    for (uint32_t slot = group.lane; slot < job.slots; slot += group.size)
        smallest = fminf(smallest, sample.deltas[slot]);
    smallest = group.Min(smallest);
    for (uint32_t slot = group.lane; slot < job.slots; slot += group.size) {
        sample.weights[slot] =
            softmax_term(sample.weights[slot], sample.deltas[slot], smallest, now.inverse_temperature);
        total += sample.weights[slot];
    }
    total = group.Sum(total);
    for (uint32_t slot = group.lane; slot < job.slots; slot += group.size)
        sample.weights[slot] = softmax_strength(sample.weights[slot], total, slot == 0);
    return group.lane == 0 ? softmax_loss(total, sample.deltas[0], smallest, now.inverse_temperature) : 0.0f;
}

DEVICE float ScoreSeparable(const train_job &job, gembed_loss kind, schedule_values now,
                            const LaneGroup &group, const Sample &sample) {
    float loss = 0.0f;
    for (uint32_t slot = group.lane; slot < job.slots; slot += group.size) {
        const slot_loss scored =
            separable_loss(kind, sample.weights[slot], dissimilarity(job.squared, sample.distances[slot]),
                           now.threshold, now.inverse_temperature, slot < job.positives);
        sample.weights[slot] = scored.strength;
        loss += scored.loss;
    }
    return loss;
}

DEVICE void CacheNearestNegative(const train_job &job, const negative_mix &mix, const cuda_train_state &state,
                                 uint32_t number, const LaneGroup &group, const Sample &sample) {
    float smallest = FAR_AWAY;
    uint32_t nearest = 0;
    for (uint32_t slot = group.lane; slot < mix.two_hop_end; slot += group.size) {
        if (slot == 0 || sample.deltas[slot] >= smallest) continue;
        smallest = sample.deltas[slot];
        nearest = slot;
    }
    const float least_of_all = group.Min(smallest);
    if (group.lane + 1 != (uint32_t)__ffs((int)group.Ballot(smallest == least_of_all))) return;
    const cache_change change = {sample.sources[0],
                                 place_to_cache(job.cached_negatives, sample.targets + mix.two_hop_end,
                                                sample.deltas + mix.two_hop_end, sample.targets[nearest],
                                                smallest),
                                 sample.targets[nearest]};
    if (change.place == job.cached_negatives) return;
    if (job.sync_batch)
        ProposeChange(state, change, number);
    else
        change_cache(state.negative_cache, job.cached_negatives, change);
}

// Packs the pairs that move, with their final strengths, into the front of the sample. Returns their number.
template <bool kKeepsPositive = false>
DEVICE uint32_t PackMovingPairs(const train_job &job, schedule_values now, float chance,
                                const LaneGroup &group, const Sample &sample) {
    uint32_t count = 0;
    for (uint32_t first = 0; first < job.slots; first += group.size) {
        const uint32_t slot = first + group.lane;
        node_pair pair = {0, 0};
        float strength = 0.0f;
        const bool kept = kKeepsPositive && slot == 0;
        if (slot < job.slots) {
            pair = {sample.sources[slot], sample.targets[slot]};
            strength = now.rate *
                       thin_strength(sample.weights[slot], kept ? 0.0f : job.min_strength, chance) *
                       dissimilarity_slope(job.squared, sample.distances[slot]);
        }
        const bool moves = kept || strength != 0.0f;
        const uint32_t movers = group.Ballot(moves);
        group.Sync();
        if (moves) sample.Set(count + __popc(movers & ((1U << group.lane) - 1)), pair, strength);
        count += __popc(movers);
    }
    group.Sync();
    return count;
}

DEVICE void LookUpContention(const Loads &loads, float chance, uint32_t pairs, const LaneGroup &group,
                             const Sample &sample) {
    for (uint32_t slot = group.lane; slot < pairs; slot += group.size) {
        const float source = loads.Read(false, sample.sources[slot]),
                    target = loads.Read(true, sample.targets[slot]);
        sample.SourceContention(slot) = loads.Of(source, chance);
        sample.TargetContention(slot) = loads.Of(target, chance);
    }
    group.Sync();
}

#endif
