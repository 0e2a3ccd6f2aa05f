#include "backend/cuda/cuda_maps.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"

/* Of the sums, beyond one for each map. They are shared out by the relations' sizes. */
enum { MORE_COPIES = 64 };

static size_t record_bytes(const train_job *job) {
    return job->relations.maps * map_record_floats(job->width) * sizeof(float);
}

static size_t sum_bytes(const train_job *job) {
    return (job->relations.maps + MORE_COPIES) * map_copy_numbers(job->width) * sizeof(fixed_point);
}

void cuda_maps_reserve(cuda_trainer *self) {
    const train_job *job = &self->job;
    cuda_maps *maps = &self->state.maps;
    if (!job->relations.maps) return;
    staging_reserve(&self->memory, &maps->records, record_bytes(job));
    staging_reserve(&self->memory, &maps->first_copies, (job->relations.maps + 1) * sizeof(uint32_t));
    staging_reserve(&self->memory, &maps->sums, sum_bytes(job));
}

gembed_status cuda_maps_start(const cuda_trainer *self, gembed_error *err) {
    const uint32_t count = self->job.relations.maps;
    const uint64_t *sizes = self->given.relation_sizes;
    if (!count) return GEMBED_OK;
    uint32_t *firsts = allocate_zeroed(count + 1, sizeof *firsts);
    if (!firsts) return OUT_OF_MEMORY(err, "the relations");
    uint64_t arcs = 0;
    for (uint32_t map = 0; map < count; map++) arcs += sizes[map / 2];
    for (uint32_t map = 0; map < count; map++)
        firsts[map + 1] = firsts[map] + 1 + (uint32_t)(MORE_COPIES * sizes[map / 2] / (arcs + 1));
    const cuda_maps *maps = &self->state.maps;
    cudaError_t status =
        cudaMemcpy((void *)maps->first_copies, firsts, (count + 1) * sizeof *firsts, cudaMemcpyHostToDevice);
    free(firsts);
    if (status == cudaSuccess) status = cudaMemset(maps->sums, 0, sum_bytes(&self->job));
    return cuda_check(status, "taking in the relations", err);
}

cudaError_t cuda_maps_copy(const cuda_trainer *self, copy_direction direction) {
    float *on_device = self->state.maps.records, *on_host = self->given.map_records;
    if (!on_device) return cudaSuccess;
    return direction == COPY_TO_DEVICE
               ? cudaMemcpy(on_device, on_host, record_bytes(&self->job), cudaMemcpyHostToDevice)
               : cudaMemcpy(on_host, on_device, record_bytes(&self->job), cudaMemcpyDeviceToHost);
}
