#include "links/examples.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "common/random.h"
#include "common/samplers.h"
#include "links/queries.h"

enum { BLOCK = 512 };

typedef struct {
    ranker_examples *set;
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
    const uint32_t signals = self->set->signals;
    shortlist_gather(list, query, nearest);
    shortlist_measure(list);
    const uint32_t links = count_links(list->graph, self->hidden, query);
    example_query kept = {.links = links, .unlisted = links};
    float *rows = self->block_rows + (index - first) * MAX_EXAMPLE_ROWS * self->width;
    for (uint32_t i = 0; i < list->count; i++) {
        const shortlisted *each = &list->candidates[i];
        const example_candidate offered = {list->signals + (size_t)i * signals, each->place,
                                           adjacency_has_arc(self->hidden, query, each->node),
                                           scramble(scramble(join_words(query, each->node)) ^ self->seed)};
        if (is_linked(list->graph, each->node)) example_offer(signals, offered, &kept, rows);
    }
    self->block_queries[index - first] = kept;
}

static gembed_status keep_block(void *user, size_t first, uint32_t count, gembed_error *err) {
    const example_pass *self = user;
    gembed_status status = GEMBED_OK;
    (void)first;
    for (size_t i = 0; status == GEMBED_OK && i < count; i++)
        status = ranker_examples_add(self->set, self->block_queries[i],
                                     self->block_rows + i * MAX_EXAMPLE_ROWS * self->width, err);
    return status;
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

gembed_status link_examples_add(ranker_examples *set, candidate_rule rule, const gembed_model *model,
                                const gembed_graph *known, const gembed_graph *hidden, size_t max_queries,
                                const gembed_train_options *run, const gembed_monitor *monitor,
                                gembed_error *err) {
    set->signals = signal_count(link_kind_of(model));
    signal_priors(link_kind_of(model), set->priors);
    const size_t width = set->signals + EXAMPLE_EXTRAS;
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
        status = device_for_links(model, run->device, run->threads, rule.nearest ? (double)count : 0, NULL,
                                  &on, err);
    if (status == GEMBED_OK)
        status = query_pass_run(&(query_pass){"listing examples", &graph, rule, &on, queries, count, BLOCK,
                                              sample_candidates, keep_block, &self},
                                monitor, err);
    link_graph_close(&graph);
    free(queries);
    free(self.block_rows);
    return status;
}
