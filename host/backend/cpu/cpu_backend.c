#include "backend/cpu/cpu_backend.h"

#include <omp.h>
#include <stdio.h>
#include <unistd.h>

static gembed_status count_devices(int32_t *count, gembed_error *err) {
    (void)err;
    *count = 1;
    return GEMBED_OK;
}

static gembed_status describe(int32_t ordinal, gembed_device_info *info, gembed_error *err) {
    (void)ordinal;
    const cpu_kernels *kernels = NULL;
    gembed_status status = cpu_choose_kernels(&kernels, err);
    snprintf(info->description, sizeof info->description, "%s", kernels->name);
    info->memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    info->processors = (uint32_t)omp_get_max_threads();
    return status;
}

#define LIST_CALL(name) .name = cpu_##name,
const backend cpu_backend = {GEMBED_VERSION, count_devices, describe, EACH_WORK_CALL(LIST_CALL)};
