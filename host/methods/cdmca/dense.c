#include <math.h>
#include <string.h>

#include "methods/cdmca/problem.h"

/* An eigenvalue of G under this share of the largest is rounding error. */
static const double NULL_SHARE = 1e-12;

/* Every true eigenvalue of the pencil is from -1 to 1. */
static const double SET_ASIDE_VALUE = -2;

/* Returns the nullity of a diagonal block of G. Unless `values_only`, the null vectors are the first rows of
 * `*vectors`. */
static uint32_t find_null_space(algebra *work, dense_pencil matrices, uint32_t first, uint32_t size,
                                bool values_only, double **vectors) {
    double *block = *vectors = algebra_host_array(work, (size_t)size * size, sizeof *block);
    double *values = algebra_host_array(work, size, sizeof *values);
    if (work->status != GEMBED_OK) return 0;
    for (size_t row = 0; row < size; row++)
        memcpy(block + row * size, matrices.g + (first + row) * matrices.order + first, size * sizeof *block);
    algebra_eigenpairs(work, (eigen_job){size, size, block, NULL, values, values_only});
    uint32_t nullity = 0;
    while (work->status == GEMBED_OK && nullity < size &&
           values[nullity] <= NULL_SHARE * fmax(1, values[size - 1]))
        nullity++;
    return nullity;
}

uint32_t set_aside_null_space(algebra *work, dense_pencil matrices, uint32_t first, uint32_t size) {
    const size_t mark = work->held;
    double *block = NULL;
    const uint32_t nullity = find_null_space(work, matrices, first, size, false, &block);
    if (nullity > 0) {
        const panel null_vectors = algebra_panel(work, block, nullity, size);
        const panel projector = algebra_panel(work, NULL, size, size);
        algebra_inner_products(work, null_vectors, null_vectors, projector);
        algebra_read(work, projector, block);
        for (size_t row = 0; row < size; row++)
            for (size_t column = 0; column < size; column++) {
                const size_t place = (first + row) * matrices.order + first + column;
                matrices.g[place] += block[row * size + column];
                matrices.h[place] += SET_ASIDE_VALUE * block[row * size + column];
            }
    }
    algebra_release(work, mark);
    return nullity;
}

static dense_pencil new_matrices(const pencil *p) {
    dense_pencil matrices = {.order = p->order};
    matrices.g = algebra_host_array(p->work, (size_t)p->order * p->order, sizeof(double));
    matrices.h = algebra_host_array(p->work, (size_t)p->order * p->order, sizeof(double));
    return matrices;
}

dense_pencil dense_form(const pencil *p, const gembed_monitor *monitor) {
    const dense_pencil formed = new_matrices(p);
    pencil_form(p, monitor, formed.g, formed.h);
    for (size_t row = 0; row < p->order && p->work->status == GEMBED_OK; row++)
        for (size_t column = 0; column < row; column++) {
            formed.g[column * p->order + row] = formed.g[row * p->order + column];
            formed.h[column * p->order + row] = formed.h[row * p->order + column];
        }
    return formed;
}

uint32_t dense_rank(const pencil *p, dense_pencil formed, uint32_t view) {
    const size_t mark = p->work->held;
    const uint32_t size = block_columns(p->blocks, view);
    double *unused = NULL;
    const uint32_t nullity =
        find_null_space(p->work, formed, p->blocks->first_column[view], size, true, &unused);
    algebra_release(p->work, mark);
    return size - nullity;
}

/* Adds the ridge and scales the diagonal back to 1. A constant column is set aside, and gets the scale 0.
 * Returns the number of those. */
static uint32_t regularise(const pencil *p, dense_pencil formed, double gamma, double *scales,
                           dense_pencil to) {
    uint32_t constant = 0;
    for (uint32_t i = 0; i < p->order; i++)
        scales[i] = p->scales[i] > 0 ? 1 / sqrt(1 + gamma * p->ridges[i]) : 0;
    for (size_t row = 0; row < p->order; row++) {
        for (size_t column = 0, place = row * p->order; column < p->order; column++, place++) {
            to.g[place] = formed.g[place] * scales[row] * scales[column];
            to.h[place] = formed.h[place] * scales[row] * scales[column];
        }
        const size_t diagonal = row * p->order + row;
        to.g[diagonal] += 1 - scales[row] * scales[row];
        if (p->scales[row] > 0) continue;
        to.h[diagonal] = SET_ASIDE_VALUE;
        constant++;
    }
    return constant;
}

eigenpairs dense_solve(const pencil *p, dense_pencil formed, double gamma, uint32_t count) {
    algebra *work = p->work;
    eigenpairs found = {.residual = (double)NAN};
    found.values = algebra_host_array(work, count, sizeof(double));
    found.vectors = algebra_host_array(work, (size_t)p->order * count, sizeof(double));
    const size_t mark = work->held;
    const dense_pencil matrices = new_matrices(p);
    double *scales = algebra_host_array(work, p->order, sizeof *scales);
    double *ascending = algebra_host_array(work, p->order, sizeof *ascending);
    if (work->status != GEMBED_OK) return found;
    uint32_t rank = p->order - regularise(p, formed, gamma, scales, matrices);
    for (uint32_t view = 0; view < p->blocks->count; view++) {
        const uint32_t size = block_columns(p->blocks, view);
        /* The block's eigenvalues lie between gamma / (gamma + size) and size. */
        if (gamma / (gamma + size) <= NULL_SHARE * size)
            rank -= set_aside_null_space(work, matrices, p->blocks->first_column[view], size);
    }
    count = lesser(count, rank);
    algebra_eigenpairs(work, (eigen_job){p->order, count, matrices.h, matrices.g, ascending, false});
    if (work->status == GEMBED_OK) found.count = count;
    for (size_t k = 0; k < found.count; k++) {
        const double *vector = matrices.h + (count - 1 - k) * p->order;
        found.values[k] = ascending[count - 1 - k];
        for (size_t i = 0; i < p->order; i++) found.vectors[i * count + k] = vector[i] * scales[i];
    }
    algebra_release(work, mark);
    return found;
}
