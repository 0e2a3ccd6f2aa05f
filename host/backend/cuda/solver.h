#ifndef GEMBED_BACKEND_CUDA_SOLVER_H
#define GEMBED_BACKEND_CUDA_SOLVER_H

#include "backend/algebra_calls.h"
#include "backend/cuda/libraries.h"

/* Loads cuSOLVER and starts it on the GPU, which it makes current. */
gembed_status solver_open(int32_t ordinal, cusolverDnHandle_t *solver, gembed_error *err);

gembed_status solver_eigenpairs(cusolverDnHandle_t solver, const eigen_job *job, gembed_error *err);

#endif
