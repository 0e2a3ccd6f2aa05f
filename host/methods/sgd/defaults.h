#ifndef GEMBED_METHODS_SGD_DEFAULTS_H
#define GEMBED_METHODS_SGD_DEFAULTS_H

#include "gembed/train.h"

/* Whether there is a preset, with the space, the loss and the sampler that its numbers are for. */
bool preset_applies(const gembed_train_options *options);

/* Fills the options that the preset has a value for, where they are left to their default and still apply.
 * The epochs must be known. */
void preset_resolve(gembed_train_options *options, const gembed_graph_info *graph);

/* Replaces each default in checked options by the value that suits the graph's shape. An option that does not
 * apply stays NaN. */
void train_resolve_defaults(gembed_train_options *options, const gembed_graph_info *graph);

#endif
