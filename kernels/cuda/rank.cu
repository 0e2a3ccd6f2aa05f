// Ranking and search, from inner products that cuBLAS took in double precision. They give each key to within
// a known error, and the key itself is computed only where that leaves the order in doubt.
#include <float.h>

#include "cuda/lanes.cuh"
#include "cuda/launchers.h"

namespace {

constexpr uint32_t kBlockThreads = 256;

// Mapping: a thread for each row. It runs once for a model and once for each block of queries.
__global__ void WidenRows(const rank_job job, const float *rows, uint32_t count, double *wide,
                          row_summary *summaries) {
    const size_t row = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= count) return;
    double sum = 0.0;
    for (uint32_t i = 0; i < job.width; i++) {
        const double value = wide[row * job.width + i] = rank_weighted(&job, rows + row * job.width, i);
        sum += value * value;
    }
    summaries[row] = {sum, job.space == GEMBED_SPACE_HYPERBOLIC ? 1.0 / (double)rows[row * job.width] : 1.0};
}

struct KeyBounds {
    double low, high;
};

// `query` and `node` count from the tile's first.
DEVICE KeyBounds EstimateKey(const rank_job &job, const product_tile &tile, uint32_t query, uint32_t node) {
    if (!rank_is_estimated(job.space)) return {-DBL_MAX, DBL_MAX};
    const double product = tile.products[(size_t)query * tile.node_count + node];
    const row_summary row = tile.nodes[tile.first_node + node];
    const double squares = tile.queries[tile.first_query + query].squares + row.squares;
    // Each sum here and in rank_key() errs by under width * 2^-53 of the sum of its terms' sizes.
    const double error = 4.0 * (job.width + 4) * DBL_EPSILON * squares;
    const double key = job.space == GEMBED_SPACE_INNER ? -product : squares - 2.0 * product;
    return {(key - error) * row.scale, (key + error) * row.scale};
}

// Mapping: a block for each query of the tile; its threads stride over the nodes.
// Traffic: 8 bytes of product for each pair. Keys and summaries stay in the caches.
// Races:   integer atomics, so the result is the same on every run.
__global__ void TallyTile(const rank_job job, const rank_block block, const product_tile tile) {
    const uint32_t query = tile.first_query + blockIdx.x;
    const uint64_t first = block.offsets[query], count = block.offsets[query + 1] - first;
    const double farthest = block.keys[first + count - 1];
    uint32_t run_place = 0, run_length = 0; // most nodes fall in the same gap, so they share one atomic
    for (uint32_t node = threadIdx.x; node < tile.node_count; node += blockDim.x) {
        const KeyBounds key = EstimateKey(job, tile, blockIdx.x, node);
        if (key.low > farthest) continue;
        const rank_places places = rank_node(&job, &block, query, tile.first_node + node, key.low, key.high);
        if (places.first_tied == count) continue;
        if (places.first_tied != run_place && run_length) {
            atomicAdd(block.tallies + first + run_place, run_length);
            run_length = 0;
        }
        run_place = places.first_tied;
        run_length += places.first_farther == run_place ? 2 : 1;
        if (places.first_farther != run_place && places.first_farther < count)
            atomicAdd(block.tallies + first + places.first_farther, 1U);
    }
    if (run_length) atomicAdd(block.tallies + first + run_place, run_length);
}

// Mapping: a warp for each query of the tile. Its lanes try 32 nodes at once, and the few that beat the worst
// one
//          kept take turns at the query's heap.
// Traffic: as TallyTile.
// Races:   none; the result does not depend on the order of the turns.
__global__ void SearchTile(const rank_job job, const search_block block, const product_tile tile) {
    const LaneGroup warp(kWarpSize);
    const uint32_t query = tile.first_query + blockIdx.x;
    candidate *heap = block.best + (size_t)query * block.k;
    for (uint32_t first = 0; first < tile.node_count; first += kWarpSize) {
        const uint32_t place = first + warp.lane, node = tile.first_node + place;
        const bool offers = place < tile.node_count &&
                            EstimateKey(job, tile, blockIdx.x, place).low <= heap[0].key &&
                            search_admits(&job, &block, query, node);
        const candidate offered = offers ? search_candidate(&job, &block, query, node) : candidate{};
        for (uint32_t waiting = warp.Ballot(offers); waiting; waiting &= waiting - 1) {
            warp.Sync();
            if (warp.lane + 1 == (uint32_t)__ffs((int)waiting)) search_offer(heap, block.k, offered);
        }
        warp.Sync();
    }
}

} // namespace

cudaError_t cuda_launch_widen(const rank_job *job, const float *rows, uint32_t count, double *wide,
                              row_summary *summaries) {
    const cudaLaunchConfig_t config = Blocks((count + kBlockThreads - 1) / kBlockThreads, kBlockThreads);
    return cudaLaunchKernelEx(&config, WidenRows, *job, rows, count, wide, summaries);
}

cudaError_t cuda_launch_tally(const rank_job *job, const rank_block *block, const product_tile *tile) {
    const cudaLaunchConfig_t config =
        Blocks(tile->query_count, tile->node_count > 2048 ? kBlockThreads : kWarpSize);
    return cudaLaunchKernelEx(&config, TallyTile, *job, *block, *tile);
}

cudaError_t cuda_launch_search(const rank_job *job, const search_block *block, const product_tile *tile) {
    const cudaLaunchConfig_t config = Blocks(tile->query_count, kWarpSize);
    return cudaLaunchKernelEx(&config, SearchTile, *job, *block, *tile);
}
