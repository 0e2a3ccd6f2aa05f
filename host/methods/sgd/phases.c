#include "methods/sgd/phases.h"

const char *gembed_phase_name(int32_t phase) {
    static const char *const names[] = {"reading",  "planning",  "starting", "tables", "staging",
                                        "training", "finishing", "saving",   "trials"};
    _Static_assert(sizeof names / sizeof *names <= GEMBED_MAX_PHASES, "a report has room for each");
    return (size_t)phase < sizeof names / sizeof *names ? names[phase] : NULL;
}

void phase_end(phase_clock *clock, gembed_phase phase) {
    const double now = clock_seconds();
    clock->seconds[phase] += now - clock->since;
    clock->since = now;
}
