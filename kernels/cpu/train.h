/* The CPU training loop: draw a batch, then take its steps. */
#ifndef GEMBED_CPU_TRAIN_H
#define GEMBED_CPU_TRAIN_H

#include "cpu/microbatch.h"
#include "cpu/triples.h"

/* `count` 4-byte items, a multiple of REAL_LANES. With no memory it only counts. */
static void *carve(char *memory, size_t *used, size_t count) {
    void *block = memory ? memory + *used : NULL;
    *used += 4 * count;
    return block;
}

static train_workspace lay_out_workspace(const train_job *job, char *memory) {
    const size_t pair = (size_t)2 * REAL_LANES, slots = (job->slots + pair - 1) / pair * pair;
    const size_t row = (size_t)row_chunks(job) * REAL_LANES, in_flight = slots * CPU_MAX_IN_FLIGHT;
    train_workspace w = {.batch.padded_slots = (uint32_t)slots};
    w.batch.words = carve(memory, &w.bytes, 4 * slots * BATCH);
    w.batch.sources = carve(memory, &w.bytes, slots * BATCH);
    w.batch.targets = carve(memory, &w.bytes, slots * BATCH);
    w.batch.weights = carve(memory, &w.bytes, slots * BATCH);
    w.batch.unmasked_weights = carve(memory, &w.bytes, slots);
    /* Between other arrays, so that reading past their ends is safe. */
    w.moving.sources = carve(memory, &w.bytes, in_flight);
    w.moving.targets = carve(memory, &w.bytes, in_flight);
    w.moving.strengths = carve(memory, &w.bytes, in_flight);
    w.scores.source_heads = carve(memory, &w.bytes, in_flight);
    w.scores.target_heads = carve(memory, &w.bytes, in_flight);
    w.scores.weights = carve(memory, &w.bytes, in_flight);
    w.scores.distances = carve(memory, &w.bytes, in_flight);
    w.scores.deltas = carve(memory, &w.bytes, in_flight);
    w.scores.strengths = carve(memory, &w.bytes, in_flight);
    w.room.anchors = carve(memory, &w.bytes, row * CPU_MAX_IN_FLIGHT);
    w.room.anchor_offsets = carve(memory, &w.bytes, row * CPU_MAX_IN_FLIGHT);
    w.room.source_copies = carve(memory, &w.bytes, row * REAL_LANES);
    w.room.target_copies = carve(memory, &w.bytes, row * REAL_LANES);
    w.room.moved = carve(memory, &w.bytes, row);
    w.room.source_transformed = carve(memory, &w.bytes, row * REAL_LANES);
    w.room.target_transformed = carve(memory, &w.bytes, row * REAL_LANES);
    w.weight_pulls = carve(memory, &w.bytes, row);
    w.batch.upcoming = carve(memory, &w.bytes, (slots + 1) * BATCH * sizeof(void *) / 4);
    w.linear_moves = carve(memory, &w.bytes, slots * sizeof(linear_move) / 4);
    return w;
}

static size_t train_workspace_bytes(const train_job *job) {
    return lay_out_workspace(job, NULL).bytes;
}

/* Each is a function of its own: a compiler takes far longer over one that holds them all. */
#define STEPS(name, ...)                                                                                     \
    static __attribute__((noinline)) train_totals name(const batch_work *work) {                             \
        return __VA_ARGS__;                                                                                  \
    }
#define STEPS_IN(space)                                                                                      \
    STEPS(pairs_in_##space, take_steps(space, row_chunks(work->job), STEP_PAIRS, work))                      \
    STEPS(one_chunk_in_##space, take_steps(space, 1, STEP_ANCHORED, work))                                   \
    STEPS(two_chunks_in_##space, take_steps(space, 2, STEP_ANCHORED, work))                                  \
    STEPS(usual_chunks_in_##space, take_steps(space, USUAL_CHUNKS, STEP_ANCHORED, work))                     \
    STEPS(any_chunks_in_##space, take_steps(space, row_chunks(work->job), STEP_ANCHORED, work))
#define STEPS_OF(space)                                                                                      \
    [space] = {pairs_in_##space, one_chunk_in_##space, two_chunks_in_##space, usual_chunks_in_##space,       \
               any_chunks_in_##space},

enum { USUAL_CHUNKS = 128 / REAL_LANES, TRIPLE_CHUNKS = 64 / REAL_LANES };

EACH_KERNEL_SPACE(STEPS_IN)
STEPS(bilinear_pairs, take_steps(BILINEAR_SPACES, row_chunks(work->job), STEP_PAIRS, work))
STEPS(bilinear_any_chunks, take_steps(BILINEAR_SPACES, row_chunks(work->job), STEP_ANCHORED, work))
STEPS(linear_any_chunks, take_steps(GEMBED_SPACE_INNER, row_chunks(work->job), STEP_LINEAR, work))
STEPS(skipgram_any_chunks, take_skipgram_steps(row_chunks(work->job), work))
STEPS(skipgram_usual_chunks, take_skipgram_steps(USUAL_CHUNKS, work))
STEPS(usual_triples, take_triples(GEMBED_SPACE_EUCLIDEAN, TRIPLE_CHUNKS, work))
STEPS(flat_triples, take_triples(GEMBED_SPACE_EUCLIDEAN, row_chunks(work->job), work))
STEPS(curved_triples, take_triples(GEMBED_SPACE_HYPERBOLIC, row_chunks(work->job), work))

static train_totals take_batch(const batch_work *work) {
    static train_totals (*const steps[][5])(const batch_work *) = {EACH_KERNEL_SPACE(STEPS_OF)};
    const train_job *job = work->job;
    const uint32_t chunks = row_chunks(job);
    if (job->relations.maps)
        return job->space == GEMBED_SPACE_HYPERBOLIC ? curved_triples(work)
               : chunks == TRIPLE_CHUNKS             ? usual_triples(work)
                                                     : flat_triples(work);
    if (space_is_bilinear(job->space))
        return job->sampler == GEMBED_SAMPLER_SIMPLE ? bilinear_pairs(work) : bilinear_any_chunks(work);
    if (job->sampler == GEMBED_SAMPLER_SIMPLE) return steps[job->space][0](work);
    if (job->space != GEMBED_SPACE_INNER || !isinf(job->limit.sine))
        return steps[job->space][chunks < 3 ? chunks : chunks == USUAL_CHUNKS ? 3 : 4](work);
    if (job->sampler == GEMBED_SAMPLER_AUTO || work->range->loss == GEMBED_LOSS_SOFTMAX || work->state.log)
        return linear_any_chunks(work);
    return chunks == USUAL_CHUNKS ? skipgram_usual_chunks(work) : skipgram_any_chunks(work);
}

static node_pair *trace_batch(const train_job *job, const sample_batch *batch, uint32_t count,
                              node_pair *trace) {
    for (size_t first = 0; first < (size_t)count * batch->padded_slots; first += batch->padded_slots) {
        for (uint32_t slot = 0; slot < job->slots; slot++, trace++) {
            trace->source = batch->sources[first + (job->sampler == GEMBED_SAMPLER_SIMPLE ? slot : 0)];
            trace->target = batch->weights[first + slot] > 0.0f ? batch->targets[first + slot] : MASKED_NODE;
        }
    }
    return trace;
}

/* Softmax terms underflow all the time, and x86 handles subnormal numbers very slowly. */
static uint32_t swap_float_mode(uint32_t set, uint32_t keep) {
#if defined(__SSE2__)
    uint32_t mode = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr((mode & keep) | set);
    return mode;
#else
    return set & keep;
#endif
}

enum { FLUSH_SUBNORMALS = 0x8040 };

static void hand_in(float *restrict pulls, size_t count, fixed_point *restrict sums) {
    for (size_t i = 0; i < count; i++) sums[i] += fixed_of(pulls[i]);
    memset(pulls, 0, count * sizeof *pulls);
}

static void move_map(const train_job *shared_job, uint64_t end, fixed_point *restrict sums,
                     float *restrict record) {
    const uint32_t callers_mode = swap_float_mode(FLUSH_SUBNORMALS, ~0U);
    const train_job job = *shared_job;
    const map_step step = map_step_of(&job, end, record);
    for (uint32_t row = 0; row < MAP_ROWS; row++) {
        float pulls[GEMBED_MAX_DIM]; /* converted apart, since only AVX-512 does that in vectors */
        size_t i = 0;
        for (size_t k = 0; k < job.width; k++)
            pulls[k] = float_of(sums[(size_t)row * map_stride(job.width) + k]);
        for (; i < job.width && i < numbers_at_height(&job, row); i++)
            map_step_number(&job, step, record, row, i, true, pulls[i]);
        for (size_t k = i; k < job.width; k++) map_step_number(&job, step, record, row, k, false, pulls[k]);
    }
    map_step_end(&job, step, record);
    memset(sums, 0, map_numbers(job.width) * sizeof *sums);
    swap_float_mode(callers_mode, 0);
}

static train_totals train(const train_job *job, const train_range *range, cpu_train_state state, void *memory,
                          node_pair *trace) {
    const uint32_t callers_mode = swap_float_mode(FLUSH_SUBNORMALS, ~0U);
    const train_workspace workspace = lay_out_workspace(job, memory);
    for (uint32_t slot = 0; slot < job->slots; slot++)
        workspace.batch.unmasked_weights[slot] = auto_weight(&range->mix, slot);
    for (size_t i = 0; job->sampler != GEMBED_SAMPLER_AUTO && i < BATCH; i++)
        for (uint32_t slot = 0; slot < job->slots; slot++)
            workspace.batch.weights[i * workspace.batch.padded_slots + slot] = exact_weight(job, slot);
    batch_work work = {job, range, state, &workspace, range->first, 0};
    train_totals totals = {0};
    for (uint64_t left = range->count; left > 0; left -= work.count, work.first += work.count) {
        work.count = left < BATCH ? (uint32_t)left : BATCH;
        if (job->relations.maps) {
            draw_triples(job, &range->mix, work.first, work.count, &workspace.batch);
        } else if (job->sampler == GEMBED_SAMPLER_AUTO) {
            draw_auto(job, &range->mix, state.negative_cache, work.first, work.count, &workspace.batch);
        } else {
            if (left == range->count) prepare_exact(job, work.first, &workspace.batch);
            draw_exact(job, work.first, work.count, &workspace.batch);
            if (left > work.count) prepare_exact(job, work.first + work.count, &workspace.batch);
        }
        const train_totals taken = take_batch(&work);
        totals.loss += taken.loss;
        totals.rows_written += taken.rows_written;
        /* Batch by batch, so that the sum does not depend on which thread took which. */
        if (space_is_bilinear(job->space))
            hand_in((float *)workspace.weight_pulls, job->width, state.weight_pulls);
        if (trace) trace = trace_batch(job, &workspace.batch, work.count, trace);
    }
    swap_float_mode(callers_mode, 0);
    return totals;
}

static void apply(const train_job *job, cpu_train_state state, const sync_batch_share *share, void *memory) {
    const uint32_t callers_mode = swap_float_mode(FLUSH_SUBNORMALS, ~0U);
    const train_workspace workspace = lay_out_workspace(job, memory);
    const batch_work work = {.job = job, .state = state, .workspace = &workspace};
    apply_to_rows(
        table_of(space_is_bilinear(job->space) ? BILINEAR_SPACES : job->space, row_chunks(job), &work), job,
        share, state.biases);
    apply_to_cache(job, share, state.negative_cache);
    swap_float_mode(callers_mode, 0);
}

#endif
