#include "methods/sgd/partition/layout.h"

#include <math.h>

#include "methods/sgd/placement.h"

/* A smaller part has too few negatives to offer. */
static const uint32_t min_part_nodes = 16;
/* With fewer, the rows that a rank trains and has on their way would outweigh what it is spared in its
 * shard. */
static const uint32_t min_parts_of_several_ranks = 12, min_nodes_for_that = 1024;
/* More than two resident parts save on rows and spend on sampling tables, which pays only for long rows. */
static const uint32_t min_numbers_for_several_parts = 32;
static const double ghosts_per_resident = 0.75;
/* The sweeps follow the square root of the epochs, between two limits. A short run gets no more than its
 * epochs call for, but at least `min_sweeps`. */
typedef struct {
    double per_root, low, high, in_an_epoch;
} sweep_rule;
static const sweep_rule usual_sweeps = {2, 12, 32, 1.0 / 3}, hard_sweeps = {3.2, 16, 40, 4};
/* With fewer, several ranks lose quality. */
static const sweep_rule hard_sweeps_of_ranks = {0, 40, 40, 4};
static const double min_sweeps = 4;

/* Far above what an assignment usually gives, though one that passes it is drawn again. A hub brings its
 * share of `max_arcs`, and each rank's first group can bring two. */
static uint64_t arcs_bound(const node_shard *shard, double all, double mean, double hub_share) {
    const double hubs = 2 * hub_share * shard->max_arcs * sqrt(shard->comm->place.size);
    return (uint64_t)fmin(all, 1.02 * mean + hubs + 8 * sqrt(mean) + 16);
}

uint64_t resident_table_bytes(const train_plan *plan, const gembed_train_options *options, uint32_t nodes,
                              uint64_t arcs, uint64_t drawn) {
    const graph_size size = {nodes, arcs, is_directed(plan->size) ? arcs : 0, plan->size.weighted,
                             plan->size.relations};
    const table_sizes tables = sampling_tables_bytes(size, drawn, options);
    return (uint64_t)(tables.built + tables.borrowed);
}

/* A leaving and an arriving part, or else the ghost rows, or a flag for each row. */
static uint64_t pinned_bytes(const train_plan *plan, const part_layout *layout) {
    const double parts = (plan->options.context ? 4.0 : 2.0) * layout->part_nodes;
    return (uint64_t)fmax(fmax(parts, layout->ghosts) * (plan->job.width + plan->options.relations) *
                              sizeof(float),
                          layout_rows(layout));
}

static part_layout layout_with(train_state *state, const node_shard *shard, uint32_t parts,
                               uint32_t resident) {
    train_plan *plan = &state->plan;
    const bool caches = plan->job.cached_negatives > 0;
    const double all = (double)plan->size.arcs, share = (double)resident / parts,
                 met = (resident - 1.0) / (parts - 1);
    part_layout layout = {.parts = parts,
                          .resident_parts = resident,
                          .has_spare = state->on.is_gpu && !caches,
                          .part_nodes =
                              shard->comm->place.size * groups_of_a_rank(shard->comm, shard->nodes, parts),
                          .arcs = arcs_bound(shard, all, share * share * all, share * resident / 2),
                          .drawn_arcs = arcs_bound(shard, all, 2 * met * all / parts, met)};
    layout.nodes = resident * layout.part_nodes;
    layout.ghosts = caches ? (uint32_t)(ghosts_per_resident * layout.nodes) : 0;
    layout.job_bytes =
        resident_table_bytes(plan, &plan->options, layout.nodes, layout.arcs, layout.drawn_arcs) +
        SAMPLING_TABLE_SLACK;
    layout.pinned_bytes = pinned_bytes(plan, &layout);
    set_concurrency(state, 2 * layout.part_nodes); /* most samples have an end in the part that came last */
    train_job job = plan->job;
    job.tables.node_count = layout_rows(&layout);
    const train_memory memory = {node_tables_of(&job, plan->options.context),
                                 .job_bytes = layout_table_room(&layout)};
    const train_footprint needs = state->on.backend->train_bytes(&state->on.settings, &job, &memory);
    layout.device_bytes = needs.resident + memory.job_bytes;
    layout.host_bytes = needs.on_host + layout.pinned_bytes + (state->on.is_gpu ? 0 : layout.device_bytes);
    return layout;
}

static uint32_t possible_parts(const node_shard *shard) {
    return lesser(MAX_PARTS, comm_own_count(shard->comm, shard->comm->place.size - 1, shard->nodes));
}

/* Or else the most that there may be. */
static part_layout fewest_parts(train_state *state, const node_shard *shard, uint32_t resident) {
    const uint32_t ranks = shard->comm->place.size, step = parts_multiple(resident, ranks);
    const uint32_t possible = possible_parts(shard), max = lesser(possible, shard->nodes / min_part_nodes);
    uint32_t count = ranks > 1 ? step : (resident / step + 1) * step;
    while (ranks > 1 && count < min_parts_of_several_ranks && count + step <= possible &&
           shard->nodes / (count + step) >= min_nodes_for_that)
        count += step;
    part_layout layout = layout_with(state, shard, count, resident);
    while (layout.device_bytes > state->cap && layout.parts + step <= max)
        layout = layout_with(state, shard, layout.parts + step, resident);
    return layout;
}

static bool fits(const train_state *state, const node_shard *shard, const part_layout *layout) {
    return layout->device_bytes <= state->cap && layout->parts <= possible_parts(shard);
}

static gembed_status choose_parts(train_state *state, const node_shard *shard, part_layout *layout,
                                  gembed_error *err) {
    const train_plan *plan = &state->plan;
    const bool several = shard->comm->place.size == 1 && plan->options.hard_negatives == 0 &&
                         plan->job.width * (plan->options.context ? 2 : 1) >= min_numbers_for_several_parts;
    *layout = fewest_parts(state, shard, several ? MAX_RESIDENT_PARTS : 2);
    if (several && !fits(state, shard, layout)) *layout = fewest_parts(state, shard, 2);
    if (!fits(state, shard, layout))
        return placement_past_cap(state, "even in parts, training", (double)layout->device_bytes, err);
    double parts = layout->parts;
    const gembed_status status = comm_max(shard->comm, &parts, err);
    *layout = layout_with(state, shard, (uint32_t)parts, layout->resident_parts);
    return status;
}

static double host_bytes(const train_state *state, const node_shard *shard, const gembed_graph *graph,
                         const part_layout *layout) {
    const train_plan *plan = &state->plan;
    const double arc = plan->size.weighted || plan->size.relations ? 20 : 12,
                 arcs = (double)adjacency_arc_count(&graph->arcs);
    const double grid = (double)layout->parts * layout->parts * (28 + 24.0 * shard->comm->place.size);
    const double moving =
        (layout->part_nodes + 2.0 * layout->ghosts) * (double)plan->job.width * sizeof(float) +
        32.0 * (layout->nodes + 2.0 * layout->ghosts);
    const double resident = (state->on.is_gpu ? 3.0 : 2.0) * (double)layout->job_bytes;
    return placement_model_bytes(state) + arc * arcs + 12.0 * shard->own + 4.0 * shard->nodes + grid +
           moving + resident + (double)layout->host_bytes;
}

gembed_status layout_choose(train_state *state, const node_shard *shard, const gembed_graph *graph,
                            part_layout *layout, gembed_error *err) {
    const gembed_status status = choose_parts(state, shard, layout, err);
    if (status != GEMBED_OK) return status;
    const double epochs = state->plan.options.epochs;
    layout->hard = state->plan.options.hard_negatives > 0;
    const sweep_rule rule = !layout->hard                  ? usual_sweeps
                            : shard->comm->place.size == 1 ? hard_sweeps
                                                           : hard_sweeps_of_ranks;
    const double sweeps =
        fmin(rule.in_an_epoch * epochs, fmax(rule.low, fmin(rule.high, rule.per_root * sqrt(epochs))));
    layout->tapers = layout->hard || round(sweeps) < round(rule.in_an_epoch * epochs);
    layout->sweeps = (uint32_t)fmin(fmax(min_sweeps, round(sweeps)), (double)state->plan.steps);
    return placement_check_host(state, host_bytes(state, shard, graph, layout), err);
}
