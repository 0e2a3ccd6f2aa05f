#include "tools/bench/tasks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "gembed/bound.h"
#include "gembed/eval.h"
#include "model/coordinates.h"
#include "schema/spaces.h"
#include "tools/bench/roofline.h"
#include "tools/bench/workloads.h"

enum { BLOCK_NODES = 16, HELD_OUT_DRAWS = 50000 };
static const double mixing = 0.02;

gembed_status planted_build(uint32_t nodes, planted_graph *planted, gembed_error *err) {
    *planted =
        (planted_graph){.distribution = sbm_distribution_of(nodes, nodes / BLOCK_NODES, mixing, BENCH_SEED)};
    name_table names = {0};
    edge_list edges = {0};
    gembed_status status = GEMBED_OK;
    for (uint32_t node = 0, added = 0; status == GEMBED_OK && node < nodes; node++) {
        char name[16];
        status =
            name_table_intern(&names, name, (size_t)snprintf(name, sizeof name, "%u", node), &added, err);
    }
    for (uint64_t edge = 0; status == GEMBED_OK && edge < (uint64_t)nodes * PLANTED_EDGES_PER_NODE; edge++) {
        const edge_ends ends = sbm_edge(&planted->distribution, edge);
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
        const edge_ends ends = sbm_edge(&planted->distribution, first + draw);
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
        const edge_ends label = sbm_label(&planted->distribution, place);
        const uint64_t own = shuffle_key(BENCH_SEED, label.source),
                       block = shuffle_key(BENCH_SEED, nodes + label.target);
        float *row = (*model)->rows + (size_t)label.source * (*model)->width;
        for (uint32_t i = 0; i < (*model)->width; i++)
            row[i] = coordinate(block, i) + scatter * coordinate(own, i);
        row[0] = 1.0f + row[0] / (float)dim;
    }
    return GEMBED_OK;
}

/* Lock-free updates make the AUC vary, and more so on a tiny graph. Ranks are exact, and nu nearly so. */
static const double auc_tolerance = 0.03, quick_auc_tolerance = 0.1, map_tolerance = 1e-12,
                    nu_tolerance = 1e-9;

static gembed_train_options training_options(const bench_setup *setup, const workload *work) {
    gembed_train_options options;
    gembed_train_options_init(&options, sizeof options);
    if (traits_of(work->space)->similarity) {
        gembed_train_options_preset(&options, GEMBED_PRESET_LINE);
        /* It costs the same as the preset's, whose noise would drown what a few samples can teach. */
        options.negative_weight = 0.1;
        options.shared_negatives = 1; /* so that every row counted comes from memory */
    }
    if (work->skipgram_negatives) {
        options.sampler = GEMBED_SAMPLER_SKIPGRAM;
        options.negatives = work->skipgram_negatives;
    }
    options.space = work->space;
    options.dim = work->dim;
    options.learning_rate = work->learning_rate;
    options.epochs = work->length[setup->options.size];
    options.seed = BENCH_SEED;
    options.device = setup->on.info.name;
    options.threads = setup->options.threads;
    return options;
}

static gembed_status measure_traffic(const bench_setup *setup, gembed_bench_row *row, gembed_error *err) {
    device on = setup->on;
    if (!on.is_gpu) on.settings.threads = row->threads;
    roofline_table table = {.rows = (uint32_t)row->nodes * (row->context ? 2 : 1), .width = row->dim};
    const gembed_status status =
        measure_row_loop(&on, setup->options.size, &table, (double)row->rows_written / (double)row->rows_read,
                         &row->row_loop_bytes_per_second, err);
    row->row_bytes = table.row_bytes;
    row->bytes_per_second = (double)(row->rows_read + row->rows_written) * table.row_bytes / row->seconds;
    return status;
}

static gembed_status run_training(const bench_setup *setup, const workload *work,
                                  const planted_graph *planted, gembed_bench_row *row, gembed_error *err) {
    const gembed_train_options options = training_options(setup, work);
    gembed_train_report report = {.struct_size = sizeof report};
    gembed_model *model = NULL;
    const gembed_status status = gembed_train(planted->graph, &options, setup->monitor, &model, &report, err);
    if (status != GEMBED_OK) return status;
    row->sampler = gembed_sampler_name(model->options.sampler);
    row->loss = gembed_loss_name((int32_t)model->options.loss);
    row->negatives = (uint32_t)model->options.negatives;
    row->context = options.context;
    row->epochs = options.epochs;
    row->learning_rate = options.learning_rate;
    row->negative_weight = options.negative_weight;
    row->unit = "samples";
    row->count = report.samples;
    row->seconds = report.seconds;
    row->rows_read = report.rows_read;
    row->rows_written = report.rows_written;
    row->threads = report.threads;
    row->in_flight = report.in_flight;
    row->quality_name = "auc";
    row->quality = planted_held_out_auc(planted, model);
    row->quality_tolerance = setup->options.size == GEMBED_BENCH_QUICK ? quick_auc_tolerance : auc_tolerance;
    gembed_model_free(model);
    return measure_traffic(setup, row, err);
}

static gembed_status run_ranking(const bench_setup *setup, const workload *work, const planted_graph *planted,
                                 gembed_bench_row *row, gembed_error *err) {
    gembed_eval_options options;
    gembed_eval_options_init(&options, sizeof options);
    options.device = setup->on.info.name;
    options.threads = setup->options.threads;
    options.seed = BENCH_SEED;
    options.queries = 1;
    gembed_ranking ranking = {.struct_size = sizeof ranking};
    gembed_model *model = NULL;
    gembed_status status = planted_model(planted, work->dim, &model, err);
    /* One query first, so that loading cuBLAS is not timed. */
    if (status == GEMBED_OK && setup->on.is_gpu)
        status = gembed_evaluate(model, planted->graph, &options, setup->monitor, &ranking, err);
    options.queries = row->queries = (uint32_t)work->length[setup->options.size];
    if (status == GEMBED_OK)
        status = gembed_evaluate(model, planted->graph, &options, setup->monitor, &ranking, err);
    gembed_model_free(model);
    row->unit = "pairs";
    row->count = ranking.queries * row->nodes;
    row->seconds = ranking.seconds;
    row->quality_name = "map";
    row->quality = ranking.map;
    row->quality_tolerance = map_tolerance;
    return status;
}

static gembed_status run_nu(const bench_setup *setup, const workload *work, const planted_graph *planted,
                            gembed_bench_row *row, gembed_error *err) {
    gembed_train_options setting;
    gembed_bound_setting_init(&setting, sizeof setting);
    setting.space = work->space;
    setting.dim = work->dim;
    gembed_bound_options options;
    gembed_bound_options_init(&options, sizeof options);
    options.setting = &setting;
    options.device = setup->on.info.name;
    options.threads = setup->options.threads;
    gembed_bounds bounds = {.struct_size = sizeof bounds};
    /* Twice, so that loading LAPACK or cuSOLVER is not timed. */
    gembed_status status = gembed_bound(planted->graph, &options, setup->monitor, &bounds, err);
    if (status == GEMBED_OK) status = gembed_bound(planted->graph, &options, setup->monitor, &bounds, err);
    row->unit = "eigenvalues";
    row->count = 2;
    row->seconds = bounds.seconds;
    row->quality_name = "nu";
    row->quality = bounds.nu_pos.value + bounds.nu_neg.value;
    row->quality_tolerance = nu_tolerance;
    return status;
}

gembed_status run_workload(const bench_setup *setup, const workload *work, const planted_graph *planted,
                           gembed_bench_row *row, gembed_error *err) {
    *row = (gembed_bench_row){.struct_size = sizeof *row,
                              .workload = work->name,
                              .space = gembed_space_name((int32_t)work->space),
                              .nodes = planted->graph->info.nodes,
                              .edges = planted->graph->info.edges,
                              .seed = BENCH_SEED,
                              .epochs = (double)NAN,
                              .learning_rate = (double)NAN,
                              .negative_weight = (double)NAN,
                              .dim = (uint32_t)work->dim,
                              .bytes_per_second = (double)NAN,
                              .row_loop_bytes_per_second = (double)NAN};
    if (work->graph == GRAPH_TO_RANK) return run_ranking(setup, work, planted, row, err);
    if (work->graph == GRAPH_FOR_NU) return run_nu(setup, work, planted, row, err);
    return run_training(setup, work, planted, row, err);
}
