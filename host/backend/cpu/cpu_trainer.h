/* The CPU trainer's memory, and the two ways in which its threads share a range. */
#ifndef GEMBED_BACKEND_CPU_CPU_TRAINER_H
#define GEMBED_BACKEND_CPU_CPU_TRAINER_H

#include "backend/cpu/cpu_backend.h"

typedef struct {
    const cpu_kernels *kernels;
    train_job job, loaded;
    train_memory given;
    char *tables[NODE_TABLES]; /* the given rows, or else its own */
    void *pinned;
    train_totals totals; /* of the last range */
    cpu_train_state state;
    size_t stride; /* floats from one row to the next */
    uint32_t threads;
    char *workspaces;
    size_t workspace_bytes; /* for each thread, with its row of weight pulls first */
    size_t pull_bytes;
    char *sync_batch_memory;
    char *relation_memory;
} cpu_trainer;

static inline void *cpu_workspace(const cpu_trainer *self, size_t thread) {
    return self->workspaces + thread * self->workspace_bytes + self->pull_bytes;
}

static inline fixed_point *cpu_weight_pulls(const cpu_trainer *self, size_t thread) {
    return (fixed_point *)(self->workspaces + thread * self->workspace_bytes);
}

/* 0 for a job without synchronous batches. */
size_t cpu_sync_batch_bytes(const cpu_trainer *self);

train_totals cpu_take_sync_batches(const cpu_trainer *self, const train_range *range, node_pair *trace);

/* 0 for a job without relations. The memory must start zeroed. */
size_t cpu_relation_bytes(const cpu_trainer *self);

/* For a job with relations, with or without synchronous batches. */
train_totals cpu_take_periods(const cpu_trainer *self, const train_range *range, node_pair *trace);

/* One thread takes these steps, of any job. `log` may be NULL. */
train_totals cpu_take_steps(const cpu_trainer *self, const train_range *range, uint32_t thread, step_log *log,
                            node_pair *trace);

#endif
