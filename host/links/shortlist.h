/* A query's candidates, and the signals that a ranker scores them by. Saved rankers depend on every detail,
 * and docs/reference/links.md lists them. */
#ifndef GEMBED_LINKS_SHORTLIST_H
#define GEMBED_LINKS_SHORTLIST_H

#include "links/link_graph.h"
#include "links/walks.h"

enum { MAX_WALKS = 12, MAX_CANDIDATES = 1024 };

/* On a graph too large to search, this many are popular nodes, so that a usual list never runs short. */
enum { MIN_UNSEARCHED_CANDIDATES = 100 };

typedef struct {
    uint32_t node;
    uint32_t place;   /* its best in any of the lists that proposed it, from 0 */
    double closeness; /* by the vectors */
    double score;
} shortlisted;

/* One thread's. A zeroed one is safe to close. */
typedef struct {
    const link_graph *graph;
    candidate_rule rule;
    uint32_t query, count;
    shortlisted *candidates;
    float *signals;   /* a row for each candidate */
    uint32_t *places; /* a 0 for each node, between calls */
    walk_ends walks[MAX_WALKS];
} shortlist;

/* The rule that suits a graph of this size. */
candidate_rule candidate_rule_for(uint64_t nodes, uint64_t edges);

uint32_t signal_count(link_kind kind);

/* Weights for the standardised signals that rank tolerably on any graph, and that a fit is pulled toward. */
void signal_priors(link_kind kind, float priors[MAX_SIGNALS]);

/* False if memory runs out. */
bool shortlist_open(shortlist *self, const link_graph *graph, candidate_rule rule);
void shortlist_close(shortlist *self);

/* Finds the candidates, which it scores by their closeness. `nearest` are the rule's. */
void shortlist_gather(shortlist *self, uint32_t query, node_span nearest);

void shortlist_measure(shortlist *self);

/* Measures them, and scores each by the logarithm of its chance to be a missing link, if a tenth of all
 * are. */
void shortlist_rank(shortlist *self, const link_ranker *ranker);

/* It falls as the dissimilarity grows. */
double closeness_of(const gembed_model *model, uint32_t source, uint32_t target);

#endif
