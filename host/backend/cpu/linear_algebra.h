/* BLAS and LAPACK are loaded and not linked, or every command would wait for them, and for OpenBLAS's
 * threads. */
#ifndef GEMBED_BACKEND_CPU_LINEAR_ALGEBRA_H
#define GEMBED_BACKEND_CPU_LINEAR_ALGEBRA_H

#include "gembed/core.h"

/* Sets `*function` to a LAPACKE or CBLAS function, and tells OpenBLAS, if that is what provides it, how many
 * threads to use. */
gembed_status linear_algebra_find(const char *name, uint32_t threads, void *function, gembed_error *err);

#endif
