#include "links/queries.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "eval/blocks.h"
#include "eval/candidates.h"
#include "eval/nearest.h"

enum { QUERIES_PER_THREAD = 8, MIN_BLOCK = 96 };
static const double block_seconds = 0.25;

typedef struct {
    const query_pass *pass;
    uint32_t threads;
    shortlist *lists;
    searcher *search;  /* NULL if the rule takes no nearest nodes */
    uint32_t *nearest; /* room for the rule's, for each query of a block */
    uint32_t *nearest_counts;
    uint32_t searched;
} pass_state;

static bool keep_nearest(void *user, const gembed_neighbours *found) {
    pass_state *self = user;
    uint32_t *nodes = self->nearest + self->searched * self->pass->rule.nearest;
    for (size_t i = 0; i < found->count; i++) nodes[i] = (uint32_t)found->nodes[i];
    self->nearest_counts[self->searched++] = (uint32_t)found->count;
    return true;
}

static gembed_status open_state(pass_state *self, uint32_t block, gembed_error *err) {
    const query_pass *pass = self->pass;
    self->threads = (uint32_t)fmin(pass->on->settings.threads, ceil((double)block / QUERIES_PER_THREAD));
    self->lists = allocate_zeroed(self->threads, sizeof *self->lists);
    self->nearest = allocate(block * pass->rule.nearest, sizeof *self->nearest);
    self->nearest_counts = allocate_zeroed(block, sizeof *self->nearest_counts);
    bool whole = self->lists && self->nearest && self->nearest_counts;
    for (uint32_t i = 0; whole && i < self->threads; i++)
        whole = shortlist_open(&self->lists[i], pass->graph, pass->rule);
    if (!whole) return OUT_OF_MEMORY(err, "the candidates");
    if (pass->rule.nearest == 0) return GEMBED_OK;
    gembed_search_options options;
    gembed_search_options_init(&options, sizeof options);
    options.k = pass->rule.nearest;
    options.known = pass->graph->seen;
    return searcher_open(pass->graph->model, &options, pass->on, block, &self->search, err);
}

static void close_state(pass_state *self) {
    for (uint32_t i = 0; self->lists && i < self->threads; i++) shortlist_close(&self->lists[i]);
    free(self->lists);
    free(self->nearest);
    free(self->nearest_counts);
    searcher_close(self->search);
}

static gembed_status run_block(pass_state *self, size_t first, uint32_t count, gembed_error *err) {
    const query_pass *pass = self->pass;
    self->searched = 0;
    const gembed_status status =
        self->search ? searcher_run(self->search, pass->queries + first, count, keep_nearest, self, err)
                     : GEMBED_OK;
    if (status != GEMBED_OK) return status;
#pragma omp parallel for schedule(dynamic, QUERIES_PER_THREAD) num_threads(self->threads)
    for (uint32_t i = 0; i < count; i++)
        pass->each(pass->user, &self->lists[omp_get_thread_num()], first, first + i,
                   (node_span){self->nearest + i * pass->rule.nearest, self->nearest_counts[i]});
    return pass->after_block ? pass->after_block(pass->user, first, count, err) : GEMBED_OK;
}

gembed_status query_pass_run(const query_pass *pass, const gembed_monitor *monitor, gembed_error *err) {
    if (pass->count == 0) return GEMBED_OK;
    pass_state state = {.pass = pass};
    pace blocks =
        pace_of(block_seconds, MIN_BLOCK, pass->count < pass->max_block ? pass->count : pass->max_block);
    gembed_status status = open_state(&state, (uint32_t)blocks.max, err);
    const double started = clock_seconds();
    gembed_progress progress = {
        .stage = pass->stage, .unit = "nodes", .total = pass->count, .loss = (double)NAN};
    while (status == GEMBED_OK && progress.done < progress.total) {
        const uint32_t count = begin_block(&blocks, progress.total - progress.done);
        status = run_block(&state, progress.done, count, err);
        pace_end(&blocks, count);
        progress.done += count;
        progress.seconds = clock_seconds() - started;
        if (status == GEMBED_OK) status = monitor_progress(monitor, &progress, err);
    }
    close_state(&state);
    return status;
}

gembed_status device_for_links(const gembed_model *model, const char *name, int32_t threads, double searched,
                               const gembed_monitor *monitor, device *on, gembed_error *err) {
    const rank_job job = model_rank_job(model, model->rows);
    return device_choose_with(GPU_LIBRARY_BLAS, name, threads, ranking_gains_from_gpu(&job, searched),
                              monitor, on, err);
}

gembed_status ranker_check(const gembed_model *model, gembed_error *err) {
    const uint32_t count = signal_count(link_kind_of(model));
    if (!model->ranker || model->ranker->signals == count) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_INPUT,
                   "the model's ranker takes %u signals, and release %s measures %u on such a graph",
                   (unsigned)model->ranker->signals, gembed_version(), (unsigned)count);
}
