#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "common/exact_loss.h"
#include "data/graph.h"
#include "gembed/bound.h"
#include "gembed/tree.h"
#include "model/model.h"
#include "read/feature_layout.h"
#include "text/name_field.h"
#include "text/text_sink.h"
#include "theory/sarkar_numbers.h"
#include "theory/tree_points.h"

/* The hyperbolic plane against the Euclidean one, on a noisy tree: the paper's Lemma 2 and Proposition 2. */

/* Mu is the least that one ordered pair on the wrong side of the threshold adds to the risk. */
static void set_risks(const gembed_tree_options *options, gembed_tree_report *found) {
    const double nodes = (double)found->nodes, arcs = 2 * (nodes - 1), others = (nodes - 1) * (nodes - 2);
    const double positive_mass = arcs + options->noise_positive * others;
    const double negative_mass = others + options->noise_negative * arcs;
    /* The lesser of 1/Z+ - r-/Z- and 1/Z- - r+/Z+, over one denominator so that nothing cancels. */
    const double signal = 1 - options->noise_positive * options->noise_negative;
    found->mu =
        negative_mass > 0 ? fmin(arcs, others) * signal / (positive_mass * negative_mass) : (double)NAN;
    found->least_risk = found->risk_gap = (double)NAN;
    if (!(found->mu > 0)) return;
    found->least_risk =
        options->noise_negative * arcs / negative_mass + options->noise_positive * others / positive_mass;
    if (found->six_stars > 0) found->risk_gap = 2 * found->mu * (double)found->six_stars;
}

/* The paper's (25): M > (3 A cosh 2R / (4 n mu V) + 1 / (2 A))^2. */
static double log10_published_samples(const gembed_tree_report *found, const gembed_bounds *bounds,
                                      double delta) {
    const double nodes = (double)found->nodes, radius = found->bound_radius;
    const double a = (sqrt(bounds->nu_pos.value) + sqrt(bounds->nu_neg.value)) * sqrt(8 * log(nodes)) +
                     sqrt(M_LN2 - log(delta));
    const double log_cosh = 2 * radius - M_LN2 + softplus(-4 * radius);
    const double first = log(3 * a / (2 * nodes * found->risk_gap)) + log_cosh, second = -log(2 * a);
    return 2 * (first + softplus(second - first)) / M_LN10;
}

static gembed_status bound_at_gap(const gembed_graph *graph, const gembed_tree_options *options,
                                  const gembed_tree_report *found, const gembed_monitor *monitor,
                                  gembed_bounds *bounds, gembed_error *err) {
    gembed_graph unweighted = *graph;
    unweighted.arcs.weights = NULL;
    unweighted.info.weighted = false;
    unweighted.info.total_weight = (double)graph->info.edges;

    gembed_train_options setting;
    gembed_bound_setting_init(&setting, sizeof setting);
    setting.space = GEMBED_SPACE_HYPERBOLIC;
    setting.dim = 2;
    setting.radius = found->bound_radius;
    setting.temperature = options->temperature;
    setting.threshold = found->threshold;
    setting.noise_positive = options->noise_positive;
    setting.noise_negative = options->noise_negative;

    gembed_bound_options request;
    gembed_bound_options_init(&request, sizeof request);
    request.setting = &setting;
    request.delta = options->delta;
    request.target = found->risk_gap;
    request.device = "cpu";
    if (options->threads > 0) request.threads = options->threads;
    return gembed_bound(&unweighted, &request, monitor, bounds, err);
}

/* Fills in the risks and the sample sizes of a report that has its nodes, threshold, bound radius and
 * stars. */
static gembed_status tree_compare_planes(const gembed_graph *graph, const gembed_tree_options *options,
                                         const gembed_monitor *monitor, gembed_tree_report *found,
                                         gembed_error *err) {
    set_risks(options, found);
    found->log10_samples_published = found->log10_samples_corrected = (double)NAN;
    found->log10_samples_metric = found->log10_samples_counting = (double)NAN;
    if (isnan(found->risk_gap)) return GEMBED_OK;
    gembed_bounds bounds = {.struct_size = sizeof bounds};
    const gembed_status status = bound_at_gap(graph, options, found, monitor, &bounds, err);
    if (status != GEMBED_OK) return status;
    if (options->temperature == 1)
        found->log10_samples_published = log10_published_samples(found, &bounds, options->delta);
    found->log10_samples_corrected = bounds.corrected.log10_samples_for_target;
    found->log10_samples_metric = bounds.metric.log10_samples_for_target;
    found->log10_samples_counting = bounds.counting.log10_samples_for_target;
    return GEMBED_OK;
}

void gembed_tree_options_init(gembed_tree_options *options, size_t size) {
    const gembed_tree_options defaults = {.struct_size = sizeof defaults,
                                          .temperature = 1,
                                          .coords = GEMBED_COORDS_LORENTZ,
                                          .noise_positive = 1e-4,
                                          .noise_negative = 1e-4,
                                          .delta = 0.1,
                                          .radius = (double)NAN,
                                          .threads = GEMBED_DEFAULT};
    sized_init(options, size, &defaults);
}

static bool is_within(double value, double min, double max) {
    return value >= min && value <= max;
}

static const char *complaint_about(const gembed_tree_options *o) {
    if (!is_within(o->temperature, 1e-6, 1e6)) return "--temperature must be from 1e-06 to 1e+06";
    if (!is_within(o->noise_positive, 0, 1)) return "--noise-pos must be from 0 to 1";
    if (!is_within(o->noise_negative, 0, 1)) return "--noise-neg must be from 0 to 1";
    if (!(o->delta > 0 && o->delta < 1)) return "--delta must be above 0 and below 1";
    if (o->radius <= 0 || o->radius > 1e9) return "--radius must be above 0 and at most 1e+09";
    if (o->coords < GEMBED_COORDS_DEFAULT || o->coords >= GEMBED_COORDS_HALF_SPACE)
        return "--coords must be lorentz, poincare or tangent";
    return NULL;
}

static gembed_status import_options(const gembed_tree_options *given, gembed_tree_options *options,
                                    gembed_error *err) {
    gembed_tree_options_init(options, sizeof *options);
    const gembed_status status = sized_import(options, given, err);
    if (status != GEMBED_OK) return status;
    const char *complaint = complaint_about(options);
    return complaint ? FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s", complaint) : GEMBED_OK;
}

gembed_status gembed_tree_options_check(const gembed_tree_options *options, gembed_error *err) {
    gembed_tree_options imported;
    return import_options(options, &imported, err);
}

static gembed_status write_field(const text_sink *sink, const char *field, const char *end,
                                 gembed_error *err) {
    const gembed_status status = text_sink_write(sink, field, strlen(field), err);
    return status == GEMBED_OK ? text_sink_write(sink, end, strlen(end), err) : status;
}

/* The centre's numbers are whole, and as the first row, "id 1 0 0" could be read back as a header. */
static const char *end_of_row(const name_table *names, const sarkar_text *text, uint32_t node) {
    if (node > 0 || !name_could_head_a_column(name_table_name(names, node))) return "\n";
    for (size_t axis = 0; axis < text->per_node; axis++)
        if (strpbrk(sarkar_coordinate(text, node, axis), ".e")) return "\n";
    return ".0\n";
}

static gembed_status write_points(const name_table *names, const sarkar_text *text, const char *path,
                                  const gembed_monitor *monitor, gembed_error *err) {
    output_file file = {0};
    text_sink sink = {0};
    const double started = clock_seconds();
    gembed_status status = output_file_open(&file, path, err);
    if (status == GEMBED_OK) status = text_sink_open(&sink, &file, err);
    for (uint32_t node = 0; status == GEMBED_OK && node < names->count; node++) {
        char quoted[NAME_FIELD_BYTES];
        status = write_field(&sink, name_field(name_table_name(names, node), '\t', quoted), "\t", err);
        for (size_t axis = 0; status == GEMBED_OK && axis < text->per_node; axis++)
            status = write_field(&sink, sarkar_coordinate(text, node, axis),
                                 axis + 1 < text->per_node ? "\t" : end_of_row(names, text, node), err);
        if (status == GEMBED_OK)
            status = node_progress(monitor, "writing", node + 1, names->count, started, err);
    }
    status = text_sink_close(&sink, status, err);
    if (status == GEMBED_OK) status = output_file_commit(&file, err);
    output_file_close(&file);
    if (status != GEMBED_OK) return status;
    warn_of_formulas(names, "import the first column as text", monitor);
    warn_of_tabs_in_csv(path, "end its name in .tsv", monitor);
    return GEMBED_OK;
}

static gembed_status place_and_verify(const tree_shape *tree, const sarkar_scale *scale, gembed_coords coords,
                                      const gembed_monitor *monitor, sarkar_text *text,
                                      gembed_tree_report *found, gembed_error *err) {
    sarkar_margin margin = {0};
    found->all_pairs_checked = sarkar_all_pairs_affordable(tree, scale);
    gembed_status status = sarkar_place(tree, scale, coords, monitor, text, err);
    if (status == GEMBED_OK)
        status = sarkar_verify(tree, scale, text, found->all_pairs_checked, monitor, &margin, err);
    found->longest_edge = margin.longest_edge;
    found->shortest_non_edge = isfinite(margin.shortest_non_edge) ? margin.shortest_non_edge : (double)NAN;
    return status;
}

static gembed_tree_report describe(const gembed_graph *graph, const tree_shape *tree,
                                   const sarkar_scale *scale) {
    return (gembed_tree_report){.struct_size = sizeof(gembed_tree_report),
                                .nodes = tree->count,
                                .max_degree = graph->info.max_degree,
                                .centre = tree->order[0],
                                .depth = tree->depth,
                                .edge_length = scale->edge_length,
                                .two_hop_distance = scale->two_hop_distance,
                                .threshold = scale->threshold,
                                .radius = scale->radius,
                                .digits = scale->digits,
                                .longest_edge = (double)NAN,
                                .shortest_non_edge = (double)NAN};
}

static gembed_status embed(const gembed_graph *graph, const tree_shape *tree, const char *path,
                           const gembed_tree_options *options, const gembed_monitor *monitor,
                           gembed_tree_report *report, gembed_error *err) {
    const sarkar_scale scale = sarkar_scale_for(graph->info.max_degree, tree->depth, options->temperature);
    /* A radius copied from a report may have been rounded down. */
    if (options->radius < scale.radius * (1 - 1e-5))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--radius must be at least %.6g, which this tree needs",
                       scale.radius);
    gembed_tree_report found = describe(graph, tree, &scale);
    found.bound_radius = fmax(scale.radius, options->radius);
    sarkar_text text = {0};
    const gembed_coords coords =
        options->coords == GEMBED_COORDS_DEFAULT ? GEMBED_COORDS_LORENTZ : options->coords;
    gembed_status status = path ? sarkar_check_size(tree, &scale, err) : GEMBED_OK;
    if (status == GEMBED_OK) status = tree_count_six_stars(tree, &found.six_stars, err);
    if (status == GEMBED_OK) status = tree_compare_planes(graph, options, monitor, &found, err);
    if (status == GEMBED_OK && path)
        status = place_and_verify(tree, &scale, coords, monitor, &text, &found, err);
    if (status == GEMBED_OK && path) status = write_points(&graph->names, &text, path, monitor, err);
    free(text.bytes);
    if (status == GEMBED_OK) sized_export(report, &found);
    return status;
}

gembed_status gembed_embed_tree(const gembed_graph *graph, const char *path,
                                const gembed_tree_options *options, const gembed_monitor *monitor,
                                gembed_tree_report *report, gembed_error *err) {
    if (graph_refuse_relations(graph, "tree", err) != GEMBED_OK) return GEMBED_ERROR_ARGUMENT;
    if (graph->info.closure)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "a tree must be read without its closure");
    gembed_graph *undirected = NULL;
    gembed_tree_options imported;
    tree_shape tree = {0};
    gembed_status status = import_options(options, &imported, err);
    if (status == GEMBED_OK && graph->info.directed) status = graph_undirected(graph, 1, &undirected, err);
    if (undirected) graph = undirected;
    if (status == GEMBED_OK) status = tree_shape_find(graph, &tree, err);
    if (status == GEMBED_OK && graph->info.weighted)
        monitor_note(monitor, "the weights are ignored: every edge of the tree gets the same length");
    if (status == GEMBED_OK) status = embed(graph, &tree, path, &imported, monitor, report, err);
    tree_shape_free(&tree);
    gembed_graph_free(undirected);
    return status;
}

gembed_status tree_blank_model(const name_table *names, gembed_model **model, gembed_error *err) {
    gembed_train_options plane;
    gembed_train_options_init(&plane, sizeof plane);
    plane.space = GEMBED_SPACE_HYPERBOLIC, plane.dim = 2, plane.context = false;
    return model_create(names, &plane, model, err);
}
