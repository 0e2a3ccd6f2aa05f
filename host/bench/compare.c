/* Pairs the workloads of two saved runs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/sized.h"
#include "bench/saved.h"

struct gembed_bench_comparison {
    saved_bench runs[2];
    gembed_bench_pair pairs[2 * MAX_SAVED_ROWS];
    size_t count;
};

static const char *why_unlike(const saved_row *a, const saved_row *b) {
    if (!a) return "only the second file has it";
    if (!b) return "only the first file has it";
    if (!json_equal(a->parameters, b->parameters)) return "its parameters differ";
    if (strcmp(a->unit, b->unit) != 0 || strcmp(a->quality_name, b->quality_name) != 0)
        return "it is measured differently";
    return NULL;
}

/* Either row may be NULL. Returns whether they can be compared. */
static bool add_pair(gembed_bench_comparison *self, const char *workload, const saved_row *a,
                     const saved_row *b) {
    gembed_bench_pair *pair = &self->pairs[self->count++];
    *pair =
        (gembed_bench_pair){.struct_size = sizeof *pair, .workload = workload, .left_out = why_unlike(a, b)};
    if (pair->left_out) return false;
    pair->unit = a->unit;
    pair->quality_name = a->quality_name;
    pair->per_second[0] = a->per_second;
    pair->per_second[1] = b->per_second;
    pair->quality[0] = a->quality;
    pair->quality[1] = b->quality;
    /* Worded so that a NaN differs. */
    pair->quality_differs =
        !(fabs(a->quality - b->quality) <= fmax(a->quality_tolerance, b->quality_tolerance));
    return true;
}

static gembed_status pair_workloads(gembed_bench_comparison *self, gembed_error *err) {
    const saved_bench *first = &self->runs[0], *second = &self->runs[1];
    size_t alike = 0;
    for (const saved_row *row = first->rows; row < first->rows + first->count; row++)
        alike += add_pair(self, row->workload, row, saved_bench_find(second, row->workload));
    for (const saved_row *row = second->rows; row < second->rows + second->count; row++)
        if (!saved_bench_find(first, row->workload)) add_pair(self, row->workload, NULL, row);
    if (alike > 0) return GEMBED_OK;
    return FAILURE(
        err, GEMBED_ERROR_INPUT,
        "%s and %s have no workload with the same parameters; run both with the same --size and --workload",
        first->label, second->label);
}

gembed_status gembed_bench_compare(const char *first_path, const char *second_path,
                                   gembed_bench_comparison **comparison, gembed_error *err) {
    *comparison = NULL;
    gembed_bench_comparison *self = allocate_zeroed(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "the comparison");
    gembed_status status = saved_bench_read(first_path, &self->runs[0], err);
    if (status == GEMBED_OK) status = saved_bench_read(second_path, &self->runs[1], err);
    if (status == GEMBED_OK) status = pair_workloads(self, err);
    if (status == GEMBED_OK)
        *comparison = self;
    else
        gembed_bench_comparison_free(self);
    return status;
}

void gembed_bench_machine_of(const gembed_bench_comparison *comparison, bool second,
                             gembed_bench_machine *machine) {
    sized_export(machine, &comparison->runs[second].machine);
}

bool gembed_bench_pair_at(const gembed_bench_comparison *comparison, size_t index, gembed_bench_pair *pair) {
    if (index < comparison->count) sized_export(pair, &comparison->pairs[index]);
    return index < comparison->count;
}

void gembed_bench_comparison_free(gembed_bench_comparison *comparison) {
    if (!comparison) return;
    json_decref(comparison->runs[0].root);
    json_decref(comparison->runs[1].root);
    free(comparison);
}
