// A group of lanes draws one sample into shared memory, a lane for each slot.
#ifndef GEMBED_CUDA_TRAIN_DRAW_CUH
#define GEMBED_CUDA_TRAIN_DRAW_CUH

#include "common/draw_one.h"
#include "cuda/loads.cuh"

// One sample in shared memory; each array has an entry for each slot.
struct Sample {
    static constexpr uint32_t kArrays = 5;
    uint32_t *sources;
    uint32_t *targets;
    float *weights; // scoring turns them into strengths
    float *distances;
    float *deltas; // FAR_AWAY where masked

    DEVICE Sample(uint32_t *memory, size_t slots)
        : sources(memory), targets(memory + slots), weights((float *)(memory + 2 * slots)),
          distances(weights + slots), deltas(distances + slots) {}

    DEVICE void Set(uint32_t slot, node_pair pair, float weight) const {
        sources[slot] = pair.source;
        targets[slot] = pair.target;
        weights[slot] = weight;
    }

    // Once the moving pairs are packed, these take the place of the distances and the deltas.
    DEVICE Contention &SourceContention(uint32_t slot) const {
        return ((Contention *)distances)[slot];
    }
    DEVICE Contention &TargetContention(uint32_t slot) const {
        return ((Contention *)deltas)[slot];
    }
};

extern __shared__ float4 dynamic_shared[];

DEVICE Sample SampleOf(const train_job &job, const LaneGroup &group) {
    return {(uint32_t *)dynamic_shared + (size_t)(threadIdx.x / group.size) * Sample::kArrays * job.slots,
            job.slots};
}

// Gives each group of a block the room for a sample.
inline Layout WithSamples(const train_job &job, Layout layout) {
    constexpr size_t kSharedBytesLimit = 48 << 10;
    const size_t sample_bytes = sizeof(float) * Sample::kArrays * job.slots;
    if (sample_bytes * (kBlockThreads / layout.group_size) > kSharedBytesLimit)
        layout.block_threads = kWarpSize;
    layout.shared_bytes = sample_bytes * (layout.block_threads / layout.group_size);
    return layout;
}

DEVICE void Trace(const train_job &job, const LaneGroup &group, const Sample &sample, node_pair *trace) {
    for (uint32_t slot = group.lane; slot < job.slots; slot += group.size)
        trace[slot] = {sample.sources[job.sampler == GEMBED_SAMPLER_SIMPLE ? slot : 0],
                       sample.weights[slot] > 0.0f ? sample.targets[slot] : MASKED_NODE};
}

// How many pairs from `first` on can move at once, with kLanes lanes for each: up to the first that shares a
// row with an earlier one.
template <uint32_t kLanes, bool kAnchored>
DEVICE uint32_t PairsWithoutClash(const LaneGroup &group, const Sample &sample, uint32_t first,
                                  uint32_t count) {
    if (kLanes == kWarpSize) return 1;
    const uint32_t mine = first + group.lane / kLanes;
    bool stops = mine >= count;
    for (uint32_t earlier = first; earlier < mine && !stops; earlier++) {
        const uint32_t source = sample.sources[earlier], target = sample.targets[earlier];
        stops = target == sample.targets[mine] ||
                (!kAnchored && (target == sample.sources[mine] || source == sample.targets[mine] ||
                                source == sample.sources[mine]));
    }
    const uint32_t stopped = group.Ballot(stops);
    return (stopped ? (uint32_t)(__ffs((int)stopped) - 1) : group.size) / kLanes;
}

// The start of an anchored sample. It is a chain of dependent look-ups that one lane can do alone, so a group
// draws one in each lane, for as many samples ahead.
struct Opening {
    node_pair positive = {0, 0};
    uint32_t negative = 0; // the first one of `skipgram`, which often has no other

    DEVICE Opening From(const LaneGroup &group, uint32_t lane) const {
        return {{group.From(lane, positive.source), group.From(lane, positive.target)},
                group.From(lane, negative)};
    }
};

DEVICE Opening DrawOpening(const train_job &job, const negative_mix &mix, uint64_t step) {
    const uint32_t negative = job.sampler == GEMBED_SAMPLER_AUTO ? 0 : draw_shared_negative(&job, step, 1);
    return {draw_first_pair(&job, &mix, step), negative};
}

DEVICE void DrawSimple(const train_job &job, uint64_t step, const LaneGroup &group, const Sample &sample) {
    const uint64_t sequence = sequence_of_step(job.fixed_sample, job.seed, step);
    for (uint32_t slot = group.lane; slot < job.slots; slot += group.size)
        sample.Set(slot, draw_exact_slot(&job, slot, 0, philox(job.seed, STREAM_TRAINING, sequence, slot)),
                   1.0f);
}

DEVICE void DrawSkipgram(const train_job &job, Opening opening, uint64_t step, const LaneGroup &group,
                         const Sample &sample) {
    for (uint32_t slot = group.lane; slot < job.slots; slot += group.size) {
        uint32_t node = slot == 0 ? opening.positive.target : opening.negative;
        if (slot > 1) node = draw_shared_negative(&job, step, slot);
        sample.Set(slot, {opening.positive.source, node}, exact_weight(&job, slot));
    }
}

// Returns the sample's word 0.
DEVICE uint32_t DrawAuto(const train_job &job, const negative_mix &mix, const uint32_t *negative_cache,
                         node_pair positive, uint64_t step, const LaneGroup &group, const Sample &sample) {
    const sampling_tables *tables = &job.tables;
    const uint32_t anchor = positive.source;
    uint32_t word = auto_word(&job, step, group.lane);
    const uint32_t first_word = group.From(0, word);
    for (uint32_t slot = group.lane; slot < job.slots; slot += group.size) {
        if (slot >= group.size) word = auto_word(&job, step, slot);
        uint32_t node = positive.target;
        bool masked = false;
        if (slot >= mix.two_hop_end) {
            node = __ldcg(negative_cache + cache_entry(&job, &mix, anchor, slot));
            masked = node == anchor; // only unmasked negatives enter the cache
        } else if (slot > 0) {
            node = auto_negative(tables, &mix, slot, anchor, join_words(word, first_word));
            masked = auto_is_masked(tables, anchor, node);
        }
        sample.Set(slot, {anchor, node}, masked ? 0.0f : auto_weight(&mix, slot));
    }
    return first_word;
}

#endif
