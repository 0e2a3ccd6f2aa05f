#include "links/ranker_examples.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "common/random.h"

/* A candidate past the sure places is kept with a chance that falls as the inverse of its place. */
enum { SURE_PLACES = 12, HALF_WEIGHT_PLACE = 3 };

void example_offer(uint32_t signals, example_candidate offered, example_query *query, float *rows) {
    const float stands_for =
        offered.is_link || offered.place < SURE_PLACES ? 1 : (float)offered.place / SURE_PLACES;
    if (query->rows == MAX_EXAMPLE_ROWS || random_fraction((uint32_t)offered.random) * stands_for >= 1)
        return;
    float *row = rows + (size_t)query->rows++ * (signals + EXAMPLE_EXTRAS);
    const float weight = 1 / (1 + (float)offered.place / HALF_WEIGHT_PLACE);
    memcpy(row, offered.signals, signals * sizeof *row);
    row[signals + EXAMPLE_AS_LINK] = offered.is_link ? weight : 0;
    row[signals + EXAMPLE_AS_RIVAL] = stands_for * weight;
    query->unlisted -= offered.is_link;
}

gembed_status ranker_examples_add(ranker_examples *set, example_query query, const float *rows,
                                  gembed_error *err) {
    const size_t width = set->signals + EXAMPLE_EXTRAS;
    if (set->query_count == set->query_room) {
        example_query *queries = reallocate(set->queries, 2 * set->query_room + 256, sizeof *queries);
        if (!queries) return OUT_OF_MEMORY(err, "the ranker's examples");
        set->queries = queries;
        set->query_room = 2 * set->query_room + 256;
    }
    if (set->row_count + MAX_EXAMPLE_ROWS > set->row_room) {
        float *grown = reallocate(set->rows, 2 * set->row_room + 8192, width * sizeof *grown);
        if (!grown) return OUT_OF_MEMORY(err, "the ranker's examples");
        set->rows = grown;
        set->row_room = 2 * set->row_room + 8192;
    }
    query.first_row = set->row_count;
    set->queries[set->query_count++] = query;
    memcpy(set->rows + set->row_count * width, rows, query.rows * width * sizeof *rows);
    set->row_count += query.rows;
    return GEMBED_OK;
}

void ranker_examples_free(ranker_examples *set) {
    free(set->queries);
    free(set->rows);
}
