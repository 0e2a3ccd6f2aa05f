/* OpenBLAS maps a buffer for each thread that works in it, and where a cap forbids that it tries again for
 * ever. So it is loaded without threads, and under a cap its buffers are mapped while there is known to be
 * room. It keeps them in a pool until the process ends. */
#include "backend/cpu/linear_algebra.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "base/error.h"
#include "base/memory_limit.h"
#include "base/work.h"

/* A wheel names a module of its own, which brings the libraries with it. */
#ifndef GEMBED_LAPACKE
#define GEMBED_LAPACKE "liblapacke.so.3"
#endif

/* A buffer is 128 MiB and a page on x86-64. The pool has 128 places in Debian's build. */
enum { BUFFER_BYTES = 129 << 20, LIBRARY_BYTES = 64 << 20, MAX_CAPPED_THREADS = 64 };

/* There is one OpenBLAS in a process, so what it holds is counted for the process. */
static struct {
    pthread_mutex_t lock;
    void *library;
    uint32_t buffers, workers; /* each of its own threads keeps one of the buffers */
} blas = {.lock = PTHREAD_MUTEX_INITIALIZER};

static gembed_status require_room(uint64_t bytes, gembed_error *err) {
    const uint64_t room = memory_left_under_cap();
    if (room >= bytes) return GEMBED_OK;
    return memory_shortfall("linear algebra (BLAS)", (double)bytes, room, "address space",
                            "raise the cap of ulimit -v or -d", err);
}

/* As it loads, OpenBLAS starts a thread for each further processor that the loading thread may use. The
 * other way to stop that is setenv, which is not safe beside a caller's threads. */
static void *open_on_one_processor(const char *file) {
    cpu_set_t allowed, one;
    const int processor = sched_getcpu();
    CPU_ZERO(&one);
    if (processor >= 0) CPU_SET(processor, &one);
    const bool narrowed =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 && sched_setaffinity(0, sizeof one, &one) == 0;
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (narrowed) sched_setaffinity(0, sizeof allowed, &allowed);
    return library;
}

static gembed_status refuse_library(gembed_error *err) {
    return FAILURE(err, GEMBED_ERROR_DEVICE, "cannot load LAPACKE: %s; install liblapacke", dlerror());
}

/* LAPACKE depends on LAPACK and BLAS, so its handle reaches all three. Some builds map a buffer as they
 * load. */
static gembed_status load(gembed_error *err) {
    if (blas.library) return GEMBED_OK;
    const gembed_status status = require_room((uint64_t)LIBRARY_BYTES + BUFFER_BYTES, err);
    if (status != GEMBED_OK) return status;
    blas.library = open_on_one_processor(GEMBED_LAPACKE);
    return blas.library ? GEMBED_OK : refuse_library(err);
}

gembed_status linear_algebra_find(const char *name, void *function, gembed_error *err) {
    pthread_mutex_lock(&blas.lock);
    gembed_status status = load(err);
    void *found = status == GEMBED_OK ? dlsym(blas.library, name) : NULL;
    if (status == GEMBED_OK && !found) status = refuse_library(err);
    pthread_mutex_unlock(&blas.lock);
    memcpy(function, &found, sizeof found);
    return status;
}

static uint32_t buffers_lacking(blas_threading threading, uint32_t threads) {
    const uint32_t needed = threading == THREADS_CALLING_BLAS ? blas.workers + threads
                            : threads > blas.workers          ? threads
                                                              : blas.workers + 1;
    return needed > blas.buffers ? needed - blas.buffers : 0;
}

/* Further threads get a quarter of the room, and the job's own data the rest. */
static gembed_status reserve_buffers(blas_threading threading, uint32_t *threads, gembed_error *err) {
    void *(*take)(int) = dlsym(blas.library, "blas_memory_alloc");
    void (*give_back)(void *) = dlsym(blas.library, "blas_memory_free");
    const uint64_t affordable = memory_left_under_cap() / 4 / (BUFFER_BYTES + THREAD_ADDRESS_BYTES);
    if (*threads > MAX_CAPPED_THREADS) *threads = MAX_CAPPED_THREADS;
    while (*threads > 1 && buffers_lacking(threading, *threads) > buffers_lacking(threading, 1) + affordable)
        --*threads;
    const uint32_t lacking = buffers_lacking(threading, *threads);
    const gembed_status status = require_room((uint64_t)lacking * BUFFER_BYTES, err);
    if (status != GEMBED_OK) return status;
    blas.buffers += lacking;
    void *held[MAX_CAPPED_THREADS];
    const uint32_t count = lacking > 0 && take && give_back ? blas.buffers - blas.workers : 0;
    for (uint32_t i = 0; i < count; i++) held[i] = take(0);
    for (uint32_t i = 0; i < count; i++)
        if (held[i]) give_back(held[i]);
    if (threading == THREADS_WITHIN_BLAS && *threads > blas.workers) blas.workers = *threads - 1;
    return GEMBED_OK;
}

gembed_status linear_algebra_use_threads(blas_threading threading, uint32_t *threads, gembed_error *err) {
    pthread_mutex_lock(&blas.lock);
    gembed_status status = load(err);
    void (*set_threads)(int) = status == GEMBED_OK ? dlsym(blas.library, "openblas_set_num_threads") : NULL;
    if (set_threads && memory_left_under_cap() != UINT64_MAX)
        status = reserve_buffers(threading, threads, err);
    if (set_threads && status == GEMBED_OK) set_threads(threading == THREADS_WITHIN_BLAS ? (int)*threads : 1);
    pthread_mutex_unlock(&blas.lock);
    return status;
}
