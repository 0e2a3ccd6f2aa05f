/* Turns resolved options and a set of arcs into what the kernels are told. */
#ifndef GEMBED_METHODS_SGD_PLAN_H
#define GEMBED_METHODS_SGD_PLAN_H

#include "common/train_job.h"
#include "methods/sgd/tables.h"

/* With fewer nodes, a GPU keeps as few samples in flight as the CPU, and training never takes one by
 * itself. */
enum { MIN_NODES_FOR_GPU = 1024 };

typedef struct {
    gembed_train_options options;
    graph_size size;
    train_job job;
    uint64_t steps;
    uint64_t late_step;      /* from here `auto` weighs its uniform negatives up, and draws hard ones */
    uint64_t true_loss_step; /* until here a bounded loss is stood in for by its convex relative */
} train_plan;

static inline uint64_t aligned_steps(double steps) {
    return (uint64_t)steps / STEP_ALIGNMENT * STEP_ALIGNMENT;
}

/* All but the tables, of which it gives only the node count. */
gembed_status train_plan_outline(graph_size size, const gembed_train_options *options, train_plan *plan,
                                 gembed_error *err);

/* The plan then points into `arcs`. It is safe to free after a failure. A GPU lists the arcs' sources
 * itself. */
gembed_status train_plan_add_tables(train_plan *plan, const adjacency *arcs, bool with_sources,
                                    const gembed_monitor *monitor, gembed_error *err);

/* Both at once. */
gembed_status train_plan_build(const adjacency *arcs, uint64_t edges, const gembed_train_options *options,
                               const gembed_monitor *monitor, train_plan *plan, gembed_error *err);

/* The same for a graph with relations or without. */
gembed_status train_plan_for_graph(const gembed_graph *graph, const gembed_train_options *options,
                                   train_plan *plan, gembed_error *err);

/* The longest range from `first` that has at most `max` steps and stays within one phase of the run. */
train_range train_plan_range(const train_plan *plan, uint64_t first, uint64_t max);

/* Sigmoid and ramp are flat on the wrong side of the threshold, where every negative pair starts. */
gembed_loss convex_relative(gembed_loss loss);

/* The most samples that can be worked on at once among this many nodes, without costing quality. */
uint32_t train_plan_concurrency(const train_plan *plan, uint32_t nodes);

/* The same where hubs are damped and steps are added, as common/contention.h describes. */
uint32_t train_plan_damped_concurrency(const train_plan *plan, uint32_t nodes);

/* Steps that even a slow device takes in a moment, for where no measured rate can be used. */
uint64_t train_plan_brief_steps(const train_plan *plan, uint32_t in_flight);

void train_plan_free(train_plan *plan);

/* Whether the first rows have the coarse layout already. */
static inline bool starts_laid_out(const gembed_train_options *options) {
    return options->init || options->start == GEMBED_START_RADIAL;
}

#endif
