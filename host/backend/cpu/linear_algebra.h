/* BLAS and LAPACK are loaded and not linked, or every command would wait for them, and for OpenBLAS's
 * threads. */
#ifndef GEMBED_BACKEND_CPU_LINEAR_ALGEBRA_H
#define GEMBED_BACKEND_CPU_LINEAR_ALGEBRA_H

#include "gembed/core.h"

/* Sets `*function` to a LAPACKE or CBLAS function. Before calling that, call linear_algebra_use_threads. */
gembed_status linear_algebra_find(const char *name, void *function, gembed_error *err);

typedef enum {
    THREADS_WITHIN_BLAS, /* one thread calls, and BLAS shares out the work */
    THREADS_CALLING_BLAS /* each thread makes calls of its own */
} blas_threading;

/* Binds OpenBLAS, if that is what provides the functions, to `*threads`. Under a cap on memory it lowers
 * `*threads` to those that have room, and fails if not even one has. */
gembed_status linear_algebra_use_threads(blas_threading threading, uint32_t *threads, gembed_error *err);

#endif
