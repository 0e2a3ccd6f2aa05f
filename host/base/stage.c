#include "base/stage.h"

#include <math.h>
#include <string.h>

#include "base/monitor.h"

stage stage_begin(const gembed_monitor *caller, const char *name, double samples) {
    const gembed_progress shown = {
        .stage = name, .unit = "samples", .total = (uint64_t)fmin(samples, 0x1p63), .loss = (double)NAN};
    return (stage){.caller = caller,
                   .shown = shown,
                   .runs = 1,
                   .takes_total = !(samples > 0),
                   .started = clock_seconds()};
}

static bool relay_progress(void *user, const gembed_progress *progress) {
    stage *within = user;
    if (within->takes_total) {
        const char *name = within->shown.stage;
        within->shown = *progress;
        within->shown.stage = name;
    } else if (strcmp(progress->unit, within->shown.unit) == 0) {
        const uint64_t done = within->earlier_samples + progress->done;
        within->shown.done = done < within->shown.total ? done : within->shown.total;
        within->shown.loss = progress->loss;
    }
    within->shown.seconds = clock_seconds() - within->started;
    return monitor_progress(within->caller, &within->shown, NULL) == GEMBED_OK;
}

gembed_monitor stage_monitor(stage *within) {
    return (gembed_monitor){sizeof(gembed_monitor), within, NULL, relay_progress};
}
