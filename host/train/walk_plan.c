#include "train/walk_plan.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"

/* Times the tries that the least likely kind of step needs: fewer than e^-16 of the steps run out. */
static const double patience = 16;

walk_rule walk_rule_of(const gembed_train_options *options) {
    const double back = 1 / options->p, far = 1 / options->q;
    const double most = fmax(1, fmax(back, far)), least = fmin(1, fmin(back, far));
    return (walk_rule){.window = (uint32_t)options->window,
                       .back = (uint32_t)(CERTAIN * (back / most)),
                       .near = (uint32_t)(CERTAIN / most),
                       .far = (uint32_t)(CERTAIN * (far / most)),
                       .most_tries = most == least ? 1 : (uint32_t)(patience * most / least),
                       .may_return = options->context};
}

gembed_status step_bounds_build(const adjacency *arcs, uint32_t threads, const uint32_t **bounds,
                                gembed_error *err) {
    uint32_t *table = allocate_table(adjacency_arc_count(arcs), sizeof *table);
    if (!table) return OUT_OF_MEMORY(err, "a sampling table");
#pragma omp parallel for schedule(dynamic, 4096) num_threads(threads) if (arcs->node_count > 4096)
    for (uint32_t node = 0; node < arcs->node_count; node++) {
        double total = 0.0, so_far = 0.0;
        for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++)
            total += arcs->weights[arc];
        for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++) {
            so_far += arcs->weights[arc];
            table[arc] = (uint32_t)fmin(so_far / total * 0x1p32, UINT32_MAX);
        }
    }
    *bounds = table;
    return GEMBED_OK;
}
