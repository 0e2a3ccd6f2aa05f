/* Several runs of training and ranking, shown as one line of progress. Their notes stop here: they would
 * repeat for each run, and describe a part of the graph. */
#ifndef GEMBED_BASE_STAGE_H
#define GEMBED_BASE_STAGE_H

#include "gembed/core.h"

typedef struct {
    const gembed_monitor *caller;
    gembed_progress shown;
    uint64_t earlier_samples; /* of the runs that are over */
    size_t runs;
    bool takes_total; /* from its one run */
    double started;
} stage;

/* With 0 samples, it only renames one run. */
stage stage_begin(const gembed_monitor *caller, const char *name, double samples);

/* The monitor for a run within it. */
gembed_monitor stage_monitor(stage *within);

static inline void stage_end_run(stage *within) {
    within->earlier_samples = within->shown.done;
}

#endif
