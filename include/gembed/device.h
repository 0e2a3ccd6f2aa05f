/* The devices that can do the work. A device is named "auto", "cpu", "cuda" or "cuda:N". */
#ifndef GEMBED_DEVICE_H
#define GEMBED_DEVICE_H

#include "gembed/core.h"

typedef struct {
    size_t struct_size;
    char name[32];         /* "cpu" or "cuda:N" */
    char description[256]; /* the card's name, or the instruction set in use */
    uint64_t memory_bytes;
    uint32_t processors; /* CPU threads available, or the card's multiprocessors */
} gembed_device_info;

/* Whether the library was built with its CUDA back end. */
GEMBED_API bool gembed_built_with_cuda(void);

/* Writes the path of the CUDA module, without loading it, so this needs no driver. Fails where there is
 * none. */
GEMBED_API gembed_status gembed_cuda_module_path(char *path, size_t capacity, gembed_error *err);

/* The number of usable GPUs. When it is 0, `why_none` says why. */
GEMBED_API int32_t gembed_cuda_device_count(gembed_error *why_none);

/* Describes a device. Fails with GEMBED_ERROR_ARGUMENT for a name of another form, and with
 * GEMBED_ERROR_DEVICE for a GPU that cannot be used. "auto" describes the CPU, which it can always use. */
GEMBED_API gembed_status gembed_device_describe(const char *name, gembed_device_info *info,
                                                gembed_error *err);

#endif
