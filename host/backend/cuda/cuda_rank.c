#include <stdlib.h>
#include <string.h>

#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/libraries.h"
#include "backend/cuda/staging.h"
#include "base/error.h"
#include "base/memory.h"

/* A tile of products takes 16 MiB at most, whatever the graph's size, and fits an H100's L2. */
enum { TILE_QUERIES = 1024, TILE_NODES = 4096 };

typedef struct {
    int32_t ordinal;
    cublasHandle_t blas;
    rank_job job; /* with its rows on the device, and no others between them */
    row_summary *summaries;
    float *products;
    staging memory;
} cuda_ranker;

/* NULL if memory runs out. */
static float *gather_members(const rank_job *job) {
    const size_t row_bytes = job->width * sizeof(float);
    float *rows = allocate_table(job->node_count, row_bytes);
    for (uint32_t node = 0; rows && node < job->node_count; node++)
        memcpy(rows + (size_t)node * job->width, rank_row(job, node), row_bytes);
    return rows;
}

static gembed_status stage_nodes(cuda_ranker *self, gembed_error *err) {
    rank_job *job = &self->job;
    float *gathered = NULL;
    if (job->members) {
        job->rows = gathered = gather_members(job);
        job->members = NULL;
        if (!gathered) return OUT_OF_MEMORY(err, "ranking");
    }
    const size_t nodes = job->node_count;
    staging_reserve(&self->memory, &self->products,
                    (size_t)TILE_QUERIES * lesser(job->node_count, TILE_NODES) * sizeof *self->products);
    staging_reserve(&self->memory, &self->summaries, nodes * sizeof *self->summaries);
    staging_copy(&self->memory, &job->weights, job->width * sizeof(float));
    staging_copy(&self->memory, &job->biases, nodes * sizeof *job->biases);
    staging_copy(&self->memory, &job->rows, nodes * job->width * sizeof(float));
    const gembed_status status = staging_commit(&self->memory, err);
    free(gathered);
    if (status != GEMBED_OK) return status;
    return cuda_check(cuda_launch_summarise(job, job->rows, job->node_count, NULL, self->summaries),
                      "ranking", err);
}

gembed_status cuda_rank_open(const device_settings *settings, const rank_job *job, void **ranker,
                             gembed_error *err) {
    cuda_ranker *self = allocate(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "ranking");
    *self = (cuda_ranker){.ordinal = settings->ordinal, .job = *job};
    gembed_status status = blas_open(self->ordinal, &self->blas, err);
    if (status == GEMBED_OK) status = stage_nodes(self, err);
    if (status == GEMBED_OK)
        *ranker = self;
    else
        cuda_rank_close(self);
    return status;
}

/* To cuBLAS, whose matrices go by columns, each of our rows is a column. */
static gembed_status multiply_tile(const cuda_ranker *self, const product_tile *tile, gembed_error *err) {
    const int width = (int)self->job.width, nodes = (int)tile->node_count;
    const float one = 1.0f, zero = 0.0f;
    return blas_check(nvidia.cublasSgemm(self->blas, CUBLAS_OP_T, CUBLAS_OP_N, nodes, (int)tile->query_count,
                                         width, &one, self->job.rows + (size_t)tile->first_node * width,
                                         width, tile->factors + (size_t)tile->first_query * width, width,
                                         &zero, self->products, nodes),
                      err);
}

typedef cudaError_t (*tile_launcher)(const rank_job *job, const void *block, const product_tile *tile);

/* `tile` has all but its place. */
static gembed_status for_each_tile(const cuda_ranker *self, product_tile tile, uint32_t queries,
                                   tile_launcher launch, const void *block, gembed_error *err) {
    const uint32_t nodes = self->job.node_count;
    for (tile.first_query = 0; tile.first_query < queries; tile.first_query += TILE_QUERIES) {
        tile.query_count = lesser(queries - tile.first_query, TILE_QUERIES);
        for (tile.first_node = 0; tile.first_node < nodes; tile.first_node += TILE_NODES) {
            tile.node_count = lesser(nodes - tile.first_node, TILE_NODES);
            gembed_status status = multiply_tile(self, &tile, err);
            if (status == GEMBED_OK) status = cuda_check(launch(&self->job, block, &tile), "ranking", err);
            if (status != GEMBED_OK) return status;
        }
    }
    return GEMBED_OK;
}

/* `memory` lists the arrays of `block`, but for its queries. */
static gembed_status run_block(const cuda_ranker *self, staging *memory, const float **queries,
                               uint32_t count, tile_launcher launch, const void *block, gembed_error *err) {
    const size_t bytes = (size_t)count * self->job.width * sizeof(float);
    float *weighted = NULL;
    row_summary *summaries = NULL;
    staging_copy(memory, queries, bytes);
    staging_reserve(memory, &weighted, self->job.weights ? bytes : 0);
    staging_reserve(memory, &summaries, count * sizeof *summaries);
    gembed_status status = cuda_check(cudaSetDevice(self->ordinal), "ranking", err);
    if (status == GEMBED_OK) status = staging_commit(memory, err);
    if (status == GEMBED_OK)
        status = cuda_check(cuda_launch_summarise(&self->job, *queries, count, weighted, summaries),
                            "ranking", err);
    const product_tile tile = {.products = self->products,
                               .factors = weighted ? weighted : *queries,
                               .queries = summaries,
                               .nodes = self->summaries};
    return status == GEMBED_OK ? for_each_tile(self, tile, count, launch, block, err) : status;
}

static cudaError_t launch_tally(const rank_job *job, const void *block, const product_tile *tile) {
    return cuda_launch_tally(job, block, tile);
}

gembed_status cuda_rank_run(void *ranker, const rank_block *block, gembed_error *err) {
    const cuda_ranker *self = ranker;
    const size_t targets = block->offsets[block->query_count];
    rank_block staged = *block;
    staging memory = {0};
    staging_copy(&memory, &staged.offsets, ((size_t)block->query_count + 1) * sizeof *staged.offsets);
    staging_copy(&memory, &staged.keys, targets * sizeof *staged.keys);
    staging_copy(&memory, &staged.rounded_keys, targets * sizeof *staged.rounded_keys);
    staging_copy(&memory, &staged.tallies, targets * sizeof *staged.tallies);
    gembed_status status =
        run_block(self, &memory, &staged.queries, block->query_count, launch_tally, &staged, err);
    if (status == GEMBED_OK)
        status = cuda_check(cudaMemcpy(block->tallies, staged.tallies, targets * sizeof *staged.tallies,
                                       cudaMemcpyDeviceToHost),
                            "ranking", err);
    staging_free(&memory);
    return status;
}

static cudaError_t launch_search(const rank_job *job, const void *block, const product_tile *tile) {
    return cuda_launch_search(job, block, tile);
}

gembed_status cuda_rank_search(void *ranker, const search_block *block, gembed_error *err) {
    const cuda_ranker *self = ranker;
    const size_t count = block->query_count, best_bytes = count * block->k * sizeof *block->best;
    search_block staged = *block;
    staging memory = {0};
    staging_copy(&memory, &staged.excluded.offsets, (count + 1) * sizeof *staged.excluded.offsets);
    staging_copy(&memory, &staged.excluded.nodes,
                 block->excluded.offsets[count] * sizeof *staged.excluded.nodes);
    staging_copy(&memory, &staged.depth_limits, count * sizeof *staged.depth_limits);
    staging_copy(&memory, &staged.best, best_bytes);
    gembed_status status =
        run_block(self, &memory, &staged.queries, block->query_count, launch_search, &staged, err);
    if (status == GEMBED_OK)
        status = cuda_check(cudaMemcpy(block->best, staged.best, best_bytes, cudaMemcpyDeviceToHost),
                            "ranking", err);
    staging_free(&memory);
    return status;
}

void cuda_rank_close(void *ranker) {
    cuda_ranker *self = ranker;
    if (!self) return;
    staging_free(&self->memory);
    if (self->blas) nvidia.cublasDestroy(self->blas);
    free(self);
}
