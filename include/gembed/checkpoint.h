/* Checkpoints of a long call. docs/guides/checkpoints.md says what they promise. */
#ifndef GEMBED_CHECKPOINT_H
#define GEMBED_CHECKPOINT_H

#include "gembed/core.h"

typedef struct {
    size_t struct_size;
    /* Where the caller will save the model. Checkpoints go to this path with ".checkpoint" added: one when
     * the call is cancelled, and one every `seconds`. NULL, a pipe or a device means that there are none. */
    const char *output;
    double seconds; /* 0 for none but the one on cancelling */
    /* Continues from the checkpoint. If there is none and `output` holds this run's finished model, the call
     * returns that; otherwise it starts afresh. */
    bool resume;
    /* Unless 0, a call that finds nothing of its run to resume fails with GEMBED_ERROR_ARGUMENT, and does not
     * start afresh. */
    uint64_t must_resume;
} gembed_checkpoint_options;

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_checkpoint_options_init(gembed_checkpoint_options *options, size_t size);

/* Checks the options, and that a checkpoint could be written. */
GEMBED_API gembed_status gembed_checkpoint_options_check(const gembed_checkpoint_options *options,
                                                         gembed_error *err);

/* Call once the model is saved at `output`. It is no failure if there is no checkpoint. */
GEMBED_API gembed_status gembed_checkpoint_remove(const char *output, gembed_error *err);

#endif
