#include "backend/device.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cpu/cpu_backend.h"
#include "base/error.h"
#include "base/module.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "base/work.h"

static const module cuda_module = {
    "CUDA", "libgembed_cuda.so", "GEMBED_CUDA_MODULE", BACKEND_MODULE_SYMBOL,
    .unbuilt = GEMBED_WITH_CUDA ? NULL : "this build is CPU-only; install the CUDA toolkit and build again"};

bool gembed_built_with_cuda(void) {
    return GEMBED_WITH_CUDA;
}

bool cuda_driver_present(void) {
    return module_named(&cuda_module) || dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
}

gembed_status gembed_cuda_module_path(char *path, size_t capacity, gembed_error *err) {
    char found[PATH_MAX];
    const gembed_status status = module_find(&cuda_module, found, err);
    if (status != GEMBED_OK || (size_t)snprintf(path, capacity, "%s", found) < capacity) return status;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "the path of the CUDA module needs room for %zu bytes",
                   strlen(found) + 1);
}

gembed_status cuda_module_load(const backend **cuda, gembed_error *err) {
    if (gembed_built_with_cuda() && !cuda_driver_present())
        return FAILURE(err, GEMBED_ERROR_DEVICE, "no NVIDIA driver is installed");
    const void *table = NULL;
    const gembed_status status = module_load(&cuda_module, &table, err);
    *cuda = table;
    return status;
}

static gembed_status open_cpu(device *chosen, gembed_error *err) {
    *chosen = (device){.backend = &cpu_backend, .info = {.struct_size = sizeof chosen->info, .name = "cpu"}};
    return cpu_backend.describe(0, &chosen->info, err);
}

static gembed_status open_gpu(int32_t ordinal, device *chosen, gembed_error *err) {
    *chosen = (device){.info.struct_size = sizeof chosen->info, .settings.ordinal = ordinal, .is_gpu = true};
    snprintf(chosen->info.name, sizeof chosen->info.name, "cuda:%d", ordinal);
    gembed_error cause;
    int32_t count = 0;
    gembed_status status = cuda_module_load(&chosen->backend, &cause);
    if (status == GEMBED_OK) status = chosen->backend->count_devices(&count, &cause);
    if (status == GEMBED_OK && ordinal >= count)
        status = FAILURE(&cause, GEMBED_ERROR_DEVICE, "the last GPU of this machine is cuda:%d", count - 1);
    if (status == GEMBED_OK) status = chosen->backend->describe(ordinal, &chosen->info, &cause);
    if (status == GEMBED_OK) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_DEVICE, "cannot use %s: %s", chosen->info.name, cause.message);
}

static int32_t nth_ordinal(uint32_t nth) {
    const int32_t count = nth ? gembed_cuda_device_count(NULL) : 0;
    return count ? (int32_t)nth % count : 0;
}

static gembed_status open_best(uint32_t nth, bool gains_from_gpu, const gembed_monitor *monitor,
                               device *chosen, gembed_error *err) {
    if (gains_from_gpu && cuda_driver_present()) {
        gembed_error cause;
        if (open_gpu(nth_ordinal(nth), chosen, &cause) == GEMBED_OK) return GEMBED_OK;
        monitor_note(monitor, "warning: %s; using the CPU", cause.message);
    }
    return open_cpu(chosen, err);
}

/* The N of "cuda:N", and -1 for anything else. */
static int32_t gpu_ordinal(const char *name) {
    if (strncmp(name, "cuda:", 5) != 0 || !isdigit((unsigned char)name[5])) return -1;
    char *end = NULL;
    long ordinal = strtol(name + 5, &end, 10);
    return *end || ordinal > INT32_MAX ? -1 : (int32_t)ordinal;
}

gembed_status device_choose_nth(const char *name, uint32_t nth, int32_t threads, bool gains_from_gpu,
                                const gembed_monitor *monitor, device *chosen, gembed_error *err) {
    if (threads != GEMBED_DEFAULT && (threads < 1 || threads > GEMBED_MAX_THREADS))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--threads must be from 1 to %d, not %d",
                       GEMBED_MAX_THREADS, threads);
    gembed_status status;
    if (device_is_auto(name))
        status = open_best(nth, gains_from_gpu, monitor, chosen, err);
    else if (strcmp(name, "cpu") == 0)
        status = open_cpu(chosen, err);
    else if (strcmp(name, "cuda") == 0)
        status = open_gpu(nth_ordinal(nth), chosen, err);
    else if (gpu_ordinal(name) >= 0)
        status = open_gpu(gpu_ordinal(name), chosen, err);
    else
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--device must be auto, cpu, cuda or cuda:N, not \"%s\"",
                       name);
    chosen->settings.threads = affordable_threads(threads);
    return status;
}

gembed_status device_choose(const char *name, int32_t threads, bool gains_from_gpu,
                            const gembed_monitor *monitor, device *chosen, gembed_error *err) {
    return device_choose_nth(name, 0, threads, gains_from_gpu, monitor, chosen, err);
}

gembed_status device_choose_with(gpu_library library, const char *name, int32_t threads, bool gains_from_gpu,
                                 const gembed_monitor *monitor, device *chosen, gembed_error *err) {
    const gembed_status status = device_choose(name, threads, gains_from_gpu, monitor, chosen, err);
    if (status != GEMBED_OK || !chosen->is_gpu || !device_is_auto(name)) return status;
    gembed_error cause;
    if (chosen->backend->load_library(library, &cause) == GEMBED_OK) return GEMBED_OK;
    monitor_note(monitor, "warning: %s; using the CPU", cause.message);
    return device_choose("cpu", threads, false, monitor, chosen, err);
}

gembed_status device_free_memory(const device *on, uint64_t *bytes, gembed_error *err) {
    gpu_state state = {0};
    const gembed_status status = on->backend->inspect(&on->settings, &state, err);
    *bytes = state.free_bytes;
    return status;
}

gembed_status gembed_device_describe(const char *name, gembed_device_info *info, gembed_error *err) {
    device chosen;
    gembed_status status = device_choose(name, GEMBED_DEFAULT, false, NULL, &chosen, err);
    if (status == GEMBED_OK) sized_export(info, &chosen.info);
    return status;
}

int32_t gembed_cuda_device_count(gembed_error *why_none) {
    const backend *cuda = NULL;
    int32_t count = 0;
    if (cuda_module_load(&cuda, why_none) != GEMBED_OK) return 0;
    return cuda->count_devices(&count, why_none) == GEMBED_OK ? count : 0;
}
