/* A run of the benchmark: the device, its roofline, and the workloads in turn. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/memory_limit.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "gembed/bench.h"
#include "tools/bench/roofline.h"
#include "tools/bench/tasks.h"

struct gembed_bench {
    gembed_bench_info info;
    gembed_bench_row rows[WORKLOAD_COUNT];
};

void gembed_bench_options_init(gembed_bench_options *options, size_t size) {
    const gembed_bench_options defaults = {
        .struct_size = sizeof defaults, .threads = GEMBED_DEFAULT, .size = GEMBED_BENCH_STANDARD};
    sized_init(options, size, &defaults);
}

static void read_processor_name(char *name, size_t size) {
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file) return;
    char line[256];
    while (!*name && fgets(line, sizeof line, file)) {
        const char *value = strstr(line, ": ");
        if (value && strncmp(line, "model name", strlen("model name")) == 0)
            snprintf(name, size, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
    }
    fclose(file);
}

static gembed_status check_memory(const bench_setup *setup, const workload *work, gembed_error *err) {
    const double needed = bench_graph_nodes(work->graph, setup->options.size) * workload_bytes_per_node(work);
    if (needed <= (double)memory_limit()) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_MEMORY,
                   "%s needs about %.1f GB of memory and %.1f GB can be had; choose a smaller --size or "
                   "another --workload",
                   work->name, needed / 1e9, (double)memory_limit() / 1e9);
}

static gpu_library library_for(const bool chosen[WORKLOAD_COUNT]) {
    gpu_library library = GPU_LIBRARY_NONE;
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        if (chosen[i] && workloads[i].graph == GRAPH_FOR_NU) return GPU_LIBRARY_SOLVER;
        if (chosen[i] && workloads[i].graph == GRAPH_TO_RANK) library = GPU_LIBRARY_BLAS;
    }
    return library;
}

static gembed_status prepare(bench_setup *setup, bool chosen[WORKLOAD_COUNT], gembed_error *err) {
    const gembed_bench_options *options = &setup->options;
    if (!gembed_bench_size_name((int32_t)options->size))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--size must be quick, standard or large");
    gembed_status status = workloads_choose(options->workloads, chosen, err);
    if (status == GEMBED_OK)
        status = device_choose_with(library_for(chosen), options->device, options->threads, true,
                                    setup->monitor, &setup->on, err);
    for (size_t i = 0; status == GEMBED_OK && i < WORKLOAD_COUNT; i++)
        if (chosen[i]) status = check_memory(setup, &workloads[i], err);
    return status;
}

/* Neighbouring workloads share a graph. */
static gembed_status run_chosen(const bench_setup *setup, const bool chosen[WORKLOAD_COUNT],
                                gembed_bench *bench, gembed_error *err) {
    planted_graph planted = {0};
    gembed_status status = GEMBED_OK;
    for (size_t i = 0; status == GEMBED_OK && i < WORKLOAD_COUNT; i++) {
        if (!chosen[i]) continue;
        monitor_note(setup->monitor, "running %s on %s", workloads[i].name, setup->on.info.name);
        const uint32_t nodes = bench_graph_nodes(workloads[i].graph, setup->options.size);
        if (!planted.graph || planted.graph->info.nodes != nodes) {
            planted_free(&planted);
            status = planted_build(nodes, &planted, err);
        }
        if (status == GEMBED_OK)
            status = run_workload(setup, &workloads[i], &planted, &bench->rows[bench->info.rows++], err);
    }
    planted_free(&planted);
    return status;
}

gembed_status gembed_bench_run(const gembed_bench_options *options, const gembed_monitor *monitor,
                               gembed_bench **bench, gembed_error *err) {
    bench_setup setup = {.monitor = monitor};
    bool chosen[WORKLOAD_COUNT];
    *bench = NULL;
    gembed_bench_options_init(&setup.options, sizeof setup.options);
    gembed_status status = sized_import(&setup.options, options, err);
    if (status == GEMBED_OK) status = prepare(&setup, chosen, err);
    if (status != GEMBED_OK) return status;
    gembed_bench *self = allocate_zeroed(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "the benchmark");
    gembed_bench_info *info = &self->info;
    *info = (gembed_bench_info){.struct_size = sizeof *info, .threads = setup.on.settings.threads};
    snprintf(info->device, sizeof info->device, "%s", setup.on.info.name);
    snprintf(info->device_description, sizeof info->device_description, "%s", setup.on.info.description);
    read_processor_name(info->processor, sizeof info->processor);
    status = measure_copy(&setup.on, setup.options.size, UINT64_MAX, &info->copy_bytes_per_second, err);
    if (status == GEMBED_OK) status = run_chosen(&setup, chosen, self, err);
    if (status == GEMBED_OK)
        *bench = self;
    else
        free(self);
    return status;
}

void gembed_bench_describe(const gembed_bench *bench, gembed_bench_info *info) {
    sized_export(info, &bench->info);
}

bool gembed_bench_row_at(const gembed_bench *bench, uint32_t index, gembed_bench_row *row) {
    if (index < bench->info.rows) sized_export(row, &bench->rows[index]);
    return index < bench->info.rows;
}

void gembed_bench_free(gembed_bench *bench) {
    free(bench);
}
