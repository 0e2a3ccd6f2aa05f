/* Spectral propagation of a trained model over its graph. docs/reference/training.md gives the method. */
#ifndef GEMBED_METHODS_PROPAGATION_PROPAGATION_H
#define GEMBED_METHODS_PROPAGATION_PROPAGATION_H

#include "backend/device.h"
#include "data/graph.h"
#include "model/model.h"

typedef struct {
    device on;
    uint32_t columns; /* how many are filtered at once, which does not change the result */
} propagation_plan;

/* Call before training, so that no run is lost to a lack of memory or of a library. The host will also hold
 * `model_bytes`. The options are resolved. */
gembed_status propagation_prepare(const gembed_graph *graph, const gembed_train_options *options,
                                  bool gains_from_gpu, double model_bytes, const gembed_monitor *monitor,
                                  propagation_plan *plan, gembed_error *err);

/* Turns the model, whose nodes are the graph's, into one of unit vectors under the inner product. After a
 * failure it is unchanged. */
gembed_status propagate(const propagation_plan *plan, const gembed_graph *graph,
                        const gembed_monitor *monitor, gembed_model *model, gembed_error *err);

#endif
