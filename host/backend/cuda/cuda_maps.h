/* The maps of relations on a GPU. The host keeps their records, which visit the device for each range. */
#ifndef GEMBED_BACKEND_CUDA_CUDA_MAPS_H
#define GEMBED_BACKEND_CUDA_CUDA_MAPS_H

#include "backend/cuda/cuda_trainer.h"

/* These do nothing for a job without relations. */
void cuda_maps_reserve(cuda_trainer *self);
gembed_status cuda_maps_start(const cuda_trainer *self, gembed_error *err);
cudaError_t cuda_maps_copy(const cuda_trainer *self, copy_direction direction);

#endif
