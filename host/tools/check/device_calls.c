/* The cases that compare roofline loops, dense products and eigenvalues. */
#include <stdlib.h>

#include "backend/algebra.h"
#include "base/error.h"
#include "base/memory.h"
#include "tools/check/family.h"
#include "tools/check/inputs.h"

/* The cases that compare the loops which measure a roofline: they must move what they are credited with. */

/* No device pads these, so all read the same words. */
static const uint32_t widths[] = {16, 128, 208};

static gembed_status run_rooflines(const trial *given, answer *out, gembed_error *err) {
    const backend *calls = given->on->backend;
    const uint32_t scale = given->quick ? 1 : 256;
    roofline_table table = {.rows = 301 * scale, .width = widths[given->index]};
    const roofline_range marking = {.visits = 5 * scale * ROOFLINE_GROUP, .rewritten = 27, .mark = 5},
                         reading = {.first_visit = 2 * ROOFLINE_GROUP, .visits = 9 * scale * ROOFLINE_GROUP};
    answer_label(out, "rows of %u words", table.width);
    void *roofline = NULL;
    uint32_t racing = 0, marked = 0, copied = 0;
    gembed_status status = calls->roofline_open(&given->on->settings, &table, &roofline, err);
    if (status == GEMBED_OK) status = calls->roofline_visit(roofline, &marking, &racing, err);
    if (status == GEMBED_OK) status = calls->roofline_visit(roofline, &reading, &marked, err);
    if (status == GEMBED_OK) status = calls->roofline_copy(roofline, err);
    if (status == GEMBED_OK) status = calls->roofline_visit(roofline, &reading, &copied, err);
    calls->roofline_close(roofline);
    answer_add(out, marked);
    answer_add(out, copied);
    return status;
}

const family rooflines_family = {run_rooflines, sizeof widths / sizeof *widths, .tolerance = 0};

static double *random_numbers(size_t count, uint64_t seed) {
    double *numbers = allocate(count, sizeof *numbers);
    for (size_t i = 0; numbers && i < count; i++) numbers[i] = input_number(seed, i);
    return numbers;
}

static gembed_status run_products(const trial *given, answer *out, gembed_error *err) {
    enum { VECTORS = 5 };
    const uint32_t rows = given->quick ? 67 : 3001, columns = given->quick ? 13 : 129;
    const bool transposed = given->index == 1;
    answer_label(out, transposed ? "the transpose times vectors" : "a matrix times vectors");
    double *values = random_numbers((size_t)rows * columns, given->seed),
           *vectors = random_numbers((size_t)rows * VECTORS, ~given->seed),
           *results = allocate_zeroed(rows, VECTORS * sizeof *results);
    algebra work = algebra_open(given->on, GPU_LIBRARY_BLAS, true, err);
    if (!values || !vectors || !results) work.status = OUT_OF_MEMORY(err, "a matrix");
    const resident_matrix matrix = algebra_matrix(&work, values, rows, columns, VECTORS);
    if (matrix_times_vectors(&matrix, transposed, VECTORS, vectors, results) == GEMBED_OK)
        answer_add_doubles(out, results, (size_t)(transposed ? columns : rows) * VECTORS);
    const gembed_status status = algebra_close(&work);
    free(values);
    free(vectors);
    free(results);
    return status;
}

const family products_family = {run_products, 2, .tolerance = 1e-9};

static gembed_status run_eigenvalues(const trial *given, answer *out, gembed_error *err) {
    const uint32_t order = given->index == 0 ? 7 : given->quick ? 40 : 500;
    answer_label(out, "order %u", order);
    double *matrix = random_numbers((size_t)order * order, given->seed), largest = 0;
    if (!matrix) return OUT_OF_MEMORY(err, "a matrix");
    for (size_t row = 0; row < order; row++)
        for (size_t column = 0; column < row; column++)
            matrix[row * order + column] = matrix[column * order + row];
    const gembed_status status = largest_eigenvalue(given->on, order, matrix, &largest, err);
    answer_add(out, largest);
    free(matrix);
    return status;
}

const family eigenvalues_family = {run_eigenvalues, 2, 1e-9, .same_on_any_cpu = true};
