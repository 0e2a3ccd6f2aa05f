#include "links/predict.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "eval/nearest.h"
#include "links/best.h"
#include "model/relations.h"

enum { BLOCK_RESULTS = 1 << 21 };

/* Past this many pairs, the vectors alone are not compared with every node. */
static const double max_exact_pairs = 0x1p34;

typedef struct {
    const prediction_job *job;
    const uint64_t *queries;
    size_t k;
    gembed_prediction_callback found;
    void *user;
    uint64_t *nodes; /* these two hold the list that is being handed on */
    double *scores;
    /* The best `listed` candidates of each query of a block. */
    uint32_t block, listed;
    scored_pair *lists;
    uint32_t *counts;
    size_t first;
    uint32_t handed_on;
    searcher *search;        /* opened when a list first runs short */
    uint64_t *short_queries; /* of the block */
} lister;

static gembed_search_options search_options(const prediction_job *job, uint64_t k) {
    gembed_search_options options;
    gembed_search_options_init(&options, sizeof options);
    options.k = k;
    options.known = job->known;
    options.device = job->on.info.name;
    options.threads = job->options.threads;
    options.view = job->options.view;
    return options;
}

static bool hand_on(const lister *self, uint64_t query, size_t count) {
    const gembed_prediction list = {
        query, count, self->nodes, self->scores, self->job->on.info.name, self->job->ranker != NULL};
    return self->found(self->user, &list);
}

static bool hand_on_nearest(void *user, const gembed_neighbours *found) {
    const lister *self = user;
    for (size_t i = 0; i < found->count; i++) {
        self->nodes[i] = found->nodes[i];
        self->scores[i] = 0 - found->dissimilarities[i];
    }
    return hand_on(self, found->query, found->count);
}

static void list_candidates(void *user, shortlist *list, size_t first, size_t index, node_span nearest) {
    const lister *self = user;
    const prediction_job *job = self->job;
    const uint32_t query = (uint32_t)self->queries[index];
    best_pairs best = {self->lists + (index - first) * self->listed, 0, self->listed};
    shortlist_gather(list, query, nearest);
    if (job->ranker) shortlist_rank(list, job->ranker);
    for (const shortlisted *each = list->candidates; each < list->candidates + list->count; each++) {
        const scored_pair pair = {each->score, query, each->node};
        if (best_admits(&best, pair) && !matched_has_arc(&job->graph.known, query, each->node))
            best_add(&best, pair);
    }
    for (size_t i = 0; !job->ranker && i < best.count; i++)
        best.pairs[i].score = 0 - gembed_model_dissimilarity(job->model, query, best.pairs[i].target);
    sort_pairs(best.pairs, best.count);
    self->counts[index - first] = (uint32_t)best.count;
}

static bool is_short(const lister *self, uint32_t place) {
    return self->job->ranker && self->counts[place] < self->k;
}

static size_t copy_list(const lister *self, uint32_t place) {
    const scored_pair *list = self->lists + (size_t)place * self->listed;
    for (uint32_t i = 0; i < self->counts[place]; i++) {
        self->nodes[i] = list[i].target;
        self->scores[i] = list[i].score;
    }
    return self->counts[place];
}

/* Up to the next list that is short. */
static bool hand_on_full_lists(lister *self, uint32_t end) {
    for (; self->handed_on < end && !is_short(self, self->handed_on); self->handed_on++)
        if (!hand_on(self, self->queries[self->first + self->handed_on], copy_list(self, self->handed_on)))
            return false;
    return true;
}

/* The other nodes follow the candidates, and their scores go on falling with the dissimilarity. */
static bool hand_on_lengthened(void *user, const gembed_neighbours *found) {
    lister *self = user;
    if (!hand_on_full_lists(self, self->block)) return false;
    const size_t listed = copy_list(self, self->handed_on++);
    uint32_t sorted[MAX_CANDIDATES];
    for (size_t i = 0; i < listed; i++) sorted[i] = (uint32_t)self->nodes[i];
    qsort(sorted, listed, sizeof *sorted, compare_nodes);
    size_t count = listed;
    double start = 0;
    for (size_t i = 0; i < found->count && count < self->k; i++) {
        if (bsearch(&(uint32_t){(uint32_t)found->nodes[i]}, sorted, listed, sizeof *sorted, compare_nodes))
            continue;
        if (count == listed) start = (listed ? self->scores[listed - 1] : 0) - 1 + found->dissimilarities[i];
        self->nodes[count] = found->nodes[i];
        self->scores[count++] = start - found->dissimilarities[i];
    }
    return hand_on(self, found->query, count);
}

static gembed_status hand_on_block(void *user, size_t first, uint32_t count, gembed_error *err) {
    lister *self = user;
    self->first = first;
    self->handed_on = 0;
    uint32_t short_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (is_short(self, i)) self->short_queries[short_count++] = self->queries[first + i];
    const gembed_search_options options = search_options(self->job, self->k);
    gembed_status status = GEMBED_OK;
    if (short_count > 0 && !self->search)
        status = searcher_open(self->job->model, &options, &self->job->on, self->block, &self->search, err);
    if (short_count > 0 && status == GEMBED_OK)
        status = searcher_run(self->search, self->short_queries, short_count, hand_on_lengthened, self, err);
    if (status != GEMBED_OK || hand_on_full_lists(self, count)) return status;
    return FAILURE(err, GEMBED_CANCELLED, "interrupted while predicting");
}

static gembed_status list_by_shortlists(lister *self, size_t count, gembed_error *err) {
    const prediction_job *job = self->job;
    self->listed = (uint32_t)fmin((double)self->k, MAX_CANDIDATES);
    self->block = (uint32_t)fmin(fmin((double)count, MAX_QUERY_BLOCK), ceil(BLOCK_RESULTS / (double)self->k));
    self->lists = allocate((size_t)self->block * self->listed, sizeof *self->lists);
    self->counts = allocate(self->block, sizeof *self->counts);
    self->short_queries = allocate(self->block, sizeof *self->short_queries);
    if (!self->lists || !self->counts || !self->short_queries) return OUT_OF_MEMORY(err, "the lists");
    candidate_rule rule = job->ranker
                              ? job->ranker->rule
                              : candidate_rule_for(job->model->names.count, job->graph.seen->info.edges);
    if (!job->ranker) rule.nearest = 0;
    return query_pass_run(&(query_pass){"predicting", &job->graph, rule, &job->on, self->queries, count,
                                        self->block, list_candidates, hand_on_block, self},
                          job->monitor, err);
}

gembed_status prediction_run(const prediction_job *job, const uint64_t *queries, size_t count, uint64_t k,
                             gembed_prediction_callback found, void *user, gembed_error *err) {
    const size_t longest = k < job->model->names.count ? k : job->model->names.count;
    lister self = {job,
                   queries,
                   longest,
                   found,
                   user,
                   allocate(longest, sizeof *self.nodes),
                   allocate(longest, sizeof *self.scores),
                   .block = 0};
    const gembed_search_options options = search_options(job, longest);
    gembed_status status = self.nodes && self.scores ? GEMBED_OK : OUT_OF_MEMORY(err, "the lists");
    if (status == GEMBED_OK)
        status = job->shortlists ? list_by_shortlists(&self, count, err)
                                 : gembed_nearest(job->model, queries, count, &options, job->monitor,
                                                  hand_on_nearest, &self, err);
    searcher_close(self.search);
    free(self.nodes);
    free(self.scores);
    free(self.lists);
    free(self.counts);
    free(self.short_queries);
    return status;
}

void gembed_predict_options_init(gembed_predict_options *options, size_t size) {
    sized_init(
        options, size,
        &(gembed_predict_options){
            .struct_size = sizeof *options, .k = 10, .threads = GEMBED_DEFAULT, .view = GEMBED_DEFAULT});
}

static gembed_status check_job(const prediction_job *job, gembed_error *err) {
    if (job->options.k == 0) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "-k and --top must be at least 1");
    if (!job->known) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "predicting needs the known edges");
    if (job->ranker && (job->options.exact || job->options.view != GEMBED_DEFAULT))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "%s is for the vectors alone, and this model has a ranker; add --vectors-only",
                       job->options.exact ? "--exact" : "--view");
    for (size_t i = 0; job->queries && i < job->query_count; i++)
        if (job->queries[i] >= job->model->names.count)
            return FAILURE(err, GEMBED_ERROR_ARGUMENT, "a node's number is past the model's last");
    return job->ranker ? ranker_check(job->model, err) : GEMBED_OK;
}

static gembed_status list_every_query(prediction_job *job, gembed_error *err) {
    const gembed_model *model = job->model;
    job->queries = job->every_query = allocate(model->names.count, sizeof *job->queries);
    if (!job->queries) return OUT_OF_MEMORY(err, "the queries");
    job->query_count = 0;
    for (uint32_t node = 0; node < model->names.count; node++)
        if (link_kind_of(model) != LINKS_BIPARTITE || side_of_node(&model->names, node) == SIDE_LEFT)
            job->every_query[job->query_count++] = node;
    return GEMBED_OK;
}

static gembed_status check_known(const prediction_job *job, gembed_error *err) {
    const gembed_model *model = job->model;
    const gembed_graph_info *known = &job->known->info;
    matched_graph matched = {0};
    const gembed_status status = match_graph(model, job->known, &matched, err);
    const uint64_t unknown = matched.unknown_nodes;
    matched_graph_free(&matched);
    if (status != GEMBED_OK) return status;
    if (unknown == known->nodes)
        return FAILURE(err, GEMBED_ERROR_INPUT, "the model has none of the nodes of --known");
    if (link_kind_of(model) == LINKS_BIPARTITE && !known->bipartite)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "the model is bipartite, and a known edge does not join its two sides");
    if (unknown > 0)
        monitor_note(job->monitor,
                     "warning: the model lacks %" PRIu64 " of the %" PRIu64
                     " nodes of --known, which are left out; train again to take them in",
                     unknown, known->nodes);
    if (known->zero_weights_dropped > 0)
        monitor_note(job->monitor,
                     "warning: %" PRIu64
                     " rows of --known have a weight of 0, so they are no edges and can be listed as new "
                     "links; --unweighted leaves them out of the lists",
                     known->zero_weights_dropped);
    if (known->edges < model->info.edges && known->directed == model->info.directed &&
        known->closure == model->info.closure)
        monitor_note(job->monitor,
                     "warning: the model was trained on %" PRIu64 " edges, and --known has only %" PRIu64
                     ", so the others can be listed as new links",
                     model->info.edges, known->edges);
    return GEMBED_OK;
}

static bool is_large(const prediction_job *job) {
    return (double)job->query_count * job->model->names.count > max_exact_pairs;
}

static bool is_too_large_to_search(const prediction_job *job, bool long_lists) {
    return !job->options.exact && job->options.view == GEMBED_DEFAULT && job->model->info.views == 0 &&
           !long_lists && is_large(job);
}

gembed_status prediction_open(prediction_job *job, const gembed_predict_options *options, bool whole_graph,
                              gembed_error *err) {
    if (refuse_triples(job->model, job->known, "predicting plain links", err) != GEMBED_OK)
        return GEMBED_ERROR_ARGUMENT;
    gembed_predict_options *own = &job->options;
    gembed_predict_options_init(own, sizeof *own);
    gembed_status status = sized_import(own, options, err);
    job->ranker = own->vectors_only ? NULL : job->model->ranker;
    if (status == GEMBED_OK) status = check_job(job, err);
    if (status == GEMBED_OK) status = check_known(job, err);
    if (status == GEMBED_OK && !job->queries) status = list_every_query(job, err);
    if (status == GEMBED_OK && link_kind_of(job->model) == LINKS_BIPARTITE && job->known->info.directed) {
        status = graph_undirected(job->known, own->threads, &job->undirected, err);
        job->known = job->undirected;
    }
    if (status != GEMBED_OK) return status;
    const bool long_lists = !whole_graph && own->k > MIN_UNSEARCHED_CANDIDATES;
    job->shortlists = job->ranker || is_too_large_to_search(job, long_lists);
    if (long_lists && !own->exact && is_large(job))
        monitor_note(job->monitor,
                     "lists of over %d can take a search of every node for each query, which is slow in so "
                     "large a job",
                     MIN_UNSEARCHED_CANDIDATES);
    if (job->shortlists && !job->ranker)
        monitor_note(job->monitor, "so large a job compares each node only with those that short walks reach "
                                   "and with the most popular; --exact compares it with all");
    const bool searches = job->ranker ? job->ranker->rule.nearest > 0 || long_lists : !job->shortlists;
    status = device_for_links(job->model, own->device, own->threads, searches ? (double)job->query_count : 0,
                              job->monitor, &job->on, err);
    if (status != GEMBED_OK || !job->shortlists) return status;
    return link_graph_open(job->model, job->ranker, job->known, own->threads, &job->graph, err);
}

void prediction_close(prediction_job *job) {
    link_graph_close(&job->graph);
    gembed_graph_free(job->undirected);
    free(job->every_query);
}

gembed_status gembed_predict(const gembed_model *model, const gembed_graph *known, const uint64_t *queries,
                             size_t query_count, const gembed_predict_options *options,
                             const gembed_monitor *monitor, gembed_prediction_callback found, void *user,
                             gembed_error *err) {
    prediction_job job = {model, known, .queries = queries, .query_count = query_count, .monitor = monitor};
    gembed_status status = prediction_open(&job, options, false, err);
    if (status == GEMBED_OK)
        status = prediction_run(&job, job.queries, job.query_count, job.options.k, found, user, err);
    prediction_close(&job);
    return status;
}
