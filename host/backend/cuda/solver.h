#ifndef GEMBED_BACKEND_CUDA_SOLVER_H
#define GEMBED_BACKEND_CUDA_SOLVER_H

#include <cusolverDn.h>

#include "backend/algebra_calls.h"

/* Makes the GPU current and starts cuSOLVER on it. */
gembed_status solver_open(int32_t ordinal, cusolverDnHandle_t *solver, gembed_error *err);

gembed_status solver_eigenpairs(cusolverDnHandle_t solver, const eigen_job *job, gembed_error *err);

#endif
