/* What the benchmark runs. Results are compared by these parameters, so a change here ends that for older
 * ones. */
#ifndef GEMBED_TOOLS_BENCH_WORKLOADS_H
#define GEMBED_TOOLS_BENCH_WORKLOADS_H

#include "gembed/bench.h"
#include "gembed/train.h"

enum { BENCH_SEED = 1, WORKLOAD_COUNT = 13, BENCH_SIZES = GEMBED_BENCH_LARGE + 1 };

typedef enum { GRAPH_IN_CACHE, GRAPH_IN_MEMORY, GRAPH_TO_RANK, GRAPH_FOR_NU, BENCH_GRAPHS } bench_graph;

/* The graph decides whether the task is training, ranking or nu. */
typedef struct {
    const char *name, *summary;
    bench_graph graph;
    gembed_space space;
    int32_t dim;
    int32_t skipgram_negatives; /* 0 for the default recipe */
    double learning_rate;
    double length[BENCH_SIZES]; /* epochs of training, or queries to rank */
} workload;

extern const workload workloads[WORKLOAD_COUNT];

uint32_t bench_graph_nodes(bench_graph graph, gembed_bench_size size);

double workload_bytes_per_node(const workload *work);

/* The name must be one of the table's. */
const workload *workload_named(const char *name);

/* `list` is as gembed_bench_options has it. */
gembed_status workloads_choose(const char *list, bool chosen[WORKLOAD_COUNT], gembed_error *err);

#endif
