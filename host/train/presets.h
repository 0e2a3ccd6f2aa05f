#ifndef GEMBED_TRAIN_PRESETS_H
#define GEMBED_TRAIN_PRESETS_H

#include "gembed/train.h"

/* Fills the options that the preset has a value for, where they are left to their default and still apply. */
void preset_resolve(gembed_train_options *options, const gembed_graph_info *graph);

#endif
