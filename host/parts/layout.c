#include "parts/layout.h"

#include <math.h>

#include "parts/rounds.h"
#include "train/placement.h"

/* A smaller part has too few negatives to offer. */
static const uint32_t least_part_nodes = 16;
/* With fewer, the rows that a rank trains and has on their way would outweigh what it is spared at home. */
static const uint32_t least_parts_of_a_team = 12, least_nodes_for_that = 1024;
static const double guests_per_resident = 0.75;
static const double epochs_in_a_sweep = 3, least_sweeps = 4, most_sweeps = 32;
/* Hard negatives push a hub throughout a sweep, and its edges pull it back only while it is resident. So they
 * need more sweeps, and short ones at the end. */
static const double tapered_sweeps_in_an_epoch = 4, most_tapered_sweeps = 40;

/* Far above what a deal usually gives, though one that passes it is dealt again. A hub brings its share of
 * `most_arcs`, and each rank's first group can bring two. */
static uint64_t arcs_bound(const part_home *home, double all, double mean, double hub_share) {
    const double hubs = 2 * hub_share * home->most_arcs * sqrt(home->team->place.size);
    return (uint64_t)fmin(all, 1.02 * mean + hubs + 8 * sqrt(mean) + 16);
}

static part_layout layout_with(train_course *course, const part_home *home, uint32_t parts) {
    train_plan *plan = &course->plan;
    const bool caches = plan->job.cached_negatives > 0;
    const double all = (double)plan->size.arcs, share = 2.0 / parts;
    part_layout layout = {.parts = parts,
                          .bays = course->on.is_gpu && !caches ? 2 : 1,
                          .nodes =
                              2 * home->team->place.size * groups_of_a_rank(home->team, home->nodes, parts),
                          .arcs = arcs_bound(home, all, share * share * all, share),
                          .drawn_arcs = arcs_bound(home, all, share * all / (parts - 1), 1.0 / (parts - 1))};
    layout.guests = caches ? (uint32_t)(guests_per_resident * layout.nodes) : 0;
    const graph_size size = {layout.nodes, layout.arcs, is_directed(plan->size) ? layout.arcs : 0,
                             plan->size.weighted};
    const table_sizes tables = sampling_tables_bytes(size, layout.drawn_arcs, &plan->options);
    layout.job_bytes = (uint64_t)(tables.built + tables.borrowed) + SAMPLING_TABLE_SLACK;
    set_concurrency(course, layout.nodes);
    train_job job = plan->job;
    job.tables.node_count = layout.nodes + layout.guests;
    const train_memory memory = {node_tables_of(&job, plan->options.context), .job_bytes = layout.job_bytes};
    const train_footprint needs = course->on.backend->train_bytes(&course->on.settings, &job, &memory);
    layout.device_bytes = layout.bays * (needs.resident + layout.job_bytes);
    layout.host_bytes = needs.on_host + (course->on.is_gpu ? 0 : layout.device_bytes);
    return layout;
}

static gembed_status fewest_parts(train_course *course, const part_home *home, double *parts,
                                  gembed_error *err) {
    const uint32_t ranks = home->team->place.size, step = ranks > 1 ? 2 * ranks : 1;
    const uint32_t possible = (uint32_t)fmin(MOST_PARTS, team_own_count(home->team, ranks - 1, home->nodes));
    const uint32_t most = (uint32_t)fmin(possible, (double)home->nodes / least_part_nodes);
    uint32_t count = ranks > 1 ? step : 3;
    while (ranks > 1 && count < least_parts_of_a_team && count + step <= possible &&
           home->nodes / (count + step) >= least_nodes_for_that)
        count += step;
    part_layout layout = layout_with(course, home, count);
    while (layout.device_bytes > course->cap && layout.parts + step <= most)
        layout = layout_with(course, home, layout.parts + step);
    *parts = layout.parts;
    if (layout.device_bytes <= course->cap && layout.parts <= possible) return GEMBED_OK;
    return placement_past_cap(course, "even in parts, training", (double)layout.device_bytes, err);
}

static double host_bytes(const train_course *course, const part_home *home, const gembed_graph *graph,
                         const part_layout *layout) {
    const train_plan *plan = &course->plan;
    const double arc = plan->size.weighted ? 20 : 12, arcs = (double)adjacency_arc_count(&graph->arcs);
    const double grid = (double)layout->parts * layout->parts * (28 + 24.0 * home->team->place.size);
    const double moving =
        (layout->nodes + 2.0 * layout->guests) * ((double)plan->job.width * sizeof(float) + 32);
    const double resident = (layout->bays + 1.0) * (double)layout->job_bytes;
    return placement_model_bytes(course) + arc * arcs + 12.0 * home->own + 4.0 * home->nodes + grid + moving +
           resident + (double)layout->host_bytes;
}

gembed_status layout_choose(train_course *course, const part_home *home, const gembed_graph *graph,
                            part_layout *layout, gembed_error *err) {
    double parts = 0;
    gembed_status status = fewest_parts(course, home, &parts, err);
    if (status == GEMBED_OK) status = team_largest(home->team, &parts, err);
    if (status != GEMBED_OK) return status;
    *layout = layout_with(course, home, (uint32_t)parts);
    const double epochs = course->plan.options.epochs;
    layout->tapers = course->plan.options.hard_negatives > 0;
    const double sweeps = layout->tapers ? fmin(most_tapered_sweeps, tapered_sweeps_in_an_epoch * epochs)
                                         : fmin(most_sweeps, epochs / epochs_in_a_sweep);
    layout->sweeps = (uint32_t)fmin(fmax(least_sweeps, round(sweeps)), (double)course->plan.steps);
    return placement_check_host(course, host_bytes(course, home, graph, layout), err);
}
