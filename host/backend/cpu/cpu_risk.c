#include <stdlib.h>

#include "backend/cpu/cpu_backend.h"
#include "base/error.h"
#include "base/memory.h"

/* Under this many pairs, waking the threads takes longer than the work. */
enum { MIN_SHARED_PAIRS = 1 << 14 };

typedef struct {
    risk_job job;
    uint32_t threads;
} cpu_risk_evaluator;

gembed_status cpu_risk_open(const device_settings *settings, const risk_job *job, void **risk_evaluator,
                            gembed_error *err) {
    cpu_risk_evaluator *self = allocate(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "measuring the risk");
    *self = (cpu_risk_evaluator){*job, settings->threads};
    *risk_evaluator = self;
    return GEMBED_OK;
}

static void measure_source(const risk_job *job, const risk_range *range, uint32_t index) {
    source_sums sums = {0.0, 0.0};
    for (uint32_t target = 0; target < job->sampling.tables.node_count; target++)
        risk_add_pair(job, range, index, target, &sums);
    if (range->measure != RISK_SOURCE_SUMS) return;
    range->results[(size_t)2 * index] = sums.as_positive;
    range->results[(size_t)2 * index + 1] = sums.as_negative;
}

static uint32_t useful_threads(const cpu_risk_evaluator *self, const risk_range *range) {
    const train_job *sampling = &self->job.sampling;
    const size_t pairs_each =
        risk_is_by_sequence(range->measure) ? sampling->slots : sampling->tables.node_count;
    return range->count * pairs_each < MIN_SHARED_PAIRS ? 1 : self->threads;
}

gembed_status cpu_risk_run(void *risk_evaluator, const risk_range *range, gembed_error *err) {
    (void)err;
    const cpu_risk_evaluator *self = risk_evaluator;
    const bool by_sequence = risk_is_by_sequence(range->measure);
#pragma omp parallel for schedule(guided) num_threads(useful_threads(self, range))
    for (uint32_t index = 0; index < range->count; index++) {
        if (by_sequence)
            risk_of_sequence(&self->job, range, index);
        else
            measure_source(&self->job, range, index);
    }
    return GEMBED_OK;
}

void cpu_risk_close(void *risk_evaluator) {
    free(risk_evaluator);
}
