// Ranking and search, from inner products that cuBLAS took in single precision. They give each key to within
// a known error. A pair that this leaves in doubt is summed again more closely, and only if that fails too is
// the key itself computed, since most cards have little double precision.
#include "cuda/lanes.cuh"
#include "cuda/launchers.h"

#include "common/rank_estimate.h"
#include "common/spaces.h"

namespace {

constexpr uint32_t kBlockThreads = 256;
constexpr uint32_t kRuns = 4; // of a node for each lane, whose loads are under way together

// A warp shares the sum over a row that has a number for each of its lanes.
__host__ __device__ inline uint32_t LanesPerRow(const rank_job &job) {
    return job.width >= kWarpSize ? kWarpSize : 1;
}

// Mapping: LanesPerRow() lanes for each row. It runs once for a model and once for each block of queries.
__global__ void SummariseRows(const rank_job job, const float *rows, uint32_t count, float *weighted,
                              row_summary *summaries) {
    const LaneGroup group(LanesPerRow(job));
    const size_t index = ((size_t)blockIdx.x * blockDim.x + threadIdx.x) / group.size;
    if (index >= count) return;
    const float *row = rows + index * job.width;
    float squares = 0.0f;
    for (uint32_t i = group.lane; i < job.width; i += group.size) {
        float value = row[i];
        if (weighted) value = weighted[index * job.width + i] = (float)rank_weighted(&job, row, i);
        squares += value * value;
    }
    squares = group.Sum(squares);
    if (group.lane == 0) summaries[index] = {rank_size(job.space, squares), rank_scale(job.space, row[0])};
}

// The block's query against the tile's nodes, which count from its first.
struct Estimator {
    const rank_job &job;
    const product_tile &tile;
    const uint32_t query;
    const float *const products;
    const row_summary *const nodes;
    const float size;

    DEVICE Estimator(const rank_job &ranked, const product_tile &of)
        : job(ranked), tile(of), query(of.first_query + blockIdx.x),
          products(of.products + (size_t)blockIdx.x * of.node_count), nodes(of.nodes + of.first_node),
          size(of.queries[query].size) {}

    // Any `node` will do: one past the last is taken for the last.
    DEVICE key_bounds FromProduct(uint32_t node) const {
        if (!rank_is_estimated(job.space)) return {-INFINITY, INFINITY};
        node = node < tile.node_count ? node : tile.node_count - 1;
        const row_summary row = nodes[node];
        return Biased(node, bounds_from_product(job.space, rank_rounding(job.width), products[node], size,
                                                row.size, row.scale));
    }

    // Calls `visit` with each lane's node, in those runs where some key may be within `cutoff`, which it may
    // lower. The block's warps share the tile, and most of their steps pass over all kRuns runs.
    template <typename Visit>
    DEVICE void ForNearRuns(const float &cutoff, Visit visit) const {
        const LaneGroup warp(kWarpSize, Together::kWarp);
        for (uint32_t first = (threadIdx.x - warp.lane) * kRuns; first < tile.node_count;
             first += blockDim.x * kRuns) {
            const uint32_t node = first + warp.lane;
            uint32_t near = (1U << kRuns) - 1;
            if (first + kRuns * kWarpSize <= tile.node_count && rank_is_estimated(job.space) && !job.biases)
                near = job.space == GEMBED_SPACE_INNER ? NearRuns<GEMBED_SPACE_INNER>(node, cutoff)
                                                       : NearRuns<GEMBED_SPACE_EUCLIDEAN>(node, cutoff);
            if (!warp.Ballot(near != 0)) continue;
#pragma unroll 1
            for (uint32_t run = 0; run < kRuns; run++)
                if (warp.Ballot((near >> run & 1) && node + run * kWarpSize < tile.node_count))
                    visit(node + run * kWarpSize);
        }
    }

    // Narrows the bounds of the lanes that are `in_doubt`. A chord is summed from differences, which do not
    // cancel, and a sum that a warp shares has fewer roundings. Every lane of the warp calls it.
    DEVICE void Narrow(uint32_t node, bool in_doubt, key_bounds &bounds) const {
        const LaneGroup warp(kWarpSize, Together::kWarp);
        const uint32_t lanes = LanesPerRow(job);
        if (!rank_is_estimated(job.space)) return;
        float sum = 0.0f;
        if (lanes == 1) {
            if (in_doubt) sum = Terms(node, 0, 1);
        } else {
            for (uint32_t waiting = warp.Ballot(in_doubt); waiting; waiting &= waiting - 1) {
                const uint32_t owner = (uint32_t)__ffs((int)waiting) - 1;
                const float shared = warp.Sum(Terms(warp.From(owner, node), warp.lane, kWarpSize));
                if (warp.lane == owner) sum = shared;
            }
        }
        if (!in_doubt) return;
        // A lane's own terms, and the five rounds of the warp's sum.
        const float rounding =
            rank_rounding(lanes == 1 ? job.width : (job.width + kWarpSize - 1) / kWarpSize + 5);
        const row_summary row = nodes[node];
        bounds = job.space == GEMBED_SPACE_INNER
                     ? bounds_from_product(GEMBED_SPACE_INNER, rounding, sum, size, row.size, row.scale)
                     : Biased(node, bounds_from_gaps(rounding, sum, row.scale));
    }

private:
    DEVICE key_bounds Biased(uint32_t node, key_bounds plain) const {
        if (!job.biases) return plain;
        return biased_bounds(job.space, plain, tile.queries[query].scale, job.biases[tile.first_node + node]);
    }

    // A bit for each run in which this lane's node may be within the cutoff. Every chord has Euclid's bounds.
    template <gembed_space kSpace>
    DEVICE uint32_t NearRuns(uint32_t node, float cutoff) const {
        const float *product = products + node;
        const row_summary *row = nodes + node;
        uint32_t near = 0;
#pragma unroll
        for (uint32_t run = 0; run < kRuns; run++, product += kWarpSize, row += kWarpSize)
            near |= (uint32_t) !(bounds_from_product(kSpace, rank_rounding(job.width), *product, size,
                                                     row->size, row->scale)
                                     .low > cutoff)
                    << run;
        return near;
    }

    DEVICE float Terms(uint32_t node, uint32_t first, uint32_t step) const {
        const float *x = tile.factors + (size_t)query * job.width,
                    *y = rank_row(&job, tile.first_node + node);
        float sum = 0.0f;
#pragma unroll 4
        for (uint32_t i = first; i < job.width; i += step) sum += space_term(job.space, x[i], y[i]);
        return sum;
    }
};

// Mapping: a block for each query of the tile; its warps stride over the nodes.
// Traffic: 4 bytes of product for each pair, and a row for one in doubt. Keys and summaries stay in cache.
// Races:   integer atomics, so the result is the same on every run.
__global__ void TallyTile(const rank_job job, const rank_block block, const product_tile tile) {
    const Estimator estimator(job, tile);
    const uint32_t query = estimator.query, count = rank_target_count(&block, query);
    const float *keys = block.rounded_keys + block.offsets[query];
    uint32_t *tallies = block.tallies + block.offsets[query];
    const float farthest = keys[count - 1];
    uint32_t run_place = 0, run_length = 0; // most nodes fall in the same gap, so they share one atomic
    estimator.ForNearRuns(farthest, [&](uint32_t node) {
        key_bounds key = estimator.FromProduct(node);
        const bool within = node < tile.node_count && !(key.low > farthest);
        uint32_t place = count;
        bool in_doubt = within && !rank_is_settled(keys, count, key.low, key.high, &place);
        estimator.Narrow(node, in_doubt, key);
        in_doubt = in_doubt && !rank_is_settled(keys, count, key.low, key.high, &place);
        const rank_places places =
            in_doubt ? rank_node(&job, &block, query, tile.first_node + node) : rank_places{place, place};
        if (places.first_tied == count) return;
        if (places.first_tied != run_place && run_length) {
            atomicAdd(tallies + run_place, run_length);
            run_length = 0;
        }
        run_place = places.first_tied;
        run_length += places.first_farther == run_place ? 2 : 1;
        if (places.first_farther != run_place && places.first_farther < count)
            atomicAdd(tallies + places.first_farther, 1U);
    });
    if (run_length) atomicAdd(tallies + run_place, run_length);
}

// Offers the heap a node for each lane. The few that may beat the worst one kept take turns at it.
DEVICE void OfferNodes(const Estimator &estimator, const search_block &block, uint32_t node, float &cutoff) {
    const LaneGroup warp(kWarpSize, Together::kWarp);
    const rank_job *job = &estimator.job;
    const uint32_t query = estimator.query, number = estimator.tile.first_node + node;
    key_bounds key = estimator.FromProduct(node);
    const bool within = node < estimator.tile.node_count && !(key.low > cutoff);
    estimator.Narrow(node, within && !(key.high < cutoff), key);
    const bool offers = within && !(key.low > cutoff) && search_admits(job, &block, query, number);
    const candidate offered = offers ? search_candidate(job, &block, query, number) : candidate{};
    candidate *heap = block.best + (size_t)query * block.k;
    uint32_t waiting = warp.Ballot(offers);
    if (!waiting) return;
    for (; waiting; waiting &= waiting - 1) {
        warp.Sync();
        if (warp.lane + 1 == (uint32_t)__ffs((int)waiting)) search_offer(heap, block.k, offered);
    }
    warp.Sync();
    cutoff = search_cutoff(heap);
}

// Mapping: a warp for each query of the tile.
// Traffic: as TallyTile.
// Races:   none; the result does not depend on the order of the turns.
__global__ void SearchTile(const rank_job job, const search_block block, const product_tile tile) {
    const Estimator estimator(job, tile);
    float cutoff = search_cutoff(block.best + (size_t)estimator.query * block.k);
    estimator.ForNearRuns(cutoff, [&](uint32_t node) { OfferNodes(estimator, block, node, cutoff); });
}

} // namespace

cudaError_t cuda_launch_summarise(const rank_job *job, const float *rows, uint32_t count, float *weighted,
                                  row_summary *summaries) {
    const uint32_t block_rows = kBlockThreads / LanesPerRow(*job);
    const cudaLaunchConfig_t config = Blocks((count + block_rows - 1) / block_rows, kBlockThreads);
    return cudaLaunchKernelEx(&config, SummariseRows, *job, rows, count, weighted, summaries);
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
