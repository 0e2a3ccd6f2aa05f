#include "methods/pmvge/links.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "data/alias.h"

/* With fewer, chance would choose the number of steps. More would only take links from the search. */
enum { MIN_HELD_NODES = 15, MAX_HELD_NODES = 5000 };

typedef struct {
    uint64_t degree, place;
    uint32_t node;
} ordered_node;

static int by_degree(const void *first, const void *second) {
    const ordered_node *a = first, *b = second;
    if (a->degree != b->degree) return a->degree > b->degree ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

/* At even steps through the order of degree. A few hubs decide much of the AUC, and by chance a plain sample
 * would take none of them, or several. */
static void hold_out_evenly(const pmvge_plan *plan, uint32_t view, uint32_t trained, uint32_t count,
                            ordered_node *order, uint8_t *held) {
    const random_block key = philox(plan->options.training.seed, STREAM_HELD_OUT, view, 0);
    const adjacency *arcs = &plan->views.links->arcs;
    for (uint32_t node = plan->groups[view].first_node, rank = 0; rank < trained; node++) {
        if (!plan->trained[node]) continue;
        order[rank] =
            (ordered_node){adjacency_degree(arcs, node),
                           shuffle_at(shuffle_of(trained), join_words(key.word[0], key.word[1]), rank), node};
        if (plan->options.first_release) held[node] = order[rank].place < count;
        rank++;
    }
    if (plan->options.first_release) return;
    qsort(order, trained, sizeof *order, by_degree);
    for (uint64_t i = 0; i < count; i++) held[order[(i * trained + key.word[2] % trained) / count].node] = 1;
}

gembed_status hold_out_nodes(const pmvge_plan *plan, uint8_t *held, uint32_t *total, gembed_error *err) {
    ordered_node *order = allocate(plan->views.names.count, sizeof *order);
    if (!order) return OUT_OF_MEMORY(err, "holding out nodes");
    *total = 0;
    for (uint32_t view = 0; view < plan->views.count; view++) {
        const node_group *group = &plan->groups[view];
        uint32_t trained = 0;
        for (uint32_t row = 0; row < group->inputs.rows; row++)
            trained += plan->trained[group->first_node + row];
        const uint32_t count = (uint32_t)fmin(MAX_HELD_NODES, plan->options.encoder.validation * trained);
        if (trained == 0 || count < MIN_HELD_NODES || !inputs_generalise(plan->views.features[view]))
            continue;
        hold_out_evenly(plan, view, trained, count, order, held);
        *total += count;
    }
    free(order);
    return GEMBED_OK;
}

typedef struct {
    const pmvge_plan *plan;
    const uint8_t *held;
    bool validation;
} arc_filter;

/* 0 for an arc that is not in the set. */
static double weight_in_set(arc_filter filter, uint32_t source, uint64_t arc) {
    const gembed_graph *graph = filter.plan->views.links;
    const adjacency *arcs = &graph->arcs;
    const bool from_held = filter.held && filter.held[source],
               to_held = filter.held && filter.held[arcs->targets[arc]];
    const double weight = arcs->weights ? arcs->weights[arc] : 1;
    if (!filter.validation) return from_held || to_held ? 0 : weight;
    return from_held || (to_held && graph->info.directed) ? weight : 0;
}

/* Counts each block's arcs in its distribution; with `weights`, also lists them. */
static void gather_arcs(arc_filter filter, link_set *links, double *weights) {
    const pmvge_plan *plan = filter.plan;
    const adjacency *arcs = &plan->views.links->arcs;
    for (uint32_t source = 0; source < arcs->node_count; source++) {
        double row_weight = 0;
        for (uint64_t arc = arcs->offsets[source]; filter.validation && arc < arcs->offsets[source + 1];
             arc++)
            row_weight += weight_in_set(filter, source, arc);
        for (uint64_t arc = arcs->offsets[source]; arc < arcs->offsets[source + 1]; arc++) {
            const double weight = weight_in_set(filter, source, arc) / (row_weight > 0 ? row_weight : 1);
            if (weight == 0) continue;
            block_arcs *block =
                &links->blocks[plan->block_numbers[pmvge_pair_of_groups(plan, source, arcs->targets[arc])]];
            const uint64_t place = block->first + block->distribution.count++;
            if (!weights) continue;
            links->arcs[place] = (node_pair){source, arcs->targets[arc]};
            weights[place] = weight;
            block->share += weight;
        }
    }
}

static void gather_pool(arc_filter filter, link_set *links) {
    const pmvge_plan *plan = filter.plan;
    uint32_t count = 0;
    for (uint32_t number = 0; number < plan->group_count; number++) {
        const node_group *group = &plan->groups[number];
        for (uint32_t node = group->first_node; node < group->first_node + group->inputs.rows; node++)
            if (plan->trained[node] && (filter.validation || !filter.held || !filter.held[node]))
                links->pool[count++] = node;
        links->first_in_pool[number + 1] = count;
    }
}

gembed_status link_set_build(const pmvge_plan *plan, const uint8_t *held, bool validation, link_set *links,
                             gembed_error *err) {
    const arc_filter filter = {plan, held, validation};
    *links = (link_set){.blocks = allocate_zeroed(plan->block_count, sizeof *links->blocks),
                        .pool = allocate(plan->views.names.count, sizeof *links->pool)};
    if (!links->blocks || !links->pool) return OUT_OF_MEMORY(err, "sorting the links");
    links->block_count = plan->block_count;
    block_arcs *const end = links->blocks + links->block_count;
    gather_pool(filter, links);
    gather_arcs(filter, links, NULL);
    for (block_arcs *block = links->blocks; block < end; block++) {
        block->first = links->arc_count;
        links->arc_count += block->distribution.count;
        block->distribution.count = 0;
    }
    links->arcs = allocate(links->arc_count, sizeof *links->arcs);
    double *weights = allocate(links->arc_count, sizeof *weights), total = 0;
    gembed_status status = links->arcs && weights ? GEMBED_OK : OUT_OF_MEMORY(err, "sorting the links");
    if (status == GEMBED_OK) gather_arcs(filter, links, weights);
    for (const block_arcs *block = links->blocks; block < end; block++) total += block->share;
    for (block_arcs *block = links->blocks; block < end && status == GEMBED_OK; block++) {
        if (block->distribution.count == 0) continue;
        block->share /= total;
        if (validation || plan->views.links->arcs.weights)
            status =
                alias_build(weights + block->first, block->distribution.count, &block->distribution, err);
    }
    free(weights);
    return status;
}

void link_set_free(link_set *links) {
    for (uint32_t block = 0; block < links->block_count; block++)
        alias_free(&links->blocks[block].distribution);
    free(links->blocks);
    free(links->arcs);
    free(links->pool);
    *links = (link_set){0};
}
