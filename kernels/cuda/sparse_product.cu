// A sparse matrix times a panel, in double precision. Nothing is written twice, so there are no races.
#include "cuda/lanes.cuh"
#include "cuda/launchers.h"

namespace {

constexpr uint32_t kBlockThreads = 256;

// Mapping: a thread for each number of the result, so that neighbours share an entry and read one row
// together. Traffic: a row of the panel for each entry, and the result once.
__global__ void __launch_bounds__(kBlockThreads, 4) MultiplySparse(const sparse_product product) {
    const size_t index = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    const size_t row = index / product.result.columns, column = index % product.result.columns;
    if (row >= product.result.rows) return;
    double *result = product.result.values + row * product.result.stride + column;
    double sum = product.adds ? *result : 0.0;
    const uint64_t end = sparse_row_start(&product.left, (uint32_t)row + 1);
#pragma unroll 4
    for (uint64_t entry = sparse_row_start(&product.left, (uint32_t)row); entry < end; entry++)
        sum += sparse_value(&product.left, entry) * sparse_partner(&product, entry)[column];
    *result = sum;
}

} // namespace

cudaError_t cuda_launch_sparse_product(const sparse_product *product) {
    const size_t numbers = (size_t)product->result.rows * product->result.columns;
    const cudaLaunchConfig_t config =
        Blocks((uint32_t)((numbers + kBlockThreads - 1) / kBlockThreads), kBlockThreads);
    return cudaLaunchKernelEx(&config, MultiplySparse, *product);
}
