/* Lines a model up with a graph and a setting, and measures it. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "data/graph.h"
#include "gembed/risk.h"
#include "model/coordinates.h"
#include "model/match.h"
#include "model/model.h"
#include "model/relations.h"
#include "theory/risk_evaluator.h"

static void renumber(const adjacency *arcs, const uint32_t *to_model, adjacency *whole) {
    for (uint32_t node = 0; node < arcs->node_count; node++)
        whole->offsets[to_model[node] + 1] = adjacency_degree(arcs, node);
    for (uint32_t node = 0; node < whole->node_count; node++)
        whole->offsets[node + 1] += whole->offsets[node];
    for (uint64_t arc = 0; arc < adjacency_arc_count(arcs); arc++)
        whole->targets[arc] = to_model[arcs->targets[arc]];
}

/* The checksum counts nodes without an edge, and nodes may have been appended since. So training's nodes may
 * end with the graph's last, or wherever a view ends. */
static bool matches_at_some_end(const gembed_model *model, adjacency whole, uint32_t min) {
    uint32_t tries = GEMBED_MAX_VIEWS + 2;
    for (uint32_t end = min; end <= model->names.count && tries > 0; end++) {
        if (end > min && end < model->names.count &&
            gembed_model_node_view(model, end) == gembed_model_node_view(model, end - 1))
            continue;
        whole.node_count = end;
        if (arcs_checksum(&whole) == model->info.graph_checksum) return true;
        tries--;
    }
    return false;
}

/* Whether these are the edges that the model was trained on. `to_model` has the model's number of each of the
 * graph's nodes, and ascends. */
static gembed_status are_training_edges(const gembed_model *model, const gembed_graph *graph,
                                        const uint32_t *to_model, bool *same, gembed_error *err) {
    const adjacency *arcs = &graph->arcs;
    *same = model->info.edges == 0 || model->info.edges == graph->info.edges;
    if (!*same || model->info.graph_checksum == 0) return GEMBED_OK;
    adjacency whole = {model->names.count, allocate_zeroed((size_t)model->names.count + 1, sizeof(uint64_t)),
                       allocate(adjacency_arc_count(arcs), sizeof(uint32_t)), arcs->weights, NULL};
    const bool has_room = whole.offsets && whole.targets;
    if (has_room) {
        renumber(arcs, to_model, &whole);
        *same = matches_at_some_end(model, whole, to_model[arcs->node_count - 1] + 1);
    }
    free(whole.offsets);
    free(whole.targets);
    return has_room ? GEMBED_OK : OUT_OF_MEMORY(err, "comparing the edges");
}

static const uint64_t default_fresh_samples = 1000000;
/* About a second of one thread. It is the same for every device, so that all give the same answer. */
static const double max_exact_work = 1e9, work_per_pair = 30;

/* The graph's nodes in the model's order, so that the order of its lines changes no draw. */
typedef struct {
    gembed_graph *graph;
    double *rows;  /* the sources, and then the targets if they differ */
    double radius; /* of these rows themselves */
    uint32_t *to_model;
    uint8_t *groups;
} placed_graph;

static bool has_two_tables(const gembed_model *model) {
    return model->context || space_is_bilinear(model->options.space);
}

/* Negatives are drawn only between two groups that some edge joins. */
static uint8_t group_of_node(const gembed_model *model, const gembed_graph *graph, uint32_t node) {
    if (graph->info.bipartite && !model->info.views)
        return (uint8_t)side_of(name_table_name(&model->names, node), name_table_length(&model->names, node));
    return (uint8_t)gembed_model_node_view(model, node);
}

static size_t placed_width(const gembed_model *model) {
    return (size_t)model->width + traits_of(model->options.space)->biased;
}

/* Sources take up the bilinear weights, so that it becomes an inner product: with `sips`, of (y, 1, u) and
 * (y', u', 1). A weight over 1 reaches as far as longer rows would. */
static void place_row(const gembed_model *model, const float *row, bool is_source, size_t place,
                      placed_graph *placed) {
    const gembed_space space = model->options.space;
    double *own = placed->rows + place * placed_width(model);
    for (uint32_t i = 0; i < model->width; i++) {
        own[i] = (double)row[i];
        if (is_source && space_is_bilinear(space))
            own[i] = (double)bilinear_weight(model, i) * own[i] + (double)bilinear_bias(model, i);
    }
    if (traits_of(space)->biased) own[model->width] = is_source ? (double)row[model->width - 1] : 1;
    const double stretch = model->lambda ? sqrt(bilinear_largest_weight(model)) : 1;
    placed->radius = fmax(placed->radius, stretch * row_depth(space, row, model->width));
}

static gembed_status place_graph(const gembed_model *model, const gembed_graph *graph, placed_graph *placed,
                                 gembed_error *err) {
    matched_graph matched;
    name_table names = {0};
    gembed_status status = match_graph(model, graph, &matched, err);
    for (uint32_t node = 0; status == GEMBED_OK && node < graph->names.count; node++)
        if (matched.to_model[node] < 0)
            status = FAILURE(
                err, GEMBED_ERROR_INPUT,
                "the model lacks %llu of the graph's nodes, such as \"%.100s\"; a risk needs them all",
                (unsigned long long)matched.unknown_nodes, name_table_name(&graph->names, node));
    const size_t nodes = graph->names.count, tables = has_two_tables(model) ? 2 : 1;
    placed->rows = allocate(tables * nodes, placed_width(model) * sizeof(double));
    placed->to_model = allocate(nodes, sizeof *placed->to_model);
    placed->groups = allocate(nodes, sizeof *placed->groups);
    if (status == GEMBED_OK && (!placed->rows || !placed->to_model || !placed->groups))
        status = OUT_OF_MEMORY(err, "measuring the risk");
    for (uint32_t node = 0, place = 0; status == GEMBED_OK && node < model->names.count; node++) {
        if (matched.to_graph[node] < 0) continue;
        const uint32_t listed = (uint32_t)matched.to_graph[node];
        status = name_table_intern(&names, name_table_name(&graph->names, listed),
                                   name_table_length(&graph->names, listed), &place, err);
        placed->to_model[place] = node;
        placed->groups[place] = group_of_node(model, graph, node);
        place_row(model, model_row(model, node), true, place, placed);
        if (tables == 2) place_row(model, model_target_row(model, node), false, nodes + place, placed);
    }
    if (status == GEMBED_OK) status = graph_renumber(graph, &names, NULL, &placed->graph, err);
    name_table_free(&names);
    matched_graph_free(&matched);
    return status;
}

static gembed_status resolve_setting(const gembed_model *model, const gembed_graph *graph,
                                     const gembed_bound_options *options, theory_setting *setting,
                                     gembed_error *err) {
    gembed_bound_options request;
    gembed_train_options of_model;
    gembed_bound_options_init(&request, sizeof request);
    gembed_status status = sized_import(&request, options, err);
    if (!request.setting) {
        request.zero_one |= gembed_bound_setting_of_model(model, &of_model, sizeof of_model);
        request.setting = &of_model;
    }
    if (status == GEMBED_OK) status = theory_setting_resolve(&request, &graph->info, setting, err);
    if (status != GEMBED_OK) return status;
    setting->model.dim = model->options.dim;
    if (setting->model.space == model->options.space) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "the model's space is %s, so --space cannot be %s",
                   gembed_space_name(model->options.space), gembed_space_name(setting->model.space));
}

/* How many sequences the model was trained on, or 0 if this setting and graph would draw others. */
static uint64_t training_sequences(const gembed_model *model, const risk_evaluator *self) {
    const gembed_train_options *was = &model->options, *is = &self->plan.options;
    const bool same = was->sampler == is->sampler && was->positives == is->positives &&
                      was->negatives == is->negatives && was->noise_positive == is->noise_positive &&
                      was->noise_negative == is->noise_negative &&
                      (was->sampler != GEMBED_SAMPLER_SKIPGRAM || was->alpha == is->alpha);
    if (!same || self->linked || !theory_describes_run(was)) return 0;
    if (model->info.samples < was->fixed_samples)
        monitor_note(self->monitor, "warning: training ended before one pass over its sample, so the gap "
                                    "counts sequences that it never saw");
    if (model->info.graph_checksum == arcs_checksum(self->arcs))
        return was->fixed_samples ? was->fixed_samples : model->info.samples;
    monitor_note(self->monitor,
                 "the model was trained on another graph, so there is no training sample to compare with");
    return 0;
}

/* Kish's effective sample size: the edges are drawn by their weights. */
static double effective_edges(const gembed_graph *graph) {
    const adjacency *arcs = &graph->arcs;
    if (!arcs->weights) return (double)graph->info.edges;
    double squares = 0;
    for (uint64_t arc = 0; arc < adjacency_arc_count(arcs); arc++)
        squares += pow(arcs->weights[arc] / graph->info.total_weight, 2);
    return (graph->info.directed ? 1 : 2) / squares;
}

static gembed_status measure(const gembed_model *model, const theory_setting *setting, double radius,
                             risk_evaluator *self, gembed_risk *risk, gembed_error *err) {
    gembed_status status = setting->loss.zero_one && isnan(setting->loss.threshold)
                               ? risk_evaluator_choose_threshold(self, err)
                               : GEMBED_OK;
    risk->threshold = self->loss.threshold;
    moments fresh = {0}, trained = {0};
    if (status == GEMBED_OK)
        status =
            risk_evaluator_losses(self, STREAM_CERTIFICATE, risk->fresh_samples, "certifying", &fresh, err);
    if (status != GEMBED_OK) return status;
    theory_setting judged = *setting;
    judged.loss = self->loss;
    risk->expected_risk = risk->risk_estimate = fresh.mean;
    /* A hair more than the rows' own radius, for the rounding of their distances. */
    const interval range = loss_range(&judged, radius * (1 + 1e-6) + 1e-9);
    risk->risk_upper =
        isnan(risk->effective_edges)
            ? certified_risk(&self->loss, fresh, range, setting->request.delta)
            : certified_risk_beyond(&self->loss, fresh, risk->effective_edges, range, setting->request.delta);

    risk->linked_views_only = self->linked != NULL;
    risk->expected_is_exact =
        !self->linked && exact_risk_terms(self) * (work_per_pair + model->width) <= max_exact_work;
    if (risk->expected_is_exact) status = exact_risk(self, &risk->expected_risk, err);
    risk->training_samples = training_sequences(model, self);
    self->seed = model->options.seed;
    if (status == GEMBED_OK && risk->training_samples)
        status = risk_evaluator_losses(self, STREAM_TRAINING, risk->training_samples, "replaying the sample",
                                       &trained, err);
    risk->empirical_risk = risk->training_samples ? trained.mean : (double)NAN;
    risk->gap = risk->expected_risk - risk->empirical_risk;
    return status;
}

/* An estimate: with less work, the CPU is done before a GPU has started. */
static bool gains_from_gpu(const gembed_model *model, const theory_setting *setting, uint64_t fresh_samples) {
    const bool replays = theory_describes_run(&model->options);
    const uint64_t trained =
        model->options.fixed_samples ? model->options.fixed_samples : model->info.samples;
    const double pairs = ((double)fresh_samples + (replays ? (double)trained : 0)) *
                         (setting->model.positives + setting->model.negatives);
    return pairs * (work_per_pair + model->width) >= 10 * max_exact_work;
}

gembed_status gembed_measure_risk(const gembed_model *model, const gembed_graph *graph,
                                  const gembed_bound_options *options, uint64_t fresh_samples,
                                  const gembed_monitor *monitor, gembed_risk *risk, gembed_error *err) {
    if (model_refuse_relations(model, "bound", err) != GEMBED_OK ||
        graph_refuse_relations(graph, "bound", err) != GEMBED_OK)
        return GEMBED_ERROR_ARGUMENT;
    if (model->info.method == GEMBED_METHOD_CDMCA)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "a model from cdmca has no loss or sampler, and so no risk");
    const double started = clock_seconds();
    gembed_risk result = {.struct_size = sizeof result,
                          .fresh_samples = fresh_samples ? fresh_samples : default_fresh_samples};
    theory_setting setting;
    placed_graph placed = {0};
    risk_evaluator self = {0};
    device on;
    gembed_status status = resolve_setting(model, graph, options, &setting, err);
    if (status == GEMBED_OK)
        status = device_choose(setting.request.device, setting.request.threads,
                               gains_from_gpu(model, &setting, result.fresh_samples), monitor, &on, err);
    if (status == GEMBED_OK) status = place_graph(model, graph, &placed, err);
    if (status == GEMBED_OK && placed.radius > setting.model.radius * (1 + 1e-6))
        monitor_note(monitor,
                     "warning: the model reaches radius %.4g, so bounds for radius %g do not cover it; the "
                     "certificate does",
                     placed.radius, setting.model.radius);
    if (status == GEMBED_OK)
        status = risk_evaluator_open(&self, placed.graph, placed.rows, has_two_tables(model), &setting, &on,
                                     monitor, err);
    if (status == GEMBED_OK) status = risk_evaluator_keep_to_linked(&self, placed.groups, err);
    bool trained_on = false;
    if (status == GEMBED_OK)
        status = are_training_edges(model, placed.graph, placed.to_model, &trained_on, err);
    result.effective_edges = trained_on ? (double)NAN : effective_edges(graph);
    if (status == GEMBED_OK) status = measure(model, &setting, placed.radius, &self, &result, err);
    risk_evaluator_close(&self);
    gembed_graph_free(placed.graph);
    free(placed.rows);
    free(placed.to_model);
    free(placed.groups);
    if (status != GEMBED_OK) return status;
    snprintf(result.device, sizeof result.device, "%s", result.linked_views_only ? "cpu" : on.info.name);
    result.seconds = clock_seconds() - started;
    sized_export(risk, &result);
    return GEMBED_OK;
}
