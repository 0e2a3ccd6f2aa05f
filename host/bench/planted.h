/* A block model built in memory, whose blocks are small enough to be found in a few samples for each node. */
#ifndef GEMBED_BENCH_PLANTED_H
#define GEMBED_BENCH_PLANTED_H

#include "graph/generate_laws.h"
#include "graph/graph.h"
#include "model/model.h"

enum { PLANTED_EDGES_PER_NODE = 4 }; /* before repeats merge */

/* A zeroed one is safe to free. */
typedef struct {
    sbm_law law;
    gembed_graph *graph;
} planted_graph;

gembed_status planted_build(uint32_t nodes, planted_graph *planted, gembed_error *err);
void planted_free(planted_graph *planted);

/* How often the model puts a further edge of the law, which the graph lacks, closer than a random target. */
double planted_held_out_auc(const planted_graph *planted, const gembed_model *model);

/* A hyperbolic model that scatters each block round a point. It has the same bits on every machine. */
gembed_status planted_model(const planted_graph *planted, int32_t dim, gembed_model **model,
                            gembed_error *err);

#endif
