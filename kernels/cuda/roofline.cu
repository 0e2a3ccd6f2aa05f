// The GPU's loop that only reads and rewrites random rows.
#include "cuda/lanes.cuh"
#include "cuda/launchers.h"

namespace {

constexpr uint32_t kBlockThreads = 256;
constexpr uint32_t kBlocksPerMultiprocessor = 4;
constexpr uint32_t kRowsAtOnce = 4; // divides ROOFLINE_GROUP

// Mapping: a persistent grid. A run of 2^lane_bits lanes takes kRowsAtOnce visits at a time, 16 bytes to a
//          lane, and starts all of their loads before it needs one.
// Traffic: each visit reads its row through L2, as training does, and may write it back.
// Races:   writers of one row all store the same bits.
__global__ void __launch_bounds__(kBlockThreads, kBlocksPerMultiprocessor)
    VisitRows(uint4 *words, const roofline_table table, const roofline_range range, uint32_t lane_bits,
              uint32_t *checksum) {
    const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x, lanes = 1U << lane_bits;
    const uint32_t quads = table.row_bytes / sizeof(uint4);
    const uint32_t stride = (gridDim.x * blockDim.x >> lane_bits) * kRowsAtOnce;
    uint32_t sum[1] = {0};
    for (uint32_t done = (thread >> lane_bits) * kRowsAtOnce; done < range.visits; done += stride) {
        for (uint32_t quad = thread & (lanes - 1); quad < quads; quad += lanes) {
            uint32_t rows[kRowsAtOnce];
            uint4 read[kRowsAtOnce];
#pragma unroll
            for (uint32_t i = 0; i < kRowsAtOnce; i++) {
                rows[i] = roofline_row(range.first_visit + done + i, table.rows);
                read[i] = __ldcg(words + (size_t)rows[i] * quads + quad);
            }
#pragma unroll
            for (uint32_t i = 0; i < kRowsAtOnce; i++) {
                const uint4 four = read[i];
                const uint32_t mark = range.mark;
                sum[0] += four.x + four.y + four.z + four.w;
                if (done % ROOFLINE_GROUP + i < range.rewritten)
                    __stcg(words + (size_t)rows[i] * quads + quad,
                           make_uint4(four.x | mark, four.y | mark, four.z | mark, four.w | mark));
            }
        }
    }
    const LaneGroup warp(kWarpSize);
    warp.SumEach(sum, 1, kWarpSize);
    if (warp.lane == 0) atomicAdd(checksum, sum[0]);
}

} // namespace

cudaError_t cuda_launch_roofline(void *words, const roofline_table *table, const roofline_range *range,
                                 uint32_t multiprocessors, uint32_t *checksum) {
    uint32_t lane_bits = 0;
    while (1U << lane_bits < kWarpSize && sizeof(uint4) << lane_bits < table->row_bytes) lane_bits++;
    const cudaLaunchConfig_t config = Blocks(multiprocessors * kBlocksPerMultiprocessor, kBlockThreads);
    return cudaLaunchKernelEx(&config, VisitRows, (uint4 *)words, *table, *range, lane_bits, checksum);
}
