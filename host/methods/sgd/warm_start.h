/* Training that starts from an earlier model. */
#ifndef GEMBED_METHODS_SGD_WARM_START_H
#define GEMBED_METHODS_SGD_WARM_START_H

#include "data/graph.h"
#include "model/model.h"

/* A zeroed one stands for a run from scratch, and is safe to free. */
typedef struct {
    gembed_graph
        *graph;     /* the same edges over the earlier model's nodes, in its order, and then the new ones */
    uint8_t *fixed; /* for each node, whether it stays where it is; NULL if none does */
    uint32_t fixed_count;
} warm_start;

/* Refuses options that the earlier model's rows cannot be used with. */
gembed_status warm_start_check(const gembed_train_options *options, gembed_error *err);

/* A node with no edge in the graph stays fixed, or negatives alone would push it away. */
gembed_status warm_start_prepare(const gembed_graph *graph, const gembed_train_options *options,
                                 warm_start *start, gembed_error *err);

/* Over rows that were started at random: copies the earlier ones, and puts each new node next to a
 * neighbour. */
gembed_status warm_start_place(const warm_start *start, const gembed_model *earlier, gembed_model *model,
                               gembed_error *err);

void warm_start_free(warm_start *start);

#endif
