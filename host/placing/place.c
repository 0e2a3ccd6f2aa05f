/* Lists a term's likely parents by a model's placer. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "data/parents.h"
#include "eval/nearest.h"
#include "gembed/hierarchy.h"
#include "links/best.h"
#include "model/column_match.h"
#include "model/match.h"
#include "placing/parent_list.h"

typedef struct {
    const gembed_model *model;
    gembed_predict_options options;
    taxonomy terms;
    parent_list list;
    gembed_model queries; /* their texts */
    float *new_texts;
    uint64_t *nodes; /* these two hold one query's results */
    double *scores;
    uint8_t *listed;
    uint64_t without_text;
    gembed_prediction_callback found;
    void *user;
} placing_job;

/* Each score is the logarithm of the candidate's probability. */
static size_t rank_candidates(const placing_job *self) {
    const parent_list *list = &self->list;
    scored_pair order[MAX_PARENT_CANDIDATES];
    float units[RANKER_UNITS];
    for (uint32_t i = 0; i < list->count; i++)
        order[i] = (scored_pair){(double)ranker_score(&self->model->placer->rankers[list->question],
                                                      PLACER_SIGNALS, list->candidates[i].signals, units),
                                 list->candidates[i].term, 0};
    sort_pairs(order, list->count);
    const double highest = list->count ? fmax(0, order[0].score) : 0;
    double odds = exp(-highest);
    for (uint32_t i = 0; i < list->count; i++) odds += exp(order[i].score - highest);
    size_t count = 0;
    for (; count < list->count && count < self->options.k; count++) {
        self->nodes[count] = order[count].source;
        self->scores[count] = order[count].score - highest - log(odds);
    }
    return count;
}

/* Other terms follow the candidates, by their cosine. */
static size_t add_nearest(const placing_job *self, const gembed_neighbours *nearest, size_t count) {
    const double start = count > 0 ? self->scores[count - 1] - 2 : 0;
    const size_t ranked = count;
    for (size_t i = 0; i < ranked; i++) self->listed[self->nodes[i]] = true;
    for (size_t i = 0; i < nearest->count && count < self->options.k; i++) {
        if (self->listed[nearest->nodes[i]] || !could_be_parent(&self->list, (uint32_t)nearest->nodes[i]))
            continue;
        self->nodes[count] = nearest->nodes[i];
        self->scores[count++] = start - nearest->dissimilarities[i];
    }
    for (size_t i = 0; i < ranked; i++) self->listed[self->nodes[i]] = false;
    return count;
}

static bool place_one(void *user, const gembed_neighbours *nearest) {
    placing_job *self = user;
    const uint32_t query = (uint32_t)nearest->query;
    const float *text = model_row(&self->queries, query);
    const int64_t term = gembed_model_find_node(self->model, name_table_name(&self->queries.names, query));
    size_t count = 0;
    if (is_text(text, self->terms.width)) {
        parent_list_gather(&self->list, (placing_query){text, term < 0 ? NO_TERM : (uint32_t)term, NO_TERM},
                           nearest);
        count = add_nearest(self, nearest, self->options.vectors_only ? 0 : rank_candidates(self));
    } else {
        self->without_text++;
    }
    return self->found(self->user, &(gembed_prediction){query, count, self->nodes, self->scores,
                                                        nearest->device, !self->options.vectors_only});
}

static gembed_status list_parents(const gembed_model *model, const gembed_graph *known, edge_list *edges,
                                  gembed_error *err) {
    gembed_status status = GEMBED_OK;
    for (uint64_t i = 0; !known && status == GEMBED_OK && i < model->placer->edge_count; i++)
        status = edge_list_add(edges, model->placer->edges[i].source, model->placer->edges[i].target, err);
    if (!known) return status;
    if (!known->info.directed)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "placing terms needs the directions of the known edges; drop --undirected");
    gembed_graph *parents = NULL;
    matched_graph matched = {0};
    status = graph_of_parents(known, &parents, err);
    if (status == GEMBED_OK) status = match_graph(model, parents, &matched, err);
    for (uint32_t term = 0, parent = 0; status == GEMBED_OK && term < model->names.count; term++)
        for (matched_targets each = matched_targets_of(&matched, term);
             status == GEMBED_OK && matched_next(&each, &parent);)
            status = edge_list_add(edges, term, parent, err);
    matched_graph_free(&matched);
    gembed_graph_free(parents);
    return status != GEMBED_OK || edges->count > 0
               ? status
               : FAILURE(err, GEMBED_ERROR_INPUT, "no edge of --known joins two terms of the model");
}

static gembed_status take_texts(placing_job *self, const gembed_features *features,
                                const gembed_monitor *monitor, gembed_error *err) {
    const term_placer *placer = self->model->placer;
    const view_encoder inputs = {
        .layer_count = 1, .layers[0].inputs = (uint32_t)placer->columns, .columns = placer->column_names};
    const uint32_t width = placer_width(placer);
    feature_matrix arranged;
    gembed_status status = columns_arrange(&inputs, 1, features, monitor, &arranged, err);
    if (status == GEMBED_OK && !(self->new_texts = allocate(features->names.count, width * sizeof(float))))
        status = OUT_OF_MEMORY(err, "the features");
    for (uint32_t row = 0; status == GEMBED_OK && row < features->names.count; row++)
        placer_text(placer, matrix_row(arranged.values ? &arranged : &features->matrix, row),
                    self->new_texts + (size_t)row * width);
    self->queries = texts_as_model(&features->names, self->new_texts, width);
    free(arranged.offsets);
    free(arranged.indices);
    free(arranged.values);
    return status;
}

static gembed_status search_texts(placing_job *self, const uint64_t *queries, size_t query_count,
                                  const gembed_monitor *monitor, gembed_error *err) {
    const gembed_model texts = texts_as_model(&self->model->names, self->terms.texts, self->terms.width);
    const size_t longest = (size_t)fmin((double)self->options.k, self->terms.count);
    if (!self->new_texts) self->queries = texts;
    self->nodes = allocate(longest, sizeof *self->nodes);
    self->scores = allocate(longest, sizeof *self->scores);
    self->listed = allocate_zeroed(self->terms.count, 1);
    if (!self->nodes || !self->scores || !self->listed || !parent_list_open(&self->list, &self->terms))
        return OUT_OF_MEMORY(err, "the lists");
    gembed_search_options options;
    gembed_search_options_init(&options, sizeof options);
    options.k = longest + NEAREST_TEXTS; /* some are the query's own kin */
    options.from = &self->queries;
    options.device = self->options.device;
    options.threads = self->options.threads;
    return nearest_by_distance(&texts, queries, query_count, &options, monitor, place_one, self, err);
}

gembed_status gembed_place(const gembed_model *model, const gembed_features *features,
                           const gembed_graph *known, const uint64_t *queries, size_t query_count,
                           const gembed_predict_options *options, const gembed_monitor *monitor,
                           gembed_prediction_callback found, void *user, gembed_error *err) {
    if (!model->placer)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the model cannot place terms; train it with --task hierarchy --features");
    placing_job self = {.model = model, .found = found, .user = user};
    edge_list edges = {0};
    gembed_predict_options_init(&self.options, sizeof self.options);
    gembed_status status = sized_import(&self.options, options, err);
    if (status == GEMBED_OK && self.options.k == 0)
        status = FAILURE(err, GEMBED_ERROR_ARGUMENT, "-k must be at least 1");
    if (status == GEMBED_OK && features) status = take_texts(&self, features, monitor, err);
    if (status == GEMBED_OK) status = list_parents(model, known, &edges, err);
    if (status == GEMBED_OK) status = taxonomy_open(&self.terms, &model->names, model->placer, &edges, err);
    if (status == GEMBED_OK) status = search_texts(&self, queries, query_count, monitor, err);
    if (self.without_text > 0)
        monitor_note(monitor,
                     "warning: %" PRIu64
                     " of the queries have no features, or only zeros, and so get no parent",
                     self.without_text);
    edge_list_free(&edges);
    parent_list_close(&self.list);
    taxonomy_close(&self.terms);
    free(self.new_texts);
    free(self.nodes);
    free(self.scores);
    free(self.listed);
    return status;
}
