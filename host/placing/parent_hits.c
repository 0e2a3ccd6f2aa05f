/* How often a query's first answers hold one of its parents. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "common/random.h"
#include "data/hierarchy.h"
#include "data/parents.h"
#include "eval/ranking.h"
#include "gembed/hierarchy.h"
#include "gembed/search.h"
#include "model/model.h"
#include "model/relations.h"

enum { ANSWERS = 10 };

typedef struct {
    const gembed_model *model;
    const gembed_graph *parents;
    const name_table *query_names;
    uint64_t *queries;
    size_t query_count;
    uint64_t skipped;
    double first_hits, hits;
} parent_test;

static int64_t find_in(const name_table *names, const name_table *other, uint32_t node) {
    return name_table_find(names, name_table_name(other, node), name_table_length(other, node));
}

static void count_answers(parent_test *self, uint64_t query, const uint64_t *nodes, size_t count) {
    const name_table *listed = &self->parents->names;
    const uint32_t term = (uint32_t)find_in(listed, self->query_names, (uint32_t)query);
    for (size_t i = 0; i < count; i++) {
        const int64_t answer = find_in(listed, &self->model->names, (uint32_t)nodes[i]);
        if (answer < 0 || !adjacency_has_arc(&self->parents->arcs, term, (uint32_t)answer)) continue;
        self->first_hits += i == 0;
        self->hits++;
        return;
    }
}

static bool count_nearest(void *user, const gembed_neighbours *found) {
    count_answers(user, found->query, found->nodes, found->count);
    return true;
}

static bool count_placed(void *user, const gembed_prediction *found) {
    count_answers(user, found->query, found->nodes, found->count);
    return true;
}

static void choose_queries(parent_test *self, const gembed_eval_options *options) {
    const name_table *listed = &self->parents->names;
    const adjacency *arcs = &self->parents->arcs;
    const shuffle order = shuffle_of(listed->count);
    for (uint32_t place = 0;
         place < listed->count && (!options->queries || self->query_count < options->queries); place++) {
        const uint32_t term =
            options->queries ? (uint32_t)shuffle_at(order, scramble(options->seed + GOLDEN_STRIDE), place)
                             : place;
        const int64_t query = find_in(self->query_names, listed, term);
        bool has_parent = false;
        for (uint64_t arc = arcs->offsets[term]; arc < arcs->offsets[term + 1]; arc++)
            has_parent |= find_in(&self->model->names, listed, arcs->targets[arc]) >= 0;
        if (query >= 0 && has_parent)
            self->queries[self->query_count++] = (uint64_t)query;
        else
            self->skipped += adjacency_degree(arcs, term) > 0;
    }
}

static void warn_of_seen_parents(const parent_test *self, const gembed_monitor *monitor) {
    const term_placer *placer = self->model->placer;
    uint64_t seen = 0;
    for (const edge_ends *edge = placer->edges; edge < placer->edges + placer->edge_count; edge++) {
        const int64_t term = find_in(&self->parents->names, &self->model->names, edge->source),
                      parent = find_in(&self->parents->names, &self->model->names, edge->target);
        seen += term >= 0 && parent >= 0 &&
                adjacency_has_arc(&self->parents->arcs, (uint32_t)term, (uint32_t)parent);
    }
    if (seen > 0)
        monitor_note(monitor,
                     "warning: the model was trained on %" PRIu64 " of the %" PRIu64
                     " edges scored, and placing never lists a known parent; score held-out ones",
                     seen, self->parents->info.edges);
}

static gembed_status score_placer(parent_test *self, const gembed_eval_options *options,
                                  const gembed_monitor *monitor, gembed_parent_ranking *result,
                                  gembed_error *err) {
    gembed_predict_options placing;
    gembed_predict_options_init(&placing, sizeof placing);
    placing.k = ANSWERS;
    placing.device = options->device;
    placing.threads = options->threads;
    placing.vectors_only = true;
    warn_of_seen_parents(self, monitor);
    const gembed_status status = gembed_place(self->model, options->features, options->known, self->queries,
                                              self->query_count, &placing, NULL, count_placed, self, err);
    result->cosine_hits_at_1 = self->first_hits / (double)self->query_count;
    result->cosine_hits_at_10 = self->hits / (double)self->query_count;
    self->first_hits = self->hits = 0;
    placing.vectors_only = false;
    return status == GEMBED_OK ? gembed_place(self->model, options->features, options->known, self->queries,
                                              self->query_count, &placing, monitor, count_placed, self, err)
                               : status;
}

static gembed_status score_vectors(parent_test *self, const gembed_eval_options *options,
                                   const gembed_monitor *monitor, gembed_error *err) {
    gembed_search_options search;
    gembed_search_options_init(&search, sizeof search);
    search.k = ANSWERS;
    search.parents = true;
    search.known = options->known;
    search.device = options->device;
    search.threads = options->threads;
    return gembed_nearest(self->model, self->queries, self->query_count, &search, monitor, count_nearest,
                          self, err);
}

static bool shows_parents(const gembed_model *model, const gembed_graph *edges,
                          const gembed_eval_options *options) {
    return curves_negatively(model->options.space) && !model->context && model->info.directed &&
           model->info.views == 0 && !options->features &&
           (model->info.closure || is_nearly_transitive(options->known ? options->known : edges));
}

gembed_status gembed_evaluate_parents(const gembed_model *model, const gembed_graph *edges,
                                      const gembed_eval_options *options, const gembed_monitor *monitor,
                                      gembed_parent_ranking *ranking, gembed_error *err) {
    if (refuse_triples(model, edges, "ranking parents", err) != GEMBED_OK) return GEMBED_ERROR_ARGUMENT;
    gembed_eval_options settings;
    gembed_graph *parents = NULL;
    gembed_status status = eval_options_import(options, &settings, err);
    const bool places = model->placer && (settings.features || settings.known);
    parent_test self = {.model = model,
                        .query_names = settings.features ? &settings.features->names : &model->names};
    gembed_parent_ranking result = {
        .struct_size = sizeof result, .cosine_hits_at_1 = (double)NAN, .cosine_hits_at_10 = (double)NAN};
    if (status == GEMBED_OK && edges->info.directed && (places || shows_parents(model, edges, &settings)))
        status = settings.known && settings.known->info.directed
                     ? graph_of_new_parents(edges, settings.known, &parents, err)
                     : graph_of_parents(edges, &parents, err);
    if (status == GEMBED_OK && parents &&
        !(self.queries = allocate(parents->names.count, sizeof *self.queries)))
        status = OUT_OF_MEMORY(err, "the queries");
    self.parents = parents;
    if (status == GEMBED_OK && parents) choose_queries(&self, &settings);
    if (self.query_count > 0)
        status = places ? score_placer(&self, &settings, monitor, &result, err)
                        : score_vectors(&self, &settings, monitor, err);
    result.queries = self.query_count;
    result.skipped = self.skipped;
    result.hits_at_1 = self.first_hits / (double)self.query_count;
    result.hits_at_10 = self.hits / (double)self.query_count;
    if (status == GEMBED_OK) sized_export(ranking, &result);
    gembed_graph_free(parents);
    free(self.queries);
    return status;
}
