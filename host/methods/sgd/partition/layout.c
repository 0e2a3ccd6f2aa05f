#include "methods/sgd/partition/layout.h"

#include <math.h>

#include "methods/sgd/placement.h"

/* A smaller part has too few negatives to offer. */
static const uint32_t min_part_nodes = 16;
/* With fewer, the rows that a rank trains and has on their way would outweigh what it is spared in its shard.
 */
static const uint32_t min_parts_of_several_ranks = 12, min_nodes_for_that = 1024;
static const double ghosts_per_resident = 0.75;
static const double epochs_in_a_sweep = 3, min_sweeps = 4, max_sweeps = 32;
/* Hard negatives push a hub throughout a sweep, and its edges pull it back only while it is resident. So they
 * need more sweeps, and short ones at the end. */
static const double tapered_sweeps_in_an_epoch = 4, max_tapered_sweeps = 40;

/* Far above what an assignment usually gives, though one that passes it is drawn again. A hub brings its
 * share of `max_arcs`, and each rank's first group can bring two. */
static uint64_t arcs_bound(const node_shard *shard, double all, double mean, double hub_share) {
    const double hubs = 2 * hub_share * shard->max_arcs * sqrt(shard->comm->place.size);
    return (uint64_t)fmin(all, 1.02 * mean + hubs + 8 * sqrt(mean) + 16);
}

static part_layout layout_with(train_state *state, const node_shard *shard, uint32_t parts) {
    train_plan *plan = &state->plan;
    const bool caches = plan->job.cached_negatives > 0;
    const double all = (double)plan->size.arcs, share = 2.0 / parts;
    part_layout layout = {.parts = parts,
                          .buffers = state->on.is_gpu && !caches ? 2 : 1,
                          .nodes = 2 * shard->comm->place.size *
                                   groups_of_a_rank(shard->comm, shard->nodes, parts),
                          .arcs = arcs_bound(shard, all, share * share * all, share),
                          .drawn_arcs = arcs_bound(shard, all, share * all / (parts - 1), 1.0 / (parts - 1))};
    layout.ghosts = caches ? (uint32_t)(ghosts_per_resident * layout.nodes) : 0;
    const graph_size size = {layout.nodes, layout.arcs, is_directed(plan->size) ? layout.arcs : 0,
                             plan->size.weighted};
    const table_sizes tables = sampling_tables_bytes(size, layout.drawn_arcs, &plan->options);
    layout.job_bytes = (uint64_t)(tables.built + tables.borrowed) + SAMPLING_TABLE_SLACK;
    set_concurrency(state, layout.nodes);
    train_job job = plan->job;
    job.tables.node_count = layout.nodes + layout.ghosts;
    const train_memory memory = {node_tables_of(&job, plan->options.context), .job_bytes = layout.job_bytes};
    const train_footprint needs = state->on.backend->train_bytes(&state->on.settings, &job, &memory);
    layout.device_bytes = layout.buffers * (needs.resident + layout.job_bytes);
    layout.host_bytes = needs.on_host + (state->on.is_gpu ? 0 : layout.device_bytes);
    return layout;
}

static gembed_status fewest_parts(train_state *state, const node_shard *shard, double *parts,
                                  gembed_error *err) {
    const uint32_t ranks = shard->comm->place.size, step = ranks > 1 ? 2 * ranks : 1;
    const uint32_t possible = (uint32_t)fmin(MAX_PARTS, comm_own_count(shard->comm, ranks - 1, shard->nodes));
    const uint32_t max = (uint32_t)fmin(possible, (double)shard->nodes / min_part_nodes);
    uint32_t count = ranks > 1 ? step : 3;
    while (ranks > 1 && count < min_parts_of_several_ranks && count + step <= possible &&
           shard->nodes / (count + step) >= min_nodes_for_that)
        count += step;
    part_layout layout = layout_with(state, shard, count);
    while (layout.device_bytes > state->cap && layout.parts + step <= max)
        layout = layout_with(state, shard, layout.parts + step);
    *parts = layout.parts;
    if (layout.device_bytes <= state->cap && layout.parts <= possible) return GEMBED_OK;
    return placement_past_cap(state, "even in parts, training", (double)layout.device_bytes, err);
}

static double host_bytes(const train_state *state, const node_shard *shard, const gembed_graph *graph,
                         const part_layout *layout) {
    const train_plan *plan = &state->plan;
    const double arc = plan->size.weighted ? 20 : 12, arcs = (double)adjacency_arc_count(&graph->arcs);
    const double grid = (double)layout->parts * layout->parts * (28 + 24.0 * shard->comm->place.size);
    const double moving =
        (layout->nodes + 2.0 * layout->ghosts) * ((double)plan->job.width * sizeof(float) + 32);
    const double resident = (layout->buffers + 1.0) * (double)layout->job_bytes;
    return placement_model_bytes(state) + arc * arcs + 12.0 * shard->own + 4.0 * shard->nodes + grid +
           moving + resident + (double)layout->host_bytes;
}

gembed_status layout_choose(train_state *state, const node_shard *shard, const gembed_graph *graph,
                            part_layout *layout, gembed_error *err) {
    double parts = 0;
    gembed_status status = fewest_parts(state, shard, &parts, err);
    if (status == GEMBED_OK) status = comm_max(shard->comm, &parts, err);
    if (status != GEMBED_OK) return status;
    *layout = layout_with(state, shard, (uint32_t)parts);
    const double epochs = state->plan.options.epochs;
    layout->tapers = state->plan.options.hard_negatives > 0;
    const double sweeps = layout->tapers ? fmin(max_tapered_sweeps, tapered_sweeps_in_an_epoch * epochs)
                                         : fmin(max_sweeps, epochs / epochs_in_a_sweep);
    layout->sweeps = (uint32_t)fmin(fmax(min_sweeps, round(sweeps)), (double)state->plan.steps);
    return placement_check_host(state, host_bytes(state, shard, graph, layout), err);
}
