/* Ranking metrics. A query is a node, and its targets are those of its edges. */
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
#include "eval/rank_queries.h"
#include "model/derive.h"
#include "model/match.h"
#include "model/relations.h"

typedef struct {
    metric_sums metrics;
    uint64_t known_pairs;
    ranking_details details;
} ranking_sums;

typedef struct {
    const gembed_model *model;
    rank_job job;
    candidate_set candidates;
    const bool *tested; /* NULL, or the only nodes that may be queries, or with `new_targets` that may not */
    bool new_targets;
    matched_graph edges;
    matched_graph known; /* zeroed for reconstruction */
    bool *passed_over;   /* for each node; NULL when every node is a query */
    bool left_only;      /* of the queries */
    uint32_t query_count;
    ranking_sums *sums;
} ranking_task;

/* The place of the next target that is a candidate; false after the last. */
static bool next_target(const ranking_task *task, matched_targets *each, uint32_t *place) {
    for (uint32_t node = 0; matched_next(each, &node);)
        if (candidates_place(&task->candidates, node, place)) return true;
    return false;
}

static bool may_be_query(const ranking_task *task, uint32_t node) {
    if (task->left_only && side_of_node(&task->model->names, node) != SIDE_LEFT) return false;
    return !(task->passed_over && task->passed_over[node]) &&
           (!task->tested || task->tested[node] != task->new_targets);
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

static uint32_t count_targets(const void *context, uint64_t node) {
    const ranking_task *task = context;
    uint32_t count = 0, target = 0;
    if (!may_be_query(task, (uint32_t)node)) return 0;
    for (matched_targets each = matched_targets_of(&task->edges, (uint32_t)node);
         next_target(task, &each, &target);)
        count++;
    return count;
}

static void fill_query(const void *context, uint64_t node, float *row, double *keys) {
    const ranking_task *task = context;
    model_query_row(task->model, model_row(task->model, (uint32_t)node), row);
    uint32_t target = 0;
    for (matched_targets each = matched_targets_of(&task->edges, (uint32_t)node);
         next_target(task, &each, &target);)
        *keys++ = rank_key(&task->job, row, target);
}

static void leave_out_known(const void *context, ranked_query *query) {
    const ranking_task *task = context;
    const uint32_t source = (uint32_t)query->number;
    uint32_t node = 0, place = 0;
    if (candidates_place(&task->candidates, source, &place)) drop_rival(query, place);
    for (matched_targets each = matched_targets_of(&task->known, source); matched_next(&each, &node);) {
        if (!candidates_place(&task->candidates, node, &place)) continue;
        if (matched_has_arc(&task->edges, source, node))
            query->known_targets++;
        else
            drop_rival(query, place);
    }
}

static void add_query(const void *context, const ranked_query *query) {
    const ranking_task *task = context;
    ranking_sums *sums = task->sums;
    const ranking_details *details = &sums->details;
    const double precision = metrics_add(&sums->metrics, query->halves, query->targets, query->rivals);
    sums->known_pairs += query->known_targets;
    if (details->precisions) details->precisions[sums->metrics.queries - 1] = precision;
    if (details->rivals) details->rivals[query->number] = query->rivals;
    uint32_t target = 0;
    for (matched_targets each = matched_targets_of(&task->edges, (uint32_t)query->number);
         details->halves && next_target(task, &each, &target);)
        details->halves[each.arc - 1] =
            query->halves[rank_node(query->job, query->block, query->place, target).first_tied];
}

static gembed_status rank_pass(const ranking_task *task, ranking_run *run, gembed_error *err) {
    const query_source queries = {
        &task->job, "nodes",       task->query_count, adjacency_arc_count(task->edges.arcs),
        task,       count_targets, fill_query,        leave_out_known,
        add_query};
    return rank_queries(&queries, run, err);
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

/* A row's own view is then full of rivals that no link could ever choose. */
static void warn_if_targets_share_a_view(const ranking_task *task, const gembed_monitor *monitor) {
    int64_t shared = -1;
    for (uint32_t node = 0, target = 0; node < task->model->names.count; node++) {
        if (!may_be_query(task, node)) continue;
        for (matched_targets each = matched_targets_of(&task->edges, node); matched_next(&each, &target);) {
            const uint32_t view = gembed_model_node_view(task->model, target);
            if (view == gembed_model_node_view(task->model, node) || (shared >= 0 && shared != view)) return;
            shared = view;
        }
    }
    if (shared >= 0)
        monitor_note(monitor,
                     "warning: every target is in another view than its query, but all nodes are ranked; "
                     "pass --target-view %" PRId64 " to rank only that view",
                     shared);
}

static gembed_status rank_edges(const gembed_model *model, const bool *tested, const gembed_graph *edges,
                                const gembed_eval_options *options, const gembed_monitor *monitor,
                                ranking_sums *sums, gembed_ranking *result, gembed_error *err) {
    ranking_task task = {.model = model,
                         .tested = tested,
                         .new_targets = options->new_targets,
                         .job = model_rank_job(model, model_target_rows(model)),
                         .sums = sums};
    const double queries =
        fmin(edges->names.count, options->queries ? (double)options->queries : (double)INFINITY);
    device on;
    gembed_status status = options->new_targets
                               ? candidates_of_marked(tested, &task.job, &task.candidates, err)
                               : candidates_narrow(model, options->target_view, "--target-view", &task.job,
                                                   &task.candidates, err);
    if (status == GEMBED_OK)
        status = device_choose_with(GPU_LIBRARY_BLAS, options->device, options->threads,
                                    ranking_gains_from_gpu(&task.job, queries), monitor, &on, err);
    if (status == GEMBED_OK) snprintf(result->device, sizeof result->device, "%s", on.info.name);
    if (status == GEMBED_OK) status = match_graph(model, edges, &task.edges, err);
    if (status == GEMBED_OK && options->known) status = match_graph(model, options->known, &task.known, err);
    if (status == GEMBED_OK && tested && !options->new_targets && options->target_view == GEMBED_DEFAULT)
        warn_if_targets_share_a_view(&task, monitor);
    const bool by_side = links_cross_sides(model, edges, options->target_view);
    task.left_only = by_side && options->known;
    if (status == GEMBED_OK && options->queries)
        status = sample_queries(&task, options->queries, options->seed, err);
    ranking_run run = ranking_run_on(&on, monitor);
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
    if (status == GEMBED_OK && settings.new_targets &&
        (!settings.features || settings.target_view != GEMBED_DEFAULT))
        return FAILURE(
            err, GEMBED_ERROR_ARGUMENT,
            "--new-targets ranks the rows of --features, so it needs those and takes no --target-view");
    if (status == GEMBED_OK && settings.features)
        status = unseen_nodes_find(model, settings.features, settings.feature_view, settings.known,
                                   settings.threads, monitor, &unseen, err);
    const gembed_model *whole = unseen.model ? unseen.model : model;
    gembed_model *directions = NULL;
    if (status == GEMBED_OK && settings.cosine) status = model_of_directions(whole, &directions, err);
    if (status == GEMBED_OK)
        status = rank_edges(directions ? directions : whole, unseen.tested, edges, &settings, monitor, &sums,
                            &result, err);
    gembed_model_free(directions);
    unseen_nodes_free(&unseen);
    if (status != GEMBED_OK) return status;
    if (sums.metrics.queries == 0 && settings.new_targets)
        return FAILURE(err, GEMBED_ERROR_INPUT, "no edge runs from a node of the model to a tested row%s",
                       edges->info.directed ? "; pass --undirected if they run the other way" : "");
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
    if (status == GEMBED_OK) status = refuse_triples(model, edges, "ranking plain edges", err);
    if (status == GEMBED_OK) status = graph_refuse_relations(settings.known, "ranking plain edges", err);
    if (status == GEMBED_OK) status = warn_of_other_training(model, edges, settings.known, monitor, err);
    return status == GEMBED_OK
               ? evaluate_by_query(model, edges, options, monitor, ranking, (ranking_details){0}, err)
               : status;
}
