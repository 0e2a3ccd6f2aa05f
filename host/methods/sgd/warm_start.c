#include "methods/sgd/warm_start.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "data/graph.h"
#include "methods/sgd/rows.h"

gembed_status warm_start_check(const gembed_train_options *options, gembed_error *err) {
    if (!options->init)
        return options->freeze ? FAILURE(err, GEMBED_ERROR_ARGUMENT, "--freeze needs --init MODEL")
                               : GEMBED_OK;
    if (options->init->info.views > 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the --init model has encoders, which training from it would lose; add nodes with "
                       "embed --append, or train anew with --features");
    const gembed_train_options *earlier = &options->init->options;
    if (earlier->propagate && !options->init->info.checkpoint)
        return FAILURE(
            err, GEMBED_ERROR_ARGUMENT,
            "the --init model was propagated, so training cannot go on from its vectors; start from "
            "one that was trained with --no-propagate, or train anew");
    if (options->freeze && options->propagate)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "propagation moves every node, so --freeze needs a run without it (--no-propagate)");
    if (options->relations != earlier->relations)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the --init model was trained %s --relations, which cannot change",
                       earlier->relations ? "with" : "without");
    if (options->space != earlier->space || options->dim != earlier->dim)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the --init model has --space %s --dim %d, which cannot change",
                       gembed_space_name(earlier->space), earlier->dim);
    if (options->negative_dims != GEMBED_DEFAULT && options->negative_dims != earlier->negative_dims)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the --init model has --negative-dims %d, which cannot change",
                       earlier->negative_dims);
    if (options->context != earlier->context)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the --init model was trained %s --context, which cannot change",
                       earlier->context ? "with" : "without");
    if (options->weight_decay > 0 && !options->relations && isnan(options->radius) &&
        isfinite(earlier->radius))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the --init model has a radius, so --weight-decay needs --radius inf");
    if (options->freeze && options->radius < earlier->radius)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "with --freeze, --radius cannot be under the --init model's %g", earlier->radius);
    return GEMBED_OK;
}

static gembed_status mark_fixed(warm_start *start, const gembed_train_options *options, gembed_error *err) {
    const adjacency *arcs = graph_drawn_arcs(start->graph);
    const uint32_t earlier = options->init->names.count;
    start->fixed = allocate_zeroed(arcs->node_count, 1);
    if (!start->fixed) return OUT_OF_MEMORY(err, "matching names");
    for (uint32_t node = 0; node < earlier; node++)
        start->fixed[node] = options->freeze || adjacency_degree(arcs, node) == 0;
    for (uint64_t arc = 0; arc < adjacency_arc_count(arcs) && !options->freeze; arc++)
        start->fixed[arcs->targets[arc]] = false;
    for (uint32_t node = 0; node < earlier; node++) start->fixed_count += start->fixed[node];
    if (start->fixed_count > 0) return GEMBED_OK;
    free(start->fixed);
    start->fixed = NULL;
    return GEMBED_OK;
}

/* The earlier model's nodes keep their vectors, with an edge here or without. */
static gembed_status count_new_isolated_nodes(gembed_graph *graph, uint32_t earlier, gembed_error *err) {
    uint8_t *has_edge = adjacency_mark_ends(graph_drawn_arcs(graph));
    if (!has_edge) return OUT_OF_MEMORY(err, "matching names");
    for (uint32_t node = 0; node < earlier; node++) graph->info.isolated_nodes -= !bit_is_set(has_edge, node);
    free(has_edge);
    return GEMBED_OK;
}

gembed_status warm_start_prepare(const gembed_graph *graph, const gembed_train_options *options,
                                 warm_start *start, gembed_error *err) {
    gembed_status status =
        graph_renumber(graph, &options->init->names, &options->init->relations, &start->graph, err);
    if (status == GEMBED_OK && start->graph->names.count - options->init->names.count == graph->names.count)
        status = FAILURE(err, GEMBED_ERROR_INPUT,
                         "the graph has no node of the --init model, which names them like \"%.100s\"",
                         name_table_name(&options->init->names, 0));
    if (status == GEMBED_OK) status = count_new_isolated_nodes(start->graph, options->init->names.count, err);
    return status == GEMBED_OK ? mark_fixed(start, options, err) : status;
}

/* A node's neighbours are its targets and, in a directed graph, its sources. */
typedef struct {
    const adjacency *lists[2];
    int list_count;
    uint32_t *queue; /* the nodes that have a row, then those that have been reached */
    uint32_t placed, reached;
    uint8_t *states;
} placement;

enum { UNREACHED, REACHED, PLACED };

/* Of a node's placed neighbours, the one with the fewest of its own says most about it: in a closure, its
 * parent rather than the root. It also queues the others. */
static uint32_t visit_neighbours(placement *p, uint32_t node) {
    uint32_t closest = node;
    uint64_t fewest = UINT64_MAX;
    for (int list = 0; list < p->list_count; list++) {
        for (uint64_t arc = p->lists[list]->offsets[node]; arc < p->lists[list]->offsets[node + 1]; arc++) {
            const uint32_t other = p->lists[list]->targets[arc];
            const uint32_t degree = adjacency_degree(p->lists[p->list_count - 1], other);
            if (p->states[other] == UNREACHED) {
                p->states[other] = REACHED;
                p->queue[p->reached++] = other;
            } else if (p->states[other] == PLACED && degree < fewest) {
                closest = other;
                fewest = degree;
            }
        }
    }
    return closest;
}

gembed_status warm_start_place(const warm_start *start, const gembed_model *earlier, gembed_model *model,
                               gembed_error *err) {
    const uint32_t nodes = model->names.count, old = earlier->names.count;
    memcpy(model->rows, earlier->rows, (size_t)old * model->width * sizeof(float));
    if (earlier->biases) memcpy(model->biases, earlier->biases, old * sizeof(float));
    adjacency reversed = {0};
    placement p = {{&start->graph->arcs, &reversed},
                   start->graph->info.directed ? 2 : 1,
                   allocate(nodes, sizeof(uint32_t)),
                   0,
                   0,
                   allocate_zeroed(nodes, 1)};
    gembed_status status = p.queue && p.states ? GEMBED_OK : OUT_OF_MEMORY(err, "placing the new nodes");
    if (status == GEMBED_OK && p.list_count == 2) status = adjacency_reverse(p.lists[0], &reversed, err);
    for (; status == GEMBED_OK && p.reached < old; p.reached++) {
        p.queue[p.reached] = p.reached;
        p.states[p.reached] = PLACED;
    }
    for (; status == GEMBED_OK && p.placed < p.reached; p.placed++) {
        const uint32_t node = p.queue[p.placed], closest = visit_neighbours(&p, node);
        if (node >= old) row_start_beside(model, node, closest);
        p.states[node] = PLACED;
    }
    adjacency_free(&reversed);
    free(p.queue);
    free(p.states);
    return status;
}

void warm_start_free(warm_start *start) {
    gembed_graph_free(start->graph);
    free(start->fixed);
    *start = (warm_start){0};
}
