/* What `train` adds with --features. */
#ifndef GEMBED_CLI_TRAIN_FEATURES_H
#define GEMBED_CLI_TRAIN_FEATURES_H

#include "cli/option.h"
#include "cli/report.h"

extern const option_group encoder_options;

/* Refuses an option that needs --features without it, and --init with it. */
gembed_status check_feature_options(const cli_settings *settings, gembed_error *err);

/* Completes `encoder` from the command line, and checks both sets of options. */
gembed_status take_encoder_options(const cli_settings *settings, const gembed_train_options *training,
                                   gembed_encoder_options *encoder, gembed_error *err);

void describe_encoders(const gembed_model *model, const gembed_encoder_report *run, report *result);

#endif
