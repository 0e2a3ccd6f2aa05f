/* Turns a device's name into a back end that is ready for work. */
#ifndef GEMBED_BACKEND_DEVICE_H
#define GEMBED_BACKEND_DEVICE_H

#include <string.h>

#include "backend/backend.h"

/* Loads the CUDA back end. It is a module of its own, so that a run on the CPU pays nothing for it and the
 * library starts on a machine without CUDA. */

bool cuda_driver_present(void);

/* Looks in the folder "gembed" beside the library, or at the path in $GEMBED_CUDA_MODULE. The module stays
 * loaded, since the CUDA runtime cannot be unloaded safely. */
gembed_status cuda_module_load(const backend **cuda, gembed_error *err);

typedef struct {
    const backend *backend;
    gembed_device_info info;
    device_settings settings;
    bool is_gpu;
} device;

/* "auto" and NULL take the first GPU if `gains_from_gpu` and it can be used, and otherwise the CPU. A GPU
 * that is named never falls back. `threads` may be GEMBED_DEFAULT, for all that the process may use. */
gembed_status device_choose(const char *name, int32_t threads, bool gains_from_gpu,
                            const gembed_monitor *monitor, device *chosen, gembed_error *err);

/* The same for a job that needs a library on a GPU: where that does not load, "auto" warns and takes the
 * CPU. */
gembed_status device_choose_with(gpu_library library, const char *name, int32_t threads, bool gains_from_gpu,
                                 const gembed_monitor *monitor, device *chosen, gembed_error *err);

/* Of a GPU. */
gembed_status device_free_memory(const device *on, uint64_t *bytes, gembed_error *err);

static inline bool device_is_auto(const char *name) {
    return !name || strcmp(name, "auto") == 0;
}

/* As device_choose, for one of several processes on a machine: "auto" and "cuda" take the `nth` GPU, counting
 * round. */
gembed_status device_choose_nth(const char *name, uint32_t nth, int32_t threads, bool gains_from_gpu,
                                const gembed_monitor *monitor, device *chosen, gembed_error *err);

#endif
