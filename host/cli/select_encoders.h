/* `select --features`. */
#ifndef GEMBED_CLI_SELECT_ENCODERS_H
#define GEMBED_CLI_SELECT_ENCODERS_H

#include "cli/report.h"
#include "cli/settings.h"

gembed_status select_encoders(const cli_settings *settings, const gembed_select_options *options,
                              const gembed_monitor *monitor, report *result, gembed_error *err);

#endif
