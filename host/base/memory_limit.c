#include "base/memory_limit.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"

static uint64_t min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

/* The number after `key` at the start of a line, times `unit`; `otherwise` if there is none. */
static uint64_t number_in(const char *path, const char *key, uint64_t unit, uint64_t otherwise) {
    FILE *file = fopen(path, "re");
    if (!file) return otherwise;
    uint64_t number = 0;
    for (char line[128]; number == 0 && fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0) number = strtoull(line + strlen(key), NULL, 10);
    fclose(file);
    return number ? number * unit : otherwise;
}

/* A batch system sets its limit on a group above the process's own. */
static uint64_t limit_along(const char *root, char *group, const char *file) {
    uint64_t limit = UINT64_MAX;
    char path[PATH_MAX];
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        snprintf(path, sizeof path, "%s%s/%s", root, group, file);
        limit = min(limit, number_in(path, "", 1, UINT64_MAX));
    }
    return limit;
}

static uint64_t container_limit(void) {
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups) return UINT64_MAX;
    uint64_t limit = UINT64_MAX;
    for (char line[PATH_MAX / 2]; fgets(line, sizeof line, groups);) {
        char *first_version = strstr(line, ":memory:");
        if (first_version)
            limit = min(limit, limit_along("/sys/fs/cgroup/memory", first_version + strlen(":memory:"),
                                           "memory.limit_in_bytes"));
        else if (strncmp(line, "0::", 3) == 0)
            limit = min(limit, limit_along("/sys/fs/cgroup", line + 3, "memory.max"));
    }
    fclose(groups);
    return limit;
}

static uint64_t address_limit(void) {
    struct rlimit cap;
    return getrlimit(RLIMIT_AS, &cap) == 0 ? cap.rlim_cur : UINT64_MAX;
}

static uint64_t machine_limit(void) {
    return min((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE), container_limit());
}

uint64_t memory_limit(void) {
    return min(machine_limit(), address_limit());
}

static uint64_t left_of(uint64_t limit, const char *used) {
    return limit - min(limit, number_in("/proc/self/status", used, 1024, 0));
}

uint64_t memory_available_to_each(uint32_t processes) {
    return min(number_in("/proc/meminfo", "MemAvailable:", 1024, UINT64_MAX) / processes,
               min(left_of(machine_limit() / processes, "RssAnon:"), left_of(address_limit(), "VmSize:")));
}

uint64_t memory_available(void) {
    return memory_available_to_each(1);
}

static uint64_t left_under(int resource, const char *used) {
    struct rlimit cap;
    if (getrlimit(resource, &cap) != 0 || cap.rlim_cur == RLIM_INFINITY) return UINT64_MAX;
    return left_of(cap.rlim_cur, used);
}

uint64_t memory_left_under_cap(void) {
    return min(left_under(RLIMIT_AS, "VmSize:"), left_under(RLIMIT_DATA, "VmData:"));
}

gembed_status memory_shortfall(const char *job, double needed, uint64_t available, const char *memory,
                               const char *advice, gembed_error *err) {
    return FAILURE(err, GEMBED_ERROR_MEMORY,
                   "%s needs %.0f bytes (%.3g GB) of %s and %.0f (%.3g GB) are available; %s", job, needed,
                   needed / 1e9, memory, (double)available, (double)available / 1e9, advice);
}
