#include "model/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/finite.h"
#include "base/memory.h"
#include "base/sized.h"
#include "data/display_names.h"
#include "model/relations.h"
#include "schema/options.h"

gembed_status model_create(const name_table *names, const gembed_train_options *options, gembed_model **model,
                           gembed_error *err) {
    *model = NULL;
    gembed_model *created = allocate_zeroed(1, sizeof *created);
    if (!created) return OUT_OF_MEMORY(err, "the model");
    created->options = *options;
    created->options.struct_size = sizeof created->options;
    created->options.checkpoints = NULL;
    for (const gembed_option *option = train_schema; option->name; option++)
        if (!is_model_key(option) && option->recording != GEMBED_RECORDED_AS_TENSOR)
            option_store(option, &created->options, option->default_value);
    created->options.negative_dims = negative_dims_of(options);
    created->info = (gembed_model_info){.struct_size = sizeof created->info,
                                        .nodes = names->count,
                                        .format_version = format_version_for(options),
                                        .done = 1};
    created->width = row_width(options->space, options->dim);
    created->rows = allocate_table(names->count, created->width * sizeof(float));
    if (options->context) created->context = allocate_table(names->count, created->width * sizeof(float));
    const bool weighted = traits_of(options->space)->weighted;
    if (weighted) created->lambda = allocate_zeroed(created->width, sizeof(float));
    if (options->relations) created->biases = allocate_table(names->count, sizeof(float));
    gembed_status status = (created->biases || !options->relations) && created->rows &&
                                   (created->context || !options->context) && (created->lambda || !weighted)
                               ? name_table_copy(names, &created->names, err)
                               : OUT_OF_MEMORY(err, "the model's vectors");
    if (status == GEMBED_OK)
        *model = created;
    else
        gembed_model_free(created);
    return status;
}

void gembed_model_describe(const gembed_model *model, gembed_model_info *info) {
    gembed_model_info ours = model->info;
    ours.display_names = model->names.shown.count;
    sized_export(info, &ours);
}

uint32_t gembed_model_node_view(const gembed_model *model, uint64_t node) {
    return model->node_views && node < model->names.count ? model->node_views[node] : 0;
}

_Static_assert(GEMBED_MAX_HIDDEN_LAYERS + 1 == MAX_ENCODER_LAYERS, "every layer but the last is hidden");

bool gembed_model_describe_view(const gembed_model *model, uint32_t view, gembed_view_info *info) {
    if (view > model->info.views) return false;
    gembed_view_info ours = {.struct_size = sizeof ours};
    for (uint32_t node = 0; node < model->names.count; node++)
        ours.nodes += gembed_model_node_view(model, node) == view;
    if (view > 0) {
        const view_encoder *encoder = &model->encoders[view - 1];
        ours.features = encoder->layers[0].inputs;
        for (; ours.hidden_layers + 1 < encoder->layer_count; ours.hidden_layers++)
            ours.hidden_units[ours.hidden_layers] = encoder->layers[ours.hidden_layers].outputs;
        ours.centred = encoder->shift != NULL;
        ours.scaled = encoder->scale != NULL;
        ours.unit_rows = encoder->unit_rows;
    }
    sized_export(info, &ours);
    return true;
}

void gembed_model_options(const gembed_model *model, gembed_train_options *options, size_t size) {
    sized_init(options, size, &model->options);
}

const char *gembed_model_node_name(const gembed_model *model, uint64_t node) {
    return node < model->names.count ? name_table_name(&model->names, (uint32_t)node) : NULL;
}

const char *gembed_model_display_name(const gembed_model *model, uint64_t node) {
    return display_name_of(&model->names, node);
}

gembed_status gembed_model_set_display_names(gembed_model *model, const char *const *names, size_t count,
                                             gembed_error *err) {
    const gembed_status status = display_names_import(&model->names, names, count, err);
    if (status == GEMBED_OK) model->run_checksum = 0;
    return status;
}

const char *gembed_model_paths(const gembed_model *model) {
    return model->info.paths;
}

const char *gembed_model_relationships(const gembed_model *model) {
    return model->info.relationships;
}

const char *gembed_model_columns(const gembed_model *model) {
    return model->info.columns;
}

void model_record_graph(gembed_model *model, const gembed_graph_info *graph, uint64_t checksum) {
    gembed_model_info *info = &model->info;
    info->edges = graph->edges;
    info->isolated_nodes = graph->isolated_nodes;
    info->directed = graph->directed || graph->relations;
    info->closure = graph->closure;
    info->bipartite = graph->bipartite;
    info->unweighted = graph->unweighted;
    info->integer_ids = graph->integer_ids;
    memcpy(info->columns, graph->columns, sizeof info->columns);
    memcpy(info->paths, graph->paths, sizeof info->paths);
    memcpy(info->relationships, graph->relationships, sizeof info->relationships);
    info->graph_checksum = checksum;
}

void gembed_model_free(gembed_model *model) {
    if (!model) return;
    name_table_free(&model->names);
    if (!mapped_file_holds(&model->file, model->rows)) free(model->rows);
    if (!mapped_file_holds(&model->file, model->context)) free(model->context);
    mapped_file_close(&model->file);
    ranker_free(model->ranker);
    placer_free(model->placer);
    name_table_free(&model->relations);
    free(model->maps);
    free(model->biases);
    free(model->roots);
    free(model->lambda);
    free(model->eigenvalues);
    free(model->node_views);
    for (uint32_t view = 0; model->encoders && view < model->info.views; view++)
        encoder_free(&model->encoders[view]);
    free(model->encoders);
    free(model);
}

gembed_status model_check_unchanged(const gembed_model *model, gembed_error *err) {
    if (!mapped_file_changed(&model->file)) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_IO, "the model's file changed while it was in use; run again");
}

const float *gembed_model_lambda(const gembed_model *model) {
    return model->lambda;
}

double bilinear_largest_weight(const gembed_model *model) {
    double largest = 0;
    for (uint32_t i = 0; i < model->width; i++)
        largest = fmax(largest, fabs((double)bilinear_weight(model, i)));
    return largest;
}

double bilinear_similarity(const gembed_model *model, const float *x, const float *y) {
    double sum = 0;
    for (uint32_t i = 0; i < model->width; i++)
        sum += (double)bilinear_weight(model, i) * ((double)x[i] * (double)y[i]) +
               (double)bilinear_bias(model, i) * ((double)x[i] + (double)y[i]);
    return sum;
}

void model_query_row(const gembed_model *model, const float *row, float *query) {
    const bool transforms = space_is_bilinear(model->options.space) && !model->lambda;
    for (uint32_t i = 0; i < model->width; i++)
        query[i] = transforms ? bilinear_weight(model, i) * row[i] + bilinear_bias(model, i) : row[i];
}

enum { MIN_NUMBERS_FOR_THREADS = 1 << 22 };

/* Why a row is no point of its space, or NULL. */
static const char *row_fault(const gembed_model *model, const float *rows, uint32_t node, bool known_finite) {
    const geometry *shape = geometry_of(model->options.space);
    const float *row = rows + (size_t)node * model->width;
    if (!known_finite && !all_finite(row, model->width)) return "is not finite";
    return shape->row_fault ? shape->row_fault(row, model->width) : NULL;
}

/* The node count if there is none. */
static uint32_t first_faulty(const gembed_model *model, const float *rows, bool known_finite) {
    const uint32_t nodes = model->names.count;
    uint32_t first = nodes;
    if (known_finite && !geometry_of(model->options.space)->row_fault) return first;
#pragma omp parallel for reduction(min : first) if ((size_t)nodes * model->width >= MIN_NUMBERS_FOR_THREADS)
    for (uint32_t node = 0; node < nodes; node++)
        if (node < first && row_fault(model, rows, node, known_finite)) first = node;
    return first;
}

static gembed_status check_tables(const gembed_model *model, bool known_finite, const char *label,
                                  gembed_status on_fault, gembed_error *err) {
    const float *const tables[] = {model->rows, model->context, NULL};
    for (const float *const *rows = tables; *rows; rows++) {
        const uint32_t node = first_faulty(model, *rows, known_finite);
        if (node < model->names.count)
            return FAILURE(err, on_fault, "%s: the %s of \"%.100s\" %s", label,
                           rows == tables ? "vector" : "context vector", name_table_name(&model->names, node),
                           row_fault(model, *rows, node, known_finite));
    }
    if (!relations_are_sound(model))
        return FAILURE(err, on_fault, "%s: a bias or the map of a relation holds an impossible value", label);
    if (!model->lambda || all_finite(model->lambda, model->width)) return GEMBED_OK;
    return FAILURE(err, on_fault, "%s: lambda is not finite", label);
}

gembed_status model_check_rows(const gembed_model *model, const char *label, gembed_status on_fault,
                               gembed_error *err) {
    return check_tables(model, false, label, on_fault, err);
}

gembed_status model_check_finite_rows(const gembed_model *model, const char *label, gembed_error *err) {
    return check_tables(model, true, label, GEMBED_ERROR_INPUT, err);
}
