#include <stdlib.h>

#include "backend/cpu/cpu_backend.h"
#include "base/error.h"
#include "base/memory.h"

enum { VISITS_PER_TURN = 256 * CEILING_GROUP, BYTES_PER_TURN = 1 << 20 };

typedef struct {
    const cpu_kernels *kernels;
    ceiling_table table;
    uint32_t threads;
    char *words;
} cpu_ceiling;

gembed_status cpu_ceiling_open(const device_settings *settings, ceiling_table *table, void **ceiling,
                               gembed_error *err) {
    const cpu_kernels *kernels = NULL;
    gembed_status status = cpu_choose_kernels(&kernels, err);
    if (status != GEMBED_OK) return status;
    const uint32_t lanes = kernels->lanes;
    table->row_bytes = (table->width + lanes - 1) / lanes * lanes * (uint32_t)sizeof(float);
    cpu_ceiling *self = allocate(1, sizeof *self);
    if (self)
        *self =
            (cpu_ceiling){kernels, *table, settings->threads, allocate_table(table->rows, table->row_bytes)};
    if (!self || !self->words) {
        free(self);
        return OUT_OF_MEMORY(err, "the ceiling's table");
    }
    *ceiling = self;
    return GEMBED_OK;
}

gembed_status cpu_ceiling_copy(void *ceiling, gembed_error *err) {
    (void)err;
    const cpu_ceiling *self = ceiling;
    const size_t half = (size_t)(self->table.rows / 2) * self->table.row_bytes;
#pragma omp parallel for schedule(dynamic) num_threads(self->threads)
    for (size_t done = 0; done < half; done += BYTES_PER_TURN)
        self->kernels->stream_copy(self->words + half + done, self->words + done,
                                   half - done < BYTES_PER_TURN ? half - done : BYTES_PER_TURN);
    return GEMBED_OK;
}

gembed_status cpu_ceiling_visit(void *ceiling, const ceiling_range *range, uint32_t *checksum,
                                gembed_error *err) {
    (void)err;
    const cpu_ceiling *self = ceiling;
    uint32_t sum = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum) num_threads(self->threads)
    for (uint32_t done = 0; done < range->visits; done += VISITS_PER_TURN) {
        ceiling_range turn = *range;
        turn.first_visit += done;
        turn.visits = range->visits - done < VISITS_PER_TURN ? range->visits - done : VISITS_PER_TURN;
        sum += self->kernels->visit_rows(self->words, &self->table, &turn);
    }
    *checksum = sum;
    return GEMBED_OK;
}

void cpu_ceiling_close(void *ceiling) {
    cpu_ceiling *self = ceiling;
    if (self) free(self->words);
    free(self);
}
