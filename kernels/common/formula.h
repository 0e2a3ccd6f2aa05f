/* The headers in this folder compile as C11 for the CPU back end and as CUDA for the GPU one. */
#ifndef GEMBED_COMMON_FORMULA_H
#define GEMBED_COMMON_FORMULA_H

#include <stdbool.h>
#include <stdint.h>

/* Always inlined, so that a constant space or loss leaves only its own branch. */
#ifdef __CUDACC__
#define FORMULA static __host__ __device__ __forceinline__
#elif defined(__SANITIZE_ADDRESS__) || defined(GEMBED_PLAIN_INLINE) /* tests, where each copy costs seconds  \
                                                                     */
#define FORMULA static inline
#else
#define FORMULA static inline __attribute__((always_inline))
#endif

#endif
