#include "base/sized.h"

#include <string.h>

#include "base/error.h"
#include "gembed/core.h"

const char *gembed_version(void) {
    return GEMBED_VERSION;
}

static size_t size_of(const void *sized) {
    return *(const size_t *)sized;
}

static void copy_shared_members(void *to, const void *from) {
    size_t shared = size_of(to) < size_of(from) ? size_of(to) : size_of(from);
    if (shared > sizeof(size_t)) memcpy((size_t *)to + 1, (const size_t *)from + 1, shared - sizeof(size_t));
}

gembed_status sized_import(void *ours, const void *theirs, gembed_error *err) {
    if (!theirs) return GEMBED_OK;
    if (size_of(theirs) <= sizeof(size_t) || size_of(theirs) > size_of(ours))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "an options struct was not set up by its _init function, or is from a newer release");
    copy_shared_members(ours, theirs);
    return GEMBED_OK;
}

void sized_export(void *theirs, const void *ours) {
    if (theirs) copy_shared_members(theirs, ours);
}

void sized_init(void *theirs, size_t size, const void *ours) {
    memset(theirs, 0, size);
    *(size_t *)theirs = size;
    copy_shared_members(theirs, ours);
}
