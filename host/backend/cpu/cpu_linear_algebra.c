#include <dlfcn.h>
#include <string.h>

#include "backend/cpu/linear_algebra.h"
#include "base/error.h"

/* LAPACKE depends on LAPACK and BLAS, so its handle reaches all three. */
gembed_status linear_algebra_find(const char *name, uint32_t threads, void *function, gembed_error *err) {
    void *library = dlopen("liblapacke.so.3", RTLD_LAZY | RTLD_LOCAL);
    void *found = library ? dlsym(library, name) : NULL;
    if (!found)
        return FAILURE(err, GEMBED_ERROR_DEVICE, "cannot load LAPACKE: %s; install liblapacke", dlerror());
    memcpy(function, &found, sizeof found);
    void (*set_threads)(int) = dlsym(library, "openblas_set_num_threads");
    if (set_threads) set_threads((int)threads);
    return GEMBED_OK;
}
