#include "placing/placer_fit.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/stage.h"
#include "common/random.h"
#include "data/parents.h"
#include "eval/nearest.h"
#include "links/fit.h"
#include "placing/parent_list.h"

enum { MAX_EXAMPLES = 10000, MIN_FURTHER_EXAMPLES = 30 };

static gembed_status take_texts(const gembed_graph *graph, const gembed_features *features,
                                const gembed_monitor *monitor, term_placer *placer, gembed_error *err) {
    placer->columns = features->matrix.columns;
    const uint32_t width = placer_width(placer);
    placer->texts = allocate_table(graph->names.count, width * sizeof(float));
    if (!placer->texts) return OUT_OF_MEMORY(err, "the features");
    uint32_t named = 0, with_text = 0;
    for (uint32_t row = 0; row < features->names.count; row++) {
        const int64_t term = name_table_find(&graph->names, name_table_name(&features->names, row),
                                             name_table_length(&features->names, row));
        if (term < 0) continue;
        placer_text(placer, matrix_row(&features->matrix, row), placer->texts + term * width);
        named++;
        with_text += is_text(placer->texts + term * width, width);
    }
    if (with_text == 0)
        return FAILURE(
            err, GEMBED_ERROR_INPUT,
            "%s: no term has features; the rows are named like \"%.100s\", and the terms like \"%.100s\"",
            features->label, name_table_name(&features->names, 0), name_table_name(&graph->names, 0));
    if (named < features->names.count)
        monitor_note(monitor, "%s: %" PRIu32 " rows name no term of the hierarchy, and are left out",
                     features->label, features->names.count - named);
    if (with_text < graph->names.count)
        monitor_note(monitor,
                     "warning: %" PRIu32 " of the %" PRIu32
                     " terms have no features, so only their children can suggest them as parents",
                     graph->names.count - with_text, graph->names.count);
    return column_names_copy(&features->columns, &placer->column_names, err);
}

static gembed_status take_parents(const gembed_graph *graph, term_placer *placer, edge_list *edges,
                                  gembed_error *err) {
    gembed_graph *parents = NULL;
    gembed_status status = graph_of_parents(graph, &parents, err);
    if (status == GEMBED_OK && !(placer->edges = allocate(parents->info.edges, sizeof *placer->edges)))
        status = OUT_OF_MEMORY(err, "the parents");
    for (listed_edge edge = {.graph = parents}; status == GEMBED_OK && listed_edge_next(&edge);) {
        placer->edges[placer->edge_count++] = edge.ends;
        status = edge_list_add(edges, edge.ends.source, edge.ends.target, err);
    }
    gembed_graph_free(parents);
    return status;
}

typedef struct {
    taxonomy terms;
    parent_list list;
    ranker_examples examples[PLACER_QUESTIONS];
    uint64_t seed;
    float rows[MAX_EXAMPLE_ROWS * (PLACER_SIGNALS + EXAMPLE_EXTRAS)];
    gembed_status status;
    gembed_error cause;
} example_pass;

static void add_example(example_pass *self, const gembed_neighbours *nearest, uint32_t hidden) {
    const adjacency *parents = &self->terms.graph->arcs;
    const uint32_t term = (uint32_t)nearest->query,
                   links = hidden == EVERY_PARENT ? adjacency_degree(parents, term) : 1;
    parent_list_gather(&self->list, (placing_query){text_of(&self->terms, term), term, hidden}, nearest);
    ranker_examples *examples = &self->examples[self->list.question];
    if (examples->query_count == MAX_EXAMPLES || self->status != GEMBED_OK) return;
    example_query kept = {.links = links, .unlisted = links};
    for (const parent_candidate *each = self->list.candidates;
         each < self->list.candidates + self->list.count; each++)
        example_offer(PLACER_SIGNALS,
                      (example_candidate){each->signals, each->place,
                                          adjacency_has_arc(parents, term, each->term),
                                          scramble(scramble(join_words(term, each->term)) ^ self->seed)},
                      &kept, self->rows);
    self->status = ranker_examples_add(examples, kept, self->rows, &self->cause);
}

static bool is_leaf(const taxonomy *terms, uint32_t term) {
    return adjacency_degree(&terms->children, term) == 0 && adjacency_degree(&terms->graph->arcs, term) > 0;
}

static bool add_examples(void *user, const gembed_neighbours *nearest) {
    example_pass *self = user;
    const adjacency *parents = &self->terms.graph->arcs;
    const uint32_t term = (uint32_t)nearest->query;
    if (is_leaf(&self->terms, term)) add_example(self, nearest, EVERY_PARENT);
    for (uint64_t arc = parents->offsets[term];
         adjacency_degree(parents, term) > 1 && arc < parents->offsets[term + 1]; arc++)
        add_example(self, nearest, parents->targets[arc]);
    return self->status == GEMBED_OK;
}

/* Leaves, and terms of several parents. */
static size_t choose_queries(const taxonomy *terms, uint64_t seed, uint64_t *queries) {
    const shuffle order = shuffle_of(terms->count);
    size_t count = 0, leaves = 0, edges = 0;
    for (uint32_t place = 0; place < terms->count; place++) {
        const uint32_t term = (uint32_t)shuffle_at(order, seed, place),
                       parents = adjacency_degree(&terms->graph->arcs, term);
        const bool wanted =
            (is_leaf(terms, term) && leaves < MAX_EXAMPLES) || (parents > 1 && edges < MAX_EXAMPLES);
        if (!wanted || !is_text(text_of(terms, term), terms->width)) continue;
        queries[count++] = term;
        leaves += is_leaf(terms, term);
        edges += parents > 1 ? parents : 0;
    }
    return count;
}

static gembed_status list_examples(example_pass *self, const gembed_train_options *run,
                                   const gembed_monitor *monitor, gembed_error *err) {
    uint64_t *queries = allocate(self->terms.count, sizeof *queries);
    gembed_status status = queries && parent_list_open(&self->list, &self->terms)
                               ? GEMBED_OK
                               : OUT_OF_MEMORY(err, "the examples");
    const size_t count = status == GEMBED_OK ? choose_queries(&self->terms, self->seed, queries) : 0;
    const gembed_model texts =
        texts_as_model(&self->terms.graph->names, self->terms.texts, self->terms.width);
    gembed_search_options options;
    gembed_search_options_init(&options, sizeof options);
    options.k = NEAREST_TEXTS;
    options.device = run->device;
    options.threads = run->threads;
    stage within = stage_begin(monitor, "listing examples", 0);
    const gembed_monitor relay = stage_monitor(&within);
    if (count > 0)
        status = nearest_by_distance(&texts, queries, count, &options, &relay, add_examples, self, err);
    free(queries);
    if (self->status != GEMBED_OK) return FAILURE(err, self->status, "%s", self->cause.message);
    if (status != GEMBED_OK || self->examples[FIRST_PARENT].query_count > 0) return status;
    return FAILURE(err, GEMBED_ERROR_INPUT,
                   "no leaf of the hierarchy has features, so there is nothing to learn placing from");
}

gembed_status placer_fit(const gembed_graph *graph, const gembed_features *features,
                         const gembed_train_options *run, const gembed_monitor *monitor, term_placer **placer,
                         gembed_error *err) {
    term_placer *made = *placer = allocate_zeroed(1, sizeof *made);
    example_pass *self = made ? allocate_zeroed(1, sizeof *self) : NULL;
    if (!self) return OUT_OF_MEMORY(err, "the placer");
    self->seed = scramble(run->seed + GOLDEN_STRIDE);
    for (placer_question question = FIRST_PARENT; question < PLACER_QUESTIONS; question++) {
        self->examples[question].signals = PLACER_SIGNALS;
        parent_priors(self->examples[question].priors);
    }
    edge_list edges = {0};
    gembed_status status = take_texts(graph, features, monitor, made, err);
    if (status == GEMBED_OK) status = take_parents(graph, made, &edges, err);
    if (status == GEMBED_OK) status = taxonomy_open(&self->terms, &graph->names, made, &edges, err);
    if (status == GEMBED_OK) status = list_examples(self, run, monitor, err);
    if (status == GEMBED_OK)
        status =
            ranker_fit(&self->examples[FIRST_PARENT], run->seed, monitor, &made->rankers[FIRST_PARENT], err);
    made->rankers[FURTHER_PARENT] = made->rankers[FIRST_PARENT];
    if (status == GEMBED_OK && self->examples[FURTHER_PARENT].query_count >= MIN_FURTHER_EXAMPLES)
        status = ranker_fit(&self->examples[FURTHER_PARENT], run->seed, monitor,
                            &made->rankers[FURTHER_PARENT], err);
    edge_list_free(&edges);
    ranker_examples_free(&self->examples[FIRST_PARENT]);
    ranker_examples_free(&self->examples[FURTHER_PARENT]);
    parent_list_close(&self->list);
    taxonomy_close(&self->terms);
    free(self);
    return status;
}
