/* Device arrays that are listed first, so that free memory is checked before any is taken, and freed
 * together. */
#ifndef GEMBED_BACKEND_CUDA_STAGING_H
#define GEMBED_BACKEND_CUDA_STAGING_H

#include <cuda_runtime_api.h>

#include "backend/cuda/chunked_copies.h"
#include "common/samplers.h"

enum { MAX_STAGED_ARRAYS = 32, TABLE_ARRAYS = 12 };

/* A zeroed one is empty. */
typedef struct {
    struct {
        void *pointer; /* the address of the variable that gets the device pointer */
        const void *content;
        size_t bytes;
        void *memory;
    } arrays[MAX_STAGED_ARRAYS];
    size_t count;
    const chunked_copier *through; /* NULL for the runtime's own copies */
} staging;

/* Lists an array whose content the caller will write. */
void staging_reserve(staging *list, void *pointer, size_t bytes);

/* Lists a copy of the host array that `*pointer` names now, unless that is NULL. */
void staging_copy(staging *list, void *pointer, size_t bytes);

/* Lists a copy of each array of the tables. */
void staging_copy_tables(staging *list, sampling_tables *tables);

size_t staging_bytes(const staging *list);

/* Allocates and copies on the current device, and points the variables at the device arrays. */
gembed_status staging_commit(staging *list, gembed_error *err);

/* In place of that, queues the copies into memory that the caller has, one after another. */
cudaError_t staging_pack(staging *list, char *memory, size_t alignment, cudaStream_t stream);

void staging_free(staging *list);

#endif
