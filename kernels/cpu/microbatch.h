/* The steps of one batch. A step is a long chain of dependent operations, so a thread takes a microbatch of a
 * few samples through each stage together, and the processor overlaps them. Only their strengths and anchors
 * are then a few steps stale, since rows are read again to move.
 *
 * The next microbatch's rows are asked for a few at a time, so that memory is never idle for long. */
#ifndef GEMBED_CPU_MICROBATCH_H
#define GEMBED_CPU_MICROBATCH_H

#include "cpu/draw.h"
#include "cpu/linear_move.h"
#include "cpu/step.h"
#include "cpu/sync_batch.h"

typedef struct {
    sample_batch batch;
    sample scores;
    move_list moving;
    move_room room;
    linear_move *linear_moves;
    real *weight_pulls; /* of one batch */
    size_t bytes;
} train_workspace;

typedef struct {
    const train_job *job;
    const train_range *range;
    cpu_train_state state;
    const train_workspace *workspace;
    uint64_t first;
    uint32_t count;
} batch_work;

typedef struct {
    uint32_t first, count; /* in the batch */
    uint32_t ahead;        /* how many of the samples after it to prefetch */
    schedule_values now;
} microbatch;

typedef enum { STEP_PAIRS, STEP_ANCHORED, STEP_LINEAR } step_kind;

FORMULA uint32_t row_chunks(const train_job *job) {
    return (job->width + REAL_LANES - 1) / REAL_LANES;
}

FORMULA row_table table_of(gembed_space space, uint32_t chunks, const batch_work *work) {
    const bool is_bilinear = space == BILINEAR_SPACES;
    return (row_table){is_bilinear ? GEMBED_SPACE_INNER : space,
                       chunks,
                       (real *)work->state.rows,
                       (real *)work->state.target_rows,
                       work->job->limit,
                       work->job->fixed,
                       is_bilinear,
                       (const real *)work->state.coefficients,
                       work->workspace->weight_pulls};
}

FORMULA microbatch microbatch_from(row_table table, const batch_work *work, uint32_t first) {
    const uint32_t left = work->count - first,
                   count = left < work->state.in_flight ? left : work->state.in_flight;
    const bool large =
        (size_t)work->job->tables.node_count * table.chunks * sizeof(real) > PREFETCH_FROM_BYTES;
    return (microbatch){first, count, large ? left - count : 0,
                        schedule_at(&work->job->schedule, work->first + first)};
}

/* Half 0 or half 1 of the rows of the sample that has this place in the next microbatch. */
FORMULA void prefetch_half(row_table table, bool anchored, uint32_t slots, const sample_batch *batch,
                           microbatch f, uint32_t place, uint32_t half) {
    if (place >= f.ahead) return;
    const size_t first = (size_t)(f.first + f.count + place) * batch->padded_slots;
    const uint32_t middle = anchored ? slots / 2 : 0;
    const uint32_t sources = half ? 0 : anchored ? 1 : slots;
    for (uint32_t slot = 0; slot < sources; slot++) prefetch_row(table, batch->sources[first + slot]);
    for (uint32_t slot = half ? middle : 0; slot < (half ? slots : middle); slot++)
        prefetch_row(targets_of(table), batch->targets[first + slot]);
}

/* What the sample that has the same place in the next batch will be drawn from. */
FORMULA void prefetch_upcoming(const train_job *job, const sample_batch *batch, uint32_t i) {
    const void *const *entries = batch->upcoming + (size_t)i * (job->slots + 1);
    for (uint32_t k = 0; job->sampler == GEMBED_SAMPLER_SKIPGRAM && k <= job->slots; k++)
        __builtin_prefetch(entries[k]);
}

FORMULA void prefetch_first_microbatch(row_table table, bool anchored, const batch_work *work) {
    const microbatch first = microbatch_from(table, work, 0), before = {.ahead = first.ahead};
    for (uint32_t half = 0; half < 2 * first.count; half++)
        prefetch_half(table, anchored, work->job->slots, &work->workspace->batch, before, half / 2, half % 2);
}

FORMULA sample sample_at(const train_workspace *workspace, microbatch f, uint32_t place) {
    const size_t slots = workspace->batch.padded_slots, vectors = slots / REAL_LANES, i = f.first + place;
    return (sample){
        workspace->batch.sources + i * slots,           workspace->batch.targets + i * slots,
        (real *)workspace->batch.weights + i * vectors, workspace->scores.distances + place * vectors,
        workspace->scores.deltas + place * vectors,     workspace->scores.strengths + place * vectors};
}

/* NULL unless the range draws cached negatives. */
FORMULA uint32_t *cache_in_use(const batch_work *work) {
    const bool used =
        work->job->sampler == GEMBED_SAMPLER_AUTO && work->range->mix.two_hop_end < work->job->slots;
    return used ? work->state.negative_cache : NULL;
}

/* Lists what moves. The lanes of the result add up to the loss. It is the same for every space, so one copy
 * of it serves. */
static __attribute__((noinline)) real score_microbatch(const train_job *restrict job,
                                                       const batch_work *restrict work, microbatch f,
                                                       move_list *restrict moving,
                                                       anchor_list *restrict anchors) {
    const train_range *restrict range = work->range;
    const train_workspace workspace = *work->workspace;
    uint32_t *cache = cache_in_use(work);
    real losses = real_of(0.0f);
    for (uint32_t place = 0; place < f.count; place++) {
        const sample s = sample_at(&workspace, f, place);
        losses += range->loss == GEMBED_LOSS_SOFTMAX ? score_softmax(job, f.now, &s)
                                                     : score_separable(job, range->loss, f.now, &s);
        if (cache) cache_nearest_negative(job, &range->mix, cache, work->state.log, &s);
    }
    moving->count = anchors->moving = 0;
    anchors->count = f.count;
    for (uint32_t place = 0; place < f.count; place++) {
        const sample s = sample_at(&workspace, f, place);
        list_moving_pairs(job, work->state.rows == work->state.target_rows, f.now,
                          random_fraction(workspace.batch.words[f.first + place]), &s, place, moving,
                          anchors);
    }
    return losses;
}

FORMULA train_totals take_steps(gembed_space space, uint32_t chunks, step_kind kind, const batch_work *work) {
    const bool anchored = kind != STEP_PAIRS;
    const train_job job = *work->job; /* copies, which stores to rows cannot alias */
    const negative_mix mix = work->range->mix;
    const train_workspace workspace = *work->workspace;
    const row_table table = table_of(space, chunks, work);
    const uint32_t *cache = cache_in_use(work);
    step_log *log = work->state.log;
    move_list moving = workspace.moving;
    anchor_list anchors;
    real losses = real_of(0.0f);
    uint64_t written = 0;
    prefetch_first_microbatch(table, anchored, work);
    for (microbatch f = {0}; f.first + f.count < work->count;) {
        f = microbatch_from(table, work, f.first + f.count);
        for (uint32_t place = 0; place < f.count; place++) {
            const sample s = sample_at(&workspace, f, place);
            prefetch_half(table, anchored, job.slots, &workspace.batch, f, place, 0);
            prefetch_upcoming(&job, &workspace.batch, f.first + place);
            if (cache) read_cached_negatives(&job, &mix, cache, &s);
            measure_slots(table, anchored, &job, &s);
        }
        losses += score_microbatch(work->job, work, f, &moving, &anchors);
        written += moving.count + (anchored ? (uint32_t)__builtin_popcount(anchors.moving) : moving.count);
        for (uint32_t place = 0, first = 0, end = 0; place < f.count; place++, first = end) {
            prefetch_half(table, anchored, job.slots, &workspace.batch, f, place, 1);
            if (kind != STEP_LINEAR || log) continue;
            while (end < moving.count && moving.sources[end] == place) end++;
            const anchored_nodes nodes = {anchors.nodes[place], moving.targets + first};
            move_linear(table, &job, f.now, nodes, nodes, anchors.on_itself[place], moving.strengths + first,
                        end - first, &workspace.room, workspace.linear_moves);
        }
        if (log)
            log_microbatch(table,
                           &(microbatch_moves){work->job, f.now, &moving, anchored ? &anchors : NULL, {0}},
                           &work->workspace->room, log);
        else if (kind != STEP_LINEAR)
            move_pairs(table, anchored, &moving, &anchors, &workspace.room);
    }
    return (train_totals){(double)lanes_sum(losses)[0], written};
}

FORMULA void prefetch_first_half(row_table table, uint32_t node) {
    for (size_t byte = 0; byte < table.chunks * sizeof(real) / 2; byte += 64)
        __builtin_prefetch((const char *)table_row(table, node) + byte);
}

/* The sample in the same place of the next microbatch, or where none is to be prefetched, this one again. */
FORMULA anchored_nodes later_nodes(const train_workspace *workspace, microbatch f, uint32_t place) {
    const sample s = sample_at(workspace, f, place < f.ahead ? place + f.count : place);
    return (anchored_nodes){s.sources[0], s.targets};
}

/* The same steps for word2vec's model: `skipgram`, free inner products and a separable loss. Its samples have
 * few slots and those do not interact, so all the slots of a microbatch are scored in one run of vectors. */
FORMULA train_totals take_skipgram_steps(uint32_t chunks, const batch_work *work) {
    const train_job job = *work->job;
    const gembed_loss loss = work->range->loss;
    const train_workspace workspace = *work->workspace;
    const row_table table = table_of(GEMBED_SPACE_INNER, chunks, work);
    real *strengths = workspace.scores.strengths, losses = real_of(0.0f);
    uint64_t written = 0;
    prefetch_first_microbatch(table, true, work);
    for (microbatch f = {0}; f.first + f.count < work->count;) {
        f = microbatch_from(table, work, f.first + f.count);
        const uint32_t pairs = f.count * job.slots;
        for (uint32_t first = 0, place = 0, slot = 0; first < pairs; first += REAL_LANES) {
            real products[REAL_LANES];
            real_mask positive = {0};
            UNROLLED for (uint32_t lane = 0; lane < REAL_LANES; lane++) products[lane] = real_of(0.0f);
            for (uint32_t lane = 0; lane < REAL_LANES && first + lane < pairs; lane++) {
                const sample s = sample_at(&workspace, f, place);
                const anchored_nodes later = later_nodes(&workspace, f, place);
                const void *const *upcoming =
                    workspace.batch.upcoming + (size_t)(f.first + place) * (job.slots + 1);
                __builtin_prefetch(upcoming[slot]);
                prefetch_first_half(targets_of(table), later.targets[slot]);
                if (slot == 0) __builtin_prefetch(upcoming[job.slots]);
                if (slot == 0) prefetch_first_half(table, later.source);
                if (slot == 0) positive |= lane_numbers() == (int32_t)lane;
                products[lane] = measure_rows(table, table_row(table, s.sources[0]),
                                              table_row(targets_of(table), s.targets[slot]));
                place += ++slot == job.slots;
                slot = slot == job.slots ? 0 : slot;
            }
            real weights =
                real_select(positive, real_of(exact_weight(&job, 0)), real_of(exact_weight(&job, 1)));
            weights = real_select(lane_numbers() < (int32_t)(pairs - first), weights, real_of(0.0f));
            const slot_loss scored = separable_loss(loss, weights, -lanes_sum_each(products), f.now.threshold,
                                                    f.now.inverse_temperature, positive);
            strengths[first / REAL_LANES] = f.now.rate * scored.strength;
            losses += scored.loss;
        }
        for (uint32_t place = 0; place < f.count; place++) {
            const sample s = sample_at(&workspace, f, place);
            written += move_linear(table, &job, f.now, (anchored_nodes){s.sources[0], s.targets},
                                   later_nodes(&workspace, f, place), 0.0f,
                                   (const float *)strengths + (size_t)place * job.slots, job.slots,
                                   &workspace.room, workspace.linear_moves);
        }
    }
    return (train_totals){(double)lanes_sum(losses)[0], written};
}

#endif
