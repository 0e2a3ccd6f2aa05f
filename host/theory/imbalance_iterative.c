/* The Euclidean imbalance of a large graph. Lanczos can only approach it from below, so the end that a bound
 * takes comes from an inequality. */
#include <math.h>
#include <stdlib.h>

#include "backend/algebra.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "common/random.h"
#include "gembed/core.h"
#include "theory/imbalance.h"

/* A symmetric matrix that is known by its products. A product may fail, which is how a caller cancels. */
typedef struct {
    uint32_t order;
    gembed_status (*multiply)(void *context, const double *vector, double *product, gembed_error *err);
    void *context;
} symmetric_operator;

enum { MAX_STEPS = 100, STEPS_PER_CHECK = 10 };
static const double min_gain = 1e-6, min_residual = 1e-10;

/* The vectors are not made orthogonal again: that only repeats eigenvalues which have been found. */
typedef struct {
    double *previous, *current, *next;
    double diagonal[MAX_STEPS], beside[MAX_STEPS];
    uint32_t steps;
} recurrence;

static double dot(const double *a, const double *b, uint32_t count) {
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

static void subtract_multiple(double *from, double factor, const double *vector, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) from[i] -= factor * vector[i];
}

/* Returns the length that it had. */
static double normalise(double *vector, uint32_t count) {
    const double length = sqrt(dot(vector, vector, count));
    for (uint32_t i = 0; length > 0 && i < count; i++) vector[i] /= length;
    return length;
}

static gembed_status take_step(const symmetric_operator *matrix, recurrence *r, gembed_error *err) {
    gembed_status status = matrix->multiply(matrix->context, r->current, r->next, err);
    if (status != GEMBED_OK) return status;
    if (r->steps > 0) subtract_multiple(r->next, r->beside[r->steps - 1], r->previous, matrix->order);
    r->diagonal[r->steps] = dot(r->next, r->current, matrix->order);
    subtract_multiple(r->next, r->diagonal[r->steps], r->current, matrix->order);
    r->beside[r->steps++] = normalise(r->next, matrix->order);
    double *spare = r->previous;
    r->previous = r->current;
    r->current = r->next;
    r->next = spare;
    return GEMBED_OK;
}

static gembed_status largest_ritz_value(const recurrence *r, double *value, gembed_error *err) {
    const size_t order = r->steps;
    double *matrix = allocate_zeroed(order * order, sizeof *matrix);
    if (!matrix) return OUT_OF_MEMORY(err, "a matrix");
    for (size_t i = 0; i < order; i++) {
        matrix[i * order + i] = r->diagonal[i];
        if (i > 0) matrix[i * order + i - 1] = matrix[(i - 1) * order + i] = r->beside[i - 1];
    }
    device cpu;
    gembed_status status = device_choose("cpu", 1, false, NULL, &cpu, err);
    if (status == GEMBED_OK) status = largest_eigenvalue(&cpu, r->steps, matrix, value, err);
    free(matrix);
    return status;
}

static gembed_status iterate(const symmetric_operator *matrix, recurrence *r, double *value,
                             gembed_error *err) {
    *value = -(double)INFINITY;
    for (;;) {
        gembed_status status = take_step(matrix, r, err);
        if (status != GEMBED_OK) return status;
        const bool last = r->steps == MAX_STEPS ||
                          r->beside[r->steps - 1] <= min_residual * fabs(r->diagonal[r->steps - 1]);
        if (!last && r->steps % STEPS_PER_CHECK != 0) continue;
        const double before = *value;
        status = largest_ritz_value(r, value, err);
        if (status != GEMBED_OK || last || *value - before <= min_gain * fabs(*value)) return status;
    }
}

/* Approaches the largest eigenvalue from below, and passes it by no more than rounding. Keeps three
 * vectors. */
static gembed_status lanczos_largest(const symmetric_operator *matrix, double *value, gembed_error *err) {
    const size_t order = matrix->order;
    double *vectors = allocate_table(3 * order, sizeof *vectors);
    if (!vectors) return OUT_OF_MEMORY(err, "an eigenvalue");
    recurrence r = {.current = vectors, .previous = vectors + order, .next = vectors + 2 * order};
    for (size_t i = 0; i < order; i++) vectors[i] = (double)scramble(i + 1) * 0x1p-64 - 0.5;
    normalise(vectors, matrix->order);
    gembed_status status = iterate(matrix, &r, value, err);
    free(vectors);
    return status;
}

enum { MAX_POWER_STEPS = 100, ARCS_PER_THREAD = 1 << 18, NODES_PER_TURN = 1024 };
static const double rounding_margin = 1e-9, close_enough = 1e-5, min_entry = 1e-100;

typedef struct {
    const slot_distribution *distribution;
    uint32_t nodes, threads;
    const gembed_monitor *monitor;
    uint64_t products;
    double start;
} iteration;

static gembed_status count_product(iteration *self, gembed_error *err) {
    const gembed_progress progress = {.stage = "bounding",
                                      .unit = "products",
                                      .done = self->products++,
                                      .seconds = clock_seconds() - self->start,
                                      .loss = (double)NAN};
    return monitor_progress(self->monitor, &progress, err);
}

/* What a node's arcs add to a product, over and above the chance that every pair has. The signless form keeps
 * only what is above it, and so is no less than the Laplacian in any entry's size. */
static inline double row_product(const slot_distribution *distribution, const adjacency *arcs, uint32_t node,
                                 const double *x, bool signless) {
    double sum = 0;
    for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++) {
        const double excess = chance_of_arc(distribution, arcs, arc) - distribution->nonarc_chance,
                     other = x[arcs->targets[arc]];
        if (!signless)
            sum += excess * (x[node] - other);
        else if (excess > 0)
            sum += excess * (x[node] + other);
    }
    return sum;
}

static void multiply_arcs(const iteration *self, const double *x, bool signless, double *product) {
    const slot_distribution *distribution = self->distribution;
    const bool directed = distribution->graph->info.directed;
#pragma omp parallel for schedule(dynamic, NODES_PER_TURN) num_threads(self->threads)
    for (uint32_t node = 0; node < self->nodes; node++) {
        const double out = row_product(distribution, &distribution->graph->arcs, node, x, signless);
        product[node] =
            2 *
            (out + (directed ? row_product(distribution, distribution->incoming, node, x, signless) : out));
    }
}

static gembed_status multiply_by_kind(void *context, const double *x, double *product, gembed_error *err) {
    iteration *self = context;
    double total = 0;
    multiply_arcs(self, x, false, product);
    for (uint32_t node = 0; node < self->nodes; node++) total += x[node];
    for (uint32_t node = 0; node < self->nodes; node++)
        product[node] += 4 * self->distribution->nonarc_chance * (self->nodes * x[node] - total);
    return count_product(self, err);
}

static gembed_status multiply_independent(void *context, const double *x, double *product,
                                          gembed_error *err) {
    iteration *self = context;
    const double *source = self->distribution->source, *target = self->distribution->target;
    double source_mean = 0, target_mean = 0;
    for (uint32_t node = 0; node < self->nodes; node++) {
        source_mean += source[node] * x[node];
        target_mean += target[node] * x[node];
    }
    for (uint32_t node = 0; node < self->nodes; node++)
        product[node] = 2 * (source[node] * (x[node] - target_mean) + target[node] * (x[node] - source_mean));
    return count_product(self, err);
}

/* The matrix is a diagonal one, less one square and plus another. */
static double upper_end_independent(const iteration *self) {
    const double *source = self->distribution->source, *target = self->distribution->target;
    double max = 0, squares = 0;
    for (uint32_t node = 0; node < self->nodes; node++) {
        max = fmax(max, source[node] + target[node]);
        squares += (source[node] - target[node]) * (source[node] - target[node]);
    }
    return 2 * max + squares;
}

/* Collatz and Wielandt: no eigenvalue of a non-negative matrix passes the largest ratio of its product with
 * any positive vector to that vector. Returns that ratio, and moves the vector on by a power step. */
static double power_step(const iteration *self, double *x, double *product) {
    double ratio = 0, max = 0;
    multiply_arcs(self, x, true, product);
    for (uint32_t node = 0; node < self->nodes; node++) {
        ratio = fmax(ratio, product[node] / x[node]);
        max = fmax(max, product[node]);
    }
    for (uint32_t node = 0; max > 0 && node < self->nodes; node++)
        x[node] = fmax(product[node] / max, min_entry);
    return ratio;
}

static gembed_status upper_end_by_kind(iteration *self, double lower, double *upper, gembed_error *err) {
    double *x = allocate_table(2 * (size_t)self->nodes, sizeof *x);
    if (!x) return OUT_OF_MEMORY(err, "an eigenvalue");
    for (uint32_t node = 0; node < self->nodes; node++) x[node] = 1;
    const double all_pairs = 4 * self->distribution->nonarc_chance * self->nodes;
    const double enough = fmax(all_pairs, lower * (1 + close_enough));
    gembed_status status = GEMBED_OK;
    *upper = (double)INFINITY;
    for (int step = 0; status == GEMBED_OK && step < MAX_POWER_STEPS && enough < *upper; step++) {
        *upper = fmin(*upper, all_pairs + power_step(self, x, x + self->nodes));
        status = count_product(self, err);
    }
    free(x);
    return status;
}

gembed_status imbalance_iterative(const slot_distribution *distribution, uint32_t threads,
                                  const gembed_monitor *monitor, gembed_nu *nu, gembed_error *err) {
    const uint64_t useful_threads = 1 + adjacency_arc_count(&distribution->graph->arcs) / ARCS_PER_THREAD;
    iteration self = {.distribution = distribution,
                      .nodes = distribution->graph->arcs.node_count,
                      .threads = useful_threads < threads ? (uint32_t)useful_threads : threads,
                      .monitor = monitor,
                      .start = clock_seconds()};
    const symmetric_operator matrix = {
        self.nodes, distribution->independent ? multiply_independent : multiply_by_kind, &self};
    double lower = 0, upper = 0;
    gembed_status status = lanczos_largest(&matrix, &lower, err);
    if (status != GEMBED_OK) return status;
    if (distribution->independent)
        upper = upper_end_independent(&self);
    else
        status = upper_end_by_kind(&self, lower, &upper, err);
    /* No E_ij^2 has an eigenvalue above 4. */
    *nu = (gembed_nu){fmin(upper, 4) * (1 + rounding_margin), lower * (1 - rounding_margin),
                      GEMBED_NU_ITERATIVE};
    return status;
}
