#include "methods/sgd/shape.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "data/hierarchy.h"
#include "data/parents.h"
#include "methods/sgd/defaults.h"
#include "methods/sgd/options.h"
#include "schema/options.h"
#include "schema/spaces.h"

/* Few dimensions have no room to set parents apart, and lose other ancestors by trying. */
enum { MIN_DIM_FOR_PARENTS = 16 };
static const double direct_weight = 60, direct_weight_in_few_dims = 3, temperature = 0.2, rate = 1.1;
static const double usual_epochs = 300, min_epochs = 20, max_epochs = 2000;
static const double small_graph_steps = 1.5e7, large_graph_steps = 1e8, steps_per_node = 1000;

void hierarchy_resolve(gembed_train_options *options, const gembed_graph_info *graph) {
    const double edges = (double)graph->edges;
    const double enough = fmax(large_graph_steps, steps_per_node * (double)graph->nodes);
    const double usual = fmax(usual_epochs, fmin(max_epochs, ceil(small_graph_steps / edges)));
    if (graph->closure)
        fill_real(&options->direct_weight,
                  options->dim >= MIN_DIM_FOR_PARENTS ? direct_weight : direct_weight_in_few_dims);
    if (curves_negatively(options->space) && options->loss == GEMBED_LOSS_SOFTMAX && options->power != 2 &&
        !options->init && isnan(options->radius) && train_options_sampler(options) == GEMBED_SAMPLER_AUTO) {
        fill_real(&options->temperature, temperature);
        fill_real(&options->learning_rate, rate);
    }
    if (!options->fixed_samples)
        fill_real(&options->epochs, fmax(min_epochs, fmin(usual, ceil(enough / edges))));
}

static const double min_radius_beyond_plane = 13;

static bool is_nearly_a_tree(const adjacency *arcs) {
    uint8_t *direct = mark_direct_arcs(arcs);
    uint64_t count = 0;
    for (uint64_t arc = 0; direct && arc < adjacency_arc_count(arcs); arc++) count += bit_is_set(direct, arc);
    free(direct);
    return count > 0 && 100 * count <= 101 * (uint64_t)arcs->node_count;
}

static bool suits_radial_start(const gembed_graph *graph, const gembed_train_options *o) {
    if (!curves_negatively(o->space) || o->dim < 2 || o->dim > MAX_RADIAL_DIM || o->init || o->context ||
        o->window > 1 || train_options_sampler(o) != GEMBED_SAMPLER_AUTO)
        return false;
    /* Beyond the plane it gains only with room, with the default loss, and where no second parent pulls. */
    return o->dim == 2 || (!(o->radius < min_radius_beyond_plane) && o->loss == GEMBED_LOSS_SOFTMAX &&
                           o->power != 2 && is_nearly_a_tree(&graph->arcs));
}

gembed_status shape_defaults(const gembed_graph *graph, bool share, const gembed_monitor *monitor,
                             gembed_train_options *options, gembed_error *err) {
    const gembed_graph_info *info = &graph->info;
    if (options->start == GEMBED_START_RADIAL && share)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--start radial does not work with --mpi");
    if (share)
        return options->direct_weight > 1 && !info->closure
                   ? FAILURE(err, GEMBED_ERROR_ARGUMENT, "--direct-weight above 1 needs --closure")
                   : GEMBED_OK;
    const bool may_be_one = options->task != GEMBED_TASK_LINKS;
    const bool plainly = may_be_one && looks_like_hierarchy(graph, monitor);
    const bool closed = info->closure || (may_be_one && info->directed && is_nearly_transitive(graph));
    if (options->direct_weight > 1 && !info->closure && (!closed || graph->arcs.weights))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--direct-weight %g%s needs --closure, or else give --direct-weight 1",
                       options->direct_weight, options->init ? ", which follows the --init model," : "");
    if (options->start == GEMBED_START_RADIAL && !closed)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--start radial needs every ancestor of a node: pass --closure");
    if (options->start == GEMBED_START_DEFAULT && closed && suits_radial_start(graph, options))
        options->start = GEMBED_START_RADIAL;
    /* They sharpen a hierarchy, and cost other graphs their unseen links. */
    if (!plainly && !closed) fill_integer(&options->hard_negatives, 0);
    return GEMBED_OK;
}

void shape_as_first_released(gembed_train_options *options, const gembed_graph_info *graph) {
    gembed_train_options resolved = *options;
    train_resolve_defaults(&resolved, graph);
    if (resolved.hard_negatives > 0) options->hard_negatives = resolved.hard_negatives;
    options->start = resolved.start;
}

gembed_status shape_weigh(gembed_graph *graph, const gembed_train_options *options, gembed_error *err) {
    if (graph->arcs.weights || !graph->info.directed || !(options->direct_weight > 1)) return GEMBED_OK;
    graph->arcs.weights = weigh_direct_arcs(&graph->arcs, options->direct_weight, &graph->info.total_weight);
    graph->info.weighted = true;
    return graph->arcs.weights ? GEMBED_OK : OUT_OF_MEMORY(err, "the weights");
}

gembed_status shape_mark_roots(const gembed_graph *graph, const gembed_model *earlier,
                               const gembed_monitor *monitor, gembed_model *model, gembed_error *err) {
    if (!graph->info.closure || (earlier && !earlier->roots)) return GEMBED_OK;
    const adjacency *arcs = &graph->arcs;
    const uint32_t old = earlier ? earlier->names.count : 0;
    model->roots = allocate_bits(arcs->node_count);
    if (!model->roots) return OUT_OF_MEMORY(err, "the roots");
    for (uint32_t node = 0; node < arcs->node_count; node++)
        bit_set_if(model->roots, node,
                   adjacency_degree(arcs, node) == 0 && (node >= old || is_known_root(earlier, node)));
    for (uint64_t arc = 0; earlier && arc < adjacency_arc_count(arcs); arc++) {
        const uint32_t top = arcs->targets[arc];
        if (adjacency_degree(arcs, top) > 0 || is_known_root(model, top)) continue;
        monitor_note(monitor,
                     "warning: the edges stop at \"%.100s\", which has a parent in the --init model, so the "
                     "nodes below it will be "
                     "misplaced, and can be taken for parents; give the whole hierarchy, or at least every "
                     "edge up to the root",
                     name_table_name(&graph->names, top));
        break;
    }
    return GEMBED_OK;
}
