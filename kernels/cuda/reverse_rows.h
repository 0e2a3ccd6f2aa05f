/* As launchers.h, for the kernel that reorders a partition buffer. */
#ifndef GEMBED_CUDA_REVERSE_ROWS_H
#define GEMBED_CUDA_REVERSE_ROWS_H

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `stride` is in bytes, and a multiple of 4. */
cudaError_t cuda_launch_reverse_rows(void *rows, size_t stride, uint32_t count);

#ifdef __cplusplus
}
#endif

#endif
