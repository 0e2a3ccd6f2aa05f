/* How comparisons of queries with every node are shared out. */
#ifndef GEMBED_EVAL_WORKLOAD_H
#define GEMBED_EVAL_WORKLOAD_H

#include <math.h>

#include "backend/device.h"
#include "model/form.h"

/* `candidates` is one of the model's tables. The job's queries come from model_query_row(). */
static inline rank_job model_rank_job(const gembed_model *model, const float *candidates) {
    const gembed_space space = model->options.space;
    return (rank_job){kernel_space(space), model->width, model->names.count, candidates, model->lambda};
}

/* An estimate: with fewer coordinates to compare, the CPU is done before a GPU and cuBLAS have started. */
static inline bool ranking_gains_from_gpu(const rank_job *job, double queries) {
    return queries * job->node_count * job->width >= 5e10;
}

/* A block takes a fraction of a second, which sets how often progress is reported. */
static inline uint32_t queries_per_block(const rank_job *job, const device *on) {
    const double workers = on->is_gpu ? 16 : on->settings.threads;
    const double by_work = 4e9 / ((double)job->node_count * job->width);
    return (uint32_t)fmin(fmax(job->node_count, 4096), workers * fmax(64, by_work));
}

#endif
