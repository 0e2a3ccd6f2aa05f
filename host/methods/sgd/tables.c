#include "methods/sgd/tables.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "data/alias.h"
#include "data/arc_sort.h"

/* With `auto`, powers of the in-degree: for negatives, and for positives once hard negatives are drawn. */
static const double popular_power = 0.6, rare_target_power = -0.2;

typedef struct {
    const adjacency *arcs;
    bool directed;
    const gembed_train_options *options;
    shared_work *work;
    double mean_weight;
    drawn_arcs drawn; /* its in-degrees have the weights rescaled to a mean of 1 */
} table_inputs;

/* A pass that sets `values` from the arcs or from each other. */
typedef struct {
    const table_inputs *in;
    double *values;
    const double *of_target; /* a factor for each node; may be NULL */
    double unit, power;
} table_pass;

static double arc_weight(const table_inputs *in, uint64_t arc) {
    return in->drawn.weights ? in->drawn.weights[arc] / in->mean_weight : 1.0;
}

static double sum_in_units(void *context, uint64_t first, uint64_t end) {
    const table_pass *pass = context;
    double sum = 0.0;
    for (uint64_t i = first; i < end; i++) sum += pass->values[i] / pass->unit;
    return sum;
}

/* Through the largest, so that the sum neither overflows nor underflows. */
static double mean_weight(const adjacency *arcs, shared_work *work) {
    if (!arcs->weights) return 1.0;
    const uint64_t count = adjacency_arc_count(arcs);
    table_pass pass = {.values = arcs->weights, .unit = work_largest(work, arcs->weights, count)};
    const double shares = work_by_range(work, count, sum_in_units, &pass).sum;
    return fmax(pass.unit * (shares / (double)count), 0x1p-1074);
}

double mean_arc_weight(const adjacency *arcs) {
    shared_work alone = work_on(1);
    return mean_weight(arcs, &alone);
}

typedef struct {
    const adjacency *arcs;
    uint32_t *sources;
} source_pass;

static double list_sources(void *context, uint64_t first, uint64_t end) {
    const source_pass *pass = context;
    uint32_t node = adjacency_source(pass->arcs, first);
    for (uint64_t arc = first; arc < end; node++)
        for (; arc < end && arc < pass->arcs->offsets[node + 1]; arc++) pass->sources[arc] = node;
    return 0;
}

static void add_in_degrees(void *context, uint64_t first, const uint32_t *places, size_t count) {
    const table_inputs in = *(table_inputs *)context;
    for (size_t i = 0; i < count; i++)
        in.drawn.in_degrees[in.arcs->targets[first + places[i]]] += arc_weight(&in, first + places[i]);
}

static void measure_in_degrees(table_inputs *in) {
    if (in->directed || in->arcs->weights)
        work_by_key(in->work, arc_targets(in->arcs), add_in_degrees, in);
    else
        for (uint32_t node = 0; node < in->arcs->node_count; node++)
            in->drawn.in_degrees[node] = adjacency_degree(in->arcs, node);
}

static double raise_values(void *context, uint64_t first, uint64_t end) {
    const table_pass *pass = context;
    for (uint64_t i = first; i < end; i++) pass->values[i] = pow(pass->values[i] / pass->unit, pass->power);
    return 0;
}

static double weigh_arcs(void *context, uint64_t first, uint64_t end) {
    const table_pass pass = *(table_pass *)context;
    const table_inputs in = *pass.in;
    for (uint64_t arc = first; arc < end; arc++) {
        const double weight = arc_weight(&in, arc);
        pass.values[arc] =
            weight > 0.0 && pass.of_target ? weight * pass.of_target[in.drawn.targets[arc]] : weight;
    }
    return 0;
}

static gembed_status build_arc_table(const table_inputs *in, const double *of_target, alias_table *table,
                                     gembed_error *err) {
    const uint64_t count = in->drawn.count;
    table_pass pass = {in, allocate_table(count, sizeof(double)), .of_target = of_target};
    if (!pass.values) return OUT_OF_MEMORY(err, "a sampling table");
    work_by_range(in->work, count, weigh_arcs, &pass);
    return alias_build_in_place(pass.values, count, in->work, table, err);
}

/* By how often a node is the target of a positive pair, noise included, to the given power. */
static gembed_status build_popular_table(const table_inputs *in, double power, alias_table *table,
                                         gembed_error *err) {
    const uint32_t nodes = in->arcs->node_count;
    const double noise = in->options->noise_positive;
    double *often = allocate_table(nodes, sizeof *often);
    if (!often) return OUT_OF_MEMORY(err, "a sampling table");
    for (uint64_t arc = 0; noise > 0.0 && arc < adjacency_arc_count(in->arcs); arc++)
        often[in->arcs->targets[arc]]++;
    for (uint32_t node = 0; node < nodes; node++)
        often[node] = in->drawn.in_degrees[node] + noise * (nodes - 1 - often[node]);
    table_pass pass = {.values = often, .unit = work_largest(in->work, often, nodes), .power = power};
    work_by_range(in->work, nodes, raise_values, &pass);
    return alias_build_in_place(often, nodes, in->work, table, err);
}

static gembed_status build_nonarc_table(const table_inputs *in, alias_table *table, gembed_error *err) {
    const uint32_t nodes = in->arcs->node_count;
    double *nonarcs = allocate_table(nodes, sizeof *nonarcs);
    if (!nonarcs) return OUT_OF_MEMORY(err, "a sampling table");
    for (uint32_t node = 0; node < nodes; node++)
        nonarcs[node] = nodes - 1 - adjacency_degree(in->arcs, node);
    return alias_build_in_place(nonarcs, nodes, in->work, table, err);
}

/* Uses up the in-degrees, so it comes last. */
static gembed_status build_hard_tables(const table_inputs *in, sampling_tables *tables, gembed_error *err) {
    /* An undirected graph is its own reverse. Favouring its rare targets would favour hubs as anchors, which
     * costs precision. */
    if (!in->directed) {
        tables->in = tables->out;
        return GEMBED_OK;
    }
    adjacency unweighted = *in->arcs, reversed = {0};
    unweighted.weights = NULL;
    gembed_status status = adjacency_transpose_shared(&unweighted, in->work, &reversed, err);
    if (status != GEMBED_OK) return status;
    tables->in = (neighbour_lists){reversed.offsets, reversed.targets};
    table_pass pass = {.values = in->drawn.in_degrees, .unit = 1, .power = rare_target_power};
    work_by_range(in->work, in->arcs->node_count, raise_values, &pass);
    return build_arc_table(in, in->drawn.in_degrees, &tables->late_arcs, err);
}

static gembed_status build_alias_tables(const table_inputs *in, sampling_tables *tables, gembed_error *err) {
    const gembed_train_options *options = in->options;
    const bool simple = options->sampler == GEMBED_SAMPLER_SIMPLE,
               tuned = options->sampler == GEMBED_SAMPLER_AUTO;
    if (options->relations) return GEMBED_OK; /* all is drawn uniformly */
    gembed_status status = in->drawn.weights ? build_arc_table(in, NULL, &tables->arcs, err) : GEMBED_OK;
    if (status == GEMBED_OK && !simple)
        status = build_popular_table(in, tuned ? popular_power : options->alpha, &tables->popular, err);
    if (status == GEMBED_OK && (simple || options->noise_positive > 0.0) &&
        adjacency_nonarc_count(in->arcs) > 0)
        status = build_nonarc_table(in, &tables->nonarc_sources, err);
    if (status == GEMBED_OK && options->hard_negatives > 0) status = build_hard_tables(in, tables, err);
    return status;
}

table_sizes sampling_tables_bytes(graph_size size, uint64_t drawn, const gembed_train_options *options) {
    const double nodes = size.nodes + 1.0, arcs = (double)(drawn ? drawn : size.arcs),
                 entry = sizeof(uint64_t), node = sizeof(uint32_t);
    const double lists = nodes * sizeof(uint64_t) + (double)size.arcs * node;
    const bool simple = options->sampler == GEMBED_SAMPLER_SIMPLE;
    double built = arcs * (drawn ? 2 * node : node) + (options->relations ? arcs * node : nodes * entry);
    if (size.weighted) built += arcs * (options->window > 1 ? entry + node : entry);
    if (!simple && options->noise_positive > 0) built += nodes * entry;
    if (is_directed(size) && options->hard_negatives > 0) built += lists + arcs * entry;
    return (table_sizes){built, lists, nodes * sizeof(double)};
}

static sampling_tables tables_over(const adjacency *arcs, const drawn_arcs *drawn) {
    return (sampling_tables){.node_count = arcs->node_count,
                             .arc_order = shuffle_of(drawn->count),
                             .out = {arcs->offsets, arcs->targets},
                             .listed_arcs = adjacency_arc_count(arcs),
                             .sources = drawn->sources,
                             .targets = drawn->targets,
                             .arcs.count = drawn->count,
                             .maps = drawn->maps};
}

sampling_tables sampling_tables_borrowed(const adjacency *arcs) {
    return tables_over(arcs, &(drawn_arcs){.count = adjacency_arc_count(arcs), .targets = arcs->targets});
}

/* An estimate, for the progress line. */
static uint32_t count_passes(const table_inputs *in) {
    const uint32_t for_weights = 3 + ALIAS_PASSES, for_hard_negatives = 4 + ALIAS_PASSES;
    return 3 + (in->drawn.sources != NULL) + ALIAS_PASSES + (in->arcs->weights ? for_weights : 0) +
           (in->directed && in->options->hard_negatives > 0 ? for_hard_negatives : 0);
}

gembed_status sampling_tables_build(const adjacency *arcs, bool directed, bool with_sources,
                                    const gembed_train_options *options, const gembed_monitor *monitor,
                                    sampling_tables *tables, gembed_error *err) {
    const uint64_t arc_count = adjacency_arc_count(arcs);
    shared_work work = work_on(options->threads);
    table_inputs in = {arcs, directed, options, &work,
                       .drawn = {arc_count, with_sources ? allocate_table(arc_count, sizeof(uint32_t)) : NULL,
                                 arcs->targets, arcs->weights,
                                 allocate_table(arcs->node_count, sizeof(double)), arcs->maps}};
    *tables = tables_over(arcs, &in.drawn);
    work_watch(&work, monitor, "building tables", directed ? arc_count : arc_count / 2, count_passes(&in),
               err);
    source_pass listing = {arcs, in.drawn.sources};
    gembed_status status = in.drawn.in_degrees && (listing.sources || !with_sources)
                               ? GEMBED_OK
                               : OUT_OF_MEMORY(err, "a sampling table");
    if (status == GEMBED_OK) {
        in.mean_weight = mean_weight(arcs, &work);
        if (with_sources) work_by_range(&work, arc_count, list_sources, &listing);
        measure_in_degrees(&in);
        status = build_alias_tables(&in, tables, err);
    }
    free(in.drawn.in_degrees);
    return status == GEMBED_OK ? work_finish(&work) : status;
}

gembed_status sampling_tables_for_part(const adjacency *arcs, drawn_arcs *drawn, bool directed,
                                       const gembed_train_options *options, sampling_tables *tables,
                                       gembed_error *err) {
    shared_work work = work_on(options->threads);
    const table_inputs in = {arcs, directed, options, &work, 1.0, *drawn};
    *tables = tables_over(arcs, drawn);
    drawn->sources = drawn->targets = drawn->maps = NULL;
    return build_alias_tables(&in, tables, err);
}

void sampling_tables_free(sampling_tables *tables) {
    if (tables->targets != tables->out.nodes) {
        free((void *)tables->targets);
        free((void *)tables->maps);
    }
    free((void *)tables->sources);
    if (tables->in.offsets != tables->out.offsets) {
        free((void *)tables->in.offsets);
        free((void *)tables->in.nodes);
    }
    alias_free(&tables->arcs);
    alias_free(&tables->late_arcs);
    alias_free(&tables->popular);
    alias_free(&tables->nonarc_sources);
    *tables = (sampling_tables){0};
}
