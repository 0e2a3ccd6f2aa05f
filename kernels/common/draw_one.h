/* Drawing a sample on its own, as one GPU lane does. The CPU back end draws the same ones in batches. */
#ifndef GEMBED_COMMON_DRAW_ONE_H
#define GEMBED_COMMON_DRAW_ONE_H

#include "common/train_job.h"

/* The block of a `simple` or `skipgram` slot. */
FORMULA random_block exact_block(const train_job *job, uint64_t step, uint32_t slot) {
    return philox(job->seed, STREAM_TRAINING, sequence_of_step(job->fixed_sample, job->seed, step), slot);
}

/* The word of an `auto` slot. */
FORMULA uint32_t auto_word(const train_job *job, uint64_t step, uint32_t slot) {
    const random_block block = philox(job->seed, STREAM_TRAINING, step, slot / 4);
    const uint32_t low = slot & 1 ? block.word[1] : block.word[0],
                   high = slot & 1 ? block.word[3] : block.word[2];
    return slot & 2 ? high : low; /* an index would put the block in a GPU's local memory */
}

FORMULA uint32_t draw_shared_negative(const train_job *job, uint64_t step, uint32_t slot) {
    return draw_skipgram_negative(&job->tables, exact_block(job, step_of_negatives(job, step), slot));
}

FORMULA uint64_t draw_auto_arc(const train_job *job, const negative_mix *mix, uint64_t step) {
    const sampling_tables *tables = &job->tables;
    const uint64_t pass = step / tables->arc_order.count, place = step - pass * tables->arc_order.count;
    return auto_arc(tables, mix, pass, shuffle_at(tables->arc_order, shuffle_key(job->seed, pass), place));
}

/* The pair of slot 0, with its walk. */
FORMULA node_pair draw_first_pair(const train_job *job, const negative_mix *mix, uint64_t step) {
    const sampling_tables *tables = &job->tables;
    node_pair pair = job->sampler == GEMBED_SAMPLER_AUTO
                         ? arc_ends(tables, draw_auto_arc(job, mix, step))
                         : draw_exact_slot(job, 0, 0, exact_block(job, step, 0));
    if (job->walks.window == 1) return pair;
    walk path =
        walk_start(&job->walks, job->seed, sequence_of_step(job->fixed_sample, job->seed, step), pair);
    while (path.steps_left > 0) walk_settle(tables, &job->walks, &path, walk_propose(tables, &path));
    pair.target = walk_end(&job->walks, &path, pair.source);
    return pair;
}

FORMULA bool slot_is_cached(const train_job *job, const negative_mix *mix, uint32_t slot) {
    return job->sampler == GEMBED_SAMPLER_AUTO && slot >= mix->two_hop_end;
}

FORMULA uint64_t cache_entry(const train_job *job, const negative_mix *mix, uint32_t anchor, uint32_t slot) {
    return (uint64_t)anchor * job->cached_negatives + (slot - mix->two_hop_end);
}

/* The pair of any later slot, masked or not. */
FORMULA node_pair draw_later_pair(const train_job *job, const negative_mix *mix, const uint32_t *cache,
                                  uint64_t step, uint32_t anchor, uint32_t slot) {
    if (job->sampler == GEMBED_SAMPLER_SIMPLE)
        return draw_exact_slot(job, slot, 0, exact_block(job, step, slot));
    node_pair pair = {anchor, 0};
    if (job->relations.maps)
        pair.target = slot == ANCHOR_SLOT ? anchor : triple_negative(job, triple_key(job, step), slot);
    else if (job->sampler == GEMBED_SAMPLER_SKIPGRAM)
        pair.target = draw_shared_negative(job, step, slot);
    else if (slot_is_cached(job, mix, slot))
        pair.target = cache[cache_entry(job, mix, anchor, slot)];
    else
        pair.target = auto_negative(&job->tables, mix, slot, anchor,
                                    join_words(auto_word(job, step, slot), auto_word(job, step, 0)));
    return pair;
}

#endif
