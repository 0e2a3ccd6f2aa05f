/* A synchronous batch on the CPU. Each thread scores a run of its samples into a log, and then moves the rows
 * that it owns by what all the logs say of them. The logs are read in the order of the samples, however those
 * were shared.
 *
 * One copy of this code serves every width, and every space but the inner product, whose rows are often
 * long. */
#ifndef GEMBED_CPU_SYNC_BATCH_H
#define GEMBED_CPU_SYNC_BATCH_H

#include "cpu/move.h"

enum { STEPS_AHEAD = 8 };

FORMULA uint32_t target_mark(row_table table) {
    return table.rows == table.target_rows ? 0 : CONTEXT_ROW;
}

/* Gives the place for the step's tangent vector. */
FORMULA real *log_step(row_table table, step_log *log, uint32_t row, float decay) {
    log->rows[log->count] = row;
    log->decays[log->count] = decay;
    return (real *)log->tangents + (size_t)log->count++ * table.chunks;
}

FORMULA void add_pull(row_table table, const pull *toward, uint32_t lane, const real *row, const real *other,
                      bool adds, real *tangent) {
    const real along = real_of(toward->along[lane]), bend = real_of(toward->bend[lane]);
    const real first = space_tangent(table.space, along * space_offset(table.space, row[0], other[0]), bend,
                                     row[0], head_lane(0));
    tangent[0] = adds ? tangent[0] + first : first;
    for (uint32_t chunk = 1; chunk < table.chunks; chunk++) {
        const real offset = along * space_offset(table.space, row[chunk], other[chunk]);
        const real part = space_tangent(table.space, offset, bend, row[chunk], (real_mask){0});
        tangent[chunk] = adds ? tangent[chunk] + part : part;
    }
}

typedef struct {
    const train_job *job;
    schedule_values now;
    const move_list *list;
    const anchor_list *anchors;               /* NULL where every pair has its own source */
    uint32_t anchor_steps[CPU_MAX_IN_FLIGHT]; /* their places in the log */
} microbatch_moves;

FORMULA void log_group(row_table table, const microbatch_moves *moves, uint32_t first, uint32_t count,
                       const move_room *room, step_log *log) {
    const uint32_t *sources = moves->list->sources + first, *targets = moves->list->targets + first;
    const real *xs[REAL_LANES], *ys[REAL_LANES];
    real measures[REAL_LANES], strengths = real_of(0.0f);
    real source_heads = real_of(1.0f), target_heads = source_heads;
    UNROLLED for (uint32_t lane = 0; lane < REAL_LANES; lane++) measures[lane] = real_of(0.0f);
    for (uint32_t lane = 0; lane < count; lane++) {
        const real_mask here = lane_numbers() == (int32_t)lane;
        xs[lane] = table_row(table, moves->anchors ? moves->anchors->nodes[sources[lane]] : sources[lane]);
        ys[lane] = table_row(targets_of(table), targets[lane]);
        if (table.space != GEMBED_SPACE_INNER) measures[lane] = measure_rows(table, xs[lane], ys[lane]);
        source_heads = real_select(here, real_of(xs[lane][0][0]), source_heads);
        target_heads = real_select(here, real_of(ys[lane][0][0]), target_heads);
        strengths = real_select(here, real_of(moves->list->strengths[first + lane]), strengths);
    }
    const separation pairs =
        space_separation(table.space, lanes_sum_each(measures), source_heads, target_heads);
    const real limited = space_pair_strength(table.space, pairs, strengths);
    const pull on_target = space_pull(table.space, pairs, source_heads, limited),
               on_source = space_pull(table.space, pairs, target_heads, moves->anchors ? strengths : limited);
    for (uint32_t lane = 0; lane < count; lane++) {
        const real *x = xs[lane], *y = ys[lane];
        const float strength = moves->list->strengths[first + lane],
                    decay = pair_decay(moves->job, moves->now, strength);
        pull_weights(table, strength, x, y);
        add_pull(table, &on_target, lane, y, transformed_of(table, x, room->source_transformed), false,
                 log_step(table, log, targets[lane] | target_mark(table), decay));
        const uint32_t step = moves->anchors ? moves->anchor_steps[sources[lane]] : log->count;
        if (!moves->anchors) log_step(table, log, sources[lane], 0.0f);
        log->decays[step] += decay;
        add_pull(table, &on_source, lane, x, transformed_of(table, y, room->target_transformed),
                 moves->anchors != NULL, (real *)log->tangents + (size_t)step * table.chunks);
    }
}

FORMULA void log_moves(row_table table, microbatch_moves *moves, const move_room *room, step_log *log) {
    const anchor_list *anchors = moves->anchors;
    for (uint32_t left = anchors ? anchors->moving : 0; left; left &= left - 1) {
        const uint32_t place = (uint32_t)__builtin_ctz(left);
        const float on_itself = anchors->on_itself[place];
        const real *anchor = table_row(table, anchors->nodes[place]),
                   *transformed = transformed_of(table, anchor, room->source_transformed);
        moves->anchor_steps[place] = log->count;
        real *tangent = log_step(table, log, anchors->nodes[place],
                                 on_itself != 0.0f ? pair_decay(moves->job, moves->now, on_itself) : 0.0f);
        for (uint32_t chunk = 0; chunk < table.chunks; chunk++)
            tangent[chunk] = space_self_offset(table.space, transformed[chunk], real_of(on_itself));
        pull_weights(table, on_itself, anchor, anchor);
    }
    for (uint32_t first = 0, count = moves->list->count; first < count; first += REAL_LANES)
        log_group(table, moves, first, count - first < REAL_LANES ? count - first : REAL_LANES, room, log);
}

static __attribute__((noinline)) void log_microbatch(row_table table, microbatch_moves *moves,
                                                     const move_room *room, step_log *log) {
    if (table.space == GEMBED_SPACE_INNER && !table.is_bilinear)
        log_moves(as_plain_inner(table), moves, room, log);
    else
        log_moves(table, moves, room, log);
}

/* Rows that share a cache line have one owner. */
FORMULA bool owns(const sync_batch_share *share, uint32_t node) {
    return row_place((node & ~CONTEXT_ROW) / 4, share->log_count) == share->owner;
}

enum { SEVERAL_LOGS = UINT8_MAX, ROW_BYTES_FOR_EACH_LOG = 32 };

/* Marks the place of each row with the one log, from 1, that has rows there. Returns the number of places. */
static uint32_t mark_logs(const sync_batch_share *share, uint8_t *marks) {
    uint32_t places = 0;
    for (uint32_t i = 0; i < share->log_count; i++)
        places += share->logs[i].count * SYNC_BATCH_PLACES_PER_STEP * (uint32_t)sizeof *share->places;
    memset(marks, 0, places);
    for (uint32_t i = 0; i < share->log_count; i++) {
        const step_log log = share->logs[i];
        for (uint32_t step = 0; step < log.count; step++) {
            uint8_t *mark = marks + row_place(log.rows[step], places);
            *mark = (uint8_t)((i + 1) | -(uint32_t)((*mark != 0) & (*mark != i + 1)));
        }
    }
    return places;
}

/* A row that only one thread stepped stays with that thread, whose cache holds both it and its steps. Every
 * thread must find those rows for itself, which pays if they are long or the threads are few. */
static uint32_t list_own_steps(row_table table, const sync_batch_share *share) {
    const bool by_log = share->log_count > 1 && share->log_count < SEVERAL_LOGS &&
                        table.chunks * sizeof(real) >= (size_t)ROW_BYTES_FOR_EACH_LOG * share->log_count;
    uint8_t *marks = (uint8_t *)share->places;
    const uint32_t places = by_log ? mark_logs(share, marks) : 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < share->log_count; i++) {
        const step_log log = share->logs[i];
        for (uint32_t step = 0; step < log.count; step++) {
            const uint32_t row = log.rows[step];
            const bool shared = !by_log || marks[row_place(row, places)] == SEVERAL_LOGS;
            share->sums[count] =
                (step_sum){log.tangents + (size_t)step * table.chunks * REAL_LANES, row, 1, log.decays[step]};
            count += shared ? owns(share, row) : i == share->owner;
        }
    }
    return count;
}

/* Adds each step to its row's first. Returns the number of rows, whose sums are then at the front. */
static uint32_t sum_steps(row_table table, const sync_batch_share *share, uint32_t count) {
    const uint32_t place_count = SYNC_BATCH_PLACES_PER_STEP * count;
    uint32_t rows = 0, *places = memset(share->places, 0, place_count * sizeof *places);
    for (uint32_t i = 0; i < count; i++) {
        const step_sum step = share->sums[i];
        uint32_t place = row_place(step.row, place_count);
        while (places[place] && share->sums[places[place] - 1].row != step.row)
            place = place + 1 < place_count ? place + 1 : 0;
        if (!places[place]) {
            share->sums[rows] = step;
            places[place] = ++rows;
            continue;
        }
        step_sum *sum = &share->sums[places[place] - 1];
        sum->steps++;
        sum->decay += step.decay;
        for (uint32_t chunk = 0; chunk < table.chunks; chunk++)
            ((real *)sum->tangent)[chunk] += ((const real *)step.tangent)[chunk];
    }
    return rows;
}

FORMULA row_table table_holding(row_table table, uint32_t row) {
    return row & CONTEXT_ROW ? targets_of(table) : table;
}

/* Without a radius there is nothing to project, so the row is passed over once. */
FORMULA void take_linear_sum(row_table table, uint32_t node, const real *sum, float damping, float kept) {
    if (is_fixed(table, node)) return;
    const real zero = real_of(0.0f), squares = lanes_sum(measure_rows(as_plain_inner(table), sum, sum));
    const real factor =
        damping * space_limited_step(GEMBED_SPACE_INNER, zero, zero, damping * damping * squares).factor;
    real *row = table_row(table, node);
    for (uint32_t chunk = 0; chunk < table.chunks; chunk++)
        row[chunk] = kept * row[chunk] + factor * sum[chunk];
}

FORMULA void prefetch_sum(row_table table, const step_sum *sums, uint32_t i, uint32_t count) {
    if (i >= count) return;
    prefetch_row(table_holding(table, sums[i].row), sums[i].row & ~CONTEXT_ROW);
    for (size_t byte = 0; byte < table.chunks * sizeof(real); byte += 64)
        __builtin_prefetch((const char *)sums[i].tangent + byte);
}

static void take_linear_sums(row_table table, const train_job *job, const step_sum *sums, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const float damping = sync_batch_damping(job, sums[i].steps);
        prefetch_sum(table, sums, i + STEPS_AHEAD, count);
        take_linear_sum(table_holding(table, sums[i].row), sums[i].row & ~CONTEXT_ROW,
                        (const real *)sums[i].tangent, damping, kept_after(damping * sums[i].decay));
    }
}

/* No lane's result depends on the others, and so none on which rows a thread owns. */
static void take_sums(row_table table, const train_job *job, const step_sum *sums, uint32_t count) {
    const float bends[REAL_LANES] = {0};
    for (uint32_t next = 0; next < count;) {
        real *rows[REAL_LANES], *tangents[REAL_LANES];
        uint32_t group = 0;
        for (; group < REAL_LANES && next < count; next++) {
            const step_sum *sum = &sums[next];
            const float damping = sync_batch_damping(job, sum->steps);
            prefetch_sum(table, sums, next + REAL_LANES, count);
            rows[group] = table_row(table_holding(table, sum->row), sum->row & ~CONTEXT_ROW);
            tangents[group] = (real *)sum->tangent;
            for (uint32_t chunk = 0; damping < 1.0f && chunk < table.chunks; chunk++)
                tangents[group][chunk] *= damping;
            group += !is_fixed(table, sum->row & ~CONTEXT_ROW);
        }
        move_rows(table, group, rows, tangents, bends);
    }
}

/* `biases` may be NULL. */
FORMULA void apply_to_rows(row_table table, const train_job *job, const sync_batch_share *share,
                           float *biases) {
    const uint32_t count = sum_steps(table, share, list_own_steps(table, share));
    for (const step_sum *sum = share->sums; biases && sum < share->sums + count; sum++)
        biases[sum->row] += sync_batch_damping(job, sum->steps) * sum->decay;
    if (table.space == GEMBED_SPACE_INNER && isinf(table.limit.sine))
        take_linear_sums(table, job, share->sums, count);
    else
        take_sums(table, job, share->sums, count);
}

FORMULA void apply_to_cache(const train_job *job, const sync_batch_share *share, uint32_t *cache) {
    for (const step_log *log = share->logs; log < share->logs + share->log_count; log++)
        for (const cache_change *change = log->changes; change < log->changes + log->change_count; change++)
            if (owns(share, change->anchor)) change_cache(cache, job->cached_negatives, *change);
}

#endif
