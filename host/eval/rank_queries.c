#include "eval/rank_queries.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"

enum { BLOCK_TARGETS = 1 << 22 };

/* The block being ranked, with room for the largest. */
typedef struct {
    rank_block block;
    ranked_query *queries;
    float *rows;
    uint64_t *offsets;
    double *keys;
    float *rounded_keys;
} block_buffer;

static int compare_keys(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Most nodes have few targets, for which qsort() takes longer than finding their keys. */
static void sort_keys(double *keys, size_t count) {
    if (count > 32) {
        qsort(keys, count, sizeof *keys, compare_keys);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        const double key = keys[i];
        size_t place = i;
        for (; place > 0 && keys[place - 1] > key; place--) keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

/* Takes up to `wanted` of the queries from `*next` on, of which there are as many. */
static void choose_queries(const query_source *source, uint32_t wanted, uint64_t *next,
                           block_buffer *buffer) {
    uint32_t count = 0;
    for (; count < wanted && buffer->offsets[count] < BLOCK_TARGETS; ++*next) {
        const uint32_t targets = source->count_targets(source->context, *next);
        if (targets == 0) continue;
        buffer->queries[count] = (ranked_query){
            source->job, &buffer->block, count, *next, targets, .rivals = source->job->node_count - targets};
        buffer->offsets[count + 1] = buffer->offsets[count] + targets;
        count++;
    }
    buffer->block.query_count = count;
}

static void fill_query(const query_source *source, const block_buffer *buffer, uint32_t query) {
    const uint64_t first = buffer->offsets[query], end = buffer->offsets[query + 1];
    source->fill(source->context, buffer->queries[query].number,
                 buffer->rows + (size_t)query * source->job->width, buffer->keys + first);
    sort_keys(buffer->keys + first, end - first);
    for (uint64_t i = first; i < end; i++) {
        buffer->rounded_keys[i] = (float)buffer->keys[i];
        buffer->block.tallies[i] = 0;
    }
}

static void keep_rivals(const query_source *source, ranked_query *query) {
    const rank_block *block = query->block;
    const uint64_t first = block->offsets[query->place];
    for (uint32_t i = 0; i < query->targets; i++)
        rank_tally(block, query->place, rank_places_of(block, query->place, block->keys[first + i]), -1);
    source->leave_out(source->context, query);
    uint32_t *halves = block->tallies + first;
    for (uint32_t i = 1; i < query->targets; i++) halves[i] += halves[i - 1];
    query->halves = halves;
}

static gembed_status rank_buffer(const query_source *source, const device *on, void *ranker,
                                 const block_buffer *buffer, gembed_error *err) {
    const uint32_t count = buffer->block.query_count;
#pragma omp parallel for schedule(dynamic, QUERIES_PER_TASK) num_threads(threads_for_queries(on, count))
    for (uint32_t query = 0; query < count; query++) fill_query(source, buffer, query);
    const gembed_status status = on->backend->rank_run(ranker, &buffer->block, err);
    if (status != GEMBED_OK) return status;
#pragma omp parallel for schedule(dynamic, QUERIES_PER_TASK) num_threads(threads_for_queries(on, count))
    for (uint32_t query = 0; query < count; query++) keep_rivals(source, &buffer->queries[query]);
    for (uint32_t query = 0; query < count; query++) source->add(source->context, &buffer->queries[query]);
    return GEMBED_OK;
}

static gembed_status rank_blocks(const query_source *source, ranking_run *run, pace blocks,
                                 block_buffer *buffer, gembed_error *err) {
    const device *on = run->on;
    void *ranker = NULL;
    gembed_status status = on->backend->rank_open(&on->settings, source->job, &ranker, err);
    const double started = clock_seconds();
    gembed_progress progress = {
        .stage = "ranking", .unit = source->unit, .total = source->count, .loss = (double)NAN};
    for (uint64_t next = 0; status == GEMBED_OK && progress.done < progress.total;) {
        choose_queries(source, begin_block(&blocks, progress.total - progress.done), &next, buffer);
        status = rank_buffer(source, on, ranker, buffer, err);
        if (status != GEMBED_OK) break;
        const uint32_t count = buffer->block.query_count;
        pace_end(&blocks, count);
        const double seconds = clock_seconds() - started;
        forecast_add(&run->time, (double)count * source->job->node_count, seconds - progress.seconds,
                     run->monitor);
        progress.done += count;
        progress.seconds = seconds;
        status = monitor_progress(run->monitor, &progress, err);
    }
    on->backend->rank_close(ranker);
    return status;
}

gembed_status rank_queries(const query_source *source, ranking_run *run, gembed_error *err) {
    const rank_job *job = source->job;
    const pace blocks = pace_of_blocks(job, run->on, source->count);
    const size_t queries = blocks.max;
    const size_t targets = (size_t)fmin((double)source->max_targets, (double)BLOCK_TARGETS + job->node_count);
    block_buffer b = {.queries = allocate(queries, sizeof(ranked_query)),
                      .rows = allocate(queries, job->width * sizeof(float)),
                      .offsets = allocate_zeroed(queries + 1, sizeof(uint64_t)),
                      .keys = allocate(targets, sizeof(double)),
                      .rounded_keys = allocate(targets, sizeof(float))};
    b.block = (rank_block){0, b.rows, b.offsets, b.keys, b.rounded_keys, allocate(targets, sizeof(uint32_t))};
    const gembed_status status =
        b.queries && b.rows && b.offsets && b.keys && b.rounded_keys && b.block.tallies
            ? rank_blocks(source, run, blocks, &b, err)
            : OUT_OF_MEMORY(err, "ranking");
    free(b.queries);
    free(b.rows);
    free(b.offsets);
    free(b.keys);
    free(b.rounded_keys);
    free(b.block.tallies);
    return status;
}
