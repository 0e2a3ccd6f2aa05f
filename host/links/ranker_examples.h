/* What a ranker learns from: queries' candidates, among which are links that its signals have not seen. */
#ifndef GEMBED_LINKS_RANKER_EXAMPLES_H
#define GEMBED_LINKS_RANKER_EXAMPLES_H

#include "model/ranker.h"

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

/* Set the signals and the priors, and zero the rest. */
typedef struct {
    uint32_t signals;
    float priors[MAX_SIGNALS]; /* weights for the standardised signals, that a fit is pulled toward */
    example_query *queries;
    float *rows;
    size_t query_count, row_count, query_room, row_room;
} ranker_examples;

typedef struct {
    const float *signals;
    uint32_t place; /* its best in any of the lists that proposed it, from 0 */
    bool is_link;
    uint64_t random;
} example_candidate;

/* May add it to a query's rows, which have room for MAX_EXAMPLE_ROWS. A query starts with every link
 * unlisted. */
void example_offer(uint32_t signals, example_candidate offered, example_query *query, float *rows);

gembed_status ranker_examples_add(ranker_examples *set, example_query query, const float *rows,
                                  gembed_error *err);

void ranker_examples_free(ranker_examples *set);

#endif
