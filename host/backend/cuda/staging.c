#include "backend/cuda/staging.h"

#include <assert.h>
#include <string.h>

#include "backend/cuda/cuda_backend.h"
#include "base/error.h"

static void add_array(staging *list, void *pointer, const void *content, size_t bytes) {
    assert(list->count < MAX_STAGED_ARRAYS);
    if (bytes == 0) return;
    list->arrays[list->count].pointer = pointer;
    list->arrays[list->count].content = content;
    list->arrays[list->count++].bytes = bytes;
}

void staging_reserve(staging *list, void *pointer, size_t bytes) {
    add_array(list, pointer, NULL, bytes);
}

void staging_copy(staging *list, void *pointer, size_t bytes) {
    const void *content = NULL;
    memcpy(&content, pointer, sizeof content);
    if (content) add_array(list, pointer, content, bytes);
}

static void stage_neighbours(staging *list, neighbour_lists *lists, const sampling_tables *tables) {
    staging_copy(list, &lists->offsets, ((size_t)tables->node_count + 1) * sizeof *lists->offsets);
    staging_copy(list, &lists->nodes, tables->listed_arcs * sizeof *lists->nodes);
}

void staging_copy_tables(staging *list, sampling_tables *tables) {
    stage_neighbours(list, &tables->out, tables);
    stage_neighbours(list, &tables->in, tables);
    staging_copy(list, &tables->step_bounds, tables->arcs.count * sizeof *tables->step_bounds);
    staging_copy(list, &tables->sources, tables->arcs.count * sizeof *tables->sources);
    staging_copy(list, &tables->targets, tables->arcs.count * sizeof *tables->targets);
    staging_copy(list, &tables->maps, tables->arcs.count * sizeof *tables->maps);
    alias_table *aliases[] = {&tables->arcs, &tables->late_arcs, &tables->popular, &tables->nonarc_sources};
    for (size_t i = 0; i < sizeof aliases / sizeof(alias_table *); i++)
        staging_copy(list, &aliases[i]->entries, aliases[i]->count * sizeof(uint64_t));
}

/* The first array that copies what this one does: an undirected graph's lists are also their own reverse. */
static size_t original_of(const staging *list, size_t index) {
    for (size_t i = 0; list->arrays[index].content && i < index; i++)
        if (list->arrays[i].content == list->arrays[index].content &&
            list->arrays[i].bytes == list->arrays[index].bytes)
            return i;
    return index;
}

size_t staging_bytes(const staging *list) {
    size_t bytes = 0;
    for (size_t i = 0; i < list->count; i++) bytes += original_of(list, i) == i ? list->arrays[i].bytes : 0;
    return bytes;
}

static cudaError_t send_array(const staging *list, void *to, const void *from, size_t bytes) {
    if (!list->through) return cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice);
    return chunked_copy(list->through, &(copied_rows){to, (char *)from, bytes, 1, 1, false}, COPY_TO_DEVICE);
}

gembed_status staging_commit(staging *list, gembed_error *err) {
    size_t needed = staging_bytes(list), available = 0, total = 0;
    cudaError_t status = cudaMemGetInfo(&available, &total);
    if (status == cudaSuccess && needed > available)
        return FAILURE(
            err, GEMBED_ERROR_MEMORY,
            "this needs %zu bytes of GPU memory and %zu are free; use --device cpu or a smaller --dim",
            needed, available);
    for (size_t i = 0; i < list->count && status == cudaSuccess; i++) {
        void *memory = list->arrays[original_of(list, i)].memory;
        if (memory) {
            memcpy(list->arrays[i].pointer, &memory, sizeof memory);
            continue;
        }
        status = cudaMalloc(&memory, list->arrays[i].bytes);
        if (status != cudaSuccess) break;
        list->arrays[i].memory = memory;
        memcpy(list->arrays[i].pointer, &memory, sizeof memory);
        if (list->arrays[i].content)
            status = send_array(list, memory, list->arrays[i].content, list->arrays[i].bytes);
    }
    return cuda_check(status, "taking in the data", err);
}

cudaError_t staging_pack(staging *list, char *memory, size_t alignment, cudaStream_t stream) {
    cudaError_t status = cudaSuccess;
    for (size_t i = 0; i < list->count && status == cudaSuccess; i++) {
        const size_t original = original_of(list, i), bytes = list->arrays[i].bytes;
        if (original == i) {
            status = cudaMemcpyAsync(memory, list->arrays[i].content, bytes, cudaMemcpyHostToDevice, stream);
            list->arrays[i].memory = memory;
            memory += (bytes + alignment - 1) / alignment * alignment;
        }
        memcpy(list->arrays[i].pointer, &list->arrays[original].memory, sizeof(void *));
    }
    return status;
}

/* A failure here can only repeat one that was reported, or come after the results are safely back. */
void staging_free(staging *list) {
    for (size_t i = 0; i < list->count; i++)
        if (list->arrays[i].memory) cuda_check(cudaFree(list->arrays[i].memory), "freeing memory", NULL);
    *list = (staging){0};
}
