/* Nearest neighbours. This prepares blocks of queries for a back end, and hands on what it finds. */
#include "eval/nearest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "eval/analogy.h"
#include "eval/blocks.h"
#include "eval/candidates.h"
#include "eval/triple_set_up.h"
#include "model/coordinates.h"
#include "model/derive.h"
#include "model/match.h"
#include "model/model.h"
#include "model/node_names.h"

enum { BLOCK_RESULTS = 1 << 22 };

typedef struct {
    const gembed_model *model;
    const gembed_model *from; /* whose nodes the queries are */
    gembed_search_options options;
    rank_job job;
    candidate_set candidates;
    const uint64_t *queries; /* NULL for every node */
    size_t query_count;
    matched_graph known;      /* from the nodes of `from` to those of `model` */
    const map_search *mapped; /* NULL, or what makes the queries those of triples */
    device on;
    gembed_neighbours_callback found;
    void *user;
} search_task;

/* The block being searched, with room for the largest, and for one query's results. */
typedef struct {
    uint32_t k;
    float *rows;
    float *query_rows; /* the same, as the back end takes them */
    uint64_t *excluded_offsets;
    uint32_t *excluded;
    double *depth_limits;
    candidate *best;
    uint64_t *nodes;
    double *dissimilarities;
} search_buffer;

static uint32_t query_node(const search_task *task, size_t query) {
    return (uint32_t)(task->queries ? task->queries[query] : query);
}

static int compare_candidates(const void *a, const void *b) {
    return is_nearer(*(const candidate *)b, *(const candidate *)a) -
           is_nearer(*(const candidate *)a, *(const candidate *)b);
}

/* The query's own node in the model, or -1. */
static int64_t namesake(const search_task *task, uint32_t query) {
    if (task->from == task->model) return query;
    const char *name = name_table_name(&task->from->names, query);
    const uint32_t view = gembed_model_node_view(task->from, query);
    return view && task->model->node_views ? model_find_in_view(task->model, view, name)
                                           : gembed_model_find_node(task->model, name);
}

static answer_list known_answers(const search_task *task, uint32_t query) {
    const map_search *mapped = task->mapped;
    return mapped ? answers_in_model(task->model, mapped->known, query, mapped->map) : (answer_list){NULL, 0};
}

static gembed_status list_excluded(const search_task *task, size_t first, uint32_t count,
                                   search_buffer *buffer, gembed_error *err) {
    const gembed_search_options *options = &task->options;
    size_t room = count * (1 + options->plus_count + options->minus_count), used = 0;
    for (uint32_t query = 0; query < count; query++) {
        const matched_targets known = matched_targets_of(&task->known, query_node(task, first + query));
        room += known.end - known.arc + known_answers(task, query_node(task, first + query)).count;
    }
    free(buffer->excluded);
    uint32_t *list = buffer->excluded = allocate(room, sizeof *list);
    if (!list) return OUT_OF_MEMORY(err, "searching");
    for (uint32_t query = 0, node = 0; query < count; query++) {
        const size_t start = used;
        const candidate_set *set = &task->candidates;
        const uint32_t source = query_node(task, first + query);
        const int64_t self = namesake(task, source);
        const answer_list answers = known_answers(task, source);
        for (uint32_t i = 0; i < answers.count; i++) list[used++] = answers.nodes[i];
        if (self >= 0) used += candidates_place(set, (uint32_t)self, list + used);
        for (size_t i = 0; i < options->plus_count; i++)
            used += candidates_place(set, (uint32_t)options->plus[i], list + used);
        for (size_t i = 0; i < options->minus_count; i++)
            used += candidates_place(set, (uint32_t)options->minus[i], list + used);
        for (matched_targets each = matched_targets_of(&task->known, source); matched_next(&each, &node);)
            used += candidates_place(set, node, list + used);
        qsort(list + start, used - start, sizeof *list, compare_nodes);
        buffer->excluded_offsets[query + 1] = used;
    }
    return GEMBED_OK;
}

/* An analogy leaves the unit sphere. */
static void make_unit(float *row, size_t width) {
    double squares = 0;
    for (size_t i = 0; i < width; i++) squares += (double)row[i] * (double)row[i];
    for (size_t i = 0; i < width && squares > 0; i++) row[i] = (float)((double)row[i] / sqrt(squares));
}

static gembed_status fill_block(const search_task *task, size_t first, uint32_t count, search_buffer *buffer,
                                search_block *block, gembed_error *err) {
    const uint32_t width = task->model->width;
    gembed_status status = list_excluded(task, first, count, buffer, err);
    for (uint32_t query = 0; query < count && status == GEMBED_OK; query++) {
        float *row = buffer->rows + (size_t)query * width;
        memcpy(row, model_row(task->from, query_node(task, first + query)), width * sizeof *row);
        if (task->mapped)
            model_mapped_row(task->model, task->mapped->map, query_node(task, first + query), row);
        status = apply_analogy(task->model, &task->options, row, err);
        if (task->options.cosine) make_unit(row, width);
        model_query_row(task->model, row, buffer->query_rows + (size_t)query * width);
        if (task->options.parents) buffer->depth_limits[query] = depth_key(row, width);
    }
    for (size_t i = 0; i < (size_t)count * buffer->k; i++)
        buffer->best[i] = (candidate){(double)INFINITY, UINT64_MAX};
    *block = (search_block){count,
                            buffer->query_rows,
                            {buffer->excluded_offsets, buffer->excluded},
                            task->options.parents ? buffer->depth_limits : NULL,
                            buffer->k,
                            buffer->best};
    return status;
}

/* The search among one set of candidates. Suggested links that must cross have one for each side. */
typedef struct {
    search_task task;
    search_buffer buffer;
    void *ranker;
} search_pass;

/* The pass that has a query's results. */
static const search_pass *pass_of(const search_pass *passes, size_t pass_count, size_t query) {
    const search_task *task = &passes->task;
    return &passes[pass_count > 1 && side_of_node(&task->from->names, query_node(task, query)) != SIDE_RIGHT];
}

/* Sorts a query's results, and turns their keys into dissimilarities. */
static void finish_query(const search_pass *pass, uint32_t query) {
    const search_buffer *buffer = &pass->buffer;
    const rank_job *job = &pass->task.job;
    candidate *best = buffer->best + (size_t)query * buffer->k;
    const float *row = buffer->rows + (size_t)query * job->width;
    qsort(best, buffer->k, sizeof *best, compare_candidates);
    for (size_t i = 0; i < buffer->k && best[i].node != UINT64_MAX; i++)
        best[i].key = pass->task.mapped
                          ? -model_answer_score(pass->task.model, row, (uint32_t)best[i].node)
                          : row_dissimilarity(pass->task.model, row, rank_row(job, (uint32_t)best[i].node));
}

static gembed_status hand_on(const search_pass *pass, size_t first, uint32_t query, gembed_error *err) {
    const search_task *task = &pass->task;
    const search_buffer *buffer = &pass->buffer;
    const candidate *best = buffer->best + (size_t)query * buffer->k;
    gembed_neighbours neighbours = {query_node(task, first + query), 0, buffer->nodes,
                                    buffer->dissimilarities, task->on.info.name};
    for (size_t i = 0; i < buffer->k && best[i].node != UINT64_MAX; i++, neighbours.count++) {
        buffer->nodes[i] = candidates_node(&task->candidates, best[i].node);
        buffer->dissimilarities[i] = best[i].key;
    }
    return task->found(task->user, &neighbours)
               ? GEMBED_OK
               : FAILURE(err, GEMBED_CANCELLED, "interrupted while searching");
}

static bool serves_any(const search_pass *pass, const search_pass *passes, size_t pass_count, size_t first,
                       uint32_t count) {
    for (uint32_t query = 0; query < count; query++)
        if (pass_of(passes, pass_count, first + query) == pass) return true;
    return false;
}

static gembed_status search_queries(search_pass *passes, size_t pass_count, size_t first, uint32_t count,
                                    gembed_error *err) {
    const device *on = &passes->task.on;
    for (search_pass *pass = passes; pass < passes + pass_count; pass++) {
        if (!serves_any(pass, passes, pass_count, first, count)) continue;
        search_block block;
        gembed_status status = fill_block(&pass->task, first, count, &pass->buffer, &block, err);
        if (status == GEMBED_OK) status = on->backend->rank_search(pass->ranker, &block, err);
        if (status != GEMBED_OK) return status;
    }
#pragma omp parallel for schedule(dynamic, QUERIES_PER_TASK) num_threads(threads_for_queries(on, count))
    for (uint32_t query = 0; query < count; query++)
        finish_query(pass_of(passes, pass_count, first + query), query);
    gembed_status status = GEMBED_OK;
    for (uint32_t query = 0; status == GEMBED_OK && query < count; query++)
        status = hand_on(pass_of(passes, pass_count, first + query), first, query, err);
    return status;
}

static gembed_status search_blocks(search_pass *passes, size_t pass_count, pace blocks,
                                   const gembed_monitor *monitor, gembed_error *err) {
    const search_task *task = &passes->task;
    forecast time = {.doing = "searching",
                     .advice = "name only the nodes you need, as arguments or on standard input"};
    forecast_expect(&time, task->query_count, task->job.node_count);
    gembed_status status = GEMBED_OK;
    const double started = clock_seconds();
    gembed_progress progress = {
        .stage = "searching", .unit = "nodes", .total = task->query_count, .loss = (double)NAN};
    while (status == GEMBED_OK && progress.done < progress.total) {
        const uint32_t count = begin_block(&blocks, progress.total - progress.done);
        status = search_queries(passes, pass_count, progress.done, count, err);
        if (status != GEMBED_OK) break;
        pace_end(&blocks, count);
        const double seconds = clock_seconds() - started;
        forecast_add(&time, (double)count * task->job.node_count, seconds - progress.seconds, monitor);
        progress.done += count;
        progress.seconds = seconds;
        status = monitor_progress(monitor, &progress, err);
    }
    return status;
}

static gembed_status open_pass(search_pass *pass, uint32_t queries, gembed_error *err) {
    const search_task *task = &pass->task;
    const rank_job *job = &task->job;
    const uint32_t k = (uint32_t)fmin((double)task->options.k, job->node_count);
    const search_buffer b = pass->buffer =
        (search_buffer){.k = k,
                        .rows = allocate(queries, job->width * sizeof(float)),
                        .query_rows = allocate(queries, job->width * sizeof(float)),
                        .excluded_offsets = allocate_zeroed((size_t)queries + 1, sizeof(uint64_t)),
                        .depth_limits = allocate(queries, sizeof(double)),
                        .best = allocate(queries, k * sizeof(candidate)),
                        .nodes = allocate(k, sizeof(uint64_t)),
                        .dissimilarities = allocate(k, sizeof(double))};
    if (!b.rows || !b.query_rows || !b.excluded_offsets || !b.depth_limits || !b.best || !b.nodes ||
        !b.dissimilarities)
        return OUT_OF_MEMORY(err, "searching");
    return task->on.backend->rank_open(&task->on.settings, job, &pass->ranker, err);
}

static void close_pass(const search_pass *pass) {
    const search_buffer *b = &pass->buffer;
    pass->task.on.backend->rank_close(pass->ranker);
    free(b->rows);
    free(b->query_rows);
    free(b->excluded_offsets);
    free(b->excluded);
    free(b->depth_limits);
    free(b->best);
    free(b->nodes);
    free(b->dissimilarities);
}

struct searcher {
    search_task task;
    search_pass passes[2];
    size_t pass_count;
};

static gembed_status open_passes(searcher *self, uint32_t max_block, gembed_error *err) {
    search_task *task = &self->task;
    const bool by_side = links_cross_sides(task->model, task->options.known, task->options.view);
    gembed_status status =
        task->options.known ? match_between(task->from, task->model, task->options.known, &task->known, err)
                            : GEMBED_OK;
    for (size_t i = 0; status == GEMBED_OK && i < (by_side ? 2 : 1); i++) {
        search_pass *pass = &self->passes[self->pass_count++];
        pass->task = *task;
        if (by_side)
            status = candidates_of_side(task->model, i ? SIDE_RIGHT : SIDE_LEFT, &pass->task.job,
                                        &pass->task.candidates, err);
        if (status == GEMBED_OK && pass->task.job.node_count == 0)
            status = FAILURE(err, GEMBED_ERROR_INPUT,
                             "the model has nodes of only one side, so no link can be suggested");
        if (status == GEMBED_OK) status = open_pass(pass, max_block, err);
    }
    return status;
}

static void release(searcher *self) {
    for (search_pass *pass = self->passes; pass < self->passes + self->pass_count; pass++) {
        close_pass(pass);
        if (pass->task.candidates.nodes != self->task.candidates.nodes ||
            pass->task.candidates.places != self->task.candidates.places)
            candidates_free(&pass->task.candidates);
    }
    matched_graph_free(&self->task.known);
    candidates_free(&self->task.candidates);
}

static bool are_nodes(const gembed_model *model, const uint64_t *nodes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!nodes || nodes[i] >= model->names.count) return false;
    return true;
}

static gembed_status check_task(const search_task *task, gembed_error *err) {
    const gembed_model *model = task->model;
    const gembed_search_options *options = &task->options;
    if (options->k == 0) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "-k must be at least 1");
    if (task->from->options.space != model->options.space || task->from->width != model->width)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "the queries are in another space than the model");
    if ((task->queries && !are_nodes(task->from, task->queries, task->query_count)) ||
        !are_nodes(model, options->plus, options->plus_count) ||
        !are_nodes(model, options->minus, options->minus_count))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "a node's number is past the model's last");
    return GEMBED_OK;
}

void gembed_search_options_init(gembed_search_options *options, size_t size) {
    sized_init(
        options, size,
        &(gembed_search_options){
            .struct_size = sizeof *options, .k = 10, .threads = GEMBED_DEFAULT, .view = GEMBED_DEFAULT});
}

/* The task has its model, its options and its queries. */
static gembed_status prepare(search_task *task, gembed_error *err) {
    const gembed_model *model = task->model;
    task->from = task->options.from ? task->options.from : model;
    /* With known edges the results are suggested links, so they are scored as links. */
    task->job = model_rank_job(model, task->options.known ? model_target_rows(model) : model->rows);
    if (task->mapped) task->job = task->mapped->job;
    const gembed_status status = check_task(task, err);
    return status == GEMBED_OK
               ? candidates_narrow(model, task->options.view, "--view", &task->job, &task->candidates, err)
               : status;
}

gembed_status nearest_by_map(const gembed_model *model, const map_search *mapped, const uint64_t *queries,
                             size_t query_count, const gembed_search_options *options,
                             const gembed_monitor *monitor, gembed_neighbours_callback found, void *user,
                             gembed_error *err) {
    searcher self = {.task = {.model = model,
                              .queries = queries,
                              .query_count = query_count,
                              .mapped = mapped,
                              .found = found,
                              .user = user}};
    search_task *task = &self.task;
    gembed_search_options_init(&task->options, sizeof task->options);
    gembed_status status = sized_import(&task->options, options, err);
    if (status == GEMBED_OK) status = prepare(task, err);
    if (status == GEMBED_OK && !queries) task->query_count = task->from->names.count;
    if (status == GEMBED_OK)
        status = device_choose_with(GPU_LIBRARY_BLAS, task->options.device, task->options.threads,
                                    ranking_gains_from_gpu(&task->job, (double)task->query_count), monitor,
                                    &task->on, err);
    if (status == GEMBED_OK) {
        const double k = fmin((double)task->options.k, task->job.node_count);
        const pace blocks = pace_of_blocks(
            &task->job, &task->on, (uint64_t)fmin((double)task->query_count, ceil(BLOCK_RESULTS / k)));
        status = open_passes(&self, (uint32_t)blocks.max, err);
        if (status == GEMBED_OK) status = search_blocks(self.passes, self.pass_count, blocks, monitor, err);
    }
    release(&self);
    return status;
}

gembed_status nearest_by_distance(const gembed_model *model, const uint64_t *queries, size_t query_count,
                                  const gembed_search_options *options, const gembed_monitor *monitor,
                                  gembed_neighbours_callback found, void *user, gembed_error *err) {
    return nearest_by_map(model, NULL, queries, query_count, options, monitor, found, user, err);
}

gembed_status nearest_by_cosine(const gembed_model *model, const uint64_t *queries, size_t query_count,
                                const gembed_search_options *options, const gembed_monitor *monitor,
                                gembed_neighbours_callback found, void *user, gembed_error *err) {
    gembed_model *directions = NULL, *from = NULL;
    gembed_search_options own = *options;
    gembed_status status = model_of_directions(model, &directions, err);
    if (status == GEMBED_OK && own.from) status = model_of_directions(own.from, &from, err);
    own.from = from;
    if (status == GEMBED_OK)
        status = nearest_by_distance(directions, queries, query_count, &own, monitor, found, user, err);
    gembed_model_free(from);
    gembed_model_free(directions);
    return status;
}

gembed_status searcher_open(const gembed_model *model, const gembed_search_options *options, const device *on,
                            uint32_t max_block, searcher **opened, gembed_error *err) {
    searcher *self = *opened = allocate_zeroed(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "searching");
    self->task = (search_task){.model = model, .options = *options, .on = *on};
    const gembed_status status = prepare(&self->task, err);
    return status == GEMBED_OK ? open_passes(self, max_block, err) : status;
}

gembed_status searcher_run(searcher *self, const uint64_t *queries, uint32_t count,
                           gembed_neighbours_callback found, void *user, gembed_error *err) {
    for (search_pass *pass = self->passes; pass < self->passes + self->pass_count; pass++) {
        pass->task.queries = queries;
        pass->task.found = found;
        pass->task.user = user;
    }
    return search_queries(self->passes, self->pass_count, 0, count, err);
}

void searcher_close(searcher *self) {
    if (self) release(self);
    free(self);
}
