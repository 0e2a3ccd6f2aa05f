/* The transitive closure. Nodes on a cycle reach the same nodes, so the work is done once for each strongly
 * connected component, ancestors first: a component reaches its own members and all that its parents
 * reach. */
#include "data/closure.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "data/adjacency.h"

/* The strongly connected components of a directed graph. */

/* Components are numbered so that an arc never leads to a later one. */
typedef struct {
    uint32_t count;
    uint32_t *of_node;
    uint32_t *members; /* all nodes, by component */
    uint32_t *starts;  /* count + 1 of them, into `members` */
} components;

static inline uint32_t component_size(const components *found, uint32_t component) {
    return found->starts[component + 1] - found->starts[component];
}

/* Tarjan's algorithm, with a stack of its own so that a long path cannot overflow the call stack. */

#define PLACED UINT32_MAX

typedef struct {
    uint32_t node;
    uint32_t visit;
    uint32_t arcs_followed;
} search_frame;

typedef struct {
    search_frame *frames;
    uint32_t depth;
    uint32_t *waiting; /* visited nodes that have no component yet */
    uint32_t waiting_count;
    uint32_t *earliest; /* the first visit that a node is known to reach: 0 if unvisited, or PLACED */
    uint32_t visits;
} search;

static void enter(search *state, uint32_t node) {
    state->earliest[node] = ++state->visits;
    state->frames[state->depth++] = (search_frame){node, state->visits, 0};
    state->waiting[state->waiting_count++] = node;
}

static void place_component(search *state, uint32_t root, components *found) {
    uint32_t end = found->starts[found->count];
    uint32_t node;
    do {
        node = state->waiting[--state->waiting_count];
        state->earliest[node] = PLACED;
        found->of_node[node] = found->count;
        found->members[end++] = node;
    } while (node != root);
    found->starts[++found->count] = end;
}

static void search_from(search *state, const adjacency *arcs, uint32_t start, components *found) {
    enter(state, start);
    while (state->depth > 0) {
        search_frame *frame = &state->frames[state->depth - 1];
        uint32_t node = frame->node;
        if (frame->arcs_followed == adjacency_degree(arcs, node)) {
            if (state->earliest[node] == frame->visit) place_component(state, node, found);
            state->depth--;
            continue;
        }
        uint32_t target = arcs->targets[arcs->offsets[node] + frame->arcs_followed];
        if (!state->earliest[target]) {
            enter(state, target); /* the same arc is looked at again on the way back */
            continue;
        }
        if (state->earliest[target] < state->earliest[node]) state->earliest[node] = state->earliest[target];
        frame->arcs_followed++;
    }
}

static void components_free(components *found) {
    free(found->of_node);
    free(found->members);
    free(found->starts);
    *found = (components){0};
}

static gembed_status components_find(const adjacency *arcs, components *found, gembed_error *err) {
    size_t nodes = arcs->node_count;
    *found = (components){.of_node = allocate(nodes, sizeof(uint32_t)),
                          .members = allocate(nodes, sizeof(uint32_t)),
                          .starts = allocate_zeroed(nodes + 1, sizeof(uint32_t))};
    search state = {.frames = allocate(nodes, sizeof(search_frame)),
                    .waiting = allocate(nodes, sizeof(uint32_t)),
                    .earliest = allocate_zeroed(nodes, sizeof(uint32_t))};
    bool allocated =
        found->of_node && found->members && found->starts && state.frames && state.waiting && state.earliest;
    for (uint32_t node = 0; allocated && node < nodes; node++)
        if (!state.earliest[node]) search_from(&state, arcs, node, found);
    free(state.frames);
    free(state.waiting);
    free(state.earliest);
    if (allocated) return GEMBED_OK;
    components_free(found);
    return OUT_OF_MEMORY(err, "the graph's components");
}

/* The result is held twice while it is sorted. */
enum { BYTES_PER_ARC = 2 * sizeof(uint32_t), PROGRESS_STEPS = 1 << 22 };

typedef struct {
    const adjacency *arcs;
    components parts;
    uint64_t memory_bytes;
    uint32_t finished;   /* components whose reach is known */
    uint32_t *reached;   /* the nodes that each finished component reaches, its own included */
    uint64_t *starts;    /* into `reached`, by component */
    uint64_t capacity;   /* of `reached` */
    uint32_t *min;       /* how many nodes each component reaches: exact if finished, else a lower bound */
    uint32_t *listed_by; /* for each node, 1 + the last component that listed it */
    uint32_t *parents;   /* of the current component */
    bool *is_parent;     /* by component; all false between uses */
    uint64_t steps;      /* since progress was last reported */
} closure;

/* Lists the other components that this one has arcs to, and counts their members. */
static size_t gather_parents(closure *state, uint32_t component, uint64_t *members) {
    const components *parts = &state->parts;
    size_t count = 0;
    *members = 0;
    for (uint32_t i = parts->starts[component]; i < parts->starts[component + 1]; i++) {
        uint32_t node = parts->members[i];
        for (uint64_t arc = state->arcs->offsets[node]; arc < state->arcs->offsets[node + 1]; arc++) {
            uint32_t parent = parts->of_node[state->arcs->targets[arc]];
            if (parent == component || state->is_parent[parent]) continue;
            state->is_parent[parent] = true;
            state->parents[count++] = parent;
            *members += component_size(parts, parent);
        }
    }
    for (size_t i = 0; i < count; i++) state->is_parent[state->parents[i]] = false;
    return count;
}

/* A lower bound on the closure's arcs, in linear time. It is exact for a forest, and for any graph once all
 * components are finished. */
static uint64_t min_arc_count(closure *state) {
    uint64_t total = 0;
    for (uint32_t component = 0; component < state->parts.count; component++) {
        uint64_t size = component_size(&state->parts, component);
        if (component >= state->finished) {
            uint64_t above = 0;
            size_t parent_count = gather_parents(state, component, &above);
            for (size_t i = 0; i < parent_count; i++)
                if (state->min[state->parents[i]] > above) above = state->min[state->parents[i]];
            state->min[component] = (uint32_t)(size + above);
        }
        total += size * (state->min[component] - 1);
    }
    return total;
}

static gembed_status check_size(closure *state, uint64_t *arc_count, gembed_error *err) {
    *arc_count = min_arc_count(state);
    if (*arc_count <= state->memory_bytes / BYTES_PER_ARC) return GEMBED_OK;
    return FAILURE(
        err, GEMBED_ERROR_MEMORY,
        "the closure has at least %" PRIu64 " edges, and memory holds %" PRIu64
        "; --closure is for hierarchies with edges from child to parent, so try --directed instead",
        *arc_count, state->memory_bytes / BYTES_PER_ARC);
}

/* Makes room for one more component's reach. Each time the lists have doubled, the bound is tightened. */
static gembed_status make_room(closure *state, gembed_error *err) {
    uint64_t needed = state->starts[state->finished] + state->arcs->node_count;
    if (needed <= state->capacity) return GEMBED_OK;
    uint64_t arc_count = 0;
    gembed_status status = check_size(state, &arc_count, err);
    if (status != GEMBED_OK) return status;
    uint32_t *reached = reallocate(state->reached, 2 * needed, sizeof *reached);
    if (!reached) return OUT_OF_MEMORY(err, "the closure");
    state->reached = reached;
    state->capacity = 2 * needed;
    return GEMBED_OK;
}

static int later_first(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left < right) - (left > right);
}

/* Takes the nearest parents first and passes over any that they reach, so a closed graph costs little. */
static void finish_component(closure *state) {
    const components *parts = &state->parts;
    uint32_t component = state->finished++;
    uint64_t end = state->starts[component];
    for (uint32_t i = parts->starts[component]; i < parts->starts[component + 1]; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): make_room() has allocated it
        state->reached[end++] = parts->members[i];
    uint64_t parent_members = 0;
    size_t parent_count = gather_parents(state, component, &parent_members);
    qsort(state->parents, parent_count, sizeof *state->parents, later_first);
    for (size_t i = 0; i < parent_count; i++) {
        uint32_t parent = state->parents[i];
        if (state->listed_by[parts->members[parts->starts[parent]]] == component + 1) continue;
        for (uint64_t at = state->starts[parent]; at < state->starts[parent + 1]; at++) {
            uint32_t node = state->reached[at];
            if (state->listed_by[node] != component + 1) state->reached[end++] = node;
            state->listed_by[node] = component + 1;
        }
        state->steps += state->min[parent];
    }
    state->starts[component + 1] = end;
    state->min[component] = (uint32_t)(end - state->starts[component]);
}

static gembed_status finish_components(closure *state, const gembed_monitor *monitor, gembed_error *err) {
    double start_time = clock_seconds();
    gembed_progress progress = {
        .stage = "closing", .unit = "nodes", .total = state->arcs->node_count, .loss = NAN};
    gembed_status status = GEMBED_OK;
    while (status == GEMBED_OK && state->finished < state->parts.count) {
        status = make_room(state, err);
        if (status == GEMBED_OK) finish_component(state);
        if (status != GEMBED_OK || state->steps < PROGRESS_STEPS) continue;
        state->steps = 0;
        progress.done = state->parts.starts[state->finished];
        progress.seconds = clock_seconds() - start_time;
        status = monitor_progress(monitor, &progress, err);
    }
    return status;
}

/* Each node's descendants, which is a counting sort away from each node's ancestors in order. */
static gembed_status list_descendants(closure *state, adjacency *descendants, gembed_error *err) {
    uint32_t node_count = state->arcs->node_count;
    uint64_t arc_count = 0;
    gembed_status status = check_size(state, &arc_count, err);
    if (status == GEMBED_OK) status = adjacency_allocate(descendants, node_count, arc_count, false, err);
    for (int pass = 0; pass < 2 && status == GEMBED_OK; pass++) {
        for (uint32_t node = 0; node < node_count; node++) {
            uint32_t component = state->parts.of_node[node];
            for (uint64_t at = state->starts[component]; at < state->starts[component + 1]; at++) {
                uint32_t ancestor = state->reached[at];
                if (ancestor == node) continue;
                if (pass == 0)
                    descendants->offsets[ancestor + 1]++;
                else
                    adjacency_append(descendants, ancestor, node, 1);
            }
        }
        if (pass == 0) adjacency_start_filling(descendants);
    }
    return status;
}

static void note_cycles(const gembed_graph *graph, const components *parts, const gembed_monitor *monitor) {
    uint32_t on_cycles = 0;
    uint32_t first = 0;
    for (uint32_t node = graph->arcs.node_count; node-- > 0;) {
        if (component_size(parts, parts->of_node[node]) == 1) continue;
        on_cycles++;
        first = node;
    }
    if (on_cycles > 0)
        monitor_note(monitor,
                     "--closure: %" PRIu32 " nodes lie on cycles, such as \"%.60s\"; "
                     "the nodes of a cycle become each other's ancestors",
                     on_cycles, name_table_name(&graph->names, first));
}

static void note_lost_weights(const adjacency *arcs, const gembed_monitor *monitor) {
    for (uint64_t arc = 0; arcs->weights && arc < adjacency_arc_count(arcs); arc++) {
        if (arcs->weights[arc] == 1) continue;
        monitor_note(monitor, "--closure: the weights are ignored, and every edge weighs 1");
        return;
    }
}

static gembed_status closure_open(closure *state, gembed_error *err) {
    gembed_status status = components_find(state->arcs, &state->parts, err);
    if (status != GEMBED_OK) return status;
    size_t count = state->parts.count;
    state->starts = allocate_zeroed(count + 1, sizeof *state->starts);
    state->min = allocate_zeroed(count, sizeof *state->min);
    state->listed_by = allocate_zeroed(state->arcs->node_count, sizeof *state->listed_by);
    state->parents = allocate(count, sizeof *state->parents);
    state->is_parent = allocate_zeroed(count, sizeof *state->is_parent);
    if (state->starts && state->min && state->listed_by && state->parents && state->is_parent)
        return GEMBED_OK;
    return OUT_OF_MEMORY(err, "the closure");
}

static void closure_free(closure *state) {
    components_free(&state->parts);
    free(state->reached);
    free(state->starts);
    free(state->min);
    free(state->listed_by);
    free(state->parents);
    free(state->is_parent);
}

gembed_status graph_close(gembed_graph *graph, uint64_t memory_bytes, const gembed_monitor *monitor,
                          gembed_error *err) {
    closure state = {.arcs = &graph->arcs, .memory_bytes = memory_bytes};
    adjacency descendants = {0};
    gembed_status status = closure_open(&state, err);
    if (status == GEMBED_OK) {
        note_cycles(graph, &state.parts, monitor);
        note_lost_weights(&graph->arcs, monitor);
        status = finish_components(&state, monitor, err);
    }
    if (status == GEMBED_OK) status = list_descendants(&state, &descendants, err);
    closure_free(&state);
    if (status == GEMBED_OK) {
        graph->info.closure = true;
        graph->info.closure_edges_added =
            adjacency_arc_count(&descendants) - adjacency_arc_count(&graph->arcs);
        adjacency_free(&graph->arcs);
        status = adjacency_reverse(&descendants, &graph->arcs, err);
    }
    adjacency_free(&descendants);
    shared_work alone = work_on(1);
    return status == GEMBED_OK ? graph_measure(graph, &alone, err) : status;
}
