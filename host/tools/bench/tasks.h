/* Runs one workload, through the same calls as the commands that it stands for. */
#ifndef GEMBED_TOOLS_BENCH_TASKS_H
#define GEMBED_TOOLS_BENCH_TASKS_H

#include "backend/device.h"
#include "data/graph.h"
#include "model/model.h"
#include "tools/bench/workloads.h"
#include "tools/generate/distributions.h"

/* A block model built in memory, whose blocks are small enough to be found in a few samples for each node. */

enum { PLANTED_EDGES_PER_NODE = 4 }; /* before repeats merge */

/* A zeroed one is safe to free. */
typedef struct {
    sbm_distribution distribution;
    gembed_graph *graph;
} planted_graph;

gembed_status planted_build(uint32_t nodes, planted_graph *planted, gembed_error *err);
void planted_free(planted_graph *planted);

/* How often the model puts a further edge of the distribution, which the graph lacks, closer than a random
 * target. */
double planted_held_out_auc(const planted_graph *planted, const gembed_model *model);

/* A hyperbolic model that scatters each block round a point. It has the same bits on every machine. */
gembed_status planted_model(const planted_graph *planted, int32_t dim, gembed_model **model,
                            gembed_error *err);

typedef struct {
    gembed_bench_options options;
    device on;
    const gembed_monitor *monitor;
} bench_setup;

gembed_status run_workload(const bench_setup *setup, const workload *work, const planted_graph *planted,
                           gembed_bench_row *row, gembed_error *err);

#endif
