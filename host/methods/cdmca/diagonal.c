/* With a metric that is diagonal, the pencil is one symmetric matrix A = S H S, whose leading eigenvectors
 * come from subspace iteration. A's negative eigenvalues are as large as its positive ones, so each pass
 * applies a Chebyshev polynomial that is small on all the unwanted ones (Zhou, Saad, Tiago and Chelikowsky
 * 2006). */
#include <math.h>
#include <string.h>

#include "common/random.h"
#include "methods/cdmca/problem.h"

/* Before these, a value that seems negligible may yet grow. */
enum { MIN_ITERATIONS = 2 };
enum { DEGREE = 5, PROBES = 4, PROBE_STEPS = 12 };

/* The probes fall short of A's norm by less than this factor. */
static const double NORM_MARGIN = 1.15;
/* Relative to that norm: the least scale of a residual, and what counts as 0. */
static const double MIN_SCALE = 1e-4, NEGLIGIBLE = 1e-5;
/* Relative to the last wanted value's scale: how far below it the polynomial starts to grow. */
static const double MIN_GAP = 0.03;

typedef struct {
    const pencil *pencil;
    algebra *work;
    uint32_t width, current;
    /* S = scales + stretched * directions', where each one-hot view has a column of the last two. */
    sparse_matrix scales, shift;
    panel directions, stretched, along;
    panel basis, image, scaled, spare, small; /* `image` is A times `basis` */
    double norm;
    /* On the host. */
    double *values, *lengths, *g, *h, *ascending, *shifts;
} subspace;

/* A one-hot view's G is a diagonal less u u', which centring takes off, so its inverse root is a diagonal
 * plus a term of rank 1. With no ridge that term would be infinite, but H has no part along it. */
static void whiten_one_hot(const pencil *p, uint32_t view, double gamma, uint32_t columns, uint32_t column,
                           double *scales, double *directions, double *stretched) {
    double mass = 0, squares = 0, rest = 0;
    for (uint32_t node = p->blocks->first_node[view]; node < p->blocks->first_node[view + 1]; node++)
        mass += p->masses[node];
    const size_t first = p->blocks->first_column[view], end = p->blocks->first_column[view + 1];
    for (size_t i = first; i < end; i++) {
        const double u = p->means[i] * p->scales[i] * sqrt(mass), ridge = gamma * p->ridges[i];
        if (scales[i] > 0) scales[i] = 1 / sqrt(1 + u * u + ridge);
        const double w = directions[i * columns + column] = u * scales[i];
        squares += w * w;
        rest += w * w * ridge / (1 + u * u); /* 1 - squares, without the cancellation */
    }
    const double stretch = rest > 1e-12 ? (1 / sqrt(rest) - 1) / squares : 0;
    for (size_t i = first; i < end; i++)
        stretched[i * columns + column] = stretch * scales[i] * directions[i * columns + column];
}

static void send_whitening(subspace *s, double gamma) {
    const pencil *p = s->pencil;
    uint32_t columns = 0;
    for (uint32_t view = 0; view < p->blocks->count; view++)
        columns += matrix_is_one_hot(p->blocks->features[view]);
    double *scales = algebra_host_array(s->work, p->order, sizeof(double));
    double *directions = algebra_host_array(s->work, (size_t)p->order * columns, sizeof(double));
    double *stretched = algebra_host_array(s->work, (size_t)p->order * columns, sizeof(double));
    if (s->work->status != GEMBED_OK) return;
    for (uint32_t i = 0; i < p->order; i++)
        scales[i] = p->scales[i] > 0 ? 1 / sqrt(1 + gamma * p->ridges[i]) : 0;
    for (uint32_t view = 0, column = 0; view < p->blocks->count; view++)
        if (matrix_is_one_hot(p->blocks->features[view]))
            whiten_one_hot(p, view, gamma, columns, column++, scales, directions, stretched);
    s->scales.values = algebra_device_array(s->work, scales, p->order, sizeof(double));
    if (columns == 0) return;
    s->directions = algebra_panel(s->work, directions, p->order, columns);
    s->stretched = algebra_panel(s->work, stretched, p->order, columns);
    s->along = algebra_panel(s->work, NULL, columns, s->width);
}

static panel narrowed(const subspace *s, panel room, uint32_t columns) {
    return panel_reshaped(room, s->pencil->order, columns);
}

/* result = kept * result + (scales + left * right') * vectors */
static void whiten(const subspace *s, panel left, panel right, panel vectors, double kept, panel result) {
    if (left.columns > 0) {
        const panel along = panel_reshaped(s->along, left.columns, vectors.columns);
        algebra_inner_products(s->work, right, vectors, along);
        algebra_multiply(s->work, 1, left, along, kept, result);
    }
    algebra_multiply_sparse(s->work,
                            (sparse_product){s->scales, vectors, result, left.columns > 0 || kept != 0});
}

static void apply(const subspace *s, panel vectors, bool adds, panel result) {
    const panel scaled = narrowed(s, s->scaled, vectors.columns);
    whiten(s, s->stretched, s->directions, vectors, 0, scaled);
    pencil_apply_links(s->pencil, scaled, scaled);
    whiten(s, s->directions, s->stretched, scaled, adds, result);
}

static void read_products(const subspace *s, panel left, panel right, double *products) {
    const panel matrix = panel_reshaped(s->small, left.columns, right.columns);
    algebra_inner_products(s->work, left, right, matrix);
    algebra_read(s->work, matrix, products);
}

static void write_noise(const subspace *s, panel to, uint64_t seed) {
    const size_t mark = s->work->held, count = (size_t)to.rows * to.columns;
    double *noise = algebra_host_array(s->work, count, sizeof *noise);
    random_block random = {{0}};
    for (size_t i = 0; noise && i < count; i++) {
        if (i % 4 == 0) random = philox(seed, STREAM_START, i / 4, 0);
        noise[i] = (double)random_fraction(random.word[i % 4]) - 0.5;
    }
    algebra_write(s->work, to, noise);
    algebra_release(s->work, mark);
}

/* By the power method. */
static double estimate_norm(const subspace *s, uint64_t seed) {
    panel from = narrowed(s, s->basis, PROBES), to = narrowed(s, s->image, PROBES);
    write_noise(s, from, seed);
    for (uint32_t step = 0; step < PROBE_STEPS; step++) {
        apply(s, from, false, to);
        const panel before = from;
        from = to;
        to = before;
    }
    double largest = 0;
    read_products(s, to, to, s->g);
    read_products(s, from, from, s->h);
    for (size_t i = 0; s->work->status == GEMBED_OK && i < PROBES; i++)
        if (s->g[i * PROBES + i] > 0) largest = fmax(largest, s->h[i * PROBES + i] / s->g[i * PROBES + i]);
    return NORM_MARGIN * sqrt(largest);
}

/* result = factor * vectors, added to it if `adds`. The two may be the same. */
static void scale(const subspace *s, double factor, panel vectors, bool adds, panel result) {
    for (uint32_t i = 0; i < s->pencil->order; i++) s->shifts[i] = factor;
    algebra_write_bytes(s->work, (void *)s->shift.values, s->shifts, s->pencil->order * sizeof(double));
    algebra_multiply_sparse(s->work, (sparse_product){s->shift, vectors, result, adds});
}

static void swap(panel *a, panel *b) {
    const panel first = *a;
    *a = *b;
    *b = first;
}

/* Multiplies the basis by the monic Chebyshev polynomial of the interval from `low` to `high`. */
static void filter(subspace *s, double low, double high) {
    const double centre = (low + high) / 2, quarter = (high - low) * (high - low) / 16;
    scale(s, -centre, narrowed(s, s->basis, s->current), true, narrowed(s, s->image, s->current));
    for (uint32_t degree = 2; degree <= DEGREE; degree++) {
        const panel last = narrowed(s, s->image, s->current), next = narrowed(s, s->spare, s->current);
        scale(s, degree == 2 ? -2 * quarter : -quarter, narrowed(s, s->basis, s->current), false, next);
        scale(s, -centre, last, true, next);
        apply(s, last, true, next);
        swap(&s->basis, &s->image);
        swap(&s->image, &s->spare);
    }
    swap(&s->basis, &s->image);
}

static void rotate(subspace *s, panel *vectors, panel coefficients) {
    algebra_multiply(s->work, 1, narrowed(s, *vectors, coefficients.rows), coefficients, 0,
                     narrowed(s, s->spare, coefficients.columns));
    swap(vectors, &s->spare);
}

/* The Rayleigh-Ritz step, on columns that are brought to length 1 and with A over its norm. */
static void take_best(subspace *s) {
    const size_t size = s->current;
    const panel basis = narrowed(s, s->basis, s->current), image = narrowed(s, s->image, s->current);
    apply(s, basis, false, image);
    read_products(s, basis, basis, s->g);
    read_products(s, basis, image, s->h);
    if (s->work->status != GEMBED_OK) return;
    for (size_t i = 0; i < size; i++)
        s->lengths[i] = s->g[i * size + i] > 0 ? 1 / sqrt(s->g[i * size + i]) : 0;
    for (size_t row = 0; row < size; row++)
        for (size_t column = row; column < size; column++) {
            const double factor = s->lengths[row] * s->lengths[column];
            s->g[column * size + row] = s->g[row * size + column] *= factor;
            s->h[column * size + row] = s->h[row * size + column] *= factor / s->norm;
        }
    const uint32_t rank =
        s->current - set_aside_null_space(s->work, (dense_pencil){s->g, s->h, s->current}, 0, s->current);
    if (rank > 0) algebra_eigenpairs(s->work, (eigen_job){s->current, rank, s->h, s->g, s->ascending, false});
    if (s->work->status != GEMBED_OK) return;
    for (size_t k = 0; k < rank; k++) {
        s->values[k] = s->norm * s->ascending[rank - 1 - k];
        for (size_t i = 0; i < size; i++)
            s->g[i * rank + k] = s->lengths[i] * s->h[(rank - 1 - k) * size + i];
    }
    const panel coefficients = panel_reshaped(s->small, s->current, rank);
    s->current = rank;
    if (rank == 0) return;
    algebra_write(s->work, coefficients, s->g);
    rotate(s, &s->basis, coefficients);
    rotate(s, &s->image, coefficients);
}

/* A residual says little of a vector unless it is small beside its own value, and beside the spread of all
 * those in the subspace. */
static double scale_of(const subspace *s, size_t component) {
    return fmax(MIN_SCALE * s->norm, fmin(s->values[component], s->values[0] - s->values[s->current - 1]));
}

static double largest_residual(const subspace *s, uint32_t count) {
    const panel residuals = narrowed(s, s->spare, count), values = panel_reshaped(s->small, count, count);
    memset(s->g, 0, sizeof(double) * count * count);
    for (size_t i = 0; i < count; i++) s->g[i * count + i] = s->values[i];
    algebra_write(s->work, values, s->g);
    algebra_copy(s->work, panel_columns(narrowed(s, s->image, s->current), 0, count), residuals);
    algebra_multiply(s->work, -1, panel_columns(narrowed(s, s->basis, s->current), 0, count), values, 1,
                     residuals);
    read_products(s, residuals, residuals, s->g);
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || s->values[i] > NEGLIGIBLE * s->norm)
            largest = fmax(largest, sqrt(s->g[i * count + i]) / scale_of(s, i));
    return largest;
}

static void allocate_subspace(subspace *s) {
    algebra *work = s->work;
    const uint32_t order = s->pencil->order;
    panel *tall[] = {&s->basis, &s->image, &s->scaled, &s->spare};
    for (size_t i = 0; i < 4; i++) *tall[i] = algebra_panel(work, NULL, order, s->width);
    s->small = algebra_panel(work, NULL, s->width, s->width);
    s->shift.values = algebra_device_array(work, NULL, order, sizeof(double));
    s->shifts = algebra_host_array(work, order, sizeof(double));
    s->g = algebra_host_array(work, (size_t)s->width * s->width, sizeof(double));
    s->h = algebra_host_array(work, (size_t)s->width * s->width, sizeof(double));
    double **flat[] = {&s->values, &s->lengths, &s->ascending};
    for (size_t i = 0; i < 3; i++) *flat[i] = algebra_host_array(work, s->width, sizeof(double));
}

static iterate iterate_of(const subspace *s, uint32_t iterations) {
    return (iterate){iterations, s->current, 0, s->width, s->values, {s->basis, s->image}};
}

/* Returns the iterations that are behind it. */
static uint32_t start_or_resume(subspace *s, const iteration_limits *limits) {
    iterate solver = iterate_of(s, 0);
    if (cdmca_state_restore(limits->state, limits->iterations, &solver)) {
        s->current = solver.current;
        return solver.iterations;
    }
    s->current = s->norm > 0 ? lesser(s->width, s->pencil->order) : 0;
    if (s->current == 0) return 0;
    write_noise(s, narrowed(s, s->basis, s->current), limits->seed);
    take_best(s);
    return 0;
}

static void read_result(const subspace *s, uint32_t count, eigenpairs *found) {
    while (found->count < lesser(count, s->current) && s->values[found->count] > NEGLIGIBLE * s->norm)
        found->count++;
    if (found->count == 0) return;
    memcpy(found->values, s->values, found->count * sizeof(double));
    const panel vectors = narrowed(s, s->spare, found->count);
    whiten(s, s->stretched, s->directions, panel_columns(narrowed(s, s->basis, s->current), 0, found->count),
           0, vectors);
    algebra_read(s->work, vectors, found->vectors);
}

eigenpairs diagonal_solve(const pencil *p, double gamma, uint32_t count, const iteration_limits *limits) {
    algebra *work = p->work;
    eigenpairs found = {0};
    found.values = algebra_host_array(work, count, sizeof(double));
    found.vectors = algebra_host_array(work, (size_t)p->order * count, sizeof(double));
    const size_t mark = work->held;
    subspace s = {p, work, .width = diagonal_width(count)};
    allocate_subspace(&s);
    send_whitening(&s, gamma);
    if (work->status != GEMBED_OK) return found;
    s.norm = estimate_norm(&s, limits->seed);
    for (found.iterations = start_or_resume(&s, limits); work->status == GEMBED_OK && s.current > 0;
         found.iterations++) {
        const uint32_t wanted = lesser(count, s.current);
        const double least = s.values[s.current - 1];
        found.residual = largest_residual(&s, wanted);
        const bool is_close = found.residual <= limits->tolerance && found.iterations >= MIN_ITERATIONS;
        if (is_close || found.iterations == limits->iterations) break;
        iterate solver = iterate_of(&s, found.iterations);
        cdmca_state_pause(limits->state, &solver, found.residual);
        const double low = fmin(-s.norm, NORM_MARGIN * least);
        filter(&s, low,
               fmax(low / 2, fmin(least, s.values[wanted - 1] - MIN_GAP * scale_of(&s, wanted - 1))));
        take_best(&s);
    }
    if (work->status == GEMBED_OK) read_result(&s, count, &found);
    algebra_release(work, mark);
    return found;
}
