#include <stdlib.h>

#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/staging.h"
#include "base/error.h"
#include "base/memory.h"

static const char doing[] = "measuring its roofline";

enum { SECTOR_BYTES = 32 };

typedef struct {
    int32_t ordinal;
    int multiprocessors;
    roofline_table table;
    char *words;
    uint32_t *checksum;
    staging memory;
} cuda_roofline;

gembed_status cuda_roofline_open(const device_settings *settings, roofline_table *table, void **roofline,
                                 gembed_error *err) {
    cuda_roofline *self = allocate(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "the roofline's table");
    table->row_bytes =
        (table->width * (uint32_t)sizeof(float) + SECTOR_BYTES - 1) / SECTOR_BYTES * SECTOR_BYTES;
    *self = (cuda_roofline){.ordinal = settings->ordinal, .table = *table};
    const size_t bytes = (size_t)table->rows * table->row_bytes;
    staging_reserve(&self->memory, &self->words, bytes);
    staging_reserve(&self->memory, &self->checksum, sizeof *self->checksum);
    cudaError_t started = cudaSetDevice(self->ordinal);
    if (started == cudaSuccess)
        started =
            cudaDeviceGetAttribute(&self->multiprocessors, cudaDevAttrMultiProcessorCount, self->ordinal);
    gembed_status status = cuda_check(started, "starting", err);
    if (status == GEMBED_OK) status = staging_commit(&self->memory, err);
    if (status == GEMBED_OK) status = cuda_check(cudaMemset(self->words, 0, bytes), doing, err);
    if (status == GEMBED_OK) status = cuda_check(cudaDeviceSynchronize(), doing, err);
    if (status == GEMBED_OK)
        *roofline = self;
    else
        cuda_roofline_close(self);
    return status;
}

/* A copy within the device returns before it is done. */
gembed_status cuda_roofline_copy(void *roofline, gembed_error *err) {
    const cuda_roofline *self = roofline;
    const size_t half = (size_t)(self->table.rows / 2) * self->table.row_bytes;
    cudaError_t status = cudaSetDevice(self->ordinal);
    if (status == cudaSuccess)
        status = cudaMemcpy(self->words + half, self->words, half, cudaMemcpyDeviceToDevice);
    if (status == cudaSuccess) status = cudaDeviceSynchronize();
    return cuda_check(status, doing, err);
}

gembed_status cuda_roofline_visit(void *roofline, const roofline_range *range, uint32_t *checksum,
                                  gembed_error *err) {
    const cuda_roofline *self = roofline;
    cudaError_t status = cudaSetDevice(self->ordinal);
    if (status == cudaSuccess) status = cudaMemset(self->checksum, 0, sizeof *checksum);
    if (status == cudaSuccess)
        status = cuda_launch_roofline(self->words, &self->table, range, (uint32_t)self->multiprocessors,
                                      self->checksum);
    if (status == cudaSuccess)
        status = cudaMemcpy(checksum, self->checksum, sizeof *checksum, cudaMemcpyDeviceToHost);
    return cuda_check(status, doing, err);
}

void cuda_roofline_close(void *roofline) {
    cuda_roofline *self = roofline;
    if (self) staging_free(&self->memory);
    free(self);
}
