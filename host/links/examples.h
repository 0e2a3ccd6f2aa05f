/* What a ranker learns from: queries' candidates, among which are links that the vectors and the signals have
 * not seen. */
#ifndef GEMBED_LINKS_EXAMPLES_H
#define GEMBED_LINKS_EXAMPLES_H

#include "links/link_graph.h"

/* A row has the signals and then these: its weight if it is a link, and its weight among the alternatives.
 * The head of a list counts most, or the many links far down would decide its order. Since both weights fall
 * alike, the fitted odds stay true. Unlikely candidates are sampled, and stand for several. */
enum { EXAMPLE_AS_LINK, EXAMPLE_AS_RIVAL, EXAMPLE_EXTRAS };
#define UNLISTED_WEIGHT 0.003f

enum { MAX_EXAMPLE_ROWS = 192 };

typedef struct {
    uint64_t first_row;
    uint32_t rows;
    uint32_t links;    /* all of the query's */
    uint32_t unlisted; /* those that are no candidate */
} example_query;

/* Set the kind and the rule, and zero the rest. */
typedef struct {
    link_kind kind;
    candidate_rule rule;
    example_query *queries;
    float *rows;
    size_t query_count, row_count;
} link_examples;

/* Adds up to `max_queries` of those that have an edge in `hidden`. Both graphs have the model's node
 * numbers. */
gembed_status link_examples_add(link_examples *set, const gembed_model *model, const gembed_graph *known,
                                const gembed_graph *hidden, size_t max_queries,
                                const gembed_train_options *run, const gembed_monitor *monitor,
                                gembed_error *err);

void link_examples_free(link_examples *set);

#endif
