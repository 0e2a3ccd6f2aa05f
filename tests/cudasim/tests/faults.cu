// Planted faults. Each compiles with nvcc, and many would pass unnoticed on a GPU.
#include "harness.h"

#include <cstdlib>

extern __shared__ float4 dynamic_shared[];

namespace {

constexpr unsigned kFloats = 100;

template <void (*Kernel)(float *), size_t SharedBytes = 0>
void run() {
    DeviceArray<float> data(kFloats);
    check(launch({2, 64, SharedBytes}, Kernel, data.data));
    check(cudaDeviceSynchronize());
}

__global__ void lane_not_in_mask(float *out) {
    *out = __shfl_sync(0xffff, 1.0F, 0);
}
__global__ void source_not_in_mask(float *out) {
    *out = __shfl_xor_sync(threadIdx.x % 32 < 16 ? 0xffff : 0xffff0000, 1.0F, 16);
}
__global__ void source_exited(float *out) {
    if (threadIdx.x % 32 != 0) *out = __shfl_sync(kFullMask, 1.0F, 0);
}
__global__ void shuffle_in_branch(float *out) {
    if (threadIdx.x % 2) *out = __shfl_sync(kFullMask, 1.0F, 1);
    *out = __shfl_sync(kFullMask, 2.0F, 1);
}
__global__ void vote_meets_shuffle(float *out) {
    *out = threadIdx.x % 2 ? __any_sync(kFullMask, 1) : __shfl_sync(kFullMask, 1, 0);
}
__global__ void odd_width(float *out) {
    *out = __shfl_sync(kFullMask, 1.0F, 0, blockDim.x / 5);
}
__global__ void masks_disagree(float *) {
    __syncwarp(threadIdx.x % 32 == 0 ? 0x3 : kFullMask);
}
__global__ void barrier_against_syncwarp(float *) {
    if (threadIdx.x % 2) __syncwarp();
    __syncthreads();
}
__global__ void barrier_in_branch(float *) {
    if (threadIdx.x < 32) __syncthreads();
    __syncthreads();
}

template <int Index>
__global__ void write_at(float *data) {
    data[Index] = 1;
}
__global__ void read_just_past_end(float *data) {
    data[0] = data[kFloats];
}
__global__ void misaligned_ldcg(float *data) {
    *data = __ldcg(reinterpret_cast<float4 *>(data + 1)).x;
}
__global__ void misaligned_float4(float *data) {
    *data = reinterpret_cast<float4 *>(data + 1)->x;
}
__global__ void ldg_of_shared(float *out) {
    *out = __ldg(&dynamic_shared[0].x);
}
__global__ void dynamic_overrun(float *) {
    dynamic_shared[threadIdx.x].w = 1;
}
__global__ void static_overrun(float *out) {
    __shared__ float slots[63];
    slots[threadIdx.x] = 1;
    *out = slots[0];
}

__device__ float recurse(const volatile float *outer, unsigned depth) {
    const volatile float local[16] = {*outer};
    return depth == 0 ? 0 : recurse(local, depth - 1) + local[0];
}
__global__ void deep_recursion(float *data) {
    *data = recurse(data, blockDim.x * 1000);
}

struct Table {
    unsigned rows;
    struct {
        float *values;
    } inner;
};
__global__ void write_table(Table table) {
    table.inner.values[table.rows] = 1;
}

void write_through(float *pointer) {
    check(launch({1, 1}, write_at<0>, pointer));
    check(cudaDeviceSynchronize());
}

void host_pointer() {
    float host = 0;
    write_through(&host);
}

void host_pointer_in_struct() {
    std::vector<float> host(kFloats);
    check(launch({1, 1}, write_table, Table{3, {host.data()}}));
    check(cudaDeviceSynchronize());
}

void use_after_free() {
    DeviceArray<float> data(kFloats);
    check(cudaFree(data.data));
    write_through(data.data);
}

void other_device() {
    setenv("CUDASIM_DEVICES", "2", 1);
    DeviceArray<float> data(kFloats);
    check(cudaSetDevice(1));
    write_through(data.data);
}

void host_read() {
    DeviceArray<float> data(kFloats);
    write_through(data.data);
    exit(*data.data == 1);
}

void wrong_direction() {
    DeviceArray<float> data(1);
    float host = 0;
    check(cudaMemcpy(data.data, &host, sizeof host, cudaMemcpyDeviceToHost));
}

void overlapping_copy() {
    DeviceArray<float> data(kFloats);
    check(cudaMemcpy(data.data, data.data + 1, 8, cudaMemcpyDeviceToDevice));
}

void short_host_buffer() {
    DeviceArray<float> data(kFloats);
    std::vector<float> host(kFloats - 1);
    check(cudaMemcpy(host.data(), data.data, kFloats * sizeof(float), cudaMemcpyDeviceToHost));
}

template <int Frees, bool Launch = false>
void audited_exit() {
    setenv("CUDASIM_AUDIT", "1", 1);
    DeviceArray<float> data(kFloats);
    for (int i = 0; i < Frees; ++i) cudaFree(data.data);
    if (Launch) check(launch_empty(1, 1, 0));
    exit(0);
}

// Each of these stores 1 where it got the right answer.
template <unsigned Distance>
__global__ void read_neighbour(float *out, bool repaired) {
    __shared__ unsigned slots[64];
    slots[threadIdx.x] = threadIdx.x;
    if (repaired && Distance < 32) __syncwarp();
    if (repaired && Distance >= 32) __syncthreads();
    out[blockIdx.x * 64 + threadIdx.x] = slots[threadIdx.x ^ Distance] == (threadIdx.x ^ Distance);
}

__global__ void add_to_unset_shared(float *out, bool repaired) {
    if (repaired) dynamic_shared[threadIdx.x].x = 0;
    out[blockIdx.x * 64 + threadIdx.x] = dynamic_shared[threadIdx.x].x + 1;
}

__global__ void add_to_unset_global(float *out, bool repaired) {
    if (repaired) out[blockIdx.x * 64 + threadIdx.x] = 0;
    out[blockIdx.x * 64 + threadIdx.x] += 1;
}

template <void (*Kernel)(float *, bool)>
bool all_ones(bool repaired) {
    DeviceArray<float> out(128);
    check(launch({2, 64, 64 * sizeof(float4)}, Kernel, out.data, repaired));
    return out.read() == std::vector<float>(128, 1);
}

__global__ void count_threads(unsigned *count, bool repaired) {
    const unsigned seen = __ldcg(count);
    if (repaired)
        atomicAdd(count, 1);
    else
        __stcg(count, seen + 1);
}

template <unsigned kBlocks, unsigned kThreads>
bool no_update_is_lost(bool repaired) {
    DeviceArray<unsigned> count(1);
    count.zero();
    check(launch({kBlocks, kThreads}, count_threads, count.data, repaired));
    return count.read()[0] == kBlocks * kThreads;
}

} // namespace

std::vector<Fault> faults() {
    return {
        {"LaneNotInMask", run<lane_not_in_mask>, "faults.cu:[0-9]+: lane 16 .* not in its own mask"},
        {"SourceNotInMask", run<source_not_in_mask>, "lane 0 reads lane 16, which is outside the mask"},
        {"SourceExited", run<source_exited>, "reads lane 0, which has exited"},
        {"ShuffleInBranch", run<shuffle_in_branch>, "divergent __shfl_sync"},
        {"VoteMeetsShuffle", run<vote_meets_shuffle>, "divergent __shfl_sync.* __any_sync"},
        {"OddWidth", run<odd_width>, "width 12 is not a power of two"},
        {"MasksDisagree", run<masks_disagree>, "deadlock: lane 0 .* 0x3 for lane 1"},
        {"BarrierAgainstSyncwarp", run<barrier_against_syncwarp>, "deadlock.*__syncwarp.*__syncthreads"},
        {"BarrierInBranch", run<barrier_in_branch>, "divergent __syncthreads"},
        {"WriteJustPastEnd", run<write_at<kFloats>>, "wrote out of bounds|use-after-poison"},
        {"WriteJustBeforeStart", run<write_at<-1>>, "wrote out of bounds|use-after-poison"},
        {"WriteFarPastEnd", run<write_at<5000>>, "offset 20000 of an allocation of 400 bytes"},
        {"ReadJustPastEnd", run<read_just_past_end>, "use-after-poison", true},
        {"MisalignedLdcg", run<misaligned_ldcg>, "misaligned address"},
        {"MisalignedFloat4", run<misaligned_float4>, "misaligned address", true},
        {"LdgOfShared", run<ldg_of_shared, 16>, "not global device memory"},
        {"DynamicSharedOverrun", run<dynamic_overrun, 1008>, "offset 1020 of 1008 bytes of dynamic shared"},
        {"DynamicSharedOverrunByAWord", run<dynamic_overrun, 1020>, "WRITE of size 4", true},
        {"DynamicSharedNotRequested", run<dynamic_overrun>, "of 0 bytes of dynamic shared"},
        {"StaticSharedOverrun", run<static_overrun>, "index 63 out of bounds", true},
        {"StackOverflow", run<deep_recursion>, "overflowed its stack"},
        {"NullPointer", [] { write_through(nullptr); }, "null"},
        {"HostPointer", host_pointer, "followed a host pointer"},
        {"HostPointerInStruct", host_pointer_in_struct, "followed a host pointer"},
        {"UseAfterFree", use_after_free, "400 bytes after cudaFree"},
        {"OtherDevice", other_device, "memory of another device"},
        {"HostRead", host_read, "the host touched device memory"},
        {"WrongDirection", wrong_direction, "wrong direction for a copy from host to device"},
        {"OverlappingCopy", overlapping_copy, "overlap"},
        {"ShortHostBuffer", short_host_buffer, "heap-buffer-overflow", true},
        {"Leak", audited_exit<0>, "400 bytes of device memory leaked"},
        {"IgnoredDoubleFree", audited_exit<2>, "double frees"},
        {"NeverSynchronised", audited_exit<1, true>, "missing synchronisation"},
    };
}

std::vector<Race> races() {
    return {
        {"MissingSyncwarp", all_ones<read_neighbour<1>>},
        {"MissingSyncthreads", all_ones<read_neighbour<32>>},
        {"UnsetShared", all_ones<add_to_unset_shared>},
        {"UnsetGlobal", all_ones<add_to_unset_global>},
        {"LostUpdateBetweenBlocks", no_update_is_lost<32, 1>},
        {"LostUpdateWithinAWarp", no_update_is_lost<1, 8>},
    };
}
