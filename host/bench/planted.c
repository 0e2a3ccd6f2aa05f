#include "bench/planted.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/workloads.h"
#include "model/geometry.h"

enum { BLOCK_NODES = 16, HELD_OUT_DRAWS = 50000 };
static const double mixing = 0.02;

gembed_status planted_build(uint32_t nodes, planted_graph *planted, gembed_error *err) {
    *planted = (planted_graph){.law = sbm_law_of(nodes, nodes / BLOCK_NODES, mixing, BENCH_SEED)};
    name_table names = {0};
    edge_list edges = {0};
    gembed_status status = GEMBED_OK;
    for (uint32_t node = 0, added = 0; status == GEMBED_OK && node < nodes; node++) {
        char name[16];
        status =
            name_table_intern(&names, name, (size_t)snprintf(name, sizeof name, "%u", node), &added, err);
    }
    for (uint64_t edge = 0; status == GEMBED_OK && edge < (uint64_t)nodes * PLANTED_EDGES_PER_NODE; edge++) {
        const edge_ends ends = sbm_edge(&planted->law, edge);
        status = edge_list_add(&edges, ends.source, ends.target, err);
    }
    if (status == GEMBED_OK) status = graph_from_edges(&names, &edges, false, &planted->graph, err);
    name_table_free(&names);
    edge_list_free(&edges);
    return status;
}

void planted_free(planted_graph *planted) {
    gembed_graph_free(planted->graph);
    planted->graph = NULL;
}

static bool is_new_pair(const adjacency *arcs, uint32_t source, uint32_t target) {
    return source != target && !bsearch(&target, arcs->targets + arcs->offsets[source],
                                        adjacency_degree(arcs, source), sizeof target, compare_nodes);
}

static double link_dissimilarity(const gembed_model *model, uint32_t source, uint32_t target) {
    return row_dissimilarity(model, model_row(model, source),
                             model_target_rows(model) + (size_t)target * model->width);
}

double planted_held_out_auc(const planted_graph *planted, const gembed_model *model) {
    const adjacency *arcs = &planted->graph->arcs;
    const uint64_t first = (uint64_t)arcs->node_count * PLANTED_EDGES_PER_NODE;
    const uint64_t draws = 4 * first < HELD_OUT_DRAWS ? 4 * first : HELD_OUT_DRAWS;
    double wins = 0, trials = 0;
    for (uint64_t draw = 0; draw < draws; draw++) {
        const edge_ends ends = sbm_edge(&planted->law, first + draw);
        const uint32_t rival =
            (uint32_t)random_below(shuffle_key(BENCH_SEED, first + draw), arcs->node_count);
        if (!is_new_pair(arcs, ends.source, ends.target) || !is_new_pair(arcs, ends.source, rival)) continue;
        const double near = link_dissimilarity(model, ends.source, ends.target),
                     far = link_dissimilarity(model, ends.source, rival);
        wins += near < far ? 1 : near == far ? 0.5 : 0;
        trials++;
    }
    return wins / trials;
}

static float coordinate(uint64_t key, uint32_t index) {
    return random_fraction((uint32_t)scramble(key + index * GOLDEN_STRIDE));
}

gembed_status planted_model(const planted_graph *planted, int32_t dim, gembed_model **model,
                            gembed_error *err) {
    gembed_train_options options;
    gembed_train_options_init(&options, sizeof options);
    options.dim = dim;
    const gembed_status status = model_create(&planted->graph->names, &options, model, err);
    if (status != GEMBED_OK) return status;
    const uint32_t nodes = planted->graph->names.count;
    /* Blocks overlap a little, as in a trained model. That takes more scatter in more dimensions. */
    const float scatter = 0.1f * sqrtf((float)dim);
    for (uint32_t place = 0; place < nodes; place++) {
        const edge_ends label = sbm_label(&planted->law, place);
        const uint64_t own = shuffle_key(BENCH_SEED, label.source),
                       block = shuffle_key(BENCH_SEED, nodes + label.target);
        float *row = (*model)->rows + (size_t)label.source * (*model)->width;
        for (uint32_t i = 0; i < (*model)->width; i++)
            row[i] = coordinate(block, i) + scatter * coordinate(own, i);
        row[0] = 1.0f + row[0] / (float)dim;
    }
    return GEMBED_OK;
}
