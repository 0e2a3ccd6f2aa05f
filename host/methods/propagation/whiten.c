/* With Y = U S V', U S^(1/2) is Y V S^(-1/2), and V and S^2 are the eigenpairs of the small matrix Y'Y. */
#include <math.h>

#include "methods/propagation/stages.h"

/* Of the largest eigenvalue. Rounding Y to single precision can make smaller ones where there should be
 * none. */
static const double least_eigenvalue = 1e-13;

stage_cost whitening_cost(uint32_t nodes, uint32_t width) {
    const double piece = (double)sizeof(double) * rows_in_a_piece(nodes, width) * width;
    const double square = (double)sizeof(double) * width * width;
    /* A solver takes a copy of the matrix, and a workspace of a few more. */
    return (stage_cost){2 * (uint64_t)nodes * width * width, 2 * piece + 6 * square, piece + 2 * square};
}

static panel write_piece(propagation *job, uint32_t first, panel room) {
    const panel piece = panel_rows(room, 0, lesser(job->piece_rows, job->nodes - first));
    const float *rows = job->rows + (size_t)first * job->width;
    for (size_t i = 0; i < (size_t)piece.rows * job->width; i++) job->piece[i] = (double)rows[i];
    algebra_write(&job->work, piece, job->piece);
    return piece;
}

static void sum_gram_matrix(propagation *job, panel room, panel square, double *term, double *gram) {
    const size_t numbers = (size_t)job->width * job->width;
    for (uint32_t first = 0; first < job->nodes && job->work.status == GEMBED_OK; first += job->piece_rows) {
        const panel piece = write_piece(job, first, room);
        algebra_inner_products(&job->work, piece, piece, square);
        algebra_read(&job->work, square, term);
        for (size_t i = 0; i < numbers; i++) gram[i] += term[i];
        propagation_advance(job, piece.rows * numbers);
    }
}

/* Solvers differ in the signs of their vectors, so each one's largest entry is made positive. */
static double sign_of(const double *vector, uint32_t size) {
    double largest = 0;
    for (uint32_t i = 0; i < size; i++)
        if (fabs(vector[i]) > fabs(largest)) largest = vector[i];
    return copysign(1, largest);
}

/* V S^(-1/2), with the largest singular value first, and zeros past the rank. */
static void fill_map(const eigen_job *pairs, uint32_t dim, double *map) {
    const size_t width = pairs->order;
    for (size_t column = 0; column < dim; column++) {
        const double value = pairs->values[width - 1 - column],
                     *vector = pairs->matrix + (width - 1 - column) * width;
        const bool counts = value > least_eigenvalue * pairs->values[width - 1];
        const double factor = counts ? sign_of(vector, pairs->order) / sqrt(sqrt(value)) : 0;
        for (size_t i = 0; i < width; i++) map[i * dim + column] = factor * vector[i];
    }
}

static void store_direction(const double *vector, uint32_t size, float *row) {
    double squares = 0;
    for (uint32_t i = 0; i < size; i++) squares += vector[i] * vector[i];
    const double factor = squares > 0 ? 1 / sqrt(squares) : 0;
    for (uint32_t i = 0; i < size; i++) row[i] = (float)(factor * vector[i]);
}

/* The new rows are no wider than the old, so they overwrite only those that have been read. */
static void map_rows(propagation *job, panel room, panel map) {
    const uint32_t dim = map.columns;
    const panel results = algebra_panel(&job->work, NULL, job->piece_rows, dim);
    for (uint32_t first = 0; first < job->nodes && job->work.status == GEMBED_OK; first += job->piece_rows) {
        const panel piece = write_piece(job, first, room), mapped = panel_rows(results, 0, piece.rows);
        algebra_multiply(&job->work, 1, piece, map, 0, mapped);
        algebra_read(&job->work, mapped, job->piece);
        for (size_t row = 0; row < piece.rows; row++)
            store_direction(job->piece + row * dim, dim, job->rows + (first + row) * dim);
        propagation_advance(job, (uint64_t)piece.rows * job->width * job->width);
    }
}

void whiten_rows(propagation *job, uint32_t dim) {
    algebra *work = &job->work;
    const uint32_t width = job->width;
    const panel room = algebra_panel(work, NULL, job->piece_rows, width);
    const panel square = algebra_panel(work, NULL, width, width), map = panel_reshaped(square, width, dim);
    double *scratch = algebra_host_array(work, (size_t)width * width, sizeof(double));
    eigen_job pairs = {.order = width, .count = width};
    pairs.matrix = algebra_host_array(work, (size_t)width * width, sizeof(double));
    pairs.values = algebra_host_array(work, width, sizeof(double));
    sum_gram_matrix(job, room, square, scratch, pairs.matrix);
    algebra_eigenpairs(work, pairs);
    if (work->status != GEMBED_OK) return;
    fill_map(&pairs, dim, scratch);
    algebra_write(work, map, scratch);
    map_rows(job, room, map);
}
