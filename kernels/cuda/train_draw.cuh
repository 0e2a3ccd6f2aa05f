// A group of lanes draws one sample into shared memory, a lane for each slot.
#ifndef GEMBED_CUDA_TRAIN_DRAW_CUH
#define GEMBED_CUDA_TRAIN_DRAW_CUH

#include <curand_kernel.h>

#include "common/train_job.h"
#include "cuda/lanes.cuh"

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
};

// No generator state is kept: a sample's numbers depend on the seed and its own number alone.
DEVICE random_block DrawBlock(uint64_t seed, uint64_t sequence, uint32_t block) {
    curandStatePhilox4_32_10_t state;
    curand_init(seed, sequence, philox_offset(STREAM_TRAINING, block), &state);
    const uint4 words = curand4(&state);
    return {{words.x, words.y, words.z, words.w}};
}

DEVICE uint32_t DrawWord(uint64_t seed, uint64_t sequence, uint32_t word) {
    const random_block block = DrawBlock(seed, sequence, word / 4);
    const uint32_t low = word & 1 ? block.word[1] : block.word[0],
                   high = word & 1 ? block.word[3] : block.word[2];
    return word & 2 ? high : low; // an index would put the block in local memory
}

DEVICE uint32_t DrawSkipgramNegative(const train_job &job, uint64_t step, uint32_t slot) {
    const uint64_t sequence = sequence_of_step(job.fixed_sample, job.seed, step_of_negatives(&job, step));
    return draw_skipgram_negative(&job.tables, DrawBlock(job.seed, sequence, slot));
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
    const sampling_tables *tables = &job.tables;
    const uint64_t sequence = sequence_of_step(job.fixed_sample, job.seed, step);
    Opening opening;
    if (job.sampler == GEMBED_SAMPLER_AUTO) {
        const uint64_t pass = step / tables->arc_order.count, place = step - pass * tables->arc_order.count;
        const uint64_t bucket = shuffle_at(tables->arc_order, shuffle_key(job.seed, pass), place);
        opening.positive = arc_ends(tables, auto_arc(tables, &mix, pass, bucket));
    } else {
        opening.negative = DrawSkipgramNegative(job, step, 1);
        opening.positive = draw_exact_slot(&job, 0, 0, DrawBlock(job.seed, sequence, 0));
    }
    if (job.walks.window == 1) return opening;
    walk path = walk_start(&job.walks, job.seed, sequence, opening.positive);
    while (path.steps_left > 0) walk_settle(tables, &job.walks, &path, walk_propose(tables, &path));
    opening.positive.target = walk_end(&job.walks, &path, opening.positive.source);
    return opening;
}

DEVICE void DrawSimple(const train_job &job, uint64_t step, const LaneGroup &group, const Sample &sample) {
    const uint64_t sequence = sequence_of_step(job.fixed_sample, job.seed, step);
    for (uint32_t slot = group.lane; slot < job.slots; slot += group.size)
        sample.Set(slot, draw_exact_slot(&job, slot, 0, DrawBlock(job.seed, sequence, slot)), 1.0f);
}

DEVICE void DrawSkipgram(const train_job &job, Opening opening, uint64_t step, const LaneGroup &group,
                         const Sample &sample) {
    for (uint32_t slot = group.lane; slot < job.slots; slot += group.size) {
        uint32_t node = slot == 0 ? opening.positive.target : opening.negative;
        if (slot > 1) node = DrawSkipgramNegative(job, step, slot);
        sample.Set(slot, {opening.positive.source, node}, exact_weight(&job, slot));
    }
}

// Returns the sample's word 0.
DEVICE uint32_t DrawAuto(const train_job &job, const negative_mix &mix, const uint32_t *negative_cache,
                         node_pair positive, uint64_t step, const LaneGroup &group, const Sample &sample) {
    const sampling_tables *tables = &job.tables;
    const uint32_t anchor = positive.source;
    uint32_t word = DrawWord(job.seed, step, group.lane);
    const uint32_t first_word = group.From(0, word);
    for (uint32_t slot = group.lane; slot < job.slots; slot += group.size) {
        if (slot >= group.size) word = DrawWord(job.seed, step, slot);
        uint32_t node = positive.target;
        bool masked = false;
        if (slot >= mix.two_hop_end) {
            node = __ldcg(negative_cache + (size_t)anchor * job.cached_negatives + (slot - mix.two_hop_end));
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
