// Chooses a job's training kernel, and launches it.
#include "cuda/train_launch.cuh"

namespace {

// The specialised kernels have no synchronous batches, bilinear spaces or fixed rows, and a warp holds a row
// in one float4 a lane.
Layout LayoutOf(const train_job &job, bool general) {
    if (job.relations.maps) return TripleLayout(job);
    if (job.bf16) return Bf16Layout(job);
    const bool common = !general && !job.sync_batch && !job.fixed && !space_is_bilinear(job.space) &&
                        job.width <= 4 * kWarpSize;
    Layout layout = {};
    if (common && job.sampler == GEMBED_SAMPLER_AUTO) layout = AutoLayout(job);
    if (common && job.sampler == GEMBED_SAMPLER_SKIPGRAM) layout = SkipgramLayout(job);
    return layout.kernel ? layout : GeneralLayout(job);
}

} // namespace

cudaError_t cuda_train_capacity(const train_job *job, bool general, uint32_t *samples) {
    const Layout layout = LayoutOf(*job, general);
    int device = 0, multiprocessors = 0, blocks = 0;
    cudaError_t status = cudaGetDevice(&device);
    if (status == cudaSuccess)
        status = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    if (status == cudaSuccess)
        status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(
            &blocks, layout.kernel, (int)layout.block_threads, layout.shared_bytes);
    *samples = (uint32_t)(multiprocessors * blocks) * (layout.block_threads / layout.group_size);
    return status == cudaSuccess && *samples == 0 ? cudaErrorLaunchOutOfResources : status;
}

cudaError_t cuda_launch_train(const train_job *job, const train_range *range, const cuda_train_state *state,
                              uint32_t in_flight) {
    const Layout layout = LayoutOf(*job, state->general);
    const uint32_t groups_per_block = layout.block_threads / layout.group_size;
    cudaLaunchConfig_t config =
        Blocks((in_flight + groups_per_block - 1) / groups_per_block, layout.block_threads);
    config.dynamicSmemBytes = layout.shared_bytes;
    return cudaLaunchKernelEx(&config, layout.kernel,
                              TrainArguments{*job, *range, *state, in_flight, layout.group_size});
}
