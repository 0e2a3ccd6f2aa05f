/* Ranking metrics. The back end counts the nodes closer than each target; this takes out those that are no
 * candidates, and averages. */
#include "eval/ranking.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/device.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "data/graph.h"
#include "eval/blocks.h"
#include "eval/candidates.h"
#include "eval/leaks.h"
#include "eval/metrics.h"
#include "model/match.h"
#include "model/model.h"

enum { BLOCK_TARGETS = 1 << 22 };

typedef struct {
    const gembed_model *model;
    rank_job job;
    candidate_set candidates;
    const bool *tested; /* NULL, or the only nodes that may be queries */
    matched_graph edges;
    matched_graph known; /* zeroed for reconstruction */
    bool *passed_over;   /* for each node; NULL when every node is a query */
    bool left_only;      /* of the queries */
    uint32_t query_count;
} ranking_task;

typedef struct {
    metric_sums metrics;
    uint64_t known_pairs;
    ranking_details details;
} ranking_sums;

/* The block being ranked, with room for the largest. */
typedef struct {
    rank_block block;
    uint32_t *nodes;
    float *queries;
    uint64_t *offsets;
    double *keys;
    float *rounded_keys;
    uint32_t *rivals;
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

/* The place of the next target that is a candidate; false after the last. */
static bool next_target(const ranking_task *task, matched_targets *each, uint32_t *place) {
    for (uint32_t node = 0; matched_next(each, &node);)
        if (candidates_place(&task->candidates, node, place)) return true;
    return false;
}

static bool may_be_query(const ranking_task *task, uint32_t node) {
    if (task->left_only && side_of_node(&task->model->names, node) != SIDE_LEFT) return false;
    return !(task->passed_over && task->passed_over[node]) && (!task->tested || task->tested[node]);
}

static bool is_query(const ranking_task *task, uint32_t node) {
    if (!may_be_query(task, node)) return false;
    matched_targets each = matched_targets_of(&task->edges, node);
    uint32_t target = 0;
    return next_target(task, &each, &target);
}

static uint32_t count_queries(const ranking_task *task) {
    uint32_t count = 0;
    for (uint32_t node = 0; node < task->model->names.count; node++) count += is_query(task, node);
    return count;
}

/* Takes up to `wanted` queries in the model's order from `*next`, so that the sums depend neither on the
 * order of the edges nor on where the blocks end. */
static void choose_queries(const ranking_task *task, uint32_t wanted, uint32_t *next, block_buffer *buffer) {
    uint32_t count = 0, target = 0;
    for (uint64_t used = 0; *next < task->model->names.count && count < wanted && used < BLOCK_TARGETS;
         ++*next) {
        if (!may_be_query(task, *next)) continue;
        for (matched_targets each = matched_targets_of(&task->edges, *next);
             next_target(task, &each, &target);)
            used++;
        if (used == buffer->offsets[count]) continue;
        buffer->nodes[count] = *next;
        buffer->offsets[++count] = used;
    }
    buffer->block.query_count = count;
}

static void fill_query(const ranking_task *task, const block_buffer *buffer, uint32_t query) {
    const uint32_t source = buffer->nodes[query];
    const uint64_t first = buffer->offsets[query];
    float *row = buffer->queries + (size_t)query * task->job.width;
    model_query_row(task->model, model_row(task->model, source), row);
    uint64_t end = first;
    uint32_t target = 0;
    for (matched_targets each = matched_targets_of(&task->edges, source); next_target(task, &each, &target);)
        buffer->keys[end++] = rank_key(&task->job, row, target);
    sort_keys(buffer->keys + first, end - first);
    for (uint64_t i = first; i < end; i++) {
        buffer->rounded_keys[i] = (float)buffer->keys[i];
        buffer->block.tallies[i] = 0;
    }
}

/* Leaves in the tallies only the candidates that are not targets, and counts them. Returns how many of the
 * targets are known edges too. */
static uint32_t keep_rivals(const ranking_task *task, const block_buffer *buffer, uint32_t query) {
    const rank_block *block = &buffer->block;
    const uint32_t source = buffer->nodes[query];
    uint32_t rivals = task->job.node_count - rank_target_count(block, query), known_pairs = 0, node = 0,
             place = 0;
    for (uint64_t i = block->offsets[query]; i < block->offsets[query + 1]; i++)
        rank_tally(block, query, rank_places_of(block, query, block->keys[i]), -1);
    if (candidates_place(&task->candidates, source, &place)) {
        rank_tally(block, query, rank_node(&task->job, block, query, place), -1);
        rivals--;
    }
    for (matched_targets each = matched_targets_of(&task->known, source); matched_next(&each, &node);) {
        if (!candidates_place(&task->candidates, node, &place)) continue;
        if (matched_has_arc(&task->edges, source, node)) {
            known_pairs++;
            continue;
        }
        rank_tally(block, query, rank_node(&task->job, block, query, place), -1);
        rivals--;
    }
    buffer->rivals[query] = rivals;
    return known_pairs;
}

static void record_targets(const ranking_task *task, const block_buffer *buffer, uint32_t query,
                           uint32_t *by_arc) {
    const rank_block *block = &buffer->block;
    uint32_t target = 0;
    for (matched_targets each = matched_targets_of(&task->edges, buffer->nodes[query]);
         next_target(task, &each, &target);)
        by_arc[each.arc - 1] =
            block->tallies[block->offsets[query] + rank_node(&task->job, block, query, target).first_tied];
}

static void add_query(const ranking_task *task, const block_buffer *buffer, uint32_t query,
                      ranking_sums *sums) {
    const uint32_t targets = rank_target_count(&buffer->block, query);
    uint32_t *halves = buffer->block.tallies + buffer->offsets[query];
    for (uint32_t i = 1; i < targets; i++) halves[i] += halves[i - 1];
    const double precision = metrics_add(&sums->metrics, halves, targets, buffer->rivals[query]);
    const ranking_details *details = &sums->details;
    if (details->precisions) details->precisions[sums->metrics.queries - 1] = precision;
    if (details->rivals) details->rivals[buffer->nodes[query]] = buffer->rivals[query];
    if (details->halves) record_targets(task, buffer, query, details->halves);
}

static gembed_status rank_queries(const ranking_task *task, const device *on, void *ranker,
                                  const block_buffer *buffer, ranking_sums *sums, gembed_error *err) {
    const uint32_t count = buffer->block.query_count;
#pragma omp parallel for schedule(dynamic, QUERIES_PER_TASK) num_threads(threads_for_queries(on, count))
    for (uint32_t query = 0; query < count; query++) fill_query(task, buffer, query);
    const gembed_status status = on->backend->rank_run(ranker, &buffer->block, err);
    if (status != GEMBED_OK) return status;
    uint64_t known_pairs = 0;
#pragma omp parallel for schedule(dynamic, QUERIES_PER_TASK) reduction(+ : known_pairs) num_threads(threads_for_queries(on, count))
    for (uint32_t query = 0; query < count; query++) known_pairs += keep_rivals(task, buffer, query);
    sums->known_pairs += known_pairs;
    for (uint32_t query = 0; query < count; query++) add_query(task, buffer, query, sums);
    return GEMBED_OK;
}

/* What the passes over the sets of candidates share. */
typedef struct {
    const device *on;
    const gembed_monitor *monitor;
    forecast time;
    ranking_sums *sums;
} ranking_run;

static gembed_status rank_blocks(const ranking_task *task, ranking_run *run, pace blocks,
                                 block_buffer *buffer, gembed_error *err) {
    const device *on = run->on;
    void *ranker = NULL;
    gembed_status status = on->backend->rank_open(&on->settings, &task->job, &ranker, err);
    const double started = clock_seconds();
    gembed_progress progress = {
        .stage = "ranking", .unit = "nodes", .total = task->query_count, .loss = (double)NAN};
    for (uint32_t next = 0; status == GEMBED_OK && progress.done < progress.total;) {
        choose_queries(task, begin_block(&blocks, progress.total - progress.done), &next, buffer);
        status = rank_queries(task, on, ranker, buffer, run->sums, err);
        if (status != GEMBED_OK) break;
        const uint32_t count = buffer->block.query_count;
        pace_end(&blocks, count);
        const double seconds = clock_seconds() - started;
        forecast_add(&run->time, (double)count * task->job.node_count, seconds - progress.seconds,
                     run->monitor);
        progress.done += count;
        progress.seconds = seconds;
        status = monitor_progress(run->monitor, &progress, err);
    }
    on->backend->rank_close(ranker);
    return status;
}

static gembed_status rank_pass(const ranking_task *task, ranking_run *run, gembed_error *err) {
    const rank_job *job = &task->job;
    const pace blocks = pace_of_blocks(job, run->on, task->query_count);
    const size_t queries = blocks.max;
    const size_t targets =
        (size_t)fmin((double)adjacency_arc_count(task->edges.arcs), (double)BLOCK_TARGETS + job->node_count);
    block_buffer b = {.nodes = allocate(queries, sizeof(uint32_t)),
                      .queries = allocate(queries, job->width * sizeof(float)),
                      .offsets = allocate_zeroed(queries + 1, sizeof(uint64_t)),
                      .keys = allocate(targets, sizeof(double)),
                      .rounded_keys = allocate(targets, sizeof(float)),
                      .rivals = allocate(queries, sizeof(uint32_t))};
    b.block =
        (rank_block){0, b.queries, b.offsets, b.keys, b.rounded_keys, allocate(targets, sizeof(uint32_t))};
    const gembed_status status =
        b.nodes && b.queries && b.offsets && b.keys && b.rounded_keys && b.rivals && b.block.tallies
            ? rank_blocks(task, run, blocks, &b, err)
            : OUT_OF_MEMORY(err, "ranking");
    free(b.nodes);
    free(b.queries);
    free(b.offsets);
    free(b.keys);
    free(b.rounded_keys);
    free(b.rivals);
    free(b.block.tallies);
    return status;
}

/* Links that must cross take a pass for the candidates of each side. Only left-hand nodes are asked for their
 * unseen links. */
static gembed_status rank_all(const ranking_task *whole, bool by_side, ranking_run *run, gembed_error *err) {
    ranking_task passes[] = {*whole, *whole};
    const size_t count = by_side && !whole->left_only ? 2 : 1;
    gembed_status status = GEMBED_OK;
    for (size_t i = 0; status == GEMBED_OK && i < count; i++) {
        ranking_task *task = &passes[i];
        if (by_side)
            status = candidates_of_side(task->model, i ? SIDE_LEFT : SIDE_RIGHT, &task->job,
                                        &task->candidates, err);
        if (status == GEMBED_OK) task->query_count = count_queries(task);
        forecast_expect(&run->time, task->query_count, task->job.node_count);
    }
    for (size_t i = 0; i < count; i++) {
        if (status == GEMBED_OK && passes[i].query_count > 0) status = rank_pass(&passes[i], run, err);
        if (by_side) candidates_free(&passes[i].candidates);
    }
    return status;
}

/* Keeps as queries the first `count` nodes of a shuffle that have a target. */
static gembed_status sample_queries(ranking_task *task, uint64_t count, uint64_t seed, gembed_error *err) {
    task->passed_over = allocate_zeroed(task->model->names.count, sizeof(bool));
    if (!task->passed_over) return OUT_OF_MEMORY(err, "ranking");
    const shuffle order = shuffle_of(task->model->names.count);
    const random_block random = philox(seed, STREAM_QUERIES, 0, 0);
    for (uint32_t place = 0; place < task->model->names.count; place++) {
        const uint32_t node = (uint32_t)shuffle_at(order, join_words(random.word[0], random.word[1]), place);
        if (count > 0 && is_query(task, node))
            count--;
        else
            task->passed_over[node] = true;
    }
    return GEMBED_OK;
}

static gembed_status rank_edges(const gembed_model *model, const bool *tested, const gembed_graph *edges,
                                const gembed_eval_options *options, const gembed_monitor *monitor,
                                ranking_sums *sums, gembed_ranking *result, gembed_error *err) {
    ranking_task task = {
        .model = model, .tested = tested, .job = model_rank_job(model, model_target_rows(model))};
    const double queries =
        fmin(edges->names.count, options->queries ? (double)options->queries : (double)INFINITY);
    device on;
    gembed_status status =
        candidates_narrow(model, options->target_view, "--target-view", &task.job, &task.candidates, err);
    if (status == GEMBED_OK)
        status = device_choose_with(GPU_LIBRARY_BLAS, options->device, options->threads,
                                    ranking_gains_from_gpu(&task.job, queries), monitor, &on, err);
    if (status == GEMBED_OK) snprintf(result->device, sizeof result->device, "%s", on.info.name);
    if (status == GEMBED_OK) status = match_graph(model, edges, &task.edges, err);
    if (status == GEMBED_OK && options->known) status = match_graph(model, options->known, &task.known, err);
    const bool by_side = links_cross_sides(model, edges, options->target_view);
    task.left_only = by_side && options->known;
    if (status == GEMBED_OK && options->queries)
        status = sample_queries(&task, options->queries, options->seed, err);
    ranking_run run = {
        &on, monitor, {.doing = "ranking", .advice = "rank a random sample of them with --queries N"}, sums};
    if (status == GEMBED_OK) status = rank_all(&task, by_side, &run, err);
    result->unknown_nodes = task.edges.unknown_nodes;
    matched_graph_free(&task.edges);
    matched_graph_free(&task.known);
    candidates_free(&task.candidates);
    free(task.passed_over);
    return status;
}

void gembed_eval_options_init(gembed_eval_options *options, size_t size) {
    const gembed_eval_options defaults = {.struct_size = sizeof defaults,
                                          .threads = GEMBED_DEFAULT,
                                          .feature_view = GEMBED_DEFAULT,
                                          .target_view = GEMBED_DEFAULT,
                                          .k = 10};
    sized_init(options, size, &defaults);
}

gembed_status eval_options_import(const gembed_eval_options *theirs, gembed_eval_options *options,
                                  gembed_error *err) {
    gembed_eval_options_init(options, sizeof *options);
    const uint64_t usual_k = options->k;
    const gembed_status status = sized_import(options, theirs, err);
    if (options->k == 0) options->k = usual_k; /* a program may fill the struct itself, and know of no k */
    return status;
}

gembed_status evaluate_by_query(const gembed_model *model, const gembed_graph *edges,
                                const gembed_eval_options *options, const gembed_monitor *monitor,
                                gembed_ranking *ranking, ranking_details details, gembed_error *err) {
    gembed_eval_options settings;
    gembed_status status = eval_options_import(options, &settings, err);
    const double started = clock_seconds();
    gembed_ranking result = {.struct_size = sizeof result};
    ranking_sums sums = {.metrics.k = settings.k, .details = details};
    unseen_nodes unseen = {0};
    if (status == GEMBED_OK && settings.features)
        status = unseen_nodes_find(model, settings.features, settings.feature_view, settings.known,
                                   settings.threads, monitor, &unseen, err);
    if (status == GEMBED_OK)
        status = rank_edges(unseen.model ? unseen.model : model, unseen.tested, edges, &settings, monitor,
                            &sums, &result, err);
    unseen_nodes_free(&unseen);
    if (status != GEMBED_OK) return status;
    if (sums.metrics.queries == 0)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "no edge joins %s of the model%s; it lacks %" PRIu64 " of the %u names%s",
                       settings.features ? "a tested row to a node" : "two nodes",
                       settings.target_view == GEMBED_DEFAULT ? "" : " with its target in that view",
                       result.unknown_nodes, edges->names.count,
                       *name_table_name(&model->names, 0) == '"'
                           ? ". Its names are in quotes, which --no-quotes keeps"
                           : "");
    if (sums.known_pairs > 0)
        monitor_note(
            monitor,
            "warning: %" PRIu64 " of the %" PRIu64 " pairs scored are known edges too; if the model was "
            "trained on them, the scores flatter %s",
            sums.known_pairs, sums.metrics.pairs,
            model->ranker ? "its vectors, and count against its ranker, which never lists a known link"
                          : "it");
    metrics_average(&sums.metrics, &result);
    result.seconds = clock_seconds() - started;
    sized_export(ranking, &result);
    return GEMBED_OK;
}

gembed_status gembed_evaluate(const gembed_model *model, const gembed_graph *edges,
                              const gembed_eval_options *options, const gembed_monitor *monitor,
                              gembed_ranking *ranking, gembed_error *err) {
    gembed_eval_options settings;
    gembed_status status = eval_options_import(options, &settings, err);
    if (status == GEMBED_OK) status = warn_of_other_training(model, edges, settings.known, monitor, err);
    return status == GEMBED_OK
               ? evaluate_by_query(model, edges, options, monitor, ranking, (ranking_details){0}, err)
               : status;
}
