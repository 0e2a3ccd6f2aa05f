/* What `train --init` takes from the earlier model. */
#ifndef GEMBED_CLI_TRAIN_INIT_H
#define GEMBED_CLI_TRAIN_INIT_H

#include "cli/option.h"

extern const option_group init_options;

void follow_earlier_model(const gembed_model *earlier, const cli_settings *settings,
                          gembed_train_options *options, gembed_read_options *read);

#endif
