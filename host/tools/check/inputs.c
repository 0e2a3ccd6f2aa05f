#include "tools/check/inputs.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "common/relation_maps.h"
#include "data/triples.h"
#include "methods/sgd/defaults.h"
#include "methods/sgd/options.h"
#include "methods/sgd/relation_fit.h"
#include "methods/sgd/rows.h"

double input_number(uint64_t seed, uint64_t index) {
    return 2 * (double)random_fraction((uint32_t)shuffle_key(seed, index)) - 1;
}

static gembed_status add_names(name_table *names, uint32_t first, uint32_t count, gembed_error *err) {
    gembed_status status = GEMBED_OK;
    for (uint32_t i = 0, added = 0; status == GEMBED_OK && i < count; i++) {
        char name[16];
        const size_t length = (size_t)snprintf(name, sizeof name, "%u", first + i);
        status = name_table_intern(names, name, length, &added, err);
    }
    return status;
}

/* Takes the status of listing the edges, and frees them. */
static gembed_status finish_graph(gembed_status status, uint32_t nodes, edge_list *edges, bool directed,
                                  gembed_graph **graph, gembed_error *err) {
    name_table names = {0};
    if (status == GEMBED_OK) status = add_names(&names, 0, nodes, err);
    if (status == GEMBED_OK) status = graph_from_edges(&names, edges, directed, graph, err);
    name_table_free(&names);
    edge_list_free(edges);
    return status;
}

gembed_status input_graph(uint32_t nodes, uint32_t edges, bool directed, uint64_t seed, gembed_graph **graph,
                          gembed_error *err) {
    edge_list list = {0};
    gembed_status status = GEMBED_OK;
    for (uint32_t edge = 0; status == GEMBED_OK && edge < edges; edge++) {
        const double draw = input_number(seed, edge);
        const uint32_t source = edge % nodes, target = (uint32_t)(draw * draw * nodes);
        status = directed ? edge_list_add_weighted(&list, source, target, 1 + edge % 3, err)
                          : edge_list_add(&list, source, target, err);
    }
    return finish_graph(status, nodes, &list, directed, graph, err);
}

gembed_status input_triples(uint32_t nodes, uint32_t triples, uint32_t relations, uint64_t seed,
                            gembed_graph **graph, gembed_error *err) {
    edge_list list = {0};
    name_table names = {0}, kinds = {0};
    gembed_status status = add_names(&names, 0, nodes, err);
    if (status == GEMBED_OK) status = add_names(&kinds, 0, relations, err);
    for (uint32_t edge = 0; status == GEMBED_OK && edge < triples; edge++) {
        const double tail = input_number(seed, edge), kind = input_number(~seed, edge);
        const edge_ends ends = {edge % nodes, edge % 19 ? (uint32_t)(tail * tail * nodes) : edge % nodes};
        status = edge_list_add_triple(&list, ends, (uint32_t)(pow(kind, 4) * relations), err);
    }
    if (status == GEMBED_OK)
        status = graph_build_triples(&names, &kinds, &list, work_on(1), NULL, graph, err);
    name_table_free(&names);
    name_table_free(&kinds);
    edge_list_free(&list);
    return status;
}

gembed_status input_hierarchy(uint32_t arity, uint32_t depth, gembed_graph **graph, gembed_error *err) {
    uint32_t nodes = 1;
    for (uint32_t level = 0; level < depth; level++) nodes = arity * nodes + 1;
    edge_list list = {0};
    gembed_status status = GEMBED_OK;
    for (uint32_t node = 1; node < nodes; node++)
        for (uint32_t ancestor = node; status == GEMBED_OK && ancestor > 0;) {
            ancestor = (ancestor - 1) / arity;
            status = edge_list_add(&list, node, ancestor, err);
        }
    return finish_graph(status, nodes, &list, true, graph, err);
}

/* About 0.8 from the origin, at any width. */
static void spread_rows(const gembed_model *model, uint64_t seed, float *rows) {
    const double scale = sqrt(2.0 / model->width);
    for (size_t i = 0; i < (size_t)model->names.count * model->width; i++) {
        const bool is_height = curves_negatively(model->options.space) && i % model->width == 0;
        rows[i] = (float)(is_height ? 1 + 0.3 * input_number(seed, i) : scale * input_number(seed, i));
    }
}

/* The numbers that must be 0 stay so. */
static void spread_relations(const gembed_model *model, uint64_t seed) {
    const size_t width = model->width, count = (size_t)2 * model->relations.count * MAP_ROWS * width;
    for (uint32_t node = 0; node < model->names.count; node++)
        model->biases[node] = (float)input_number(seed + 2, node);
    for (size_t i = 0; i < count; i++) {
        const bool is_shift = i / width % MAP_ROWS == MAP_SHIFTS;
        if (is_shift && (i % width > 0 || !curves_negatively(model->options.space)))
            model->maps[i] = (float)(0.3 * input_number(seed + 3, i) / sqrt((double)width));
        else
            model->maps[i] *= (float)(1 + 0.3 * input_number(seed + 3, i));
    }
}

gembed_status input_model(const gembed_graph *graph, gembed_train_options *options, uint64_t seed,
                          gembed_model **model, gembed_error *err) {
    const gembed_train_options asked = *options;
    gembed_status status = train_options_import(&asked, options, err);
    if (status != GEMBED_OK) return status;
    train_resolve_defaults(options, &graph->info);
    status = model_create(&graph->names, options, model, err);
    if (status != GEMBED_OK) return status;
    gembed_model *made = *model;
    spread_rows(made, seed, made->rows);
    if (made->context) spread_rows(made, ~seed, made->context);
    for (uint32_t i = 0; made->lambda && i < made->width; i++)
        made->lambda[i] = (float)input_number(seed + 1, i);
    rows_finish(made, NULL, 1);
    status = relations_start(graph, NULL, made, err);
    if (status == GEMBED_OK && made->maps) spread_relations(made, seed);
    return status;
}

gembed_status input_view(uint32_t first, uint32_t rows, uint32_t columns, bool sparse, uint64_t seed,
                         gembed_features **view, gembed_error *err) {
    enum { SPARSE_SPAN = 4 }; /* a sparse row has one value in each span of so many columns */
    gembed_features *made = *view = allocate_zeroed(1, sizeof *made);
    if (!made) return OUT_OF_MEMORY(err, "the features");
    const size_t in_row = sparse ? columns / SPARSE_SPAN : columns, count = rows * in_row;
    feature_matrix *matrix = &made->matrix;
    *matrix = (feature_matrix){rows, columns, .values = allocate(count, sizeof *matrix->values)};
    if (sparse) matrix->offsets = allocate((size_t)rows + 1, sizeof *matrix->offsets);
    if (sparse) matrix->indices = allocate(count, sizeof *matrix->indices);
    made->label = strdup("generated features");
    if (!made->label || !matrix->values || (sparse && (!matrix->offsets || !matrix->indices)))
        return OUT_OF_MEMORY(err, "the features");
    for (size_t i = 0; i < count; i++) {
        matrix->values[i] = input_number(seed, i);
        if (sparse)
            matrix->indices[i] = (uint32_t)(i % in_row * SPARSE_SPAN + shuffle_key(~seed, i) % SPARSE_SPAN);
    }
    for (size_t row = 0; sparse && row <= rows; row++) matrix->offsets[row] = row * in_row;
    return add_names(&made->names, first, rows, err);
}
