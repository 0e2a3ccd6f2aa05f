/* Runs one workload, through the same calls as the commands that it stands for. */
#ifndef GEMBED_BENCH_TASKS_H
#define GEMBED_BENCH_TASKS_H

#include "backend/device.h"
#include "bench/planted.h"
#include "bench/workloads.h"

typedef struct {
    gembed_bench_options options;
    device on;
    const gembed_monitor *monitor;
} bench_setup;

gembed_status run_workload(const bench_setup *setup, const workload *work, const planted_graph *planted,
                           gembed_bench_row *row, gembed_error *err);

#endif
