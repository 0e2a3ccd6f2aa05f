#include <stdlib.h>

#include "backend/cpu/cpu_backend.h"
#include "base/error.h"
#include "base/memory.h"

enum { QUERIES_PER_TURN = 64 };

typedef struct {
    const cpu_kernels *kernels;
    rank_job job;
    float *panels;
    uint32_t threads;
} cpu_ranker;

typedef struct {
    const rank_job *job;
    const void *block;
} scan_context;

gembed_status cpu_rank_open(const device_settings *settings, const rank_job *job, void **ranker,
                            gembed_error *err) {
    const cpu_kernels *kernels = NULL;
    gembed_status status = cpu_choose_kernels(&kernels, err);
    if (status != GEMBED_OK) return status;
    const size_t lanes = kernels->lanes, panel_floats = (job->width + 1) * lanes;
    cpu_ranker *self = allocate(1, sizeof *self);
    float *panels = allocate_table((job->node_count + lanes - 1) / lanes, panel_floats * sizeof(float));
    if (!self || !panels) {
        free(self);
        free(panels);
        return OUT_OF_MEMORY(err, "ranking");
    }
    float stretch = 1.0f; /* no weighted row is longer than this many times the row */
    for (uint32_t i = 0; job->weights && i < job->width; i++)
        stretch = fmaxf(stretch, fabsf(job->weights[i]));
    for (uint32_t node = 0; node < job->node_count; node++) {
        float *column = panels + node / lanes * panel_floats + node % lanes;
        const float *row = job->rows + (size_t)node * job->width;
        for (uint32_t i = 0; i < job->width; i++) column[i * lanes] = (float)rank_weighted(job, row, i);
        column[job->width * lanes] = stretch * panel_scale(job, row);
    }
    *self = (cpu_ranker){kernels, *job, panels, settings->threads};
    *ranker = self;
    return GEMBED_OK;
}

static float float_above(double key) {
    return nextafterf((float)key, INFINITY);
}

/* Shares the queries of `all` among the threads. `cutoff` gives the key past which a query needs no visit. */
static void scan_in_turns(const cpu_ranker *self, cpu_scan all,
                          double (*cutoff)(const void *block, uint32_t query)) {
    const void *block = ((const scan_context *)all.context)->block;
#pragma omp parallel for schedule(dynamic) num_threads(self->threads)
    for (uint32_t first = 0; first < all.query_count; first += QUERIES_PER_TURN) {
        const uint32_t left = all.query_count - first;
        float cutoffs[QUERIES_PER_TURN];
        const cpu_scan scan = {first,
                               left < QUERIES_PER_TURN ? left : QUERIES_PER_TURN,
                               all.queries + (size_t)first * self->job.width,
                               cutoffs,
                               all.visit,
                               all.context};
        for (uint32_t q = 0; q < scan.query_count; q++) cutoffs[q] = float_above(cutoff(block, first + q));
        self->kernels->scan(&self->job, self->panels, &scan);
    }
}

static double farthest_target(const void *ranked, uint32_t query) {
    const rank_block *block = ranked;
    return block->keys[block->offsets[query + 1] - 1];
}

static void tally_node(const cpu_scan *scan, uint32_t query, uint32_t node, float low, float high) {
    const scan_context *context = scan->context;
    query += scan->first_query;
    rank_tally(context->block, query,
               rank_node(context->job, context->block, query, node, (double)low, (double)high), 1);
}

gembed_status cpu_rank_run(void *ranker, const rank_block *block, gembed_error *err) {
    (void)err;
    const cpu_ranker *self = ranker;
    const scan_context context = {&self->job, block};
    scan_in_turns(self, (cpu_scan){0, block->query_count, block->queries, NULL, tally_node, &context},
                  farthest_target);
    return GEMBED_OK;
}

static double worst_kept(const void *searched, uint32_t query) {
    const search_block *block = searched;
    return block->best[(size_t)query * block->k].key;
}

static void offer_node(const cpu_scan *scan, uint32_t turn_query, uint32_t node, float low, float high) {
    (void)low;
    (void)high;
    const scan_context *context = scan->context;
    const search_block *block = context->block;
    const uint32_t query = scan->first_query + turn_query;
    if (!search_admits(context->job, block, query, node)) return;
    search_offer(block->best + (size_t)query * block->k, block->k,
                 search_candidate(context->job, block, query, node));
    scan->cutoffs[turn_query] = float_above(worst_kept(block, query));
}

gembed_status cpu_rank_search(void *ranker, const search_block *block, gembed_error *err) {
    (void)err;
    const cpu_ranker *self = ranker;
    const scan_context context = {&self->job, block};
    scan_in_turns(self, (cpu_scan){0, block->query_count, block->queries, NULL, offer_node, &context},
                  worst_kept);
    return GEMBED_OK;
}

void cpu_rank_close(void *ranker) {
    cpu_ranker *self = ranker;
    if (self) free(self->panels);
    free(self);
}
