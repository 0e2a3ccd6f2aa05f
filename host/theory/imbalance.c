#include "theory/imbalance.h"

#include <math.h>
#include <stdlib.h>

#include "backend/algebra.h"
#include "base/error.h"
#include "base/memory.h"
#include "model/model.h"

const char *gembed_nu_method_name(int32_t method) {
    static const char *const names[] = {NULL, "diagonal", "dense", "iterative"};
    return method >= 0 && method <= GEMBED_NU_ITERATIVE ? names[method] : NULL;
}

gembed_nu imbalance_diagonal(const slot_distribution *distribution, gembed_space space) {
    /* The marginals give a self-pair 1/2, where E_ii^2 is 1 for inner products and otherwise 0. */
    const double self_pair = !distribution->independent ? 0 : traits_of(space)->similarity ? 0.5 : -0.5;
    double max = 0;
    for (uint32_t node = 0; node < distribution->graph->arcs.node_count; node++) {
        const double source = distribution->source[node], target = distribution->target[node];
        max = fmax(max, (source + target) / 4 + self_pair * source * target);
    }
    return (gembed_nu){max, max, GEMBED_NU_DIAGONAL};
}

static void turn_into_laplacian(double *matrix, size_t nodes) {
    for (size_t i = 0; i < nodes; i++) {
        matrix[i * nodes + i] = 0; /* a self-pair has no distance */
        for (size_t j = 0; j < i; j++) {
            const double link = 2 * (matrix[i * nodes + j] + matrix[j * nodes + i]);
            matrix[i * nodes + j] = matrix[j * nodes + i] = -link;
            matrix[i * nodes + i] += link;
            matrix[j * nodes + j] += link;
        }
    }
}

gembed_status imbalance_dense(const slot_distribution *distribution, const device *on, gembed_nu *nu,
                              gembed_error *err) {
    const uint32_t nodes = distribution->graph->arcs.node_count;
    double *matrix = allocate((size_t)nodes * nodes, sizeof *matrix), value = 0;
    if (!matrix) return OUT_OF_MEMORY(err, "a matrix");
    slot_distribution_fill_chances(distribution, matrix);
    turn_into_laplacian(matrix, nodes);
    gembed_status status = largest_eigenvalue(on, nodes, matrix, &value, err);
    free(matrix);
    *nu = (gembed_nu){value, value, GEMBED_NU_DENSE};
    return status;
}

double imbalance_closed_form(const gembed_graph *graph, const gembed_train_options *options,
                             bool is_positive) {
    const bool skipgram = options->sampler == GEMBED_SAMPLER_SKIPGRAM;
    const bool euclidean = options->space == GEMBED_SPACE_EUCLIDEAN;
    if (!traits_of(options->space)->has_theorem) return (double)NAN;
    if (graph->arcs.weights || graph->info.directed || (skipgram && options->alpha != 1)) return (double)NAN;
    const double nodes = graph->arcs.node_count, pairs = nodes * (nodes - 1);
    const double arcs = (double)adjacency_arc_count(&graph->arcs),
                 max_degree = (double)graph->info.max_degree;
    if (is_positive || skipgram) {
        /* For skipgram the paper prints the negatives' noise level, which that sampler does not have. */
        const double noise = options->noise_positive, total = (1 - noise) * arcs + noise * pairs;
        const double share = ((1 - noise) * max_degree + noise * (nodes - 1)) / total;
        if (!euclidean) return share / 2;
        return is_positive ? (4 * (1 - noise) * max_degree + 2 * noise * nodes) / total : 2 * (share + 1);
    }
    double min_degree = max_degree;
    for (uint32_t node = 0; node < graph->arcs.node_count; node++)
        min_degree = fmin(min_degree, adjacency_degree(&graph->arcs, node));
    const double noise = options->noise_negative;
    const double share = (nodes - 1 - (1 - noise) * min_degree) / (pairs - arcs + noise * arcs);
    return euclidean ? 4 * share : share / 2;
}
