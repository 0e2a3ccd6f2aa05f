/* What training the whole graph and training in bays share. */
#ifndef GEMBED_BACKEND_CUDA_CUDA_TRAINER_H
#define GEMBED_BACKEND_CUDA_CUDA_TRAINER_H

#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/staging.h"

typedef struct {
    int32_t ordinal;
    uint32_t in_flight;
    train_job job; /* with its tables on the device */
    train_rows given;
    cuda_train_state state;
    size_t load_count; /* of both tables */
    staging memory;
} cuda_trainer;

/* Lists the memory that a trainer writes, and takes none. The caller may list more. */
gembed_status cuda_trainer_prepare(cuda_trainer *self, device_settings *settings, const train_job *job,
                                   train_rows rows, bool context, gembed_error *err);

/* Takes all that is listed, and queues the zeroing of the rows' padding and of the sums. */
gembed_status cuda_trainer_commit(cuda_trainer *self, gembed_error *err);

/* Queues a range on the default stream. `trace` is device memory, or NULL. */
cudaError_t cuda_trainer_start(const cuda_trainer *self, const train_range *range, node_pair *trace);

/* Waits for it. */
cudaError_t cuda_trainer_finish(const cuda_trainer *self, train_totals *totals);

#endif
