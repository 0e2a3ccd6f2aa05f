/* LOBPCG (Knyazev 2001), preconditioned by the diagonal of G + gamma L. Each step finds the best vectors in
 * the span of the current ones, their last moves and their residuals. The moves are made orthonormal in that
 * small space (Hetmaniuk and Lehoucq 2006), and a vector that has converged gets neither move nor
 * residual. */
#include <math.h>
#include <string.h>

#include "common/random.h"
#include "methods/cdmca/problem.h"

typedef struct {
    const pencil *pencil;
    algebra *work;
    /* The basis has this many columns of each kind, in this order. */
    uint32_t current, moves, residuals;
    panel basis, by_g, by_h, spare;
    panel small; /* room for a square of the basis's width */
    sparse_matrix ridge, preconditioner;
    /* On the host. */
    double *values, *norms; /* of the current vectors and their residuals */
    bool *active;
    double *g, *h, *overlaps, *ascending, *coefficients, *move_parts;
} search;

static panel send_small(const search *s, uint32_t rows, uint32_t columns) {
    const panel matrix = panel_reshaped(s->small, rows, columns);
    algebra_write(s->work, matrix, s->coefficients);
    return matrix;
}

static void read_inner_products(const search *s, panel left, panel right, double *products) {
    const panel matrix = panel_reshaped(s->small, left.columns, right.columns);
    algebra_inner_products(s->work, left, right, matrix);
    algebra_read(s->work, matrix, products);
}

static void apply_pencil(const search *s, uint32_t first, uint32_t count) {
    const panel vectors = panel_columns(s->basis, first, count), by_g = panel_columns(s->by_g, first, count);
    pencil_apply(s->pencil, vectors, by_g, panel_columns(s->by_h, first, count));
    if (s->ridge.values) algebra_multiply_sparse(s->work, (sparse_product){s->ridge, vectors, by_g, true});
}

/* Preconditions the first `count` spare columns into the next as many, and measures them. */
static void precondition(const search *s, uint32_t count) {
    const panel residuals = panel_columns(s->spare, 0, count),
                results = panel_columns(s->spare, count, count);
    algebra_multiply_sparse(s->work, (sparse_product){s->preconditioner, residuals, results, false});
    read_inner_products(s, residuals, results, s->g);
    for (size_t i = 0; i < count; i++) s->norms[i] = sqrt(fmax(0, s->g[i * count + i]));
}

static void find_residuals(const search *s) {
    const uint32_t count = s->current;
    const panel residuals = panel_columns(s->spare, 0, count);
    memset(s->coefficients, 0, sizeof(double) * count * count);
    for (size_t i = 0; i < count; i++) s->coefficients[i * count + i] = s->values[i];
    algebra_copy(s->work, panel_columns(s->by_h, 0, count), residuals);
    algebra_multiply(s->work, -1, panel_columns(s->by_g, 0, count), send_small(s, count, count), 1,
                     residuals);
    precondition(s, count);
}

/* Adds those of the `count` preconditioned residuals that are longer than `enough`. They are scaled before
 * they are made orthogonal to the rest, so that one which adds nothing new ends up short, and is set
 * aside. */
static void extend_basis(search *s, uint32_t count, double enough) {
    s->residuals = 0;
    for (uint32_t i = 0; i < count; i++) s->residuals += s->active[i] = s->norms[i] > enough;
    memset(s->coefficients, 0, sizeof(double) * count * s->residuals);
    for (size_t i = 0, column = 0; i < count; i++)
        if (s->active[i]) s->coefficients[i * s->residuals + column++] = 1 / s->norms[i];
    const uint32_t known = s->current + s->moves;
    const panel added = panel_columns(s->basis, known, s->residuals);
    algebra_multiply(s->work, 1, panel_columns(s->spare, count, count), send_small(s, count, s->residuals), 0,
                     added);
    const panel overlaps = panel_reshaped(s->small, known, s->residuals);
    algebra_inner_products(s->work, panel_columns(s->by_g, 0, known), added, overlaps);
    algebra_multiply(s->work, -1, panel_columns(s->basis, 0, known), overlaps, 1, added);
    apply_pencil(s, known, s->residuals);
}

static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

/* Makes a row orthonormal to those before it. False if nothing is left of it. */
static bool orthonormalise(double *rows, size_t row, size_t length) {
    double *vector = rows + row * length;
    const double before = sqrt(dot(vector, vector, length));
    for (size_t turn = 0; turn < 2 * row; turn++) {
        const double *other = rows + turn % row * length, overlap = dot(vector, other, length);
        for (size_t i = 0; i < length; i++) vector[i] -= overlap * other[i];
    }
    const double after = sqrt(dot(vector, vector, length));
    if (!(after > 1e-8 * before)) return false;
    for (size_t i = 0; i < length; i++) vector[i] /= after;
    return true;
}

/* A move is the part of an old vector that lies along the Ritz vectors which are not kept: the first `rest`
 * rows of `h`. Returns how many there are. */
static uint32_t find_moves(const search *s, size_t size, uint32_t rest) {
    uint32_t moves = 0;
    for (size_t old = 0; old < s->current && moves < rest; old++) {
        if (!s->active[old]) continue;
        for (size_t i = 0; i < rest; i++)
            s->move_parts[(size_t)moves * rest + i] = dot(s->overlaps + old * size, s->h + i * size, size);
        moves += orthonormalise(s->move_parts, moves, rest);
    }
    return moves;
}

static void combine_basis(search *s, uint32_t size, uint32_t rest) {
    const uint32_t columns = s->current + s->moves;
    memset(s->coefficients, 0, sizeof(double) * size * columns);
    for (size_t k = 0; k < s->current; k++) {
        const size_t ritz = rest + s->current - 1 - k;
        s->values[k] = s->ascending[ritz];
        for (size_t i = 0; i < size; i++) s->coefficients[i * columns + k] = s->h[ritz * size + i];
    }
    for (size_t move = 0; move < s->moves; move++)
        for (size_t ritz = 0; ritz < rest; ritz++)
            for (size_t i = 0; i < size; i++)
                s->coefficients[i * columns + s->current + move] +=
                    s->move_parts[move * rest + ritz] * s->h[ritz * size + i];
    const panel coefficients = send_small(s, size, columns);
    panel *all[] = {&s->basis, &s->by_g, &s->by_h};
    for (size_t i = 0; i < 3; i++) {
        const panel old = *all[i];
        algebra_multiply(s->work, 1, panel_columns(old, 0, size), coefficients, 0,
                         panel_columns(s->spare, 0, columns));
        *all[i] = s->spare;
        s->spare = old;
    }
}

static void symmetrise(double *matrix, size_t size) {
    for (size_t row = 0; row < size; row++)
        for (size_t column = 0; column < row; column++)
            matrix[row * size + column] = matrix[column * size + row];
}

/* The Rayleigh-Ritz step. */
static void take_best(search *s, uint32_t width) {
    const uint32_t size = s->current + s->moves + s->residuals;
    const panel basis = panel_columns(s->basis, 0, size);
    read_inner_products(s, basis, panel_columns(s->by_g, 0, size), s->g);
    read_inner_products(s, basis, panel_columns(s->by_h, 0, size), s->h);
    symmetrise(s->g, size);
    symmetrise(s->h, size);
    memcpy(s->overlaps, s->g, sizeof(double) * s->current * size);
    const uint32_t rank = size - set_aside_null_space(s->work, (dense_pencil){s->g, s->h, size}, 0, size);
    algebra_eigenpairs(s->work, (eigen_job){size, rank, s->h, s->g, s->ascending, false});
    if (s->work->status != GEMBED_OK) return;
    const uint32_t kept = lesser(width, rank);
    s->moves = find_moves(s, size, rank - kept);
    s->current = kept;
    combine_basis(s, size, rank - kept);
}

static void allocate_search(search *s, uint32_t width) {
    algebra *work = s->work;
    const uint32_t size = 3 * width;
    panel *tall[] = {&s->basis, &s->by_g, &s->by_h, &s->spare};
    for (size_t i = 0; i < 4; i++) *tall[i] = algebra_panel(work, NULL, s->pencil->order, size);
    s->small = algebra_panel(work, NULL, size, size);
    double **square[] = {&s->g, &s->h, &s->overlaps, &s->coefficients, &s->move_parts};
    for (size_t i = 0; i < 5; i++) *square[i] = algebra_host_array(work, (size_t)size * size, sizeof(double));
    double **flat[] = {&s->values, &s->norms, &s->ascending};
    for (size_t i = 0; i < 3; i++) *flat[i] = algebra_host_array(work, size, sizeof(double));
    s->active = algebra_host_array(work, width, sizeof(bool));
}

/* Returns the preconditioner's diagonal, on the host. */
static const double *send_diagonals(search *s, double gamma) {
    const pencil *p = s->pencil;
    double *diagonal = algebra_host_array(s->work, p->order, sizeof *diagonal);
    if (s->work->status != GEMBED_OK) return NULL;
    for (uint32_t i = 0; i < p->order; i++) diagonal[i] = gamma * p->ridges[i];
    if (gamma > 0) s->ridge.values = algebra_device_array(s->work, diagonal, p->order, sizeof(double));
    for (uint32_t i = 0; i < p->order; i++) diagonal[i] = p->scales[i] > 0 ? 1 / (1 + diagonal[i]) : 0;
    s->preconditioner.values = algebra_device_array(s->work, diagonal, p->order, sizeof(double));
    return diagonal;
}

/* Random vectors times G stand for the first residuals, so the search never leaves G's range. */
static void start_search(search *s, const double *diagonal, uint32_t width, uint64_t seed) {
    const pencil *p = s->pencil;
    if (s->work->status != GEMBED_OK) return;
    const size_t mark = s->work->held;
    double *noise = algebra_host_array(s->work, (size_t)p->order * width, sizeof *noise);
    for (size_t i = 0; noise && i < (size_t)p->order * width; i++)
        noise[i] = sqrt(diagonal[i / width]) *
                   ((double)random_fraction(philox(seed, STREAM_START, i, 0).word[0]) - 0.5);
    const panel sent = panel_reshaped(s->spare, p->order, width);
    algebra_write(s->work, sent, noise);
    algebra_release(s->work, mark);
    algebra_copy(s->work, sent, panel_columns(s->basis, 0, width));
    apply_pencil(s, 0, width);
    algebra_copy(s->work, panel_columns(s->by_g, 0, width), panel_columns(s->spare, 0, width));
    precondition(s, width);
    extend_basis(s, width, 0);
    take_best(s, width);
}

static iterate iterate_of(const search *s, uint32_t iterations, uint32_t width) {
    return (iterate){iterations, s->current, s->moves, width, s->values, {s->basis, s->by_g, s->by_h}};
}

/* Returns the iterations that are behind it. */
static uint32_t start_or_resume(search *s, double gamma, uint32_t width, const iteration_limits *limits) {
    const double *diagonal = send_diagonals(s, gamma);
    iterate solver = iterate_of(s, 0, width);
    if (cdmca_state_restore(limits->state, limits->iterations, &solver)) {
        s->current = solver.current;
        s->moves = solver.moves;
    } else {
        start_search(s, diagonal, width, limits->seed);
    }
    return solver.iterations;
}

eigenpairs iterative_solve(const pencil *p, double gamma, uint32_t count, const iteration_limits *limits) {
    algebra *work = p->work;
    eigenpairs found = {0};
    found.values = algebra_host_array(work, count, sizeof(double));
    found.vectors = algebra_host_array(work, (size_t)p->order * count, sizeof(double));
    const size_t mark = work->held;
    const uint32_t width = iterative_width(count);
    search s = {.pencil = p, .work = work};
    allocate_search(&s, width);
    found.iterations = start_or_resume(&s, gamma, width, limits);
    for (; work->status == GEMBED_OK && s.current > 0; found.iterations++) {
        find_residuals(&s);
        const double scale = fmax(fabs(s.values[0]), 1e-3 / (1 + gamma));
        found.residual = 0;
        for (uint32_t i = 0; i < lesser(count, s.current); i++)
            found.residual = fmax(found.residual, s.norms[i] / scale);
        if (found.residual <= limits->tolerance || found.iterations == limits->iterations) break;
        iterate solver = iterate_of(&s, found.iterations, width);
        cdmca_state_pause(limits->state, &solver, found.residual);
        extend_basis(&s, s.current, limits->tolerance * scale);
        take_best(&s, width);
    }
    if (work->status != GEMBED_OK) return found;
    found.count = lesser(count, s.current);
    memcpy(found.values, s.values, found.count * sizeof(double));
    const panel vectors = panel_reshaped(s.spare, p->order, found.count);
    algebra_copy(work, panel_columns(s.basis, 0, found.count), vectors);
    algebra_read(work, vectors, found.vectors);
    algebra_release(work, mark);
    return found;
}
