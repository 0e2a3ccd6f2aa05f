#include "theory/lanczos.h"

#include <math.h>
#include <stdlib.h>

#include "backend/algebra.h"
#include "base/error.h"
#include "base/memory.h"
#include "common/random.h"

enum { MAX_STEPS = 100, STEPS_PER_CHECK = 10 };
static const double least_gain = 1e-6, least_residual = 1e-10;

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
                          r->beside[r->steps - 1] <= least_residual * fabs(r->diagonal[r->steps - 1]);
        if (!last && r->steps % STEPS_PER_CHECK != 0) continue;
        const double before = *value;
        status = largest_ritz_value(r, value, err);
        if (status != GEMBED_OK || last || *value - before <= least_gain * fabs(*value)) return status;
    }
}

gembed_status lanczos_largest(const symmetric_operator *matrix, double *value, gembed_error *err) {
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
