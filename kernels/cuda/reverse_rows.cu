// ReverseRows: puts rows in the opposite order, in place.
// Mapping: a thread takes 16 or 4 bytes of a row of the first half and of its mirror image, a few times over.
// Traffic: each row is read and written once.
// Races:   none: each piece has one thread.
#include "cuda/reverse_rows.h"

#include "cuda/lanes.cuh"

namespace {

constexpr uint32_t kBlockThreads = 128, kPiecesPerThread = 8, kBlockPieces = kBlockThreads * kPiecesPerThread;

template <typename Piece>
__global__ void ReverseRows(Piece *pieces, uint32_t row_pieces, uint32_t count) {
    const size_t first = (size_t)blockIdx.x * kBlockPieces, half = (size_t)(count / 2) * row_pieces;
    for (size_t at = first + threadIdx.x; at < first + kBlockPieces && at < half; at += kBlockThreads) {
        const size_t row = at / row_pieces, mirror = at + (count - 1 - 2 * row) * row_pieces;
        const Piece piece = pieces[at];
        pieces[at] = pieces[mirror];
        pieces[mirror] = piece;
    }
}

template <typename Piece>
cudaError_t Launch(void *rows, size_t stride, uint32_t count) {
    const uint32_t row_pieces = (uint32_t)(stride / sizeof(Piece));
    const size_t half = (size_t)(count / 2) * row_pieces;
    if (half == 0) return cudaSuccess;
    const cudaLaunchConfig_t config =
        Blocks((uint32_t)((half + kBlockPieces - 1) / kBlockPieces), kBlockThreads);
    return cudaLaunchKernelEx(&config, ReverseRows<Piece>, static_cast<Piece *>(rows), row_pieces, count);
}

} // namespace

cudaError_t cuda_launch_reverse_rows(void *rows, size_t stride, uint32_t count) {
    return (stride % sizeof(uint4) == 0 ? Launch<uint4> : Launch<uint32_t>)(rows, stride, count);
}
