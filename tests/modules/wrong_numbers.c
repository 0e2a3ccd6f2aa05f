/* A simulated card that reports no error and gives wrong numbers. It spoils the floats that are copied to the
 * host: with $WRONG_NUMBERS=nan the last of each table of rows becomes a NaN, and otherwise all of them grow
 * by a hundredth. */
#include <cuda_runtime_api.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Smaller copies hold counts and statuses. */
enum { MIN_BYTES = 256 };

static void spoil(float *numbers, size_t bytes, enum cudaMemcpyKind kind) {
    if (kind != cudaMemcpyDeviceToHost || bytes < MIN_BYTES) return;
    const char *how = getenv("WRONG_NUMBERS");
    const size_t count = bytes / sizeof *numbers;
    if (how && strcmp(how, "nan") == 0)
        numbers[count - 1] = NAN;
    else
        for (size_t i = 0; i < count; i++) numbers[i] *= 1.01f;
}

// NOLINTBEGIN(clang-diagnostic-reserved-*)
__typeof__(cudaMemcpy) __real_cudaMemcpy, __wrap_cudaMemcpy;
__typeof__(cudaMemcpyAsync) __real_cudaMemcpyAsync, __wrap_cudaMemcpyAsync;
__typeof__(cudaMemcpy2DAsync) __real_cudaMemcpy2DAsync, __wrap_cudaMemcpy2DAsync;

cudaError_t __wrap_cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    const cudaError_t status = __real_cudaMemcpy(to, from, bytes, kind);
    spoil(to, bytes, kind);
    return status;
}

cudaError_t __wrap_cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                                   cudaStream_t stream) {
    const cudaError_t status = __real_cudaMemcpyAsync(to, from, bytes, kind, stream);
    cudaStreamSynchronize(stream);
    spoil(to, bytes, kind);
    return status;
}

cudaError_t __wrap_cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                     size_t width, size_t height, enum cudaMemcpyKind kind,
                                     cudaStream_t stream) {
    const cudaError_t status =
        __real_cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, stream);
    cudaStreamSynchronize(stream);
    spoil(to, to_pitch * (height - 1) + width, kind);
    return status;
}
// NOLINTEND(clang-diagnostic-reserved-*)
