/* What the checks run on. Each is a function of its seed. */
#ifndef GEMBED_TOOLS_CHECK_INPUTS_H
#define GEMBED_TOOLS_CHECK_INPUTS_H

#include "data/graph.h"
#include "model/model.h"

/* The index-th of the seed's numbers, which are uniform from -1 to 1. */
double input_number(uint64_t seed, uint64_t index);

/* Nodes are named by their numbers, and the low ones are hubs. A directed one has weights. */
gembed_status input_graph(uint32_t nodes, uint32_t edges, bool directed, uint64_t seed, gembed_graph **graph,
                          gembed_error *err);

/* Nodes and relations are named by their numbers. The first relation has most of the triples, and some are
 * loops. */
gembed_status input_triples(uint32_t nodes, uint32_t triples, uint32_t relations, uint64_t seed,
                            gembed_graph **graph, gembed_error *err);

/* The transitive closure of a complete tree. */
gembed_status input_hierarchy(uint32_t arity, uint32_t depth, gembed_graph **graph, gembed_error *err);

/* Resolves the options' defaults for the graph, and gives a model whose rows are spread as in the middle of a
 * run. */
gembed_status input_model(const gembed_graph *graph, gembed_train_options *options, uint64_t seed,
                          gembed_model **model, gembed_error *err);

/* A view of the nodes from `first`. If this sets `*view`, free that even after a failure. */
gembed_status input_view(uint32_t first, uint32_t rows, uint32_t columns, bool sparse, uint64_t seed,
                         gembed_features **view, gembed_error *err);

#endif
