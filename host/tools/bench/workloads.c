#include "tools/bench/workloads.h"

#include <string.h>

#include "base/error.h"
#include "base/strings.h"

/* A large table gets only a few samples for each row, so its rates are high enough to learn from so few. */
/* clang-format off */
const workload workloads[WORKLOAD_COUNT] = {
    {"hyperbolic-10-cache", "the default recipe, on a table that fits the cache",
     GRAPH_IN_CACHE, GEMBED_SPACE_HYPERBOLIC, 10, 0, 0.3, {4, 100, 100}},
    {"hyperbolic-128-cache", "the default recipe at d=128",
     GRAPH_IN_CACHE, GEMBED_SPACE_HYPERBOLIC, 128, 0, 0.3, {4, 40, 100}},
    {"hyperbolic-128-k1-cache", "skipgram with 1 negative, to set beside inner-128-k1-cache",
     GRAPH_IN_CACHE, GEMBED_SPACE_HYPERBOLIC, 128, 1, 0.3, {4, 100, 100}},
    {"inner-128-k1-cache", "the line preset: skipgram, logistic, a context table and 1 negative",
     GRAPH_IN_CACHE, GEMBED_SPACE_INNER, 128, 1, 0.5, {8, 100, 100}},
    {"inner-128-k5-cache", "the same with 5 negatives",
     GRAPH_IN_CACHE, GEMBED_SPACE_INNER, 128, 5, 0.5, {8, 60, 100}},
    {"hyperbolic-10-memory", "hyperbolic-10-cache on a table far larger than the cache",
     GRAPH_IN_MEMORY, GEMBED_SPACE_HYPERBOLIC, 10, 0, 0.5, {2, 2, 8}},
    {"hyperbolic-128-memory", "likewise hyperbolic-128-cache",
     GRAPH_IN_MEMORY, GEMBED_SPACE_HYPERBOLIC, 128, 0, 0.5, {2, 1, 8}},
    {"hyperbolic-128-k1-memory", "likewise hyperbolic-128-k1-cache",
     GRAPH_IN_MEMORY, GEMBED_SPACE_HYPERBOLIC, 128, 1, 0.3, {2, 2, 16}},
    {"inner-128-k1-memory", "likewise inner-128-k1-cache",
     GRAPH_IN_MEMORY, GEMBED_SPACE_INNER, 128, 1, 1, {4, 3, 16}},
    {"inner-128-k5-memory", "likewise inner-128-k5-cache",
     GRAPH_IN_MEMORY, GEMBED_SPACE_INNER, 128, 5, 1, {4, 2, 16}},
    {"ranking-10", "exact ranking, as eval does it, of a fixed hyperbolic model",
     GRAPH_TO_RANK, GEMBED_SPACE_HYPERBOLIC, 10, 0, 0, {16, 16384, 32768}},
    {"ranking-128", "the same at d=128",
     GRAPH_TO_RANK, GEMBED_SPACE_HYPERBOLIC, 128, 0, 0, {16, 2048, 32768}},
    {"nu", "the imbalance that bound needs: the largest eigenvalue of two dense matrices",
     GRAPH_FOR_NU, GEMBED_SPACE_EUCLIDEAN, 10, 0, 0, {0}},
};
/* clang-format on */

/* For nu, 1,024 is the most at which every device takes the dense method. */
uint32_t bench_graph_nodes(bench_graph graph, gembed_bench_size size) {
    static const uint32_t nodes[BENCH_GRAPHS][BENCH_SIZES] = {[GRAPH_IN_CACHE] = {128, 8192, 32768},
                                                              [GRAPH_IN_MEMORY] = {256, 1000000, 8000000},
                                                              [GRAPH_TO_RANK] = {256, 131072, 1048576},
                                                              [GRAPH_FOR_NU] = {64, 1024, 1024}};
    return nodes[graph][size];
}

const char *gembed_bench_size_name(int32_t size) {
    static const char *const names[BENCH_SIZES] = {"quick", "standard", "large"};
    return size >= 0 && size < BENCH_SIZES ? names[size] : NULL;
}

const char *gembed_bench_workload_name(int32_t index) {
    return index >= 0 && index < WORKLOAD_COUNT ? workloads[index].name : NULL;
}

const char *gembed_bench_workload_summary(int32_t index) {
    return index >= 0 && index < WORKLOAD_COUNT ? workloads[index].summary : NULL;
}

/* The host holds the model, and after it the row loop's table of the same size. */
double workload_bytes_per_node(const workload *work) {
    const double graph_bytes = 200, tables = work->space == GEMBED_SPACE_INNER ? 2 : 1;
    return graph_bytes + tables * work->dim * sizeof(float);
}

const workload *workload_named(const char *name) {
    const workload *work = workloads;
    while (strcmp(work->name, name) != 0) work++;
    return work;
}

gembed_status workloads_choose(const char *list, bool chosen[WORKLOAD_COUNT], gembed_error *err) {
    const char *unknown = choose_by_name(list, gembed_bench_workload_name, chosen);
    if (!unknown) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--workload: there is no \"%.*s\"; --list names them",
                   listed_name_length(unknown), unknown);
}
