/* Random choices follow the names and not the nodes' numbers, so the order of the lines plays no part. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "base/error.h"
#include "base/memory_limit.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "common/random.h"
#include "data/closure.h"
#include "data/graph.h"
#include "data/hierarchy.h"
#include "data/names.h"
#include "data/parents.h"
#include "gembed/split.h"

/* Edges are sorted a slice of the keys at a time, so a small fraction needs little time and memory. */
enum { SLICE_BITS = 4, SLICES = 1 << SLICE_BITS };

typedef struct {
    const gembed_graph *graph;
    uint64_t key;
    bool uniform;
    uint32_t *by_name;
    uint64_t *degrees;      /* in and out together */
    uint64_t *sizes;        /* of the relations, if there are any */
    uint8_t *held_out;      /* a bit for each edge */
    uint64_t wanted, taken; /* edges or nodes */
} splitter;

typedef struct {
    uint64_t key;
    uint64_t number;
    edge_ends ends;
    uint32_t relation;
} candidate;

static uint64_t share_of(uint64_t count, double fraction) {
    return (uint64_t)fmax(1, round(fraction * (double)count));
}

/* The same for all the edges between two nodes if they go together, and for no other, since scramble is a
 * bijection. The ranks of the relations follow those of the nodes. */
static uint64_t edge_key(const splitter *self, const uint32_t *ranks, const listed_edge *edge) {
    const uint32_t a = ranks[edge->ends.source], b = ranks[edge->ends.target];
    const uint64_t kind = self->uniform && self->sizes ? ranks[self->graph->names.count + edge->relation] : 0;
    const bool apart = self->uniform && self->graph->info.directed;
    return scramble(scramble(a < b || apart ? join_words(a, b) : join_words(b, a)) ^
                    (self->key + kind * GOLDEN_STRIDE));
}

static int compare_keys(const void *first, const void *second) {
    const candidate *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

/* Returns how many edges the slice has. `candidates` may be NULL. */
static uint64_t list_slice(const splitter *self, const uint32_t *ranks, uint64_t slice,
                           candidate *candidates) {
    uint64_t count = 0;
    for (listed_edge edge = {.graph = self->graph}; listed_edge_next(&edge);) {
        const uint64_t key = edge_key(self, ranks, &edge);
        if (key >> (64 - SLICE_BITS) != slice) continue;
        if (candidates) candidates[count] = (candidate){key, edge.number, edge.ends, edge.relation};
        count++;
    }
    return count;
}

/* Returns whether both ends, and the relation, still have an edge. */
static bool count_edge(const splitter *self, edge_ends ends, uint32_t relation, int64_t change) {
    self->degrees[ends.source] += (uint64_t)change;
    self->degrees[ends.target] += (uint64_t)change;
    if (self->sizes) self->sizes[relation] += (uint64_t)change;
    return self->degrees[ends.source] && self->degrees[ends.target] &&
           (!self->sizes || self->sizes[relation]);
}

/* No model could rank a triple whose node or relation it lacks, so even a uniform split keeps those. */
static void take_candidates(splitter *self, const candidate *candidates, uint64_t count) {
    for (const candidate *first = candidates, *end = first;
         first < candidates + count && self->taken < self->wanted; first = end) {
        bool keeps_all = true;
        for (; end < candidates + count && end->key == first->key; end++)
            keeps_all &= count_edge(self, end->ends, end->relation, -1);
        const bool taken = keeps_all || (self->uniform && !self->sizes);
        for (const candidate *edge = first; edge < end; edge++) {
            if (!taken) count_edge(self, edge->ends, edge->relation, 1);
            bit_set_if(self->held_out, edge->number, taken);
            self->taken += taken;
        }
    }
}

static gembed_status take_slice(splitter *self, const uint32_t *ranks, uint64_t slice, gembed_error *err) {
    const uint64_t count = list_slice(self, ranks, slice, NULL);
    candidate *candidates = allocate(count, sizeof *candidates);
    if (!candidates) return OUT_OF_MEMORY(err, "the split");
    list_slice(self, ranks, slice, candidates);
    qsort(candidates, count, sizeof *candidates, compare_keys);
    take_candidates(self, candidates, count);
    free(candidates);
    return GEMBED_OK;
}

/* False if memory runs out. */
static bool rank_relations(const gembed_graph *graph, uint32_t *ranks) {
    if (!graph->info.relations) return true;
    uint32_t *by_name = nodes_by_name(&graph->triples.relations);
    if (!by_name) return false;
    for (uint32_t place = 0; place < graph->info.relations; place++) ranks[by_name[place]] = place;
    free(by_name);
    return true;
}

static gembed_status hold_out_edges(splitter *self, const gembed_monitor *monitor, gembed_error *err) {
    const uint32_t node_count = self->graph->names.count;
    uint32_t *ranks = allocate(node_count + self->graph->info.relations, sizeof *ranks);
    if (!ranks || !rank_relations(self->graph, ranks + node_count)) {
        free(ranks);
        return OUT_OF_MEMORY(err, "the split");
    }
    for (uint32_t place = 0, rank = 0; place < node_count; place++) {
        ranks[self->by_name[place]] = rank;
        rank += self->degrees[self->by_name[place]] > 0;
    }
    const double started = clock_seconds();
    gembed_status status = GEMBED_OK;
    for (uint64_t slice = 0; status == GEMBED_OK && slice < SLICES && self->taken < self->wanted; slice++) {
        const gembed_progress progress = {
            "splitting", "edges", self->taken, self->wanted, clock_seconds() - started, NAN};
        status = monitor_progress(monitor, &progress, err);
        if (status == GEMBED_OK) status = take_slice(self, ranks, slice, err);
    }
    free(ranks);
    if (status != GEMBED_OK || self->taken >= self->wanted) return status;
    if (self->taken == 0)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "no edge can be held out, because each is some node's only one%s",
                       self->sizes ? ", or some relation's" : "; try --by node");
    monitor_note(monitor,
                 "warning: only %" PRIu64 " of the %" PRIu64
                 " edges asked for are held out, because each of the "
                 "others is some node's last one%s",
                 self->taken, self->wanted, self->sizes ? ", or some relation's" : "");
    return GEMBED_OK;
}

static bool qualifies(const splitter *self, gembed_split_unit by, uint32_t node) {
    const uint32_t parents = adjacency_degree(&self->graph->arcs, node);
    if (by == GEMBED_SPLIT_BY_LEAF) return parents > 0 && parents == self->degrees[node];
    return by == GEMBED_SPLIT_BY_EXTRA_PARENT ? parents > 1 : self->degrees[node] > 0;
}

/* The same one, whatever the order of the lines. */
static uint64_t arc_to_extra_parent(const splitter *self, uint32_t node) {
    const name_table *names = &self->graph->names;
    const adjacency *arcs = &self->graph->arcs;
    const uint32_t own = checksum_add(0, name_table_name(names, node), name_table_length(names, node));
    uint64_t chosen = 0, highest = 0;
    for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++) {
        const uint32_t parent = checksum_add(0, name_table_name(names, arcs->targets[arc]),
                                             name_table_length(names, arcs->targets[arc]));
        const uint64_t key = scramble(scramble(join_words(own, parent)) ^ self->key);
        if (key < highest) continue;
        highest = key;
        chosen = arc;
    }
    return chosen;
}

/* Returns how many nodes qualify. A held-out node's degree becomes 0. */
static uint32_t hold_out_nodes(splitter *self, const gembed_split_options *options) {
    uint32_t count = 0;
    for (uint32_t place = 0; place < self->graph->names.count; place++)
        if (qualifies(self, options->by, self->by_name[place])) self->by_name[count++] = self->by_name[place];
    if (count == 0) return 0;
    shuffle_nodes(self->by_name, count, self->key);
    for (self->wanted = share_of(count, options->fraction); self->taken < self->wanted; self->taken++) {
        const uint32_t node = self->by_name[self->taken];
        if (options->by == GEMBED_SPLIT_BY_EXTRA_PARENT)
            bit_set_if(self->held_out, arc_to_extra_parent(self, node), true);
        else
            self->degrees[node] = 0;
    }
    for (listed_edge edge = {.graph = self->graph}; listed_edge_next(&edge);)
        bit_set_if(self->held_out, edge.number,
                   self->degrees[edge.ends.source] == 0 || self->degrees[edge.ends.target] == 0);
    return count;
}

/* A hierarchy that is too small or too deep to be plainly one still has a root, and one parent for most
 * nodes. */
static bool has_single_parents(const gembed_graph *graph) {
    uint64_t with_one = 0, with_none = 0;
    for (uint32_t node = 0; graph->info.directed && !graph->info.bipartite && node < graph->names.count;
         node++) {
        with_one += adjacency_degree(&graph->arcs, node) == 1;
        with_none += adjacency_degree(&graph->arcs, node) == 0;
    }
    return with_none > graph->info.isolated_nodes && 2 * with_one > graph->names.count - with_none &&
           graph->info.edges < 2 * (uint64_t)graph->names.count;
}

/* Nodes that have children left, and had a parent, are cut off from the root with all below them. */
static gembed_status count_orphans(const gembed_graph *graph, const gembed_graph *train,
                                   const gembed_monitor *monitor, uint64_t *count, gembed_error *err) {
    enum { HAD_PARENT = 1, HAS_CHILD = 2, HAS_PARENT = 4 };
    if (graph->info.relations) return GEMBED_OK;
    const hierarchy_reading way = hierarchy_reading_of(graph, NULL);
    if (way == NO_HIERARCHY && !has_single_parents(graph)) return GEMBED_OK;
    uint8_t *roles = allocate_zeroed(graph->names.count, 1);
    if (!roles) return OUT_OF_MEMORY(err, "the split");
    const bool turned = way == SOURCE_IS_PARENT;
    for (listed_edge edge = {.graph = graph}; listed_edge_next(&edge);)
        roles[turned ? edge.ends.target : edge.ends.source] |= HAD_PARENT;
    for (listed_edge edge = {.graph = train}; listed_edge_next(&edge);) {
        roles[edge.ends.source] |= turned ? HAS_CHILD : HAS_PARENT;
        roles[edge.ends.target] |= turned ? HAS_PARENT : HAS_CHILD;
    }
    for (uint32_t node = 0; node < graph->names.count; node++)
        *count += roles[node] == (HAD_PARENT | HAS_CHILD);
    free(roles);
    if (*count > 0)
        monitor_note(
            monitor,
            "warning: this split cuts the hierarchy apart: %" PRIu64
            " nodes with children have lost every parent; --by leaf and --by extra-parent keep it whole",
            *count);
    return GEMBED_OK;
}

static gembed_status splitter_open(splitter *self, uint64_t seed, gembed_error *err) {
    const gembed_graph *graph = self->graph;
    if (graph->info.edges == 0) return FAILURE(err, GEMBED_ERROR_INPUT, "there is no edge to split");
    const random_block random = philox(seed, STREAM_SPLIT, 0, 0);
    self->key = join_words(random.word[0], random.word[1]);
    self->by_name = nodes_by_name(&graph->names);
    self->degrees = allocate_zeroed(graph->names.count, sizeof *self->degrees);
    self->held_out = allocate_bits(graph->info.edges);
    if (!self->by_name || !self->degrees || !self->held_out) return OUT_OF_MEMORY(err, "the split");
    if (graph->info.relations && !(self->sizes = allocate_zeroed(graph->info.relations, sizeof *self->sizes)))
        return OUT_OF_MEMORY(err, "the split");
    for (listed_edge edge = {.graph = graph}; listed_edge_next(&edge);)
        count_edge(self, edge.ends, edge.relation, 1);
    return GEMBED_OK;
}

static gembed_status build_side(const splitter *self, bool held_out, gembed_graph **side, gembed_error *err) {
    const gembed_status status = graph_of_marked(self->graph, self->held_out, held_out, side, err);
    if (status != GEMBED_OK || (*side)->info.edges > 0) return status;
    return FAILURE(err, GEMBED_ERROR_INPUT, "%s, so none is left to train on; lower --fraction%s",
                   self->uniform ? "every edge would be held out" : "every edge touches a held-out node",
                   self->uniform ? "" : " or try another --seed");
}

const char *gembed_split_unit_name(int32_t unit) {
    static const char *const names[] = {"edge", "node", "leaf", "extra-parent"};
    return (size_t)unit < sizeof names / sizeof *names ? names[unit] : NULL;
}

void gembed_split_options_init(gembed_split_options *options, size_t size) {
    sized_init(options, size, &(gembed_split_options){.struct_size = sizeof *options, .fraction = 0.1});
}

static gembed_status import_options(gembed_split_options *ours, const gembed_split_options *theirs,
                                    gembed_error *err) {
    gembed_split_options_init(ours, sizeof *ours);
    gembed_status status = sized_import(ours, theirs, err);
    if (status != GEMBED_OK) return status;
    if (!gembed_split_unit_name((int32_t)ours->by))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--by must be edge, node, leaf or extra-parent");
    if (ours->uniform && ours->by != GEMBED_SPLIT_BY_EDGE)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--uniform holds out edges, so it contradicts --by %s",
                       gembed_split_unit_name((int32_t)ours->by));
    if (!(ours->fraction > 0 && ours->fraction < 1))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--fraction must be above 0 and below 1");
    return GEMBED_OK;
}

gembed_status gembed_split_options_check(const gembed_split_options *options, gembed_error *err) {
    gembed_split_options ours;
    return import_options(&ours, options, err);
}

static gembed_status split_graph(splitter *self, const gembed_split_options *options,
                                 const gembed_monitor *monitor, gembed_graph **train, gembed_graph **test,
                                 gembed_split_report *report, gembed_error *err) {
    const gembed_graph_info *info = &self->graph->info;
    const bool by_edge = options->by == GEMBED_SPLIT_BY_EDGE,
               by_node = !by_edge && options->by != GEMBED_SPLIT_BY_EXTRA_PARENT;
    const uint64_t joined = info->nodes - info->isolated_nodes,
                   units = by_edge ? info->edges : hold_out_nodes(self, options);
    if (units == 0)
        return FAILURE(err, GEMBED_ERROR_INPUT, "no node %s, so none can be held out",
                       by_node ? "is a leaf" : "has a second parent");
    self->uniform = options->uniform;
    self->wanted = share_of(units, options->fraction);
    gembed_status status = by_edge ? hold_out_edges(self, monitor, err) : GEMBED_OK;
    if (status == GEMBED_OK) status = build_side(self, false, train, err);
    if (status == GEMBED_OK) status = build_side(self, true, test, err);
    if (status != GEMBED_OK) return status;
    gembed_split_report result = {.struct_size = sizeof result,
                                  .train_edges = (*train)->info.edges,
                                  .test_edges = (*test)->info.edges,
                                  .train_nodes = info->nodes - (*train)->info.isolated_nodes,
                                  .held_out_nodes = by_node ? self->taken : 0,
                                  .fraction = (double)self->taken / (double)units};
    result.stranded_nodes = joined - result.train_nodes - result.held_out_nodes;
    status = count_orphans(self->graph, *train, monitor, &result.orphaned_nodes, err);
    sized_export(report, &result);
    return status;
}

/* An edge that the others imply would be no test, so those are found in the closure and left out. */
static gembed_status direct_edges(const gembed_graph *graph, gembed_split_unit by,
                                  const gembed_monitor *monitor, gembed_graph **parents, gembed_error *err) {
    if (!graph->info.directed)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--by %s needs directed edges, from child to parent",
                       gembed_split_unit_name((int32_t)by));
    if (hierarchy_reading_of(graph, NULL) == SOURCE_IS_PARENT) warn_of_unread_hierarchy(graph, monitor);
    gembed_graph *closure = NULL;
    gembed_status status = graph_of_parents(graph, &closure, err);
    if (status == GEMBED_OK) status = graph_close(closure, memory_limit(), NULL, err);
    for (listed_edge edge = {.graph = closure}; status == GEMBED_OK && listed_edge_next(&edge);)
        if (adjacency_has_arc(&closure->arcs, edge.ends.target, edge.ends.source))
            status =
                FAILURE(err, GEMBED_ERROR_INPUT,
                        "--by %s needs a hierarchy with no cycle, and \"%.100s\" and \"%.100s\" are each "
                        "other's ancestors",
                        gembed_split_unit_name((int32_t)by), name_table_name(&graph->names, edge.ends.source),
                        name_table_name(&graph->names, edge.ends.target));
    if (status == GEMBED_OK) status = graph_of_parents(closure, parents, err);
    gembed_graph_free(closure);
    if (status != GEMBED_OK) return status;
    const uint64_t listed = graph->info.edges - graph->info.closure_edges_added;
    if ((*parents)->info.edges < listed)
        monitor_note(monitor,
                     "%" PRIu64 " edges follow from the others, and are in neither file; train with "
                     "--closure or --task hierarchy",
                     listed - (*parents)->info.edges);
    return GEMBED_OK;
}

gembed_status gembed_split(const gembed_graph *graph, const gembed_split_options *options,
                           const gembed_monitor *monitor, gembed_graph **train, gembed_graph **test,
                           gembed_split_report *report, gembed_error *err) {
    *train = *test = NULL;
    gembed_split_options ours;
    splitter self = {.graph = graph};
    gembed_status status = import_options(&ours, options, err);
    if (status == GEMBED_OK && graph->info.relations && ours.by != GEMBED_SPLIT_BY_EDGE)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--by %s does not work with --relations",
                       gembed_split_unit_name((int32_t)ours.by));
    gembed_graph *parents = NULL;
    if (status == GEMBED_OK && ours.by >= GEMBED_SPLIT_BY_LEAF) {
        status = direct_edges(graph, ours.by, monitor, &parents, err);
        self.graph = parents;
    }
    if (status == GEMBED_OK) status = splitter_open(&self, ours.seed, err);
    if (status == GEMBED_OK) status = split_graph(&self, &ours, monitor, train, test, report, err);
    free(self.by_name);
    free(self.degrees);
    free(self.sizes);
    free(self.held_out);
    gembed_graph_free(parents);
    if (status == GEMBED_OK) return GEMBED_OK;
    gembed_graph_free(*train);
    gembed_graph_free(*test);
    *train = *test = NULL;
    return status;
}
