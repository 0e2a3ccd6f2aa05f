#include "links/examples.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "common/random.h"
#include "common/samplers.h"
#include "links/queries.h"

/* A candidate past this place is kept with a chance that falls as the inverse of its place. */
enum { SURE_PLACES = 12 };
enum { HALF_WEIGHT_PLACE = 3, BLOCK = 512 };

typedef struct {
    link_examples *set;
    const adjacency *hidden;
    const uint64_t *queries;
    uint64_t seed;
    size_t width;
    example_query block_queries[BLOCK];
    float *block_rows;
} example_pass;

/* A node with no edge is in the graph only because one was hidden, which would give it away. */
static bool is_linked(const link_graph *graph, uint32_t node) {
    return link_degree(graph, FOLLOW_BOTH, node) > 0;
}

static uint32_t count_links(const link_graph *graph, const adjacency *hidden, uint32_t query) {
    uint32_t count = 0;
    for (uint64_t arc = hidden->offsets[query]; arc < hidden->offsets[query + 1]; arc++)
        count += is_linked(graph, hidden->targets[arc]);
    return count;
}

static void sample_candidates(void *user, shortlist *list, size_t first, size_t index, node_span nearest) {
    example_pass *self = user;
    const uint32_t query = (uint32_t)self->queries[index];
    const size_t signals = self->width - EXAMPLE_EXTRAS;
    shortlist_gather(list, query, nearest);
    shortlist_measure(list);
    const uint32_t links = count_links(list->graph, self->hidden, query);
    example_query kept = {.links = links, .unlisted = links};
    float *row = self->block_rows + (index - first) * MAX_EXAMPLE_ROWS * self->width;
    for (uint32_t i = 0; i < list->count && kept.rows < MAX_EXAMPLE_ROWS; i++) {
        const shortlisted *each = &list->candidates[i];
        const bool is_link = adjacency_has_arc(self->hidden, query, each->node);
        const float stands_for = is_link || each->place < SURE_PLACES ? 1 : (float)each->place / SURE_PLACES;
        const float draw =
            random_fraction((uint32_t)scramble(scramble(join_words(query, each->node)) ^ self->seed));
        if (draw * stands_for >= 1 || !is_linked(list->graph, each->node)) continue;
        memcpy(row, list->signals + i * signals, signals * sizeof *row);
        const float weight = 1 / (1 + (float)each->place / HALF_WEIGHT_PLACE);
        row[signals + EXAMPLE_AS_LINK] = is_link ? weight : 0;
        row[signals + EXAMPLE_AS_RIVAL] = stands_for * weight;
        row += self->width;
        kept.rows++;
        kept.unlisted -= is_link;
    }
    self->block_queries[index - first] = kept;
}

static gembed_status keep_block(void *user, size_t first, uint32_t count, gembed_error *err) {
    const example_pass *self = user;
    link_examples *set = self->set;
    const size_t row_bytes = self->width * sizeof(float);
    size_t rows = set->row_count;
    (void)first;
    for (uint32_t i = 0; i < count; i++) rows += self->block_queries[i].rows;
    example_query *queries = reallocate(set->queries, set->query_count + count, sizeof *queries);
    if (queries) set->queries = queries;
    float *grown = queries ? reallocate(set->rows, rows, row_bytes) : NULL;
    if (!grown) return OUT_OF_MEMORY(err, "the ranker's examples");
    set->rows = grown;
    for (size_t i = 0; i < count; i++) {
        example_query *added = &queries[set->query_count++];
        *added = self->block_queries[i];
        added->first_row = set->row_count;
        memcpy(grown + set->row_count * self->width, self->block_rows + i * MAX_EXAMPLE_ROWS * self->width,
               added->rows * row_bytes);
        set->row_count += added->rows;
    }
    return GEMBED_OK;
}

static size_t choose_queries(const link_graph *graph, const adjacency *hidden, uint64_t seed, size_t max,
                             uint64_t *queries) {
    const shuffle order = shuffle_of(hidden->node_count);
    size_t count = 0;
    for (uint32_t place = 0; place < hidden->node_count && count < max; place++) {
        const uint32_t node = (uint32_t)shuffle_at(order, seed, place);
        if (graph->kind == LINKS_BIPARTITE && side_of_node(&graph->model->names, node) != SIDE_LEFT) continue;
        if (is_linked(graph, node) && count_links(graph, hidden, node) > 0) queries[count++] = node;
    }
    return count;
}

gembed_status link_examples_add(link_examples *set, const gembed_model *model, const gembed_graph *known,
                                const gembed_graph *hidden, size_t max_queries,
                                const gembed_train_options *run, const gembed_monitor *monitor,
                                gembed_error *err) {
    const size_t width = signal_count(set->kind) + EXAMPLE_EXTRAS;
    uint64_t *queries = allocate(max_queries, sizeof *queries);
    example_pass self = {
        set,     &hidden->arcs,
        queries, scramble(run->seed + set->query_count + GOLDEN_STRIDE),
        width,   .block_rows = allocate((size_t)BLOCK * MAX_EXAMPLE_ROWS, width * sizeof(float))};
    link_graph graph = {0};
    device on;
    gembed_status status =
        queries && self.block_rows ? GEMBED_OK : OUT_OF_MEMORY(err, "the ranker's examples");
    if (status == GEMBED_OK) status = link_graph_open(model, NULL, known, run->threads, &graph, err);
    const size_t count =
        status == GEMBED_OK ? choose_queries(&graph, self.hidden, self.seed, max_queries, queries) : 0;
    if (status == GEMBED_OK)
        status = device_for_links(model, run->device, run->threads, set->rule.nearest ? (double)count : 0,
                                  NULL, &on, err);
    if (status == GEMBED_OK)
        status = query_pass_run(&(query_pass){"listing examples", &graph, set->rule, &on, queries, count,
                                              BLOCK, sample_candidates, keep_block, &self},
                                monitor, err);
    link_graph_close(&graph);
    free(queries);
    free(self.block_rows);
    return status;
}

void link_examples_free(link_examples *set) {
    free(set->queries);
    free(set->rows);
}
