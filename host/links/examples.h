/* What a ranker learns from: queries' candidates, among which are links that the vectors and the signals have
 * not seen. */
#ifndef GEMBED_LINKS_EXAMPLES_H
#define GEMBED_LINKS_EXAMPLES_H

#include "links/link_graph.h"

/* A row has the signals and then these. Unlikely candidates are sampled, and stand for several. */
enum { EXAMPLE_IS_LINK, EXAMPLE_STANDS_FOR, EXAMPLE_EXTRAS };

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
} example_set;

/* Adds up to `max_queries` of those that have an edge in `hidden`. Both graphs have the model's node numbers.
 */
gembed_status example_set_add(example_set *set, const gembed_model *model, const gembed_graph *known,
                              const gembed_graph *hidden, size_t max_queries, const gembed_train_options *run,
                              const gembed_monitor *monitor, gembed_error *err);

void example_set_free(example_set *set);

#endif
