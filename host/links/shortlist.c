#include "links/shortlist.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "eval/candidates.h"
#include "links/best.h"
#include "model/coordinates.h"

/* Up to this many nodes, comparing a query with them all costs no more than its walks. */
enum { MAX_SEARCHED_NODES = 1 << 17, NEAREST = 200 };
enum { MIN_WALK_ARCS = 1 << 12, WALK_ARCS_PER_DEGREE = 128 };
static const double arcs_for_all_queries = 0x1p30;

enum { POPULAR = 20, MAX_PROPOSED = 200 };

enum { START = -1, DIFFUSE = -2, THREE_STEPS = 2 /* in every plan */ };
enum { COUNT = 1 << BY_COUNT, LOG = 1 << BY_LOG, DEGREE = 1 << BY_DEGREE, ROOT = 1 << BY_ROOT };
enum { EVERY = COUNT | LOG | DEGREE | ROOT };

typedef struct {
    int after; /* the walk that it continues */
    arc_direction way;
    uint32_t arcs_shift; /* long walks say less, and get a part of the arcs */
    unsigned weights;    /* a bit for each that is a signal */
    uint32_t proposes;   /* this many of its best ends, and adds a signal: the share of the best */
    float prior;         /* of its last signal */
} walk_plan;

typedef struct {
    size_t count;
    walk_plan walks[MAX_WALKS];
} walk_plans;

/* clang-format off */
static const walk_plans plans[] = {
    [LINKS_UNDIRECTED] = {5, {
        {START, FOLLOW_BOTH, 0, 0, 0, 0},
        {0, FOLLOW_BOTH, 0, EVERY, 100, 0.3f},
        {1, FOLLOW_BOTH, 0, EVERY, 100, 0.1f},
        {2, FOLLOW_BOTH, 4, DEGREE, 0, 0},
        {DIFFUSE, FOLLOW_BOTH, 3, DEGREE, 50, 1}}},
    [LINKS_BIPARTITE] = {5, {
        {START, FOLLOW_BOTH, 0, 0, 0, 0},
        {0, FOLLOW_BOTH, 0, 0, 0, 0},
        {1, FOLLOW_BOTH, 0, EVERY, 200, 0.6f},
        {2, FOLLOW_BOTH, 4, 0, 0, 0},
        {3, FOLLOW_BOTH, 4, DEGREE, 0, 0}}},
    [LINKS_DIRECTED] = {12, {
        {START, FOLLOW_BOTH, 0, 0, 0, 0},
        {0, FOLLOW_BOTH, 0, COUNT | DEGREE | ROOT, 100, 0.4f},
        {1, FOLLOW_BOTH, 1, DEGREE | ROOT, 50, 0.1f},
        {DIFFUSE, FOLLOW_BOTH, 3, DEGREE, 50, 0.3f},
        {START, FOLLOW_OUT, 0, 0, 0, 0},
        {4, FOLLOW_OUT, 0, COUNT | DEGREE, 0, 0.1f},
        {4, FOLLOW_IN, 0, COUNT | DEGREE, 0, 0},
        {6, FOLLOW_OUT, 0, EVERY, 100, 0.4f},
        {START, FOLLOW_IN, 0, COUNT, 200, 0},
        {8, FOLLOW_OUT, 0, COUNT | DEGREE, 0, 0},
        {8, FOLLOW_IN, 0, DEGREE, 0, 0},
        {9, FOLLOW_OUT, 1, COUNT | ROOT, 0, 0}}},
};

/* A sum x becomes ln(1 + x / floor). By the steps and the weight. */
static const float floors[][WALK_WEIGHTS] = {
    {1, 1, 1e-5f, 1}, {1, 1, 1, 1}, {0.5f, 0.1f, 0.01f, 0.05f}, {0.001f, 0.001f, 0.001f, 0.02f}, {1, 1, 0.001f, 1}, {1, 1, 0.001f, 1}};
/* clang-format on */

_Static_assert(MAX_NEAREST_CANDIDATES + MIN_UNSEARCHED_CANDIDATES + 500 <= MAX_CANDIDATES,
               "the walks propose up to 500");

/* The signals before those of the walks. */
enum { CLOSENESS, BEHIND_CLOSEST, CLOSER_CANDIDATES, QUERY_DEGREE, DEGREE_OF_NODE, RETURNS, PLAIN_SIGNALS };
enum { CLOSENESS_BACK = PLAIN_SIGNALS, QUERY_IN, QUERY_OUT, NODE_IN, NODE_OUT, DIRECTED_SIGNALS };

static uint32_t first_walk_signal(link_kind kind) {
    return kind == LINKS_DIRECTED ? DIRECTED_SIGNALS : PLAIN_SIGNALS;
}

static uint32_t signals_of(const walk_plan *plan) {
    return (uint32_t)__builtin_popcount(plan->weights) + (plan->proposes > 0);
}

static int last_weight(const walk_plan *plan) {
    return 31 - __builtin_clz(plan->weights);
}

uint32_t signal_count(link_kind kind) {
    uint32_t count = first_walk_signal(kind);
    for (size_t i = 0; i < plans[kind].count; i++) count += signals_of(&plans[kind].walks[i]);
    return count;
}

void signal_priors(link_kind kind, float priors[MAX_SIGNALS]) {
    memset(priors, 0, MAX_SIGNALS * sizeof *priors);
    priors[CLOSER_CANDIDATES] = -0.5f;
    for (size_t i = 0, signal = first_walk_signal(kind); i < plans[kind].count; i++) {
        const walk_plan *plan = &plans[kind].walks[i];
        if (plan->weights) priors[signal + (size_t)__builtin_popcount(plan->weights) - 1] = plan->prior;
        signal += signals_of(plan);
    }
}

candidate_rule candidate_rule_for(uint64_t nodes, uint64_t edges) {
    const double by_density = WALK_ARCS_PER_DEGREE * 2 * (double)edges / (double)nodes;
    const double arcs = fmax(MIN_WALK_ARCS, fmax(by_density, arcs_for_all_queries / (double)nodes));
    return (candidate_rule){(uint64_t)arcs, nodes <= MAX_SEARCHED_NODES ? NEAREST : 0};
}

bool shortlist_open(shortlist *self, const link_graph *graph, candidate_rule rule) {
    const uint32_t nodes = graph->model->names.count;
    *self = (shortlist){graph, rule, .candidates = allocate(MAX_CANDIDATES, sizeof *self->candidates),
                        .signals = allocate(MAX_CANDIDATES, signal_count(graph->kind) * sizeof(float)),
                        .places = allocate_table(nodes, sizeof *self->places)};
    bool whole = self->candidates && self->signals && self->places;
    for (size_t i = 0; whole && i < plans[graph->kind].count; i++)
        whole = walk_ends_allocate(&self->walks[i], nodes, rule.walk_arcs);
    return whole;
}

void shortlist_close(shortlist *self) {
    free(self->candidates);
    free(self->signals);
    free(self->places);
    for (size_t i = 0; i < MAX_WALKS; i++) walk_ends_free(&self->walks[i]);
}

/* A similarity leaves out what depends on the source alone. `query` is its model_query_row(). */
static double closeness_from(const gembed_model *model, const float *query, uint32_t target) {
    if (!traits_of(model->options.space)->similarity)
        return -row_dissimilarity(model, query, model_target_row(model, target));
    const rank_job job = model_rank_job(model, model_target_rows(model));
    return -rank_key(&job, query, target);
}

double closeness_of(const gembed_model *model, uint32_t source, uint32_t target) {
    float query[MAX_VECTOR_SIZE];
    model_query_row(model, model_row(model, source), query);
    return closeness_from(model, query, target);
}

static void take_walks(shortlist *self) {
    const link_graph *graph = self->graph;
    for (size_t i = 0; i < plans[graph->kind].count; i++) {
        const walk_plan *plan = &plans[graph->kind].walks[i];
        const uint64_t max_arcs = self->rule.walk_arcs >> plan->arcs_shift;
        if (plan->after == START)
            walks_begin(graph->arcs[plan->way], self->query, max_arcs, &self->walks[i]);
        else if (plan->after == DIFFUSE)
            walks_diffuse(graph->arcs[plan->way], self->query, max_arcs, self->places, &self->walks[i]);
        else
            walks_extend(graph->arcs[plan->way], &self->walks[plan->after], max_arcs, self->places,
                         &self->walks[i]);
    }
}

static void propose(shortlist *self, uint32_t node, uint32_t place) {
    if (self->places[node] == 0) {
        self->candidates[self->count] = (shortlisted){.node = node, .place = place};
        self->places[node] = ++self->count;
    }
    shortlisted *candidate = &self->candidates[self->places[node] - 1];
    if (place < candidate->place) candidate->place = place;
}

static void propose_ends(shortlist *self, const walk_plan *plan, const walk_ends *ends) {
    scored_pair room[MAX_PROPOSED];
    best_pairs best = {room, 0, plan->proposes};
    const int weight = last_weight(plan);
    for (uint32_t i = 0; i < ends->count; i++) {
        const scored_pair end = {(double)ends->sums[i].by[weight], self->query, ends->nodes[i]};
        if (best_admits(&best, end) && !link_is_seen(self->graph, self->query, end.target))
            best_add(&best, end);
    }
    best_sort(&best);
    for (uint32_t i = 0; i < best.count; i++) propose(self, room[i].target, i);
}

static void propose_popular(shortlist *self) {
    const node_span all = possible_targets(self->graph, self->query);
    const uint32_t wanted = self->rule.nearest ? POPULAR : MIN_UNSEARCHED_CANDIDATES;
    for (uint32_t i = 0, place = 0; i < all.count && place < wanted; i++)
        if (!link_is_seen(self->graph, self->query, all.nodes[i])) propose(self, all.nodes[i], place++);
}

void shortlist_gather(shortlist *self, uint32_t query, node_span nearest) {
    const gembed_model *model = self->graph->model;
    const walk_plans *plan = &plans[self->graph->kind];
    self->query = query;
    self->count = 0;
    take_walks(self);
    for (uint32_t i = 0; i < nearest.count; i++) propose(self, nearest.nodes[i], i);
    for (size_t i = 0; i < plan->count; i++)
        if (plan->walks[i].proposes) propose_ends(self, &plan->walks[i], &self->walks[i]);
    propose_popular(self);
    float row[MAX_VECTOR_SIZE];
    model_query_row(model, model_row(model, query), row);
    for (shortlisted *each = self->candidates; each < self->candidates + self->count; each++) {
        self->places[each->node] = 0;
        each->score = each->closeness = closeness_from(model, row, each->node);
    }
}

static float log_degree(const shortlist *self, arc_direction way, uint32_t node) {
    return logf(1 + (float)link_degree(self->graph, way, node));
}

/* The chance that a random walk is back after three steps says whether the query closes its triangles. */
static float return_probability(const walk_ends *ends) {
    for (uint32_t i = 0; i < ends->count; i++)
        if (ends->nodes[i] == ends->query) return ends->sums[i].by[BY_DEGREE] / (float)ends->query_degree;
    return 0;
}

static void measure_nodes(const shortlist *self, uint32_t width) {
    const float returns = sqrtf(return_probability(&self->walks[THREE_STEPS]));
    scored_pair order[MAX_CANDIDATES];
    for (uint32_t i = 0; i < self->count; i++)
        order[i] = (scored_pair){self->candidates[i].closeness, self->candidates[i].node, i};
    sort_pairs(order, self->count);
    for (uint32_t place = 0; place < self->count; place++) {
        const uint32_t node = order[place].source;
        float *signals = self->signals + (size_t)order[place].target * width;
        signals[CLOSENESS] = (float)order[place].score;
        signals[BEHIND_CLOSEST] = (float)(order[0].score - order[place].score);
        signals[CLOSER_CANDIDATES] = logf(1 + (float)place);
        signals[RETURNS] = returns;
        signals[QUERY_DEGREE] = log_degree(self, FOLLOW_BOTH, self->query);
        signals[DEGREE_OF_NODE] = log_degree(self, FOLLOW_BOTH, node);
        if (self->graph->kind != LINKS_DIRECTED) continue;
        signals[CLOSENESS_BACK] = (float)closeness_of(self->graph->model, node, self->query);
        signals[QUERY_IN] = log_degree(self, FOLLOW_IN, self->query);
        signals[QUERY_OUT] = log_degree(self, FOLLOW_OUT, self->query);
        signals[NODE_IN] = log_degree(self, FOLLOW_IN, node);
        signals[NODE_OUT] = log_degree(self, FOLLOW_OUT, node);
    }
}

/* `columns` is the first candidate's first signal of this walk. */
static void measure_walk(const shortlist *self, const walk_plan *plan, const walk_ends *ends, float *columns,
                         uint32_t width) {
    const size_t last = (size_t)__builtin_popcount(plan->weights) - 1;
    float best = 0;
    for (uint32_t i = 0; i < ends->count; i++) {
        const uint32_t place = self->places[ends->nodes[i]];
        if (place == 0) continue;
        float *signals = columns + (size_t)(place - 1) * width;
        for (int weight = 0, used = 0; weight < WALK_WEIGHTS; weight++)
            if (plan->weights >> weight & 1)
                signals[used++] = logf(1 + ends->sums[i].by[weight] / floors[ends->steps][weight]);
        if (signals[last] > best) best = signals[last];
    }
    for (size_t i = 0; plan->proposes && i < self->count; i++)
        columns[i * width + last + 1] = expf(columns[i * width + last] - best);
}

void shortlist_measure(shortlist *self) {
    const link_kind kind = self->graph->kind;
    const uint32_t width = signal_count(kind);
    memset(self->signals, 0, (size_t)self->count * width * sizeof(float));
    measure_nodes(self, width);
    for (uint32_t i = 0; i < self->count; i++) self->places[self->candidates[i].node] = i + 1;
    for (size_t i = 0, signal = first_walk_signal(kind); i < plans[kind].count; i++) {
        const walk_plan *plan = &plans[kind].walks[i];
        if (plan->weights) measure_walk(self, plan, &self->walks[i], self->signals + signal, width);
        signal += signals_of(plan);
    }
    for (uint32_t i = 0; i < self->count; i++) self->places[self->candidates[i].node] = 0;
}

/* Of at least one event, from the logarithm of the number expected. */
static double log_chance(double log_expected) {
    return log_expected < -30 ? log_expected : log(-expm1(-exp(log_expected)));
}

/* The network's score is the log odds against the link's being to no candidate at all. */
void shortlist_rank(shortlist *self, const link_ranker *ranker) {
    shortlist_measure(self);
    float units[RANKER_UNITS];
    double highest = 0;
    for (uint32_t i = 0; i < self->count; i++) {
        const float *signals = self->signals + (size_t)i * ranker->signals;
        self->candidates[i].score = (double)ranker_score(&ranker->weights, ranker->signals, signals, units);
        if (self->candidates[i].score > highest) highest = self->candidates[i].score;
    }
    double odds = exp(-highest);
    for (uint32_t i = 0; i < self->count; i++)
        odds += (double)expf((float)(self->candidates[i].score - highest));
    const double missing = (link_degree(self->graph, FOLLOW_OUT, self->query) + 0.5) / 9;
    const double shift = log(missing / odds) - highest;
    for (uint32_t i = 0; i < self->count; i++)
        self->candidates[i].score = log_chance(self->candidates[i].score + shift);
}
