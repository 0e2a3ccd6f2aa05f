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
#include "eval/candidates.h"
#include "model/match.h"
#include "model/model.h"

/* Compares the edges that a model is scored on with those that it was trained on, of which it keeps a count
 * and a checksum. */

static bool has_checksum(adjacency arcs, uint64_t checksum) {
    if (arcs_checksum(&arcs) == checksum) return true;
    if (!arcs.weights) return false;
    arcs.weights = NULL; /* training may have ignored them */
    return arcs_checksum(&arcs) == checksum;
}

/* The checksum is over the model's node numbers, and the file may list its rows in another order. */
static gembed_status is_training_graph(const gembed_model *model, const gembed_graph *graph, bool reversed,
                                       bool *same, gembed_error *err) {
    matched_graph matched = {0};
    edge_list edges = {0};
    name_table names = {0};
    gembed_graph *renumbered = NULL;
    gembed_status status = match_graph(model, graph, &matched, err);
    for (listed_edge edge = {.graph = graph}; status == GEMBED_OK && listed_edge_next(&edge);) {
        const int32_t ends[] = {matched.to_model[edge.ends.source], matched.to_model[edge.ends.target]};
        if (ends[0] < 0 || ends[1] < 0) continue;
        const uint32_t source = (uint32_t)ends[reversed], target = (uint32_t)ends[!reversed];
        status = graph->arcs.weights
                     ? edge_list_add_weighted(&edges, source, target, listed_edge_weight(&edge), err)
                     : edge_list_add(&edges, source, target, err);
    }
    if (status == GEMBED_OK) status = name_table_copy(&model->names, &names, err);
    if (status == GEMBED_OK)
        status = graph_from_edges(&names, &edges, model->info.directed, &renumbered, err);
    *same = status == GEMBED_OK && has_checksum(renumbered->arcs, model->info.graph_checksum);
    gembed_graph_free(renumbered);
    name_table_free(&names);
    edge_list_free(&edges);
    matched_graph_free(&matched);
    return status;
}

typedef enum { OTHER_EDGES, SAME_EDGES, REVERSED_EDGES } likeness;

static gembed_status compare_with_training(const gembed_model *model, const gembed_graph *graph,
                                           likeness *found, gembed_error *err) {
    const gembed_model_info *trained = &model->info;
    *found = OTHER_EDGES;
    if (graph->info.edges != trained->edges) return GEMBED_OK;
    bool same = has_checksum(graph->arcs, trained->graph_checksum), reversed = false;
    gembed_status status = same ? GEMBED_OK : is_training_graph(model, graph, false, &same, err);
    if (status == GEMBED_OK && !same && trained->directed)
        status = is_training_graph(model, graph, true, &reversed, err);
    *found = same ? SAME_EDGES : reversed ? REVERSED_EDGES : OTHER_EDGES;
    return status;
}

/* Warns if the model may have seen the held-out edges, or had its columns the other way. `known` may be NULL.
 */
static gembed_status warn_of_other_training(const gembed_model *model, const gembed_graph *edges,
                                            const gembed_graph *known, const gembed_monitor *monitor,
                                            gembed_error *err) {
    const gembed_model_info *trained = &model->info;
    const gembed_graph *given = known ? known : edges;
    if (!monitor || !monitor->note || (!known && !trained->directed)) return GEMBED_OK;
    likeness found = OTHER_EDGES;
    gembed_status status = known ? compare_with_training(model, edges, &found, err) : GEMBED_OK;
    if (found == SAME_EDGES) {
        monitor_note(monitor,
                     "warning: the model was trained on these very edges, so the scores flatter it; EDGES "
                     "are the held-out ones, and --known the training ones");
        return status;
    }
    if (status == GEMBED_OK) status = compare_with_training(model, given, &found, err);
    if (found == REVERSED_EDGES)
        monitor_note(monitor,
                     "warning: these are the model's training edges, but from target to source; exchange "
                     "the two with --columns");
    if (status != GEMBED_OK || !known || (found != OTHER_EDGES && !trained->earlier_edges)) return status;
    /* Read in another direction, the same file has another count. */
    const uint64_t listed =
        known->info.edges + (trained->directed && !known->info.directed ? known->listed_both_ways : 0);
    const uint64_t seen = model_edges_seen(model);
    if (seen > listed)
        monitor_note(monitor,
                     "warning: the model%s was trained on %" PRIu64 " edges, and --known has only %" PRIu64
                     "%s; if it saw "
                     "the held-out edges, the scores flatter it, so train it on the known ones alone",
                     trained->earlier_edges ? " that it started from" : "", seen, listed,
                     seen == listed + edges->info.edges ? ", which with the held-out ones make exactly that"
                                                        : "");
    else if (trained->edges == known->info.edges && trained->graph_checksum != 0 && found == OTHER_EDGES &&
             known->info.unweighted == trained->unweighted)
        monitor_note(monitor,
                     "warning: the model was trained on as many edges as --known has, but on other edges or "
                     "weights; if that was another split, it saw held-out edges and the scores flatter it");
    return GEMBED_OK;
}

enum { BLOCK_TARGETS = 1 << 22 };

typedef struct {
    const gembed_model *model;
    rank_job job;
    candidate_set candidates;
    const bool *tested; /* NULL, or the only nodes that may be queries */
    matched_graph edges;
    matched_graph known; /* zeroed for reconstruction */
    bool *passed_over;   /* for each node; NULL when every node is a query */
} ranking_task;

typedef struct {
    double ranks, reciprocal_ranks, hits, first_hits, precisions, areas;
    uint64_t queries, pairs, known_pairs, queries_with_area;
    double *by_query; /* receives each average precision; may be NULL */
} metric_sums;

/* The block being ranked, with room for the largest. */
typedef struct {
    rank_block block;
    uint32_t *nodes;
    float *queries;
    uint64_t *offsets;
    double *keys;
    uint32_t max_queries;
} block_buffer;

static int compare_keys(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The place of the next target that is a candidate; false after the last. */
static bool next_target(const ranking_task *task, matched_targets *each, uint32_t *place) {
    for (uint32_t node = 0; matched_next(each, &node);)
        if (candidates_place(&task->candidates, node, place)) return true;
    return false;
}

/* Takes queries in the model's order from `*next`, so that the sums do not depend on the order of the edges.
 */
static void fill_block(const ranking_task *task, uint32_t *next, block_buffer *buffer) {
    const rank_job *job = &task->job;
    uint32_t count = 0, target = 0;
    uint64_t used = 0;
    for (; *next < task->model->names.count && count < buffer->max_queries && used < BLOCK_TARGETS; ++*next) {
        if ((task->passed_over && task->passed_over[*next]) || (task->tested && !task->tested[*next]))
            continue;
        float *row = buffer->queries + (size_t)count * job->width;
        model_query_row(task->model, model_row(task->model, *next), row);
        const uint64_t first = used;
        for (matched_targets each = matched_targets_of(&task->edges, *next);
             next_target(task, &each, &target);)
            buffer->keys[used++] = rank_key(job, row, target);
        if (used == first) continue;
        qsort(buffer->keys + first, used - first, sizeof(double), compare_keys);
        buffer->nodes[count] = *next;
        buffer->offsets[++count] = used;
    }
    buffer->block.query_count = count;
    memset(buffer->block.tallies, 0, used * sizeof(uint32_t));
}

static void untally(const rank_job *job, const rank_block *block, uint32_t query, uint32_t node) {
    rank_tally(block, query, rank_node(job, block, query, node, -(double)INFINITY, (double)INFINITY), -1);
}

/* Leaves in the tallies only the candidates that are not targets, and returns their number. */
static uint64_t keep_rivals(const ranking_task *task, const block_buffer *buffer, uint32_t query,
                            metric_sums *sums) {
    const uint32_t source = buffer->nodes[query];
    uint64_t rivals = task->job.node_count;
    uint32_t node = 0, place = 0;
    if (candidates_place(&task->candidates, source, &place)) {
        untally(&task->job, &buffer->block, query, place);
        rivals--;
    }
    for (matched_targets each = matched_targets_of(&task->edges, source); next_target(task, &each, &place);
         rivals--)
        untally(&task->job, &buffer->block, query, place);
    for (matched_targets each = matched_targets_of(&task->known, source); matched_next(&each, &node);) {
        if (!candidates_place(&task->candidates, node, &place)) continue;
        if (matched_has_arc(&task->edges, source, node)) {
            sums->known_pairs++;
            continue;
        }
        untally(&task->job, &buffer->block, query, place);
        rivals--;
    }
    return rivals;
}

static void add_query(const ranking_task *task, const block_buffer *buffer, uint32_t query,
                      metric_sums *sums) {
    const rank_block *block = &buffer->block;
    const uint64_t targets = block->offsets[query + 1] - block->offsets[query];
    const uint64_t rivals = keep_rivals(task, buffer, query, sums);
    double precision = 0.0, closer_sum = 0.0;
    uint32_t halves = 0;
    for (uint64_t k = 1; k <= targets; k++) {
        halves += block->tallies[block->offsets[query] + k - 1];
        const double closer = halves / 2.0;
        closer_sum += closer;
        precision += (double)k / ((double)k + closer);
        sums->reciprocal_ranks += 1.0 / (1.0 + closer);
        sums->hits += 1.0 + closer <= 10.0;
        sums->first_hits += halves == 0;
    }
    sums->ranks += (double)targets + closer_sum;
    sums->precisions += precision / (double)targets;
    if (sums->by_query) sums->by_query[sums->queries] = precision / (double)targets;
    sums->pairs += targets;
    sums->queries++;
    if (rivals == 0) return;
    sums->areas += 1.0 - closer_sum / (double)targets / (double)rivals;
    sums->queries_with_area++;
}

static gembed_status rank_blocks(const ranking_task *task, const device *on, block_buffer *buffer,
                                 const gembed_monitor *monitor, metric_sums *sums, gembed_error *err) {
    const rank_job *job = &task->job;
    void *ranker = NULL;
    gembed_status status = on->backend->rank_open(&on->settings, job, &ranker, err);
    const double started = clock_seconds();
    gembed_progress progress = {
        .stage = "ranking", .unit = "nodes", .total = task->model->names.count, .loss = (double)NAN};
    for (uint32_t next = 0; status == GEMBED_OK && next < progress.total;) {
        fill_block(task, &next, buffer);
        if (buffer->block.query_count > 0) status = on->backend->rank_run(ranker, &buffer->block, err);
        if (status != GEMBED_OK) break;
        for (uint32_t query = 0; query < buffer->block.query_count; query++)
            add_query(task, buffer, query, sums);
        progress.done = next;
        progress.seconds = clock_seconds() - started;
        status = monitor_progress(monitor, &progress, err);
    }
    on->backend->rank_close(ranker);
    return status;
}

static gembed_status rank_all(const ranking_task *task, const device *on, const gembed_monitor *monitor,
                              metric_sums *sums, gembed_error *err) {
    const rank_job *job = &task->job;
    const uint32_t queries = queries_per_block(job, on);
    const size_t targets =
        (size_t)fmin((double)adjacency_arc_count(task->edges.arcs), (double)BLOCK_TARGETS + job->node_count);
    block_buffer buffer = {.nodes = allocate(queries, sizeof(uint32_t)),
                           .queries = allocate(queries, job->width * sizeof(float)),
                           .offsets = allocate_zeroed((size_t)queries + 1, sizeof(uint64_t)),
                           .keys = allocate(targets, sizeof(double)),
                           .max_queries = queries};
    buffer.block =
        (rank_block){0, buffer.queries, buffer.offsets, buffer.keys, allocate(targets, sizeof(uint32_t))};
    gembed_status status =
        buffer.nodes && buffer.queries && buffer.offsets && buffer.keys && buffer.block.tallies
            ? rank_blocks(task, on, &buffer, monitor, sums, err)
            : OUT_OF_MEMORY(err, "ranking");
    free(buffer.nodes);
    free(buffer.queries);
    free(buffer.offsets);
    free(buffer.keys);
    free(buffer.block.tallies);
    return status;
}

static gembed_status rank_each_side(const ranking_task *whole, const device *on,
                                    const gembed_monitor *monitor, metric_sums *sums, gembed_error *err) {
    gembed_status status = GEMBED_OK;
    for (graph_side targets = SIDE_LEFT; status == GEMBED_OK && targets <= SIDE_RIGHT; targets++) {
        ranking_task task = *whole;
        status = candidates_of_side(task.model, targets, &task.job, &task.candidates, err);
        if (status == GEMBED_OK && task.job.node_count > 0) status = rank_all(&task, on, monitor, sums, err);
        candidates_free(&task.candidates);
    }
    return status;
}

/* Keeps as queries the first `count` nodes of a shuffle that have a target. */
static gembed_status sample_queries(ranking_task *task, uint64_t count, uint64_t seed, gembed_error *err) {
    task->passed_over = allocate_zeroed(task->model->names.count, sizeof(bool));
    if (!task->passed_over) return OUT_OF_MEMORY(err, "ranking");
    const shuffle order = shuffle_of(task->model->names.count);
    const random_block random = philox(seed, STREAM_QUERIES, 0, 0);
    for (uint32_t place = 0, target = 0; place < task->model->names.count; place++) {
        const uint32_t node = (uint32_t)shuffle_at(order, join_words(random.word[0], random.word[1]), place);
        matched_targets each = matched_targets_of(&task->edges, node);
        if (count > 0 && (!task->tested || task->tested[node]) && next_target(task, &each, &target))
            count--;
        else
            task->passed_over[node] = true;
    }
    return GEMBED_OK;
}

static gembed_status rank_edges(const gembed_model *model, const bool *tested, const gembed_graph *edges,
                                const gembed_eval_options *options, const gembed_monitor *monitor,
                                metric_sums *sums, gembed_ranking *result, gembed_error *err) {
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
    if (status == GEMBED_OK && options->queries)
        status = sample_queries(&task, options->queries, options->seed, err);
    const bool by_side = links_cross_sides(model, edges, options->target_view);
    if (status == GEMBED_OK) status = (by_side ? rank_each_side : rank_all)(&task, &on, monitor, sums, err);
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
                                          .target_view = GEMBED_DEFAULT};
    sized_init(options, size, &defaults);
}

gembed_status evaluate_by_query(const gembed_model *model, const gembed_graph *edges,
                                const gembed_eval_options *options, const gembed_monitor *monitor,
                                gembed_ranking *ranking, double *precisions, gembed_error *err) {
    gembed_eval_options settings;
    gembed_eval_options_init(&settings, sizeof settings);
    gembed_status status = sized_import(&settings, options, err);
    const double started = clock_seconds();
    gembed_ranking result = {.struct_size = sizeof result};
    metric_sums sums = {0};
    sums.by_query = precisions;
    unseen_nodes unseen = {0};
    if (status == GEMBED_OK && settings.features)
        status = unseen_nodes_find(model, settings.features, settings.feature_view, settings.known,
                                   settings.threads, monitor, &unseen, err);
    if (status == GEMBED_OK)
        status = rank_edges(unseen.model ? unseen.model : model, unseen.tested, edges, &settings, monitor,
                            &sums, &result, err);
    unseen_nodes_free(&unseen);
    if (status != GEMBED_OK) return status;
    if (sums.queries == 0)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "no edge joins %s of the model%s; it lacks %" PRIu64 " of the %u names%s",
                       settings.features ? "a tested row to a node" : "two nodes",
                       settings.target_view == GEMBED_DEFAULT ? "" : " with its target in that view",
                       result.unknown_nodes, edges->names.count,
                       *name_table_name(&model->names, 0) == '"'
                           ? ". Its names are in quotes, which --no-quotes keeps"
                           : "");
    if (sums.known_pairs > 0)
        monitor_note(monitor,
                     "warning: %" PRIu64 " of the %" PRIu64
                     " pairs scored are known edges too; if the model was "
                     "trained on them, the scores flatter it",
                     sums.known_pairs, sums.pairs);
    result.mean_rank = sums.ranks / (double)sums.pairs;
    result.map = sums.precisions / (double)sums.queries;
    result.mrr = sums.reciprocal_ranks / (double)sums.pairs;
    result.hits_at_10 = sums.hits / (double)sums.pairs;
    result.hits_at_1 = sums.first_hits / (double)sums.pairs;
    result.auc = sums.queries_with_area ? sums.areas / (double)sums.queries_with_area : (double)NAN;
    result.queries = sums.queries;
    result.pairs = sums.pairs;
    result.seconds = clock_seconds() - started;
    sized_export(ranking, &result);
    return GEMBED_OK;
}

gembed_status gembed_evaluate(const gembed_model *model, const gembed_graph *edges,
                              const gembed_eval_options *options, const gembed_monitor *monitor,
                              gembed_ranking *ranking, gembed_error *err) {
    gembed_eval_options settings;
    gembed_eval_options_init(&settings, sizeof settings);
    gembed_status status = sized_import(&settings, options, err);
    if (status == GEMBED_OK) status = warn_of_other_training(model, edges, settings.known, monitor, err);
    return status == GEMBED_OK ? evaluate_by_query(model, edges, options, monitor, ranking, NULL, err)
                               : status;
}
