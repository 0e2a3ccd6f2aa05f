/* Having no cycle tells nothing: any graph that lists its lower node first has none. What marks a hierarchy
 * is many leaves, several levels, and either one parent for nearly every node, or ancestors that form a
 * chain. */
#include "data/hierarchy.h"

#include <stdlib.h>

#include "base/monitor.h"
#include "common/random.h"
#include "data/graph.h"

enum {
    MIN_NODES = 30,
    MAX_MEAN_DEPTH = 64,
    MAX_SAMPLED_NODES = 1 << 14,
    SAMPLED_PATHS = 2048,
    FETCHED_AHEAD = 32
};

enum { READINGS = NO_HIERARCHY };

typedef struct {
    uint32_t count;
    uint32_t drawn[2]; /* two of them, uniformly and independently */
} node_parents;

typedef struct {
    node_parents as[READINGS];
} node_view;

/* Counts of sampled nodes, but for the two sums over all of them. */
typedef struct {
    double nodes, leaves, roots, with_one_parent;
    double with_grandparent, joined_to_grandparent;
    double with_two_parents, with_joined_parents;
    double squared_parents, squared_children;
} census;

/* Reservoir sampling. */
static void add_parent(node_parents *parents, uint32_t parent, uint64_t random) {
    parents->count++;
    if (random_below(random, parents->count) == 0) parents->drawn[0] = parent;
    if (random_below(random << 32, parents->count) == 0) parents->drawn[1] = parent;
}

static bool are_joined(const gembed_graph *graph, uint32_t a, uint32_t b) {
    return adjacency_has_arc(&graph->arcs, a, b) || adjacency_has_arc(&graph->arcs, b, a);
}

static void count_node(const gembed_graph *graph, const node_view *views, hierarchy_reading way,
                       uint32_t node, census *found) {
    const node_parents *parents = &views[node].as[way];
    const uint32_t children = views[node].as[!way].count;
    found->nodes += parents->count > 0 || children > 0;
    found->leaves += parents->count > 0 && children == 0;
    found->roots += parents->count == 0 && children > 0;
    found->with_one_parent += parents->count == 1;
    if (parents->count == 0) return;
    const node_parents *grandparents = &views[parents->drawn[0]].as[way];
    if (grandparents->count > 0) {
        found->with_grandparent++;
        found->joined_to_grandparent += are_joined(graph, node, grandparents->drawn[1]);
    }
    if (parents->drawn[0] != parents->drawn[1]) {
        found->with_two_parents++;
        found->with_joined_parents += are_joined(graph, parents->drawn[0], parents->drawn[1]);
    }
}

static census take_census(const gembed_graph *graph, const node_view *views, hierarchy_reading way) {
    const uint32_t nodes = graph->names.count;
    const shuffle order = shuffle_of(nodes);
    census found = {0};
    for (uint32_t i = 0; i < nodes && found.nodes < MAX_SAMPLED_NODES; i++)
        count_node(graph, views, way, (uint32_t)shuffle_at(order, GOLDEN_STRIDE, i), &found);
    for (uint32_t node = 0; node < nodes; node++) {
        const double parents = views[node].as[way].count, children = views[node].as[!way].count;
        found.squared_parents += parents * parents;
        found.squared_children += children * children;
    }
    return found;
}

/* Paths and cliques have few leaves, and stars and tables of two kinds of node have no third level. */
static bool fans_out(const census *found) {
    return found->leaves >= 0.4 * found->nodes && found->roots <= 0.1 * found->nodes &&
           found->with_grandparent >= 0.25 * found->nodes;
}

static double listed_per_node(const gembed_graph_info *info) {
    return (double)(info->edges - info->closure_edges_added) / (double)(info->nodes - info->isolated_nodes);
}

/* An ontology has more second parents than a tree, and then needs next to no roots to count as one. */
static bool lists_few_edges(const gembed_graph_info *info, const census *found) {
    return listed_per_node(info) <= (found->roots <= 0.01 * found->nodes ? 1.75 : 1.25);
}

static bool is_tree(const gembed_graph_info *info, const census *found) {
    const double with_one = found->roots <= 0.01 * found->nodes ? 0.55 : 0.85;
    return fans_out(found) && found->with_one_parent >= with_one * (found->nodes - found->roots) &&
           lists_few_edges(info, found);
}

/* Some edges may have been held out, and some nodes have two lines of ancestors. Under --closure any dense
 * graph would pass, so there the edges as listed must be nearly a tree or nearly closed. */
static bool is_closure(const gembed_graph_info *info, const census *found) {
    if (info->closure_edges_added > info->edges / 4 && !lists_few_edges(info, found)) return false;
    return fans_out(found) && found->squared_children >= 2 * found->squared_parents &&
           found->joined_to_grandparent >= 0.75 * found->with_grandparent &&
           found->with_joined_parents >= 0.6 * found->with_two_parents;
}

/* Returns whether the graph is a hierarchy when read this way. */
static bool advise(const gembed_graph *graph, const census *found, hierarchy_reading way,
                   const gembed_monitor *monitor) {
    const bool closed = is_closure(&graph->info, found);
    if (!closed && !is_tree(&graph->info, found)) return false;
    const char *flag = !closed ? "--closure" : !graph->info.directed ? "--directed" : NULL;
    if (way == SOURCE_IS_PARENT)
        monitor_note(monitor,
                     "warning: this looks like a hierarchy listed from parent to child, and training expects "
                     "child to parent; swap the columns, as with --columns 2,1%s%s",
                     flag ? ", and pass " : "", flag ? flag : "");
    else if (flag)
        monitor_note(monitor,
                     "warning: this looks like a hierarchy that lists %s; pass %s to train it as one",
                     closed ? "each node's ancestors" : "only each node's parent", flag);
    return true;
}

/* A node at both ends of edges is a leaf in neither reading. Most graphs soon show too many of them for
 * fans_out(), even allowing for its sample. */
static bool may_fan_out(const gembed_graph *graph, uint64_t nodes) {
    enum { SOURCE = 1, TARGET = 2 };
    uint8_t *roles = allocate_table(graph->names.count, sizeof *roles);
    if (!roles) return false;
    const uint64_t too_many = nodes * 2 / 3;
    uint64_t inner = 0;
    for (listed_edge edge = {.graph = graph}; inner < too_many && listed_edge_next(&edge);) {
        inner += (roles[edge.ends.source] == TARGET) + (roles[edge.ends.target] == SOURCE);
        roles[edge.ends.source] |= SOURCE;
        roles[edge.ends.target] |= TARGET;
    }
    free(roles);
    return inner < too_many;
}

hierarchy_reading hierarchy_reading_of(const gembed_graph *graph, const gembed_monitor *monitor) {
    const uint64_t nodes = graph->info.nodes - graph->info.isolated_nodes, edges = graph->info.edges;
    if (nodes < MIN_NODES || edges > MAX_MEAN_DEPTH * nodes || graph->listed_both_ways > edges / 10 ||
        !may_fan_out(graph, nodes))
        return NO_HIERARCHY;
    node_view *views = allocate_table(graph->names.count, sizeof *views);
    if (!views) return NO_HIERARCHY;
    for (listed_edge edge = {.graph = graph}; listed_edge_next(&edge);) {
        if (edge.next_arc + FETCHED_AHEAD < adjacency_arc_count(&graph->arcs))
            __builtin_prefetch(&views[graph->arcs.targets[edge.next_arc + FETCHED_AHEAD]], 1);
        const uint64_t random = scramble((edge.number + 1) * GOLDEN_STRIDE);
        add_parent(&views[edge.ends.source].as[TARGET_IS_PARENT], edge.ends.target, random);
        add_parent(&views[edge.ends.target].as[SOURCE_IS_PARENT], edge.ends.source, random);
    }
    hierarchy_reading way = TARGET_IS_PARENT;
    for (; way < NO_HIERARCHY; way++) {
        const census found = take_census(graph, views, way);
        if (advise(graph, &found, way, monitor)) break;
    }
    free(views);
    return way;
}

bool is_nearly_transitive(const gembed_graph *graph) {
    const adjacency *arcs = &graph->arcs;
    const uint64_t count = adjacency_arc_count(arcs);
    double paths = 0, closed = 0, mutual = 0;
    for (uint64_t i = 1; count > 0 && i <= SAMPLED_PATHS; i++) {
        const uint64_t random = scramble(i * GOLDEN_STRIDE), arc = random_below(random, count);
        const uint32_t source = adjacency_source(arcs, arc), middle = arcs->targets[arc];
        const uint32_t degree = adjacency_degree(arcs, middle);
        if (degree == 0) continue;
        paths++;
        closed += adjacency_has_arc(
            arcs, source, arcs->targets[arcs->offsets[middle] + random_below(scramble(random), degree)]);
        mutual += adjacency_has_arc(arcs, middle, source);
    }
    return closed > 0.5 * paths && mutual < 0.05 * paths;
}
