#include <stdlib.h>

#include "backend/cpu/cpu_backend.h"
#include "base/error.h"
#include "base/memory.h"

enum { VISITS_PER_TURN = 256 * ROOFLINE_GROUP, BYTES_PER_TURN = 1 << 20 };

typedef struct {
    const cpu_kernels *kernels;
    roofline_table table;
    uint32_t threads;
    char *words;
} cpu_roofline;

gembed_status cpu_roofline_open(const device_settings *settings, roofline_table *table, void **roofline,
                                gembed_error *err) {
    const cpu_kernels *kernels = NULL;
    gembed_status status = cpu_choose_kernels(&kernels, err);
    if (status != GEMBED_OK) return status;
    const uint32_t lanes = kernels->lanes;
    table->row_bytes = (table->width + lanes - 1) / lanes * lanes * (uint32_t)sizeof(float);
    cpu_roofline *self = allocate(1, sizeof *self);
    if (self)
        *self =
            (cpu_roofline){kernels, *table, settings->threads, allocate_table(table->rows, table->row_bytes)};
    if (!self || !self->words) {
        free(self);
        return OUT_OF_MEMORY(err, "the roofline's table");
    }
    *roofline = self;
    return GEMBED_OK;
}

gembed_status cpu_roofline_copy(void *roofline, gembed_error *err) {
    (void)err;
    const cpu_roofline *self = roofline;
    const size_t half = (size_t)(self->table.rows / 2) * self->table.row_bytes;
#pragma omp parallel for schedule(dynamic) num_threads(self->threads)
    for (size_t done = 0; done < half; done += BYTES_PER_TURN)
        self->kernels->stream_copy(self->words + half + done, self->words + done,
                                   half - done < BYTES_PER_TURN ? half - done : BYTES_PER_TURN);
    return GEMBED_OK;
}

gembed_status cpu_roofline_visit(void *roofline, const roofline_range *range, uint32_t *checksum,
                                 gembed_error *err) {
    (void)err;
    const cpu_roofline *self = roofline;
    uint32_t sum = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum) num_threads(self->threads)
    for (uint32_t done = 0; done < range->visits; done += VISITS_PER_TURN) {
        roofline_range turn = *range;
        turn.first_visit += done;
        turn.visits = range->visits - done < VISITS_PER_TURN ? range->visits - done : VISITS_PER_TURN;
        sum += self->kernels->visit_rows(self->words, &self->table, &turn);
    }
    *checksum = sum;
    return GEMBED_OK;
}

void cpu_roofline_close(void *roofline) {
    cpu_roofline *self = roofline;
    if (self) free(self->words);
    free(self);
}
