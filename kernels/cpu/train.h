/* The CPU training loop: draw a batch, then take its steps in order, prefetching the rows of later ones. */
#ifndef GEMBED_CPU_TRAIN_H
#define GEMBED_CPU_TRAIN_H

#include "cpu/cpu_kernels.h"
#include "cpu/draw.h"
#include "cpu/linear_step.h"

enum { PREFETCH_FROM_BYTES = 256 << 10 }; /* a smaller table stays in the cache */

typedef struct {
    sample_batch batch;
    sample room;
    uint32_t *moving;
    linear_move *linear_moves;
    size_t bytes;
} train_workspace;

FORMULA uint32_t row_chunks(const train_job *job) {
    return (job->width + REAL_LANES - 1) / REAL_LANES;
}

/* `count` 4-byte items, a multiple of REAL_LANES. With no memory it only counts. */
static void *carve(char *memory, size_t *used, size_t count) {
    void *block = memory ? memory + *used : NULL;
    *used += 4 * count;
    return block;
}

static train_workspace lay_out_workspace(const train_job *job, char *memory) {
    const size_t pair = (size_t)2 * REAL_LANES, slots = (job->slots + pair - 1) / pair * pair;
    const size_t row = (size_t)row_chunks(job) * REAL_LANES;
    train_workspace w = {.batch.padded_slots = (uint32_t)slots};
    w.batch.words = carve(memory, &w.bytes, 4 * slots * BATCH);
    w.batch.sources = carve(memory, &w.bytes, slots * BATCH);
    w.batch.targets = carve(memory, &w.bytes, slots * BATCH);
    w.batch.weights = carve(memory, &w.bytes, slots * BATCH);
    w.batch.unmasked_weights = carve(memory, &w.bytes, slots);
    w.room.distances = carve(memory, &w.bytes, slots * CPU_MOST_IN_FLIGHT);
    w.room.deltas = carve(memory, &w.bytes, slots * CPU_MOST_IN_FLIGHT);
    w.room.strengths = carve(memory, &w.bytes, slots * CPU_MOST_IN_FLIGHT);
    w.room.anchor = carve(memory, &w.bytes, row);
    w.room.anchor_offsets = carve(memory, &w.bytes, row);
    w.room.source_copies = carve(memory, &w.bytes, row * REAL_LANES);
    w.room.target_copies = carve(memory, &w.bytes, row * REAL_LANES);
    w.room.moved = carve(memory, &w.bytes, row * REAL_LANES);
    w.moving = carve(memory, &w.bytes, slots * CPU_MOST_IN_FLIGHT);
    w.linear_moves = carve(memory, &w.bytes, slots * sizeof(linear_move) / 4);
    return w;
}

static size_t train_workspace_bytes(const train_job *job) {
    return lay_out_workspace(job, NULL).bytes;
}

/* Half 0 or half 1 of a sample's rows. */
FORMULA void prefetch_half(row_table table, bool anchored, const train_job *job, const sample_batch *batch,
                           uint32_t i, uint32_t half) {
    const size_t first = (size_t)i * batch->padded_slots;
    const uint32_t middle = anchored ? job->slots / 2 : 0;
    for (uint32_t slot = 0; half == 0 && slot < (anchored ? 1 : job->slots); slot++)
        prefetch_row(table, batch->sources[first + slot]);
    for (uint32_t slot = half ? middle : 0; slot < (half ? job->slots : middle); slot++)
        prefetch_row(targets_of(table), batch->targets[first + slot]);
}

/* What the steps of one batch need. */
typedef struct {
    const train_job *job;
    const train_range *range;
    cpu_train_state state;
    const train_workspace *workspace;
    uint64_t first;
    uint32_t count;
} batch_work;

typedef enum { STEP_PAIRS, STEP_ANCHORED, STEP_LINEAR } step_kind;

/* Points `s` at sample `i` of the batch, and at the room of the `place`-th sample in flight. */
FORMULA void select_sample(const train_workspace *workspace, uint32_t i, uint32_t place, sample *s) {
    const size_t slots = workspace->batch.padded_slots, vectors = slots / REAL_LANES;
    s->sources = workspace->batch.sources + i * slots;
    s->targets = workspace->batch.targets + i * slots;
    s->weights = (real *)workspace->batch.weights + i * vectors;
    s->distances = workspace->room.distances + place * vectors;
    s->deltas = workspace->room.deltas + place * vectors;
    s->strengths = workspace->room.strengths + place * vectors;
}

/* The samples that a thread has in flight. */
typedef struct {
    uint32_t first, count; /* in the batch */
    uint32_t *cache;       /* NULL unless the range draws cached negatives */
    uint32_t moving_counts[CPU_MOST_IN_FLIGHT];
    moment moments[CPU_MOST_IN_FLIGHT];
} flight;

/* Lists the pairs that move, with their strengths. The lanes of the result add up to the loss. It is the same
 * for every space, so one copy of it serves. */
static __attribute__((noinline)) real score_flight(const train_job *restrict job,
                                                   const batch_work *restrict work, flight *restrict f) {
    const train_range *restrict range = work->range;
    const train_workspace workspace = *work->workspace;
    sample s = workspace.room;
    real losses = real_of(0.0f);
    for (uint32_t place = 0; place < f->count; place++) {
        select_sample(&workspace, f->first + place, place, &s);
        const moment now = f->moments[place] = schedule_at(&job->pace, work->first + f->first + place);
        losses += range->loss == GEMBED_LOSS_SOFTMAX ? score_softmax(job, now, &s)
                                                     : score_separable(job, range->loss, now, &s);
        if (f->cache) cache_nearest_negative(job, &range->mix, f->cache, &s);
    }
    for (uint32_t place = 0; place < f->count; place++) {
        select_sample(&workspace, f->first + place, place, &s);
        f->moving_counts[place] = list_moving_slots(
            job, f->moments[place], random_fraction(workspace.batch.words[f->first + place]), &s,
            workspace.moving + (size_t)place * workspace.batch.padded_slots);
    }
    return losses;
}

/* One step is a long chain of dependent operations. Taking a few samples through each stage together lets the
 * processor overlap them; only their strengths are then a few steps stale, since rows are read again to move.
 * The next flight's rows are asked for in two halves, so that memory is never idle for long. */
FORMULA train_totals take_steps(gembed_space space, uint32_t chunks, step_kind kind, const batch_work *work) {
    const bool anchored = kind != STEP_PAIRS;
    const train_job job = *work->job; /* copies, which stores to rows cannot alias */
    const negative_mix mix = work->range->mix;
    const train_workspace workspace = *work->workspace;
    const row_table table = {space,     chunks,   (real *)work->state.rows, (real *)work->state.target_rows,
                             job.limit, job.fixed};
    const bool prefetching = (size_t)job.tables.node_count * chunks * sizeof(real) > PREFETCH_FROM_BYTES;
    sample s = workspace.room;
    real losses = real_of(0.0f);
    uint64_t written = 0;
    flight f;
    f.cache =
        job.sampler == GEMBED_SAMPLER_AUTO && mix.two_hop_end < job.slots ? work->state.negative_cache : NULL;
    for (uint32_t first = 0, count = 0; first < work->count; first += count) {
        count = work->count - first < work->state.in_flight ? work->count - first : work->state.in_flight;
        const uint32_t ahead = prefetching ? work->count - first - count : 0;
        for (uint32_t place = 0; place < count; place++) {
            if (place < ahead)
                prefetch_half(table, anchored, &job, &workspace.batch, first + place + count, 0);
            select_sample(&workspace, first + place, place, &s);
            if (f.cache) read_cached_negatives(&job, &mix, f.cache, &s);
            measure_slots(table, anchored, &job, &s);
        }
        f.first = first;
        f.count = count;
        losses += score_flight(work->job, work, &f);
        for (uint32_t place = 0; place < count; place++) {
            if (place < ahead)
                prefetch_half(table, anchored, &job, &workspace.batch, first + place + count, 1);
            select_sample(&workspace, first + place, place, &s);
            const uint32_t *moving = workspace.moving + (size_t)place * workspace.batch.padded_slots;
            const uint32_t pairs = f.moving_counts[place];
            if (kind == STEP_LINEAR)
                move_linear(table, &job, f.moments[place], &s, moving, pairs, workspace.linear_moves);
            else
                move_slots(table, anchored, &s, moving, pairs);
            written += pairs + (anchored ? pairs > 0 : pairs);
        }
    }
    return (train_totals){(double)lanes_sum(losses)[0], written};
}

/* Each is a function of its own: a compiler takes far longer over one that holds them all. */
#define STEPS(name, space, chunks, kind)                                                                     \
    static train_totals name(const batch_work *work) {                                                       \
        return take_steps(space, chunks, kind, work);                                                        \
    }
#define STEPS_IN(prefix, space)                                                                              \
    STEPS(prefix##_pairs, space, row_chunks(work->job), STEP_PAIRS)                                          \
    STEPS(prefix##_one_chunk, space, 1, STEP_ANCHORED)                                                       \
    STEPS(prefix##_two_chunks, space, 2, STEP_ANCHORED)                                                      \
    STEPS(prefix##_any_chunks, space, row_chunks(work->job), STEP_ANCHORED)
#define STEPS_OF(prefix)                                                                                     \
    { prefix##_pairs, prefix##_one_chunk, prefix##_two_chunks, prefix##_any_chunks }

STEPS_IN(hyperbolic, GEMBED_SPACE_HYPERBOLIC)
STEPS_IN(euclidean, GEMBED_SPACE_EUCLIDEAN)
STEPS_IN(sphere, GEMBED_SPACE_SPHERE)
STEPS_IN(inner, GEMBED_SPACE_INNER)
STEPS(linear_steps, GEMBED_SPACE_INNER, row_chunks(work->job), STEP_LINEAR)

static train_totals take_batch(const batch_work *work) {
    static train_totals (*const steps[][4])(const batch_work *) = {
        [GEMBED_SPACE_HYPERBOLIC] = STEPS_OF(hyperbolic),
        [GEMBED_SPACE_EUCLIDEAN] = STEPS_OF(euclidean),
        [GEMBED_SPACE_SPHERE] = STEPS_OF(sphere),
        [GEMBED_SPACE_INNER] = STEPS_OF(inner)};
    const train_job *job = work->job;
    if (job->sampler == GEMBED_SAMPLER_SIMPLE) return steps[job->space][0](work);
    if (job->space == GEMBED_SPACE_INNER && isinf(job->limit.sine)) return linear_steps(work);
    return steps[job->space][row_chunks(job) < 3 ? row_chunks(job) : 3](work);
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

static train_totals train(const train_job *job, const train_range *range, cpu_train_state state, void *memory,
                          node_pair *trace) {
    const uint32_t flush_subnormals = 0x8040, callers_mode = swap_float_mode(flush_subnormals, ~0U);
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
        if (job->sampler == GEMBED_SAMPLER_AUTO)
            draw_auto(job, &range->mix, state.negative_cache, work.first, work.count, &workspace.batch);
        else
            draw_exact(job, work.first, work.count, &workspace.batch);
        const train_totals taken = take_batch(&work);
        totals.loss += taken.loss;
        totals.rows_written += taken.rows_written;
        if (trace) trace = trace_batch(job, &workspace.batch, work.count, trace);
    }
    swap_float_mode(callers_mode, 0);
    return totals;
}

#endif
