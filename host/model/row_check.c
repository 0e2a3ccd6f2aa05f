#include "model/row_check.h"

#include <math.h>

#include "base/error.h"

enum { MIN_NUMBERS_FOR_THREADS = 1 << 22 };

/* Why a row is no point of its space, or NULL. */
static const char *row_fault(const gembed_model *model, const float *rows, uint32_t node) {
    const geometry *shape = geometry_of(model->options.space);
    const size_t width = model->width;
    const float *row = rows + node * width;
    double norm2 = 0;
#pragma omp simd reduction(+ : norm2)
    for (size_t i = 0; i < width; i++) norm2 += (double)row[i] * (double)row[i];
    if (!isfinite(norm2)) return "is not finite";
    return shape->row_fault ? shape->row_fault((double)row[0], norm2) : NULL;
}

/* The node count if there is none. */
static uint32_t first_faulty(const gembed_model *model, const float *rows) {
    const uint32_t nodes = model->names.count;
    uint32_t first = nodes;
#pragma omp parallel for reduction(min : first) if ((size_t)nodes * model->width >= MIN_NUMBERS_FOR_THREADS)
    for (uint32_t node = 0; node < nodes; node++)
        if (node < first && row_fault(model, rows, node)) first = node;
    return first;
}

gembed_status model_check_rows(const gembed_model *model, const char *label, gembed_status on_fault,
                               gembed_error *err) {
    const float *const tables[] = {model->rows, model->context, NULL};
    for (const float *const *rows = tables; *rows; rows++) {
        const uint32_t node = first_faulty(model, *rows);
        if (node < model->names.count)
            return FAILURE(err, on_fault, "%s: the %s of \"%.100s\" %s", label,
                           rows == tables ? "vector" : "context vector", name_table_name(&model->names, node),
                           row_fault(model, *rows, node));
    }
    for (uint32_t i = 0; model->lambda && i < model->width; i++)
        if (!isfinite(model->lambda[i])) return FAILURE(err, on_fault, "%s: lambda is not finite", label);
    return GEMBED_OK;
}
