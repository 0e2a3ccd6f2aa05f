#include "check/runs.h"

#include <math.h>

#include "base/error.h"
#include "base/memory_limit.h"
#include "bench/ceiling.h"
#include "bench/tasks.h"
#include "check/inputs.h"
#include "gembed/eval.h"

/* Each limit lies under what the CPU reaches; docs/gpu.md has the figures. */
static const struct {
    uint32_t arity, depth;
    double epochs, least_map, least_auc, least_ranking_map;
} efforts[] = {
    [GEMBED_BENCH_QUICK] = {3, 4, 15, 0.9, 0.65, 0.4}, [GEMBED_BENCH_STANDARD] = {4, 6, 60, 0.95, 0.8, 0.2}};

static void judge(const char *measure, double value, double least, gembed_check_row *row, gembed_error *err) {
    row->measure = measure;
    row->value = value;
    row->limit = least;
    row->outcome = value >= least ? GEMBED_CHECK_PASSED : GEMBED_CHECK_FAILED;
    error_set(err, "its %s is %.3f, and should be at least %g", measure, value, least);
}

gembed_status check_hierarchy(const check_setup *setup, gembed_check_row *row, gembed_error *err) {
    const gembed_bench_size size = setup->options.size;
    gembed_train_options training;
    gembed_train_options_init(&training, sizeof training);
    training.epochs = efforts[size].epochs;
    training.device = setup->on.info.name;
    training.threads = setup->options.threads;
    gembed_eval_options scoring;
    gembed_eval_options_init(&scoring, sizeof scoring);
    scoring.device = "cpu"; /* so that the device is not its own judge */
    scoring.threads = setup->options.threads;
    gembed_train_report report = {.struct_size = sizeof report};
    gembed_ranking ranking = {.struct_size = sizeof ranking};
    gembed_graph *graph = NULL;
    gembed_model *model = NULL;
    gembed_status status = input_hierarchy(efforts[size].arity, efforts[size].depth, &graph, err);
    if (status == GEMBED_OK) status = gembed_train(graph, &training, setup->monitor, &model, &report, err);
    if (status == GEMBED_OK) status = gembed_evaluate(model, graph, &scoring, setup->monitor, &ranking, err);
    if (status == GEMBED_OK) {
        row->nodes = graph->info.nodes;
        row->in_flight = report.in_flight;
        judge("map", ranking.map, efforts[size].least_map, row, err);
    }
    gembed_model_free(model);
    gembed_graph_free(graph);
    return status;
}

/* Half of what is free, on the device and on the host alike. */
static gembed_status find_room(const device *on, uint64_t *bytes, gembed_error *err) {
    uint64_t on_device = UINT64_MAX;
    const uint64_t on_host = memory_available();
    const gembed_status status = on->is_gpu ? device_free_memory(on, &on_device, err) : GEMBED_OK;
    *bytes = (on_device < on_host ? on_device : on_host) / 2;
    return status;
}

static gembed_status time_workload(const check_setup *setup, workload work, uint64_t room,
                                   gembed_bench_row *timed, gembed_error *err) {
    enum { LEAST_NODES = 256 };
    const gembed_bench_size size = setup->options.size;
    const bench_setup bench = {{.threads = setup->options.threads, .size = size}, setup->on, setup->monitor};
    /* A GPU would be through the standard number of epochs too soon to be timed. */
    if (setup->on.is_gpu) work.length[GEMBED_BENCH_STANDARD] = work.length[GEMBED_BENCH_LARGE];
    const double fitting = fmax(LEAST_NODES, (double)room / workload_bytes_per_node(&work));
    planted_graph planted = {0};
    gembed_status status =
        planted_build((uint32_t)fmin(bench_graph_nodes(work.graph, size), fitting), &planted, err);
    if (status == GEMBED_OK) status = run_workload(&bench, &work, &planted, timed, err);
    planted_free(&planted);
    return status;
}

gembed_status check_workload(check_setup *setup, const char *name, gembed_check_row *row, gembed_error *err) {
    const gembed_bench_size size = setup->options.size;
    const workload *work = workload_named(name);
    const bool ranks = work->graph == GRAPH_TO_RANK;
    gembed_bench_row timed;
    uint64_t room = 0;
    gembed_status status = find_room(&setup->on, &room, err);
    if (status == GEMBED_OK && !ranks && isnan(setup->copy_bytes_per_second)) {
        double copied = 0;
        status = measure_copy(&setup->on, size, room, &copied, err);
        if (status == GEMBED_OK) setup->copy_bytes_per_second = copied;
    }
    if (status == GEMBED_OK) status = time_workload(setup, *work, room, &timed, err);
    if (status != GEMBED_OK) return status;
    row->unit = timed.unit;
    row->per_second = (double)timed.count / timed.seconds;
    row->bytes_per_second = timed.bytes_per_second;
    row->nodes = timed.nodes;
    row->in_flight = timed.in_flight;
    judge(timed.quality_name, timed.quality,
          ranks ? efforts[size].least_ranking_map : efforts[size].least_auc, row, err);
    return GEMBED_OK;
}
