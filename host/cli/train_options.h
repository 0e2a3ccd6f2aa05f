/* From a command line to the options of a run, which a task, a preset and an earlier model all shape. */
#ifndef GEMBED_CLI_TRAIN_OPTIONS_H
#define GEMBED_CLI_TRAIN_OPTIONS_H

#include "cli/settings.h"

/* A task and then a preset apply before the other options, wherever they stand among them. `earlier` may be
 * NULL, and `graph` is NULL until it has been read. */
gembed_train_options options_after_preset(const cli_settings *settings, const gembed_model *earlier,
                                          const gembed_graph *graph);

/* The same, with all that the earlier model hands on, and the way to read the edges. */
gembed_train_options training_options(const cli_settings *settings, const gembed_model *earlier,
                                      const gembed_graph *graph, gembed_read_options *read);

/* Completes `encoder` from the command line, and checks both sets of options. */
gembed_status take_encoder_options(const cli_settings *settings, const gembed_train_options *training,
                                   gembed_encoder_options *encoder, gembed_error *err);

#endif
