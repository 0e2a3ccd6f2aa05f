#include "backend/algebra.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"

/* About a tenth of a second on the cards that are slowest in double precision, which a display's watchdog
 * allows. It does not follow the measured rate, because a cut changes how a sum is rounded. */
static const double max_gpu_product = 0x1p33;

algebra algebra_open(const device *on, gpu_library library, bool repeatable, gembed_error *err) {
    algebra work = {.err = err, .calls = on->backend, .max_product = on->is_gpu ? max_gpu_product : HUGE_VAL};
    work.status = work.calls->session_open(&on->settings, library, repeatable, &work.session, err);
    return work;
}

gembed_status algebra_close(algebra *work) {
    algebra_release(work, 0);
    free(work->arrays);
    if (work->session) work->calls->session_close(work->session);
    return work->status;
}

void algebra_release(algebra *work, size_t mark) {
    while (work->held > mark) {
        const held_array array = work->arrays[--work->held];
        if (array.on_device) {
            work->calls->release(array.memory); /* which waits for the device */
            work->last_result = NULL;
        } else {
            free(array.memory);
        }
    }
}

static void *new_array(algebra *work, size_t count, size_t size, bool on_device) {
    if (work->status != GEMBED_OK) return NULL;
    held_array *arrays = reallocate(work->arrays, work->held + 1, sizeof *arrays);
    if (arrays) work->arrays = arrays;
    void *memory = NULL;
    if (arrays && on_device)
        work->status = work->calls->allocate(work->session, (count ? count : 1) * size, &memory, work->err);
    else if (arrays)
        memory = allocate_zeroed(count, size);
    if (memory) work->arrays[work->held++] = (held_array){memory, on_device};
    if (!memory && work->status == GEMBED_OK) work->status = OUT_OF_MEMORY(work->err, "a matrix");
    return memory;
}

void *algebra_host_array(algebra *work, size_t count, size_t size) {
    return new_array(work, count, size, false);
}

void algebra_write_bytes(algebra *work, void *array, const void *content, size_t bytes) {
    if (work->status == GEMBED_OK && bytes > 0)
        work->status = work->calls->copy(work->session, array, content, bytes, COPY_TO_DEVICE, work->err);
}

void *algebra_device_array(algebra *work, const void *content, size_t count, size_t size) {
    void *array = new_array(work, count, size, true);
    if (content) algebra_write_bytes(work, array, content, count * size);
    return array;
}

panel algebra_panel(algebra *work, const double *content, uint32_t rows, uint32_t columns) {
    return (panel){algebra_device_array(work, content, (size_t)rows * columns, sizeof(double)), rows, columns,
                   columns};
}

void algebra_write(algebra *work, panel to, const double *content) {
    algebra_write_bytes(work, to.values, content, sizeof(double) * to.rows * to.columns);
}

static bool has_work(const algebra *work, panel result) {
    return work->status == GEMBED_OK && result.rows > 0 && result.columns > 0;
}

void algebra_read(algebra *work, panel from, double *content) {
    if (has_work(work, from))
        work->status = work->calls->copy(work->session, content, from.values,
                                         sizeof(double) * from.rows * from.columns, COPY_TO_HOST, work->err);
}

static panel take_lines(panel whole, bool columns, uint32_t first, uint32_t count) {
    return columns ? panel_columns(whole, first, count) : panel_rows(whole, first, count);
}

typedef enum { ALONG_ROWS, ALONG_COLUMNS, ALONG_DEPTH } product_axis;

static panel_product piece_of(panel_product product, product_axis axis, uint32_t first, uint32_t count) {
    if (axis != ALONG_COLUMNS)
        product.left =
            take_lines(product.left, product.left_transposed == (axis == ALONG_ROWS), first, count);
    if (axis != ALONG_ROWS)
        product.right =
            take_lines(product.right, product.right_transposed == (axis == ALONG_DEPTH), first, count);
    if (axis != ALONG_DEPTH) product.result = take_lines(product.result, axis == ALONG_COLUMNS, first, count);
    if (axis == ALONG_DEPTH && first > 0) product.kept = 1;
    return product;
}

/* A large product is cut along its longest axis. */
static void multiply(algebra *work, const panel_product *product) {
    const uint32_t lengths[] = {product->result.rows, product->result.columns, product_depth(product)};
    const double size = (double)lengths[ALONG_ROWS] * lengths[ALONG_COLUMNS] * lengths[ALONG_DEPTH];
    if (work->status != GEMBED_OK || size == 0) return;
    product_axis axis = lengths[ALONG_COLUMNS] > lengths[ALONG_ROWS] ? ALONG_COLUMNS : ALONG_ROWS;
    if (lengths[ALONG_DEPTH] > lengths[axis]) axis = ALONG_DEPTH;
    const uint64_t length = lengths[axis],
                   pieces = (uint64_t)fmax(1, fmin((double)length, ceil(size / work->max_product)));
    for (uint64_t i = 0; i < pieces && work->status == GEMBED_OK; i++) {
        const uint32_t first = (uint32_t)(length * i / pieces), end = (uint32_t)(length * (i + 1) / pieces);
        const panel_product piece = piece_of(*product, axis, first, end - first);
        work->status = work->calls->multiply(work->session, &piece, work->err);
    }
    work->last_result = product->result.values;
}

void algebra_multiply(algebra *work, double factor, panel left, panel right, double kept, panel result) {
    multiply(work, &(panel_product){left, right, result, false, false, factor, kept});
}

void algebra_inner_products(algebra *work, panel left, panel right, panel result) {
    multiply(work, &(panel_product){left, right, result, true, false, 1, 0});
}

void algebra_multiply_sparse(algebra *work, sparse_product product) {
    if (!has_work(work, product.result)) return;
    work->status = work->calls->multiply_sparse(work->session, &product, work->err);
    work->last_result = product.result.values;
}

void algebra_copy(algebra *work, panel from, panel to) {
    algebra_multiply_sparse(work, (sparse_product){.right = from, .result = to});
}

void algebra_eigenpairs(algebra *work, eigen_job job) {
    if (work->status == GEMBED_OK && job.count > 0)
        work->status = work->calls->eigenpairs(work->session, &job, work->err);
}

/* Reducing the matrix is nearly all of the work, so asking for one eigenvalue would save little. */
gembed_status largest_eigenvalue(const device *on, uint32_t order, double *matrix, double *value,
                                 gembed_error *err) {
    algebra work = algebra_open(on, GPU_LIBRARY_SOLVER, false, err);
    double *ascending = algebra_host_array(&work, order, sizeof *ascending);
    algebra_eigenpairs(&work, (eigen_job){order, order, matrix, .values = ascending, .values_only = true});
    if (ascending && work.status == GEMBED_OK) *value = ascending[order - 1];
    return algebra_close(&work);
}

resident_matrix algebra_matrix(algebra *work, const double *values, uint32_t rows, uint32_t columns,
                               uint32_t max_vectors) {
    resident_matrix matrix = {work, .values = algebra_panel(work, values, rows, columns)};
    matrix.by_row = algebra_panel(work, NULL, max_vectors, rows);
    matrix.by_column = algebra_panel(work, NULL, max_vectors, columns);
    return matrix;
}

gembed_status matrix_times_vectors(const resident_matrix *matrix, bool transposed, uint32_t count,
                                   const double *vectors, double *results) {
    const panel in = panel_rows(transposed ? matrix->by_row : matrix->by_column, 0, count),
                out = panel_rows(transposed ? matrix->by_column : matrix->by_row, 0, count);
    algebra_write(matrix->work, in, vectors);
    multiply(matrix->work, &(panel_product){in, matrix->values, out, false, !transposed, 1, 0});
    algebra_read(matrix->work, out, results);
    return matrix->work->status;
}

void algebra_progress(algebra *work, const gembed_monitor *monitor, gembed_progress progress) {
    /* Without a wait, a GPU would be given all of a job at once, and could not be stopped. */
    double unused = 0;
    if (work->status == GEMBED_OK && work->last_result)
        work->status = work->calls->copy(work->session, &unused, work->last_result, sizeof unused,
                                         COPY_TO_HOST, work->err);
    work->last_result = NULL;
    if (work->status == GEMBED_OK) work->status = monitor_progress(monitor, &progress, work->err);
}
