#ifndef GEMBED_TRAIN_PRESETS_H
#define GEMBED_TRAIN_PRESETS_H

#include "gembed/train.h"

/* Whether there is a preset, with the space, the loss and the sampler that its numbers are for. */
bool preset_applies(const gembed_train_options *options);

/* Fills the options that the preset has a value for, where they are left to their default and still apply.
 * The epochs must be known. */
void preset_resolve(gembed_train_options *options, const gembed_graph_info *graph);

#endif
