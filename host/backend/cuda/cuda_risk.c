#include <stdlib.h>

#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/staging.h"
#include "base/error.h"
#include "base/memory.h"

static const char doing[] = "measuring the risk";

typedef struct {
    int32_t ordinal;
    risk_job job; /* with its arrays on the device */
    staging memory;
} cuda_risk_evaluator;

gembed_status cuda_risk_open(const device_settings *settings, const risk_job *job, void **risk_evaluator,
                             gembed_error *err) {
    cuda_risk_evaluator *self = allocate(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, doing);
    *self = (cuda_risk_evaluator){.ordinal = settings->ordinal, .job = *job};
    const size_t nodes = job->sampling.tables.node_count;
    staging_copy(&self->memory, &self->job.rows,
                 (job->target_offset + nodes * job->sampling.width) * sizeof(double));
    staging_copy(&self->memory, &self->job.target_distribution, nodes * sizeof(double));
    staging_copy_tables(&self->memory, &self->job.sampling.tables);
    gembed_status status = cuda_check(cudaSetDevice(self->ordinal), "starting", err);
    if (status == GEMBED_OK) status = staging_commit(&self->memory, err);
    if (status == GEMBED_OK)
        *risk_evaluator = self;
    else
        cuda_risk_close(self);
    return status;
}

gembed_status cuda_risk_run(void *risk_evaluator, const risk_range *range, gembed_error *err) {
    const cuda_risk_evaluator *self = risk_evaluator;
    const size_t bytes = range->count * risk_results_each(&self->job, range->measure) * sizeof(double);
    risk_range staged = *range;
    staging memory = {0};
    staging_reserve(&memory, &staged.results, bytes);
    gembed_status status = cuda_check(cudaSetDevice(self->ordinal), doing, err);
    if (status == GEMBED_OK) status = staging_commit(&memory, err);
    if (status == GEMBED_OK) status = cuda_check(cuda_launch_risk(&self->job, &staged), doing, err);
    if (status == GEMBED_OK)
        status =
            cuda_check(cudaMemcpy(range->results, staged.results, bytes, cudaMemcpyDeviceToHost), doing, err);
    staging_free(&memory);
    return status;
}

void cuda_risk_close(void *risk_evaluator) {
    cuda_risk_evaluator *self = risk_evaluator;
    if (self) staging_free(&self->memory);
    free(self);
}
