#ifndef GEMBED_BASE_MEMORY_LIMIT_H
#define GEMBED_BASE_MEMORY_LIMIT_H

#include "gembed/core.h"

/* The most bytes this process could hold: the machine's memory, or its container's or its own cap. Linux
 * grants larger allocations and kills the process later, so a job that may be too large has to ask first. */
uint64_t memory_limit(void);

/* How many more bytes it could take now, beside what it and other processes hold. */
uint64_t memory_available(void);

/* The same, if this many processes of the machine are each about to take as much. */
uint64_t memory_available_to_each(uint32_t processes);

/* How many more bytes it could map under `ulimit -v` and `ulimit -d`; UINT64_MAX if neither is set. */
uint64_t memory_left_under_cap(void);

/* The refusal of a `job`, such as "training", that needs more bytes of this `memory` than are available. */
gembed_status memory_shortfall(const char *job, double needed, uint64_t available, const char *memory,
                               const char *advice, gembed_error *err);

#endif
